//===- LaunchTranslator.h - Takes one launching command apart -------------===//

#ifndef MESHC_EMIT_RETARGET_LAUNCHTRANSLATOR_H
#define MESHC_EMIT_RETARGET_LAUNCHTRANSLATOR_H

#include "Emit/Retarget/OptionTranslator.h"
#include "Frontend/Script/ScriptReader.h"

namespace meshc {

/// Sorts the layers of a command into options for the new launcher, wrappers
/// and lines for each task, and the words of one rank.
class LaunchTranslator {
public:
  /// \p Start is the launch as read without assumptions, and \p AsChecked as
  /// `meshc check` reads it.
  LaunchTranslator(const Job &J, const Allocation &Slurm, const Launched &Start,
                   const Launched &AsChecked, const shell::Statement &Command);

  /// Fills in all of Result but its text. Returns what replaces the command.
  Expected<std::string> translate();

  ScriptBody Result;

private:
  void describeOldTasks();
  void findExports();
  llvm::Error translateExports(const shell::State &From,
                               const shell::State &To);
  ArrayRef<shell::Condition> conditionsOf(const shell::State &Then) const;
  llvm::Error translateTask();
  Expected<LauncherOptions> translateOptions(const Layer &Words);
  llvm::Error translateAgent(const Layer &Words, const Layer *Python);
  llvm::Error translateWrapper(ArrayRef<Layer> Outer, const Layer &Words,
                               ArrayRef<Layer> Inner);
  llvm::Error translateLayer(ArrayRef<Layer> Outer, const Layer &Words,
                             ArrayRef<Layer> Inner);
  void guardVisibleGpus();
  Expected<std::string> printCommand();

  const Job &J;
  const Launched &Start, &AsChecked;
  const LaunchSite &At;
  const shell::Statement &Command;
  WordPrinter Printer;
  OptionTranslator Options;
  /// One rank's words.
  Layer Rank;
  /// What a second shell did with the launcher's output: each operator with its
  /// target, and the words of a `tee`.
  std::vector<std::pair<std::string, shell::Text>> Redirections;
  Layer Tee;
};

} // namespace meshc

#endif // MESHC_EMIT_RETARGET_LAUNCHTRANSLATOR_H
