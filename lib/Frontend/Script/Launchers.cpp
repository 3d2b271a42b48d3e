//===- Launchers.cpp - mpirun, torchrun and deepspeed ---------------------===//

#include "Frontend/Script/Launchers.h"

#include "Frontend/Script/Exports.h"
#include "Frontend/Script/Hosts.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;
using Option = LauncherOptions::Option;

const OptionSyntax meshc::MpiSyntax{
    .Switches = "allow-run-as-root oversubscribe nooversubscribe tag-output "
                "timestamp-output report-bindings display-map "
                "display-allocation merge-stderr-to-stdout use-hwthread-cpus "
                "bynode pernode nolocal verbose v q quiet l "
                "prepend-rank genvall envall genvnone envnone",
    .Aliases = "n:np c:np H:host hosts:host f:hostfile machinefile:hostfile "
               "N:npernode ppn:npernode perhost:npernode",
    .TakeTwo = "mca gmca prtemca genv env",
    .RunsAnyProgram = true};

const OptionSyntax meshc::TorchrunSyntax{
    .Switches =
        "standalone m module no-python run-path use-env virtual-local-rank",
    .Aliases = "nproc:nproc-per-node nnode:nnodes"};

const OptionSyntax meshc::DeepSpeedSyntax{
    .Switches = "no-ssh no-ssh-check no-local-rank no-python module "
                "force-multi save-pid elastic-training bind-cores-to-rank",
    .Aliases = "H:hostfile i:include e:exclude num-accelerators:num-gpus"};

const OptionSyntax meshc::AccelerateSyntax{
    .Switches = "quiet q cpu multi-gpu tpu enable-cpu-affinity debug m module "
                "no-python same-network downcast-bf16 use-deepspeed use-fsdp "
                "use-parallelism-config use-megatron-lm dynamo-use-fullgraph "
                "dynamo-use-dynamic dynamo-use-regional-compilation",
    .Aliases = "machine-rank:node-rank main-process-ip:master-addr "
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

  forwardVariables(Options,
                   !IsOpenMpi || Slurm.isRequested() || !S.Nodes.exceeds(1) ||
                       Options.hasGaps(),
                   Shell, Found);
  for (StringRef Name : words("OMPI_COMM_WORLD_RANK PMI_RANK"))
    exportRunTimeValue(Shell, Name, tags::Rank);
  for (StringRef Name : words("OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID"))
    exportRunTimeValue(Shell, Name, tags::LocalRank);
  for (StringRef Name : words("OMPI_COMM_WORLD_SIZE PMI_SIZE"))
    exportCount(Shell, Name, S.Tasks);
  return S;
}

static void readNodeRank(const LauncherOptions &Options, const Step &Within,
                         Agent &A, Diagnostics &Found) {
  Word Rank = Options.word("node-rank");
  A.NodeRank = countOf(Rank, 0);
  A.FirstNodeRank = {std::nullopt, Rank.known() ? Provenance() : Rank.From};
  const Option *Given = Options.find("node-rank");
  if (Given && Given->Value.hasTag(tags::BatchRank))
    A.NodeRankIsBatchShells = {true, Rank.From};
  if (const shell::Trait *Index = Given ? indexIn(Given->Value) : nullptr) {
    bool IsLocal = Index->Tag == tags::LocalRank;
    Count First{Index->CountsFrom,
                {Origin::Written, Rank.From.Name, "", Given->Loc}};
    if (!IsLocal || Within.TasksPerNode.is(1))
      (IsLocal ? A.NodeRank : A.FirstNodeRank) = First;
    // $SLURM_NODEID counts in Slurm's own order, not in a host file's.
    if (Index->Tag == tags::Rank && Within.TasksPerNode.is(1))
      A.Hosts = Within.Hosts;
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
Agent meshc::readTorchrun(ArrayRef<Text> &Words, const Step &Within,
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
  readNodeRank(Options, Within, A, Found);
  // The other backends ignore the node rank.
  if (A.NeedsNodeRank.is(false)) {
    A.Hosts = Within.Hosts;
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

Agent meshc::readAccelerate(ArrayRef<Text> &Words, const Step &Within,
                            Diagnostics &Found) {
  LauncherOptions Options(Words, AccelerateSyntax);
  Agent A{.Launcher = Word::fixed("accelerate")};
  readNodeRank(Options, Within, A, Found);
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
