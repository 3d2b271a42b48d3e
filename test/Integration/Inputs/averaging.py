"""One step, with the loss averaged in the ways that people write it."""

import argparse

import torch.distributed as dist
import torch.nn.functional as F
import toy
from torch.nn.parallel import DistributedDataParallel as DDP

parser = argparse.ArgumentParser()
parser.add_argument("--loss")
args = parser.parse_args()

dist.init_process_group("gloo")
model = DDP(toy.make_model())
padded = args.loss != "unpadded"
inputs, labels = toy.batch(dist.get_rank(), padded)
logits = model(inputs)
tokens = (labels != toy.PAD).sum()
if args.loss == "unpadded":
    loss = F.cross_entropy(logits, labels)
elif args.loss == "mean":
    loss = F.cross_entropy(logits, labels, ignore_index=toy.PAD)
else:
    if args.loss == "all-tokens":
        dist.all_reduce(tokens)
        tokens = tokens / dist.get_world_size()
    loss = F.cross_entropy(logits, labels, reduction="sum") / tokens
loss.backward()
toy.sgd(model.parameters()).step()
toy.finish(toy.distance(model.parameters(), padded=padded))
