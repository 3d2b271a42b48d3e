"""Resumes from a file that was saved from GPU 0, and says where the file's tensors went."""

import argparse
import os

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel as DDP

parser = argparse.ArgumentParser()
parser.add_argument("--onto")
args = parser.parse_args()

dist.init_process_group("gloo")
model = torch.nn.Linear(8, 8)
state = torch.load("saved.pt", map_location="cpu") if args.onto else torch.load("saved.pt")
model.load_state_dict(state)
model = DDP(model)
print(f"rank {os.environ['RANK']} loaded onto {state['weight'].device};", flush=True)
dist.destroy_process_group()
