//===- Filters.cpp - What utilities that work on lines would print --------===//
//
// A line may hold a host's name that is known only at run time. Two such names
// are the same exactly if they share their uncertainty.
//
//===----------------------------------------------------------------------===//

#include "Shell/Filters.h"

#include "Support/Blank.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace meshc;
using namespace meshc::shell;

using Filtered = std::optional<Text>;

/// The lines of \p Input, each with its end.
static std::vector<Text> linesOf(const Text &Input) {
  std::vector<Text> Lines;
  for (size_t Begin = 0; Begin < Input.size(); Begin += Lines.back().size())
    Lines.push_back(Input.slice(
        Begin, std::min(Input.str().find('\n', Begin), Input.size()) + 1));
  return Lines;
}

/// The number in `-3`, `-n3` or `-n 3`.
static std::optional<size_t> lineCount(StringRef Options) {
  size_t Count = 0;
  if (!Options.consume_front("-") ||
      Options.ltrim("n ").getAsInteger(10, Count))
    return std::nullopt;
  return Count;
}

static Filtered count(const Text &Input, StringRef Option, Location Loc) {
  if (Input.hasWildcard())
    return std::nullopt;
  for (size_t At = Input.str().find(Text::Hole); At != StringRef::npos;
       At = Input.str().find(Text::Hole, At + 1))
    if (Text Hole = Input.slice(At, At + 1); !Hole.isCountable())
      return Hole.relocated(Loc);
  if (Option != "-l" && Option != "-w")
    return std::nullopt;
  size_t Total = Option == "-l" ? Input.str().count('\n') : split(Input).size();
  // A count is as sure as the text, or else as the breaks in it.
  Text Ground = Input.known() ? Input
                              : Input.slice(Input.str().substr(
                                    Input.str().find_first_of(" \n"), 1));
  return Text(toText(Total), Loc, Ground.uncertainty());
}

static auto identityOf(const Text &Line) {
  return std::pair(Line.str().rtrim('\n'),
                   Line.known() ? nullptr : Line.uncertainty());
}

/// Whether each of \p Lines is known, or none is, but for one word at its
/// start.
static bool areComparable(ArrayRef<Text> Lines) {
  return llvm::all_of(Lines, [&](const Text &Line) {
    return Line.known() == Lines[0].known() && Line.slice(1).known() &&
           Line.isCountable() && Line.str().ends_with("\n");
  });
}

static Filtered dropRepeats(std::vector<Text> Lines) {
  if (!areComparable(Lines))
    return std::nullopt;
  Lines.erase(std::ranges::unique(Lines, {}, identityOf).begin(), Lines.end());
  return join(Lines, "");
}

/// Unknown names stay in their order, which is as good as any. That of known
/// ones depends on the locale, so they are not sorted here.
static Filtered sortHosts(const Text &Input, StringRef Options) {
  std::vector<Text> Lines = linesOf(Input);
  if (Input.known() || !areComparable(Lines) || !Options.ltrim("-uV ").empty())
    return std::nullopt;
  std::set<decltype(identityOf(Input))> Seen;
  if (Options.contains('u'))
    std::erase_if(Lines, [&](const Text &Line) {
      return !Seen.insert(identityOf(Line)).second;
    });
  return join(Lines, "");
}

/// Each line up to the first of \p Separators. A host's name that is cut at a
/// dot still names that host.
static Filtered firstFields(const Text &Input, StringRef Separators) {
  Text Fields;
  for (const Text &Line : linesOf(Input)) {
    StringRef Chars = Line.str().rtrim('\n');
    Text Field =
        Line.slice(0, std::min(Chars.find_first_of(Separators), Chars.size()));
    if (!Field.known() &&
        (Field.size() > 1 || !Field.isCountable() ||
         Field.uncertainty()->Tag.empty() || Field.uncertainty()->CountsFrom))
      return std::nullopt;
    Fields += Field;
    Fields += Chars.size() < Line.size() ? Line.slice(Chars.size())
                                         : Text("\n", Line.location());
  }
  return Fields;
}

/// Whether \p Input can be taken apart. One that is empty or a placeholder is
/// yet to be filled in, and its parts would mislead.
static bool isFilledIn(const Text &Input) {
  return Input.known() && !Input.hasWildcard() && !Input.str().trim().empty() &&
         !isBlank(Input.str(), Input.location());
}

/// `tr` with one character for each of its sets.
static Filtered translate(const Text &Input, StringRef From, StringRef To) {
  for (StringRef *Set : {&From, &To})
    if (*Set == "\\n")
      *Set = "\n";
  if (From.size() != 1 || To.size() != 1 || From[0] == Text::Hole ||
      To[0] == Text::Hole)
    return std::nullopt;
  Text Result;
  size_t Done = 0;
  for (size_t At = 0; (At = Input.str().find(From, Done)) != StringRef::npos;
       Done = At + 1) {
    Text Old = Input.slice(At, At + 1);
    Result += Input.slice(Done, At);
    Result += Text(To, Old.location(), Old.uncertainty());
  }
  return Result += Input.slice(Done);
}

/// `awk -F, '{print NF}'`, with which scripts count their devices.
static Filtered countFields(const Text &Input, ArrayRef<Text> Operands,
                            Location Loc) {
  if (Operands.empty())
    return std::nullopt;
  std::string Program = Operands.back().str().str();
  std::erase(Program, ' ');
  if (join(Operands.drop_back(), "").str() != "-F," || Program != "{printNF}")
    return std::nullopt;
  Text Counts;
  for (const Text &Line : linesOf(Input)) {
    size_t Fields = Line.str() == "\n" ? 0 : Line.str().count(',') + 1;
    Counts += Text(formatted("{}\n", Fields), Loc, Input.uncertainty());
  }
  return Counts;
}

bool shell::isFilter(StringRef Program) {
  return isOneOf(Program, "awk cut head sort tr uniq wc");
}

Filtered shell::filter(const Command &C,
                       function_ref<Filtered(ArrayRef<Text>)> Read) {
  StringRef Name = C.Words[0].str();
  if (Name == "tr" || Name == "awk") {
    ArrayRef<Text> Operands = ArrayRef(C.Words).drop_front();
    Filtered Input = Read({});
    if (!Input || !isFilledIn(*Input))
      return std::nullopt;
    if (Name == "awk")
      return countFields(*Input, Operands, C.Loc);
    return Operands.size() == 2
               ? translate(*Input, Operands[0].str(), Operands[1].str())
               : std::nullopt;
  }
  std::string Options;
  std::vector<Text> Files;
  for (size_t I = 1; I < C.Words.size(); ++I)
    if (C.Words[I].str().starts_with("-") ||
        isOneOf(C.Words[I - 1].str(), Name == "head" ? "-n" : "-d -f"))
      Options += C.Words[I].str();
    else
      Files.push_back(C.Words[I]);
  Filtered Input = Files.size() < 2 ? Read(Files) : std::nullopt;
  if (!Input)
    return std::nullopt;

  if (Name == "head") {
    std::optional<size_t> Count = lineCount(Options);
    std::vector<Text> Lines = linesOf(*Input);
    return Count ? Filtered(join(ArrayRef(Lines).take_front(*Count), ""))
                 : std::nullopt;
  }
  if (Name == "wc") {
    Filtered Total = count(*Input, Options, C.Loc);
    if (!Total || !Total->known())
      return Total;
    Files.insert(Files.begin(), *Total);
    return join(Files) += Text("\n", C.Loc);
  }
  if (Name == "sort")
    return sortHosts(*Input, Options);
  if (Name == "uniq")
    return Options.empty() ? dropRepeats(linesOf(*Input)) : std::nullopt;
  for (StringRef Separator : {".", " "})
    if (Options == formatted("-d{}-f1", Separator) ||
        Options == formatted("-f1-d{}", Separator))
      return firstFields(*Input, Separator);
  return std::nullopt;
}
