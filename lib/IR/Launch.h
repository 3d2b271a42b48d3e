//===- Launch.h - How a job's ranks are started ---------------------------===//

#ifndef MESHC_IR_LAUNCH_H
#define MESHC_IR_LAUNCH_H

#include "IR/Request.h"
#include "Support/HostList.h"

#include <map>

namespace meshc {

/// Megatron and its relatives need it to be 1, so that kernels start in order.
constexpr StringLiteral MaxConnections = "CUDA_DEVICE_MAX_CONNECTIONS";

enum class SchedulerKind {
  Slurm,
  Pbs,
  Lsf,
  GridEngine,
  Flux,
  Kubernetes,
  SkyPilot
};

template <> struct Spelling<SchedulerKind> {
  static constexpr StringLiteral Names[] = {
      "Slurm", "PBS", "LSF", "Grid Engine", "Flux", "Kubernetes", "SkyPilot"};
};

/// What starts tasks on some nodes: one srun or mpirun, or a manifest, whose
/// tasks are its pods.
struct Step {
  Word Launcher;
  Count Nodes;
  Count Tasks;
  Count TasksPerNode;
  /// The tasks that each of the named hosts takes.
  Count Slots;
  /// The hosts, in the order of the tasks.
  Value<HostList> Hosts;
  Count GpusPerNode;
  Count GpusPerTask;
  /// The CPUs on which all the ranks of a node may run. A default is what the
  /// launcher gives to a job that asks for nothing.
  Count Cpus;
  /// Whether consecutive tasks go to different nodes.
  Flag RoundRobin;
  /// Whether only the total is fixed, so that nodes may get unequal shares.
  Flag MayBeUneven;
  /// Whether other steps may run beside it, as parts of the same job.
  Flag InBackground;
  /// Whether the tasks have an environment of their own.
  Flag InContainer;
  /// The tasks that run this command, if the others have one of their own, as a
  /// master and its workers may.
  Count TasksWithThisCommand;
  /// Whether its tasks may be meant as several runs, as a Job's pods may.
  Flag MayBeSeparateRuns;
  /// Whether the tasks' variables are of use only to a torchrun in each.
  Flag ExpectsAgent;
};

/// A torchrun or deepspeed, which starts the workers of one node.
struct Agent {
  Word Launcher;
  Count Nodes;
  Count Workers;
  /// The hosts, in the order of the node ranks.
  Value<HostList> Hosts;
  /// Whether it reaches the other nodes by itself.
  Flag StartsOtherNodes;
  Flag IsStandalone;
  /// Whether each agent must be told its place, as under static rendezvous.
  Flag NeedsNodeRank;
  /// Without node ranks, whether the rendezvous numbers the hosts by their
  /// names as text, as c10d does. Others go by address, or by who comes first.
  Flag SortsHostsByName;
  /// The node rank, which is known only if it is the same on every node.
  Count NodeRank;
  Flag NodeRankExpandedBeforeLaunch;
  /// Where the tasks' node ranks start, if they count up from task to task.
  Count FirstNodeRank;
  /// Whether the node rank is an index that starts anew in each group of tasks.
  Flag NodeRankRepeats;
  Word Master;
  /// Whether the master is some host of the job, though its name is not known.
  Flag MasterIsAHost;
  /// Whether the master is the launch node, on which no rank runs.
  Flag MasterIsLaunchNode;
  /// Whether the address, the port or the id differs between nodes.
  Flag MeetingPointVaries;
  /// The flag in which it passes the local rank to the program, if it does.
  Word RankFlag;
};

/// Whether \p Address, with or without a port, names the machine that uses it.
inline bool isLoopback(StringRef Address) {
  StringRef Host = Address.split(':').first;
  return Host.empty() || Host == "localhost" || Host.starts_with("127.");
}

/// The Ray cluster on which a driver starts the ranks. Each size is the most
/// that the cluster can have.
struct RayCluster {
  Count Nodes;
  Count GpusPerNode;
  Count CpusPerNode;
  /// The folder of which each node gets a temporary copy to work in.
  Word WorkingFolder;
};

enum class ContainerRuntime { Pyxis, Apptainer };

template <> struct Spelling<ContainerRuntime> {
  static constexpr StringLiteral Names[] = {"pyxis", "apptainer"};
};

struct Container {
  Word Image;
  /// If the runtime is unset, the image and the launcher decide.
  Value<ContainerRuntime> Runtime;
  /// Each mount is SOURCE[:TARGET[:ro]].
  Words Mounts;

  ArrayRef<std::string> mounts() const {
    return Mounts.known() ? ArrayRef(*Mounts) : ArrayRef<std::string>();
  }
};

struct Launch {
  Words Command;
  /// Shell lines. They are the only user text that a script does not quote.
  Words Setup;
  std::map<std::string, Word> Env;
  /// What the job's own launcher would add, and any other must add for it.
  std::map<std::string, Word> Implied;
  /// Long options of sbatch. One that takes no value has an empty one, and one
  /// that is turned off has none.
  std::map<std::string, Word> SchedulerOptions;
  meshc::Container Container;
  meshc::Request Request;

  /// True if a script of the user's starts the job. The rest describes that.
  Flag IsScripted;
  /// Unset if the script has no directives.
  Value<SchedulerKind> Scheduler;
  Count AllocatedNodes;
  /// The GPUs that the allocation has on each node.
  Count AllocatedGpus;
  meshc::Step Step;
  meshc::Agent Agent;
  RayCluster Ray;
  /// False if a container, or a file that we cannot read, may add to Env.
  Flag EnvIsWhole;
  Flag RankExpandedBeforeLaunch;
  Flag PicksGpuByLocalRank;
  /// Whether RANK is a task's number on its node, or LOCAL_RANK that in the
  /// job.
  Flag SwapsRanks;
  /// Whether the program is seen to join a process group as a single rank, and
  /// to start no others. Unset if it is not here.
  Flag ProgramIsOneRank;
  /// Whether the ranks are in a container whose /dev/shm has the default size.
  Flag HasDefaultSharedMemory;

  /// Whether the script is a manifest's, and so runs on every node.
  bool runsInPods() const {
    return Scheduler.is(SchedulerKind::Kubernetes) ||
           Scheduler.is(SchedulerKind::SkyPilot);
  }
  /// The variable \p Name of Env, or else an unset value.
  const Word &variable(const std::string &Name) const;
};

} // namespace meshc

#endif // MESHC_IR_LAUNCH_H
