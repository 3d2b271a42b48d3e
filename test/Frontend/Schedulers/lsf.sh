#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2016,SC2086,SC2154
# -n counts slots, and blaunch's tasks count from 1.
#BSUB -n 2 -R "rusage[mem=8] span[ptile=1]"
#BSUB -gpu "num=8:mode=exclusive_process"
blaunch bash -c 'torchrun --nnodes=2 --nproc-per-node=8 --node-rank=$((LSF_PM_TASKID - 1)) --master-addr=a train.py'
# expected-error @+1 {{the node ranks start at 1, but must run from 0 to 1 [node-rank]}}
blaunch bash -c 'torchrun --nnodes=2 --nproc-per-node=8 --node-rank=$LSF_PM_TASKID --master-addr=a other.py'

# -----
#BSUB -n 16
# expected-error @+1 {{blaunch starts 8 tasks on each node, and each runs torchrun for the whole node}}
#BSUB -R span[ptile=8]
blaunch torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- With -z, it starts one for each host that is named.
#BSUB -n 16
#BSUB -R span[ptile=8]
hosts=$(uniq "$LSB_DJOB_HOSTFILE")
blaunch -z "$hosts" torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py
# expected-error @+1 {{torchrun waits for 4 nodes, but blaunch starts it on 2}}
blaunch -z "$hosts" torchrun --nnodes=4 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 other.py
for host in $hosts; do
  blaunch $host torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d --rdzv-endpoint=a:1 third.py &
done

# ----- GPUs that are counted by task.
#BSUB -n 2 -R "span[hosts=1]" -gpu num=2/task
# expected-error @+1 {{8 ranks start on a node where they see 4 GPUs}}
torchrun --standalone --nproc-per-node=8 train.py

# ----- jsrun's ranks are resource sets times their tasks.
#BSUB -nnodes 2
export MASTER_ADDR
# expected-warning @+1 {{the first host in LSF's list is the launch node}}
MASTER_ADDR=$(head -n 1 "$LSB_DJOB_HOSTFILE")
jsrun -n 4 -r 2 -a 3 -g 3 python train.py

# -----
#BSUB -nnodes 4
# expected-error @+1 {{torchrun waits for 8 nodes, but jsrun starts it on 4}}
jsrun -r1 -g6 torchrun --nnodes=8 --nproc-per-node=6 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py
