#!/bin/bash
#SBATCH --job-name=llama-70b
#SBATCH --nodes=16
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:h100:8
#SBATCH --cpus-per-task=96
#SBATCH --time=24:00:00
#SBATCH --output=logs/%x-%j.out
set -euo pipefail

export CUDA_DEVICE_MAX_CONNECTIONS=1
export NCCL_DEBUG=WARN
export OMP_NUM_THREADS=8

WORK=${SCRATCH:-/scratch}/run-$SLURM_JOB_ID
MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
mkdir -p "$WORK"/{checkpoints,tensorboard}

SIZE=70b
case $SIZE in
  8b) LAYERS=32 HIDDEN=4096 FFN=14336 HEADS=32 TP=2 PP=1 ;;
  70b) LAYERS=80 HIDDEN=8192 FFN=28672 HEADS=64 TP=8 PP=4 ;;
esac
SEQUENCE=8192
BATCH=1024
SAMPLES=$((300000000000 / SEQUENCE))

MODEL=(
  --num-layers "$LAYERS"
  --hidden-size "$HIDDEN"
  --ffn-hidden-size "$FFN"
  --num-attention-heads "$HEADS"
  --group-query-attention
  --num-query-groups 8
  --seq-length "$SEQUENCE"
  --max-position-embeddings "$SEQUENCE"
  --position-embedding-type rope
  --normalization RMSNorm
  --swiglu
  --disable-bias-linear
  --untie-embeddings-and-output-weights
  --attention-dropout 0
  --hidden-dropout 0
)
TRAINING=(
  --micro-batch-size 1
  --global-batch-size "$BATCH"
  --train-samples "$SAMPLES"
  --lr 1.5e-4
  --min-lr 1.5e-5
  --lr-decay-style cosine
  --weight-decay 0.1
  --clip-grad 1.0
  --bf16
)
LAYOUT=(
  --tensor-model-parallel-size "$TP"
  --pipeline-model-parallel-size "$PP"
  --use-distributed-optimizer
  --overlap-grad-reduce
)
if ((TP > 1)); then
  LAYOUT+=(--sequence-parallel)
fi

srun --kill-on-bad-exit=1 torchrun --nnodes "$SLURM_NNODES" --nproc-per-node 8 \
  --rdzv-backend c10d --rdzv-id "$SLURM_JOB_ID" --rdzv-endpoint "$MASTER_ADDR:29500" \
  pretrain_gpt.py "${MODEL[@]}" "${TRAINING[@]}" "${LAYOUT[@]}" \
  --data-path /data/web_text_document --tokenizer-type NullTokenizer --vocab-size 128256 \
  --save "$WORK/checkpoints" --save-interval 1000 --tensorboard-dir "$WORK/tensorboard" \
  --log-interval 10 2>&1 | tee "$WORK/train.log"
