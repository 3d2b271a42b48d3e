//===- Evaluator.cpp - Evaluates statements -------------------------------===//

#include "Shell/Evaluator.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;
using llvm::SaveAndRestore;

Text Evaluator::unknown(Location Loc, std::string Reason) {
  return Text::hole(Loc,
                    uncertainty({Uncertainty::Unknown, std::move(Reason)}));
}

void Evaluator::stop(Location Loc, StringRef Limit) {
  if (!Stopped)
    Stopped = Note{Loc, Limit.str()};
}

/// Counts work that grows with the length of some text. Without \p Loc, the
/// statement that is running takes the blame.
void Evaluator::spend(size_t Units, Location Loc) {
  Work += Units;
  if (Work > MaxWork)
    stop(Loc, formatted("the script's expansions take more than {} MiB",
                        MaxWork * 8 >> 20));
}

/// Counts \p Made against the limits on text.
bool Evaluator::affords(const Text &Made, Location Loc) {
  if (Made.size() > Text::MaxSize)
    stop(Loc, formatted("a value grows past {} MiB", Text::MaxSize >> 20));
  spend(Made.cost(), Loc);
  return !Stopped;
}

Text Evaluator::charge(Text Made, Location Loc) {
  return affords(Made, Loc) ? std::move(Made) : unknown(Loc, Stopped->Message);
}

State Evaluator::snapshot() {
  spend(Now.Conditions.size() * sizeof(Condition) / 8 +
        (Now.Arguments ? 3 * Now.Arguments->size() : 0));
  // The tables are shared, but `emit` reads each copy of them whole.
  if (AssumesNothing)
    spend(Now.Variables.size() + Now.Functions.size() + Now.Files.size());
  return Now;
}

/// Parses a whole file only once, as a sweep runs it hundreds of times.
const ParseResult &Evaluator::parseOnce(const Text &Script) {
  const SourceFile *File = Script.uncertainty() ? nullptr : Script.wholeFile();
  const ParseResult *&Parsed = ParsedFiles[File];
  if (!File || !Parsed) {
    Parsed = &Programs.emplace_back(parse(Script));
    spend(Parsed->Parts * (sizeof(Statement) + sizeof(Part)) / 8,
          Script.location());
  }
  return *Parsed;
}

/// bash parses as it goes, so it never sees what follows an `exit` at the top.
static bool endsEarly(const Statement &Program) {
  return llvm::any_of(Program.Children, [](const Statement &S) {
    return S.Type == Statement::Simple && !S.InBackground &&
           S.Loc.text().rtrim(';') == "exit";
  });
}

Truth Evaluator::run(const Text &Script) {
  SaveAndRestore Nested(Calls, Calls + 1);
  if (Calls > MaxCalls)
    stop(Script.location(),
         formatted("calls nest more than {} deep", MaxCalls));
  if (!affords(Script, Script.location()))
    return {};
  const ParseResult &Parsed = parseOnce(Script);
  // A hole may hold the very quote or keyword that seems to be missing.
  if (Parsed.Error && !Parsed.IsPastLimit && Script.known() &&
      !endsEarly(Parsed.Program)) {
    SyntaxErrors.push_back(*Parsed.Error);
    const Uncertainty *Why = Script.uncertainty();
    SyntaxErrors.back().IsAssumption =
        Why && Why->Level == Uncertainty::Assumed;
  }
  llvm::append_range(Interruptions, Parsed.Interruptions);
  Running.push_back(Script.location().File);
  Truth Status = execute(Parsed.Program);
  Running.pop_back();
  if (Parsed.IsPastLimit)
    stop(Parsed.Error->Loc, Parsed.Error->Message);
  return Status;
}

void Evaluator::runChild(const Text &Script, const Text &Name,
                         std::optional<std::vector<Text>> Arguments) {
  spend(Now.Variables.size() + Now.Functions.size());
  size_t ReadsBefore = WithheldReads.size(),
         LaunchesBefore = Outside.launchCount();
  inSubshell([&] {
    for (const auto &[Key, V] : VariableTable(Now.Variables))
      if (!V->IsExported)
        Now.set(Key, {.Loc = V->Loc,
                      .IsWithheld = V->IsWithheld || !V->Items.empty()});
    llvm::SaveAndRestore CallersExports(ExportedFunctions);
    if (!ExportedFunctions.contains("") && !ExportsAll)
      for (const auto &[Key, _] : PersistentMap(Now.Functions))
        if (!ExportedFunctions.contains(Key))
          Now.Functions.set(Key, nullptr);
    Now.Variables.set("BASH_SOURCE", nullptr);
    Now.Variables.set("IFS", nullptr);
    Now.FailsPipes = Now.KeepsLastStage = Now.IgnoresCase = false;
    Now.ScriptName = Name;
    Now.Arguments = std::move(Arguments);
    return run(Script);
  });
  for (WithheldRead &Use : llvm::drop_begin(WithheldReads, ReadsBefore))
    Use.IsInLaunch |= Outside.launchCount() > LaunchesBefore;
}

Truth Evaluator::inSubshell(Action Body) {
  State Before = snapshot();
  SaveAndRestore Frames(Hidden, {});
  SaveAndRestore Exporting(ExportsAll);
  Truth Status = catching(Flow::Return, Body);
  Before.Files = Now.Files;
  Now = std::move(Before);
  Next = Flow::Normal;
  return Status;
}

Text Evaluator::capture(Action Body) {
  Text Printed;
  SaveAndRestore Redirected(Output, &Printed);
  Body();
  return Printed;
}

Text Evaluator::outputOf(const Statement &S) {
  return capture([&] { return inSubshell([&] { return execute(S); }); });
}

void Evaluator::print(const Text &Printed) {
  spend(Printed.cost());
  if (Output && Output->size() <= Text::MaxSize)
    *Output += Printed.weakened(Assumption);
}

Truth Evaluator::executePipeline(const Statement &S) {
  SaveAndRestore Piped(Input);
  bool MayFail = false;
  for (const Statement &Stage : llvm::drop_end(S.Children))
    Input = capture([&] {
      MayFail |= inSubshell([&] { return execute(Stage); }).Holds != true;
      return Truth();
    });
  auto Last = [&] { return execute(S.Children.back()); };
  Truth Status = Now.KeepsLastStage ? Last() : inSubshell(Last);
  return Now.FailsPipes && MayFail && Status.Holds == true ? Truth() : Status;
}

Truth Evaluator::callFunction(const Statement &Body, const Command &C) {
  SaveAndRestore Nested(Calls, Calls + 1);
  if (Calls > MaxCalls)
    stop(C.Loc, formatted("calls nest more than {} deep", MaxCalls));
  std::optional<std::vector<Text>> Callers =
      std::exchange(Now.Arguments, ArrayRef(C.Words).drop_front().vec());
  if (C.PassesOnArguments)
    Now.Arguments.reset();
  SaveAndRestore OutsideLoops(Loops, 0U);
  Hidden.emplace_back();
  Truth Status = catching(Flow::Return, [&] { return execute(Body); });
  for (auto &[Name, Outer] : Hidden.back())
    Now.Variables.set(Name, Outer);
  Hidden.pop_back();
  Now.Arguments = std::move(Callers);
  return Status;
}

Truth Evaluator::call(const Command &C) {
  if (const Statement *Function = Now.Functions.lookup(C.Words[0].str()))
    return callFunction(*Function, C);
  if (std::optional<Truth> Status = callBuiltin(C))
    return *Status;

  std::optional<Text> Printed = callUtility(C);
  // `which` prints a name whether or not the program is there.
  bool Succeeds =
      Printed && C.Words[0].str() != "which" && C.Words[0].str() != "command";
  if (!Printed) {
    ++Observed;
    // A launcher or a container may go through every variable.
    spend(Now.Variables.size());
    Printed = Outside.observe(C);
  }
  if (Output && !Printed)
    Printed = Text::hole(
        C.Loc, uncertainty({.Reason = formatted(
                                "meshc does not run `{}`",
                                C.Words[0].known() ? C.Words[0].str() : "this"),
                            .Tag = printsEnvironment(C.Words[0].str())
                                       ? StringRef(EnvironmentTag)
                                       : ""}));
  if (Output)
    print(*Printed);
  return {Succeeds ? std::optional(true) : std::nullopt};
}

Truth Evaluator::executeSimple(const Statement &S) {
  Outside.reach(S);
  Command C{{}, {}, S.Loc};
  std::vector<std::string> Blanks =
      blanksReadBy([&] { C.Words = expand(S.Words); });
  C.Input = Input;
  spend(Input ? Input->cost() : 0, S.Loc);
  if (C.Words.empty()) {
    // $(<file)
    if (Input && InSubstitution && S.Assignments.empty() && S.Words.empty())
      print(*Input);
    for (const Assignment &A : S.Assignments)
      assign(A);
    auto RunsCommand = [](const RawWord &Word) {
      return llvm::any_of(Word,
                          [](const Part &P) { return P.Body != nullptr; });
    };
    bool MayFail = llvm::any_of(S.Words, RunsCommand) ||
                   llvm::any_of(S.Assignments, [&](const Assignment &A) {
                     return llvm::any_of(A.Values, RunsCommand);
                   });
    return MayFail ? Truth() : Truth{true};
  }
  if (isOneOf(C.Words[0].str(), Declarers)) {
    declare(C, S.Declared);
    return {true};
  }

  C.PassesOnArguments =
      !Now.Arguments && C.Words.size() == 1 && S.Words.size() == 2 &&
      llvm::any_of(S.Words[1], [](const Part &P) { return P.Name == "@"; });
  auto Perform = [&] {
    return Outside.perform(S, C, [&] { return callWith(S.Assignments, C); });
  };
  // A function may test its arguments, as in `require "$IMAGE"`.
  return Now.Functions.lookup(C.Words[0].str())
             ? runOrFillIn(Blanks, S, Perform)
             : Perform();
}

/// Assignments before a command are exported to it alone.
Truth Evaluator::callWith(ArrayRef<Assignment> Exported, const Command &C) {
  std::vector<std::pair<std::string, SharedVariable>> Shadowed;
  for (const Assignment &A : Exported) {
    Shadowed.emplace_back(A.Name, Now.Variables.lookup(A.Name));
    assign(A);
    Now.set(A.Name, {Now.find(A.Name)->Items, true, A.Loc});
  }
  Truth Status = Stopped ? Truth() : call(C);
  for (auto &[Name, Old] : llvm::reverse(Shadowed))
    Now.Variables.set(Name, Old ? std::make_shared<Variable>(*Old) : nullptr);
  return Status;
}

Truth Evaluator::executeBare(const Statement &S) {
  auto Child = [&](size_t Index) {
    return [&, Index] { return execute(S.Children[Index]); };
  };
  std::vector<std::string> Blanks;
  auto Test = [&] {
    Truth Outcome;
    Blanks = blanksReadBy([&] { Outcome = Child(0)(); });
    if (!Outcome.Holds)
      Blanks.clear();
    return Outcome;
  };
  auto Way = [&](size_t Index) {
    return [&, Index] { return runOrFillIn(Blanks, S, Child(Index)); };
  };
  switch (S.Type) {
  case Statement::Simple:
    return executeSimple(S);
  case Statement::Sequence:
  case Statement::Arm: {
    Truth Status{true};
    for (size_t I = 0; I < S.Children.size() && goesOn(); ++I) {
      Status = S.Children[I].InBackground ? inSubshell(Child(I)) : Child(I)();
      if (Stopped && !Stopped->Loc)
        Stopped->Loc = S.Children[I].Loc;
    }
    return Status;
  }
  case Statement::Subshell:
    return inSubshell(Child(0));
  case Statement::Pipeline:
    return executePipeline(S);
  case Statement::And:
  case Statement::Or: {
    Truth Left = Test();
    if (Left.Holds == (S.Type == Statement::Or))
      doubtAssigned(S.Children[1], Left.Why);
    auto Keep = [&] {
      return Truth{S.Type == Statement::Or, Left.Holds ? Left.Why : nullptr};
    };
    Truth Whole = S.Type == Statement::And ? choose(Left, S.Loc, Way(1), Keep)
                                           : choose(Left, S.Loc, Keep, Way(1));
    return {Whole.Holds,
            Left.Holds ? leastKnown(Whole.Why, Left.Why) : Whole.Why};
  }
  case Statement::Not:
    return Child(0)().negated();
  case Statement::If: {
    Truth Condition = Test();
    if (Condition.Holds)
      doubtAssigned(S.Children[*Condition.Holds ? 2 : 1], Condition.Why);
    return choose(Condition, S.Loc, Way(1), Way(2));
  }
  case Statement::While:
    return executeWhile(S);
  case Statement::For:
    return executeFor(S);
  case Statement::Case: {
    Text Subject;
    Blanks = blanksReadBy([&] { Subject = expandJoined(S.Words[0]); });
    doubtAssigned(S, Subject.uncertainty());
    return runOrFillIn(Blanks, S,
                       [&] { return executeCase(Subject, S.Children, S.Loc); });
  }
  case Statement::Function:
    Now.Functions.set(S.Name, S.Children.data());
    return {true};
  case Statement::Test:
    return testBrackets(S);
  case Statement::Arithmetic: {
    Text Expression = expandJoined(S.Words[0]);
    Text Value = Expression.str().trim().empty() ? Text("1", S.Loc)
                                                 : compute(Expression, S.Loc);
    return {Value.known() ? std::optional(Value.str() != "0") : std::nullopt,
            Value.uncertainty()};
  }
  }
  llvm_unreachable("every statement is handled");
}

Text Evaluator::readFrom(const RawWord &Source, Location Loc) {
  if (Source.size() == 1 && Source[0].Type == Part::Opaque && Source[0].Body)
    return outputOf(*Source[0].Body);
  return readFile(expandJoined(Source))
      .value_or(unknown(Loc, "the file is not here"));
}

static bool opensSocket(const Redirection &R) {
  return R.Type != Redirection::Inline && R.Target && !R.Target->empty() &&
         R.Target->front().Chars.str().starts_with("/dev/tcp/");
}

Truth Evaluator::execute(const Statement &S) {
  if (++Steps > MaxSteps && S.Loc)
    stop(S.Loc, formatted("the script takes more than {} steps", MaxSteps));
  // Any statement may resolve a path, and `cd` in a loop makes that longer.
  spend(Now.Folder.size(), S.Loc);
  SaveAndRestore Deeper(Nesting, Nesting + 1);
  if (Nesting > MaxNesting)
    stop(S.Loc,
         formatted("calls and branches nest more than {} deep", MaxNesting));
  if (Stopped)
    return {};

  SaveAndRestore Background(InBackground, InBackground || S.InBackground);
  SaveAndRestore Piped(Input);
  const Redirection *Sink = nullptr;
  for (const Redirection &R : S.Redirections) {
    if (R.Type == Redirection::Write || R.Type == Redirection::Append)
      Sink = Sink ? Sink : &R;
    if (R.Type != Redirection::Inline && R.Type != Redirection::Read)
      continue;
    Text Read = R.Type == Redirection::Inline ? expandJoined(*R.Target)
                                              : readFrom(*R.Target, S.Loc);
    if (R.Operator == "<<<")
      Read += Text("\n", S.Loc);
    Input = std::move(Read);
  }
  // Scripts look for a free port in this way.
  if (llvm::any_of(S.Redirections, opensSocket))
    return {std::nullopt,
            uncertainty({.Reason = "it is not known which ports are in use"})};
  if (!Sink)
    return executeBare(S);

  Truth Status;
  Text Path = expandJoined(*Sink->Target);
  writeFile(Path, capture([&] { return Status = executeBare(S); }),
            Sink->Type == Redirection::Append);
  return Status;
}
