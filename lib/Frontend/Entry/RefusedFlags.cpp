//===- RefusedFlags.cpp - Holds a launch's flags to the program's parser --===//

#include "Frontend/Entry/Argparse.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace meshc;
using namespace meshc::entry;

static void report(Rule Id, Location Loc, std::string Message, Note Why,
                   const Provenance &Ground, Diagnostics &Found) {
  Found.push_back({Id,
                   Severity::Error,
                   Loc ? Loc : Why.Loc,
                   std::move(Message),
                   {std::move(Why)}});
  noteAssumption(Ground, Found.back());
}

static void checkChoice(const OptionDeclaration &Option,
                        const CommandLineFlag &Flag, Diagnostics &Found) {
  const Expr *Choices = Option.Call->argument(ByKeyword, "choices"),
             *Type = Option.Call->argument(ByKeyword, "type");
  if (!Choices || !Choices->is(Expr::Sequence) ||
      (Type && !Type->names("", "str")) || Flag.Values.empty() ||
      !Flag.Values[0].known())
    return;
  const Argument &Given = Flag.Values[0];
  if (llvm::all_of(Choices->Items, [&](const Expr *Each) {
        return Each->is(Expr::String) && Each->Text != Given.Text;
      }))
    report(Rule::InvalidValue, Given.From.Loc,
           formatted("the program does not take '{}' for {}", Given.Text,
                     Flag.Name),
           {Choices->Loc, "these are its choices"}, Given.From, Found);
}

/// A launcher passes the local rank in a flag of its own choosing.
static void checkRankFlag(const OptionParser &Parser, const Word &Passed,
                          Note Why, Diagnostics &Found) {
  if (!Passed.known() || !Parser.find(*Passed).empty())
    return;
  bool HasOther = !Parser.find("--local_rank").empty() ||
                  !Parser.find("--local-rank").empty();
  report(Rule::UnknownKey, Passed.From.Loc,
         formatted("the launcher passes {}, which the program refuses", Passed),
         std::move(Why), HasOther ? Passed.From : Provenance(), Found);
  Found.back().Help = formatted("add \"{}\" to the parser's flags", Passed);
}

void entry::reportRefusedFlags(const OptionParser &Parser, Location Parse,
                               Inputs &In) {
  if (Parser.IsOpen ||
      In.T.hasTouched(*In.T.make(Expr::Global, Parse, "sys.argv")) ||
      Event{nullptr, In.T.within()}.findGuard(
          [](const Guard &G) { return G.Type == Guard::Branch; }))
    return;
  const ProgramStart &Start = In.Start;
  Diagnostics &Found = In.Found;
  Note Why{Parse, "the program parses its flags here"};
  checkRankFlag(Parser, Start.RankFlag, Why, Found);

  std::vector<StringRef> Known;
  for (const OptionDeclaration &Option : Parser.Options)
    llvm::append_range(Known, Option.Flags);
  llvm::SmallPtrSet<const OptionDeclaration *, 16> Given;
  const UnknownArguments &Unseen = Start.Line.Unseen;
  bool SeesAll = Unseen.Anything.empty() && Unseen.Assumption.empty() &&
                 Unseen.Candidates.empty();
  for (const CommandLineFlag &Flag : Start.Line.Flags) {
    // What follows `--` is positional.
    if (Flag.Name == "--" || Flag.Name == "--help")
      return;
    std::vector<const OptionDeclaration *> Meant = Parser.find(Flag.Name);
    Given.insert(Meant.begin(), Meant.end());
    if (Meant.size() == 1)
      checkChoice(*Meant[0], Flag, Found);
    if (!Meant.empty())
      continue;
    // The flag may be a needed one misspelt. A short one may hold its value.
    SeesAll = false;
    if (!Flag.Name.starts_with("--") || Flag.From.Kind == Origin::Unknown ||
        StringRef(Flag.Name).contains(' '))
      continue;
    report(Rule::UnknownKey, Flag.Loc,
           formatted("the program has no flag {}", Flag.Name), Why, Flag.From,
           Found);
    if (std::optional<StringRef> Near = nearMiss(Flag.Name, Known))
      Found.back().Help = formatted("did you mean {}?", *Near);
  }

  for (const OptionDeclaration &Option : Parser.Options)
    if (const Expr *Required = Option.Call->argument(ByKeyword, "required");
        SeesAll && Required && Required->is(Expr::Number, "1") &&
        !Option.Flags.empty() && !Option.IsConditional &&
        !Given.contains(&Option) && Option.Name != "local_rank")
      report(Rule::InvalidValue, Start.Loc,
             formatted("the program needs {}, which is not given",
                       Option.Flags.back()),
             {Option.Call->Loc, "it is required here"}, {}, Found);
}
