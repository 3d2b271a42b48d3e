//===- Ranks.cpp - The ranks that a launch makes --------------------------===//

#include "Frontend/Script/Ranks.h"

#include "Analysis/Merge.h"
#include "Analysis/Placement.h"
#include "Launch/Hosts.h"
#include "Support/Arithmetic.h"

using namespace meshc;

/// Whether a job records the variable \p Name. Any other may be a secret.
static bool isOfInterest(StringRef Name) {
  return Name.starts_with("NC") || Name.starts_with("TORCH_NCCL") ||
         isOneOf(Name, "CUDA_DEVICE_MAX_CONNECTIONS CUDA_VISIBLE_DEVICES RANK "
                       "LOCAL_RANK WORLD_SIZE "
                       "MASTER_ADDR MASTER_PORT FI_CXI_RDZV_PROTO FI_PROVIDER "
                       "FI_EFA_USE_DEVICE_RDMA RDMAV_FORK_SAFE");
}

/// Whether \p Test may hold in some tasks and not in others. It may look at the
/// rank itself, or at a role that was chosen by it.
static bool sortsTasks(const shell::Condition &Test) {
  for (const shell::Uncertainty *Why = Test.Why; Why; Why = Why->ChosenBy)
    if (tags::differsByTask(Why->Tag))
      return true;
  return false;
}

Launch meshc::describeLaunch(const Allocation &Resources, const Step &InStep,
                             const Agent &ByAgent, const shell::State &Shell,
                             Diagnostics &Found) {
  Launch L{.IsScripted = Flag::fixed(true), .Step = InStep, .Agent = ByAgent};
  L.Scheduler = Resources.Kind;
  L.HasDefaultSharedMemory = Resources.HasDefaultSharedMemory;
  L.AllocatedNodes = Resources.Nodes;
  L.Step.Cpus.infer(Resources.CpusPerNode);
  L.AllocatedGpus = Resources.GpusOutsideSteps;
  if (InStep.Launcher.is("srun"))
    L.AllocatedGpus =
        InStep.GpusPerNode.known() ? InStep.GpusPerNode : Resources.GpusPerNode;
  else if (InStep.GpusPerNode.known())
    L.AllocatedGpus = InStep.GpusPerNode;
  // The step knows which components of a heterogeneous job it runs on.
  if (InStep.Launcher.is("srun") && !Resources.OtherComponents.empty()) {
    L.AllocatedNodes = Count::unknown("the job is heterogeneous");
    L.AllocatedGpus = InStep.GpusPerNode;
    L.Step.Cpus = InStep.Cpus;
  }
  L.EnvIsWhole = Flag::fixed(
      !Shell.HasHiddenSettings && !InStep.InContainer.is(true) &&
      !Resources.HasImage && ByAgent.Launcher.From.Kind != Origin::Unknown);

  for (const auto &[Name, V] : Shell.Variables) {
    if (!isOfInterest(Name) || V->Items.empty())
      continue;
    if (V->IsExported)
      L.Env[Name] = wordOf(V->scalar(), Name, V->Loc);
    else if (V->Loc && Name.starts_with("NCCL_") && V->scalar().known())
      Found.push_back(
          {Rule::NcclEnv, Severity::Remark, V->Loc,
           formatted("{} is set but not exported, so NCCL does not see it",
                     Name)});
  }
  auto HasTag = [&](StringRef Name, StringRef Tag) {
    const shell::Variable *V = Shell.findExported(Name);
    return V && V->scalar().hasTag(Tag)
               ? Flag{true, {Origin::Written, Name.str(), "", V->Loc}}
               : Flag();
  };
  L.RankExpandedBeforeLaunch = HasTag("RANK", tags::BatchRank);
  L.PicksGpuByLocalRank = HasTag("LOCAL_RANK", tags::LocalRank);
  // With a name, a note would quote the place: "LOCAL_RANK is LOCAL_RANK".
  L.PicksGpuByLocalRank.From.Name = {};
  for (auto [Name, Wrong] :
       {std::pair{"RANK", tags::LocalRank}, {"LOCAL_RANK", tags::Rank}})
    if (Flag Has = HasTag(Name, Wrong);
        Has.known() && indexIn(Shell.find(Name)->scalar()))
      L.SwapsRanks = Has;
  if (const shell::Variable *Master = Shell.find("MASTER_ADDR");
      Master && !ByAgent.Launcher.known()) {
    L.Agent.MeetingPointVaries = HasTag("MASTER_ADDR", tags::OwnHost);
    readMasterHost(Master->scalar(), Master->Loc, L.Agent);
  }
  if (llvm::any_of(Shell.Conditions, sortsTasks)) {
    L.Step.Tasks = L.Step.TasksPerNode =
        Count::unknown("only some of the tasks start the program");
    L.Step.InBackground = Flag::fixed(true);
  }
  return L;
}

/// Gives \p On the hosts of \p Listed that it uses.
static void nameHosts(const Value<HostList> &Listed, Cluster &On) {
  if (!Listed.known())
    return;
  if (On.Nodes.known() && On.GpusPerNode.known() && *On.Nodes <= Listed->size())
    On.Hosts = {Listed->takeFront(*On.Nodes).withoutSlots(), Listed.From};
  else if (On.WorldSize.known() && *On.WorldSize <= Listed->totalSlots())
    On = {.Hosts = {Listed->takeSlots(*On.WorldSize), Listed.From}};
  else if (On.Nodes.is(Listed->size()) && Listed->totalSlots() > 0)
    On = {.Hosts = Listed};
}

Cluster meshc::placeRanks(const Launch &L) {
  const Step &S = L.Step;
  const Agent &A = L.Agent;
  Cluster On;
  if (A.Launcher.known()) {
    On.Nodes = A.Nodes;
    On.GpusPerNode = A.Workers.unset() ? visibleGpus(L) : A.Workers;
    // Several agents on a host are fine if each is counted as a node.
    if (S.TasksPerNode.exceeds(1) && S.Tasks.known() && A.Nodes.is(*S.Tasks)) {
      On.Nodes = S.Nodes;
      On.GpusPerNode = productOf({S.TasksPerNode, On.GpusPerNode},
                                 "tasks per node x workers");
    }
  } else if (!A.Launcher.unset()) {
    On.Nodes = S.Nodes;
    On.GpusPerNode.From.Reason = A.Launcher.From.Reason;
  } else if (S.Launcher.known()) {
    On.Nodes = S.Nodes;
    On.GpusPerNode = S.TasksPerNode;
    if (Count Whole = productOf({S.Nodes, S.TasksPerNode}, "");
        S.Tasks.known() && !Whole.is(*S.Tasks))
      On = {.WorldSize = S.Tasks};
  } else if (!L.variable("WORLD_SIZE").unset()) {
    On.WorldSize = countOf(L.variable("WORLD_SIZE"));
  } else {
    On.Nodes.From.Reason = "no launcher in this script starts the ranks "
                           "(--nodes, --gpus-per-node)";
  }

  nameHosts(A.Launcher.unset() ? S.Hosts : A.Hosts, On);

  // What the script leaves to the machine, an option or meshc.toml may supply.
  for (Count *Size : {&On.Nodes, &On.GpusPerNode, &On.WorldSize})
    if (!Size->known())
      Size->From.Kind = Origin::Unset;
  if (On.GpusPerNode.exceeds(MaxDomainSize))
    On.GpusPerNode = Count::unknown(
        formatted("a node has more than {} ranks", MaxDomainSize));
  return On;
}

Cluster meshc::narrowToAllocation(const Cluster &Site, const Launch &L) {
  auto Replace = [](const Count &Usual, const Count &Asked, StringRef What) {
    if (!Usual.known() || !Asked.known() || Asked.From.isAssumed() ||
        *Asked == *Usual)
      return Count();
    return Count{
        *Asked,
        {Origin::Assumed, "",
         formatted("that the job uses all the {} that it asks for", What),
         Asked.From.Loc}};
  };
  if (!L.IsScripted.is(true))
    return Site;
  return mergeOver(
      Site,
      {.Nodes = Replace(Site.Nodes, L.AllocatedNodes, "nodes"),
       .GpusPerNode = Replace(Site.GpusPerNode, L.AllocatedGpus, "GPUs")});
}
