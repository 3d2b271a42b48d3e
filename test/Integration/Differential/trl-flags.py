# TRL's GRPOConfig and meshc agree on which batches make whole groups.
# REQUIRES: frameworks
# RUN: %tools-python %s

from unittest import mock

import torch.distributed as dist
from differential import compare
from harness import write
from transformers import HfArgumentParser
from trl import GRPOConfig

CHOICES = {
    "per_device_train_batch_size": (0.8, [1, 2, 3, 4, 8]),
    "gradient_accumulation_steps": (0.6, [1, 2, 3, 4]),
    "num_generations": (0.8, [1, 2, 2, 4, 4, 6, 7, 8]),
    "steps_per_generation": (0.2, [1, 2, 3, 8]),
    "generation_batch_size": (0.2, [16, 32, 48, 96]),
    "eval_strategy": (0.3, ["no", "steps", "epoch"]),
    "per_device_eval_batch_size": (0.5, [1, 2, 4]),
    "num_generations_eval": (0.2, [1, 2, 3]),
    "auto_find_batch_size": (0.05, [True, False]),
    "max_prompt_length": (0.03, [512]),
}


def generate(rng):
    world = rng.choice([1, 2, 4, 6, 7, 8])
    flags = [
        f"--{name} {rng.choice(values)}"
        for name, (chance, values) in CHOICES.items()
        if rng.random() < chance
    ]
    command = f"trl grpo --nproc_per_node {world} --output_dir out {' '.join(flags)}"
    return write("grpo.sh", command + "\n"), world, ()


def start(path, rank, world):
    flags = [*path.read_text().split()[4:], "--use_cpu", "--bf16=False"]
    with mock.patch.object(GRPOConfig, "world_size", world):
        HfArgumentParser(GRPOConfig).parse_args_into_dataclasses(flags)
    return {"dp": dist.group.WORLD}


compare("trl", "trl", generate, start, 200)
