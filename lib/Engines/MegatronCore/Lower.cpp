//===- Lower.cpp - Lowers Megatron Core's keys to IR ----------------------===//

#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/StockLoop.h"

using namespace meshc;
using namespace meshc::megatron_core;

Job megatron_core::lowerSizes(const SettingsView &V) {
  Job J = jobWithStockLoop();
#define KEY(Type, Constant, Name) V.keep(key::Constant, J);
#include "Engines/MegatronCore/Keys.def"
  // Messages name these even where they are not set.
  J.Extras.at(key::KvChannels) = V[key::KvChannels];
  J.Extras.at(key::HierarchicalContextParallelSizes) =
      V[key::HierarchicalContextParallelSizes];
  J.Extras.at(key::MoeTokenDispatcherType) =
      V[key::MoeTokenDispatcherType].orDefault("allgather");

  J.degree(Axis::Tp) = V[key::TensorModelParallelSize].orDefault(1);
  J.degree(Axis::Pp) = V[key::PipelineModelParallelSize].orDefault(1);
  J.Mesh.Order = Value<Axes>::fixed({Axis::Pp, Axis::Dp, Axis::Cp, Axis::Tp});
  J.Mesh.SequenceParallel = V[key::SequenceParallel];
  J.Pipeline.Kind = Value<Schedule>::fixed(Schedule::OneFOneB);

  J.Batch.Micro = V[key::MicroBatchSize];
  J.Batch.Global = V[key::GlobalBatchSize];
  J.Batch.Accumulation = Count::fixed(1);
  J.Batch.Sequence = V[key::SeqLength];

  J.Model.Layers = V[key::NumLayers];
  J.Model.Hidden = V[key::HiddenSize];
  J.Model.Heads = V[key::NumAttentionHeads];
  J.Model.Ffn = V[key::FfnHiddenSize];
  J.Model.Experts = V[key::NumExperts];
  // Pre-training packs its samples, so the token counts are all but equal.
  J.Loss = {.WeightsTokens = Flag::fixed(false),
            .EqualTokens = Flag::fixed(true)};
  return J;
}

// core/parallel_state.py: initialize_model_parallel
static void lowerMesh(const SettingsView &V, Job &J) {
  J.degree(Axis::Cp) = V[key::ContextParallelSize].orDefault(1);
  J.degree(Axis::Ep) = V[key::ExpertModelParallelSize].orDefault(1);
  J.Mesh.Order =
      V[key::UseTpPpDpMapping].orDefault(false).map([&](bool DataOutermost) {
        return DataOutermost ? Axes{Axis::Dp, Axis::Pp, Axis::Cp, Axis::Tp}
                             : *J.Mesh.Order;
      });
  // A switch cannot be given an order, so no remedy may name it.
  J.Mesh.Order.From.Name.clear();
  J.Memory.ShardGroups = J.Extras[key::NumDistributedOptimizerInstances];

  if (*J.Engine.since({0, 10})) {
    J.degree(Axis::Etp) = V[key::ExpertTensorParallelSize];
    J.Mesh.EtpFollowsTp = true;
    J.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep, Axis::Etp};
    J.Mesh.ExpertsRecut = {Axis::Dp, Axis::Cp, Axis::Tp};
  } else {
    J.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
    J.Mesh.ExpertsRecut = {Axis::Dp};
  }
}

void megatron_core::complete(const SettingsView &V, Release Of, Job &J) {
  J.Engine = std::move(Of);
  lowerMesh(V, J);
  Model &M = J.Model;
  M.TopK = V[key::MoeRouterTopk];
  M.ExpertFfn = V[key::MoeFfnHiddenSize];
  if (M.Experts.exceeds(0)) {
    M.TopK = M.TopK.orDefault(2);
    M.ExpertFfn.infer(productOf({M.Ffn}, "the feed-forward size"));
  }
  J.Pipeline.VirtualStages = virtualStages(J);
  lowerStages(J);
}
