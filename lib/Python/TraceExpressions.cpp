//===- TraceExpressions.cpp - Replaces names by their values --------------===//

#include "Python/Tracer.h"

using namespace meshc;
using namespace meshc::python;

/// The scope to which an assignment to \p Name goes.
const Expr *Tracer::ownerOf(StringRef Name) const {
  const Scope *Owner = Innermost;
  if (Owner->Shared.contains(Name))
    while (Owner->Outer && !Bound.get(Owner->Names, Name))
      Owner = Owner->Outer;
  return Owner->Names;
}

const Expr *Tracer::lookUp(const Expr &Name) {
  const Scope *Last = nullptr;
  for (const Scope *S = Innermost; S; Last = S, S = S->Outer)
    if (const Expr *Value = Bound.get(S->Names, Name.Text))
      return current(S == Innermost && S->Outer
                         ? Value
                         : distrustCounter(Name.Text, Value));
  const Expr *Starred =
      Last->Stars.empty() ||
              Name.is(Expr::Name, "print len range int float str "
                                  "list dict isinstance super open")
          ? nullptr
          : findStarred(*Last, Name.Text);
  return Starred ? Starred : make(Expr::Global, Name.Loc, Name.Text);
}

/// `a and b` or `a or b`, whose second operand is guarded.
const Expr *Tracer::logical(const Expr &E) {
  const Expr *Left = resolve(E[0]), *Right = nullptr;
  bool GoesOnIf = E.Text == "and";
  if (std::optional<bool> Holds = decide(*Left))
    return *Holds == GoesOnIf ? resolve(E[1]) : Left;
  branch(Left, E[0].Loc, [&](bool Holds) {
    Right = Holds == GoesOnIf ? resolve(E[1]) : Right;
    return Exit();
  });
  return make(Expr::Operator, E.Loc, E.Text, {Left, Right});
}

const Expr *Tracer::operate(const Expr &E) {
  if (E.is(Expr::Operator, "and or"))
    return logical(E);
  if (E.Text == ":=") {
    const Expr *Value = resolve(E[1]);
    assign(E[0], Value);
    return Value;
  }
  Arguments Items = resolveAll(E.Items);
  if (E.Text == "yield") {
    Bound.set(Innermost->Names, YieldSlot, Items[0]);
    return make(Expr::Unknown, E.Loc);
  }
  if (std::optional<std::string> Key =
          E.Text == "in" ? keyOf(*Items[0]) : std::nullopt)
    if (const Expr *Found = findKey(Items[1], *Key, E.Loc))
      return truth(Found != Missing);
  if (E.Text == "+" && Items.size() == 2 && Items[0]->is(Expr::Sequence) &&
      Items[1]->is(Expr::Sequence) && takeStep()) {
    Arguments Both = Items[0]->Items;
    llvm::append_range(Both, Items[1]->Items);
    return make(Expr::Sequence, E.Loc, "", std::move(Both));
  }
  // `writer is None` then becomes the test under which the writer was made.
  if (E.is(Expr::Operator, "is == !=") && Items[0]->is(Expr::Choice) &&
      Items[1]->isLiteral())
    return distribute(Items[0], [&](const Expr *Left) {
      const Expr *Test = make(Expr::Operator, E.Loc, E.Text, {Left, Items[1]});
      std::optional<bool> Holds = Outside.truthOf(*Test);
      return Holds ? truth(*Holds) : Test;
    });
  return make(Expr::Operator, E.Loc, E.Text, std::move(Items));
}

const Expr *Tracer::call(const Expr &E) {
  const Expr *Callee = resolve(E[0]);
  Arguments Given = resolveAll(ArrayRef(E.Items).drop_front());
  const Expr *First = Given.empty() ? nullptr : Given[0];
  const Expr *Result = invoke(Callee, std::move(Given), E.Loc);
  if (!First || Result->Loc != E.Loc || !Outside.overwrites(*Result))
    return Result;

  const Expr *Filled = make(Expr::Unknown, E.Loc);
  const Expr &Written = E[1].is(Expr::Keyword) ? E[1][0] : E[1];
  for (const Expr *Each :
       (First->is(Expr::Keyword) ? First->Items[0] : First)->alternatives()) {
    for (StringRef Index : membersOf(Each))
      Bound.set(Each, Index, Filled);
    if (!Each->is(Expr::Sequence))
      continue;
    Bound.set(Each, ItemsSlot, Filled);
    // A list that a branch has changed is read as a copy, so its name is bound
    // anew as well.
    if (Written.is(Expr::Name))
      assign(Written, Filled);
  }
  return Result;
}

const Expr *Tracer::resolve(const Expr &E) {
  llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  if (!takeStep())
    return make(Expr::Unknown, E.Loc);
  switch (E.Type) {
  case Expr::Name:
    return lookUp(E);
  case Expr::Attribute:
    return attribute(resolve(E[0]), E.Text, E.Loc);
  case Expr::Index: {
    const Expr *Whole = resolve(E[0]);
    return index(Whole, resolve(E[1]), E.Loc, E[1].Loc);
  }
  case Expr::Call:
    return call(E);
  case Expr::Operator:
    return operate(E);
  case Expr::Choice:
    return choose(resolve(E[0]), E[0].Loc,
                  [&](bool Holds) { return resolve(E[Holds ? 1 : 2]); });
  case Expr::Comprehension:
    return comprehension(E);
  case Expr::Sequence:
    return make(Expr::Sequence, E.Loc, "", spread(resolveAll(E.Items)));
  case Expr::Dict:
    return makeDict(resolveAll(E.Items), E.Loc);
  case Expr::Lambda:
    return define(
        Lambdas
            .try_emplace(&E, Statement{Statement::Function,
                                       &E,
                                       ArrayRef(E.Items).drop_front().vec(),
                                       {{Statement::Return, E.Items[0]}}})
            .first->second);
  default:
    return make(E.Type, E.Loc, E.Text, resolveAll(E.Items));
  }
}

Arguments Tracer::resolveAll(ArrayRef<const Expr *> Written) {
  Arguments Resolved;
  Resolved.reserve(Written.size());
  for (const Expr *Item : Written)
    Resolved.push_back(resolve(*Item));
  return Resolved;
}

void Tracer::assign(const Expr &Target, const Expr *Value) {
  if (!takeStep())
    return;
  if (Target.is(Expr::Name, "*"))
    return Innermost->Stars.push_back(Value);
  if (Target.is(Expr::Name))
    return Bound.set(ownerOf(Target.Text), Target.Text, Value);
  if (Target.is(Expr::Keyword))
    return assign(Target[0], make(Expr::Unknown, Target.Loc, "", {Value}));
  if (Target.is(Expr::Sequence)) {
    bool IsPastStar = false;
    for (size_t I = 0; I < Target.Items.size(); ++I) {
      IsPastStar |= Target[I].is(Expr::Keyword);
      Location Loc = Target[I].Loc;
      assign(
          Target[I],
          IsPastStar
              ? make(Expr::Unknown, Loc, "", {Value})
              : index(Value, make(Expr::Number, Loc, std::to_string(I)), Loc));
    }
  }
  if (Target.is(Expr::Attribute) || Target.is(Expr::Index))
    if (const Expr *Place = make(Target.Type, Target.Loc, Target.Text,
                                 resolveAll(Target.Items));
        Place->is(Target.Type))
      store(*Place, Value);
}
