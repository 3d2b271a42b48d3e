//===- TpCrossesNodes.cpp - The tp-crosses-nodes rule ---------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Checks/Checks.h"
#include "Checks/Crossing.h"

using namespace meshc;

static std::string otherOrder(Checker &C) {
  const Value<Axes> &Order = C.role().Mesh.Order;
  Axes TpLast = *Order;
  std::erase(TpLast, Axis::Tp);
  TpLast.push_back(Axis::Tp);
  return tryOrder(C, TpLast);
}

static std::string otherDegree(Checker &C) {
  int64_t Tp = *C.role().degree(Axis::Tp);
  std::vector<int64_t> Divisors = divisorsOf(Tp);
  // Deepening a pipeline is a setting; starting one is a new training loop.
  for (int64_t Smaller : llvm::reverse(Divisors))
    if (std::string Cure =
            C.role().uses(Axis::Pp) && Smaller > 1 && Smaller < Tp
                ? tryTrade(C, Axis::Tp, Smaller, Axis::Pp)
                : "";
        !Cure.empty())
      return formatted("{} keeps the same {}-way split of the model inside {}s",
                       Cure, knownProduct(C.role(), {Axis::Tp, Axis::Pp}),
                       domainNoun(C.role()));
  return useOneOf({tryOtherDegrees(C, Axis::Tp)});
}

/// Without a cluster, a degree may still be one that fits no common machine.
static void reportOddDegree(Checker &C, Severity Level) {
  const Count &Tp = C.role().degree(Axis::Tp);
  if (C.role().Cluster.FastDomain.known() || !Tp.exceeds(8) || 64 % *Tp == 0 ||
      72 % *Tp == 0)
    return;
  C.report(
       Level,
       formatted("tensor-parallel groups of {} fit neither a node of 8 GPUs "
                 "nor evenly into a rack of 64 or 72",
                 Tp),
       {Tp})
      .Help = "use another degree, or say what the job runs on with --nodes "
              "and --gpus-per-node";
}

static void checkTpCrossesNodes(Checker &C) {
  // An inference engine has no other way to hold a model that outgrows a node,
  // and with one GPU on each node any tp is meant to cross.
  const Role &R = C.role();
  Severity Level = R.Kind == RoleKind::Generates || R.Cluster.GpusPerNode.is(1)
                       ? Severity::Remark
                       : Severity::Warning;
  Diagnostic *D = reportCrossing(C, Level, Axis::Tp, "tensor-parallel");
  if (!D)
    return reportOddDegree(C, Level);
  D->Help = useOneOf({otherOrder(C)});
  if (D->Help.empty())
    D->Help = otherDegree(C);
}

const RuleInfo rules::TpCrossesNodes{
    .Summary = "A tensor-parallel group spans two fast domains",
    .Explanation = R"(
Tensor parallelism communicates several times in every layer, and the
computation waits for it. Inside a node that traffic goes over NVLink or its
like. Between nodes it has a fraction of the bandwidth, so the job runs, but
slowly. For an inference engine, which may need several nodes to hold a model at
all, the finding is a remark, as it is where each node has one GPU.

meshc works from the real groups. A degree above the size of a node crosses it,
and so does a degree that does not divide it, or an order that puts another
axis inside tp. If one fabric joins several nodes, as in a GB200 rack, give its
size as `cluster.fast_domain`, or Slurm's blocks as `cluster.topology`.
Where the cluster is not known, meshc reports a degree above 8 that divides
neither 64 nor 72, the sizes of the largest common domains.
)",
    .Example = R"(
 [cluster]
 nodes = 4
 gpus_per_node = 8
 [mesh]
-tp = 16
-pp = 2
+tp = 8
+pp = 4
)",
    .Run = checkTpCrossesNodes,
};
