"""Parses its flags and joins a group whose size it has been told."""

import argparse
import os

import helpers
import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument("--ranks", type=int, default=2)
parser.add_argument("--local_rank", type=int)
args = parser.parse_args()

dist.init_process_group(
    "gloo", rank=int(os.environ["RANK"]), world_size=args.ranks, timeout=helpers.patience()
)
helpers.finish()
