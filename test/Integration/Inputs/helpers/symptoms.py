"""Compares what the ranks have read and learnt."""

import torch.distributed as dist
import toy


def of_training(model, epochs):
    """`epochs` holds the batches of each epoch, as lists."""
    ranks = [None] * dist.get_world_size()
    dist.all_gather_object(ranks, (toy.flat(model.parameters()).tolist(), epochs))
    if any(weights != ranks[0][0] for weights, _ in ranks):
        return "drift"
    if any(read == ranks[0][1] for _, read in ranks[1:]):
        return "same batches"
    return "same order" if epochs[0] == epochs[1] else "fine"
