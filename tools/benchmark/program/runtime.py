import os

import torch
import torch.distributed as dist


def start() -> None:
    if "RANK" in os.environ:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        dist.init_process_group("nccl")


def is_main_process() -> bool:
    return not dist.is_initialized() or dist.get_rank() == 0
