//===- Doubts.cpp - Doubts values that may have changed -------------------===//

#include "Shell/Evaluator.h"
#include "Shell/Mentions.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::shell;

static constexpr StringLiteral EnvironmentTools =
    "conda mamba micromamba pyenv pixi poetry spack module modulecmd lmod "
    "ssh-agent brew dircolors";

bool shell::printsEnvironment(StringRef Program) {
  return isOneOf(llvm::sys::path::filename(Program), EnvironmentTools);
}

bool shell::onlySetsPaths(StringRef Path) {
  return Path.ends_with("activate") || Path.ends_with("conda.sh");
}

/// Whether \p Script belongs to the machine, the user's login or an installed
/// package, none of which knows a job's own variables.
static bool setsUpEnvironment(const Text &Script) {
  StringRef Path = Script.str(), Written = Script.location().text();
  if (Written.consume_front("<("))
    return printsEnvironment(Written.ltrim().split(' ').first);
  return onlySetsPaths(Path) ||
         isOneOf(llvm::sys::path::filename(Path),
                 ".bashrc .bash_profile .profile bashrc setvars.sh set_env.sh "
                 "setup-env.sh mamba.sh hpcx-init.sh") ||
         llvm::any_of(words("/etc/ /usr/ /init/ /opt/intel/ /.cargo/"),
                      [&](StringRef Folder) { return Path.contains(Folder); });
}

/// Whether a variable says which one \p S sets, as in `export "$key=$value"`.
static bool setsChosenVariable(const Statement &S) {
  StringRef Name = commandNameOf(S);
  if ((Name != "eval" && !isOneOf(Name, Declarers)) || S.Words.size() < 2 ||
      S.Span.text().contains(" -p "))
    return false;
  const RawWord &Operand = Name == "eval" ? S.Words[1] : S.Words.back();
  auto First = llvm::find_if(Operand, [](const Part &P) {
    return P.Type != Part::Literal || !P.Chars.empty();
  });
  return First != Operand.end() && First->Type == Part::Parameter;
}

/// Puts \p Why, if it is an assumption, on what \p Untaken would have replaced.
void Evaluator::doubtAssigned(const Statement &Untaken,
                              const Uncertainty *Why) {
  if (AssumesNothing || !Why || Why->Level != Uncertainty::Assumed)
    return;
  // Outside a loop, `eval` is more often the way in which a script launches.
  bool IsLoop =
      Untaken.Type == Statement::For || Untaken.Type == Statement::While;
  forEachStatement(Untaken, [&](const Statement &S) {
    spend(1, S.Loc);
    if (IsLoop && setsChosenVariable(S))
      admitHiddenSettings(S.Loc);
    for (const Assignment &A : S.Words.empty() ? S.Assignments : S.Declared) {
      const Variable *Old = Now.find(A.Name);
      // An array that collects the arguments holds whatever the caller gives.
      if (Old && Old->Items.empty() && A.IsArray && Why == NoArguments) {
        Now.set(A.Name, {.Items = {inherited("@", A.Loc)},
                         .Loc = Old->Loc,
                         .IsArray = true});
        continue;
      }
      if (!Old || A.Appends || asAppending(A) || Stopped)
        continue;
      spend(Old->cost(), S.Loc);
      Variable New = *Old;
      New.Items = {};
      for (const Text &Item : Old->Items)
        New.Items.append(Item.weakened(Why));
      Now.set(A.Name, std::move(New));
    }
  });
}

/// Something that we cannot read has run, and may have set any variable whose
/// name starts with \p Prefix.
void Evaluator::admitHiddenSettings(Location Loc, StringRef Prefix) {
  Now.HasHiddenSettings = true;
  std::string Culprit = Loc ? formatted("line {}", Loc.position().Line)
                            : "a command that meshc cannot read";
  for (const auto &[Name, Old] : VariableTable(Now.Variables)) {
    if (!Old->Loc || !StringRef(Name).starts_with(Prefix) || Stopped)
      continue;
    spend(Old->cost(), Loc);
    std::string Keeps = formatted("{} does not set ${}", Culprit, Name);
    const Uncertainty *Why =
        uncertainty({Uncertainty::Assumed, "that " + Keeps});
    // Empty text could not say that it is only assumed.
    auto Nothing = [&] {
      return AssumesNothing
                 ? unknown(Loc, "it may have been set")
                 : Text::hole(Loc,
                              uncertainty({Uncertainty::Inherited, Keeps}));
    };
    Variable New = *Old;
    New.Items = {};
    for (const Text &Item : Old->Items)
      New.Items.append(Item.empty() ? Nothing() : Item.weakened(Why));
    Now.set(Name, std::move(New));
  }
}

/// A software environment has been set up. That may add variables, such as
/// NCCL's, but leaves the script's own alone.
void Evaluator::admitEnvironment(Location Loc) {
  Now.HasHiddenSettings = true;
  if (AssumesNothing)
    admitHiddenSettings(Loc);
}

/// \p C sources a file that is not here.
void Evaluator::admitUnreadScript(const Command &C) {
  if (onlySetsPaths(C.Words.back().str()))
    return;
  if (setsUpEnvironment(C.Words[1]))
    admitEnvironment(C.Loc);
  else
    admitHiddenSettings(C.Loc);
}

/// \p Script has run. A hole where a command starts may have been assignments.
void Evaluator::admitHiddenCommands(const Text &Script, Location Loc) {
  StringRef Chars = Script.str();
  for (size_t At = Chars.find(Text::Hole); At != StringRef::npos;
       At = Chars.find(Text::Hole, At + 1)) {
    StringRef Before = Chars.take_front(At).rtrim(" \t");
    if (!Before.empty() && (!StringRef(";&\n").contains(Before.back()) ||
                            Before.ends_with("\\\n")))
      continue;
    if (!Script.slice(At, At + 1).hasTag(EnvironmentTag))
      return admitHiddenSettings(Loc);
    admitEnvironment(Loc);
  }
}
