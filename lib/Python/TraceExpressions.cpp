//===- TraceExpressions.cpp - Replaces names by their values --------------===//

#include "Python/Tracer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::python;

static bool isStarred(const Expr *E) { return E->is(Expr::Keyword); }

static bool isPlain(const Expr &Value) {
  return Value.is(Expr::None) || Value.is(Expr::Number) ||
         Value.is(Expr::String) || Value.is(Expr::Operator);
}

static bool isDecorated(const Statement &Function, StringRef Name) {
  return llvm::any_of(Function.Decorators, [&](const Expr *Decorator) {
    return Decorator->Text == Name;
  });
}

/// Where an assignment to \p Name goes.
Bindings::Key Tracer::placeOf(StringRef Name) const {
  const Scope *Owner = Innermost;
  if (Owner->Shared.contains(Name))
    while (Owner->Outer && !Bound.get({Owner, Name}))
      Owner = Owner->Outer;
  return {Owner, Name};
}

const Expr *Tracer::distrustCounter(StringRef Name, const Expr *Value) {
  return isPlain(*Value) && Counters.contains(Name) &&
                 Event{nullptr, Within}.findGuard(
                     [](const Guard &G) { return G.Type == Guard::Loop; })
             ? make(Expr::Unknown, Value->Loc, "", {Value})
             : Value;
}

const Expr *Tracer::lookUp(const Expr &Name) {
  for (const Scope *S = Innermost; S; S = S->Outer)
    if (const Expr *Value = Bound.get({S, Name.Text}))
      return S == Innermost && S->Outer ? Value
                                        : distrustCounter(Name.Text, Value);
  return make(Expr::Global, Name.Loc, Name.Text);
}

/// Scripts use `exec` and `globals()` to override their module's settings.
void Tracer::forgetSettings() {
  for (Bindings::Key Place : Bound.placesIn(&Scopes.front()))
    if (++Steps; isPlain(*Bound.get(Place)) && Place.second != "__name__")
      Bound.set(Place, make(Expr::Unknown, Bound.get(Place)->Loc));
}

const Expr *Tracer::attribute(const Expr &E) {
  const Expr *Object = resolve(E[0]);
  if (const Expr *Value = Bound.get({Object, E.Text}))
    return distrustCounter(E.Text, Value);
  if (const Expr *Getter = Object->is(Expr::Call)
                               ? findMethod(Object->Items[0], E.Text)
                               : nullptr;
      Getter && isDecorated(*Closures.lookup(Getter).Written, "property"))
    return follow(Getter, *make(Expr::Call, E.Loc, "", {Getter}), Object);
  if (Object->is(Expr::Global))
    return make(Expr::Global, E.Loc, Object->Text + "." + E.Text);
  return make(Expr::Attribute, E.Loc, E.Text, {Object});
}

const Expr *Tracer::index(Location Loc, const Expr *Whole, const Expr *Key) {
  Steps += Whole->Items.size() / 64;
  if (size_t I = 0;
      takeStep() && Whole->is(Expr::Sequence) && Key->is(Expr::Number) &&
      !StringRef(Key->Text).getAsInteger(10, I) && I < Whole->Items.size() &&
      llvm::none_of(Whole->Items, isStarred))
    return Whole->Items[I];
  return make(Expr::Index, Loc, "", {Whole, Key});
}

/// `a if t else b`, `a and b` or `a or b`, whose later operands are guarded.
const Expr *Tracer::conditional(const Expr &E) {
  const Expr *Test = resolve(E[0]);
  bool IsChoice = E.is(Expr::Choice), FirstIf = E.Text != "or";
  if (std::optional<bool> Holds = Decide(*Test))
    return *Holds == FirstIf ? resolve(E[1]) : IsChoice ? resolve(E[2]) : Test;
  std::vector<const Expr *> Items{Test};
  for (const Expr *Arm : llvm::drop_begin(E.Items)) {
    llvm::SaveAndRestore Outer(Within);
    enter(Guard::Branch, Test, E[0].Loc, FirstIf == (Items.size() == 1));
    Items.push_back(resolve(*Arm));
  }
  return make(E.Type, E.Loc, E.Text, std::move(Items));
}

const Expr *Tracer::comprehension(const Expr &E) {
  const Expr *Over = resolve(E[2]);
  llvm::SaveAndRestore Outer(Within);
  llvm::SaveAndRestore Around(Innermost,
                              &Scopes.emplace_back(Scope{Innermost}));
  std::vector<const Expr *> Items{
      nullptr, make(Expr::Element, E[1].Loc, "", {Over}), Over};
  enter(Guard::Loop, Over, E[2].Loc);
  assign(E[1], Items[1]);
  for (const Expr *Test : llvm::drop_begin(E.Items, 3))
    enter(Guard::Branch, Items.emplace_back(resolve(*Test)), Test->Loc);
  Items[0] = resolve(E[0]);
  return make(Expr::Comprehension, E.Loc, "", std::move(Items));
}

const Expr *Tracer::findMethod(const Expr *Class, StringRef Name) const {
  for (; Class && Class->is(Expr::Definition);
       Class = Class->Items.empty() ? nullptr : Class->Items[0])
    if (const Expr *Method = Bound.get({Class, Name}))
      return Method->is(Expr::Definition) ? Method : nullptr;
  return nullptr;
}

const Expr *Tracer::follow(const Expr *Function, const Expr &Call,
                           const Expr *Self) {
  auto [Written, Around] = Closures.lookup(Function);
  if (llvm::is_contained(Stack, Function) ||
      Written->Type != Statement::Function)
    return make(Expr::Unknown, Call.Loc, "", {&Call});
  if (isDecorated(*Written, "staticmethod"))
    Self = nullptr;

  llvm::SaveAndRestore Outer(Within);
  llvm::SaveAndRestore Caller(Innermost, &Scopes.emplace_back(Scope{Around}));
  size_t Position = 0;
  for (const Expr *Parameter : Written->Targets) {
    Steps += 1 + Call.Items.size() / 64;
    if (!takeStep())
      break;
    if (Parameter->Text == "*")
      Position = ByKeyword;
    const Expr *Value =
        Self ? std::exchange(Self, nullptr)
             : Call.argument(Position == ByKeyword ? Position : Position++,
                             Parameter->Text);
    // A decorator, as those of click do, may supply the argument.
    if (!Value && !Parameter->Items.empty() && Written->Decorators.empty())
      Value = resolve((*Parameter)[0]);
    Bound.set({Innermost, Parameter->Text},
              Value && Value->Loc ? Value
                                  : make(Expr::Unknown, Parameter->Loc));
  }

  Stack.push_back(Function);
  size_t Mark = Bound.mark();
  std::vector<const Expr *> &Results = Innermost->Results;
  if (runBlock(Written->Body) == Flow::Next)
    Results.push_back(make(Expr::None, Call.Loc));
  Stack.pop_back();
  // What a context manager sets may be set only after the `with` block.
  if (isDecorated(*Written, "contextmanager"))
    for (const auto &Change : Bound.undo(Mark))
      Bound.set(Change.first, make(Expr::Unknown, Call.Loc));
  // A generator or a decorator makes something else of a None.
  return Results.size() == 1 && !Results[0]->is(Expr::None)
             ? Results[0]
             : make(Expr::Unknown, Call.Loc, "", Results);
}

const Expr *Tracer::call(const Expr &E) {
  std::vector<const Expr *> Items = resolveAll(E.Items);
  const Expr *Callee = Items[0];
  const Expr *Call = make(Expr::Call, E.Loc, "", std::move(Items));
  if (!Call->is(Expr::Call))
    return Call;

  if (Callee->is(Expr::Definition)) {
    if (Closures.lookup(Callee).Written->Type == Statement::Function)
      return follow(Callee, *Call, nullptr);
    if (const Expr *Constructor = findMethod(Callee, "__init__"))
      follow(Constructor, *Call, Call);
    return Call;
  }
  const Expr *Object = Callee->is(Expr::Attribute) ? Callee->Items[0] : nullptr;
  if (Object && Object->is(Expr::Call))
    if (const Expr *Method = findMethod(Object->Items[0], Callee->Text))
      return follow(Method, *Call, Object);
  if (Callee->names("", "fire.Fire typer.run tyro.cli absl.app.run") &&
      Call->Items.size() == 2 && (*Call)[1].is(Expr::Definition)) {
    const Expr *Anything = make(Expr::Keyword, E.Loc, "**", {Callee});
    return follow(Call->Items[1],
                  *make(Expr::Call, E.Loc, "", {Callee, Anything}), nullptr);
  }

  Out.Events.push_back({Call, Within});
  if (Call->calls("", "exec globals"))
    forgetSettings();
  // Any method may change a list.
  if (Object && E[0].is(Expr::Attribute) &&
      (Object->is(Expr::Sequence) ||
       Call->receiverOf("append extend insert") == Object))
    assign(E[0][0], make(Expr::Unknown, Object->Loc, "", {Call}));
  return Call;
}

const Expr *Tracer::resolve(const Expr &E) {
  llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  if (!takeStep())
    return make(Expr::Unknown, E.Loc);
  if (E.is(Expr::Name))
    return lookUp(E);
  if (E.is(Expr::Attribute))
    return attribute(E);
  if (E.is(Expr::Call))
    return call(E);
  if (E.is(Expr::Choice) || E.is(Expr::Operator, "and or"))
    return conditional(E);
  if (E.is(Expr::Comprehension))
    return comprehension(E);
  if (E.is(Expr::Operator, ":=")) {
    const Expr *Value = resolve(E[1]);
    assign(E[0], Value);
    return Value;
  }
  std::vector<const Expr *> Items = resolveAll(E.Items);
  return E.is(Expr::Index) ? index(E.Loc, Items[0], Items[1])
                           : make(E.Type, E.Loc, E.Text, std::move(Items));
}

std::vector<const Expr *> Tracer::resolveAll(ArrayRef<const Expr *> Written) {
  std::vector<const Expr *> Resolved;
  for (const Expr *Item : Written)
    Resolved.push_back(resolve(*Item));
  return Resolved;
}

void Tracer::assign(const Expr &Target, const Expr *Value) {
  if (!takeStep())
    return;
  if (Target.is(Expr::Name))
    return Bound.set(placeOf(Target.Text), Value);
  if (Target.is(Expr::Keyword))
    return assign(Target[0], make(Expr::Unknown, Target.Loc, "", {Value}));
  if (Target.is(Expr::Sequence)) {
    bool HasStar = llvm::any_of(Target.Items, isStarred);
    for (size_t I = 0; I < Target.Items.size(); ++I)
      assign(Target[I], index(Target[I].Loc, Value,
                              make(HasStar ? Expr::Unknown : Expr::Number,
                                   Target[I].Loc, std::to_string(I))));
    return;
  }
  if (!Target.is(Expr::Attribute) && !Target.is(Expr::Index))
    return;

  std::vector<const Expr *> Items = resolveAll(Target.Items);
  const Expr *Object = Items[0];
  if (Target.is(Expr::Attribute))
    Bound.set({Object, Target.Text}, Value);
  else if (Object->is(Expr::Sequence))
    assign(Target[0], make(Expr::Unknown, Object->Loc, "", {Object, Value}));
  const Expr *Place =
      make(Target.Type, Target.Loc, Target.Text, std::move(Items));
  Out.Events.push_back(
      {make(Expr::Operator, Target.Loc, "=", {Place, Value}), Within});
}
