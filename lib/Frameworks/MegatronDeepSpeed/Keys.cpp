//===- Keys.cpp - Its flags -----------------------------------------------===//
//
// From megatron/arguments.py.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/Megatron/Megatron.h"
#include "Frameworks/MegatronDeepSpeed/MegatronDeepSpeed.h"

using namespace meshc;
using namespace meshc::megatron;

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
     "--tensor-model-parallel-size --vocab-size", Size},
    {"", "--clip-grad", Real},
    {"", "--eval-iters --zero-stage", Natural},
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
     "--model-parallel-size --moe-eval-capacity-factor --moe-loss-coeff "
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
};
// clang-format on

const Schema &megatron_deepspeed::keys() {
  // There are many forks, each with flags of its own.
  static const Schema All({.Name = "megatron-deepspeed",
                           .IsExtended = [](const Node &) { return true; }},
                          {Flags});
  return All;
}
