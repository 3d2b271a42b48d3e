//===- Slurm.h - #SBATCH lines and srun -----------------------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_SLURM_H
#define MESHC_FRONTEND_SCRIPT_SLURM_H

#include "Frontend/Script/LauncherOptions.h"
#include "IR/Job.h"
#include "Shell/Evaluator.h"

namespace meshc {

/// The options of sbatch and srun.
extern const OptionSyntax SlurmSyntax;

/// What a batch script asks Slurm for.
class Allocation {
public:
  /// Reads the #SBATCH lines of \p Script, and reports those that sbatch
  /// ignores or misreads. The nodes and GPUs in \p Given beat them, as on
  /// sbatch's command line.
  Allocation(const shell::Text &Script, const Cluster &Given,
             Diagnostics &Found, const LauncherOptions &CommandLine = {});

  bool isRequested() const { return IsRequested; }
  const LauncherOptions &options() const { return Header; }
  const Count &nodes() const { return Nodes; }
  const Count &gpusPerNode() const { return Gpus; }
  /// The GPUs on each node that the script's own lines ask for.
  Count requestedGpus() const;
  Word gpuKind() const;
  /// The tasks on each node that the job asks for, which is one unless it says
  /// otherwise.
  Count tasksPerNode() const;
  /// As Step::Cpus, for a program that the batch shell starts.
  Count cpusPerNode() const;

  /// Sets the variables that Slurm gives the batch shell.
  void enter(shell::Evaluator &Shell) const;
  /// Reads srun's options off \p Words, and sets the variables of its tasks.
  Step startStep(ArrayRef<shell::Text> &Words, shell::Evaluator &Shell,
                 Diagnostics &Found) const;
  /// For a step whose host file cannot be read: if it has as many tasks as the
  /// job asks for, assumes that they lie as the job's do.
  void assumeFilledBy(Step &S) const;

private:
  LauncherOptions Header;
  bool IsRequested = false;
  Count Nodes, Gpus;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_SLURM_H
