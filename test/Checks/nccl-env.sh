#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2034
# expected-help @+1 {{did you mean NCCL_SOCKET_IFNAME?}}
export NCCL_SOKET_IFNAME=ib0 # expected-warning {{NCCL has no variable NCCL_SOKET_IFNAME, and ignores it [nccl-env]}}
export NCCL_BUFFSIZE=4M      # expected-error {{NCCL reads '4M' as 4}}
export NCCL_P2P_DISABLE=true # expected-error {{NCCL reads 'true' as 0}}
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

# ----- A broadcast has only the ring.
NCCL_ALGO=Tree torchrun a.py           # expected-warning {{leaves a broadcast without an algorithm}}
NCCL_ALGO=^Ring torchrun b.py          # expected-warning {{leaves a broadcast without an algorithm}}
NCCL_ALGO=Tree,Ring torchrun c.py      # expected-remark {{overrides NCCL's choice}}
NCCL_ALGO=allreduce:tree torchrun d.py # expected-remark {{overrides NCCL's choice}}
