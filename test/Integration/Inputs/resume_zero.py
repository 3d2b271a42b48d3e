"""Saves DeepSpeed's state after a step, or loads it and prints which parts came back."""

import argparse
from unittest import mock

import deepspeed
import torch.nn.functional as F
import toy
from deepspeed.utils import safe_get_full_fp32_param

parser = argparse.ArgumentParser()
parser.add_argument("--deepspeed_config")
parser.add_argument("--save")
parser.add_argument("--load")
args = parser.parse_args()

# It would compile an operator.
with mock.patch("deepspeed.comm.torch.build_shm_op", return_value=None):
    deepspeed.init_distributed("gloo")


def start():
    model = toy.make_model()
    return deepspeed.initialize(args, model, toy.adam(model.parameters()))[0]


def step(engine):
    inputs, labels = toy.own_batch()
    engine.backward(F.cross_entropy(engine(inputs), labels))
    engine.step()


def weights(engine):
    if engine.zero_optimization():
        return map(safe_get_full_fp32_param, engine.parameters())
    return engine.parameters()


def restores(steps, **options):
    """Whether the weights are the single process's, once `steps` have been taken in all."""
    engine = start()
    try:
        engine.load_checkpoint(args.load, **options)
        for _ in range(1, steps):
            step(engine)
    except Exception as refusal:
        print(repr(refusal))
        return False
    return toy.distance(weights(engine), toy.adam, steps) < 1e-3


if args.save:
    engine = start()
    step(engine)
    engine.save_checkpoint(args.save)
    toy.finish(None)
toy.finish({"weights": restores(1, load_optimizer_states=False), "optimizer": restores(2)})
