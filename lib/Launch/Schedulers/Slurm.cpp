//===- Slurm.cpp - What a Slurm job is given ------------------------------===//

#include "Launch/Schedulers/Slurm.h"

#include "Analysis/Cost/Gpus.h"
#include "Launch/Cpus.h"
#include "Launch/Exports.h"
#include "Launch/Hosts.h"
#include "Launch/Schedulers/SlurmOptions.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::slurm;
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
  Word Found;
  for (StringRef Resource : llvm::split(*Gres, ','))
    if (Resource.split(':').first == "gpu")
      Found = Found.unset() ? Word{Resource.str(), Gres.From}
                            : Word::unknown("the job has several kinds of GPU");
  return Found;
}

Count slurm::gpusPerTask(const LauncherOptions &Options) {
  Word Request = Options.word("gpus-per-task");
  return gpuCount(Request.unset() ? resourcePerTask(Options, "gres/gpu")
                                  : Request);
}

Count slurm::gpusOnEach(const LauncherOptions &Options, const Count &Nodes) {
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
  if (Gpus.unset() && Options.find("gpus-per-socket"))
    return Count::unknown("the GPUs of a node depend on its sockets");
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

Count slurm::tasksOnGpus(const LauncherOptions &Options, const Count &Nodes,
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
  if (By)
    Job.Kind = Value<SchedulerKind>::fixed(By->Kind);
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
  Job.Segment = Header.count("segment");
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

// Slurm's src/common/slurm_opt.c
std::string meshc::judgeSegment(int64_t Size, int64_t Nodes) {
  return Size > 0 && Nodes > Size && Nodes % Size != 0
             ? formatted("Slurm refuses --segment={0}, because the job's {1} "
                         "nodes are not a multiple of {0}",
                         Size, Nodes)
             : "";
}

static void reportOddSegment(const Allocation &Job, Diagnostics &Found) {
  const Count &Size = Job.Segment;
  if (!Size.known() || !Job.Nodes.known())
    return;
  std::string Fault = judgeSegment(*Size, *Job.Nodes);
  if (Fault.empty())
    return;
  Diagnostic &D = Found.emplace_back(
      Diagnostic{Rule::BrokenCommand, Severity::Error, Size.From.Loc, Fault});
  noteAssumption(Job.Nodes.From, D);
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
  reportOddSegment(Read.Resources, Read.Found);
  for (const LauncherOptions &Header : llvm::drop_begin(Headers))
    Read.Resources.OtherComponents.push_back(allocate(By, Header, {}));
  return Read;
}

Count slurm::requestedTasks(const Allocation &Job) {
  Count Tasks = Job.Tasks;
  if (!Job.StatedTasksPerNode.unset())
    Tasks.infer(productOf({Job.Nodes, Job.StatedTasksPerNode},
                          "nodes x tasks per node"));
  return Tasks;
}

void slurm::exportRequests(const LauncherOptions &Options, Evaluator &Shell) {
  for (auto [Name, Option] : {std::pair{"SLURM_GPUS", "gpus"},
                              {"SLURM_GPUS_PER_NODE", "gpus-per-node"},
                              {"SLURM_GPUS_PER_TASK", "gpus-per-task"},
                              {"SLURM_CPUS_PER_GPU", "cpus-per-gpu"},
                              {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"},
                              {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"}})
    if (Options.find(Option))
      exportCount(Shell, Name, Options.count(Option));
}

static void enterSlurmJob(const Allocation &Job, Evaluator &Shell) {
  exportRunTimeValue(Shell, "SLURM_JOB_ID SLURM_JOBID SLURM_JOB_NAME");
  // Lightning takes a job with one of these names for an interactive one. Any
  // other name is often replaced on sbatch's command line.
  if (Word Name = Job.Options.word("job-name");
      Name.is("bash") || Name.is("interactive"))
    Shell.state().set("SLURM_JOB_NAME", {{Text(*Name, Name.From.Loc)}, true});
  exportRunTimeValue(Shell, "SLURM_JOB_NODELIST SLURM_NODELIST",
                     tags::HostList);
  exportRunTimeValue(Shell, "SLURMD_NODENAME", tags::SomeHost);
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

const Scheduler meshc::Sbatch{.Kind = SchedulerKind::Slurm,
                              .Program = "sbatch",
                              .Syntax = SlurmSyntax,
                              .FolderVariable = "SLURM_SUBMIT_DIR",
                              .Read = readBatchScript,
                              .Enter = enterSlurmJob};
