#!/bin/bash
# What sbatch and srun make of their options, and which variables they set.
# RUN: %verify %s
# shellcheck disable=SC2016,SC2086,SC2154
#SBATCH --nodes=2 --exclusive
#SBATCH --tasks=1 --job=short --out=log
srun torchrun --nnodes=2 --nproc_per=8 --rdzv_back=c10d --rdzv_end=a:1 train.py

# -----
# expected-error @+1 {{sbatch refuses --node, which is the start of several options}}
#SBATCH --node=2
# expected-error @+1 {{sbatch has no option --cpus_per_task}}
#SBATCH --cpus_per_task=8
srun --cpu_bind=none --exclude=a python a.py
srun --ntask=2 python b.py                             # expected-error {{srun refuses --ntask,}}
srun --ntasks-per-gpu=1 --gpus-per-task=1 python c.py  # expected-error {{srun refuses --gpus-per-task beside --ntasks-per-gpu}}
srun torchrun --master=a --nnodes="$(cat nodes)" d.py  # expected-error {{torchrun refuses --master,}}

# ----- A step on the job's nodes inherits the job's total.
#SBATCH --nodes=2 --exclusive
# expected-error @+1 {{srun starts 8 tasks on each node}}
#SBATCH --ntasks=16
srun --nodes=2 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 a.py
srun -N2 --ntasks-per-node=1 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 b.py
srun -n2 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 c.py
unset SLURM_NTASKS SLURM_NPROCS
srun --ntasks-per-node=1 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 d.py

# -----
# expected-warning @+1 {{srun starts 8 tasks on each node}}
#SBATCH --nodes=2 --exclusive
#SBATCH --ntasks-per-node=8
# expected-note @+1 {{srun ignores --ntasks-per-node=1 for the job's 16 tasks; give it --ntasks=2 too}}
srun --ntasks-per-node=1 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 a.py

# ----- Without a total, or with one that agrees, the step's own count holds.
#SBATCH --nodes=2 --exclusive
srun --ntasks-per-node=1 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 a.py
export SLURM_NTASKS=2
srun --ntasks-per-node=1 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 b.py

# ----- Each GPU gets a task, which sees only that one.
#SBATCH --nodes=2 --exclusive --gpus=8
#SBATCH --ntasks-per-gpu=1
export MASTER_ADDR=a MASTER_PORT=1 WORLD_SIZE=8 CUDA_DEVICE_MAX_CONNECTIONS=1
srun -n "$SLURM_NPROCS" bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=0 python pretrain_gpt.py --tensor-model-parallel-size 4'
srun --gpu-bind=none bash -c 'LOCAL_RANK=$SLURM_LOCALID python a.py'

# -----
#SBATCH --nodes=2 --exclusive --gpus=8
# expected-warning @+1 {{sees it as device 0}}
#SBATCH --ntasks-per-gpu=1
srun bash -c 'LOCAL_RANK=$SLURM_LOCALID python a.py'

# ----- An exclusive job has all of a node's GPUs, but a step gets only those asked for.
#SBATCH --nodes=1 --exclusive
# expected-note @+1 {{--gres is}}
#SBATCH --gres=gpu:2
srun torchrun --nproc-per-node=4 a.py # expected-error {{4 ranks start on a node where they see 2 GPUs}}
# expected-note @+1 {{--exclusive gives the job all of them}}
torchrun --nproc-per-node=4 b.py # expected-remark {{4 ranks start}}

# ----- Each component of a heterogeneous job has its own size.
#SBATCH --nodes=2 --gpus-per-node=8 --exclusive
#SBATCH hetjob
#SBATCH --nodes=3 --gpus-per-node=2 --exclusive
srun torchrun --nnodes="$SLURM_NNODES" --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 a.py
srun --het-group=1 torchrun --nnodes=3 --nproc-per-node=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 b.py
srun --het-group=0,1 torchrun --nnodes=5 --nproc-per-node=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 c.py
srun --het-group=1 torchrun --nnodes=3 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 d.py # expected-error {{where they see 2 GPUs}}

# ----- Each part of `a : b` is read, and the ranks of all count together.
#SBATCH --nodes=1 --gpus-per-node=4 --exclusive
#SBATCH hetjob
#SBATCH --nodes=1 --gpus-per-node=4 --exclusive
srun -n1 torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 a.py : -n1 torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 b.py
srun -n1 : -n1 torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 c.py
srun -n1 watch.sh : -n1 torchrun --nnodes=2 --standalone d.py # expected-error {{--standalone starts a separate rendezvous on each node}}

# -----
#SBATCH --nodes=1 --gres=gpu:8 --exclusive
torchrun --nproc-per-node="$SLURM_GPUS_ON_NODE" a.py
torchrun --nproc-per-node="${SLURM_GPUS_PER_NODE:-8}" b.py
torchrun --nproc-per-node="$SLURM_GPUS_PER_NODE" c.py # expected-warning {{$SLURM_GPUS_PER_NODE is not set, because the job does not give --gpus-per-node}}
N=${SLURM_NTASKS_PER_NODE}                            # expected-warning {{$SLURM_NTASKS_PER_NODE is not set}}
deepspeed --num_gpus "$N" d.py

# ----- sbatch's command line may give what the header leaves out.
#SBATCH --exclusive
torchrun --nnodes="$SLURM_NTASKS" --nproc-per-node="$SLURM_GPUS_PER_NODE" a.py

# ----- An optional word gives the job no more nodes.
#SBATCH --nodes=2 --exclusive
srun $SRUN_ARGS torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 a.py
srun $SRUN_ARGS torchrun --nnodes=4 --rdzv-backend=c10d --rdzv-endpoint=a:1 b.py # expected-warning {{torchrun waits for 4 nodes, but the job has 2}}
srun -n "$TASKS" python c.py

# ----- Late directives are one finding, at the first that sizes the job.
set -e # expected-note {{this is the first command}}
#SBATCH --time=10
# expected-warning @+1 {{sbatch ignores every directive after the first command}}
#SBATCH --gpus=4
#SBATCH --nodes=2
srun python a.py

# -----
set -e # expected-note {{this is the first command}}
# expected-remark @+1 {{sbatch ignores every directive after the first command}}
#SBATCH --time=10
#SBATCH --mem=0
srun python a.py

# ----- The directives of a script in a string are not this one's.
JOB='#!/bin/bash
#SBATCH --nodes=2
hostname'
echo "$JOB" >next.sh
srun python a.py

# -----
# expected-warning @+1 {{sbatch does not expand variables}}
#SBATCH --nodes=$N
# expected-note @+1 {{this variable is not expanded either}}
#SBATCH --job-name=$NAME
N=2
srun python a.py "$N"

# ----- A job runs as well under the wrong name.
# expected-remark @+1 {{sbatch does not expand variables}}
#SBATCH -J $RUN
srun python a.py

# ----- A size that nothing sets is a blank to fill in.
# expected-remark @+1 {{sbatch does not expand variables}}
#SBATCH --nodes=${HOW_MANY}
srun python a.py

# ----- So is a name that asks for the user's own value. Braces first are a template's.
# expected-remark @+1 {{sbatch does not expand variables}}
#SBATCH --output=$YOUR_LOGS/out
#SBATCH --error={$logs}/err
srun python a.py
