//===- Quoting.cpp - Keeps user text as text in a script ------------------===//

#include "Support/Quoting.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

static bool isPlain(StringRef Text) {
  return !Text.empty() && llvm::all_of(Text, [](char C) {
    return llvm::isAlnum(C) || StringRef("_-+=.,/:@%").contains(C);
  });
}

static std::string escaped(StringRef Text, StringRef Special) {
  std::string Result;
  for (char C : Text) {
    if (C == '\n')
      Result += "\\n";
    else if (!llvm::isPrint(C))
      Result += "\\x" + llvm::toHex(StringRef(&C, 1));
    else
      Result += Special.contains(C) ? std::string{'\\', C} : std::string{C};
  }
  return Result;
}

std::string meshc::quoteForBash(StringRef Text) {
  if (isPlain(Text))
    return Text.str();
  if (!llvm::all_of(Text, llvm::isPrint))
    return "$'" + escaped(Text, "\\'") + "'";
  // ShellCheck takes a quoted ~/ for a mistake, and a $ in single quotes too.
  if (Text == "~" || Text.starts_with("~/"))
    return "\\~" + (Text == "~" ? "" : quoteForBash(Text.drop_front()));
  return '"' + escaped(Text, "\\\"$`") + '"';
}

std::string meshc::quoteForSbatch(StringRef Text) {
  if (Text.find_first_of(" \"'\\#") == StringRef::npos)
    return Text.str();
  std::string Result = "\"";
  for (char C : Text) {
    if (C == '"' || C == '\\')
      Result += '\\';
    Result += C;
  }
  return Result + '"';
}

std::string meshc::wrapWords(ArrayRef<std::string> Words, StringRef Indent,
                             StringRef Continuation) {
  constexpr size_t Width = 80;
  std::string Text = Indent.str();
  size_t LineStart = 0;
  for (const std::string &Word : Words) {
    if (&Word == Words.begin()) {
      Text += Word;
    } else if (Text.size() - LineStart + Word.size() + Continuation.size() <
               Width) {
      Text += " " + Word;
    } else {
      Text += Continuation.str() + "\n";
      LineStart = Text.size();
      Text += Indent.str() + (Continuation.empty() ? "" : "  ") + Word;
    }
  }
  return Text + "\n";
}
