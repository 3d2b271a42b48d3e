//===- WorldSize.cpp - The world-size rule --------------------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Placement.h"
#include "Analysis/Remedy.h"
#include "Analysis/Summary.h"
#include "Checks/Checks.h"

#include <numeric>

using namespace meshc;

static std::vector<Operand> degreesOf(const Role &R, ArrayRef<Axis> Over) {
  std::vector<Operand> Degrees;
  for (Axis A : Over)
    if (R.uses(A))
      Degrees.push_back(R.degree(A));
  return Degrees;
}

/// Whether the degrees of \p Over are known, but for one that fills the mesh.
static bool needsDegrees(Checker &C, ArrayRef<Axis> Over) {
  bool MayFill = true;
  for (Axis A : Over)
    if (!(C.stated().degree(A).unset() && std::exchange(MayFill, false)) &&
        !C.needs(C.role().degree(A)))
      return false;
  return true;
}

static std::string otherDegrees(Checker &C, int64_t Product, int64_t World) {
  const Role &R = C.role();
  for (Axis A : {Axis::DpShard, Axis::Dp, Axis::DpReplicate, Axis::Pp, Axis::Cp,
                 Axis::Tp}) {
    const Count &Degree = R.degree(A);
    bool IsData = A == Axis::Dp || A == Axis::DpShard;
    if (!Degree.stated() || !(IsData || R.uses(A)) ||
        World % (Product / *Degree) != 0)
      continue;
    std::string Cure =
        meshMissesWorld(R)
            ? tryChanges(C, {{&Degree, World / (Product / *Degree)}})
            : tryOtherDegrees(C, A);
    if (!Cure.empty())
      return Cure;
  }
  return "";
}

static void checkFilledNodes(Checker &C) {
  const Cluster &On = C.role().Cluster;
  if (hasUnequalNodes(On))
    return;
  if (On.Nodes.stated() && *On.WorldSize % *On.Nodes != 0) {
    Diagnostic &D = C.error(formatted("{} do not divide among {} nodes",
                                      counted(*On.WorldSize, "rank"), On.Nodes),
                            {On.WorldSize, On.Nodes});
    D.Help = useOneOf({tryNearest(C, On.Nodes)});
  } else if (C.stated().Cluster.Nodes.unset() && On.GpusPerNode.known() &&
             !On.Nodes.known()) {
    C.warning(formatted("{} do not fill a whole number of {}-GPU nodes",
                        counted(*On.WorldSize, "rank"), On.GpusPerNode),
              {On.WorldSize, On.GpusPerNode})
        .Help = "change a degree, or give --nodes to spread the ranks thinner";
  }
}

static void checkExpertMesh(Checker &C) {
  const Role &R = C.role();
  const Mesh &M = R.Mesh;
  if ((R.omits(Axis::Ep) && !R.degree(Axis::Etp).stated()) ||
      M.ExpertOrder.empty() || !needsDegrees(C, M.ExpertOrder))
    return;
  Count Ranks = degreeProduct(R, M.ExpertsRecut);
  if (!C.needs(Ranks) || *Ranks % knownProduct(R, M.ExpertOrder) == 0)
    return;
  std::vector<Operand> Operands = degreesOf(R, M.ExpertOrder);
  Operands.push_back(Ranks);
  Diagnostic &D = C.error(
      formatted("{} does not divide {} = {}, the ranks that share the experts",
                spellProduct(R, M.ExpertOrder), Ranks.From.Reason, Ranks),
      Operands);
  D.Help = useOneOf({tryOtherDegrees(C, Axis::Ep)});
}

/// A guess that a single GPU is meant, if a config says so and no launch is
/// seen to use it. Unset otherwise.
static Flag keepsPlaceholder(const Checker &C) {
  const Job &J = C.job();
  const Cluster &On = C.role().Cluster;
  if (!frameworkOf(J).HasPlaceholderSize || J.Launch.IsScripted.is(true) ||
      !On.WorldSize.is(1) || On.GpusPerNode.From.Loc.File != J.Loc.File)
    return {};
  Flag Kept = Flag::assumed(
      true, formatted("that no override raises {}", On.GpusPerNode.From.Name));
  Kept.From.IsGuess = true;
  return Kept;
}

static void reportMisfit(Checker &C, int64_t Product,
                         std::vector<Operand> Operands) {
  const Role &R = C.role();
  const Cluster &On = R.Cluster;
  bool IsExact = meshMissesWorld(R),
       HasNodes = On.Nodes.known() && On.GpusPerNode.known();
  bool MayShrink = Product > *On.WorldSize && R.Mesh.ShrinksToFit.known();
  bool Shrinks = MayShrink && *R.Mesh.ShrinksToFit;
  Operands.push_back(On.WorldSize);
  if (Flag Kept = keepsPlaceholder(C); Kept.known())
    Operands.push_back(Kept);
  if (MayShrink)
    Operands.push_back(R.Mesh.ShrinksToFit);
  Diagnostic &D = C.report(
      Shrinks ? Severity::Warning : Severity::Error,
      formatted("the mesh needs {}{} ({}), but the {} has {}{}{}",
                IsExact ? "" : "a multiple of ", counted(Product, "rank"),
                spellProduct(R, *R.Mesh.Order),
                C.job().Launch.IsScripted.is(true) ? "launch" : "cluster",
                On.WorldSize,
                HasNodes ? formatted(" ({} x {})", counted(*On.Nodes, "node"),
                                     counted(*On.GpusPerNode, "GPU"))
                         : "",
                Shrinks ? ", so the degrees are lowered without a word" : ""),
      Operands);
  D.Help = useOneOf(
      {otherDegrees(C, Product, *On.WorldSize),
       !HasNodes ? ""
       : IsExact ? tryChanges(C, {{&On.Nodes, Product / *On.GpusPerNode}})
                 : tryNearest(C, On.Nodes,
                              Product / std::gcd(Product, *On.GpusPerNode))});
}

static void checkWorldSize(Checker &C) {
  const Role &R = C.role();
  const Cluster &On = R.Cluster;
  if (!C.needs(R.Mesh.Order))
    return;
  const Axes &Order = *R.Mesh.Order;
  std::vector<Operand> Operands = degreesOf(R, Order);
  int64_t Product = knownProduct(R, Order);
  // No unknown degree makes up for known ones that do not divide the world.
  bool Misfits = On.WorldSize.known() && *On.WorldSize % Product != 0;
  if (!needsDegrees(C, Order) && !Misfits)
    return;
  if (Product > MaxCount || On.WorldSize.exceeds(MaxCount)) {
    Operands.push_back(On.WorldSize);
    C.error(formatted(
                "the job has more than {} ranks, which no launcher can number",
                MaxCount),
            Operands);
    return;
  }
  if (!C.needs(On.WorldSize))
    return;

  int64_t World = *On.WorldSize;
  if (World % Product == 0 && !meshMissesWorld(R)) {
    checkFilledNodes(C);
    checkExpertMesh(C);
    return;
  }
  reportMisfit(C, Product, std::move(Operands));
}

const RuleInfo rules::WorldSize{
    .Summary = "The degrees do not fit the number of ranks",
    .Explanation = R"(
The degrees of the mesh must multiply to the number of ranks that are started,
which is nodes x GPUs per node. If one degree is left to fill the mesh, the
product of the others must divide that number. Otherwise the job stops at
start-up, or hangs while it waits for ranks that do not exist.

Except in nanotron, expert parallelism adds no ranks. It cuts the ranks of one
pipeline stage a second way, so its degree must divide their number.
)",
    .Example = R"(
 [cluster]
 nodes = 64
 gpus_per_node = 8
 [mesh]
-dp = 15
+dp = 16
 pp = 4
 tp = 8
)",
    .Run = checkWorldSize,
};
