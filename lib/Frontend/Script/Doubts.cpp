//===- Doubts.cpp - What a launch's surroundings call into question -------===//

#include "Frontend/Script/Doubts.h"

#include "Launch/LauncherOptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace meshc;

static bool isOneNodeByHand(const Launched &Start) {
  return Start.Launch.Step.Launcher.unset() &&
         Start.Launch.Agent.Nodes.exceeds(1);
}

/// Whether the launch is given fewer devices than most machines have.
static bool picksDevices(const shell::State &Shell) {
  constexpr size_t Usual = 8;
  for (const auto &[Name, V] : Shell.Variables)
    if (Name.ends_with("_VISIBLE_DEVICES") && V->IsExported &&
        V->scalar().str().count(',') + 1 < Usual)
      return true;
  return false;
}

void meshc::doubtSeparateHosts(llvm::MutableArrayRef<Launched> All) {
  constexpr StringLiteral Apart = "that each node is a machine of its own";
  auto Parts = llvm::make_filter_range(All, isOneNodeByHand);
  bool RunTogether = llvm::hasNItemsOrMore(Parts, 2) &&
                     llvm::any_of(Parts, std::mem_fn(&Launched::InBackground));
  for (Launched &Each : Parts) {
    Launch &L = Each.Launch;
    Word &Master = L.Agent.Master;
    bool IsLocal = Master.unset() || (Master.known() && isLoopback(*Master));
    if (!IsLocal ||
        !(RunTogether || (Master.known() && picksDevices(Each.Shell))))
      continue;
    Master = Master.orDefault("localhost").guessing(Apart);
    if (auto Found = L.Env.find("NCCL_SOCKET_IFNAME"); Found != L.Env.end())
      Found->second = Found->second.guessing(Apart);
  }
}

void meshc::doubtSpareHosts(llvm::MutableArrayRef<Launched> All) {
  for (auto [Before, Each] :
       llvm::zip(All, llvm::drop_begin(All, !All.empty())))
    if (Count &Rank = Each.Launch.Agent.NodeRank;
        Each.Loc == Before.Loc && isOneNodeByHand(Each) &&
        !Each.Shell.Conditions.empty() &&
        Rank.exceeds(*Each.Launch.Agent.Nodes - 1))
      Rank = Rank.guessing("that the script runs on this host of its list");
}

void meshc::doubtEqualNodes(const Launched &Start, Cluster &Placed) {
  const shell::Variable *V = Start.Shell.find("WORLD_SIZE");
  if (!V || V->Items.empty() || !isOneNodeByHand(Start) ||
      !Placed.Nodes.known() || !Placed.GpusPerNode.known())
    return;
  // Every other node has a rank too. Some platforms count nodes in it.
  Count World = countOf(wordOf(V->scalar(), "WORLD_SIZE", V->Loc));
  if (World.exceeds(*Placed.GpusPerNode) && !World.is(*Placed.Nodes) &&
      !productOf({Placed.Nodes, Placed.GpusPerNode}, "").is(*World))
    Placed.GpusPerNode = Placed.GpusPerNode.guessing(formatted(
        "that every node starts as many ranks, though WORLD_SIZE is {}",
        World));
}

/// Under MPI, DeepSpeed replaces the master's address with that of rank 0,
/// unless the script has set the ranks up itself (comm.py: mpi_discovery).
static void allowForMpiDiscovery(Launch &L) {
  auto Master = L.Env.find("MASTER_ADDR");
  if (Master != L.Env.end() && !L.Agent.Launcher.known() &&
      isOneOf(toText(L.Step.Launcher), "mpirun mpiexec") &&
      L.variable("RANK").unset())
    Master->second = Master->second.guessing(
        "that DeepSpeed does not ask MPI for the master");
}

/// The variables that lines of \p Program assign, or give a default.
static llvm::StringSet<> variablesSetBy(StringRef Program) {
  llvm::StringSet<> Names;
  for (size_t At = Program.find("os.environ"); At != StringRef::npos;
       At = Program.find("os.environ", Program.find('\n', At))) {
    StringRef Line =
        Program.substr(Program.rfind('\n', At) + 1).split('\n').first.ltrim();
    bool IsDefault = Line.consume_front("os.environ.setdefault(");
    if (!IsDefault && !Line.consume_front("os.environ["))
      continue;
    StringRef Name =
        Line.substr(1).take_until([](char C) { return C == '"' || C == '\''; });
    if (IsDefault ? Name == MaxConnections
                  : Line.split(']').second.ltrim().starts_with("="))
      Names.insert(Name);
  }
  return Names;
}

/// Whether the ranks use Gloo, under which they may share a GPU or do without.
static bool avoidsNccl(const Invocation &Call, StringRef Program) {
  return llvm::any_of(Call.Arguments,
                      [](const Argument &A) {
                        return A.Text == "gloo" || A.Text.ends_with("=gloo");
                      }) ||
         (Program.contains("gloo") && !Program.contains("new_group(") &&
          !Program.contains_insensitive("nccl"));
}

void meshc::allowForProgram(const Invocation &Call, StringRef Program,
                            Launch &L) {
  llvm::StringSet<> Set = variablesSetBy(Program);
  for (StringRef Name : Set.keys())
    if (L.Env.contains(Name.str()) || Name == MaxConnections)
      L.Env[Name.str()] = Word::unknown(formatted("the program sets {}", Name));
  if (Set.contains("MASTER_ADDR") && !L.Agent.Launcher.known())
    L.Agent.MeetingPointVaries = L.Agent.MasterIsAHost = {};
  if (Call.hasFlag("--deepspeed --deepspeed_config"))
    allowForMpiDiscovery(L);
  if (Set.contains("RANK") ||
      (Program.contains("SLURM_PROCID") && !Program.contains("\"RANK\"") &&
       !Program.contains("'RANK'")))
    L.RankExpandedBeforeLaunch = {};
  if (Program.contains("device_count(") || Program.contains("cuda:0"))
    L.PicksGpuByLocalRank = L.PicksGpuByLocalRank.guessing(
        "that the program picks its GPU by LOCAL_RANK");

  if (!avoidsNccl(Call, Program))
    return;
  constexpr StringLiteral Needed = "that each rank needs a GPU, even with Gloo";
  L.AllocatedGpus = L.AllocatedGpus.guessing(Needed);
  if (auto Found = L.Env.find("CUDA_VISIBLE_DEVICES"); Found != L.Env.end())
    Found->second = Found->second.guessing(Needed);
}
