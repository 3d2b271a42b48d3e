"""Lets several ranks run NCCL on one GPU, unseen by the program and by meshc.

NCCL refuses two ranks on a GPU of one host. Ranks with different host IDs talk through sockets.
"""

import os

if "RANK" in os.environ:
    os.environ.setdefault("NCCL_HOSTID", "host" + os.environ["RANK"])
    # A script that chooses the GPUs itself keeps its ranks' numbers.
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        os.environ["LOCAL_RANK"] = "0"
