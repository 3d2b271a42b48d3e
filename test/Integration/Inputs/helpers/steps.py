"""The parts of a training step."""

import torch
import torch.nn.functional as F
import toy
from torch.distributed.fsdp import FullyShardedDataParallel as FSDP


def shard(model):
    return FSDP(model, device_id=torch.device("cpu"))


def loss_of(model, inputs, labels):
    return F.cross_entropy(model(inputs), labels)


def clip(model, by_method):
    if by_method:
        model.clip_grad_norm_(toy.LIMIT)
    else:
        torch.nn.utils.clip_grad_norm_(model.parameters(), toy.LIMIT)


def update(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


@torch.no_grad()
def evaluate(model, inputs):
    model.eval()
    model(inputs)
    model.train()
