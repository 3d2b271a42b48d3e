#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2029
#SBATCH --nodes=2
# expected-error @+1 {{srun starts 8 tasks on each node, and each runs torchrun for the whole node [process-count]}}
#SBATCH --ntasks-per-node=8
srun torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- The step overrides the header.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
srun --ntasks=2 --ntasks-per-node=1 torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- So do srun's variables, and a branch may leave one task to each node.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
# shellcheck disable=SC2016
srun bash -c '[ $SLURM_LOCALID = 0 ] || exit; torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py'
export SLURM_NTASKS_PER_NODE=1 SLURM_NTASKS=2
srun torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- The batch shell runs the first node, and a step the other.
#SBATCH --nodes=2
srun -N1 -n1 torchrun --nnodes=2 --node-rank=1 --master-addr=a train.py &
torchrun --nnodes=2 --node-rank=0 --master-addr=a train.py

# ----- Each task is counted as a node.
#SBATCH -N 2 --exclusive
#SBATCH --ntasks-per-node=2
srun torchrun --nnodes="$SLURM_NTASKS" --nproc-per-node=4 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# -----
# expected-warning @+1 {{srun starts torchrun 2 times, but it expects 1 node, so the nodes do not train together}}
#SBATCH -N2
srun torchrun --nproc-per-node=8 train.py

# -----
#SBATCH --nodes=2
NODES=4 # expected-error {{torchrun waits for 4 nodes, but srun starts it on 2}}
# expected-note @+1 {{it is used here as --nnodes}}
srun torchrun --nnodes=$NODES --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# -----
#SBATCH --nodes=2
# expected-warning @+1 {{without srun, torchrun runs on only the first of the job's 2 nodes}}
torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- One step, or one ssh, for each node.
#SBATCH --nodes=2
i=0
for host in $(scontrol show hostnames); do
  srun -N1 -n1 -w "$host" torchrun --nnodes=2 --node-rank=$i --master-addr=a train.py &
  ssh "$host" "torchrun --nnodes=2 --node-rank=$i --master-addr=a train.py" &
  i=$((i + 1))
done

# -----
#SBATCH --nodes=2
# expected-warning @+1 {{$SLURM_NTASKS is not set}}
srun torchrun --nnodes="$SLURM_NTASKS" --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# -----
#SBATCH --nodes=2
srun -N4 python train.py # expected-error {{srun needs 4 nodes, but the job has 2}}

# -----
mpirun -np 8 -H a:2,b:2 -x PATH python train.py # expected-error {{asked for 8 ranks, but its hosts have 4 slots}}
mpirun -np 4 -H a:2,b:2 -x PATH python train.py

# ----- A sweep
#SBATCH --nodes=1 --ntasks-per-node=2 --exclusive
# shellcheck disable=SC2016
srun bash -c 'torchrun --standalone --nproc-per-node=4 train.py --fold $SLURM_PROCID'

# ----- A task's rank is no setting.
#SBATCH --nodes=1 --ntasks-per-node=2 --exclusive # expected-error {{srun starts 2 tasks on each node}}
# shellcheck disable=SC2016
srun bash -c 'torchrun --standalone --nproc-per-node=4 train.py --rank $SLURM_PROCID'

# ----- Jobs of one node that join up
#SBATCH --nodes=1 --ntasks=1
srun torchrun --nnodes=2 --master-addr=a --node-rank="$SLURM_ARRAY_TASK_ID" a.py # expected-remark {{waits for 2 nodes}}
srun torchrun --nnodes=2 --master-addr=a --node-rank=0 b.py # expected-error {{waits for 2 nodes}}

# ----- Something that meshc cannot follow runs on the other node.
#SBATCH --nodes=2
pdsh -w b /opt/worker &
torchrun --nnodes=2 --master-addr=a --node-rank=0 train.py

# ----- A tunnel or a monitor starts no worker.
#SBATCH --nodes=2
ssh -N -R 6006:localhost:6006 login &
srun --overlap nvidia-smi dmon &
torchrun --nnodes=2 --master-addr=a --node-rank=0 train.py # expected-warning {{without srun}}

# ----- A log for each task makes no sweep.
#SBATCH --nodes=1 --ntasks-per-node=2 --exclusive # expected-error {{srun starts 2 tasks on each node}}
# shellcheck disable=SC2016
srun bash -c 'torchrun --standalone --nproc-per-node=4 train.py --log-file $SLURM_PROCID.txt'

# ----- Other jobs could join this one, unless they are told to meet at localhost.
#SBATCH --nodes=1 --exclusive
torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=head:1 a.py
torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=localhost:1 b.py # expected-warning {{waits for 2 nodes, but the job has 1}}
