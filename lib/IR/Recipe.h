//===- Recipe.h - What a launch script runs -------------------------------===//

#ifndef MESHC_IR_RECIPE_H
#define MESHC_IR_RECIPE_H

#include "Support/Source.h"

#include <set>

namespace meshc {

/// The function that an emitted script calls with one rank's command.
constexpr StringLiteral LaunchFunction = "mesh_launch";

/// The parts of a launch script that do not depend on its launcher. Every
/// string is bash source, with user text already quoted.
struct Recipe {
  /// Sets the job up, and calls LaunchFunction.
  std::string Body;
  /// Whether it comes from a script of the user's, which may go on after that.
  bool IsCarried = false;
  /// Whether the launch may go on after the script has ended.
  bool MayOutlive = false;
  /// Whether it makes another address of the master's name.
  bool RenamesMaster = false;

  /// What follows `#SBATCH`, for options that do not place ranks.
  std::vector<std::string> Directives;
  /// False if those ask for the GPUs already, or the site needs no asking.
  bool NeedsGpuRequest = true;
  std::optional<int64_t> CpusPerNode;

  /// Such as a container, in front of each task's shell.
  std::vector<std::string> Wrappers;
  /// What that shell runs before the command, and the variables that it reads.
  std::vector<std::string> TaskLines;
  std::set<std::string> TaskVariables;
  std::string Torchrun = "torchrun";
  /// A flag by which the program learns its local rank.
  std::string LocalRankFlag;

  /// An option that only srun, mpirun, mpiexec or torchrun understands.
  struct Option {
    std::string Launcher;
    std::string Words;
    /// Whether the job would be another without it.
    bool IsEssential = false;
  };
  std::vector<Option> Options;

  /// Where the rest uses a command or a variable of Slurm's, by name.
  std::map<std::string, Location> SlurmUses;
  /// Where it looks for files beside itself, which a copy of it cannot do.
  Location OwnPath;
  /// What the user should know about the result.
  std::vector<std::string> Notes;
};

} // namespace meshc

#endif // MESHC_IR_RECIPE_H
