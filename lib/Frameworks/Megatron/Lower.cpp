//===- Lower.cpp - Lowers Megatron's flags to IR --------------------------===//

#include "Frameworks/Common.h"
#include "Frameworks/Megatron/Megatron.h"
#include "Frameworks/Models.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::megatron;

static void lowerExtras(const Settings &S, const Schema &Keys, Extras &Into) {
  for (StringRef Name : Keys.find("")->Children) {
    Type::Kind Kind = Keys.find(Name)->Holds.What;
    if (Kind == Type::Bool)
      Into.Flags[Name.str()] = S.flag(Name).orDefault(false);
    else if (Kind == Type::Integer && !S.count(Name).unset())
      Into.Counts[Name.str()] = S.count(Name);
  }
}

// training/arguments.py: validate_args
static Count defaultFfn(const Count &Hidden, const Flag &Gated) {
  if (!Hidden.known() || !Gated.known())
    return Count::unknown((Hidden.known() ? Gated.From : Hidden.From).Reason);
  return Count::derived(*Gated ? std::max<int64_t>(*Hidden * 8 / 3 / 64, 1) * 64
                               : 4 * *Hidden,
                        "the hidden size", {Hidden, Gated});
}

Job megatron::lowerSharedFlags(Settings &S, const Schema &Keys) {
  Job J = jobWithStockLoop();
  lowerExtras(S, Keys, J.Extras);
  J.Extras.Counts["positions"] = S.count("--max-position-embeddings");
  J.degree(Axis::Tp) = S.count("--tensor-model-parallel-size").orDefault(1);
  J.degree(Axis::Pp) = S.count("--pipeline-model-parallel-size").orDefault(1);
  J.Mesh.Order = Value<Axes>::fixed({Axis::Pp, Axis::Dp, Axis::Cp, Axis::Tp});
  J.Mesh.SequenceParallel = J.Extras.flag("--sequence-parallel");
  J.Pipeline.Kind = Value<Schedule>::fixed(Schedule::OneFOneB);

  J.Batch.Micro = S.count("--micro-batch-size");
  J.Batch.Global = S.count("--global-batch-size");
  J.Batch.Accumulation = Count::fixed(1);
  J.Batch.Sequence = S.count("--seq-length");
  if (J.Batch.Global.unset()) {
    J.Batch.Microbatches = Count::fixed(1);
    if (J.Batch.Global.From.isAssumed())
      J.Batch.Microbatches =
          Count::assumed(1, J.Batch.Global.From.cause().Reason);
  }

  Model &M = J.Model;
  M.Layers = S.count("--num-layers");
  M.Hidden = S.count("--hidden-size");
  M.Heads = S.count("--num-attention-heads");
  M.Vocab = S.count("--vocab-size");
  M.Gated = J.Extras.flag("--swiglu");
  M.Ffn = S.count("--ffn-hidden-size");
  M.Ffn.infer(defaultFfn(M.Hidden, M.Gated));
  M.Tied = J.Extras.flag("--untie-embeddings-and-output-weights")
               .map(std::logical_not());

  lowerMemory(S, J);
  J.Gradients.MaxNorm = S.number("--clip-grad").orDefault(1.0);
  J.Gradients.Clipped = clipsAt(J.Gradients.MaxNorm);
  // Pre-training packs its samples, so the token counts are all but equal.
  J.Loss = {Flag::fixed(false), Flag::fixed(true)};
  J.Checkpoint = lowerSharedCheckpoint(S, J);
  return J;
}

// core/parallel_state.py: initialize_model_parallel
static void lowerMesh(Settings &S, Job &J) {
  J.degree(Axis::Cp) = S.count("--context-parallel-size").orDefault(1);
  J.degree(Axis::Ep) = S.count("--expert-model-parallel-size").orDefault(1);
  J.Mesh.Order =
      J.Extras.flag("--use-tp-pp-dp-mapping").map([&](bool DataOutermost) {
        return DataOutermost ? Axes{Axis::Dp, Axis::Pp, Axis::Cp, Axis::Tp}
                             : *J.Mesh.Order;
      });
  // A switch cannot be given an order, so no remedy may name it.
  J.Mesh.Order.From.Name.clear();
  J.Mesh.ShrinksToFit = S.release().since({0, 9}).map(std::logical_not());

  if (*S.release().since({0, 10})) {
    J.degree(Axis::Etp) = S.count("--expert-tensor-parallel-size");
    J.Mesh.EtpFollowsTp = true;
    J.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep, Axis::Etp};
    J.Mesh.ExpertsRecut = {Axis::Dp, Axis::Cp, Axis::Tp};
  } else {
    J.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
    J.Mesh.ExpertsRecut = {Axis::Dp};
  }
  for (StringRef Name : words("--tensor-parallel-num-weight-shards "
                              "--encoder-pipeline-model-parallel-size "
                              "--encoder-tensor-model-parallel-size"))
    if (Word Given = S.word(Name); Given.known() && !Given.is("0"))
      J.degree(Axis::Dp) = Count::unknown(
          formatted("meshc does not lay out the ranks that {} takes", Name));

  J.Mesh.Zero =
      usesFsdp(J)
          ? S.word("--data-parallel-sharding-strategy")
                .orDefault("optim_grads_params")
                .map([&](StringRef Strategy) {
                  return isOn(J, "--use-torch-fsdp2") ? 3
                         : Strategy == "no_shard"
                             ? 0
                             : 1 + llvm::count(Strategy, '_');
                })
          : J.Extras.flag("--use-distributed-optimizer").map([](bool On) {
              return int64_t(On);
            });
  if (Word Optimizer = S.word("--optimizer");
      Optimizer.is("dist_muon") && J.Mesh.Zero.is(0))
    J.Mesh.Zero = {1, Optimizer.From};
  J.Memory.ShardGroups =
      J.Extras.count("--num-distributed-optimizer-instances");
}

static void lowerModel(Settings &S, Job &J) {
  Model &M = J.Model;
  // training/argument_utils.py: core_transformer_config_from_args
  const Flag &Grouped = J.Extras.flag("--group-query-attention");
  if (!Grouped.is(false))
    M.KvHeads = Grouped.known() ? S.count("--num-query-groups").orDefault(1)
                                : Count::unknown(Grouped.From.Reason);
  M.Experts = S.count("--num-experts");
  if (S.root().find("--use-checkpoint-args"))
    giveUpOnShape("the checkpoint gives the model's shape", M);
  M.Experts = M.Experts.orDefault(0);
  M.TopK = S.count("--moe-router-topk");
  if (M.Experts.exceeds(0))
    M.TopK = M.TopK.orDefault(2);
  M.ExpertFfn = S.count("--moe-ffn-hidden-size");
  if (M.Experts.exceeds(0))
    M.ExpertFfn.infer(productOf({M.Ffn}, "the feed-forward size"));
  lowerBlocks(S, M);

  Word Pattern = S.word("--hybrid-layer-pattern");
  J.Extras.Words["pattern"] = Pattern =
      Pattern.unset() ? S.word("--hybrid-override-pattern") : Pattern;
  if (Pattern.known() && !Pattern->empty())
    M.Layers = Count::derived(
        std::max<int64_t>(1,
                          llvm::count_if(StringRef(*Pattern).split('/').first,
                                         [](char C) { return C != '|'; })),
        "the layer pattern", {Pattern});
}

static void lowerBatch(Settings &S, Job &J) {
  Batch &B = J.Batch;
  if (!S.word("--step-batch-size-schedule").unset() && B.Global.unset())
    B.Global = B.Microbatches = Count::unknown("the batch follows a schedule");
  // core/num_microbatches_calculator.py
  if (!isOff(J, "--decrease-batch-size-if-needed") && !B.Global.unset())
    B.Global = Count::unknown("Megatron may round the global batch down");
  if (Word Ramp = S.word("--rampup-batch-size");
      Ramp.known() && *S.release().since({0, 18}))
    S.report(Rule::IgnoredSetting,
             S.release().since({0, 18}).From.isAssumed() ? Severity::Remark
                                                         : Severity::Warning,
             Ramp.From.Loc,
             "from 0.18 on, --rampup-batch-size does nothing, and training "
             "starts at the full batch")
        .Help = "use --step-batch-size-schedule";
}

Job megatron::lower(Settings &S, ConfigFiles &) {
  Job J = lowerSharedFlags(S, keys());
  lowerMesh(S, J);
  lowerModel(S, J);
  lowerBatch(S, J);
  J.Extras.Flags["trains"] =
      Flag::fixed(llvm::none_of(S.root().Entries, [](const Entry &E) {
        return E.Key.starts_with("--inference-") || E.Key == "--skip-train";
      }));
  auto &Words = J.Extras.Words;
  Words["layout"] = S.word("--pipeline-model-parallel-layout");
  Words["format"] = S.word("--ckpt-format").orDefault("torch_dist");
  Words["dispatcher"] =
      S.word("--moe-token-dispatcher-type").orDefault("allgather");
  Words["cp_sizes"] = S.word("--hierarchical-context-parallel-sizes");
  Words["cp_comm"] = S.word("--cp-comm-type");
  J.Pipeline.VirtualStages = virtualStages(J);
  lowerStages(J);
  // Transformer Engine, the default, chooses a fused kernel where it can.
  if (Word Backend = S.word("--attention-backend");
      Backend.is("unfused") || Backend.is("local"))
    J.Training.FlashAttention = {false, Backend.From};
  lowerWhatIsTrained(S, J);
  completeCheckpoint(S, J);
  J.Loss = {J.Extras.flag("--calculate-per-token-loss"),
            J.Extras.flag("--sft").map(std::logical_not())};
  return J;
}
