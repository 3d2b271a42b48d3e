//===- State.cpp - What a shell remembers ---------------------------------===//

#include "Shell/State.h"

#include "Support/Text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::shell;

using HoleMaker = function_ref<Text(std::optional<std::string>)>;

size_t Variable::cost() const {
  size_t Total = 0;
  for (const Text &Item : Items)
    Total += Item.cost();
  return Total;
}

const Variable *State::find(StringRef Name) const {
  return Variables.lookup(Name).get();
}

const Variable *State::findExported(StringRef Name) const {
  const Variable *V = find(Name);
  return V && V->IsExported ? V : nullptr;
}

const Variable *State::findInEnvironment(StringRef Name) const {
  const Variable *V = findExported(Name);
  return V && !V->Items.empty() ? V : nullptr;
}

void State::exportPair(const Text &Word) {
  if (StringRef Name = leadingName(Word.str());
      Word.str().substr(Name.size()).starts_with("="))
    set(Name,
        {{Word.slice(Name.size() + 1)}, true, Word.slice(Name).location()});
}

void State::set(StringRef Name, Variable New) {
  Variables.set(Name, std::make_shared<Variable>(std::move(New)));
}

std::string State::resolve(const Text &Path) const {
  llvm::SmallString<128> Whole;
  if (!Path.str().starts_with("/") &&
      !Path.str().starts_with(StringRef(&Text::Hole, 1)))
    Whole = Folder.str();
  llvm::sys::path::append(Whole, Path.str());
  llvm::sys::path::remove_dots(
      Whole, /*remove_dot_dot=*/!Whole.str().contains(Text::Hole));
  return Whole.str().str();
}

static std::optional<std::string> candidatesOf(const Text &Rest) {
  constexpr size_t MaxLength = 1 << 14;
  std::string All = Rest.str().str();
  for (const Text &Word : split(Rest)) {
    // A hole inside a word, or after a flag, is a value and hides no flag.
    const Uncertainty *Why = Word.uncertainty();
    if (Word.size() == 1 && !Word.known() && Why->Candidates)
      All += " " + *Why->Candidates;
  }
  bool IsOnlyAHole = Rest.size() == 2 && !Rest.known() &&
                     Rest.uncertainty()->Level == Uncertainty::Unknown &&
                     !Rest.uncertainty()->Candidates;
  return IsOnlyAHole || All.size() > MaxLength ? std::nullopt
                                               : std::optional(All);
}

static bool isSame(const Text &First, const Text &Second) {
  return First.str() == Second.str() &&
         (First.known() || First.uncertainty() == Second.uncertainty());
}

/// Keeps the words with which both start, as after `FLAGS="$FLAGS --more"`.
static Text mergeText(const Text &First, const Text &Second,
                      HoleMaker MakeHole) {
  if (isSame(First, Second))
    return First.weakened(First.known() ? Second.uncertainty() : nullptr);
  std::string Left = First.str().str() + " ", Right = Second.str().str() + " ";
  size_t Common =
      std::mismatch(Left.begin(), Left.end(), Right.begin(), Right.end())
          .first -
      Left.begin();
  // Holes that look alike may stand for different things.
  for (size_t I = 0; I < Common; ++I)
    if (Left[I] == Text::Hole &&
        !isSame(First.slice(I, I + 1), Second.slice(I, I + 1)))
      Common = I;
  size_t Shared = StringRef(Left).take_front(Common).find_last_of(" \t\n") + 1;

  std::optional<std::string> Candidates = "";
  for (const Text *Whole : {&First, &Second}) {
    std::optional<std::string> More =
        candidatesOf(join({Whole->slice(Shared), Text()}));
    Candidates =
        Candidates && More ? std::optional(*Candidates + *More) : std::nullopt;
  }
  Text Hole = MakeHole(Candidates);
  return Shared > 1 ? join({First.slice(0, Shared - 1), Hole}) : Hole;
}

static Variable mergeVariable(Variable First, const Variable &Second,
                              HoleMaker MakeHole) {
  auto [Mine, Theirs] =
      std::mismatch(First.Items.begin(), First.Items.end(),
                    Second.Items.begin(), Second.Items.end(), isSame);
  if (Mine != First.Items.end() || Theirs != Second.Items.end()) {
    Text Rest =
        mergeText(join(std::vector(Mine, First.Items.end())),
                  join(std::vector(Theirs, Second.Items.end())), MakeHole);
    First.Items = std::vector(First.Items.begin(), Mine);
    First.Items.append(Rest);
  }
  First.IsExported |= Second.IsExported;
  First.IsArray |= Second.IsArray;
  First.AltersValues |= Second.AltersValues;
  if (First.Target.empty())
    First.Target = Second.Target;
  First.IsWithheld &= Second.IsWithheld;
  First.Loc = First.Loc ? First.Loc : Second.Loc;
  return First;
}

static void mergeTable(VariableTable &Into, const VariableTable &Other,
                       HoleMaker MakeHole, size_t &Differences) {
  Into.forEachDifference(Other, [&](StringRef Name, const SharedVariable &Mine,
                                    const SharedVariable &Theirs) {
    ++Differences;
    Into.set(Name, std::make_shared<Variable>(
                       mergeVariable(Mine ? *Mine : Variable(),
                                     Theirs ? *Theirs : Variable(), MakeHole)));
  });
}

State shell::merge(State First, const State &Second, HoleMaker MakeHole,
                   size_t &Differences) {
  mergeTable(First.Variables, Second.Variables, MakeHole, Differences);
  mergeTable(First.Files, Second.Files, MakeHole, Differences);
  First.Functions.forEachDifference(
      Second.Functions,
      [&](StringRef Name, const Statement *Mine, const Statement *Theirs) {
        ++Differences;
        if (!Mine)
          First.Functions.set(Name, Theirs);
      });
  if (!Second.Arguments ||
      (First.Arguments && First.Arguments->size() != Second.Arguments->size()))
    First.Arguments.reset();
  if (First.Folder.str() != Second.Folder.str())
    First.Folder = MakeHole(std::nullopt);
  First.HasHiddenSettings |= Second.HasHiddenSettings;
  First.FailsPipes |= Second.FailsPipes;
  First.KeepsLastStage |= Second.KeepsLastStage;
  First.IgnoresCase |= Second.IgnoresCase;
  return First;
}
