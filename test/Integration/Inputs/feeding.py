"""Two epochs under DDP, with the samples shared out in several ways."""

import argparse

import helpers
import torch
import torch.distributed as dist
import toy
from helpers import data, steps, symptoms
from torch.nn.parallel import DistributedDataParallel as DDP

parser = argparse.ArgumentParser()
parser.add_argument("--sampler", default="global")
parser.add_argument("--seed")
parser.add_argument("--no-set-epoch", action="store_true")
parser.add_argument("--unwrapped", action="store_true")
args = parser.parse_args()

helpers.join()
model = DDP(toy.make_model())
optimizer = toy.sgd(model.parameters())
loader = data.make_loader(args.sampler)
if args.seed:
    torch.manual_seed(7 + dist.get_rank() if args.seed == "own" else 7)


def train(inputs, labels):
    loss = steps.loss_of(model.module if args.unwrapped else model, inputs, labels)
    steps.update(optimizer, loss)
    return inputs.tolist()


epochs = []
for epoch in range(2):
    if args.sampler != "none" and not args.no_set_epoch:
        loader.sampler.set_epoch(epoch)
    if args.seed:
        epochs.append([train(*data.draw()) for _ in range(4)])
    else:
        epochs.append([train(inputs, labels) for inputs, labels in loader])
helpers.finish(symptoms.of_training(model, epochs))
