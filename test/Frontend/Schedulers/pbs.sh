#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2002,SC2016,SC2154
# Nodes are counted from the node file, and PALS numbers them.
#PBS -l select=2:ncpus=64:ngpus=4
#PBS -l place=scatter,walltime=1:00:00
nodes=$(wc -l <"$PBS_NODEFILE")
MASTER=$(head -n 1 "$PBS_NODEFILE" | cut -d. -f1)
export nodes MASTER
mpiexec -n "$nodes" --ppn 1 --depth 32 --cpu-bind depth bash -c \
  'torchrun --nnodes=$nodes --nproc-per-node=4 --node-rank=$PALS_RANKID --master-addr=$MASTER train.py'

# ----- The node file has each host mpiprocs times.
#PBS -l select=2:ngpus=4:mpiprocs=4
# expected-error @+1 {{mpiexec is asked for 32 ranks, but its hosts have 8 slots [process-count]}}
ranks=$((4 * $(wc -l <"$PBS_NODEFILE")))
mpiexec -n "$ranks" --ppn 4 python train.py

# ----- Either way of dropping the repeats counts hosts.
#PBS -l select=2:ngpus=4:mpiprocs=4
mpiexec -n $((4 * $(sort -u "$PBS_NODEFILE" | wc -l))) --ppn 4 python train.py
# expected-error @+1 {{mpiexec is asked for 10 ranks, but its hosts have 8 slots}}
mpiexec -n $((5 * $(cat "$PBS_NODEFILE" | uniq | wc -l))) --ppn 4 python other.py

# ----- Open MPI takes its slots from the same file.
#PBS -l select=1:ngpus=8:mpiprocs=8+2:ngpus=8:mpiprocs=8
mpirun -np 24 --hostfile "$PBS_NODEFILE" -x PATH python train.py
# expected-error @+1 {{mpirun is asked for 32 ranks, but its hosts have 24 slots}}
mpirun -np 32 --hostfile "$PBS_NODEFILE" -x PATH python other.py

# ----- Torque's form, and a launcher that stays on the first host.
#PBS -l nodes=2:ppn=24:gpus=4
# expected-warning @+1 {{without mpiexec, torchrun runs on only the first of the job's 2 nodes}}
torchrun --nnodes="$PBS_NUM_NODES" --nproc-per-node=4 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- A chunk's GPUs and CPUs are a node's.
  #PBS -lselect=1:ncpus=2:ngpus=4 # expected-warning {{the 8 ranks of a node share 2 CPUs}}
# expected-error @+1 {{8 ranks start on a node where they see 4 GPUs}}
torchrun --standalone --nproc-per-node=8 train.py

# ----- Packed chunks add up on one host.
#PBS -l select=4:ncpus=8:ngpus=2 -l place=pack
torchrun --standalone --nproc-per-node=8 train.py

# ----- A group's name says nothing of the arrangement.
#PBS -l select=4:ngpus=4 -l place=scatter:group=backpack
mpiexec -n 16 --ppn 4 python train.py

# ----- Small chunks may all be on the first host, where this works.
# expected-remark @+1 {{PBS may put several of these 4 chunks on one host}}
#PBS -l select=4:ngpus=1
# expected-warning @+2 {{runs on only the first of the job's 4 nodes}}
# expected-remark @+1 {{4 ranks start on a node where they see 1 GPU}}
torchrun --standalone --nproc-per-node=4 train.py

# -----
# expected-remark @+1 {{PBS may put several of these 2 chunks on one host [rank-mapping]}}
#PBS -l select=2:ngpus=1
mpiexec -n 2 --ppn 1 python train.py

# -----
#PBS -l select=2:ngpus=4
# expected-warning @+1 {{the batch shell expands $PALS_RANKID before the tasks start, but only the tasks have that variable [node-rank]}}
mpiexec -n 2 --ppn 1 torchrun --nnodes=2 --nproc-per-node=4 --node-rank="$PALS_RANKID" --master-addr=a train.py

# ----- pbsdsh starts a task for each line.
# expected-error @+1 {{pbsdsh starts 4 tasks on each node, and each runs torchrun for the whole node}}
#PBS -l select=2:ngpus=4:mpiprocs=4
# expected-remark @+1 {{pbsdsh exits with 0 even if a task fails}}
pbsdsh -- torchrun --nnodes=2 --nproc-per-node=4 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- One task of it is a part of the job.
#PBS -l select=2:ngpus=4
pbsdsh -n 1 -- torchrun --nnodes=2 --nproc-per-node=4 --node-rank=1 --master-addr=a train.py &
torchrun --nnodes=2 --nproc-per-node=4 --node-rank=0 --master-addr=a train.py

# -----
#PBS -N late
set -e
# expected-warning @+1 {{qsub ignores every directive after the first command [broken-command]}}
#PBS -l select=2:ngpus=4
torchrun --standalone --nproc-per-node=8 train.py

# -----
#PBS -l select=1
# expected-warning @+2 {{this depends on the script's own path, but qsub runs a copy in its spool folder}}
# expected-help @+1 {{use $PBS_O_WORKDIR}}
torchrun --standalone "$(dirname "$0")/train.py"
torchrun --standalone "$(dirname "$0")/test.py"

# ----- Nobody submits this header, so the script is run by hand.
#PBS -N <name>
# expected-remark @+2 {{this depends on the script's own path}}
# expected-help @+1 {{use $PBS_O_WORKDIR}}
torchrun --standalone "$(dirname "$0")/train.py"

# ----- qsub's command line beats the header of what it submits.
qsub -l select=3 -v GPUS=4 <<'END' # expected-note {{select is 3}}
#PBS -l select=1:ngpus=4
torchrun --nproc-per-node=$GPUS train.py # expected-warning {{runs on only the first of the job's 3 nodes}}
END

# ----- The step is sized for one of the modes of its task.
#PBS -l select=2:ngpus=4
mpiexec -n 2 --ppn 1 bash -c '
  if [ "$MODE" = node ]; then
    torchrun --nnodes=2 --nproc-per-node=4 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py
  else
    torchrun --nnodes=8 --nproc-per-node=1 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py
  fi'
