"""Training in which some rank makes a call that the others may not."""

import argparse

import helpers
import torch
import torch.distributed as dist
import toy
from helpers import steps
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

parser = argparse.ArgumentParser()
parser.add_argument("--barrier")
parser.add_argument("--state")
parser.add_argument("--evaluate")
parser.add_argument("--skip")
parser.add_argument("--stop")
args = parser.parse_args()

helpers.join()
norm = nn.BatchNorm1d(8)
# An integer buffer takes a second broadcast, whose timeout can mask that of the first.
norm.num_batches_tracked = None
model = nn.Sequential(toy.make_model(), norm)
model = steps.shard(model) if args.state else DDP(model)
optimizer = toy.sgd(model.parameters())
inputs, labels = toy.batch(dist.get_rank())
# One batch of the last rank gives a loss that is no number.
batches = inputs.repeat(3, 1, 1)
if args.skip and not helpers.is_main():
    batches[1].fill_(torch.nan)

for step, batch in enumerate(batches):
    loss = steps.loss_of(model, batch, labels)
    if args.skip == "own" and not torch.isfinite(loss):
        continue
    if args.skip == "agreed":
        total = loss.detach().clone()
        dist.all_reduce(total)
        if not torch.isfinite(total):
            continue
    steps.update(optimizer, loss)
    if args.evaluate and step == 1:
        if helpers.is_main():
            steps.evaluate(model, inputs)
        if args.evaluate == "and-wait":
            helpers.wait()
    stop = [helpers.is_main() and step == 1]
    if args.stop == "announced":
        dist.broadcast_object_list(stop)
    if args.stop and stop[0]:
        break

if args.barrier:
    if helpers.is_main():
        helpers.wait()
    elif args.barrier == "paired":
        dist.barrier()
    dist.barrier()
if args.state == "all" or (args.state == "main" and helpers.is_main()):
    model.state_dict()
helpers.finish()
