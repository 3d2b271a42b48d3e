# RUN: %verify %s --nodes 1 --gpus-per-node 2
import torch.distributed as dist

dist.init_process_group()
if dist.get_rank() == 0:
    dist.barrier()  # expected-error {{[collective-order]}}
