//===- Ray.cpp - What Ray requires of a driver ----------------------------===//

#include "Engines/Ray.h"

#include "Analysis/Infer.h"
#include "Support/Arithmetic.h"
#include "Support/Blank.h"

#include <map>
#include <numeric>

using namespace meshc;

static bool leavesNodesOpen(const Cluster &On) {
  return On.Nodes.From.Kind == Origin::Unknown || On.Nodes.From.IsGuess;
}

Count ray::sureRanks(const Role &R) {
  return leavesNodesOpen(R.Cluster) ? R.Cluster.GpusPerNode
                                    : R.Cluster.WorldSize;
}

Count ray::sureReplicas(const Role &R) {
  if (!leavesNodesOpen(R.Cluster))
    return batchReplicas(R);
  const Count &Gpus = R.Cluster.GpusPerNode;
  Count Replica = degreeProduct(R, {Axis::Pp, Axis::Cp, Axis::Tp});
  if (!Gpus.known() || !Replica.known())
    return batchReplicas(R);
  return Count::derived(*Gpus / std::gcd(*Gpus, *Replica), "dp",
                        {Gpus, Replica});
}

/// For each pool, the role that takes the most GPUs of those whose size is
/// known.
static std::vector<const Role *> largestRoles(const Job &J) {
  std::map<unsigned, const Role *> ByPool;
  for (const Role &R : J.Roles)
    if (const Count &Size = R.Cluster.WorldSize; Size.known())
      if (const Role *&Largest = ByPool[R.Pool];
          !Largest || Size.exceeds(*Largest->Cluster.WorldSize))
        Largest = &R;
  auto Roles = llvm::make_second_range(ByPool);
  return {Roles.begin(), Roles.end()};
}

static void checkPools(Checker &C) {
  const RayCluster &Ray = C.job().Launch.Ray;
  Count Available = productOf({Ray.Nodes, Ray.GpusPerNode}, "");
  if (!Available.known()) {
    C.skip(Lack::Other, "the size of the Ray cluster is not given (--nodes "
                        "and --gpus-per-node)");
    return;
  }
  int64_t Needed = 0;
  std::vector<std::string> Terms;
  std::vector<Operand> Operands;
  for (const Role *R : largestRoles(C.job())) {
    const Count &Size = R->Cluster.WorldSize;
    Needed += std::min(*Size, MaxCount);
    Terms.push_back(formatted("{} for the {}", Size, R->Name));
    Operands.push_back(Size);
  }
  Operands.push_back(Available);
  if (Needed <= *Available)
    return;
  C.error(formatted("the job needs {}{}, but Ray has {} ({} x {}), so it {}",
                    counted(Needed, "GPU"),
                    Terms.size() > 1 ? " (" + listing(Terms) + ")" : "",
                    Available, counted(*Ray.Nodes, "node"),
                    counted(*Ray.GpusPerNode, "GPU"),
                    C.role().isOn(ray::key::CountsGpus) ? "stops at start-up"
                                                        : "waits for ever"),
          Operands);
}

static void checkDrivers(Checker &C) {
  const Launch &L = C.job().Launch;
  bool ByAgent = L.Agent.Workers.exceeds(1);
  if (const Count &Copies = ByAgent ? L.Agent.Workers : L.Step.Tasks;
      Copies.exceeds(1))
    C.warning(formatted("{} starts the driver {} times, and each trains a "
                        "model of its own",
                        ByAgent ? L.Agent.Launcher : L.Step.Launcher, Copies),
              {Copies})
        .Help = "start Ray on every node, and the driver on one";
}

static void checkWholeNodes(Checker &C) {
  const Count &Largest = C.job().Launch.Ray.GpusPerNode;
  if (!C.role().isOn(ray::key::NeedsWholeNodes) || !Largest.known())
    return;
  for (const Role &R : C.job().Roles)
    if (const Count &Wanted = R.Cluster.GpusPerNode; Wanted.exceeds(*Largest)) {
      C.error(formatted("the {} needs {} GPUs on one host, but Ray's hosts "
                        "have {}, so it never starts",
                        R.Name, Wanted, Largest),
              {Wanted, Largest});
      return;
    }
}

static void checkRayCpus(Checker &C) {
  const Role &R = C.role();
  const Count &Started = C.job().Launch.Ray.CpusPerNode,
              &Cpus = Started.unset() ? R.Extras[ray::key::OwnCpus] : Started,
              &Gpus = R.Cluster.GpusPerNode;
  // Every release needs one CPU for each GPU, whatever this one is taken to
  // need.
  Count Each = R.Extras[ray::key::CpusPerGpu];
  if (Each.From.IsGuess && Cpus.known() && Gpus.exceeds(*Cpus))
    Each = Count::fixed(1);
  Count Needed = productOf({R.Cluster.GpusPerNode, Each}, "");
  if (R.isOn(ray::key::NeedsWholeNodes) && Cpus.known() &&
      Needed.exceeds(*Cpus))
    C.error(formatted("Ray has {} on a node, but {} reserves {} with each of "
                      "its {} GPUs, so the job waits for ever",
                      counted(*Cpus, "CPU"), C.job().Framework.Name, Each,
                      R.Cluster.GpusPerNode),
            {Cpus, Needed})
        .Help = formatted("give Ray more than {} CPUs", Needed);
}

static bool isWrittenRelative(const Word &Path) {
  if (!Path.known() ||
      isBlank(StringRef(*Path).split('/').first, Path.From.Loc))
    return false;
  // `$PWD/out` is relative too as meshc evaluates it, but not as it is written.
  StringRef Text = *Path,
            Written = Path.From.Loc ? Path.From.Loc.text().trim("\"'") : Text;
  return !Written.empty() && Text.starts_with(Written) &&
         !Text.starts_with("/") && !Text.starts_with("~") &&
         !Text.contains("://");
}

static void checkSavedFolder(Checker &C) {
  const Word &Copied = C.job().Launch.Ray.WorkingFolder,
             &Folder = C.role().Extras[ray::key::SavesTo];
  if (Copied.known() && isWrittenRelative(Folder))
    C.warning(
         formatted("checkpoints go to {}, inside the temporary copy of the "
                   "working folder that Ray makes on each node, where no "
                   "later job finds them",
                   Folder),
         {Folder, Copied})
        .Help = formatted("give {} an absolute path on a shared file system",
                          Folder.From.Name);
}

static void checkUnreadPart(Checker &C) {
  if (const Word &Part = C.role().Extras[ray::key::Unread]; Part.known())
    C.skip(Lack::Understanding, formatted("meshc does not read {}", Part));
}

static constexpr Cause TooFewGpus[] = {{Rule::ProcessCount, Severity::Warning}};
static constexpr Check RayChecks[] = {
    {Rule::CheckpointMesh, checkSavedFolder},
    {Rule::WorldSize, checkUnreadPart},
    {Rule::ProcessCount, checkPools},
    {Rule::ProcessCount, checkDrivers},
    {Rule::GpuVisibility, checkWholeNodes, TooFewGpus},
    {Rule::CpuAllocation, checkRayCpus},
};

const Engine ray::Rules{.Checks = RayChecks};
