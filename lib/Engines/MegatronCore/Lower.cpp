//===- Lower.cpp - Lowers Megatron Core's keys to IR ----------------------===//

#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/StockLoop.h"

using namespace meshc;
using namespace meshc::megatron_core;

Role megatron_core::lowerSizes(const SettingsView &V) {
  Role R = roleWithStockLoop();
#define KEY(Type, Constant, Name) V.keep(key::Constant, R);
#include "Engines/MegatronCore/Keys.def"
  // Messages name these even where they are not set.
  R.Extras.at(key::KvChannels) = V[key::KvChannels];
  R.Extras.at(key::HierarchicalContextParallelSizes) =
      V[key::HierarchicalContextParallelSizes];

  R.degree(Axis::Tp) = V[key::TensorModelParallelSize].orDefault(1);
  R.degree(Axis::Pp) = V[key::PipelineModelParallelSize].orDefault(1);
  R.Mesh.Order = Value<Axes>::fixed({Axis::Pp, Axis::Dp, Axis::Cp, Axis::Tp});
  R.Mesh.SequenceParallel = V[key::SequenceParallel];
  R.Pipeline.Kind = Value<Schedule>::fixed(Schedule::OneFOneB);

  R.Batch.Micro = V[key::MicroBatchSize];
  R.Batch.Global = V[key::GlobalBatchSize];
  R.Batch.Accumulation = Count::fixed(1);
  R.Batch.Sequence = V[key::SeqLength];

  R.Model.Layers = V[key::NumLayers];
  R.Model.Hidden = V[key::HiddenSize];
  R.Model.Heads = V[key::NumAttentionHeads];
  R.Model.Ffn = V[key::FfnHiddenSize];
  R.Model.Experts = V[key::NumExperts];
  // Pre-training packs its samples, so the token counts are all but equal.
  R.Loss = {.WeightsTokens = Flag::fixed(false),
            .EqualTokens = Flag::fixed(true)};
  return R;
}

// core/parallel_state.py: initialize_model_parallel
static void lowerMesh(const SettingsView &V, Role &R) {
  R.degree(Axis::Cp) = V[key::ContextParallelSize].orDefault(1);
  R.degree(Axis::Ep) = V[key::ExpertModelParallelSize].orDefault(1);
  R.Mesh.Order =
      V[key::UseTpPpDpMapping].orDefault(false).map([&](bool DataOutermost) {
        return DataOutermost ? Axes{Axis::Dp, Axis::Pp, Axis::Cp, Axis::Tp}
                             : *R.Mesh.Order;
      });
  // A switch cannot be given an order, so no remedy may name it.
  R.Mesh.Order.From.Name = {};
  R.Memory.ShardGroups = R.Extras[key::NumDistributedOptimizerInstances];

  // The newer expert mesh allows every layout that the older one does, so it
  // stands wherever the release is in doubt.
  if (Flag Folds = R.Engine.since({0, 10}); *Folds || Folds.From.isAssumed()) {
    R.degree(Axis::Etp) = V[key::ExpertTensorParallelSize];
    R.Mesh.EtpFollowsTp = true;
    R.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep, Axis::Etp};
    R.Mesh.ExpertsRecut = {Axis::Dp, Axis::Cp, Axis::Tp};
  } else {
    R.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
    R.Mesh.ExpertsRecut = {Axis::Dp};
  }
}

void megatron_core::complete(const SettingsView &V, Release Of, Role &R) {
  R.Engine = std::move(Of);
  lowerMesh(V, R);
  R.Extras.at(key::MoeTokenDispatcherType) =
      V[key::MoeTokenDispatcherType].orDefault(
          *R.Engine.since({0, 21}) ? "alltoall" : "allgather");
  Model &M = R.Model;
  if (M.TopK.unset())
    M.TopK = V[key::MoeRouterTopk];
  if (M.ExpertFfn.unset())
    M.ExpertFfn = V[key::MoeFfnHiddenSize];
  if (M.Experts.exceeds(0)) {
    // Before the flag came, each token went to one expert, or a fork's own
    // router decided.
    M.TopK = M.TopK.orDefault(*R.Engine.since({0, 5}) ? 2 : 1);
    M.ExpertFfn.infer(productOf({M.Ffn}, "the feed-forward size"));
  }
  R.Pipeline.VirtualStages = virtualStages(R);
  lowerStages(R);
}

Role megatron_core::lowerTransformerConfig(const SettingsView &V,
                                           const Model &Shape) {
  Role R = lowerSizes(V);
  R.Model = Shape;
  // The model's own config gives the size of a head, whatever the hidden size.
  R.Extras.at(key::KvChannels) = Count::unknown("the model has its own");
  R.Extras.at(key::DisableBiasLinear) = Flag::unknown("the model decides it");
  // Only Megatron-LM's parser refuses a number of stages beside a layout.
  if (!R.Extras[key::PipelineModelParallelLayout].unset())
    R.Extras.erase(key::NumVirtualStagesPerPipelineRank);
  complete(V, unstatedRelease(), R);
  R.Training.Recompute =
      asEnum<Recompute>(V[key::RecomputeGranularity].orDefault("none"));
  if (V[key::RecomputeMethod].is("block"))
    R.Training.RecomputedLayers = V[key::RecomputeNumLayers];
  return R;
}

Release megatron_core::unstatedRelease() {
  return {"megatron", Word::fixed("0.19"), {0, 12}, {0, 19}};
}
