//===- TraceBranches.cpp - Takes both sides of a test ---------------------===//

#include "Python/Tracer.h"

using namespace meshc;
using namespace meshc::python;

void Tracer::enter(Guard::Kind Type, const Expr *Subject, Location Loc,
                   bool Holds) {
  Within = &Out.Guards.emplace_back(Guard{Type, Subject, Loc, Within, Holds});
}

/// Only so many levels of `and`, `or` and `not` are taken apart.
constexpr unsigned MaxTestLevels = 4;

/// What it says of \p Test that \p Fact is true, or false.
static std::optional<bool> implied(const Expr &Fact, bool Holds,
                                   const Expr &Test,
                                   unsigned Levels = MaxTestLevels) {
  if (Fact.Type == Test.Type && Fact.isSame(Test))
    return Holds;
  if (Levels == 0 || !Fact.is(Expr::Operator))
    return std::nullopt;
  if (Fact.Text == "not")
    return implied(Fact[0], !Holds, Test, Levels - 1);
  if (Fact.Text == (Holds ? "and" : "or"))
    for (const Expr *Part : Fact.Items)
      if (std::optional<bool> Known = implied(*Part, Holds, Test, Levels - 1))
        return Known;
  return std::nullopt;
}

static std::optional<bool> impliedUpTo(const Guard *Within, const Expr &Test,
                                       unsigned Levels) {
  for (const Guard *G = Within; G; G = G->Outer)
    if (G->Type == Guard::Branch)
      if (std::optional<bool> Known = implied(*G->Subject, G->Holds, Test))
        return Known;
  if (Levels == 0 || !Test.is(Expr::Operator, "not and or"))
    return std::nullopt;
  std::optional<bool> Left = impliedUpTo(Within, Test[0], Levels - 1);
  if (Test.Text == "not")
    return Left ? std::optional(!*Left) : std::nullopt;
  return truthOfPair(Test.Text, Left, impliedUpTo(Within, Test[1], Levels - 1));
}

std::optional<bool> python::impliedBy(const Guard *Within, const Expr &Test) {
  return impliedUpTo(Within, Test, MaxTestLevels);
}

std::optional<bool> Tracer::decide(const Expr &Test) {
  if (Test.is(Expr::Dict) && !isOpen(&Test))
    return membersOf(&Test).empty() ? std::optional(false) : std::nullopt;
  std::optional<bool> Holds = Outside.truthOf(Test);
  return Holds ? Holds : impliedBy(Within, Test);
}

/// \p Value without the alternatives that the branches around rule out.
const Expr *Tracer::narrow(const Expr *Value) {
  while (Value->is(Expr::Choice)) {
    std::optional<bool> Holds = impliedBy(Within, (*Value)[0]);
    if (!Holds)
      break;
    Value = Value->Items[*Holds ? 1 : 2];
  }
  return Value;
}

/// `Then if Test else Else`, as a plain test where it is one. \p Loc is where
/// the test is written.
const Expr *Tracer::pick(const Expr *Test, Location Loc, const Expr *Then,
                         const Expr *Else) {
  if (Then == Else || (Then->isLiteral() && Then->isSame(*Else)))
    return Then;
  auto Join = [&](StringRef Operator, const Expr *Left, const Expr *Right) {
    return Right == truth(Operator == "and")
               ? Left
               : make(Expr::Operator, Loc, Operator, {Left, Right});
  };
  if (Else == False || Then == True)
    return Else == False ? Join("and", Test, Then) : Join("or", Test, Else);
  if (Then != False && Else != True)
    return make(Expr::Choice, Loc, "", {Test, Then, Else});
  const Expr *Opposite = make(Expr::Operator, Loc, "not", {Test});
  return Then == False ? Join("and", Opposite, Else)
                       : Join("or", Opposite, Then);
}

Tracer::Exit Tracer::branch(const Expr *Test, Location Loc,
                            function_ref<Exit(bool)> Run) {
  if (std::optional<bool> Holds = decide(*Test))
    return Run(*Holds);

  auto Attempt = [&](bool Holds, Exit &End) {
    llvm::SaveAndRestore Outer(Within);
    enter(Guard::Branch, Test, Loc, Holds);
    Bindings::Changes Set =
        Bound.attempt(Out.Nodes.size(), [&] { End = Run(Holds); });
    Steps += Set.size();
    if (End.Raises)
      Out.DeadEnds.insert(Within);
    return End.Raises ? Bindings::Changes() : Set;
  };
  Exit Then, Else;
  Bindings::Changes SetByThen = Attempt(true, Then),
                    SetByElse = Attempt(false, Else), Either = SetByThen;
  for (const auto &Change : SetByElse)
    Either.insert(Change);
  for (auto [Place, Change] : Either) {
    // A variable that one side leaves unbound is not read on that side, but a
    // member may come from a class or from a library.
    const Expr *Before = Place->second, *Owner = Change.Owner;
    if (!Before && Place->first() == ItemsSlot)
      Before = make(Expr::Sequence, Owner->Loc, "", Owner->Items);
    else if (!Before && !Owner->is(Expr::Name) && !Owner->is(Expr::Module))
      Before = make(Expr::Attribute, Loc, Place->first(), {Owner});
    auto ValueAfter = [&, Slot = Place](Bindings::Changes &Set,
                                        const Exit &End) {
      // The other side may keep a key that this one removes.
      if (Set.count(Slot) && !Set[Slot].Value && Owner->is(Expr::Dict))
        return make(Expr::Attribute, Loc, Slot->first(), {Owner});
      return End.Raises ? nullptr : Set.count(Slot) ? Set[Slot].Value : Before;
    };
    const Expr *First = ValueAfter(SetByThen, Then),
               *Second = ValueAfter(SetByElse, Else);
    Bound.set(Owner, Place->first(),
              First && Second ? pick(Test, Loc, First, Second)
              : First         ? First
                              : Second);
  }

  if (Then.Raises || Else.Raises)
    return Then.Raises ? Else : Then;
  auto Merge = [&](const Expr *First, const Expr *Second) {
    return First || Second
               ? pick(Test, Loc, First ? First : False, Second ? Second : False)
               : nullptr;
  };
  return {Merge(Then.Skips, Else.Skips), Merge(Then.EndsLoop, Else.EndsLoop),
          Merge(Then.Returns, Else.Returns), false,
          Then.Loc                  ? Then.Loc
          : Else.Loc && !Then.Skips ? Else.Loc
                                    : Loc};
}

const Expr *Tracer::choose(const Expr *Test, Location Loc,
                           function_ref<const Expr *(bool)> Run) {
  const Expr *Then = nullptr, *Else = nullptr;
  branch(Test, Loc, [&](bool Holds) {
    (Holds ? Then : Else) = Run(Holds);
    return Exit();
  });
  return Then && Else ? pick(Test, Loc, Then, Else) : Then ? Then : Else;
}

/// Uses each alternative of \p Value under its own test. \p Use returns null
/// for one that cannot be meant.
const Expr *Tracer::distribute(const Expr *Value,
                               function_ref<const Expr *(const Expr *)> Use) {
  if (!Value->is(Expr::Choice) || Value->alternatives().size() == 1)
    return Use(Value);
  const Expr *Result = choose(Value->Items[0], Value->Loc, [&](bool Holds) {
    const Expr *Arm = force(Value->Items[Holds ? 1 : 2]);
    return distribute(Arm, Use);
  });
  return Result ? Result : make(Expr::Unknown, Value->Loc);
}

/// Runs the parts from \p First on. What follows a part that may leave is a
/// branch of its own.
Tracer::Exit Tracer::sequence(size_t First, size_t End,
                              function_ref<Exit(size_t)> Run) {
  llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  for (size_t I = First; I < End; ++I) {
    if (!takeStep())
      return {.Raises = true};
    Exit Left = Run(I);
    if (Left.Raises || Left.Skips == True || (Left.Skips && I + 1 == End))
      return Left;
    if (!Left.Skips)
      continue;
    return branch(Left.Skips, Left.Loc, [&](bool HasLeft) {
      auto Given = [&](const Expr *Test) {
        return Test == Left.Skips ? True : Test;
      };
      return HasLeft ? Exit{True, Given(Left.EndsLoop), Given(Left.Returns)}
                     : sequence(I + 1, End, Run);
    });
  }
  return {};
}
