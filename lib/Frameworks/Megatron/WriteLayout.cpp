//===- WriteLayout.cpp - A layout as Megatron's flags ---------------------===//

#include "Frameworks/LayoutWriter.h"
#include "Frameworks/Megatron/Megatron.h"

using namespace meshc;
using namespace meshc::megatron;

void megatron::writeSharedFlags(LayoutWriter &R) {
  const Tuning &To = R.To;
  R.set("--tensor-model-parallel-size", To.Tp, 1);
  R.set("--pipeline-model-parallel-size", To.Pp, 1);
  R.set("--micro-batch-size", To.Micro);
  R.set("--global-batch-size", R.globalBatch(), To.Dp * To.Micro);
  if (!R.changesRecompute())
    return;
  R.remove(
      "--recompute-activations --checkpoint-activations --recompute-modules");
  R.recompute("--recompute-granularity", "--recompute-method",
              "--recompute-num-layers");
}

/// Layers that do not divide may do so with the embedding and the loss.
static bool writeStages(LayoutWriter &R) {
  const Pipeline &P = R.J.Pipeline;
  if (!P.StageLayers.unset())
    return R.keeps({&Tuning::Pp, &Tuning::VirtualStages});
  int64_t Stages = R.To.Pp * R.To.VirtualStages, Own = *R.J.Model.Layers;
  int64_t Layers = Own + P.EmbeddingLayers.known() + P.HeadLayers.known();
  if (Layers % Stages != 0) {
    Layers = Own % Stages == 0 ? Own : Own + 2;
    if (Layers % Stages != 0 || !*R.J.Framework.since({0, 11}))
      return false;
    R.toggle("--account-for-embedding-in-pipeline-split", Layers > Own);
    R.toggle("--account-for-loss-in-pipeline-split", Layers > Own);
  }
  if (R.To.VirtualStages == 1)
    R.remove("--num-layers-per-virtual-pipeline-stage "
             "--num-virtual-stages-per-pipeline-rank");
  else if (R.J.Extras.count("--num-virtual-stages-per-pipeline-rank").known())
    R.set("--num-virtual-stages-per-pipeline-rank", R.To.VirtualStages);
  else
    R.set("--num-layers-per-virtual-pipeline-stage", Layers / Stages);
  return true;
}

bool megatron::writeLayout(LayoutWriter &R) {
  const Tuning &To = R.To;
  if ((To.Zero > 1 || R.From.Zero > 1) && !R.keeps({&Tuning::Zero}))
    return false;
  // Scripts this old are for code that has few of today's flags.
  if (!*R.J.Framework.since({0, 5}) &&
      (!R.keeps(
           {&Tuning::Cp, &Tuning::Ep, &Tuning::VirtualStages, &Tuning::Zero}) ||
       R.changesRecompute() ||
       (To.Tp > 1 &&
        To.SequenceParallel != R.J.Mesh.SequenceParallel.is(true))))
    return false;
  if (!writeStages(R))
    return false;
  writeSharedFlags(R);
  R.set("--context-parallel-size", To.Cp, 1);
  R.set("--expert-model-parallel-size", To.Ep, 1);
  if (To.Tp > 1)
    R.toggle("--sequence-parallel", To.SequenceParallel);
  else
    R.remove("--tp-comm-overlap");
  if (!R.keeps({&Tuning::Zero}))
    R.toggle("--use-distributed-optimizer", To.Zero == 1);
  return true;
}
