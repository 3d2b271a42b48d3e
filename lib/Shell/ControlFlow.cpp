//===- ControlFlow.cpp - Branches and loops -------------------------------===//

#include "Shell/Evaluator.h"

#include "Shell/Mentions.h"
#include "Support/Arithmetic.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;

Truth Evaluator::chooseAssumed(const Uncertainty *Why, Action Likely,
                               Action Other) {
  State Before = snapshot();
  size_t Earlier = Departures.size();
  Truth Status;
  {
    llvm::SaveAndRestore Assuming(Assumption, Why);
    Status = Likely();
  }
  // `[ -z "$1" ] && exit` shows that the assumption was the wrong one.
  if (Next != Flow::Exit)
    return Status;
  Now = std::move(Before);
  Next = Flow::Normal;
  Departures.resize(Earlier);
  return Other();
}

/// Makes one state of this branch and \p Other. If one of them has left
/// further, it waits where it went.
void Evaluator::converge(Branch Other) {
  if (Other.Next < Next) {
    std::swap(Now, Other.Then);
    std::swap(Next, Other.Next);
  }
  // A branch that exits has no say in what follows, and at a limit nothing
  // does.
  if (Other.Next == Flow::Exit || Stopped)
    return;
  if (Other.Next != Next)
    return Departures.push_back(std::move(Other));
  auto MakeHole = [&](std::optional<std::string> Candidates) {
    Work += Candidates ? Candidates->size() / 8 : 0;
    return Text::hole(Other.Loc,
                      uncertainty({.Reason = Other.Reason,
                                   .Candidates = std::move(Candidates),
                                   .ChosenBy = Other.Why}));
  };
  size_t Differences = 0;
  Now = merge(std::move(Other.Then), Now, MakeHole, Differences);
  spend(64 * Differences, Other.Loc);
  Now.Conditions.resize(std::min(Now.Conditions.size(), Other.Enclosing));
}

Truth Evaluator::choose(Truth Condition, Location Loc, Action Then,
                        Action Else) {
  if (!goesOn())
    return Condition;
  bool IsAssumed = Condition.Why && Condition.Why->Level > Uncertainty::Certain;
  if (IsAssumed && AssumesNothing)
    Condition.Holds.reset();
  if (Condition.Holds && (IsAssumed || NoArguments))
    return chooseAssumed(IsAssumed ? Condition.Why : Assumption,
                         *Condition.Holds ? Then : Else,
                         *Condition.Holds ? Else : Then);
  if (Condition.Holds)
    return *Condition.Holds ? Then() : Else();

  Now.Conditions.push_back({Loc, Condition.Why});
  Branch Other{snapshot(),
               Flow::Normal,
               Loc,
               Condition.Why ? Condition.Why->Reason
               : Loc ? formatted("the branch that line {} takes is not known",
                                 Loc.position().Line)
                     : "the outcome of a command is not known",
               Now.Conditions.size() - 1,
               Condition.Why};
  Now.Conditions.back().Shows = Condition.Shows;
  Truth First, Second;
  Text Printed = capture([&] { return First = Then(); });
  std::swap(Now, Other.Then);
  std::swap(Next, Other.Next);
  Printed += capture([&] { return Second = Else(); });
  if (!Printed.empty())
    print(unknown(Loc, Other.Reason));

  Truth Status = Next > Other.Next             ? First
                 : Next < Other.Next           ? Second
                 : First.Holds == Second.Holds ? Truth{First.Holds, First.Why}
                                               : Truth{{}, Condition.Why};
  converge(std::move(Other));
  return Status;
}

Truth Evaluator::catching(Flow Target, Action Body) {
  size_t Earlier = Departures.size(), Printed = Output ? Output->size() : 0;
  Truth Status = Body();
  auto Arrive = [&](Flow &F) {
    if (F <= Target)
      F = Flow::Normal;
    else if (Target == Flow::Break && F < Flow::Return)
      F = outward(F, -1);
  };
  Arrive(Next);
  if (Departures.size() == Earlier)
    return Status;

  std::vector<Branch> Waiting(
      std::make_move_iterator(Departures.begin() + ptrdiff_t(Earlier)),
      std::make_move_iterator(Departures.end()));
  Departures.resize(Earlier);
  if (Output && Output->size() > Printed)
    *Output = Output->slice(0, Printed) +=
        unknown(Waiting[0].Loc, Waiting[0].Reason);
  for (Branch &Each : llvm::reverse(Waiting)) {
    Arrive(Each.Next);
    converge(std::move(Each));
  }
  return {};
}

/// Makes unknown what \p S assigns, unless it has changed since \p Before.
void Evaluator::forgetUnchanged(const Statement &S, const State &Before,
                                const Text &Unknown) {
  spend(1, S.Loc);
  for (const Assignment &A : S.Words.empty() ? S.Assignments : S.Declared)
    if (Now.find(A.Name) == Before.find(A.Name))
      assign(A.Name, Unknown, A.Loc);
  for (const Statement &Child : S.Children)
    forgetUnchanged(Child, Before, Unknown);
}

/// Runs \p Turn if \p Condition holds. Where the number of turns is not known,
/// this one stands for them all. Returns whether the next can be followed.
bool Evaluator::takeTurn(const Statement &Loop, Truth Condition, Action Turn) {
  llvm::SaveAndRestore Inside(Loops, Loops + 1);
  bool Again = false;
  auto Follow = [&] {
    Branch Before{snapshot(), Flow::Normal, Loop.Loc, "",
                  Now.Conditions.size()};
    size_t Earlier = Departures.size();
    Turn();
    bool MayHaveLeft = Departures.size() > Earlier;
    Again = goesOn() && !MayHaveLeft;
    if (!goesOn() || (Condition.Holds && !MayHaveLeft))
      return Truth{true};
    Before.Reason = MayHaveLeft ? Departures.back().Reason
                    : Condition.Why
                        ? Condition.Why->Reason
                        : "the number of a loop's turns is not known";
    forgetUnchanged(Loop, Before.Then, unknown(Loop.Loc, Before.Reason));
    if (MayHaveLeft)
      converge(std::move(Before));
    return Truth{true};
  };
  choose(
      Condition, Loop.Loc, [&] { return catching(Flow::Break, Follow); },
      [] { return Truth{true}; });
  return Again && goesOn();
}

/// Whether \p Loop is a `while true` that only the script's end can end.
static bool isEndless(const Statement &Loop) {
  bool MayEnd = false;
  forEachStatement(Loop.Children[0], [&](const Statement &S) {
    MayEnd |= S.Type != Statement::Sequence &&
              !isOneOf(commandNameOf(S), "true : sleep");
  });
  forEachStatement(Loop.Children[1], [&](const Statement &S) {
    MayEnd |= isOneOf(commandNameOf(S), "break return");
  });
  return !MayEnd;
}

static bool looksTheSame(const State &First, const State &Second) {
  auto TextsOf = [](const SharedVariable &V) {
    return llvm::map_range(V ? ArrayRef<Text>(V->Items) : ArrayRef<Text>(),
                           std::mem_fn(&Text::str));
  };
  auto CountOf = [](const State &S) {
    return S.Arguments ? S.Arguments->size() : 0;
  };
  bool Same = CountOf(First) == CountOf(Second);
  First.Variables.forEachDifference(
      Second.Variables,
      [&](StringRef, const SharedVariable &Mine, const SharedVariable &Theirs) {
        Same = Same && llvm::equal(TextsOf(Mine), TextsOf(Theirs));
      });
  return Same;
}

/// Whether \p Loop goes through its input. The evaluator does not use that up,
/// so `while read -r X || [ -n "$X" ]` would never end.
static bool readsInput(const Statement &Loop) {
  const Statement *First = &Loop;
  while (!First->Children.empty())
    First = First->Children.data();
  return commandNameOf(*First) == "read";
}

Truth Evaluator::executeWhile(const Statement &S) {
  auto Turn = [&] {
    catching(Flow::Continue, [&] { return execute(S.Children[1]); });
    return goesOn() && S.Children.size() > 2 ? execute(S.Children[2]) : Truth();
  };
  for (bool Again = true; Again;) {
    State Before = Now;
    unsigned ObservedBefore = Observed;
    Truth Condition = execute(S.Children[0]);
    if (Condition.Holds == false)
      doubtAssigned(S, Condition.Why);
    else if (readsInput(S))
      Condition.Holds.reset();
    Again = takeTurn(S, Condition, Turn) && Condition.Holds;
    // More turns of a loop that waits for other programs would show nothing
    // new.
    if (Again && Observed > ObservedBefore)
      Again = !looksTheSame(Before, Now) && !isEndless(S);
  }
  return {};
}

static bool isAllArguments(const RawWord &Word) {
  return Word.size() == 1 && isOneOf(Word[0].Name, "@ *");
}

Truth Evaluator::iterate(const Statement &For, const Text &Item) {
  assign(For.Name, Item, For.Loc);
  return catching(Flow::Continue, [&] { return execute(For.Children[0]); });
}

Truth Evaluator::executeFor(const Statement &S) {
  std::vector<Text> Items = expand(S.Words);
  if (Items.empty() && !Now.Arguments && llvm::any_of(S.Words, isAllArguments))
    doubtAssigned(S, NoArguments = assumeUnset("1"));
  if (Iterations == 1)
    SweptLoops.clear();
  llvm::SaveAndRestore Nested(Iterations,
                              saturatingProduct(Iterations, std::ssize(Items)));
  // In a sweep that is too large to follow, each loop goes through its values
  // once. After that, one iteration with an unknown value stands for them all.
  if (SweptLoops.contains(&S) && Items.size() > 1) {
    const Uncertainty *Why = uncertainty(
        {.Reason = formatted("${} varies in a sweep of more than {} launches",
                             S.Name, MaxLaunches),
         .IsWord = true});
    takeTurn(S, {{}, Why},
             [&] { return iterate(S, Text::hole(Items[0].location(), Why)); });
    return {};
  }
  size_t LaunchesBefore = Outside.launchCount();
  for (Text &Item : Items) {
    if (Item.hasWildcard())
      Item = unknown(Item.location(), DependsOnFiles.str());
    if (!takeTurn(
            S, Item.isCountable() ? Truth{true} : Truth{{}, Item.uncertainty()},
            [&] { return iterate(S, Item); }))
      break;
  }
  bool EachLaunches = Outside.launchCount() - LaunchesBefore >= Items.size();
  if (EachLaunches &&
      (Iterations > int64_t(MaxLaunches) || !SweptLoops.empty()))
    SweptLoops.insert(&S);
  return {};
}

Truth Evaluator::executeCase(const Text &Subject, ArrayRef<Statement> Arms,
                             Location Loc) {
  for (; !Arms.empty(); Arms = Arms.drop_front()) {
    Truth Matches{false};
    for (const RawWord &Pattern : Arms.front().Words)
      if (Truth One = match(Subject, Pattern);
          Matches.Holds != true && One.Holds != false)
        Matches = One;
    if (Matches.Holds == false)
      continue;
    llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
    auto Enter = [&] {
      Truth Status;
      for (ArrayRef<Statement> Rest = Arms; !Rest.empty() && goesOn();) {
        StringRef Ending = Rest.front().Name;
        Status = execute(Rest.front().Children[0]);
        Rest = Rest.drop_front();
        if (Ending != ";&")
          return Ending == ";;&" ? executeCase(Subject, Rest, Loc) : Status;
      }
      return Status;
    };
    return choose(Matches, Loc, Enter,
                  [&] { return executeCase(Subject, Arms.drop_front(), Loc); });
  }
  return {true};
}
