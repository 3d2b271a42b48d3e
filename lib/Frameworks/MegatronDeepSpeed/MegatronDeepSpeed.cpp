//===- MegatronDeepSpeed.cpp - Its rules ----------------------------------===//
//
// Mirrors deepspeedai/Megatron-DeepSpeed at 4efb479d53.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Infer.h"
#include "Engines/LayoutWriter.h"
#include "Engines/Transformer.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frameworks/Megatron/Megatron.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::megatron;

// megatron/arguments.py
// clang-format off
static constexpr Key Flags[] = {
    {"", "--exit-on-missing-checkpoint --finetune --no-load-optim "
     "--universal-checkpoint", Switch},
    {"", "--bf16 --deepspeed --disable-bias-linear "
     "--enable-expert-tensor-parallelism --fp16 "
     "--no-gradient-accumulation-fusion --no-pipeline-parallel "
     "--sequence-parallel --standalone-embedding-stage --swiglu "
     "--untie-embeddings-and-output-weights --use-distributed-optimizer",
     Switch},
    {"", "--ds-sequence-parallel-size --ffn-hidden-size --global-batch-size "
     "--hidden-size --kv-channels --max-position-embeddings "
     "--micro-batch-size --moe-expert-parallel-size --num-attention-heads "
     "--num-key-value-heads --num-layers "
     "--num-layers-per-virtual-pipeline-stage "
     "--pipeline-model-parallel-size --seq-length "
     "--tensor-model-parallel-size", Size},
    // Some tokenizers take a vocabulary of 0, and some forks -1 iterations.
    {"", "--eval-iters --vocab-size", Type::integer().taking(Type::Coerced)},
    {"", "--clip-grad", Real},
    {"", "--zero-stage", Natural},
    {"", "--DDP-impl --accumulate-allreduce-grads-in-fp32 --adam-beta1 "
     "--adam-beta2 --adam-eps --adlr-autoresume --adlr-autoresume-interval "
     "--aml-data-download-path --apply-layernorm-1p "
     "--apply-residual-connection-post-layernorm --attention-dropout "
     "--attention-softmax-in-fp32 --batch-size --bert-embedder-type "
     "--bert-load --bert-no-binary-head --biencoder-projection-dim "
     "--biencoder-shared-query-context-model --block-data-path "
     "--checkpoint-activations --checkpoint-in-cpu --checkpoint-num-layers "
     "--classes-fraction --contigious-checkpointing --cpu-optimizer "
     "--cpu_torch_adam --create-moe-param-group --data-cache-path "
     "--data-efficiency-curriculum-learning --data-impl "
     "--data-parallel-random-init --data-path --data-per-class-fraction "
     "--dataloader-type --decoder-num-layers --decoder-seq-length "
     "--deepspeed-activation-checkpointing --deepspeed_config "
     "--dino-bottleneck-size --dino-freeze-last-layer "
     "--dino-head-hidden-size --dino-local-crops-number "
     "--dino-local-img-size --dino-norm-last-layer --dino-teacher-temp "
     "--dino-warmup-teacher-temp --dino-warmup-teacher-temp-epochs "
     "--disable-mem-efficient-ln --disable-moe-token-dropping "
     "--disable-moe-top2-2nd-expert-sampling "
     "--distribute-checkpointed-activations --distribute-saved-activations "
     "--distributed-backend --distributed-timeout-minutes --ds-inference "
     "--ds-sequence-parallel-fpdt --ds-sequence-parallel-fpdt-chunk-size "
     "--ds-sequence-parallel-fpdt-offloading --ds_fused_adam "
     "--embedding-path --embedding-weights-in-fp32 "
     "--empty-unused-memory-level --enable-zbh1-exact-semantics "
     "--enable-zbh1-pipeline --encoder-num-layers --encoder-seq-length "
     "--end-weight-decay --eod-mask-loss --eval-interval "
     "--evidence-data-path --exit-duration-in-mins --exit-interval "
     "--exit-signal-handler --expert-interval "
     "--force-ds-sequence-parallel --fp16-lm-cross-entropy "
     "--fp32-residual-connection --fp8-amax-compute-algo "
     "--fp8-amax-history-len --fp8-e4m3 --fp8-hybrid --fp8-interval "
     "--fp8-margin --head-lr-mult --hidden-dropout --hidden-size-teacher "
     "--hysteresis --ict-head-size --ict-load --img-h --img-w "
     "--indexer-batch-size --indexer-log-interval --inference "
     "--inference-batch-times-seqlen-threshold --init-method-std "
     "--init-method-xavier-uniform --initial-loss-scale --iter-per-epoch "
     "--kd --kd-alpha-ce --kd-beta-ce --kd-temp --kill-switch-file "
     "--layernorm-epsilon --lazy-mpu-init --load --load-tag --load-teacher "
     "--local-rank --local_rank --log-batch-size-to-tensorboard "
     "--log-interval --log-memory-to-tensorboard --log-num-zeros-in-grad "
     "--log-optimizer-states-to-tensorboard --log-params-norm "
     "--log-timers-to-tensorboard --log-validation-ppl-to-tensorboard "
     "--log-world-size-to-tensorboard --loss-scale --loss-scale-window "
     "--lr --lr-decay-iters --lr-decay-samples --lr-decay-style "
     "--lr-decay-tokens --lr-warmup-fraction --lr-warmup-iters "
     "--lr-warmup-samples --lr-warmup-tokens "
     "--make-vocab-size-divisible-by --mask-factor --mask-prob --mask-type "
     "--max-tokens-to-oom --memory-centric-tiled-linear --merge-file "
     "--min-loss-scale --min-lr --mlp-type --mmap-warmup "
     "--moe-eval-capacity-factor --moe-loss-coeff "
     "--moe-min-capacity --moe-train-capacity-factor --mos "
     "--no-async-tensor-model-parallel-allreduce "
     "--no-barrier-with-level-1-timing --no-bias-dropout-fusion "
     "--no-bias-gelu-fusion --no-contiguous-buffers-in-local-ddp "
     "--no-data-sharding --no-fp8-wgrad --no-initialization "
     "--no-load-lr-state --no-load-rng "
     "--no-log-learnig-rate-to-tensorboard "
     "--no-log-loss-scale-to-tensorboard --no-masked-softmax-fusion "
     "--no-persist-layer-norm --no-position-embedding "
     "--no-query-key-layer-scaling --no-save-optim --no-save-rng "
     "--no-scatter-gather-tensors-in-pipeline --normalization "
     "--num-attention-heads-teacher --num-channels --num-classes "
     "--num-experts --num-experts-switch --num-experts-teacher "
     "--num-layers-teacher --num-workers --onnx-safe --openai-gelu "
     "--optimizer --output-bert-embeddings --overlap-p2p-communication "
     "--override-opt_param-scheduler --partition-activations --patch-dim "
     "--pipeline-model-parallel-split-rank --profile --profile-backward "
     "--profile-ranks --profile_steps --query-in-block-prob "
     "--rampup-batch-size --random-ltd --recompute-activations "
     "--recompute-granularity --recompute-method --recompute-num-layers "
     "--remote-device --repeated-dataloader --reset-attention-mask "
     "--reset-iteration --reset-position-ids "
     "--retriever-report-topk-accuracies --retriever-score-scaling "
     "--retriever-seq-length --retro-add-retriever "
     "--retro-cyclic-train-iters --retro-encoder-attention-dropout "
     "--retro-encoder-hidden-dropout --retro-encoder-layers "
     "--retro-num-neighbors --retro-num-retrieved-chunks "
     "--retro-return-doc-ids --retro-workdir --return-data-index "
     "--rotary-percent --rotary-position-embeddings-theta --sample-rate "
     "--save --save-interval --scattered-embeddings --seed --sgd-momentum "
     "--short-seq-prob --skip-train --split --split-transformers "
     "--squared-relu --start-weight-decay --swin-backbone-type "
     "--synchronize-each-layer --tensorboard-dir "
     "--tensorboard-log-interval --tensorboard-queue-size --test-data-path "
     "--tile-factor --timing-log-level --timing-log-option "
     "--titles-data-path --tokenizer-model --tokenizer-type --topk "
     "--train-data-exact-num-epochs --train-data-path --train-desc-path "
     "--train-doc-idx-path --train-idx-path --train-iters "
     "--train-sample-idx-path --train-samples --train-shuffle-idx-path "
     "--train-tokens --transformer-impl --trust-remote-code "
     "--use-checkpoint-args "
     "--use-checkpoint-opt_param-scheduler --use-cpu-initialization "
     "--use-dataset-only --use-flash-attn --use-flash-attn-builder "
     "--use-flash-attn-triton --use-flash-attn-v1 --use-flash-attn-v2 "
     "--use-one-sent-docs --use-pin-memory --use-ring-exchange-p2p "
     "--use-rotary-position-embeddings --use-tutel --valid-data-path "
     "--vision-backbone-type --vision-pretraining "
     "--vision-pretraining-type --vocab-extra-ids --vocab-file "
     "--wandb-exp-name --wandb-project --wandb-save-dir --warmup "
     "--weight-decay --weight-decay-incr-style "
     "--zero-allgather-bucket-size --zero-contigious-gradients "
     "--zero-reduce-bucket-size --zero-reduce-scatter"},
    // Many forks date from before the pipeline, when this was the only degree.
    {"", "--model-parallel-size", {}, Always, StillCurrent,
     "--tensor-model-parallel-size"},
};
// clang-format on

static const Schema &forkKeys() {
  // There are many forks, each with flags of its own.
  static const Schema All(
      {.Name = "megatron-deepspeed", .IsExtended = everyConfig}, {Flags});
  return All;
}

constexpr KeyMap ForkSpellings{forkKeys, "--"};
constexpr FlagKey UsesDeepSpeed{"deepspeed"},
    NoPipelineParallel{"no_pipeline_parallel"},
    UniversalCheckpoint{"universal_checkpoint"},
    EnableExpertTensorParallelism{"enable_expert_tensor_parallelism"};

static std::optional<Binding> bind(const Invocation &Call) {
  CommandLine Line(Call, forkKeys);
  bool HasOwnFlags =
      Line.Unseen.mayHide("--deepspeed") ||
      Line.hasAny(
          "--deepspeed --deepspeed_config --zero-stage --ds-inference "
          "--no-pipeline-parallel --ds-sequence-parallel-size --mlp-type "
          "--moe-expert-parallel-size --num-key-value-heads");
  if (!isMegatronCommand(Line) || !HasOwnFlags)
    return std::nullopt;
  return bindOwnProgram(Line);
}

/// Whether DeepSpeed's PipelineModule deals the layers out, as evenly as it
/// can.
static bool usesPipelineEngine(const Role &R) {
  return R.isOn(UsesDeepSpeed) && R.isOff(NoPipelineParallel);
}

// megatron/checkpointing.py: load_checkpoint
static void resumeThroughEngine(const Settings &S, Role &R) {
  Checkpoint &C = R.Checkpoint;
  bool IsUniversal =
      R.isOn(UniversalCheckpoint) || C.Tracker.is("latest_universal");
  C.Tracker = Word::fixed(IsUniversal ? "latest_universal" : "latest");
  C.StopsIfAbsent = Flag::fixed(IsUniversal);
  C.Step = S.word("--load-tag");
  // The fork does not pass --no-load-optim on to DeepSpeed.
  C.LoadsOptimizer = C.LoadsPosition;
  C.Writes = Value<CheckpointFormat>::fixed(
      usesPipelineEngine(R) ? CheckpointFormat::DeepSpeedPipeline
                            : CheckpointFormat::DeepSpeed);
}

// megatron/arguments.py: validate_args, and megatron/core/parallel_state.py
static Job lowerFlags(Settings &S, ConfigFiles &Files) {
  SettingsView V{S, ForkSpellings};
  Role R = lowerSharedFlags(V);
  R.Engine = S.release();
  for (FlagKey Switch : {UsesDeepSpeed, NoPipelineParallel, UniversalCheckpoint,
                         EnableExpertTensorParallelism})
    V.keep(Switch, R);
  R.degree(Axis::Cp) = S.count("--ds-sequence-parallel-size").orDefault(1);
  R.Mesh.ShrinksToFit = Flag::fixed(true);
  R.Mesh.Zero = Count::unknown("the DeepSpeed config is not known");
  R.Model.KvHeads = S.count("--num-key-value-heads");
  R.Pipeline.VirtualStages = Count::fixed(1);
  if (Count PerChunk = S.count("--num-layers-per-virtual-pipeline-stage");
      !PerChunk.unset())
    R.Pipeline.VirtualStages = quotientOf(
        R.Model.Layers, productOf({R.degree(Axis::Pp), PerChunk}, ""),
        "layers / (pp x layers per stage)");

  if (const Node *Named = S.root().find("--deepspeed_config")) {
    Role Engine = Files.lowerPart(deepspeed::Descriptor, *Named);
    R.Mesh.Zero = Engine.Mesh.Zero;
    deepspeed::embed(Engine, R);
    if (R.isOn(UsesDeepSpeed) && !Engine.Checkpoint.Tracker.unset())
      R.Checkpoint.Tracker = Engine.Checkpoint.Tracker;
  }
  if (R.isOn(UsesDeepSpeed))
    resumeThroughEngine(S, R);
  else if (!R.isOff(UsesDeepSpeed))
    R.Checkpoint.Tracker = Word::unknown(R.Extras[UsesDeepSpeed].From.Reason);

  // One number for all layers, or a list with one for each. 1 means dense.
  Word Experts = S.word("--num-experts").orDefault("1");
  int64_t Number = 0;
  if (!Experts.known() || !llvm::to_integer(*Experts, Number, 10) ||
      Number > MaxCount)
    R.Model.Experts = Count::unknown(
        Experts.known() ? "the layers have their own numbers of experts"
                        : Experts.From.Reason);
  else
    R.Model.Experts = {Number > 1 ? Number : 0, Experts.From};
  lowerBlocks(S, R.Model);
  if (!R.Model.Experts.is(0)) {
    R.degree(Axis::Ep) = S.count("--moe-expert-parallel-size").orDefault(1);
    R.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
    R.Mesh.ExpertsRecut = R.isOn(EnableExpertTensorParallelism)
                              ? Axes{Axis::Dp}
                              : Axes{Axis::Dp, Axis::Cp, Axis::Tp};
    R.Model.TopK = S.size("--topk").orDefault(1);
    R.Model.ExpertPeriod = S.size("--expert-interval").orDefault(2);
  }
  R.Training.FlashAttention =
      Flag::fixed(llvm::any_of(S.root().Entries, [](const Entry &E) {
        return E.Key.starts_with("--use-flash-attn");
      }));
  lowerWhatIsTrained(S, Files.Call, R);
  lowerForkFlags(S, R);
  if (S.root().find("--cpu-optimizer"))
    R.Memory.Optimizer =
        Value<double>::unknown("--cpu-optimizer moves it off the GPU");
  return Job::of(std::move(R));
}

static std::vector<Divisibility> constraints(const Role &R) {
  std::vector<Divisibility> Constraints = attentionConstraints(R);
  Constraints.push_back(ffnConstraint(R));
  Constraints.push_back(expertConstraint(R));
  Constraints.push_back(sequenceConstraint(R, {Axis::Cp}));
  Constraints.push_back(
      sequenceConstraint(R, {Axis::Tp}, 1, R.Mesh.SequenceParallel));
  if (R.isOff(UsesDeepSpeed) && R.isOff(key::StandaloneEmbeddingStage) &&
      R.Extras[key::OwnStages].unset())
    Constraints.push_back(
        {Rule::LayersDivisibility, &R.Model.Layers, "layer", {Axis::Pp}});
  return Constraints;
}

static std::vector<VariableNeed> variables(const Role &R) {
  if (!R.uses(Axis::Tp) || !R.Mesh.SequenceParallel.is(true))
    return {};
  return {
      {MaxConnections, "1", "sequence parallelism", {R.Mesh.SequenceParallel}}};
}

/// Megatron counts samples by its flags, while DeepSpeed steps by its config.
static void checkEngineBatch(Checker &C) {
  const Role &R = C.role();
  const Count &Global = R.Extras[deepspeed::key::GlobalBatch],
              &Micro = R.Extras[deepspeed::key::MicroBatch];
  const Count &Microbatches = R.Extras[deepspeed::key::Microbatches];
  if (!R.isOn(UsesDeepSpeed))
    return;

  // deepspeed/runtime/config.py: _batch_assertion
  Count Step =
      productOf({batchReplicas(R), Micro,
                 Microbatches.unset() ? Count::fixed(1) : Microbatches},
                "");
  if (Global.known() && Step.known() &&
      (Microbatches.unset() ? *Global % *Step != 0 : *Global != *Step)) {
    C.error(formatted("DeepSpeed's batch of {} is not {}{} = {}", Global,
                      Microbatches.unset() ? "a multiple of " : "",
                      Microbatches.unset() ? "dp x micro"
                                           : "dp x micro x accumulation",
                      Step),
            {Global, Step});
    return;
  }
  // megatron/training.py: train gives DeepSpeed the flags' global batch before
  // each step, which is enough if the two agree on the micro batch.
  bool IsHarmless =
      R.isOn(key::OnlyInfers) || (Micro.known() && R.Batch.Micro.is(*Micro));
  for (auto [Engine, Flags] :
       {std::pair(&Global, &R.Batch.Global), {&Micro, &R.Batch.Micro}})
    if (Engine->known() && Flags->stated() && **Engine != **Flags)
      C.report(IsHarmless ? Severity::Remark : Severity::Warning,
               formatted("{} is {}, but {} is {}", Engine->From.Name, *Engine,
                         Flags->From.Name, *Flags),
               {*Engine, *Flags});
}

static void checkCombinations(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp);
  if (R.uses(Axis::Pp) && R.isOn(NoPipelineParallel))
    C.error(
        formatted("--no-pipeline-parallel cannot be combined with pp {}", Pp),
        {R.Extras[NoPipelineParallel], Pp});
  else if (R.uses(Axis::Pp) && usesPipelineEngine(R))
    deepspeed::reportPipelineStage(C, {Pp});
  if (Axis Other = R.uses(Axis::Tp) ? Axis::Tp : Axis::Pp;
      R.uses(Axis::Cp) && R.uses(Other))
    C.error(
        formatted("DeepSpeed's sequence parallelism cannot be combined with {}",
                  Other),
        {R.degree(Axis::Cp), R.degree(Other)});
  if (const Count &PerChunk = R.Extras[key::NumLayersPerVirtualPipelineStage];
      PerChunk.known() && Pp.known() && *Pp < 3)
    C.error(
        formatted("virtual stages need at least 3 pipeline ranks, not {}", Pp),
        {PerChunk, Pp});
}

static bool writeFlags(LayoutWriter &W) {
  // The fork recomputes by a flag of its own, which meshc leaves as it is.
  if (!changesOnlySizes(W) || (W.To.Pp > 1 && W.R.isOn(NoPipelineParallel)))
    return false;
  megatron_core::writeSizes(W, ForkSpellings);
  deepspeed::writeBatch(W);
  return true;
}

static constexpr Cause BadBatch[] = {{Rule::BatchDivisibility}};
static constexpr Check OwnChecks[] = {
    {Rule::BatchDivisibility, checkRamp, BadBatch},
    {Rule::BatchMismatch, checkEngineBatch, BadBatch},
    {Rule::HeadsDivisibility, megatron_core::checkHeadSize},
    {Rule::ConfigConflict, checkPositions},
    {Rule::IncompatibleFeatures, checkCombinations},
};

const Framework megatron_deepspeed::Descriptor{
    .Name = "megatron-deepspeed",
    .Keys = forkKeys,
    .Source = &Source,
    .Bind = bind,
    .Lower = lowerFlags,
    .Engines = deepspeed::Engines,
    .Constraints = constraints,
    .Variables = variables,
    .WriteLayout = writeFlags,
    .OwnChecks = OwnChecks,
};
