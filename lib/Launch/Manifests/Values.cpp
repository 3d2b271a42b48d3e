//===- Values.cpp - A manifest's values, with their places ----------------===//

#include "Launch/Manifests/Values.h"

#include "Launch/LauncherOptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace meshc;
using shell::Text;

const Node *manifest::at(const Node *N, StringRef Path) {
  const Node *Found = N ? N->find(Path) : nullptr;
  return Found && !Found->is(Node::Null) ? Found : nullptr;
}

ArrayRef<const Node *> manifest::itemsAt(const Node *N, StringRef Path) {
  const Node *List = at(N, Path);
  return List ? ArrayRef(List->Items) : ArrayRef<const Node *>();
}

ArrayRef<Entry> manifest::entriesAt(const Node *N, StringRef Path) {
  const Node *Map = at(N, Path);
  return Map ? ArrayRef(Map->Entries) : ArrayRef<Entry>();
}

StringRef manifest::stringAt(const Node *N, StringRef Path) {
  const Node *Scalar = at(N, Path);
  if (Scalar && Scalar->is(Node::Bool))
    return Scalar->Whole ? "true" : "false";
  return Scalar ? StringRef(Scalar->Text) : "";
}

Count manifest::countIn(const Node &Scalar, StringRef Name) {
  return countOf({Scalar.Text, {Origin::Written, Name.str(), "", Scalar.Loc}},
                 /*Min=*/0);
}

Count manifest::countAt(const Node *N, StringRef Path, StringRef Name) {
  Name = Name.empty() ? lastPart(Path) : Name;
  const Node *Scalar = at(N, Path);
  return Scalar ? countIn(*Scalar, Name)
                : Count{std::nullopt, {Origin::Unset, Name.str()}};
}

bool manifest::isSameValue(const Node *First, const Node *Second) {
  if (!First || !Second || First == Second)
    return First == Second;
  return First->Text == Second->Text &&
         std::ranges::equal(First->Items, Second->Items, isSameValue) &&
         std::ranges::equal(First->Entries, Second->Entries,
                            [](const Entry &Left, const Entry &Right) {
                              return Left.Key == Right.Key &&
                                     isSameValue(Left.Value, Right.Value);
                            });
}

/// The length of the escape that starts \p Written, in double quotes.
static size_t escapeLength(StringRef Written) {
  char Letter = Written.size() > 1 ? Written[1] : '\0';
  return Letter == 'x' ? 4 : Letter == 'u' ? 6 : Letter == 'U' ? 10 : 2;
}

// Reading a scalar only drops blanks and quotes, and replaces escapes, so its
// contents can be laid over its source from left to right.
Text manifest::textOf(const Node &Scalar) {
  StringRef Source = Scalar.Loc.text(), Contents = Scalar.Text;
  Text Whole = Text::of(Scalar.Loc), Result;
  char Style = Scalar.Quoted && !Source.empty() ? Source.front() : '\0';
  size_t At = Style == '|' || Style == '>' ? Source.find('\n') : Style != '\0';
  At = std::min(At, Source.size());
  while (!Contents.empty()) {
    StringRef Rest = Source.substr(At);
    bool IsEscape = Style == '"' && Rest.starts_with("\\");
    bool JoinsLines = IsEscape && Rest.substr(1).find_first_of("\r\n") == 0;
    size_t Written = 1, Meant = 1;
    if (IsEscape && !JoinsLines) {
      Written = escapeLength(Rest);
      Meant = llvm::getNumBytesForUTF8(Contents.front());
      Result +=
          Text(Contents.take_front(Meant), Whole.location(At, At + Written));
    } else if (!IsEscape && Rest.starts_with(Contents.take_front())) {
      Result += Whole.slice(At, At + 1);
      Written += Style == '\'' && Rest.front() == '\'';
    } else if (JoinsLines || (!Rest.empty() && llvm::isSpace(Rest.front()))) {
      Meant = 0;
    } else {
      // A line break that reads as a space, or the one that ends a block.
      Result += Text(Contents.take_front(), Scalar.Loc);
      Written = 0;
    }
    At += Written;
    Contents = Contents.substr(Meant);
  }
  return Result;
}

Text manifest::withoutTemplateFields(const Text &Written,
                                     shell::Evaluator &Shell) {
  Text Result;
  for (size_t Done = 0;;) {
    size_t Begin = Written.str().find("{{", Done),
           End = Written.str().find("}}", Begin);
    if (End == StringRef::npos)
      return Result += Written.slice(Done);
    Result += Written.slice(Done, Begin);
    Done = End + 2;
    Result +=
        Shell.unknown(Written.location(Begin, Done), "a template fills it in");
  }
}
