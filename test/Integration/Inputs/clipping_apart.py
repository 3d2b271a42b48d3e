"""One step under FSDP 1, which another module shards and clips."""

import argparse

import helpers
import torch.distributed as dist
import toy
from helpers import steps

parser = argparse.ArgumentParser()
parser.add_argument("--by-method", action="store_true")
args = parser.parse_args()

helpers.join()
model = steps.shard(toy.make_model())
inputs, labels = toy.batch(dist.get_rank())
steps.loss_of(model, inputs, labels).backward()
steps.clip(model, args.by_method)
toy.sgd(model.parameters()).step()

error = toy.distance(model.state_dict().values(), clipped=True)
helpers.finish("fine" if error < 1e-4 else "other weights" if error > 0.05 else "unclear")
