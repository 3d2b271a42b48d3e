//===- Ray.h - Ray's commands ---------------------------------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_RAY_H
#define MESHC_FRONTEND_SCRIPT_RAY_H

#include "Frontend/Script/Launched.h"
#include "Launch/LauncherOptions.h"

namespace meshc {

/// Reads the `ray` commands of a script. A `ray start` holds for every driver
/// of the script, since the workers' branch often follows the driver's.
class RayReader {
public:
  explicit RayReader(SourceManager &Sources) : Sources(Sources) {}

  /// Reads \p Command, which starts with `ray` and sees \p Visible GPUs.
  /// Returns the driver's command if it has one, after giving \p Shell the
  /// driver's variables and \p Into its working folder.
  ArrayRef<shell::Text> read(ArrayRef<shell::Text> Command,
                             const Count &Visible, shell::Evaluator &Shell,
                             RayCluster &Into);

  /// The cluster that the driver of \p L, a launch of \p Script, finds.
  RayCluster clusterFor(const Launch &L, StringRef Script) const;

private:
  void readStart(const LauncherOptions &Options, const Count &Visible);
  void readRuntimeEnvironment(const LauncherOptions &Options,
                              shell::Evaluator &Shell, RayCluster &Into);

  SourceManager &Sources;
  /// The variables of the head node, if the script starts it.
  std::optional<shell::State> Head;
  bool StartsWorkers = false;
  bool SubmitsJob = false;
  /// The most that any started node has.
  Count Gpus, Cpus;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_RAY_H
