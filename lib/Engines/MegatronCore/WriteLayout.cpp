//===- WriteLayout.cpp - A layout in Megatron Core's keys -----------------===//

#include "Engines/MegatronCore/MegatronCore.h"

using namespace meshc;
using namespace meshc::megatron_core;

static void writeRecompute(LayoutWriter &R, const KeyMap &Map) {
  if (R.To.Recompute == Recompute::None)
    R.remove(Map[key::RecomputeGranularity]);
  else
    R.choose(Map[key::RecomputeGranularity], nameOf(R.To.Recompute));
  if (R.To.Recompute == Recompute::Full) {
    R.choose(Map[key::RecomputeMethod], "uniform");
    R.set(Map[key::RecomputeNumLayers], 1);
  } else {
    R.remove(Map[key::RecomputeMethod]);
    R.remove(Map[key::RecomputeNumLayers]);
  }
}

void megatron_core::writeSizes(LayoutWriter &R, const KeyMap &Map) {
  const Tuning &To = R.To;
  R.set(Map[key::TensorModelParallelSize], To.Tp, 1);
  R.set(Map[key::PipelineModelParallelSize], To.Pp, 1);
  R.set(Map[key::MicroBatchSize], To.Micro);
  R.set(Map[key::GlobalBatchSize], R.globalBatch(), To.Dp * To.Micro);
  if (R.changesRecompute())
    writeRecompute(R, Map);
}

/// Layers that do not divide may do so with the embedding and the loss.
static bool writeStages(LayoutWriter &R, const KeyMap &Map) {
  const Pipeline &P = R.J.Pipeline;
  if (!P.StageLayers.unset())
    return R.keeps({&Tuning::Pp, &Tuning::VirtualStages});
  int64_t Stages = R.To.Pp * R.To.VirtualStages, Own = *R.J.Model.Layers;
  int64_t Layers = Own + P.EmbeddingLayers.known() + P.HeadLayers.known();
  if (Layers % Stages != 0) {
    Layers = Own % Stages == 0 ? Own : Own + 2;
    if (Layers % Stages != 0 || !*R.J.Engine.since({0, 11}))
      return false;
    R.toggle(Map[key::AccountForEmbeddingInPipelineSplit], Layers > Own);
    R.toggle(Map[key::AccountForLossInPipelineSplit], Layers > Own);
  }
  constexpr CountKey PerStage = key::NumLayersPerVirtualPipelineStage,
                     PerRank = key::NumVirtualStagesPerPipelineRank;
  if (R.To.VirtualStages == 1)
    R.remove(Map[PerStage] + " " + Map[PerRank]);
  else if (R.J.Extras[PerRank].known() || !Map.has(PerStage))
    R.set(Map[PerRank], R.To.VirtualStages);
  else
    R.set(Map[PerStage], Layers / Stages);
  return true;
}

bool megatron_core::writeLayout(LayoutWriter &R, const KeyMap &Map) {
  if (!writeStages(R, Map))
    return false;
  writeSizes(R, Map);
  R.set(Map[key::ContextParallelSize], R.To.Cp, 1);
  R.set(Map[key::ExpertModelParallelSize], R.To.Ep, 1);
  if (R.To.Tp > 1)
    R.toggle(Map[key::SequenceParallel], R.To.SequenceParallel);
  return true;
}
