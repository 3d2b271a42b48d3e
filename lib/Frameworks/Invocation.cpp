//===- Invocation.cpp - A training program's command line -----------------===//

#include "Frameworks/Invocation.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

static void noteGap(const Argument &Word, Gaps &Into) {
  if (Word.Hides == Argument::LikelyNothing)
    Into.Assumption = "that " + Word.From.Reason;
  else if (Word.Hides == Argument::Candidates)
    Into.Candidates.emplace_back(Word.CandidateText, Word.From.Reason);
  else
    Into.Anything = Word.From.Reason;
}

CommandLine::CommandLine(const Invocation &Call, const Schema &Keys) {
  bool WantsValue = false;
  for (const Argument &Word : Call.Arguments) {
    auto [Name, Rest] = StringRef(Word.Text).split('=');
    if (Name.starts_with("--")) {
      Flags.push_back({Name.str(), Word.From.Loc});

      const Schema::Field *Field = Keys.find(Name);
      WantsValue =
          Name == Word.Text && !(Field && Field->Holds.What == Type::Bool);
      if (Name != Word.Text)
        Flags.back().Values.push_back({Rest.str(), Word.ValueFrom});
      // A flag that is there only on an assumption takes its value with it.
      Flags.back().From = Word.From;
      continue;
    }
    // A short option is no value of the flag before it.
    if (Name.size() == 2 && Name[0] == '-' && llvm::isAlpha(Name[1])) {
      Flags.push_back({Name.str(), Word.From.Loc, {}, Word.From});
      WantsValue = true;
      continue;
    }
    bool HoldsFlags = Word.Hides == Argument::Candidates &&
                      StringRef(Word.CandidateText).contains("--");
    if (Word.Hides != Argument::Nothing && (!WantsValue || HoldsFlags))
      noteGap(Word, Gaps);
    if (!Flags.empty() && (WantsValue || Word.Hides == Argument::Nothing))
      Flags.back().Values.push_back(Word);
    WantsValue = false;
  }
}

bool CommandLine::hasAny(StringRef Names) const {
  return llvm::any_of(Flags, [&](const CommandLineFlag &F) {
    return llvm::is_contained(words(Names), F.Name);
  });
}

std::optional<Argument> CommandLine::valueOf(StringRef Names) const {
  for (const CommandLineFlag &F : llvm::reverse(Flags))
    if (llvm::is_contained(words(Names), F.Name) && !F.Values.empty())
      return F.Values.front();
  return std::nullopt;
}
