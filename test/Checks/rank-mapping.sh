#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2016
#SBATCH --nodes=2
srun --ntasks-per-node=4 python train.py
srun -n8 python train.py                           # expected-remark {{Slurm may not spread 8 tasks evenly over 2 nodes [rank-mapping]}}
srun --ntasks-per-node=4 -m cyclic python train.py # expected-remark {{consecutive ranks go to different nodes}}
srun --ntasks-per-node=4 bash -c 'RANK=$SLURM_PROCID python train.py'
RANK=$SLURM_PROCID srun --ntasks-per-node=4 python train.py # expected-remark {{RANK is set once, before the tasks start}}
srun --ntasks-per-node=4 bash -c 'RANK=$SLURM_LOCALID python train.py'      # expected-warning {{RANK is set to the local rank, which repeats on 2 nodes}}
srun --ntasks-per-node=4 bash -c 'LOCAL_RANK=$SLURM_PROCID python train.py' # expected-warning {{LOCAL_RANK is set to the global rank}}
srun --ntasks-per-node=4 bash -c 'LOCAL_RANK=$((SLURM_PROCID % 4)) python train.py'
srun -N1 --ntasks-per-node=4 bash -c 'LOCAL_RANK=$SLURM_PROCID python train.py'

# -----
# shellcheck disable=SC1091
source /site/env.sh
flags=(pretrain_gpt.py --tensor-model-parallel-size 2)
mpirun -np 4 -H a:2,b:2 --map-by slot python "${flags[@]}"
mpirun -np 4 -H a:2,b:2 --map-by node --rank-by slot python "${flags[@]}"
mpirun -np 4 -H a:2,b:2 --map-by node python "${flags[@]}" # expected-warning {{which scatters every tp group}}
mpiexec -n 4 -hosts a,b -ppn 2 python "${flags[@]}"
mpiexec -n 4 -hosts a,b python "${flags[@]}" # expected-warning {{which scatters every tp group}}

# ----- Whole nodes get equal shares.
#SBATCH --nodes=2 --exclusive
srun -n8 python train.py

# ----- So do nodes that the header has asked for alike.
#SBATCH --nodes=4 --ntasks-per-node=4
srun -N2 -n8 python train.py

# ----- Slurm may give such a job seven CPUs on one node and one on the other.
#SBATCH --nodes=2 --ntasks=8 --gres=gpu:4
srun python train.py # expected-warning {{Slurm may not spread 8 tasks evenly}}

# ----- A site that gives GPUs unasked gives whole nodes.
#SBATCH --nodes=2 --ntasks=8
srun python train.py # expected-remark {{Slurm may not spread 8 tasks evenly}}

# ----- Without a header, srun asks for nodes of its own or runs in a job that is not seen.
srun -p gpu -N2 -n8 python train.py # expected-warning {{Slurm may not spread 8 tasks evenly}}
srun -N2 -n16 python train.py       # expected-remark {{Slurm may not spread 16 tasks evenly}}
