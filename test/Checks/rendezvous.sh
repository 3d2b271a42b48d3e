#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2016,SC2086
#SBATCH --nodes=2
export MASTER_ADDR=$HOSTNAME
export run='torchrun --nnodes=2 --rdzv-backend=c10d'
srun $run --rdzv-endpoint="$(hostname):29500" --rdzv-id=$RANDOM train.py
srun bash -c '$run --rdzv-endpoint=$MASTER_ADDR:29500 train.py'
srun bash -c '$run --rdzv-endpoint=$(hostname):29500 train.py'   # expected-error {{each of the 2 nodes works out a different place to meet [rendezvous]}}
srun bash -c '$run --rdzv-endpoint=a:1 --rdzv-id=$RANDOM train.py' # expected-error {{a different place to meet}}
srun $run --rdzv-endpoint=localhost:29500 train.py # expected-error {{the master is 'localhost:29500'}}
srun $run --standalone train.py                    # expected-error {{--standalone meets on each node by itself}}
srun $run --rdzv-endpoint="$SLURM_NODELIST" train.py # expected-error {{the master is the list of all 2 nodes, not a host}}
srun $run --rdzv-endpoint="${SLURM_NODELIST%%,*}" train.py
srun bash -c '$run --rdzv-endpoint=$(hostname -I | awk "{print \$1}") train.py' # expected-error {{a different place to meet}}
srun bash -c '$run --rdzv-endpoint=a:$(shuf -i 1024-9999 -n 1) train.py'        # expected-error {{a different place to meet}}
# expected-error @+1 {{no master address is given}}
srun bash -c 'torchrun --nnodes=2 --node-rank=$SLURM_NODEID train.py'

# ----- On one node, or on the first, localhost is right.
torchrun --nnodes=1 --master-addr=localhost train.py
torchrun --nnodes=2 --node-rank=0 --master-addr=localhost train.py
torchrun --nnodes=2 --node-rank=1 --master-addr=127.0.0.1 train.py # expected-error {{a different machine on each}}
