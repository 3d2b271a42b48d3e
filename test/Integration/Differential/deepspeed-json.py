# DeepSpeed's own start-up and meshc agree on which files can run, and on the groups.
# REQUIRES: frameworks
# RUN: %tools-python %s

import json
from unittest import mock

import deepspeed
import torch
from deepspeed.utils import groups
from differential import cluster_options, compare
from harness import write


def zero(rng):
    stage = rng.choice([0, 1, 2, 3, 3])
    section = {"stage": stage}
    if rng.random() < 0.3:
        section["offload_optimizer"] = {"device": "cpu", "ratio": rng.choice([1.0, 1.0, 0.5])}
    if stage == 3 and rng.random() < 0.4:
        section["zero_hpz_partition_size"] = rng.choice([1, 2, 4, 8])
    return section


def generate(rng):
    dp, other = rng.choice([1, 2, 3, 4, 6, 8, 16]), rng.choice([2, 2, 3, 4])
    world, replicas, config = rng.choice(
        [
            (dp, dp, {}),
            (dp * other, dp, {"sequence_parallel_size": other, "data_parallel_size": dp}),
            (dp * other, dp * other, {"tensor_parallel": {"autotp_size": other}}),
        ]
    )
    micro, steps = rng.choice([1, 2, 3, 4]), rng.choice([1, 2, 4])
    batch = {
        "train_batch_size": micro * steps * replicas,
        "train_micro_batch_size_per_gpu": micro,
        "gradient_accumulation_steps": steps,
    }
    config |= rng.sample(sorted(batch.items()), rng.choice([1, 2, 2, 3, 3]))
    config["zero_optimization"] = section = zero(rng)
    config[rng.choice(["fp16", "bf16"])] = {"enabled": rng.random() < 0.8}
    if rng.random() < 0.6:
        table, key, values = rng.choice(
            [
                (config, "train_batch_size", [0, 8, 30, 48, 64]),
                (config, "train_batch_size", [dp * micro * steps]),
                (config, "train_micro_batch_size_per_gpu", [-1, 0, 2, 5]),
                (config, "gradient_accumulation_steps", [0, 3, 8]),
                (config, "gradient_accumulation", [2]),
                (config, "gradient_allreduce_op", ["mean", "sum", "max"]),
                (config, "fp16", [{"enabled": True}, {"enable": True}]),
                (config, "checkpoint", [{"tag_validation": v} for v in ("Fail", "strict")]),
                (section, "stage", [-1, 4, "2"]),
                (section, "overlap_comm", [True, "yes", "maybe"]),
                (section, "overlap_communication", [True]),
                (section, "reduce_bucket_size", [5e8, -1, 0.5]),
                (section, "offload_param", [{"device": v} for v in ("cpu", "none", "gpu")]),
            ]
        )
        table[key] = rng.choice(values)
    elif rng.random() < 0.4:
        world += rng.choice([1, 2, world])
    return write("ds_config.json", json.dumps(config)), world, cluster_options(world)


def start(path, rank, world):
    for name in vars(groups):
        if name.endswith("_GROUP") and not isinstance(getattr(groups, name), dict):
            setattr(groups, name, None)
    deepspeed.comm.comm.cdb = None
    # Both would compile operators. Below are the engine's steps that build groups.
    with (
        mock.patch("deepspeed.comm.torch.build_shm_op", return_value=None),
        mock.patch("deepspeed.DeepSpeedEngine") as engine,
    ):
        deepspeed.initialize(model=torch.nn.Identity(), config=str(path))
    config, mesh = (engine.call_args.kwargs[key] for key in ("config_class", "mesh_device"))
    groups.mesh_device = mesh
    found = {}
    if mesh:
        found["cp"] = groups._get_sequence_parallel_group()
    if tp := config.tensor_parallel_config.autotp_size:
        found["dp"], found["tp"] = groups._init_tp_mesh_device(tp)
    else:
        found["dp"] = groups._get_data_parallel_group()
    if config.zero_optimization_stage == 3 and config.zero_config.zero_hpz_partition_size > 1:
        groups._create_zero_param_parallel_group(config.zero_config.zero_hpz_partition_size)
    return found


KNOWN = [
    # Hugging Face and Lightning add the batch to a file that has none.
    "only deepspeed refuses.*Either train_batch_size or train_micro_batch_size_per_gpu",
    # With AutoTP, the batch depends on whether the script passes an mpu, so meshc only warns.
    "only deepspeed refuses.*(batch|accumulation).*warning: the global batch.*autotp_size",
]
compare("deepspeed", "deepspeed", generate, start, 500, KNOWN)
