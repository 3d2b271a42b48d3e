//===- Infer.cpp - Fills in what a job's values imply ---------------------===//

#include "Analysis/Infer.h"

#include "Analysis/Cost/Gpus.h"
#include "Analysis/HostOrder.h"
#include "IR/Fields.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>

using namespace meshc;

int64_t meshc::knownProduct(const Role &R, ArrayRef<Axis> Over) {
  int64_t Product = 1;
  for (Axis A : Over)
    Product = saturatingProduct(Product, R.degree(A).Contents.value_or(1));
  return Product;
}

Count meshc::degreeProduct(const Role &R, ArrayRef<Axis> Over) {
  std::vector<Count> Degrees;
  for (Axis A : Over)
    Degrees.push_back(R.degree(A));
  // A degree of 1 explains nothing beside a larger one.
  if (knownProduct(R, Over) > 1)
    std::erase_if(Degrees, [](const Count &Degree) {
      return Degree.is(1) && !Degree.From.isAssumed();
    });
  return productOf(Degrees, joined(Over, " x "));
}

bool meshc::meshMissesWorld(const Role &R) {
  return R.Mesh.Order.known() && R.Cluster.WorldSize.known() &&
         llvm::all_of(*R.Mesh.Order,
                      [&](Axis A) { return R.degree(A).known(); }) &&
         knownProduct(R, *R.Mesh.Order) != *R.Cluster.WorldSize;
}

Count meshc::batchReplicas(const Role &R) {
  if (meshMissesWorld(R))
    return Count::unknown("the mesh does not fit the cluster");
  const Value<Axes> &Over = R.Batch.CountedOver;
  if (!Over.known())
    return Count::unknown(Over.From.Reason);
  Count Replicas = degreeProduct(R, *Over);
  if (Over.From.isAssumed())
    Replicas.From.Inputs.push_back(Over);
  return Replicas;
}

/// Gives each missing value a reason, which the values that need it pass on.
static void explainUnset(Job &J) {
  // A script's reader knows better why it found no number.
  auto Explain = [&](Count &Size, StringRef Reason) {
    if (Size.unset() &&
        (Size.From.Reason.empty() || !J.Launch.IsScripted.is(true)))
      Size.From.Reason = Reason;
  };
  for (Role &R : J.Roles) {
    Explain(R.Cluster.Nodes,
            R.Cluster.GpusPerNode.unset()
                ? "the cluster is not given (--nodes, --gpus-per-node or "
                  "meshc.toml)"
                : "the number of nodes is not given (--nodes or meshc.toml)");
    Explain(R.Cluster.GpusPerNode,
            "the GPUs per node are not given (--gpus-per-node or meshc.toml)");
    Explain(R.Batch.Sequence, "the sequence length is not given (--sequence)");
  }
  forEachJobValue(J, [](StringRef, StringRef Key, auto &V) {
    if (V.unset() && V.From.Reason.empty())
      V.From.Reason = notSet(V.From.Name.empty() ? Key : V.From.Name);
  });
}

/// Derives the one degree of \p Order that is unset, if there is just one.
static void fillMesh(Role &R, ArrayRef<Axis> Order, const Count &Ranks,
                     StringRef RanksName) {
  Axes Unset, Others;
  for (Axis A : Order)
    (R.degree(A).unset() ? Unset : Others).push_back(A);
  if (Unset.size() == 1)
    R.degree(Unset.front())
        .infer(quotientOf(
            Ranks, degreeProduct(R, Others),
            formatted("{} / ({})", RanksName, joined(Others, " x "))));
}

static void inferFromSlots(Cluster &C) {
  if (!C.Hosts.known() || C.Hosts->totalSlots() == 0 || !C.GpusPerNode.unset())
    return;
  if (std::optional<int64_t> Slots = C.Hosts->equalSlots()) {
    C.GpusPerNode.infer(Count::derived(*Slots, "the hosts' slots", {C.Hosts}));
    return;
  }
  C.GpusPerNode.infer(Count::unknown("the hosts have unequal slots"));
  C.WorldSize.infer(
      Count::derived(C.Hosts->totalSlots(), "the hosts' slots", {C.Hosts}));
}

/// One node, or a rack of the GPUs that come in racks.
static Count usualFastDomain(const Role &R) {
  const Cluster &C = R.Cluster;
  Gpu Card = gpuOf(C);
  if (Card.NodesPerDomain == 1 || !C.RanksPerNode.known() || C.Nodes.is(1) ||
      C.RanksPerNode.exceeds(Card.PerNode))
    return productOf({C.RanksPerNode}, "one node");
  // A job takes as many nodes of each rack, which is most often a power of two.
  int64_t Nodes = Card.NodesPerDomain;
  if (auto Round = static_cast<int64_t>(std::bit_floor(uint64_t(Nodes)));
      !C.Nodes.known() || *C.Nodes % Round == 0)
    Nodes = Round;
  // It takes whole segments, if its groups need them.
  if (std::optional<Segment> Run = segmentOf(R, Card.NodesPerDomain);
      Run && Nodes % Run->Size != 0)
    Nodes = Card.NodesPerDomain / Run->Size * Run->Size;
  int64_t Ranks = Nodes * *C.RanksPerNode;
  return Count::assumed(
      Ranks, formatted("that {} GPUs of a {} rack form a fast domain "
                       "(--fast-domain)",
                       Ranks, Card.Name));
}

static void inferCluster(Role &R) {
  Cluster &C = R.Cluster;
  if (C.Hosts.known())
    C.Nodes.infer(
        Count::derived(C.Hosts->size(), "the number of hosts", {C.Hosts}));
  inferFromSlots(C);

  // A mesh with every degree stated implies the part of the cluster that is
  // not.
  Count Needed =
      R.Mesh.Order.known() ? degreeProduct(R, *R.Mesh.Order) : Count();
  if (C.WorldSize.known())
    Needed = C.WorldSize;
  if (Needed.known() && (C.Nodes.unset() || C.GpusPerNode.unset())) {
    C.WorldSize.infer(Needed);
    if (C.Nodes.known() && *Needed / *C.Nodes <= MaxDomainSize)
      C.RanksPerNode.infer(quotientOf(Needed, C.Nodes, "world size / nodes"));
    else if (C.GpusPerNode.exceeds(*Needed))
      C.RanksPerNode.infer(Needed);
  }

  C.RanksPerNode.infer(productOf({C.GpusPerNode}, "gpus_per_node"));
  if (C.WorldSize.known() && C.RanksPerNode.known())
    C.Nodes.infer(
        quotientOf(C.WorldSize, C.RanksPerNode, "world size / gpus_per_node"));
  C.WorldSize.infer(
      productOf({C.Nodes, C.GpusPerNode}, "nodes x gpus_per_node"));
}

static void inferMesh(Role &R) {
  if (!R.Mesh.Order.known())
    return;
  const Axes &Order = *R.Mesh.Order;
  fillMesh(R, Order, R.Cluster.WorldSize, "world size");
  if (llvm::is_contained(Order, Axis::DpShard))
    R.degree(Axis::Dp).infer(
        degreeProduct(R, {Axis::DpReplicate, Axis::DpShard}));
  if (R.Mesh.EtpFollowsTp)
    R.degree(Axis::Etp).infer(productOf({R.degree(Axis::Tp)}, "tp"));
  if (R.uses(Axis::Ep))
    fillMesh(R, R.Mesh.ExpertOrder, degreeProduct(R, R.Mesh.ExpertsRecut),
             joined(R.Mesh.ExpertsRecut, " x "));
}

static void inferBatch(Role &R) {
  Batch &B = R.Batch;
  if (!B.Local.unset()) {
    B.Microbatches.infer(quotientOf(B.Local, B.Micro, "local / micro"));
    B.Micro.infer(quotientOf(B.Local, B.Microbatches, "local / microbatches"));
  }

  Count Replicas = batchReplicas(R);
  auto Solve = [&](Count &Wanted, const Count &First, const Count &Second,
                   StringRef Others) {
    if (!B.Global.unset() && !First.unset() && !Second.unset())
      Wanted.infer(quotientOf(B.Global,
                              productOf({Replicas, First, Second}, Others),
                              formatted("global / ({})", Others)));
  };
  Solve(B.Micro, B.Microbatches, B.Accumulation, "dp x microbatches");
  Solve(B.Microbatches, B.Micro, B.Accumulation, "dp x micro");
  Solve(B.Accumulation, B.Micro, B.Microbatches, "dp x micro x microbatches");
  if (!B.Micro.unset() && !B.Microbatches.unset())
    B.Global.infer(
        productOf({Replicas, B.Micro, B.Microbatches, B.Accumulation},
                  "dp x micro x microbatches x accumulation"));
}

/// An axis that is in neither mesh has one rank.
static void fixAbsentAxes(Role &R) {
  if (!R.Mesh.Order.known())
    return;
  for (Axis A : MainAxes) {
    Axis Part = A == Axis::Dp ? Axis::DpShard : A;
    if (!llvm::is_contained(*R.Mesh.Order, A) &&
        !llvm::is_contained(*R.Mesh.Order, Part) &&
        !llvm::is_contained(R.Mesh.ExpertOrder, A))
      R.degree(A).infer(Count::fixed(1));
  }
}

Job meshc::infer(Job J) {
  explainUnset(J);
  for (Role &R : J.Roles) {
    fixAbsentAxes(R);
    R.Batch.CountedOver.infer(Value<Axes>::fixed({Axis::Dp}));
    R.Model.KvHeads.infer(productOf({R.Model.Heads}, "heads"));
    inferCluster(R);
    inferMesh(R);
    R.Cluster.FastDomain.infer(usualFastDomain(R));
    inferBatch(R);
    // A script has put its hosts in order already, well or badly.
    if (!J.Launch.IsScripted.is(true))
      orderHosts(R);
  }
  return J;
}

Role meshc::infer(Role R) { return infer(Job::of(std::move(R))).trained(); }
