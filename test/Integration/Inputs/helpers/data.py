"""Gives each rank its batches."""

import os

import torch
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

INPUTS, LABELS = torch.arange(512).sin().view(64, 8), torch.arange(64) % 8


def make_loader(sampler):
    samples = TensorDataset(INPUTS, LABELS)
    if sampler == "none":
        return DataLoader(samples, batch_size=4)
    rank = int(os.environ["LOCAL_RANK" if sampler == "local" else "RANK"])
    return DataLoader(samples, batch_size=4, sampler=DistributedSampler(samples, rank=rank))


def draw():
    rows = torch.randint(len(INPUTS), (4,))
    return INPUTS[rows], LABELS[rows]
