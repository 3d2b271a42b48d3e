"""Saves DeepSpeed's state after a step, or loads it and prints which parts came back."""

import argparse
from unittest import mock

import deepspeed
import torch.nn.functional as F
import toy

parser = argparse.ArgumentParser()
parser.add_argument("--deepspeed_config")
parser.add_argument("--save")
parser.add_argument("--load")
args = parser.parse_args()

# It would compile an operator.
with mock.patch("deepspeed.comm.torch.build_shm_op", return_value=None):
    deepspeed.init_distributed("gloo")


def in_order(collective):
    """ZeRO 3 waits only for the last of its gathers. NCCL finishes them in order; gloo may not."""

    def run(*arguments, **options):
        if work := collective(*arguments, **options):
            work.wait()
        return work

    return run


deepspeed.comm.all_gather = in_order(deepspeed.comm.all_gather)
deepspeed.comm.all_gather_into_tensor = in_order(deepspeed.comm.all_gather_into_tensor)


def start():
    model = toy.make_model()
    return deepspeed.initialize(args, model, toy.adam(model.parameters()))[0]


def step(engine):
    inputs, labels = toy.own_batch()
    engine.backward(F.cross_entropy(engine(inputs), labels))
    engine.step()


def restores(steps, **options):
    engine = start()
    engine.load_checkpoint(args.load, **options)
    for _ in range(1, steps):
        step(engine)
    return toy.predicts_as_after(steps, engine)


if args.save:
    engine = start()
    step(engine)
    engine.save_checkpoint(args.save)
    toy.finish(None)

with toy.restoring("weights", "optimizer") as parts:
    parts["weights"] = restores(1, load_module_only=True)
    parts["optimizer"] = restores(2)
