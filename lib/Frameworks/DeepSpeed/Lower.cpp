//===- Lower.cpp - Lowers a DeepSpeed config to IR ------------------------===//

#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"

using namespace meshc;
using namespace meshc::deepspeed;

/// A group size, in which anything below 1 means "off".
static Count lowerGroupSize(const Settings &S, StringRef Path) {
  return S.count(Path).orDefault(1).map(
      [](int64_t Size) { return std::max<int64_t>(Size, 1); });
}

// utils/groups.py. A pipeline is built in the user's code, never from the
// config.
static void lowerMesh(Settings &S, Role &R) {
  R.degree(Axis::Cp) = lowerGroupSize(S, "sequence_parallel_size");
  // __init__.py builds a mesh only from both sizes.
  if (S.count("sequence_parallel_size").known())
    R.degree(Axis::Dp) = S.count("data_parallel_size");
  R.degree(Axis::Tp) = lowerGroupSize(S, "tensor_parallel.autotp_size");
  R.degree(Axis::Ep) = lowerGroupSize(S, "expert_parallel.autoep_size");
  R.Mesh.Order = Value<Axes>::fixed({Axis::Dp, Axis::Cp, Axis::Tp});
  R.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
  R.Mesh.ExpertsRecut = *R.Mesh.Order;

  const Node *Zero = S.root().find("zero_optimization");
  R.Mesh.Zero = Zero && Zero->is(Node::Bool)
                    ? S.count("zero_optimization")
                    : S.count("zero_optimization.stage").orDefault(0);
  R.Extras.at(key::HpzSize) =
      lowerGroupSize(S, "zero_optimization.zero_hpz_partition_size");
  R.Extras.at(key::MicsSize) =
      lowerGroupSize(S, "zero_optimization.mics_shard_size");
}

// runtime/config.py: _set_batch_related_parameters
static void lowerBatch(Settings &S, Role &R) {
  Batch &B = R.Batch;
  B.Accumulation = Count::fixed(1);
  Flag Elastic = S.flag("elasticity.enabled");
  if (Elastic.is(true)) {
    B.Global = B.Micro = B.Microbatches =
        Count::unknown("elasticity chooses the batch");
    for (StringRef Key :
         words("train_batch_size train_micro_batch_size_per_gpu "
               "gradient_accumulation_steps"))
      if (const Entry *Set = S.root().findEntry(Key);
          Set && !S.flag("elasticity.ignore_non_elastic_batch_info").is(true)) {
        Diagnostic &D = S.report(
            Rule::ConfigConflict, Severity::Error, atKey(*Set),
            formatted("elasticity chooses the batch, so DeepSpeed refuses {}",
                      Key),
            {Elastic.From});
        D.Notes.push_back({Elastic.From.Loc, "elasticity is enabled here"});
        D.Help = "remove the batch keys, or set "
                 "elasticity.ignore_non_elastic_batch_info";
        return;
      }
    return;
  }

  B.Global = S.count("train_batch_size");
  B.Micro = S.count("train_micro_batch_size_per_gpu");
  B.Microbatches = S.count("gradient_accumulation_steps");
  if (B.Global.unset() != B.Micro.unset())
    B.Microbatches = B.Microbatches.orDefault(1);
  if (R.uses(Axis::Tp))
    B.CountedOver = Value<Axes>::assumed(
        {Axis::Dp, Axis::Tp}, "that the script gives DeepSpeed no mpu, so that "
                              "it counts tensor-parallel ranks as replicas");
}

static void lowerPrecision(Settings &S, Role &R) {
  Flag Half = S.flag("fp16.enabled").orDefault(false);
  Flag Brain =
      S.flag(S.root().find("bf16") ? "bf16.enabled" : "bfloat16.enabled")
          .orDefault(false);
  R.Extras.at(key::Fp16) = Half;
  R.Extras.at(key::Bf16) = Brain;
  if (Half.is(true) && Brain.is(true))
    S.report(Rule::ConfigConflict, Severity::Error, Brain.From,
             "bf16 and fp16 are both enabled", {Half.From})
        .Notes.push_back({Half.From.Loc, "fp16 is enabled here"});
  else if (Half.is(true) || Brain.is(true))
    R.Training.Precision = {Half.is(true) ? "fp16" : "bf16",
                            (Half.is(true) ? Half : Brain).From};
  else if (Half.known() && Brain.known())
    R.Training.Precision = Word::fixed("fp32");
}

static void lowerMemory(Settings &S, Role &R) {
  R.Training.Optimizer = S.word("optimizer.type");
  lowerState(WeightStorage::MasterCopy, R);
  Memory &M = R.Memory;
  // runtime/engine.py: _do_optimizer_sanity_check
  if (R.Mesh.Zero.is(0) && !R.Training.Precision.is("fp16") &&
      !R.Training.Precision.is("fp32"))
    M.Optimizer = Value<double>::unknown(
        "under bf16 DeepSpeed may shard it even at stage 0");
  for (StringRef Key :
       words("bf16.bf16_master_weights_and_grads bf16.bf16_optimizer_states "
             "fp16.fp16_master_weights_and_grads"))
    if (S.isOn(Key).is(true))
      M.Optimizer =
          Value<double>::unknown(formatted("{} keeps it in fewer bits", Key));
  if (!R.Mesh.Zero.known())
    M.Weights = M.Gradients = M.Optimizer =
        Value<double>::unknown(R.Mesh.Zero.From.Reason);
  if (const Node *Zero = S.root().find("zero_optimization"))
    lowerSavings(*Zero, M);
  if (const Count &Mics = R.Extras[key::MicsSize]; Mics.exceeds(1))
    M.ShardRanks = Mics;
  if (R.Extras[key::HpzSize].exceeds(1))
    M.Undescribed = Word::fixed("hpZ's second copy of the weights");
  M.TrainsAll = Flag::assumed(true, "that the program trains every weight");
}

static void lowerClipping(Settings &S, Role &R) {
  Value<double> &MaxNorm = R.Gradients.MaxNorm = S.number("gradient_clipping");
  // runtime/constants.py: the default was 0, which is off, before 0.19.3.
  MaxNorm.infer(S.release().since({0, 19, 3}).map([](bool IsRecent) {
    return IsRecent ? 1.0 : 0.0;
  }));
  R.Gradients.Clipped = clipsAt(MaxNorm);

  // runtime/engine.py: _configure_basic_optimizer. Beside gradient_clipping,
  // the key is only a leftover.
  if (const Entry *Wrong = S.root().findEntry("optimizer.params.max_grad_norm"))
    S.report(Rule::IgnoredSetting,
             S.root().find("gradient_clipping") ? Severity::Remark
                                                : Severity::Warning,
             atKey(*Wrong),
             "max_grad_norm clips nothing here, and DeepSpeed refuses it "
             "unless the script brings its own optimizer")
        .Help = "use gradient_clipping at the top level";
}

/// Reports the settings that work only at, or only below, ZeRO stage 3.
static void checkAgainstStage(Settings &S, const Count &Stage) {
  auto Report = [&](Rule Id, Severity Level, const Provenance &Setting,
                    StringRef Message, StringRef Guard = "") {
    S.report(Id, Level, Setting, Message.str(),
             {Stage.From, S.release().keeps(Guard).From})
        .Notes.push_back(
            {Stage.From.Loc, formatted("the ZeRO stage is {}", Stage)});
  };
  if (!Stage.known())
    return;
  // runtime/config.py: _do_error_check
  if (Word Op = S.word("gradient_allreduce_op"); *Stage == 3 && Op.is("sum"))
    Report(Rule::IncompatibleFeatures, Severity::Error, Op.From,
           "ZeRO stage 3 cannot sum gradients",
           "not supported with ZeRO stage 3");
  // runtime/zero/config.py: compute_grad_norm_valid and reflow_compat_check
  if (Flag Norm = S.flag("zero_optimization.compute_grad_norm");
      Norm.is(false) && *Stage != 1 && *Stage != 2)
    Report(Rule::IncompatibleFeatures, Severity::Error, Norm.From,
           "turning compute_grad_norm off needs ZeRO stage 1 or 2",
           "compute_grad_norm_valid");
  if (*Stage == 3)
    return;
  if (Value<const Node *> Reflow = S.node("zero_optimization.reflow");
      Reflow.known())
    Report(Rule::IncompatibleFeatures, Severity::Error, Reflow.From,
           "Reflow needs ZeRO stage 3", "reflow_compat_check");
  // runtime/zero/config.py: offload_ratio_check
  if (Value<double> Ratio =
          S.number("zero_optimization.offload_optimizer.ratio");
      Ratio.known() && *Ratio < 1)
    Report(Rule::IncompatibleFeatures, Severity::Error, Ratio.From,
           "offloading part of the optimizer needs ZeRO stage 3",
           "offload_ratio_check|Partial offloading");
  if (Word Device = S.word("zero_optimization.offload_param.device");
      Device.known() && !Device.is("none"))
    Report(
        Rule::IgnoredSetting, Severity::Remark, Device.From,
        "parameters stay on the GPU: offload_param works only at ZeRO stage 3");
}

// runtime/config.py: _reject_removed_config_keys
static void reportRemoved(Settings &S) {
  static constexpr std::pair<StringLiteral, Version> Removed[] = {
      {"nebula compression_training quantize_training sparse_attention",
       {0, 19, 7}},
      {"amp sparse_gradients eigenvalue elasticity graph_harvesting "
       "curriculum_learning progressive_layer_drop",
       {0, 19, 8}}};
  for (auto [Names, First] : Removed)
    for (const Entry &E : S.root().Entries) {
      if (!isOneOf(E.Key, Names))
        continue;
      Flag Refused = S.release().since(First);
      if (!*Refused)
        break;
      Diagnostic &D =
          S.report(Rule::UnknownKey, Severity::Error, atKey(E),
                   formatted("DeepSpeed {} removed '{}', and refuses a "
                             "config that has the key",
                             toText(First), E.Key),
                   {Refused.From, S.release().keeps("_reject_removed").From});
      D.Cause = "removed features";
    }
}

Job deepspeed::lower(Settings &S, ConfigFiles &) {
  Role R = roleWithStockLoop();
  reportRemoved(S);
  lowerMesh(S, R);
  lowerBatch(S, R);
  lowerPrecision(S, R);
  lowerMemory(S, R);
  lowerClipping(S, R);
  checkAgainstStage(S, R.Mesh.Zero);
  R.Checkpoint = {
      .Tracker = Word::fixed(S.flag("checkpoint.load_universal").is(true)
                                 ? "latest_universal"
                                 : "latest"),
      .LoadsOptimizer =
          Flag::assumed(true, "that the script loads the optimizer state"),
      .Writes = Value<CheckpointFormat>::fixed(CheckpointFormat::DeepSpeed),
      // runtime/engine.py: _load_zero_checkpoint
      .NeedsAllShards = S.release().since({0, 19, 9})};
  giveUpOnShape("a DeepSpeed config does not describe the model", R.Model);
  R.Batch.Sequence =
      Count::unknown("a DeepSpeed config does not give the sequence length");

  if (Count Stages = S.count("pipeline.stages"); Stages.exceeds(1))
    S.report(Rule::IgnoredSetting, Severity::Remark, Stages.From,
             "DeepSpeed does not read pipeline.stages; the script's "
             "PipelineModule decides");
  return Job::of(std::move(R));
}
