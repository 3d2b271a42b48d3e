//===- Tracer.cpp - Follows a program's statements ------------------------===//

#include "Python/Tracer.h"
#include "Support/Paths.h"

using namespace meshc;
using namespace meshc::python;

Tracer::Tracer(Trace &Out, Host &Outside, ModuleCache &Parsed, ImportPath Path)
    : Out(Out), Outside(Outside), Parsed(Parsed), Path(std::move(Path)),
      True(Out.Nodes.make(Expr::Number, {}, "1")),
      False(Out.Nodes.make(Expr::Number, {}, "0")),
      Environment(Out.Nodes.make(Expr::Dict, {}, "os.environ")),
      Missing(Out.Nodes.make(Expr::Unknown, {})) {
  setOpen(Environment);
}

bool Tracer::takeStep() {
  constexpr size_t MaxSteps = 1000000, MaxNesting = 500;
  Steps += Nesting < MaxNesting ? 1 : MaxSteps;
  return Steps < MaxSteps;
}

std::optional<std::string> Tracer::stringOf(const Expr &E) {
  std::optional<Scalar> V = Outside.valueOf(E);
  return V && V->string() ? std::optional(*V->string()) : std::nullopt;
}

bool Tracer::hasTouched(const Expr &Object) const {
  return llvm::any_of(llvm::drop_end(Out.Events), [&](const Event &E) {
    const Expr &Target = (*E.What)[0];
    if (Target.is(Expr::Global))
      return Object.is(Expr::Global) &&
             StringRef(Target.Text).rsplit('.').first == Object.Text;
    return (Target.is(Expr::Attribute) || Target.is(Expr::Index)) &&
           (Target[0].isSame(Object) ||
            Target[0].Text + "." + Target.Text == Object.Text);
  });
}

Tracer::Exit Tracer::runAssignment(const Statement &S) {
  const Expr *Value = resolve(*S.Value);
  // A registry is filled by decorators, and by modules that are only imported.
  bool IsShared = Innermost->Names->is(Expr::Module) ||
                  Innermost->Names->is(Expr::Definition);
  if (IsShared && Value->is(Expr::Dict) && Value->Text.empty() &&
      Value->Items.empty() && membersOf(Value).empty() &&
      Innermost != &Scopes.front())
    setOpen(Value);
  for (const Expr *Target : S.Targets)
    assign(*Target, Value);
  if (S.Targets.empty() && Value->is(Expr::Call) && Value->Loc == S.Value->Loc)
    noteDiscarded(*Value);
  return {.Raises = Value->calls("", "exit quit sys.exit os._exit")};
}

void Tracer::runDefinition(const Statement &S) {
  // The setter of a property would hide its getter.
  if (!S.Decorators.empty() && S.Decorators[0]->is(Expr::Attribute, "setter"))
    return;
  const Expr *Made = define(S);
  // In `class Config(Config)`, the base is what the name has meant until now.
  if (Bound.get(ownerOf(S.Value->Text), S.Value->Text))
    classesOf(Made);
  assign(*S.Value, Made);
}

/// If `assert group is not None` seems to fail, unseen code has set the group.
void Tracer::trustAssertion(const Expr &Test) {
  const Expr &Name =
      Test.is(Expr::Operator, "not") && Test[0].is(Expr::Operator, "is")
          ? Test[0][0]
          : Test;
  if (!Name.is(Expr::Name) || !lookUp(Name)->is(Expr::None))
    return;
  const Scope *Owner = Innermost;
  while (Owner->Outer && !Bound.get(Owner->Names, Name.Text))
    Owner = Owner->Outer;
  Bound.set(Owner->Names, Name.Text, make(Expr::Unknown, Name.Loc));
}

/// A generator that serves as a context manager has been run to its end before
/// the block, so the order of its events is not the real one.
Tracer::Exit Tracer::runWith(const Statement &S) {
  Location Loc = S.Value->Loc;
  const Expr *Manager = resolve(*S.Value);
  auto Call = [&](StringRef Method, Arguments Given) {
    return invoke(attribute(Manager, Method, Loc), std::move(Given), Loc);
  };
  const Expr *Value = Manager->is(Expr::Comprehension) ? Manager->Items[0]
                      : isInstanceOfOwn(*Manager)
                          ? Call("__enter__", {})
                          : make(Expr::Unknown, Loc, "", {Manager});
  for (const Expr *Target : S.Targets)
    assign(*Target, Value);
  const Guard *Outer = Within;
  enter(Guard::With, Manager, Loc);
  Exit End = runBlock(S.Body);
  Within = Outer;
  if (isInstanceOfOwn(*Manager))
    Call("__exit__", Arguments(3, make(Expr::None, Loc)));
  return End;
}

Tracer::Exit Tracer::run(const Statement &S) {
  switch (S.Type) {
  case Statement::Assign:
    return runAssignment(S);
  case Statement::If:
    return branch(resolve(*S.Value), S.Value->Loc, [&](bool Holds) {
      return runBlock(Holds ? S.Body : S.Else);
    });
  case Statement::Try: {
    Exit End = runBlock(S.Body);
    runBlock(S.Else);
    // A handler may catch it.
    End.Raises = false;
    return End;
  }
  case Statement::Loop:
    return runLoop(S);
  case Statement::With:
    return runWith(S);
  case Statement::Function:
  case Statement::Class:
    runDefinition(S);
    return {};
  case Statement::Return:
    Bound.set(Innermost->Names, ResultSlot, resolve(*S.Value));
    noteExit();
    return {True, True, True};
  case Statement::Break:
    noteExit();
    return {True, True};
  case Statement::Continue:
    return {True};
  case Statement::Raise:
    return {.Raises = true};
  case Statement::Share:
    for (const Expr *Name : S.Targets)
      Innermost->Shared.insert(Name->Text);
    return {};
  case Statement::Assert:
    trustAssertion(*S.Value);
    return {};
  case Statement::Declare:
    return {};
  }
  llvm_unreachable("every statement is handled");
}

Tracer::Exit Tracer::runBlock(const Block &Body) {
  return sequence(0, Body.size(), [&](size_t I) { return run(Body[I]); });
}

llvm::Error Tracer::run(const SourceFile &Entry,
                        function_ref<void(const Expr *)> Finish) {
  Expected<const ParsedModule &> Main = Parsed.parse(Entry);
  if (!Main)
    return Main.takeError();
  Counters = Main->Counters;
  std::string File = absolutePath(Entry.path());
  const Expr *Module =
      make(Expr::Module, {&Entry}, StringRef(File).rsplit('.').first);
  Innermost = ModuleScopes[Module] = &Scopes.emplace_back(Scope{Module});
  Bound.set(Module, "__name__", make(Expr::String, {}, "__main__"));
  Bound.set(Module, "__file__", make(Expr::String, {}, File));
  runBlock(Main->Body);
  Finish(Module);
  if (!takeStep())
    return llvm::make_error<PastLimit>("it is too much to follow");
  return llvm::Error::success();
}
