//===- Infer.cpp - Fills in what a job's values imply ---------------------===//

#include "Analysis/Infer.h"

#include "Analysis/HostOrder.h"
#include "IR/Fields.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

int64_t meshc::knownProduct(const Job &J, ArrayRef<Axis> Over) {
  int64_t Product = 1;
  for (Axis A : Over)
    Product = saturatingProduct(Product, J.degree(A).Contents.value_or(1));
  return Product;
}

Count meshc::degreeProduct(const Job &J, ArrayRef<Axis> Over) {
  std::vector<Count> Degrees;
  for (Axis A : Over)
    Degrees.push_back(J.degree(A));
  // A degree of 1 explains nothing beside a larger one.
  if (knownProduct(J, Over) > 1)
    std::erase_if(Degrees, [](const Count &Degree) {
      return Degree.is(1) && !Degree.From.isAssumed();
    });
  return productOf(Degrees, joined(Over, " x "));
}

bool meshc::meshMissesWorld(const Job &J) {
  return J.Mesh.Order.known() && J.Cluster.WorldSize.known() &&
         llvm::all_of(*J.Mesh.Order,
                      [&](Axis A) { return J.degree(A).known(); }) &&
         knownProduct(J, *J.Mesh.Order) != *J.Cluster.WorldSize;
}

Count meshc::batchReplicas(const Job &J) {
  if (meshMissesWorld(J))
    return Count::unknown("the mesh does not fit the cluster");
  const Value<Axes> &Over = J.Batch.CountedOver;
  if (!Over.known())
    return Count::unknown(Over.From.Reason);
  Count Replicas = degreeProduct(J, *Over);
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
  Explain(
      J.Cluster.Nodes,
      J.Cluster.GpusPerNode.unset()
          ? "the cluster is not given (--nodes, --gpus-per-node or meshc.toml)"
          : "the number of nodes is not given (--nodes or meshc.toml)");
  Explain(J.Cluster.GpusPerNode,
          "the GPUs per node are not given (--gpus-per-node or meshc.toml)");
  forEachValue(J, [](StringRef, StringRef Key, auto &V) {
    if (V.unset() && V.From.Reason.empty())
      V.From.Reason = llvm::join_items(
          "", V.From.Name.empty() ? Key : V.From.Name, " is not set");
  });
}

/// Derives the one degree of \p Order that is unset, if there is just one.
static void fillMesh(Job &J, ArrayRef<Axis> Order, const Count &Ranks,
                     StringRef RanksName) {
  Axes Unset, Others;
  for (Axis A : Order)
    (J.degree(A).unset() ? Unset : Others).push_back(A);
  if (Unset.size() == 1)
    J.degree(Unset.front())
        .infer(quotientOf(
            Ranks, degreeProduct(J, Others),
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

static void inferCluster(Job &J) {
  Cluster &C = J.Cluster;
  if (C.Hosts.known())
    C.Nodes.infer(
        Count::derived(C.Hosts->size(), "the number of hosts", {C.Hosts}));
  inferFromSlots(C);

  // A mesh with every degree stated implies the part of the cluster that is
  // not.
  Count Needed =
      J.Mesh.Order.known() ? degreeProduct(J, *J.Mesh.Order) : Count();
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
  C.FastDomain.infer(productOf({C.RanksPerNode}, "one node"));
}

static void inferMesh(Job &J) {
  if (!J.Mesh.Order.known())
    return;
  const Axes &Order = *J.Mesh.Order;
  fillMesh(J, Order, J.Cluster.WorldSize, "world size");
  if (llvm::is_contained(Order, Axis::DpShard))
    J.degree(Axis::Dp).infer(
        degreeProduct(J, {Axis::DpReplicate, Axis::DpShard}));
  if (J.Mesh.EtpFollowsTp)
    J.degree(Axis::Etp).infer(productOf({J.degree(Axis::Tp)}, "tp"));
  if (J.uses(Axis::Ep))
    fillMesh(J, J.Mesh.ExpertOrder, degreeProduct(J, J.Mesh.ExpertsRecut),
             joined(J.Mesh.ExpertsRecut, " x "));
}

static void inferBatch(Job &J) {
  Batch &B = J.Batch;
  if (!B.Local.unset()) {
    B.Microbatches.infer(quotientOf(B.Local, B.Micro, "local / micro"));
    B.Micro.infer(quotientOf(B.Local, B.Microbatches, "local / microbatches"));
  }

  Count Replicas = batchReplicas(J);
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
static void fixAbsentAxes(Job &J) {
  if (!J.Mesh.Order.known())
    return;
  for (Axis A : MainAxes) {
    Axis Part = A == Axis::Dp ? Axis::DpShard : A;
    if (!llvm::is_contained(*J.Mesh.Order, A) &&
        !llvm::is_contained(*J.Mesh.Order, Part) &&
        !llvm::is_contained(J.Mesh.ExpertOrder, A))
      J.degree(A).infer(Count::fixed(1));
  }
}

Job meshc::infer(Job J) {
  explainUnset(J);
  fixAbsentAxes(J);
  J.Batch.CountedOver.infer(Value<Axes>::fixed({Axis::Dp}));
  J.Model.KvHeads.infer(productOf({J.Model.Heads}, "heads"));
  inferCluster(J);
  inferMesh(J);
  inferBatch(J);
  // A script has put its hosts in order already, well or badly.
  if (!J.Launch.IsScripted.is(true))
    orderHosts(J);
  return J;
}
