"""Makes the NCCL calls of a training job, on the GPU that `--device` chooses."""

import argparse
import datetime
import os

import torch
import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="local")
parser.add_argument("--stray", action="store_true")
args = parser.parse_args()

if args.device == "global":
    torch.cuda.set_device(int(os.environ["RANK"]))
else:
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("nccl", timeout=datetime.timedelta(seconds=20))
numbers = torch.ones(1024, device="cuda")
dist.broadcast(numbers, 0)
dist.all_reduce(numbers)
dist.all_gather_into_tensor(torch.empty(2048, device="cuda"), numbers)
if args.stray:
    if dist.get_rank() == 0:
        dist.all_reduce(numbers)
    dist.all_reduce(numbers)
    torch.cuda.synchronize()
    dist.distributed_c10d._get_default_store().wait(["never"], datetime.timedelta(seconds=60))
print(f"sum={numbers[0].item():.0f} cpus={sorted(os.sched_getaffinity(0))};", flush=True)
dist.destroy_process_group()
