//===- Checks.cpp - What Automodel requires -------------------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Engines/TorchPipeline.h"
#include "Engines/Transformer.h"
#include "Frameworks/Automodel/Automodel.h"

#include <numeric>

using namespace meshc;
using namespace meshc::automodel;

// components/distributed/parallelizer.py: validate_tp_mesh. Under ep,
// components/moe/parallelizer.py leaves the attention whole.
std::vector<Divisibility> automodel::constraints(const Role &R) {
  if (R.omits(Axis::Ep))
    return attentionConstraints(R);
  return {expertConstraint(R)};
}

// recipes/llm/train_ft.py and recipes/vlm/finetune.py: setup
MicrobatchLimits automodel::microbatches(const Role &R) {
  MicrobatchLimits Limits = limitsOfSchedule(R.Extras[key::Schedule], R);
  Limits.Minimum = std::max(Limits.Minimum, *R.degree(Axis::Pp));
  return Limits;
}

// components/distributed/mesh_utils.py: _create_device_meshes
void automodel::checkStrategy(Checker &C) {
  const Role &R = C.role();
  const Word &Strategy = R.Extras[key::Strategy];
  const Count &Replicas = R.degree(Axis::DpReplicate);
  if (Strategy.is("fsdp2") && Replicas.exceeds(1) && R.omits(Axis::DpShard))
    C.error(
         formatted("{} replicas leave FSDP no ranks to shard over", Replicas),
         {Replicas, R.degree(Axis::DpShard)})
        .Help = "use fewer replicas, or the ddp strategy";
  if (!Strategy.known() || Strategy.is("fsdp2"))
    return;
  Axes Lacking{Axis::DpReplicate, Axis::Pp, Axis::Ep};
  if (Strategy.is("ddp"))
    Lacking.insert(Lacking.end(), {Axis::Cp, Axis::Tp});
  for (Axis A : Lacking)
    if (R.uses(A))
      C.error(formatted("{} above 1 cannot be combined with the strategy {}", A,
                        Strategy),
              {R.degree(A), Strategy});
}

// components/distributed/pipelining/functional.py: calculate_virtual_stages
void automodel::checkStages(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp), &Each = R.Extras[key::LayersPerStage];
  const Word &Name = R.Extras[key::Schedule];
  const PipelineSchedule *Known = findSchedule(Name);
  Count Stages = stageCount(R);
  if (!Known || Each.unset() || !C.needs(Lack::Model, Stages))
    return;
  int64_t PerRank = *Stages / *Pp;
  bool IsEven = *Stages % *Pp == 0;
  if (IsEven && PerRank >= Known->MinStages && PerRank <= Known->MaxStages)
    return;
  Diagnostic &D = C.error(
      formatted(
          "{} make {}, {}", counted(*R.Model.Layers, "layer"),
          counted(*Stages, "stage"),
          IsEven
              ? formatted("{} on each rank, but {} needs {} {}", PerRank, Name,
                          Known->MinStages == Known->MaxStages ? "exactly"
                                                               : "at least",
                          Known->MinStages)
              : formatted("which do not divide among {} pipeline ranks", Pp)),
      {Stages, Name});
  D.Help = useOneOf({tryNearest(C, Each)});
}

/// A config seldom gives the world size, but ep must divide dp x cp x tp, and
/// so sets a least dp.
void automodel::checkBatchOfExperts(Checker &C) {
  const Role &R = C.role();
  const Batch &B = R.Batch;
  const Count &Ep = R.degree(Axis::Ep),
              &Local = B.Local.unset() ? B.Micro : B.Local;
  Count Others = degreeProduct(R, {Axis::Cp, Axis::Tp});
  if (R.degree(Axis::Dp).known() || !R.Mesh.Order.known() || !Ep.known() ||
      !Others.known() || !Local.known() || !B.Global.known())
    return;
  int64_t Dp = *Ep / std::gcd(*Ep, *Others);
  if (*B.Global % (Dp * *Local) == 0)
    return;
  Diagnostic &D = C.error(
      formatted("ep {} makes dp a multiple of {}, but the global batch of {} "
                "is not a multiple of {} x local batch {}",
                Ep, Dp, B.Global, Dp, Local),
      {B.Global, Ep, Local, Others});
  D.Help = useOneOf({tryNearest(C, B.Global, Dp * *Local)});
}
