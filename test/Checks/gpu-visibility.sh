#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2016
CUDA_VISIBLE_DEVICES=2,3 torchrun --nproc-per-node=2 train.py
CUDA_VISIBLE_DEVICES=2,3 torchrun --nproc-per-node=4 train.py # expected-error {{4 ranks start on a node where they see 2 GPUs [gpu-visibility]}}

# -----
#SBATCH --nodes=1 --exclusive
#SBATCH --gres=gpu:a100:4
srun torchrun --nproc-per-node=gpu train.py
srun torchrun --nproc-per-node=8 train.py # expected-error {{where they see 4 GPUs}}

# -----
#SBATCH --nodes=1 --exclusive
#SBATCH --ntasks-per-node=4
srun --gpus-per-node=4 bash -c 'LOCAL_RANK=$SLURM_LOCALID python train.py'
srun --gpus-per-task=1 bash -c 'LOCAL_RANK=0 python train.py'
srun --gpus-per-task=1 bash -c 'LOCAL_RANK=$SLURM_LOCALID python train.py' # expected-warning {{each task sees only device 0}}
