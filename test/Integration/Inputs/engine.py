"""One step of a DeepSpeed engine, whose config has "auto" in one place."""

import argparse
from unittest import mock

import deepspeed
import helpers
import toy
from helpers import steps

parser = argparse.ArgumentParser()
parser.add_argument("--auto")
args = parser.parse_args()

# It would compile an operator.
with mock.patch("deepspeed.comm.torch.build_shm_op", return_value=None):
    deepspeed.init_distributed("gloo")

config = {"train_micro_batch_size_per_gpu": 32, "zero_optimization": {"stage": 1}}
if args.auto == "bucket":
    config["zero_optimization"]["reduce_bucket_size"] = "auto"
elif args.auto == "rate":
    config["optimizer"] = {"type": "Adam", "params": {"lr": "auto"}}
else:
    config[args.auto] = "auto"

model = toy.make_model()
engine, *_ = deepspeed.initialize(
    model=model, optimizer=toy.adam(model.parameters()), config=config
)
inputs, labels = toy.own_batch()
engine.backward(steps.loss_of(engine, inputs, labels))
engine.step()
helpers.finish()
