//===- Torchrun.cpp - torchrun, and the agents built on it ----------------===//

#include "Launch/Hosts.h"
#include "Launch/Launcher.h"
#include "Support/Blank.h"

using namespace meshc;
using Option = LauncherOptions::Option;

// PyTorch 2.16's torch/distributed/run.py and launch.py
static constexpr OptionSyntax TorchrunSyntax{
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

// Accelerate 1.15's commands/launch.py
static constexpr OptionSyntax AccelerateSyntax{
    .Switches =
        "cpu debug downcast-bf16 dynamo-use-dynamic dynamo-use-fullgraph "
        "dynamo-use-regional-compilation enable-cpu-affinity "
        "fp8-use-autocast-during-eval module multi-gpu no-python "
        "no-tpu-cluster quiet same-network tpu tpu-cluster tpu-use-sudo "
        "use-deepspeed use-fsdp use-megatron-lm use-parallelism-config",
    .Aliases = "m:module q:quiet r:redirects t:tee machine-rank:node-rank "
               "main-process-ip:master-addr "
               "main-process-port:master-port"};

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
    if (Index->Tag == tags::IndexInGroup)
      A.NodeRankRepeats = {true, First.From};
    // $SLURM_NODEID counts in Slurm's own order, not in a host file's.
    if (Index->Tag == tags::Rank && InStep.TasksPerNode.is(1))
      A.Hosts = InStep.Hosts;
  }
  // `RANK=` is a blank too.
  if (Rank.known() && !Rank.is("") && !A.NodeRank.known() &&
      !isBlank(*Rank, Rank.From.Loc))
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
    readMasterHost(Given->Value, Given->Loc, A);
  for (StringRef Name :
       words(Options.find("rdzv-endpoint") ? "rdzv-endpoint rdzv-id"
                                           : "master-addr master-port"))
    if (const Option *Given = Options.find(Name);
        Given && (Given->Value.hasTag(tags::OwnHost) ||
                  Given->Value.hasTag(tags::TaskRandom)))
      A.MeetingPointVaries = {
          true, {Origin::Written, "--" + Name.str(), "", Given->Loc}};
}

/// PET_NNODES and the like are the defaults of the options, where 0 turns a
/// switch off.
static LauncherOptions optionsFromVariables(const shell::State &Shell) {
  LauncherOptions Defaults;
  for (const auto &[Name, V] : Shell.Variables) {
    if (!Name.starts_with("PET_") || !V->IsExported || V->Items.empty())
      continue;
    std::string Setting = hyphenated(StringRef(Name).substr(4).lower());
    bool IsOff =
        isOneOf(Setting, TorchrunSyntax.Switches) && V->scalar().str() == "0";
    if (!IsOff && !V->scalar().empty())
      Defaults.add({Setting, V->Loc, V->scalar()});
  }
  return Defaults;
}

/// Whether the script's own arguments are expanded after \p From and before
/// \p To.
static bool passesArgumentsBetween(const Location &From, const Location &To) {
  return From.File == To.File &&
         llvm::any_of(words("$@ $* ${@ ${*"), [&](StringRef All) {
           return To.File->text().slice(From.Begin, To.Begin).contains(All);
         });
}

// PyTorch's torch/distributed/run.py
static Agent readTorchrun(LauncherCall &Call) {
  auto &[Loc, Options, InStep, Resources, Shell, Found, IsOnePart] = Call;
  Diagnostics Misspelt;
  Options.reportMisspelt(
      "torchrun", TorchrunSyntax,
      "nnodes nproc-per-node node-rank master-addr master-port rdzv-backend "
      "rdzv-endpoint rdzv-id rdzv-conf max-restarts standalone",
      Misspelt);
  // A program that "$@" gives is not seen, and its flags then seem torchrun's.
  for (Diagnostic &D : Misspelt)
    if (Options.precedeCommand() || !passesArgumentsBetween(Loc, D.Loc))
      Found.push_back(std::move(D));
  Options.inherit(optionsFromVariables(Shell.state()));
  Resources.reportUnsetVariables(Options, Shell.state(), Found);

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
  return A;
}

// PyTorch's torch/distributed/launch.py
static Agent readLaunchModule(LauncherCall &Call) {
  Agent A = readTorchrun(Call);
  if (!Call.Options.find("use-env"))
    A.RankFlag = Word::assumed(
        "--local-rank", "PyTorch 2 or later; PyTorch 1 passed --local_rank");
  return A;
}

/// Reads only what differs from node to node. Its config gives the rest.
static Agent readAccelerate(LauncherCall &Call) {
  Agent A{.Launcher = Word::fixed("accelerate")};
  Call.Resources.reportUnsetVariables(Call.Options, Call.Shell.state(),
                                      Call.Found);
  readNodeRank(Call.Options, Call.InStep, A, Call.Found);
  A.Master = Call.Options.word("master-addr");
  readMeetingPoint(Call.Options, A);
  return A;
}

// torchrun_jsc is torchrun, mended for nodes that have several host names.
const Launcher launchers::Torchrun{
    .Name = "torchrun",
    .Programs = "torchrun torch.distributed.run torchrun_jsc",
    .Syntax = TorchrunSyntax,
    .ReadAgent = readTorchrun};

const Launcher launchers::TorchLaunch{.Name = "torchrun",
                                      .Programs = "torch.distributed.launch",
                                      .Syntax = TorchrunSyntax,
                                      .ReadAgent = readLaunchModule};

const Launcher launchers::FaultTolerantTorchrun{.Name = "ft_launcher",
                                                .Programs = "ft_launcher",
                                                .Syntax = TorchrunSyntax,
                                                .ReadAgent = readTorchrun};

const Launcher launchers::Accelerate{
    .Name = "accelerate",
    .Programs = "accelerate accelerate.commands.accelerate_cli",
    .Verb = "launch",
    .Syntax = AccelerateSyntax,
    .ReadAgent = readAccelerate};

const Launcher launchers::AccelerateLaunch{
    .Name = "accelerate",
    .Programs = "accelerate-launch accelerate.commands.launch",
    .Syntax = AccelerateSyntax,
    .ReadAgent = readAccelerate};
