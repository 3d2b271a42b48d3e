#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2034
# expected-help @+1 {{did you mean NCCL_IB_GID_INDEX?}}
export NCCL_IB_GID_INDX=3 # expected-warning {{NCCL has no variable NCCL_IB_GID_INDX, and ignores it [nccl-env]}}
export NCCL_BUFFSIZE=4M      # expected-warning {{NCCL reads '4M' as 4}}
export NCCL_P2P_DISABLE=true # expected-warning {{NCCL reads 'true' as 0}}
export NCCL_IB_DISABLE=1     # expected-remark {{gradients go over TCP}}
export NCCL_PROTO=LL128      # expected-remark {{overrides NCCL's choice}}
export NCCL_IB_TIMEOUT=12    # expected-remark {{gives up sooner}}
export NCCL_SOCKET_IFNAME=lo # expected-error {{keeps the nodes from reaching each other}}
NCCL_DEBUG=INFO              # expected-remark {{set but not exported}}
export NCCL_ALGO=^NVLS NCCL_FASTRAK_IFNAME=eth1 NCCL_SITE_OWN_THING=1 NCCL_CROSS_NIC=0x2 NCCL_CFT_ENABLE=1
torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 train.py

# ----- One node needs no network.
export NCCL_IB_DISABLE=1 NCCL_SOCKET_IFNAME=lo
torchrun --nproc-per-node=8 train.py

# -----
mpirun -H a:1,b:1 -x NCCL_SOCKET_IFNAME=^lo,docker0 python train.py
mpirun -H a:1,b:1 -x NCCL_SOCKET_IFNAME=^docker0 python train.py # expected-warning {{may pick the loopback interface}}

# ----- A broadcast has only the ring, if this project's NCCL is a recent one.
NCCL_ALGO=Tree torchrun a.py           # expected-remark {{leaves a broadcast without an algorithm}}
NCCL_ALGO=^Ring torchrun b.py          # expected-remark {{leaves a broadcast without an algorithm}}
NCCL_ALGO=Tree,Ring torchrun c.py      # expected-remark {{overrides NCCL's choice}}
NCCL_ALGO=allreduce:tree torchrun d.py # expected-remark {{overrides NCCL's choice}}
NCCL_ALGO='Tree;' torchrun e.py        # expected-remark {{leaves a broadcast without an algorithm}}
NCCL_ALGO=broadcast:tree torchrun f.py # expected-remark {{leaves a broadcast without an algorithm}}
NCCL_ALGO='tree;broadcast:ring' torchrun g.py # expected-remark {{leaves an all-gather without an algorithm}}

# ----- A recent NCCL also stops at a word that it does not know.
NCCL_ALGO=Ring,CollNet torchrun a.py        # expected-remark {{'CollNet' in NCCL_ALGO is unknown}}
NCCL_PROTO='LL, Simple' torchrun b.py       # expected-remark {{' Simple' in NCCL_PROTO is unknown}}
NCCL_ALGO=all_reduce:tree torchrun c.py     # expected-remark {{'all_reduce' in NCCL_ALGO is unknown}}
NCCL_ALGO='Tree;Ring' torchrun e.py         # expected-remark {{'Ring' in NCCL_ALGO names no collective}}
NCCL_PROTO='ll;AllReduce:^LL' torchrun d.py # expected-remark {{overrides NCCL's choice}}

# ----- A misspelt name costs little unless it was to choose the network.
# expected-help @+1 {{NCCL_CHECKS_DISABLE}}
export NCCL_CHECK_DISABLE=1 # expected-remark {{NCCL has no variable}}
# expected-help @+1 {{NCCL_IB_DISABLE}}
export NCCL_IB_DISBLE=0     # expected-remark {{NCCL has no variable}}
# expected-help @+1 {{NCCL_P2P_DISABLE}}
export NCCL_P2P_DISBLE=1    # expected-warning {{NCCL has no variable}}
torchrun train.py

# ----- Slingshot
# expected-help @+1 {{give srun --network=}}
export FI_CXI_RDZV_PROTO=alt_read # expected-remark {{needs the launcher to turn}}
mpirun -H a:1,b:1 -x FI_CXI_RDZV_PROTO python train.py

# -----
export FI_CXI_RDZV_PROTO=alt_read
mpirun -H a:1,b:1 -x FI_CXI_RDZV_PROTO --disable_rdzv_get python train.py

# ----- EFA
export RDMAV_FORK_SAFE=1
torchrun a.py
# expected-help @+1 {{remove it}}
FI_PROVIDER=efa RDMAV_FORK_SAFE=1 torchrun b.py # expected-remark {{can break EFA}}

# ----- A plugin
# expected-help @+1 {{only for jobs on several nodes}}
NCCL_NET=OFI torchrun a.py # expected-remark {{stops if that plugin cannot start}}
NCCL_NET=OFI torchrun --nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=a:1 b.py

# ----- The number of nodes is only assumed.
NCCL_SOCKET_IFNAME=lo torchrun --nnodes="${N:-2}" --rdzv-backend=c10d --rdzv-endpoint=a:1 a.py # expected-warning {{keeps the nodes from}}

# ----- A deterministic run means to fix the algorithm.
NCCL_ALGO=Tree torchrun a.py --deterministic # expected-remark {{overrides NCCL's choice}}
