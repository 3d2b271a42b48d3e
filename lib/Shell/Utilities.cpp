//===- Utilities.cpp - What simple text utilities would print -------------===//
//
// Each covers the forms that launch scripts use, and gives up on any other.
//
//===----------------------------------------------------------------------===//

#include "Shell/Evaluator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::shell;

using Printed = std::optional<Text>;

static Text line(Text Contents, Location Loc) {
  return Contents += Text("\n", Loc);
}

static bool isOption(const Text &Word) {
  return Word.str().starts_with("-") && Word.size() > 1;
}

static Printed echo(ArrayRef<Text> Operands, Location Loc) {
  bool HasNewline = true;
  for (; !Operands.empty() && isOneOf(Operands[0].str(), "-n -e -ne -en");
       Operands = Operands.drop_front())
    HasNewline &= !Operands[0].str().contains('n');
  return HasNewline ? line(join(Operands), Loc) : join(Operands);
}

static Printed formatPrintf(const Text &Format, ArrayRef<Text> Values) {
  Text Result;
  for (size_t Before = StringRef::npos;
       Values.size() < Before && (Result.empty() || !Values.empty());) {
    Before = Values.size();
    for (size_t I = 0; I < Format.size(); ++I) {
      StringRef Pair = Format.str().substr(I, 2);
      if (Result.size() > Text::MaxSize)
        return std::nullopt;
      if (Pair == "%s" || Pair == "%d") {
        Result += join(Values.take_front());
        Values = Values.drop_front(!Values.empty());
      } else if (Pair == "\\n") {
        Result += Text("\n", Format.location(I, I + 2));
      } else if (Pair.front() == '%' || Pair.front() == '\\') {
        return std::nullopt;
      } else {
        Result += Format.slice(I, I + 1);
        continue;
      }
      ++I;
    }
  }
  return Result;
}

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

/// Applies `s/OLD/NEW/` or `s/OLD/NEW/g`, where OLD is plain text.
static Printed substitute(const Text &Script, const Text &Input) {
  StringRef Chars = Script.str();
  if (Chars.size() < 4 || Chars.front() != 's')
    return std::nullopt;
  auto [Pattern, Rest] = Chars.drop_front(2).split(Chars[1]);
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
    if (Result.size() > Text::MaxSize)
      return std::nullopt;
  }
  return Result += Input.slice(Done);
}

static Printed head(const Text &Input, StringRef Count) {
  size_t Lines = 0, End = 0;
  if (Count.ltrim("-n ").getAsInteger(10, Lines))
    return std::nullopt;
  for (; Lines > 0 && End < Input.size(); --Lines)
    End = std::min(Input.str().find('\n', End), Input.size()) + 1;
  return Input.slice(0, End);
}

static Printed count(const Text &Input, StringRef Option, Location Loc) {
  if (Input.hasWildcard())
    return std::nullopt;
  if (!Input.isCountable())
    return Input.slice(Input.str().substr(Input.str().find(Text::Hole), 1));
  if (Option != "-l" && Option != "-w")
    return std::nullopt;
  size_t Total = Option == "-l" ? Input.str().count('\n') : split(Input).size();
  return line(Text(toText(Total), Loc, Input.known() ? Input.trait() : nullptr),
              Loc);
}

static Printed sequence(ArrayRef<Text> Operands, Location Loc) {
  constexpr int64_t MaxItems = 10000;
  if (Operands.empty() || Operands.size() > 2)
    return std::nullopt;
  std::optional<int64_t> First =
                             Operands.size() == 2 ? Operands[0].integer() : 1,
                         Last = Operands.back().integer();
  if (!First || !Last || *First < -MaxItems || *Last > MaxItems)
    return std::nullopt;
  Text Result;
  for (int64_t I = *First; I <= *Last; ++I)
    Result += Text(formatted("{}\n", I), Loc, join(Operands).trait());
  return Result;
}

static Printed pathPart(StringRef Name, const Text &Path, Location Loc) {
  namespace path = llvm::sys::path;
  if (!Path.known())
    return std::nullopt;
  StringRef Whole = Path.str().rtrim('/'), Parent = path::parent_path(Whole);
  if (Name == "basename")
    return line(Path.slice(Whole.substr(Whole.rfind('/') + 1)), Loc);
  // Folders are kept relative to the start, so there may be no name to drop.
  if (path::filename(Whole) == "." || path::filename(Whole) == "..")
    return line(Text(Whole.str() + "/..", Loc, Path.trait()), Loc);
  return line(Text(Parent.empty() ? "." : Parent, Loc, Path.trait()), Loc);
}

Printed Evaluator::inputOf(const Command &C, ArrayRef<Text> Files) {
  if (Files.empty())
    return C.Input;
  Text Whole;
  for (const Text &Path : Files) {
    Printed Contents = readFile(Path);
    if (!Contents || Whole.size() > Text::MaxSize)
      return std::nullopt;
    Whole += *Contents;
  }
  return Whole;
}

Printed Evaluator::sed(const Command &C) {
  std::vector<Text> Scripts, Files;
  bool InPlace = false;
  for (size_t I = 1; I < C.Words.size(); ++I) {
    if (C.Words[I].str() == "-i")
      InPlace = true;
    else if (C.Words[I].str() == "-e" && I + 1 < C.Words.size())
      llvm::append_range(Scripts, split(C.Words[++I], ";\n"));
    else if (Scripts.empty())
      Scripts = split(C.Words[I], ";\n");
    else
      Files.push_back(C.Words[I]);
  }
  Printed Result = inputOf(C, Files);
  for (const Text &Script : Scripts) {
    spend(Result ? Result->size() : 0, C.Loc);
    Result = Result && !Stopped
                 ? substitute(Script.slice(Script.str().trim()), *Result)
                 : std::nullopt;
  }
  if (!InPlace || Files.empty())
    return Result;
  writeFile(
      Files.back(),
      Result.value_or(unknown(C.Loc, "meshc cannot follow this use of sed")),
      false);
  return Text();
}

Printed Evaluator::callUtility(const Command &C) {
  StringRef Name = C.Words[0].str();
  ArrayRef<Text> Operands = ArrayRef(C.Words).drop_front();
  std::vector<Text> Files;
  llvm::copy_if(Operands, std::back_inserter(Files), std::not_fn(isOption));

  if (Name == "echo")
    return echo(Operands, C.Loc);
  if (Name == "printf" && !Operands.empty())
    return formatPrintf(Operands[0], Operands.drop_front());
  if (Name == "pwd")
    return line(Now.Folder, C.Loc);
  if ((Name == "dirname" || Name == "basename") && Files.size() == 1)
    return pathPart(Name, Files[0], C.Loc);
  if ((Name == "realpath" || Name == "readlink") && Files.size() == 1 &&
      Files[0].known())
    return line(Text(Now.resolve(Files[0]), C.Loc, Files[0].trait()), C.Loc);
  if ((Name == "which" ||
       (Name == "command" && Files.size() < Operands.size())) &&
      Files.size() == 1 && Operands.back().known() && Output)
    return line(Files[0], C.Loc);
  if (Name == "seq")
    return sequence(Operands, C.Loc);
  if (Name == "expr" && llvm::none_of(join(Operands).str(), llvm::isAlpha))
    return line(compute(join(Operands), C.Loc), C.Loc);
  if (Name == "cat")
    return inputOf(C, Files);
  if (Name == "sed")
    return sed(C);
  if ((Name == "cp" || Name == "mv") && Files.size() == 2)
    writeFile(Files[1],
              readFile(Files[0]).value_or(
                  unknown(C.Loc, "the copied file is not here")),
              false);
  if (!C.Input)
    return std::nullopt;

  // With a scale or the maths library, bc leaves fractions.
  if (Text Sum = C.Input->slice(C.Input->str().split("scale=0;").second.empty()
                                    ? 0
                                    : C.Input->str().find(';') + 1);
      Name == "bc" && Operands.empty() && llvm::none_of(Sum.str(), [](char Ch) {
        return llvm::isAlpha(Ch) || Ch == '^';
      }))
    return line(compute(Sum, C.Loc), C.Loc);
  if (Name == "head")
    return head(*C.Input, join(Operands).str());
  if (Name == "wc" && Operands.size() == 1)
    return count(*C.Input, Operands[0].str(), C.Loc);
  if (Name != "tee")
    return std::nullopt;
  for (const Text &Path : Files)
    writeFile(Path, *C.Input, /*Appends=*/Files.size() < Operands.size());
  return C.Input;
}
