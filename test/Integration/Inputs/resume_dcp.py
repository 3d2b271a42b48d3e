"""Saves FSDP 2's state and torchtitan's data loader, or loads them and says what came back."""

import argparse
import sys
from unittest import mock

import torch.distributed as dist
import torch.distributed.checkpoint as dcp
import torch.nn.functional as F
import toy
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

# It would import Triton.
sys.modules["torchtitan.components.quantization"] = mock.MagicMock()
from torchtitan.components.dataloader import ParallelAwareDataloader  # noqa: E402

parser = argparse.ArgumentParser()
parser.add_argument("--save")
parser.add_argument("--load")
args = parser.parse_args()

dist.init_process_group("gloo")
model = fully_shard(toy.make_model(), mesh=init_device_mesh("cpu", (dist.get_world_size(),)))
optimizer = toy.adam(model.parameters())
loader = ParallelAwareDataloader(range(9), dist.get_rank(), dist.get_world_size(), batch_size=1)


def step():
    inputs, labels = toy.own_batch()
    F.cross_entropy(model(inputs), labels).backward()
    optimizer.step()
    optimizer.zero_grad()


def state():
    return dict(zip(["model", "optimizer"], get_state_dict(model, optimizer), strict=True))


if args.save:
    step()
    next(iter(loader))
    dcp.save(state() | {"dataloader": loader}, checkpoint_id=args.save)
    toy.finish(None)

with toy.restoring("weights", "optimizer", "data") as parts:
    dcp.load(loaded := state(), checkpoint_id=args.load, no_dist=True)
    set_state_dict(
        model, optimizer, model_state_dict=loaded["model"], optim_state_dict=loaded["optimizer"]
    )
    parts["weights"] = toy.predicts_as_after(1, model)
    step()
    parts["optimizer"] = toy.predicts_as_after(2, model)
    dcp.load({"dataloader": loader}, checkpoint_id=args.load, no_dist=True)
    parts["data"] = next(iter(loader)).item() == 1
