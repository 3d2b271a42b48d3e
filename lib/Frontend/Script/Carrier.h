//===- Carrier.h - Carries one launching command over ---------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_CARRIER_H
#define MESHC_FRONTEND_SCRIPT_CARRIER_H

#include "Frontend/Script/Respell.h"
#include "Frontend/Script/ScriptReader.h"
#include "IR/Recipe.h"

namespace meshc {

/// The words of one launcher, wrapper or program.
using Layer = std::vector<shell::Text>;

/// The options by which a launcher places ranks or passes variables on. The new
/// script does both in its own way.
constexpr StringLiteral SlurmPlacing =
    "nodes ntasks ntasks-per-node ntasks-per-gpu distribution cpus-per-task "
    "gpus gpus-per-task gpus-per-socket gpu-bind";

StringRef programOf(const Layer &Words);
bool isStep(const Layer &Words);
bool isAgent(const Layer &Words);

class Carrier {
public:
  Carrier(const Job &J, const Launched &Start, const shell::Statement &Command)
      : J(J), Start(Start), At(*Start.Site), Command(Command),
        InTask(At.Before, {}, {.Variables = true}) {}

  /// Fills in all but the body. Returns the call of LaunchFunction.
  Expected<std::vector<std::string>> carry();

  Recipe Result;

private:
  llvm::Error refuse(StringRef What) const {
    return failure(
        formatted("{}: {} cannot be carried over", Command.Loc, What));
  }
  llvm::Error spell(ArrayRef<shell::Text> Words, std::string &Into);
  llvm::Error carryExports(const shell::State &From, const shell::State &To);
  llvm::Error carryTask();
  ArrayRef<shell::Condition> conditionsOf(const shell::State &Then) const;
  llvm::Error carryPlacing(const LauncherOptions &Options);
  llvm::Error carryOptions(const Layer &Words, const OptionSyntax &Syntax,
                           StringRef Launcher, StringRef Placing,
                           LauncherOptions &All);
  llvm::Error carryAgent(const Layer &Words, const Layer *Python);
  llvm::Error carryLayer(ArrayRef<Layer> Outer, const Layer &Words,
                         ArrayRef<Layer> Inner);

  const Job &J;
  const Launched &Start;
  const LaunchSite &At;
  const shell::Statement &Command;
  Respeller InTask;
  /// One rank's words.
  Layer Rank;
  /// Of the launcher's output, where a second expansion makes them.
  std::vector<std::pair<std::string, shell::Text>> Redirections;
  bool TaskSources = false, TaskMoves = false;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_CARRIER_H
