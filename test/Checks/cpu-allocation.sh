#!/bin/bash
# RUN: %verify %s
#SBATCH --nodes=1
#SBATCH --gpus-per-node=8
srun torchrun --nproc-per-node=8 train.py # expected-remark {{the job asks for no CPUs, so the 8 ranks of a node share 1 CPU unless the site gives more [cpu-allocation]}}
srun -c 8 torchrun --nproc-per-node=8 train.py
srun -c 7 torchrun --nproc-per-node=8 train.py # expected-warning {{the 8 ranks of a node share 7 CPUs}}
srun --ntasks-per-node=8 python train.py
srun --cpus-per-gpu=4 torchrun --nproc-per-node=8 train.py
srun "$SITE_OPTIONS" torchrun --nproc-per-node=8 train.py

# ----- A whole node is enough, until something binds the ranks to a corner of it.
#SBATCH --nodes=1
#SBATCH --exclusive
srun torchrun --nproc-per-node=8 train.py
srun --exact torchrun --nproc-per-node=8 train.py                   # expected-warning {{share 1 CPU}}
srun --cpu-bind=cores torchrun --nproc-per-node=8 train.py          # expected-warning {{share 1 CPU}}
srun --cpu-bind=mask_cpu:0xf,0xf0 torchrun --nproc-per-node=8 t.py  # expected-warning {{share 4 CPUs}}
srun --ntasks-per-node=4 --cpu-bind=map_cpu:0,1,0,1 python train.py # expected-warning {{share 2 CPUs}}
srun --ntasks-per-node=4 --cpu-bind=mask_cpu:3,c,30,c0 python train.py

# ----- Without srun, torchrun has the CPUs of all the tasks.
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=1
torchrun --nproc-per-node=8 train.py

# -----
#SBATCH --tres-per-task=cpu=2,gres/gpu=8 # expected-warning {{share 2 CPUs}}
torchrun --nproc-per-node=8 train.py

# ----- Outside Slurm.
torchrun --nproc-per-node=8 train.py
taskset -c 0-2,8 torchrun --nproc-per-node=8 train.py # expected-warning {{share 4 CPUs}}
taskset -c 0-63 torchrun --nproc-per-node=8 train.py
numactl --cpunodebind=0 torchrun --nproc-per-node=8 train.py
mpirun -np 1 -H a:1 --bind-to core torchrun --nproc-per-node=8 train.py # expected-warning {{share 1 CPU}}
mpirun -np 1 -H a:1 torchrun --nproc-per-node=8 train.py                # expected-remark {{asks for no CPUs}}
mpirun -np 1 -H a:1 --bind-to none torchrun --nproc-per-node=8 train.py
