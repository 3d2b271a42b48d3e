"""A model and data small enough to train on several processes and on one, and compare."""

import contextlib
import json
import os

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn

PAD, LIMIT, RANKS = -100, 0.1, 4


def make_model():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 8))


def batch(rank, padded=False):
    """With padding, each rank has a different number of labels."""
    generator = torch.Generator().manual_seed(rank)
    inputs = torch.randn(16, 8, generator=generator)
    labels = torch.randint(8, (16,), generator=generator)
    if padded:
        labels[1 + rank**2 :] = PAD
    return inputs, labels


def whole_batch(padded=False):
    return map(torch.cat, zip(*(batch(rank, padded) for rank in range(RANKS)), strict=True))


def own_batch():
    return (part.chunk(dist.get_world_size())[dist.get_rank()] for part in whole_batch())


def sgd(parameters):
    return torch.optim.SGD(parameters, 1.0)


def adam(parameters):
    return torch.optim.Adam(parameters, 0.1)


def flat(weights):
    return torch.cat([tensor.detach().flatten() for tensor in weights])


def trained(make_optimizer, steps=1, clipped=False, padded=False):
    """The model as one process trains it."""
    model = make_model()
    optimizer = make_optimizer(model.parameters())
    inputs, labels = whole_batch(padded)
    for _ in range(steps):
        optimizer.zero_grad()
        F.cross_entropy(model(inputs), labels).backward()
        if clipped:
            nn.utils.clip_grad_norm_(model.parameters(), LIMIT)
        optimizer.step()
    return model


def distance(weights, **options):
    """From `weights` to those after one process's step, over the length of that step."""
    start, goal = flat(make_model().parameters()), flat(trained(sgd, **options).parameters())
    return ((flat(weights) - goal).norm() / (start - goal).norm()).item()


def predicts_as_after(steps, model):
    inputs, _ = whole_batch()
    return torch.allclose(model(inputs), trained(adam, steps)(inputs), atol=1e-4)


def finish(result):
    if dist.get_rank() == 0:
        print(f"result={json.dumps(result)}", flush=True)
    dist.barrier()
    # Taking gloo down can hang or abort while FSDP still holds its groups.
    os._exit(0)


@contextlib.contextmanager
def restoring(*names):
    """A part counts as lost until the block says otherwise."""
    parts = dict.fromkeys(names, False)
    try:
        yield parts
    except BaseException:
        # The other ranks may be waiting for this one, so it ends the job.
        print(f"result={json.dumps(parts)}", flush=True)
        raise
    finish(parts)
