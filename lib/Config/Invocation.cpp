//===- Invocation.cpp - A training program's command line -----------------===//

#include "Config/Invocation.h"

#include "Syntax/Document.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

static void noteGap(const Argument &Word, UnknownArguments &Into) {
  if (Word.Hides == Argument::LikelyNothing)
    Into.Assumption = "that " + Word.From.Reason;
  else if (Word.Hides == Argument::Candidates)
    Into.Candidates.emplace_back(Word.CandidateText, Word.From.Reason);
  else
    Into.Anything = Word.From.Reason;
}

CommandLine::CommandLine(const Invocation &Call, const Schema &(*Keys)()) {
  Flags.reserve(Call.Arguments.size());
  bool WantsValue = false;
  for (const Argument &Word : Call.Arguments) {
    auto [Name, Rest] = StringRef(Word.Text).split('=');
    if (Name.starts_with("--")) {
      // A flag that is there only on an assumption takes its value with it.
      Flags.push_back({Name.str(), Word.From.Loc, {}, Word.From});
      WantsValue = Name == Word.Text;
      if (!WantsValue)
        Flags.back().Values.push_back({Rest.str(), Word.ValueFrom});
      continue;
    }
    // A short option is no value of the flag before it.
    if (Name.size() > 1 && Name[0] == '-' && llvm::isAlpha(Name[1]) &&
        !Name.contains(' ')) {
      Flags.push_back({Name.str(), Word.From.Loc, {}, Word.From});
      WantsValue = true;
      continue;
    }
    if (WantsValue && Word.Hides != Argument::Nothing && Keys)
      if (const Schema::Field *Field = Keys().find(Flags.back().Name))
        WantsValue = Field->Holds.What != Type::Bool;
    bool HoldsFlags = Word.Hides == Argument::Candidates &&
                      StringRef(Word.CandidateText).contains("--");
    if (Word.Hides != Argument::Nothing && (!WantsValue || HoldsFlags))
      noteGap(Word, Unseen);
    if (!Flags.empty() && (WantsValue || Word.Hides == Argument::Nothing))
      Flags.back().Values.push_back(Word);
    WantsValue = false;
  }
}

bool CommandLine::hasAny(WordList Names) const {
  return llvm::any_of(
      Flags, [&](const CommandLineFlag &F) { return isOneOf(F.Name, Names); });
}

bool UnknownArguments::mayHide(StringRef Flag) const {
  return llvm::any_of(Candidates, [&](const auto &Gap) {
    return StringRef(Gap.first).contains(Flag);
  });
}

std::vector<CommandLineFlag> CommandLine::flagsAsKeys() const {
  std::vector<CommandLineFlag> Renamed = Flags;
  for (CommandLineFlag &F : Renamed)
    F.Name = underscored(StringRef(F.Name).ltrim('-'));
  return Renamed;
}

std::optional<Argument> CommandLine::valueOf(WordList Names) const {
  for (const CommandLineFlag &F : llvm::reverse(Flags))
    if (isOneOf(F.Name, Names) && !F.Values.empty())
      return F.Values.front();
  return std::nullopt;
}

bool Invocation::hasFlag(WordList Names) const {
  return llvm::any_of(Arguments, [&](const Argument &Word) {
    StringRef Text = Word.Text;
    return Text.starts_with("-") &&
           isOneOf(Text.take_front(Text.find('=')), Names);
  });
}

std::optional<Argument>
Invocation::findConfig(bool (*Recognizes)(const Node &)) const {
  for (const Argument &Word : Arguments) {
    if (!StringRef(Word.Text).contains('.'))
      continue;
    bool IsFlag = Word.Text.starts_with("--");
    StringRef Path =
        IsFlag ? StringRef(Word.Text).split('=').second : StringRef(Word.Text);
    if (const Node *Root = Peek && formatOf(Path) ? Peek(Path) : nullptr;
        Root && Recognizes(*Root))
      return IsFlag ? Argument{Path.str(), Word.ValueFrom} : Word;
  }
  return std::nullopt;
}

std::vector<CommandLineFlag> meshc::assignmentsOf(const Invocation &Call) {
  std::vector<CommandLineFlag> All;
  for (const Argument &Word : Call.Arguments) {
    auto [Name, Text] = StringRef(Word.Text).ltrim('+').split('=');
    if (!Text.empty() && llvm::all_of(Name, isInDottedName))
      All.push_back({Name.str(),
                     Word.From.Loc,
                     {{Text.str(), Word.ValueFrom}},
                     {Origin::Written}});
  }
  return All;
}

std::optional<CommandLineFlag>
meshc::variableAsKey(const Invocation &Call, StringRef Name, StringRef Key) {
  Word Given = Call.Variable ? Call.Variable(Name) : Word();
  if (Given.unset())
    return std::nullopt;
  return CommandLineFlag{Key.str(),
                         Given.From.Loc,
                         {{Given.Contents.value_or(""), Given.From}},
                         {Origin::Written}};
}

bool meshc::namesADegree(StringRef Name) {
  return Name.contains("parallel") ||
         mentions(Name, "tp pp mp sp cp pipe pipeline stages ulysses");
}
