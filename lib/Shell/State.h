//===- State.h - What a shell remembers -----------------------------------===//

#ifndef MESHC_SHELL_STATE_H
#define MESHC_SHELL_STATE_H

#include "Shell/Ast.h"
#include "Shell/PersistentMap.h"

namespace meshc::shell {

struct Variable {
  /// One for a scalar, and none once it is unset.
  TextList Items;
  bool IsExported = false;
  /// The place of the variable's name, where it was last set.
  Location Loc = {};
  /// Whether subscripts are names. Such an array is not evaluated.
  bool IsAssociative = false;
  /// Whether it is unset only because the parent shell did not export it.
  bool IsWithheld = false;
  bool IsArray = false;
  /// `declare -i`
  bool IsInteger = false;
  /// Whether it does not hold what it is given, as after `declare -u`.
  bool AltersValues = false;
  /// The variable for which `declare -n` has made it another name.
  std::string Target = {};

  Text scalar() const { return Items.empty() ? Text() : *Items.begin(); }
  /// The work of copying all its items.
  size_t cost() const;
};

using SharedVariable = std::shared_ptr<const Variable>;
using VariableTable = PersistentMap<SharedVariable>;

/// That some unknown text is the known Value.
struct Equality {
  Text Unknown, Value;
};

/// A test that could not be decided.
struct Condition {
  Location Loc;
  /// Null for the outcome of a command.
  const Uncertainty *Why;
  /// What is so in the branch that the shell is in, or null.
  std::shared_ptr<const Equality> Shows = nullptr;
};

/// Copied for every command, and every branch that cannot be decided.
struct State {
  VariableTable Variables;
  PersistentMap<const Statement *> Functions;
  /// What the script has written to files, by path. A removed one is unset.
  VariableTable Files;
  /// $1 and on, if they are known.
  std::optional<std::vector<Text>> Arguments;
  Text ScriptName;
  /// Relative to wherever the script is started.
  Text Folder{".", {}};
  /// Whether something that we could not read may have set variables.
  bool HasHiddenSettings = false;
  /// Whether these options may be on: pipefail, lastpipe and nocasematch.
  bool FailsPipes = false, KeepsLastStage = false, IgnoresCase = false;
  /// What decides whether the shell gets here at all.
  std::vector<Condition> Conditions;

  /// Null if the script has never touched it.
  const Variable *find(StringRef Name) const;
  const Variable *findExported(StringRef Name) const;
  /// The same, but null too for a name that is exported without a value.
  const Variable *findInEnvironment(StringRef Name) const;
  void set(StringRef Name, Variable New);
  /// Does nothing unless \p Word is NAME=VALUE.
  void exportPair(const Text &Word);
  /// \p Path as seen from where the script is started.
  std::string resolve(const Text &Path) const;
};

/// What is known after either of two states. \p MakeHole stands for the text in
/// which they differ, given what that might be. Adds the number of entries that
/// they do not share to \p Differences.
State merge(State First, const State &Second,
            function_ref<Text(std::optional<std::string> Candidates)> MakeHole,
            size_t &Differences);

} // namespace meshc::shell

#endif // MESHC_SHELL_STATE_H
