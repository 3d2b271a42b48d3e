//===- Tracer.cpp - Follows a script's statements -------------------------===//

#include "Python/Tracer.h"

#include "Python/Parser.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::python;

bool Tracer::takeStep() {
  constexpr size_t MaxSteps = 200000, MaxNesting = 500;
  Steps += Nesting < MaxNesting ? 1 : MaxSteps;
  return Steps < MaxSteps;
}

const Guard *Tracer::enter(Guard::Kind Type, const Expr *Subject, Location Loc,
                           bool Holds) {
  return Within =
             &Out.Guards.emplace_back(Guard{Type, Subject, Loc, Within, Holds});
}

/// Goes back to \p Outer. What follows may be skipped by a `return` under any
/// of \p Skipping, so it gets a guard that depends on their tests.
void Tracer::leave(const Guard *Outer, ArrayRef<const Guard *> Skipping) {
  std::vector<const Expr *> Tests;
  for (const Guard *G : Skipping)
    for (; G != Outer; G = G->Outer, ++Steps)
      Tests.push_back(G->Subject);
  Location Loc = Tests.empty() ? Location() : Skipping.front()->Loc;
  Within = Outer;
  if (!Tests.empty())
    enter(Guard::Branch, make(Expr::Unknown, Loc, "", std::move(Tests)), Loc);
}

void Tracer::noteCounters(const Block &Body, llvm::StringSet<> &Stored) {
  for (const Statement &S : Body) {
    for (const Expr *Target : S.Targets)
      Target->find([&](const Expr &E) {
        if (S.Type == Statement::Share ||
            (E.is(Expr::Attribute) && !Stored.insert(E.Text).second))
          Counters.insert(E.Text);
        return false;
      });
    noteCounters(S.Body, Stored);
    noteCounters(S.Else, Stored);
  }
}

/// A name that a loop's body sets may hold the value of an earlier turn.
void Tracer::forget(const Block &Body) {
  for (const Statement &S : Body) {
    ++Steps;
    if (S.Type == Statement::Function || S.Type == Statement::Class)
      continue;
    for (SmallVector<const Expr *> Left(S.Targets.begin(), S.Targets.end());
         !Left.empty();) {
      const Expr &Target = *Left.pop_back_val();
      if (Target.is(Expr::Sequence))
        llvm::append_range(Left, Target.Items);
      else if (Target.is(Expr::Name) && Bound.get(placeOf(Target.Text)))
        assign(Target, make(Expr::Unknown, Target.Loc, "", {lookUp(Target)}));
    }
    forget(S.Body);
    forget(S.Else);
  }
}

Tracer::Flow Tracer::runIf(const Statement &S) {
  const Expr *Test = resolve(*S.Value);
  if (std::optional<bool> Holds = Decide(*Test))
    return runBlock(*Holds ? S.Body : S.Else);

  struct Arm {
    const Guard *First, *Last;
    Flow End;
    Bindings::Changes Set;
  };
  const Guard *Outer = Within;
  auto Run = [&](const Block &Body, bool Holds) {
    Within = Outer;
    size_t Mark = Bound.mark();
    const Guard *First = enter(Guard::Branch, Test, S.Value->Loc, Holds);
    Flow End = runBlock(Body);
    return Arm{First, Within, End, Bound.undo(Mark)};
  };
  Arm Then = Run(S.Body, true), Else = Run(S.Else, false);

  Bindings::Changes Either = Then.Set;
  Either.insert(Else.Set.begin(), Else.Set.end());
  Steps += Either.size();
  for (const auto &Change : Either) {
    Bindings::Key Place = Change.first;
    bool IsLocal = Place.first == Innermost;
    // Null where the rest of the block cannot come from.
    auto ValueAfter = [&](const Arm &A) -> const Expr * {
      if (A.End == Flow::Raises || (A.End == Flow::Returns && IsLocal))
        return nullptr;
      if (A.Set.contains(Place))
        return A.Set.at(Place);
      const Expr *Before = Bound.get(Place);
      return Before || IsLocal ? Before : make(Expr::Unknown, S.Value->Loc);
    };
    const Expr *First = ValueAfter(Then), *Second = ValueAfter(Else);
    Bound.set(Place,
              First && Second && First != Second
                  ? make(Expr::Choice, First->Loc, "", {Test, First, Second})
              : First ? First
                      : Second);
  }

  if (Then.End != Flow::Next && Else.End != Flow::Next)
    return std::min(Then.End, Else.End);
  if (Then.End != Flow::Next || Else.End != Flow::Next) {
    const Arm &Stays = Then.End == Flow::Next ? Then : Else;
    // A job that raises an exception is over, so that is no guard.
    bool Raises = std::max(Then.End, Else.End) == Flow::Raises;
    Within = Raises && Stays.Last == Stays.First ? Outer : Stays.Last;
    return Flow::Next;
  }
  SmallVector<const Guard *> Skipping;
  for (const Arm *A : {&Then, &Else})
    if (A->Last != A->First)
      Skipping.push_back(A->Last);
  leave(Outer, Skipping);
  return Flow::Next;
}

void Tracer::runLoop(const Statement &S) {
  const Guard *Outer = Within;
  size_t Returns = Innermost->Results.size();
  const Expr *Subject = S.Targets.empty() ? nullptr : resolve(*S.Value);
  forget(S.Body);
  enter(Guard::Loop, Subject ? Subject : resolve(*S.Value), S.Value->Loc);
  if (Subject)
    assign(*S.Targets[0],
           make(Expr::Element, S.Targets[0]->Loc, "", {Subject}));
  runBlock(S.Body);
  forget(S.Body);
  leave(Outer,
        ArrayRef(Within).take_front(Innermost->Results.size() > Returns));
}

Tracer::Flow Tracer::runWith(const Statement &S) {
  const Guard *Outer = Within;
  const Expr *Manager = resolve(*S.Value);
  for (const Expr *Target : S.Targets)
    assign(*Target, make(Expr::Unknown, Target->Loc, "", {Manager}));
  const Guard *First = enter(Guard::With, Manager, S.Value->Loc);
  Flow End = runBlock(S.Body);
  leave(Outer, ArrayRef(Within).take_front(Within != First));
  return End;
}

/// A class holds its bases as items, and its methods as attributes.
void Tracer::define(const Statement &S) {
  auto Close = [&](const Statement &Written, std::vector<const Expr *> Bases) {
    const Expr *Made = make(Expr::Definition, Written.Value->Loc,
                            Written.Value->Text, std::move(Bases));
    Closures[Made] = {&Written, Innermost};
    return Made;
  };
  if (S.Type == Statement::Function)
    return assign(*S.Value, Close(S, {}));
  const Expr *Class = Close(S, resolveAll(S.Targets));
  for (const Statement &Member : S.Body)
    if (++Steps; Member.Type == Statement::Function)
      Bound.set({Class, Member.Value->Text}, Close(Member, {}));
  assign(*S.Value, Class);
}

Tracer::Flow Tracer::run(const Statement &S) {
  switch (S.Type) {
  case Statement::Assign: {
    const Expr *Value = resolve(*S.Value);
    for (const Expr *Target : S.Targets)
      assign(*Target, Value);
    return Value->calls("", "exit quit sys.exit") ? Flow::Raises : Flow::Next;
  }
  case Statement::If:
    return runIf(S);
  case Statement::Loop:
    runLoop(S);
    return Flow::Next;
  case Statement::With:
    return runWith(S);
  case Statement::Function:
  case Statement::Class:
    define(S);
    return Flow::Next;
  case Statement::Return: {
    const Expr *Result = resolve(*S.Value);
    Innermost->Results.push_back(Result);
    return Flow::Returns;
  }
  case Statement::Leave:
    return Flow::Leaves;
  case Statement::Raise:
    return Flow::Raises;
  case Statement::Assert:
    return Flow::Next;
  case Statement::Share:
    for (const Expr *Name : S.Targets)
      Innermost->Shared.insert(Name->Text);
    return Flow::Next;
  }
  llvm_unreachable("every statement is handled");
}

Tracer::Flow Tracer::runBlock(const Block &Body) {
  llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  for (const Statement &S : Body) {
    if (!takeStep())
      return Flow::Raises;
    if (Flow End = run(S); End != Flow::Next)
      return End;
  }
  return Flow::Next;
}

bool Tracer::run(const Block &Module) {
  llvm::StringSet<> Stored;
  noteCounters(Module, Stored);
  Bound.set(placeOf("__name__"), make(Expr::String, {}, "__main__"));
  runBlock(Module);
  return takeStep();
}

llvm::Error Trace::read(const SourceFile &File, const Decider &Decide) {
  Expected<Block> Module = Parser::parse(File, Nodes);
  if (!Module)
    return Module.takeError();
  if (!Tracer(*this, Decide).run(*Module))
    return llvm::make_error<PastLimit>("it is too much to follow");
  return llvm::Error::success();
}
