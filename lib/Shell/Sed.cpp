//===- Sed.cpp - Substitutions of plain text ------------------------------===//

#include "Shell/Evaluator.h"

using namespace meshc;
using namespace meshc::shell;

/// The text that a basic regular expression matches, if it has no operator.
static std::optional<std::string> plainText(StringRef Pattern) {
  constexpr StringLiteral Operators = "\\.*[]^$";
  std::string Plain;
  for (size_t I = 0; I < Pattern.size(); ++I) {
    bool IsEscaped = Pattern[I] == '\\';
    I += IsEscaped;
    // A dollar is an anchor only at the end.
    bool IsInnerDollar = I + 1 < Pattern.size() && Pattern[I] == '$';
    if (I == Pattern.size() || Pattern[I] == Text::Hole ||
        (!IsInnerDollar && Operators.contains(Pattern[I]) != IsEscaped))
      return std::nullopt;
    Plain += Pattern[I];
  }
  return Plain;
}

/// \p Input, in which unknown text is no longer what it was, since the edit at
/// \p Loc may have changed it.
static Text withEditedHoles(const Text &Input, Location Loc) {
  Text Result;
  size_t Done = 0;
  for (size_t At = 0;
       (At = Input.str().find(Text::Hole, Done)) != StringRef::npos;
       Done = At + 1) {
    Result += Input.slice(Done, At);
    Result += Input.slice(At, At + 1).relocated(Loc);
  }
  return Result += Input.slice(Done);
}

/// Applies `s/OLD/NEW/` or `s/OLD/NEW/g`, where OLD is plain text. Its last
/// character may be repeated by `\+`.
static std::optional<Text> substitute(const Text &Script, const Text &Input) {
  StringRef Chars = Script.str();
  if (Chars.size() < 4 || Chars.front() != 's')
    return std::nullopt;
  auto [Pattern, Rest] = Chars.drop_front(2).split(Chars[1]);
  bool Repeats = Pattern.consume_back("\\+");
  std::string Old = plainText(Pattern).value_or("");
  auto [New, Flags] = Rest.split(Chars[1]);
  if (Old.empty() || New.find_first_of("\\&") != StringRef::npos ||
      !Rest.contains(Chars[1]) || (!Flags.empty() && Flags != "g"))
    return std::nullopt;

  Text Result;
  size_t Done = 0;
  for (size_t At = Input.str().find(Old); At != StringRef::npos;
       At = Input.str().find(Old, Flags.empty() ? Input.str().find('\n', Done)
                                                : Done)) {
    Result += Input.slice(Done, At);
    Result += Script.slice(New);
    Done = At + Old.size();
    if (Repeats)
      Done = std::min(Input.size(),
                      Input.str().find_first_not_of(Old.back(), Done));
    if (Result.size() > Text::MaxSize)
      return std::nullopt;
  }
  return Result += Input.slice(Done);
}

std::optional<Text> Evaluator::sed(const Command &C) {
  std::vector<Text> Scripts, Files;
  bool InPlace = false, IsBasic = true;
  for (size_t I = 1; I < C.Words.size(); ++I) {
    StringRef Word = C.Words[I].str();
    if (Word == "-e" && I + 1 < C.Words.size()) {
      llvm::append_range(Scripts, split(C.Words[++I], ";\n"));
    } else if (Word.starts_with("-i") || Word.starts_with("--in-place")) {
      InPlace = true;
    } else if (Word.starts_with("-")) {
      InPlace |= Word.ltrim("-Ernsz").starts_with("i");
      IsBasic = false;
    } else if (Scripts.empty()) {
      Scripts = split(C.Words[I], ";\n");
    } else {
      Files.push_back(C.Words[I]);
    }
  }
  auto Edit = [&](std::optional<Text> Result) {
    for (const Text &Script : Scripts) {
      spend(Result ? Result->size() : 1, C.Loc);
      if (!Result || Stopped || !IsBasic)
        return std::optional<Text>();
      Result = substitute(Script.slice(Script.str().trim()),
                          withEditedHoles(*Result, C.Loc));
    }
    return Result;
  };
  if (!InPlace)
    return Edit(inputOf(C, Files));
  for (const Text &Path : Files)
    writeFile(
        Path,
        Edit(readFile(Path))
            .value_or(unknown(C.Loc, "meshc cannot follow this use of sed")),
        false);
  return Text();
}
