//===- Srun.cpp - The steps of a Slurm job --------------------------------===//

#include "Launch/Cpus.h"
#include "Launch/Exports.h"
#include "Launch/Hosts.h"
#include "Launch/Schedulers/Slurm.h"
#include "Launch/Schedulers/SlurmOptions.h"

using namespace meshc;
using namespace meshc::slurm;
using shell::Text;

/// Slurm spreads a step over the nodes that it may use, one task to each unless
/// it is told otherwise.
static void countTasks(Step &S) {
  Count Asked = S.Nodes;
  if (S.Tasks.unset()) {
    // If sbatch's command line gives the nodes, it may give the tasks too.
    if (S.Nodes.known())
      S.TasksPerNode = S.TasksPerNode.orDefault(1);
    S.Tasks.infer(
        productOf({S.Nodes, S.TasksPerNode}, "nodes x tasks per node"));
  } else if (S.Tasks.known() && S.TasksPerNode.known()) {
    S.Nodes =
        Count::derived(int64_t(llvm::divideCeil(*S.Tasks, *S.TasksPerNode)),
                       "tasks / tasks per node", {S.Tasks, S.TasksPerNode});
    if (*S.Tasks < *S.TasksPerNode)
      S.TasksPerNode = S.Tasks;
  } else if (S.Tasks.is(1) ||
             (S.Tasks.known() && S.Nodes.exceeds(*S.Tasks - 1))) {
    S.Nodes = S.Tasks;
    S.TasksPerNode = Count::fixed(1);
  } else if (S.TasksPerNode.unset()) {
    S.TasksPerNode.infer(quotientOf(S.Tasks, S.Nodes, "tasks / nodes"));
    S.MayBeUneven = Flag::fixed(S.Tasks.known() && S.Nodes.exceeds(1));
  }
  if (Asked.known() && S.Nodes.is(*Asked))
    S.Nodes = Asked;
}

/// A host file lays the tasks out, whatever else is asked for.
static void followHostFile(Step &S, const Value<HostList> &Names) {
  Hosts Listed = countHosts(Names);
  S.RoundRobin = S.MayBeUneven = {};
  S.Nodes = Listed.Nodes;
  S.TasksPerNode = Listed.Slots.unset() ? Count{1, Names.From} : Listed.Slots;
  if (Names.known())
    S.Hosts = Names;
}

/// srun takes defaults from variables, which a script may set anew.
static LauncherOptions presetOptions(const shell::State &Shell) {
  LauncherOptions Preset;
  for (auto [Name, Option] : {std::pair{"SLURM_NTASKS", "ntasks"},
                              {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"},
                              {"SLURM_DISTRIBUTION", "distribution"}})
    if (const shell::Variable *V = Shell.findExported(Name); V && V->Loc)
      Preset.add({Option, V->Loc, V->scalar()});
  return Preset;
}

/// The component of \p Whole on which a step with the options \p Own runs. Null
/// unless that is a single one which the script describes.
static const Allocation *componentOf(const Allocation &Whole,
                                     const LauncherOptions &Own) {
  StringRef Name = Own.find("pack-group") ? "pack-group" : "het-group";
  Count Group = Own.count(Name, 0);
  if (Group.unset() || Group.is(0) ||
      (!Own.find(Name) && Whole.OtherComponents.empty()))
    return &Whole;
  return Group.known() && *Group <= std::ssize(Whole.OtherComponents)
             ? &Whole.OtherComponents[*Group - 1]
             : nullptr;
}

/// The total that a step takes from the job, through SLURM_NTASKS or else
/// SLURM_NPROCS.
static Count inheritedTasks(const Allocation &Job,
                            const LauncherOptions &Preset,
                            const shell::State &Shell) {
  if (Preset.find("ntasks"))
    return Preset.count("ntasks");
  auto IsRemoved = [&](StringRef Name) {
    const shell::Variable *V = Shell.find(Name);
    return V && V->Items.empty();
  };
  return IsRemoved("SLURM_NTASKS") && IsRemoved("SLURM_NPROCS")
             ? Count()
             : requestedTasks(Job);
}

/// Settles a step whose count for each node is not the header's, and whose
/// nodes are the job's. \p Total beats that count, which is only an upper
/// bound.
static void weighTaskCounts(Step &S, const Count &Total,
                            const Allocation &Job) {
  Count Room = productOf({S.Nodes, S.TasksPerNode}, "");
  if (!Total.known() || !Room.known() || *Total == *Room)
    return;
  if (*Total < *Room) {
    S.Tasks = S.TasksPerNode = Count::unknown(
        "releases of Slurm differ on whether srun's --ntasks-per-node adds to "
        "the job's tasks (give srun --ntasks)");
    return;
  }
  // It is an assumption because a few releases, such as 23.02.3, work out no
  // total from the header's count for each node.
  S.Tasks = Count::derived(*Total, "the job's tasks", {Total});
  S.Tasks.From.Inputs.push_back(
      {{Origin::Assumed, "",
        formatted("that srun ignores --ntasks-per-node={} for the job's {} "
                  "tasks; give it --ntasks={} too",
                  S.TasksPerNode, Total, Room),
        S.TasksPerNode.From.Loc}});
  S.TasksPerNode = quotientOf(S.Tasks, Job.Nodes, "tasks / nodes");
}

// Slurm's src/srun/opt.c
static void sizeStep(Step &S, const LauncherOptions &Own,
                     const LauncherOptions &All, const Allocation &Job,
                     const shell::State &Shell) {
  LauncherOptions Preset = presetOptions(Shell);
  S.Nodes = Own.count("nodes");
  bool HasOwnNodes = Own.find("nodes") || Own.find("nodelist");
  if (S.Nodes.unset())
    S.Nodes = HasOwnNodes
                  ? Count::unknown("srun is given its own list of nodes")
                  : Job.Nodes;
  S.Tasks = Own.count("ntasks");
  S.TasksPerNode = (Own.find("ntasks") ? Own : All).count("ntasks-per-node");
  Count Total = inheritedTasks(Job, Preset, Shell);
  if (!S.Tasks.unset()) {
    // Inside a job, srun drops a count for each node that is too small.
    if (Count Room = productOf({S.Nodes, S.TasksPerNode}, "");
        Job.By && Room.known() && S.Tasks.exceeds(*Room))
      S.TasksPerNode = {};
  } else if (Total.unset() && All.find("ntasks-per-gpu")) {
    Count Gpus = gpusOnEach(Own, S.Nodes);
    Gpus.infer(Job.GpusPerNode);
    S.Tasks = tasksOnGpus(All, S.Nodes, Gpus);
  } else if (S.TasksPerNode.unset()) {
    S.Tasks = Total;
  } else if (!HasOwnNodes) {
    // Since Slurm 23.02.5, a step's own nodes with its tasks for each replace
    // the job's total.
    if (Own.find("ntasks-per-node") || Preset.find("ntasks-per-node"))
      weighTaskCounts(S, Total, Job);
    else if (All.find("ntasks"))
      S.Tasks = Total;
  }
  countTasks(S);
}

/// The GPUs that each task sees, if it does not see all of its node's.
static Count gpusBoundToTask(const LauncherOptions &All) {
  for (StringRef Name : words("gpu-bind tres-bind"))
    if (StringRef(toText(All.word(Name))).ends_with("none"))
      return {};
  Count Gpus = gpusPerTask(All);
  if (Count PerGpu = All.count("ntasks-per-gpu"); PerGpu.is(1) && !Gpus.known())
    return PerGpu;
  return Gpus;
}

static Step readSrun(LauncherCall &Call) {
  auto &[Loc, Own, InStep, Whole, Shell, Found, IsOnePart] = Call;
  reportRefusedOptions("srun", Own, Found);
  // Under another scheduler, nothing tells srun what Slurm has allocated.
  const Allocation Unasked;
  const Allocation *Component = IsOnePart ? nullptr
                                : Whole.By && Whole.By != &Sbatch
                                    ? &Unasked
                                    : componentOf(Whole, Own);
  Count Spanning = Count::unknown(
      "the step's components of the heterogeneous job may differ");
  const Allocation Several{
      .Nodes = Spanning, .GpusPerNode = Spanning, .Tasks = Spanning};
  const Allocation &Job = Component ? *Component : Several;
  const LauncherOptions &Header = Job.Options;
  LauncherOptions All = Own;
  All.inherit(presetOptions(Shell.state()));
  All.inherit(Header);
  Step S{.Launcher = Word::fixed("srun")};
  if (Component)
    sizeStep(S, Own, All, Job, Shell.state());
  else
    S.Nodes = S.Tasks = S.TasksPerNode = Spanning;
  S.GpusPerTask = gpusBoundToTask(All);
  // The tasks then go where the GPUs are, or to equal nodes in equal shares.
  if (gpusPerTask(All).known() || All.find("ntasks-per-gpu") ||
      ((Header.word("exclusive").is("") || Header.find("ntasks-per-node")) &&
       S.TasksPerNode.known()))
    S.MayBeUneven = Flag::fixed(false);
  // A job that asks for no tasks, or for no GPUs, has them only where nodes
  // come whole.
  else if (Job.By ? !Header.find("ntasks") || Job.RequestedGpus.unset()
                  : !Own.find("partition") && !Own.find("time"))
    S.MayBeUneven = S.MayBeUneven.guessing(
        "that the job in which srun runs has unequal shares of its nodes");
  S.GpusPerNode = gpusOnEach(Own, S.Nodes);
  if (!Whole.OtherComponents.empty())
    S.GpusPerNode.infer(Job.GpusPerNode);
  S.InContainer =
      Flag::fixed(All.find("container-image") || All.find("container-name"));

  S.RoundRobin = All.word("distribution").map([&](StringRef Name) {
    return Name.starts_with("cyclic") ||
           (Name.starts_with("plane=") &&
            Name != formatted("plane={}", S.TasksPerNode));
  });

  if (const shell::Variable *File =
          Shell.state().findInEnvironment("SLURM_HOSTFILE")) {
    followHostFile(S, readHostFile(File->scalar(), Shell));
    if (!S.Hosts.known())
      Job.assumeFilledBy(S);
  }

  S.Cpus = cpusUnderSrun(Own, Header, S);
  S.Cpus.infer(Job.CpusPerNode);
  // srun starts no more tasks than there are CPUs, so the site gives those.
  if (S.Cpus.From.Kind == Origin::Default && S.TasksPerNode.exceeds(*S.Cpus))
    S.Cpus = Count::fixed(*S.TasksPerNode);

  if (Header.word("export").is("NONE") && !Own.find("export") &&
      !Shell.state().find("SLURM_EXPORT_ENV"))
    Found.push_back({Rule::RequiredEnv,
                     Severity::Warning,
                     Header.word("export").From.Loc,
                     "srun inherits --export=NONE, so its tasks get none of "
                     "the script's variables",
                     {},
                     "give srun --export=ALL"});
  const LauncherOptions::Option *Cpus = Header.find("cpus-per-task");
  if (Cpus && !Own.find("cpus-per-task") &&
      (Own.find("exact") || Own.word("cpu-bind").is("cores")) &&
      !Shell.state().find("SRUN_CPUS_PER_TASK"))
    Found.push_back({Rule::BrokenCommand,
                     Severity::Remark,
                     Cpus->Loc,
                     "Slurm 22.05 to 23.02 do not pass --cpus-per-task on, so "
                     "srun binds each task to one CPU",
                     {},
                     "give srun --cpus-per-task too"});
  const LauncherOptions::Option *Exports = Own.find("export");
  for (const Text &Setting :
       shell::split(Exports ? Exports->Value : Text(), ","))
    Shell.state().exportPair(Setting);

  exportCount(Shell, "SLURM_STEP_NUM_NODES", S.Nodes);
  exportCount(Shell, "SLURM_STEP_NUM_TASKS", S.Tasks);
  if (!Own.find("preserve-env")) {
    exportCount(Shell, "SLURM_NNODES", S.Nodes);
    exportCount(Shell, "SLURM_NTASKS SLURM_NPROCS", S.Tasks);
  }
  exportRequests(Own, Shell);
  if (Count Gpus = S.GpusPerNode.known() ? S.GpusPerNode : Job.GpusPerNode;
      Whole.By || Gpus.known())
    exportCount(Shell, "SLURM_GPUS_ON_NODE", Gpus);
  exportRunTimeValue(Shell, "SLURM_NODEID", tags::NodeIndex);
  exportRunTimeValue(Shell, "SLURM_PROCID", tags::Rank);
  exportRunTimeValue(Shell, "SLURM_LAUNCH_NODE_IPADDR", tags::SomeHost);
  exportRunTimeValue(Shell, "SLURM_LOCALID", tags::LocalRank);
  exportRunTimeValue(Shell, "SLURMD_NODENAME", tags::OwnHost);
  return S;
}

const Launcher launchers::Srun{.Name = "srun",
                               .Programs = "srun",
                               .Syntax = SlurmSyntax,
                               .ReadStep = readSrun};
