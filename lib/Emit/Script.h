//===- Script.h - The parts that launch scripts share ---------------------===//

#ifndef MESHC_EMIT_SCRIPT_H
#define MESHC_EMIT_SCRIPT_H

#include "Emit/Emit.h"
#include "Support/Quoting.h"

namespace meshc {

/// A launch script in the making. From top to bottom it has a comment that
/// shows the mesh, a guard that fills `mesh_hosts`, the function that each task
/// runs, LaunchFunction, and the recipe's body.
class Script {
public:
  /// What stands between a task and the program.
  enum class Task { Rank, Torchrun };

  /// How LaunchFunction starts the tasks.
  struct Start {
    /// Lines before the launcher.
    std::string Preparation = {};
    /// The launcher and its options. None for a single task on this machine.
    std::vector<std::string> Words = {};
    /// Passes the signal `$1` on to the launcher whose process is `$2`.
    StringRef Signal = R"(kill -s "$1" "$2")";
  };

  Script(const Job &J, const Recipe &Runs, const Launcher &With)
      : J(J), On(J.Cluster), Runs(Runs), With(With), Notes(Runs.Notes) {}

  const Job &J;
  const Cluster &On;
  const Recipe &Runs;

  Script &operator<<(StringRef More) {
    Text += More;
    return *this;
  }
  /// Takes what has been written so far.
  std::string take() { return std::exchange(Text, ""); }
  void note(std::string Message) { Notes.push_back(std::move(Message)); }

  /// The comment that shows the mesh and \p HowToRun.
  void writeHeader(StringRef HowToRun);
  /// Nothing but comments may come before these.
  void writeSbatchOptions(int64_t TasksPerNode);
  /// Defines `mesh_fail`. With \p NeedsScratch, also makes `$mesh_scratch`.
  void writePreamble(bool NeedsScratch);

  /// \p Exports gives the rank its variables. \p Run wraps its command.
  void writeRankTask(StringRef Exports, StringRef Run = "exec -- {}");
  void writeTorchrunTask(StringRef NodeRank);
  /// Ends the script.
  void writeLaunch(Start How);

  /// The options that the user's script gave to \p Launcher.
  std::vector<std::string> takeOptions(StringRef Launcher);
  /// For a script that may run outside Slurm, sets the variables of Slurm's
  /// that the recipe reads, or fails.
  llvm::Error standInForSlurm(bool RunsOnEachNode);
  /// Whether it is a copy of the script that runs, somewhere else.
  bool RunsAsCopy = false;
  /// Whether the launcher itself, and no wrapper, starts the job's image.
  bool StartsImage = false;

  Expected<Emitted> finish() &&;

private:
  void writeTask(ArrayRef<std::string> Lines);
  void writeVariables();
  std::vector<std::string> taskCommand(bool HasLauncher) const;

  const Launcher &With;
  std::string Text;
  std::vector<std::string> Notes;
  Task Runner = Task::Rank;
  std::optional<int64_t> SlurmTasksPerNode;
  std::vector<StringRef> OptionsTaken;
};

inline bool hasAmdGpus(const Cluster &On) {
  return On.Gpu.known() && StringRef(*On.Gpu).upper().starts_with("MI");
}

/// Fills `mesh_hosts` with the job's hosts or the allocation's, in rank order,
/// and fails if the allocation does not fit. Unless \p NeedsSlurm, a job with
/// named hosts or with one node also runs without an allocation.
void writeHosts(Script &S, bool NeedsSlurm);
void writeNamedHosts(Script &S);
/// Whether the order of `mesh_hosts` may differ from the allocation's.
bool ordersHosts(const Cluster &On);
/// Lines that write `$mesh_scratch/hosts`: \p Format for each host, with its
/// name and its number of ranks.
std::string hostFileLines(const Cluster &On, StringRef Format);

/// What follows `mesh_hosts` and `mesh_node` where each node runs the script.
llvm::Error writeNodeLaunch(Script &S);

llvm::Error writeSlurmScript(Script &S);
llvm::Error writeSrunScript(Script &S);
llvm::Error writeOpenMpiScript(Script &S);
llvm::Error writeMpichScript(Script &S);
llvm::Error writeTorchrunScript(Script &S);
llvm::Error writeKubernetesJob(Script &S);

} // namespace meshc

#endif // MESHC_EMIT_SCRIPT_H
