#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2016,SC2086
#SBATCH --nodes=2
export MASTER_ADDR=$HOSTNAME
export run='torchrun --nnodes=2 --rdzv-backend=c10d'
srun $run --rdzv-endpoint="$(hostname):29500" --rdzv-id=$RANDOM train.py
srun bash -c '$run --rdzv-endpoint=$MASTER_ADDR:29500 train.py'
srun bash -c '$run --rdzv-endpoint=$(hostname):29500 train.py'   # expected-error {{each of the 2 nodes computes a different rendezvous address, port or id [rendezvous]}}
srun bash -c '$run --rdzv-endpoint=a:1 --rdzv-id=$RANDOM train.py' # expected-error {{a different rendezvous address}}
srun $run --rdzv-endpoint=localhost:29500 train.py # expected-error {{the master is 'localhost:29500'}}
srun $run --standalone train.py                    # expected-error {{--standalone starts a separate rendezvous on each node}}
srun $run --rdzv-endpoint="$SLURM_NODELIST" train.py # expected-error {{the master is the list of all 2 nodes, not a host}}
srun $run --rdzv-endpoint="${SLURM_NODELIST%%,*}" train.py
srun bash -c '$run --rdzv-endpoint=$(hostname -I | awk "{print \$1}") train.py' # expected-error {{a different rendezvous address}}
srun bash -c '$run --rdzv-endpoint=a:$(shuf -i 1024-9999 -n 1) train.py'        # expected-error {{a different rendezvous address}}
# expected-error @+1 {{no master address is given}}
srun bash -c 'torchrun --nnodes=2 --node-rank=$SLURM_NODEID train.py'

# ----- On one node, or on the first, localhost is right.
torchrun --nnodes=1 --master-addr=localhost train.py
torchrun --nnodes=2 --node-rank=0 --master-addr=localhost train.py
torchrun --nnodes=2 --node-rank=1 --master-addr=127.0.0.1 train.py # expected-error {{a different machine on each}}

# ----- A script for one node. The first listens on every address.
torchrun --nnodes=2 --node-rank=0 a.py
torchrun --nnodes=2 --node-rank=1 b.py # expected-error {{no master address is given}}
torchrun --nnodes=2 --rdzv-backend=c10d c.py # expected-remark {{no master address is given}}
torchrun --nnodes=2 d.py # expected-remark {{no master address is given}}
torchrun --nnodes=2 --node-rank=1 --master-addr=localhost d.py # expected-error {{the master is 'localhost'}}
HIP_VISIBLE_DEVICES=2,3 torchrun --nnodes=2 --node-rank=1 --master-addr=localhost e.py # expected-remark {{the master is 'localhost'}}
CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7 torchrun --nnodes=2 --node-rank=1 --master-addr=localhost f.py # expected-error {{the master is 'localhost'}}

# ----- Two nodes on one machine
# expected-remark @+1 {{keeps the nodes from reaching each other}}
NCCL_SOCKET_IFNAME=lo torchrun --nnodes=2 --node-rank=0 --master-addr=127.0.0.1 train.py &
torchrun --nnodes=2 --node-rank=1 --master-addr=127.0.0.1 train.py # expected-remark {{the master is '127.0.0.1'}}

# ----- A blank for the reader
#SBATCH --nodes=2
head=""
srun torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint="$head:1" train.py # expected-remark {{the master is ':1'}}

# ----- Under MPI, DeepSpeed finds the master by itself.
#SBATCH --nodes=2 --ntasks-per-node=4
export MASTER_ADDR=localhost # expected-remark {{the master is 'localhost'}}
mpirun -n 8 -N 4 -x MASTER_ADDR python train.py --deepspeed --deepspeed_config ds.json

# -----
#SBATCH --nodes=2 --ntasks-per-node=4
export MASTER_ADDR=localhost # expected-error {{the master is 'localhost'}}
mpirun -n 8 -N 4 -x MASTER_ADDR python train.py

# ----- No platform starts these nodes.
#SBATCH --nodes=2 --exclusive
srun torchrun --nnodes=2 a.py & # expected-warning {{no master address is given}}

# -----
export MASTER_ADDR=head
torchrun --nnodes=2 a.py # expected-warning {{no master address is given}}
