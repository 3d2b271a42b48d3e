//===- Slurm.cpp - Slurm's allocations and steps --------------------------===//

#include "Launch/Launcher.h"

#include "Analysis/Cost/Gpus.h"
#include "Launch/Cpus.h"
#include "Launch/Exports.h"
#include "Launch/Hosts.h"
#include "Launch/Schedulers/SlurmOptions.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;
using shell::Uncertainty;

/// The count that ends "8", "a100:8" or "gpu:a100:8".
static Count gpuCount(const Word &Request) {
  return countOf(Request.map([](StringRef Chars) {
    StringRef Last = Chars.substr(Chars.rfind(':') + 1);
    return !Last.empty() && llvm::isAlpha(Last.front()) ? "1" : Last.str();
  }));
}

static Word gpuResource(const LauncherOptions &Options) {
  Word Gres = Options.word("gres");
  if (!Gres.known())
    return Gres;
  for (StringRef Resource : llvm::split(*Gres, ','))
    if (Resource.starts_with("gpu"))
      return {Resource.str(), Gres.From};
  return {};
}

static Count gpusPerTask(const LauncherOptions &Options) {
  Word Request = Options.word("gpus-per-task");
  return gpuCount(Request.unset() ? resourcePerTask(Options, "gres/gpu")
                                  : Request);
}

static Count gpusOnEach(const LauncherOptions &Options, const Count &Nodes) {
  Count Gpus = gpuCount(Options.word("gpus-per-node"));
  if (Gpus.unset())
    Gpus = gpuCount(gpuResource(Options));
  if (Count Total = gpuCount(Options.word("gpus")); Total.known())
    Gpus.infer(quotientOf(Total, Nodes, "GPUs / nodes"));
  if (Count Each = gpusPerTask(Options); Each.known())
    Gpus.infer(productOf({Each, Options.count("ntasks-per-node")},
                         "GPUs per task x tasks per node"));
  if (Count PerGpu = Options.count("ntasks-per-gpu");
      PerGpu.known() && Options.find("ntasks"))
    Gpus.infer(quotientOf(Options.count("ntasks"),
                          productOf({Nodes, PerGpu}, ""),
                          "tasks / (nodes x tasks per GPU)"));
  return Gpus;
}

static Count tasksPerNode(const Allocation &Job) {
  Count PerNode = Job.StatedTasksPerNode;
  if (!Job.Tasks.unset())
    PerNode.infer(quotientOf(Job.Tasks, Job.Tasks.is(1) ? Job.Tasks : Job.Nodes,
                             "tasks / nodes"));
  if (Count PerGpu = Job.Options.count("ntasks-per-gpu"); !PerGpu.unset())
    PerNode.infer(productOf({PerGpu, Job.GpusPerNode}, "tasks per GPU x GPUs"));
  return PerNode.orDefault(1);
}

static Count cpusPerNode(const Allocation &Job) {
  const LauncherOptions &Header = Job.Options;
  // With a value, --exclusive only says whom the job shares its nodes with.
  if (!Job.By || Header.word("exclusive").is("") || Header.find("mincpus"))
    return {};
  if (Count PerGpu = Header.count("cpus-per-gpu"); !PerGpu.unset())
    return productOf({PerGpu, Job.GpusPerNode}, "CPUs per GPU x GPUs");
  Count Each = cpusPerTask(Header), Tasks = Job.TasksPerNode;
  return Each.unset() && Tasks.known()
             ? Count::fixed(*Tasks)
             : productOf({Each, Tasks}, "CPUs per task x tasks per node");
}

static Word gpuKind(const LauncherOptions &Header) {
  Word Kind;
  for (const Word &Request :
       {gpuResource(Header), Header.word("gpus-per-node"), Header.word("gpus")})
    for (StringRef Piece :
         llvm::split(Request.known() ? StringRef(*Request) : "", ':'))
      if (Piece != "gpu" && !Piece.empty() && llvm::isAlpha(Piece.front()) &&
          Kind.unset())
        Kind = {Piece.str(), Request.From};
  // A site's features may name the GPU or its size, unless they offer a choice.
  Word Features = Header.word("constraint");
  if (!Features.known() || StringRef(*Features).contains('|'))
    return Kind;
  std::optional<Gpu> Alone = findGpu(Kind.Contents.value_or(""));
  std::string Both = Alone ? *Kind + "," + *Features : *Features;
  std::optional<Gpu> Narrowed = findGpu(Both);
  return Narrowed && (!Alone || Alone->MemoryGiB != Narrowed->MemoryGiB)
             ? Word{Both, Features.From}
             : Kind;
}

/// The tasks that --ntasks-per-gpu makes of the GPUs in \p Options, or else of
/// \p GpusPerNode on each of \p Nodes.
static Count tasksOnGpus(const LauncherOptions &Options, const Count &Nodes,
                         const Count &GpusPerNode) {
  Count PerGpu = Options.count("ntasks-per-gpu");
  if (!Options.find("ntasks-per-gpu"))
    return {};
  Count Gpus = productOf({Nodes, GpusPerNode}, "nodes x GPUs");
  return productOf({PerGpu, Gpus.known() || !Options.find("gpus")
                                ? Gpus
                                : gpuCount(Options.word("gpus"))},
                   "tasks per GPU x GPUs");
}

/// An exclusive job has all the GPUs of its nodes, though srun hands out only
/// those that it asks for.
static Count gpusInBatchShell(const Allocation &Job, const Cluster &Given) {
  // A request for this many is taken for one of the whole node.
  constexpr int64_t FullNode = 8;
  Count Gpus = Job.GpusPerNode;
  if (!Job.Options.word("exclusive").is("") || Given.GpusPerNode.known() ||
      !Gpus.known() || *Gpus >= FullNode)
    return Gpus;
  return Count::assumed(
      *Gpus,
      formatted(
          "that a node has only {}, as --exclusive gives the job all of them",
          counted(*Gpus, "GPU")));
}

static Allocation allocate(const Scheduler *By, LauncherOptions Options,
                           const Cluster &Given) {
  Allocation Job{.By = By, .Options = std::move(Options)};
  const LauncherOptions &Header = Job.Options;
  Job.Tasks = Header.count("ntasks");
  Job.StatedTasksPerNode = Header.count("ntasks-per-node");
  Job.Nodes = Given.Nodes.known() ? Given.Nodes : Header.count("nodes");
  if (Job.Tasks.known() && Job.StatedTasksPerNode.known())
    Job.Nodes.infer(quotientOf(Job.Tasks, Job.StatedTasksPerNode,
                               "tasks / tasks per node"));
  if (Job.Nodes.unset())
    Job.Nodes.From.Reason =
        "the number of nodes is left to sbatch's command line (--nodes)";
  Job.RequestedGpus = gpusOnEach(Header, Job.Nodes);
  Job.GpusPerNode =
      Given.GpusPerNode.known() ? Given.GpusPerNode : Job.RequestedGpus;
  Job.GpusOutsideSteps = gpusInBatchShell(Job, Given);
  Job.GpuKind = gpuKind(Header);
  Job.TasksPerNode = tasksPerNode(Job);
  Job.Tasks.infer(tasksOnGpus(Header, Job.Nodes, Job.GpusPerNode));
  Job.CpusPerNode = cpusPerNode(Job);

  // sbatch sets each of these only for its own option. A header that gives no
  // size at all leaves that option to the command line.
  if (Job.Nodes.known() && Job.StatedTasksPerNode.unset()) {
    Job.UnsetVariables.emplace_back("SLURM_NTASKS_PER_NODE");
    if (Job.Tasks.unset())
      llvm::append_range(Job.UnsetVariables,
                         words("SLURM_NTASKS SLURM_NPROCS"));
  }
  if (!Job.RequestedGpus.unset() && !Header.find("gpus-per-node") &&
      !Given.GpusPerNode.known())
    Job.UnsetVariables.emplace_back("SLURM_GPUS_PER_NODE");
  return Job;
}

static Submission readBatchScript(const Text &Script, const Cluster &Given,
                                  const LauncherOptions &CommandLine) {
  Submission Read{Script};
  std::vector<LauncherOptions> Headers = readDirectives(Script, Read.Found);
  const Scheduler *By = Headers.empty() ? nullptr : &Sbatch;
  Headers.resize(std::max<size_t>(Headers.size(), 1));
  for (const LauncherOptions::Option &Later : CommandLine.all())
    Headers.front().add(Later);
  Read.Resources = allocate(By, Headers.front(), Given);
  for (const LauncherOptions &Header : llvm::drop_begin(Headers))
    Read.Resources.OtherComponents.push_back(allocate(By, Header, {}));
  return Read;
}

/// The tasks that the job asks for in all, which SLURM_NTASKS holds.
static Count requestedTasks(const Allocation &Job) {
  Count Tasks = Job.Tasks;
  if (!Job.StatedTasksPerNode.unset())
    Tasks.infer(productOf({Job.Nodes, Job.StatedTasksPerNode},
                          "nodes x tasks per node"));
  return Tasks;
}

/// Exports the variables that repeat an option as it is written.
static void exportRequests(const LauncherOptions &Options, Evaluator &Shell) {
  for (auto [Name, Option] : {std::pair{"SLURM_GPUS", "gpus"},
                              {"SLURM_GPUS_PER_NODE", "gpus-per-node"},
                              {"SLURM_GPUS_PER_TASK", "gpus-per-task"},
                              {"SLURM_CPUS_PER_GPU", "cpus-per-gpu"},
                              {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"},
                              {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"}})
    if (Options.find(Option))
      exportCount(Shell, Name, Options.count(Option));
}

static void enterBatchShell(const Allocation &Job, Evaluator &Shell) {
  exportRunTimeValue(Shell, "SLURM_JOB_ID SLURM_JOBID SLURM_JOB_NAME");
  // Lightning takes a job with one of these names for an interactive one. Any
  // other name is often replaced on sbatch's command line.
  if (Word Name = Job.Options.word("job-name");
      Name.is("bash") || Name.is("interactive"))
    Shell.state().set("SLURM_JOB_NAME", {{Text(*Name, Name.From.Loc)}, true});
  exportRunTimeValue(Shell, "SLURM_JOB_NODELIST SLURM_NODELIST",
                     tags::HostList);
  exportRunTimeValue(Shell, "SLURMD_NODENAME HOSTNAME", tags::SomeHost);
  Shell.state().set("SLURM_SUBMIT_DIR", {{Shell.state().Folder}, true});
  exportCount(Shell, "SLURM_NNODES SLURM_JOB_NUM_NODES", Job.Nodes);
  exportCount(Shell, "SLURM_GPUS_ON_NODE", Job.GpusOutsideSteps);
  exportCount(Shell, "SLURM_CPUS_PER_TASK", cpusPerTask(Job.Options));
  exportRequests(Job.Options, Shell);
  auto ExportIfSet = [&](StringRef Names, const Count &Size) {
    for (StringRef Name : words(Names))
      if (!llvm::is_contained(Job.UnsetVariables, Name))
        exportCount(Shell, Name, Size);
  };
  ExportIfSet("SLURM_NTASKS SLURM_NPROCS", requestedTasks(Job));
  ExportIfSet("SLURM_NTASKS_PER_NODE", Job.StatedTasksPerNode);
  // The variable keeps the kind of GPU, as in a100:8, and is then no number.
  if (Word Request = Job.Options.word("gpus-per-node");
      !Request.known() || countOf(Request).known())
    ExportIfSet("SLURM_GPUS_PER_NODE", Job.GpusPerNode);
  else
    Shell.state().set("SLURM_GPUS_PER_NODE",
                      {{Job.Options.find("gpus-per-node")->Value}, true});

  for (size_t I = 0;
       !Job.OtherComponents.empty() && I <= Job.OtherComponents.size(); ++I)
    exportCount(
        Shell,
        formatted(
            "SLURM_JOB_NUM_NODES_HET_GROUP_{0} SLURM_NNODES_HET_GROUP_{0}", I),
        (I == 0 ? Job : Job.OtherComponents[I - 1]).Nodes);
  const Uncertainty *InBatchShell =
      Shell.uncertainty({Uncertainty::Certain, "", tags::BatchRank});
  for (StringRef Name : words("SLURM_NODEID SLURM_PROCID SLURM_LOCALID"))
    Shell.state().set(Name, {{Text("0", {}, InBatchShell)}, true});
}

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
  auto &[Own, _, Whole, Shell, Found, IsOnePart] = Call;
  reportRefusedOptions("srun", Own, Found);
  const Allocation *Component = IsOnePart ? nullptr : componentOf(Whole, Own);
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
  // The tasks then go where the GPUs are.
  if (gpusPerTask(All).known() || All.find("ntasks-per-gpu"))
    S.MayBeUneven = Flag::fixed(false);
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
          Shell.state().findExported("SLURM_HOSTFILE");
      File && !File->Items.empty()) {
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
                     "repeat it on srun"});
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

const Scheduler meshc::Sbatch{"sbatch", SlurmSyntax, readBatchScript,
                              enterBatchShell};

const Launcher launchers::Srun{.Name = "srun",
                               .Programs = "srun",
                               .Syntax = SlurmSyntax,
                               .ReadStep = readSrun};
