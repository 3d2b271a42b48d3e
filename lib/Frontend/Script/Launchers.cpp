//===- Launchers.cpp - mpirun, torchrun and deepspeed ---------------------===//

#include "Frontend/Script/Launchers.h"

#include "Frontend/Script/Cpus.h"
#include "Frontend/Script/Exports.h"
#include "Frontend/Script/Hosts.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;
using Option = LauncherOptions::Option;

// Open MPI 4.1's and 5's schizo_ompi.c, and MPICH 5's mpiexec/options.c
const OptionSyntax meshc::MpiSyntax{
    .Switches =
        "allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot "
        "continuous debug debug-daemons debug-daemons-file debug-devel "
        "disable-auto-cleanup disable-hostname-propagation disable-recovery "
        "disable-x display-allocation display-comm display-comm-finalize "
        "display-devel-allocation display-devel-map display-diffable-map "
        "display-map display-topo do-not-launch do-not-resolve "
        "enable-auto-cleanup enable-hostname-propagation enable-recovery "
        "enable-x envall envnone fwd-environment fwd-mpirun-port genvall "
        "genvnone get-stack-traces hetero-nodes hybrid-hosts "
        "index-argv-by-rank info l leave-session-attached "
        "merge-stderr-to-stdout no-aggregate-help no-app-prefix nolocal "
        "nooversubscribe noprefix novm output-proctable oversubscribe p "
        "parsable parseable pernode pmi-port preload-binary prepend-rank "
        "print-all-exitcodes profile q quiet report-bindings "
        "report-child-jobs-separately report-state-on-timeout s "
        "set-cwd-to-session-dir show-progress skip-launch-node soft "
        "stop-in-app stop-in-init stop-on-exec tag-output timestamp-output "
        "tv uniform-nodes use-hwthread-cpus use-regexp V v verbose version "
        "xml",
    .TakeTwo =
        "append-env env genv gmca gomca mca omca pmixmca prepend-env prtemca",
    .Aliases = "n:np c:np H:host hosts:host f:hostfile machinefile:hostfile "
               "N:npernode ppn:npernode perhost:npernode",
    .RunsAnyProgram = true};

// PyTorch 2.16's torch/distributed/run.py and launch.py
const OptionSyntax meshc::TorchrunSyntax{
    .Switches =
        "module no-python run-path standalone use-env virtual-local-rank",
    .TakeOne = "duplicate-stderr-filters duplicate-stdout-filters "
               "event-log-handler exit-barrier-timeout local-addr "
               "local-ranks-filter log-dir log-line-prefix-template logs-specs "
               "master-addr master-port max-restarts monitor-interval nnodes "
               "node-rank nproc-per-node numa-binding print-completion "
               "rdzv-backend rdzv-conf rdzv-endpoint rdzv-id redirects role "
               "shutdown-timeout signals-to-handle start-method tee",
    .Aliases = "m:module r:redirects t:tee"};

// DeepSpeed 0.19's launcher/runner.py
const OptionSyntax meshc::DeepSpeedSyntax{
    .Switches = "bind-cores-to-rank elastic-training force-multi module "
                "no-local-rank no-python no-ssh no-ssh-check quiet save-pid",
    .TakeOne =
        "autotuning bind-core-list enable-each-rank-log exclude hostfile "
        "include launcher launcher-args log-level master-addr master-port "
        "max-elastic-nodes min-elastic-nodes node-rank num-gpus num-nodes "
        "ssh-port venv-script",
    .Aliases =
        "H:hostfile i:include e:exclude q:quiet num-accelerators:num-gpus"};

// Accelerate 1.15's commands/launch.py
const OptionSyntax meshc::AccelerateSyntax{
    .Switches =
        "cpu debug downcast-bf16 dynamo-use-dynamic dynamo-use-fullgraph "
        "dynamo-use-regional-compilation enable-cpu-affinity "
        "fp8-use-autocast-during-eval module multi-gpu no-python "
        "no-tpu-cluster quiet same-network tpu tpu-cluster tpu-use-sudo "
        "use-deepspeed use-fsdp use-megatron-lm use-parallelism-config",
    .Aliases = "m:module q:quiet r:redirects t:tee machine-rank:node-rank "
               "main-process-ip:master-addr "
               "main-process-port:master-port"};

/// Open MPI gives a rank on another host only the variables named with -x.
static void forwardVariables(const LauncherOptions &Options, bool KeepsOthers,
                             Evaluator &Shell, Diagnostics &Found) {
  shell::State &Now = Shell.state();
  llvm::StringSet<> Named;
  for (const Option &Next : Options.all()) {
    if (!isOneOf(Next.Name, "x genv env"))
      continue;
    StringRef Name = Next.Value.str().split('=').first;
    KeepsOthers |= leadingName(Name) != Name;
    Named.insert(Name);
    Now.exportPair(Next.Value);
  }
  if (KeepsOthers)
    return;
  for (const auto &[Name, V] : Now.Variables)
    if (V->IsExported && V->Loc && !Named.contains(Name) &&
        (Name.starts_with("NCCL_") || Name.starts_with("MASTER_") ||
         Name == "CUDA_DEVICE_MAX_CONNECTIONS"))
      Found.push_back(
          {Rule::RequiredEnv,
           Severity::Warning,
           V->Loc,
           formatted("Open MPI does not pass {} to the ranks on other hosts",
                     Name),
           {},
           formatted("give mpirun -x {}", Name)});
}

Step meshc::readMpirun(ArrayRef<Text> &Words, const Allocation &Slurm,
                       Evaluator &Shell, Diagnostics &Found) {
  bool MayBeHydra = !Words.front().str().ends_with("mpirun");
  Words = Words.drop_front();
  LauncherOptions Options(Words, MpiSyntax);
  bool IsOpenMpi =
      llvm::any_of(words("x mca map-by allow-run-as-root"),
                   [&](StringRef Name) { return Options.find(Name); }) ||
      (Options.find("host") && Options.word("host").From.Name == "-H");

  Hosts Listed{Slurm.nodes(), Slurm.options().count("ntasks-per-node")};
  bool NamesHosts = Options.find("host") || Options.find("hostfile");
  if (const Option *List = Options.find("host"))
    Listed =
        countHosts(readHosts(shell::join(shell::split(List->Value, ","), "\n"),
                             provenanceOf(List->Value, "")));
  else if (const Option *File = Options.find("hostfile"))
    Listed = countHosts(readHostFile(File->Value, Shell));

  Step S{.Launcher = Word::fixed("mpirun"),
         .Nodes = Listed.Nodes,
         .Tasks = Options.count("np"),
         .TasksPerNode = Options.count("npernode")};
  Word Mapping = Options.word("map-by"), Ranking = Options.word("rank-by");
  if (StringRef Policy = Mapping.known() ? StringRef(*Mapping) : "";
      Policy.consume_front("ppr:"))
    S.TasksPerNode =
        Policy.contains(":node")
            ? countOf({Policy.split(':').first.str(), Mapping.From})
            : Count::unknown("ranks are counted by a part of the node");
  auto IsByNode = [](StringRef Policy) {
    return Policy.split(':').first == "node";
  };
  S.RoundRobin = (Ranking.unset() ? Mapping : Ranking).map(IsByNode);
  // Hydra deals ranks out in turn to hosts that have no count.
  if (MayBeHydra && !IsOpenMpi && NamesHosts && Listed.Slots.unset() &&
      S.TasksPerNode.unset())
    S.RoundRobin = {true, S.Nodes.From};

  // These lay the ranks out as the file does, whatever else is asked for.
  bool FollowsFile = Options.find("hostfile") &&
                     (Mapping.is("seq") ||
                      (MayBeHydra && !IsOpenMpi && S.TasksPerNode.unset()));
  if (Mapping.is("seq")) {
    S.RoundRobin = {};
    S.TasksPerNode = Listed.Slots.orDefault(1);
  }
  if (FollowsFile && !Listed.Names.known()) {
    Slurm.assumeFilledBy(S);
  } else if (S.TasksPerNode.unset()) {
    S.Slots = NamesHosts && !Options.find("oversubscribe") && IsOpenMpi
                  ? Listed.Slots
                  : Count();
    S.TasksPerNode = S.RoundRobin.is(true) && S.Tasks.known()
                         ? quotientOf(S.Tasks, S.Nodes, "ranks / hosts")
                         : Listed.Slots;
  }
  if (!S.RoundRobin.is(true))
    S.Hosts = Listed.Names;
  if (S.Hosts.known() && !S.TasksPerNode.known() && S.Hosts->totalSlots() > 0)
    S.Tasks.infer(
        Count::derived(S.Hosts->totalSlots(), "the hosts' slots", {S.Hosts}));
  S.Tasks.infer(productOf({S.Nodes, S.TasksPerNode}, "hosts x slots"));
  // Each host is filled before the next gets a rank.
  if (S.Tasks.known() && S.TasksPerNode.exceeds(*S.Tasks))
    S.TasksPerNode = S.Tasks;
  if (Count Used = quotientOf(S.Tasks, S.TasksPerNode, "ranks / slots");
      Used.known() && !Used.exceeds(S.Nodes.Contents.value_or(MaxCount)))
    S.Nodes = S.Nodes.is(*Used) ? S.Nodes : Used;

  S.Cpus = cpusUnderMpirun(Options, IsOpenMpi, S);
  S.Cpus.infer(Slurm.cpusPerNode());
  forwardVariables(Options,
                   !IsOpenMpi || Slurm.isRequested() || !S.Nodes.exceeds(1) ||
                       !Options.gaps().empty(),
                   Shell, Found);
  for (StringRef Name : words("OMPI_COMM_WORLD_RANK PMI_RANK"))
    exportRunTimeValue(Shell, Name, tags::Rank);
  for (StringRef Name : words("OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID"))
    exportRunTimeValue(Shell, Name, tags::LocalRank);
  for (StringRef Name : words("OMPI_COMM_WORLD_SIZE PMI_SIZE"))
    exportCount(Shell, Name, S.Tasks);
  return S;
}

static void readNodeRank(const LauncherOptions &Options, const Step &InStep,
                         Agent &A, Diagnostics &Found) {
  Word Rank = Options.word("node-rank");
  A.NodeRank = countOf(Rank, 0);
  A.FirstNodeRank = {std::nullopt, Rank.known() ? Provenance() : Rank.From};
  const Option *Given = Options.find("node-rank");
  if (Given && Given->Value.hasTag(tags::BatchRank))
    A.NodeRankExpandedBeforeLaunch = {true, Rank.From};
  if (const shell::Uncertainty *Index =
          Given ? indexIn(Given->Value) : nullptr) {
    bool IsLocal = Index->Tag == tags::LocalRank;
    Count First{Index->CountsFrom,
                {Origin::Written, Rank.From.Name, "", Given->Loc}};
    if (!IsLocal || InStep.TasksPerNode.is(1))
      (IsLocal ? A.NodeRank : A.FirstNodeRank) = First;
    // $SLURM_NODEID counts in Slurm's own order, not in a host file's.
    if (Index->Tag == tags::Rank && InStep.TasksPerNode.is(1))
      A.Hosts = InStep.Hosts;
  }
  if (Rank.known() && !A.NodeRank.known())
    Found.push_back(
        {Rule::NodeRank,
         Severity::Error,
         Rank.From.Loc,
         formatted("the node rank is '{}', not a number", Rank),
         {},
         StringRef(*Rank).contains('$')
             ? "no shell expands it on the nodes; run the command with bash -c"
             : ""});
}

static void readMeetingPoint(const LauncherOptions &Options, Agent &A) {
  if (const Option *Given = Options.find(
          Options.find("rdzv-endpoint") ? "rdzv-endpoint" : "master-addr"))
    A.MasterIsAHost = namesAHost(Given->Value, Given->Loc);
  for (StringRef Name :
       words(Options.find("rdzv-endpoint") ? "rdzv-endpoint rdzv-id"
                                           : "master-addr master-port"))
    if (const Option *Given = Options.find(Name);
        Given && (Given->Value.hasTag(tags::OwnHost) ||
                  Given->Value.hasTag(tags::TaskRandom)))
      A.MeetingPointVaries = {
          true, {Origin::Written, "--" + Name.str(), "", Given->Loc}};
}

// PyTorch's torch/distributed/run.py
Agent meshc::readTorchrun(ArrayRef<Text> &Words, const Step &InStep,
                          Evaluator &Shell, Diagnostics &Found) {
  LauncherOptions Options(Words, TorchrunSyntax), Defaults;
  Options.reportMisspelt(
      "torchrun",
      "nnodes nproc-per-node node-rank master-addr master-port rdzv-backend "
      "rdzv-endpoint rdzv-id rdzv-conf max-restarts standalone",
      Found);
  for (const auto &[Name, V] : Shell.state().Variables)
    if (Name.starts_with("PET_") && V->IsExported)
      Defaults.add(
          {hyphenated(StringRef(Name).substr(4).lower()), V->Loc, V->scalar()});
  Options.inherit(Defaults);

  // An elastic job takes a range of nodes.
  Word Nodes = Options.word("nnodes").map([](StringRef Range) {
    return (Range.split(':').first == Range.split(':').second
                ? Range.split(':').first
                : Range)
        .str();
  });
  Word Workers = Options.word("nproc-per-node");
  Agent A{.Launcher = Word::fixed("torchrun"),
          .Nodes = countOf(Nodes).orDefault(1),
          .Workers = countOf(Workers).orDefault(1)};
  if (Workers.is("gpu") || Workers.is("auto"))
    A.Workers = {};
  A.IsStandalone = Options.word("standalone")
                       .map([](StringRef) { return true; })
                       .orDefault(false);
  A.NeedsNodeRank =
      Options.word("rdzv-backend")
          .orDefault("static")
          .map([](StringRef Backend) { return Backend == "static"; });
  readNodeRank(Options, InStep, A, Found);
  // The other backends ignore the node rank.
  if (A.NeedsNodeRank.is(false)) {
    A.Hosts = InStep.Hosts;
    A.SortsHostsByName = Flag::fixed(Options.word("rdzv-backend").is("c10d") &&
                                     Options.word("local-addr").unset());
  }

  A.Master = Options.word("rdzv-endpoint");
  if (A.Master.unset() && A.NeedsNodeRank.is(true))
    A.Master = Options.word("master-addr");
  readMeetingPoint(Options, A);
  if (const Option *Given = Options.find("nnodes");
      Given && Given->Value.hasTag(tags::NoTasks))
    Found.push_back({Rule::ProcessCount,
                     Severity::Warning,
                     Given->Loc,
                     "$SLURM_NTASKS is not set, because the job asks for no "
                     "number of tasks",
                     {},
                     "use $SLURM_NNODES"});
  return A;
}

/// Reads "a:0,1@b:0,1".
static Hosts readInclusion(const Word &Filter) {
  if (!Filter.known())
    return {Count::unknown(Filter.From.Reason),
            Count::unknown(Filter.From.Reason)};
  std::vector<int64_t> Slots;
  for (StringRef Host : llvm::split(*Filter, '@'))
    Slots.push_back(Host.contains(':') ? llvm::count(Host, ',') + 1 : 0);
  return {{Slots.size(), Filter.From},
          llvm::all_equal(Slots) && Slots[0] > 0
              ? Count{Slots[0], Filter.From}
              : Count::unknown("the slots are not all listed")};
}

// DeepSpeed's launcher/runner.py
Agent meshc::readDeepSpeed(ArrayRef<Text> &Words, const Allocation &Slurm,
                           Evaluator &Shell) {
  LauncherOptions Options(Words, DeepSpeedSyntax);
  Hosts Listed;
  if (Options.find("include"))
    Listed = readInclusion(Options.word("include"));
  else if (Options.find("exclude"))
    Listed = {Count::unknown("some GPUs are excluded"),
              Count::unknown("some GPUs are excluded")};
  else if (const Option *File = Options.find("hostfile"))
    Listed = countHosts(readHostFile(File->Value, Shell));
  else if (Slurm.nodes().is(1))
    Listed.Nodes = Slurm.nodes();
  else if (Options.find("num-gpus"))
    Listed.Nodes = Count::assumed(
        1,
        "that there is no /job/hostfile, so that deepspeed stays on one node");
  else
    Listed.Nodes = Count::unknown(
        "deepspeed takes its nodes from /job/hostfile (--nodes)");

  Count Nodes = Options.count("num-nodes"), Workers = Options.count("num-gpus");
  return {.Launcher = Word::fixed("deepspeed"),
          .Nodes = Nodes.unset() ? Listed.Nodes : Nodes,
          .Workers = Workers.unset() ? Listed.Slots : Workers,
          .Hosts = Listed.Names,
          .StartsOtherNodes = Flag::fixed(true)};
}

Agent meshc::readAccelerate(ArrayRef<Text> &Words, const Step &InStep,
                            Diagnostics &Found) {
  LauncherOptions Options(Words, AccelerateSyntax);
  Agent A{.Launcher = Word::fixed("accelerate")};
  readNodeRank(Options, InStep, A, Found);
  A.Master = Options.word("master-addr");
  readMeetingPoint(Options, A);
  return A;
}

Agent meshc::readDeepy(ArrayRef<Text> Command, const Allocation &Slurm,
                       Evaluator &Shell) {
  std::vector<Text> Options;
  if (const shell::Variable *File = Shell.state().find("DLTS_HOSTFILE"))
    Options = {Text("--hostfile", {}), File->scalar()};
  for (size_t I = 0; I + 1 < Command.size(); ++I)
    if (Command[I].str() == "-H" || Command[I].str() == "--hostfile")
      Options = {Command[I], Command[I + 1]};
  ArrayRef<Text> Words = Options;
  return readDeepSpeed(Words, Slurm, Shell);
}
