#!/bin/bash
#SBATCH --nodes=4 --exclusive
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8

export CUDA_DEVICE_MAX_CONNECTIONS=1
TP=16
HEAD=$(scontrol show hostnames | head -n 1)

LAUNCHER="torchrun --nnodes $SLURM_NNODES --nproc-per-node 8 --master-addr $HEAD"
FLAGS="--tensor-model-parallel-size $TP --num-layers 32 --hidden-size 4096 \
  --num-attention-heads 32 --seq-length 4096 --micro-batch-size 1 --global-batch-size 256 \
  --max-position-embeddings 4096"

srun bash -c "$LAUNCHER --node-rank $SLURM_NODEID pretrain_gpt.py $FLAGS"
