//===- Estimate.cpp - The memory and the speed of a job -------------------===//

#include "Analysis/Cost/Estimate.h"

#include "Analysis/Infer.h"
#include "IR/Fields.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringSet.h"

using namespace meshc;

const StageEstimate &Estimate::worst(double (Bytes::*Measure)() const) const {
  return *std::ranges::max_element(
      Stages, {}, [&](const StageEstimate &S) { return (S.Size.*Measure)(); });
}

double Estimate::aggregate(double (Bytes::*Measure)() const) const {
  double Sum = 0;
  for (const StageEstimate &S : Stages)
    Sum += (S.Size.*Measure)();
  return Sum * static_cast<double>(RanksPerStage);
}

/// Why the model cannot be dealt out to the ranks, if it cannot.
static std::string findFaultInMesh(const Role &R, const Workload &W,
                                   const Tuning &T) {
  for (Axis A : {Axis::Tp, Axis::Pp, Axis::Cp, Axis::Ep})
    if (!R.degree(A).known())
      return R.degree(A).From.Reason;
  if (R.Pipeline.StageLayers.From.Kind == Origin::Unknown && T.Pp > 1)
    return R.Pipeline.StageLayers.From.Reason;
  if (meshMissesWorld(R) || knownProduct(R, *R.Mesh.Order) > MaxCount)
    return "the mesh does not fit the cluster";
  // The embedding and the head may each have a stage to themselves.
  if (W.StageLayers.empty() && T.Pp * T.VirtualStages > W.Model.Layers + 2)
    return "there are more stages than layers";
  return T.Pp > Architecture::MaxLayers ? "the pipeline is too deep" : "";
}

/// Takes out of \p W what rests on values that are not known.
static void leaveOutUnknown(const Role &R, const Tuning &T, Workload &W,
                            std::vector<std::string> &Uncounted) {
  lacks(R.Mesh.Zero, "state that is not sharded", Uncounted);
  if (T.Zero > 0 && lacks(R.degree(Axis::Dp), "the sharded state", Uncounted)) {
    W.OptimizerBytes = 0;
    W.GradientBytes = T.Zero < 2 ? W.GradientBytes : 0;
    W.WeightBytes = T.Zero < 3 ? W.WeightBytes : 0;
  }
  if (const Flag &Keeps = R.Memory.KeepsActivations;
      lacks(R.Batch.Sequence, "the activations", Uncounted) ||
      (!Keeps.unset() && lacks(Keeps, "the activations", Uncounted))) {
    W.Sequence = 0;
    return;
  }
  lacks(R.Batch.Micro, "the activations of a micro-batch above 1", Uncounted);
  if (T.Pp > 1)
    lacks(R.Batch.Microbatches, "more than one microbatch in flight",
          Uncounted);
  if (!R.Training.Recompute.known())
    Uncounted.emplace_back(
        "most activations, as meshc cannot tell which are recomputed");
  if (W.Model.Experts > 0)
    lacks(R.Model.TopK, "more than one expert for each token", Uncounted);
}

std::string meshc::findObstacleToSpeed(const Role &R, const Workload &W) {
  if (!W.Card.hasSpeeds())
    return explainUnknownGpu(
        R.Cluster,
        "gpu_tflops, hbm_gb_per_s, fabric_gb_per_s and network_gb_per_s");
  // Frozen weights save products, and offloading costs transfers.
  for (auto [State, Name] : {std::pair{&R.Memory.Weights, "the weights"},
                             {&R.Memory.Gradients, "the gradients"},
                             {&R.Memory.Optimizer, "the optimizer state"}})
    if (!State->known())
      return formatted("{}, so the size of {} on a GPU is not known",
                       State->From.Reason, Name);
  if (!R.Training.Recompute.known())
    return "meshc cannot tell which activations are recomputed";
  return "";
}

static Speed speedOf(const Sharded &On) {
  const Tuning &T = On.T;
  StepTime Step = timeOf(On);
  double OnEachGpu = On.Tokens / On.Tp *
                     static_cast<double>(T.Microbatches * T.Accumulation) /
                     static_cast<double>(T.Pp) / Step.total();
  return {Step, OnEachGpu * static_cast<double>(On.W.ranksPerStage(T) * T.Pp),
          OnEachGpu * modelFlops(On.W) / (On.W.Card.Tflops * 1e12),
          likelyRange(On.W, T, Step.total()), findUnvalidated(On.W, T)};
}

static std::optional<bool> decideFit(const Role &R, const Estimate &E) {
  if (E.Capacity == 0)
    return std::nullopt;
  if (E.needed() <= E.Capacity)
    return E.Uncounted.empty() ? std::optional(true) : std::nullopt;
  // Products in fp8 may keep their inputs in 8 bits, which is not counted.
  auto FitsInFp8 = [&](const StageEstimate &S) {
    return S.Size.needed() - S.Size.Activations / 2 <= E.Capacity;
  };
  if (R.Training.Precision.is("fp8") && llvm::all_of(E.Stages, FitsInFp8))
    return std::nullopt;
  bool TrainsAll = !R.Memory.TrainsAll.From.isAssumed();
  bool IsSure = TrainsAll && (!R.Memory.KeepsActivations.From.isAssumed() ||
                              E.worst(&Bytes::state).Size.state() > E.Capacity);
  return IsSure ? std::optional(false) : std::nullopt;
}

/// Adds the state that the other roles of its pool keep on each GPU of \p R.
static void addSharers(const Role &R, ArrayRef<Role> Roles, Estimate &E) {
  for (const Role &Other : Roles) {
    if (&Other == &R || Other.Pool != R.Pool)
      continue;
    if (Other.Kind == RoleKind::Generates) {
      E.Uncounted.push_back(formatted(
          "the weights and the cache of the {}, on the same GPUs", Other.Name));
      continue;
    }
    Estimate Own = estimate(Other);
    if (Own.Stages.empty() || !Own.Uncounted.empty())
      E.Uncounted.push_back(formatted("all of the {}", Other.Name));
    if (Own.Stages.empty())
      continue;
    E.Sharers.push_back("the " + Other.Name);
    // Any stage may share a GPU with any other, so the smallest is a floor.
    Bytes Least = std::ranges::min(Own.Stages, {}, [](const StageEstimate &S) {
                    return S.Size.state();
                  }).Size;
    for (StageEstimate &S : E.Stages)
      for (auto Part : {&Bytes::Weights, &Bytes::Gradients, &Bytes::Optimizer})
        S.Size.*Part += Least.*Part;
  }
}

Estimate meshc::estimate(const Role &R, ArrayRef<Role> Roles) {
  Estimate E{.Capacity = gpuOf(R.Cluster).MemoryGiB * GiB};
  if (Expected<Architecture> Shape = Architecture::of(R.Model, E.Uncounted)) {
    E.Parameters = logicalParameters(*Shape);
    E.CountsAllParameters = E.Uncounted.empty();
  } else {
    E.WhyNoStages = E.WhyNoSpeed = toString(Shape.takeError());
    return E;
  }

  std::vector<std::string> Uncounted;
  Expected<Workload> W = Workload::of(R, Uncounted);
  Tuning T = Tuning::of(R);
  bool HasWorkload = static_cast<bool>(W);
  E.WhyNoStages = E.WhyNoSpeed =
      HasWorkload ? findFaultInMesh(R, *W, T) : toString(W.takeError());
  if (!HasWorkload || !E.WhyNoStages.empty())
    return E;
  E.Uncounted = std::move(Uncounted);
  leaveOutUnknown(R, T, *W, E.Uncounted);

  Sharded On(*W, T);
  for (const Stage &S : On.Stages)
    E.Stages.push_back({S, bytesOf(On, S)});
  addSharers(R, Roles, E);
  E.RanksPerStage = R.degree(Axis::Dp).known() ? W->ranksPerStage(T) : 0;
  E.Fits = decideFit(R, E);
  E.WhyNoSpeed = Roles.size() > 1
                     ? "a step includes the work of the job's other roles"
                     : findObstacleToSpeed(R, *W);
  const Batch &B = R.Batch;
  for (const Count *Needed :
       {&R.degree(Axis::Dp), &B.Sequence, &B.Micro, &B.Microbatches,
        &B.Accumulation, &R.Cluster.FastDomain, &R.Mesh.Zero})
    if (!Needed->known() && E.WhyNoSpeed.empty())
      E.WhyNoSpeed = Needed->From.Reason;
  if (E.WhyNoSpeed.empty())
    E.Speed = speedOf(On);
  return E;
}

std::vector<Operand> meshc::assumptionsOf(const Role &R, Figure Wanted) {
  std::vector<Operand> Assumed;
  llvm::StringSet<> Reasons;
  forEachField(R, [&](StringRef Section, StringRef Key, const auto &V) {
    Figure First =
        Key == "fast_domain" ? Figure::Time
        : isOneOf(Section, "batch training") || Key == "keeps_activations"
            ? Figure::Peak
            : Figure::State;
    bool Matters =
        First <= Wanted &&
        isOneOf(Section, "cluster mesh pipeline model memory batch training");
    if (!V.known() || !V.From.isAssumed() || !Matters ||
        isOneOf(Key, "shrinks_to_fit counted_over"))
      return;
    for (const Operand &Leaf : leavesOf({V}))
      if (const Operand &Cause =
              Leaf.From.Inputs.empty() ? Leaf : Leaf.From.Inputs.front();
          Cause.From.isAssumed() && Reasons.insert(Cause.From.Reason).second)
        Assumed.push_back(Cause);
  });
  // The state alone may exceed the larger build too, which its caller can tell.
  if (Gpu Card = gpuOf(R.Cluster); Card.LargerGiB > 0 && Wanted > Figure::State)
    Assumed.push_back(assumeUsualMemory(Card));
  return Assumed;
}
