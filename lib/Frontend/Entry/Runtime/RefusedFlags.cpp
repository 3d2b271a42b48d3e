//===- RefusedFlags.cpp - Holds a launch's flags to the program's parser --===//

#include "Config/KeyUse.h"
#include "Frontend/Entry/Runtime/Argparse.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace meshc;
using namespace meshc::entry;

static Diagnostic &report(Rule Id, Location Loc, std::string Message, Note Why,
                          const Provenance &Ground, Inputs &In) {
  Diagnostic &D = In.Found.emplace_back(Diagnostic{Id,
                                                   Severity::Error,
                                                   Loc ? Loc : Why.Loc,
                                                   std::move(Message),
                                                   {std::move(Why)}});
  noteAssumption(Ground, D);
  noteAssumption(In.Start.Program, D);
  return D;
}

static void checkChoice(const OptionDeclaration &Option,
                        const CommandLineFlag &Flag, Inputs &In) {
  const Expr *Choices = Option.Call->argument(ByKeyword, "choices"),
             *Type = Option.Call->argument(ByKeyword, "type");
  if (!Choices || !Choices->is(Expr::Sequence) ||
      (Type && !Type->names("", "str")) || Flag.Values.empty() ||
      !Flag.Values[0].known() ||
      isBlank(Flag.Values[0].Text, Flag.Values[0].From.Loc))
    return;
  // A list that is computed, or that modules share, may get more from code that
  // was not followed.
  if (Choices->Items.empty() || Choices->Loc.File != Option.Call->Loc.File ||
      !StringRef("[({").contains(Choices->Loc.text().front()))
    return;
  const Argument &Given = Flag.Values[0];
  if (llvm::all_of(Choices->Items, [&](const Expr *Each) {
        return Each->is(Expr::String) && Each->Text != Given.Text;
      }))
    report(Rule::InvalidValue, Given.From.Loc,
           formatted("the program does not take '{}' for {}", Given.Text,
                     Flag.Name),
           {Choices->Loc, "these are its choices"}, Given.From, In);
}

/// A launcher passes the local rank in a flag of its own choosing.
static void checkRankFlag(const OptionParser &Parser, Location Parse,
                          Inputs &In) {
  const Word &Passed = In.Start.RankFlag;
  if (!Passed.known() || !Parser.find(*Passed).empty())
    return;
  bool HasOther = !Parser.find("--local_rank").empty() ||
                  !Parser.find("--local-rank").empty();
  report(Rule::UnknownKey, Parse,
         formatted("the launcher passes {} to the program, but this argument "
                   "parser does not accept it",
                   Passed),
         {In.Start.Loc, "the job is launched here"},
         HasOther ? Passed.From : Provenance(), In)
      .Help = formatted("add \"{}\" to the parser's flags", Passed);
}

static void reportUnknown(ArrayRef<const CommandLineFlag *> Unknown,
                          const OptionParser &Parser, Location Parse,
                          Inputs &In) {
  Note Why{Parse, "the program parses its flags here"};
  std::vector<StringRef> Known;
  for (const OptionDeclaration &Option : Parser.Options)
    llvm::append_range(Known, Option.Flags);
  for (const CommandLineFlag *Flag : Unknown) {
    Diagnostic &D = report(Rule::UnknownKey, Flag->Loc,
                           formatted("the program has no flag {}", Flag->Name),
                           Why, Flag->From, In);
    if (std::optional<StringRef> Near = nearMiss(Flag->Name, Known))
      D.Help = formatted("did you mean {}?", *Near);
    // So many have one cause, which may be that they are for another program.
    constexpr size_t Many = 4;
    if (Unknown.size() >= Many) {
      D.Cause = formatted("the flags for the parser at {}", Parse);
      noteAssumption({Origin::Assumed, "",
                      "that this version of the program is the one that runs"},
                     D);
    }
  }
}

static void
reportMissing(const OptionParser &Parser,
              const llvm::SmallPtrSetImpl<const OptionDeclaration *> &Given,
              Inputs &In) {
  std::vector<const OptionDeclaration *> Missing;
  for (const OptionDeclaration &Option : Parser.Options)
    if (const Expr *Required = Option.Call->argument(ByKeyword, "required");
        Required && Required->is(Expr::Number, "1") && !Option.Flags.empty() &&
        !Option.IsConditional && !Given.contains(&Option) &&
        Option.Name != "local_rank" &&
        Parser.find(Option.Flags[0]).back() == &Option &&
        !In.T.hasTouched(*Option.Call))
      Missing.push_back(&Option);
  if (Missing.empty())
    return;
  Diagnostic &D = report(
      Rule::InvalidValue, In.Start.Loc,
      formatted("the program requires {}, but this command does not pass it",
                Missing[0]->Flags.back()),
      {Missing[0]->Call->Loc, "it is required here"}, {}, In);
  for (const OptionDeclaration *Option : llvm::drop_begin(Missing))
    D.Notes.push_back(
        {Option->Call->Loc, formatted("so is {}", Option->Flags.back())});
}

/// Whether \p Flag negates an option whose action is a class, which may add
/// that.
static bool mayBeNegation(StringRef Flag, const OptionParser &Parser) {
  return (Flag.consume_front("--no-") || Flag.consume_front("--no_")) &&
         llvm::any_of(Parser.find("--" + Flag.str()),
                      [](const OptionDeclaration *Option) {
                        const Expr *Action =
                            Option->Call->argument(ByKeyword, "action");
                        return Action && !Action->is(Expr::String);
                      });
}

void entry::reportRefusedFlags(const OptionParser &Parser, Location Parse,
                               Inputs &In) {
  if (Parser.IsOpen ||
      In.T.hasTouched(*In.T.make(Expr::Global, Parse, "sys.argv")) ||
      Event{nullptr, In.T.within()}.findGuard(
          [](const Guard &G) { return G.Type == Guard::Branch; }))
    return;
  checkRankFlag(Parser, Parse, In);

  llvm::SmallPtrSet<const OptionDeclaration *, 16> Given;
  std::vector<const CommandLineFlag *> Unknown;
  const UnknownArguments &Unseen = In.Start.Line.Unseen;
  bool SeesAll = Unseen.Anything.empty() && Unseen.Assumption.empty() &&
                 Unseen.Candidates.empty();
  // A script that passes its own arguments on leaves such flags to its caller.
  for (StringRef All : words("$@ $* ${@ ${*"))
    SeesAll &= !In.Start.Loc.File->text().contains(All);
  for (const CommandLineFlag &Flag : In.Start.Line.Flags) {
    // What follows `--` is positional.
    if (Flag.Name == "--" || Flag.Name == "--help")
      return;
    std::vector<const OptionDeclaration *> Meant = Parser.find(Flag.Name);
    Given.insert(Meant.begin(), Meant.end());
    if (Meant.size() == 1)
      checkChoice(*Meant[0], Flag, In);
    // The flag may be a needed one misspelt. A short one may hold its value.
    SeesAll &= !Meant.empty();
    if (Meant.empty() && Flag.Name.starts_with("--") &&
        Flag.From.Kind != Origin::Unknown &&
        !StringRef(Flag.Name).contains(' ') &&
        !mayBeNegation(Flag.Name, Parser))
      Unknown.push_back(&Flag);
  }
  reportUnknown(Unknown, Parser, Parse, In);

  if (SeesAll)
    reportMissing(Parser, Given, In);
}
