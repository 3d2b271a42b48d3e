# Accelerate's own launcher and meshc agree on which files can run, and on the groups.
# REQUIRES: frameworks
# RUN: %tools-python %s

import math
import os
from unittest import mock

import yaml
from accelerate import Accelerator, DistributedType, PartialState
from accelerate.commands.launch import launch_command, launch_command_parser
from accelerate.state import AcceleratorState
from differential import compare, nodes_and_gpus
from harness import write

AXES = ("dp_replicate", "dp_shard", "cp", "tp")


def generate(rng):
    sizes = {
        "dp_replicate": rng.choice([1, 1, 2, 3]),
        "dp_shard": rng.choice([1, 2, 2, 3, 4, 8]),
        "cp": rng.choice([1, 1, 2, 4]),
        "tp": rng.choice([1, 1, 2, 4]),
    }
    world = max(2, math.prod(sizes.values()))
    if rng.random() < 0.3:
        sizes[rng.choice(AXES)] = rng.choice([-1, 0, 1, 2, 4])
    config = {"distributed_type": rng.choice(["FSDP"] * 5 + ["MULTI_GPU"])}
    if config["distributed_type"] == "FSDP":
        config["fsdp_config"] = {
            "fsdp_version": rng.choice([2] * 5 + [1]),
            # FSDP 1 would look for a GPU.
            "fsdp_sync_module_states": False,
            "fsdp_cpu_ram_efficient_loading": False,
        }
    config |= {
        "num_processes": world,
        "num_machines": nodes_and_gpus(world)[0],
        "machine_rank": 0,
        "main_process_ip": "node0",
        "parallelism_config": {
            ("parallelism_config_" if rng.random() < 0.97 else "") + f"{axis}_size": size
            for axis, size in sizes.items()
            if size != 1 or rng.random() < 0.5
        },
    }
    if rng.random() < 0.03:
        config["num_gpus"] = world
    return write("accelerate.yaml", yaml.safe_dump(config)), world, ()


def start(path, rank, world):
    variables = {"LOCAL_RANK": "0", "ACCELERATE_TORCH_DEVICE": "cpu"}
    with (
        mock.patch("accelerate.utils.launch.is_port_in_use", return_value=False),
        mock.patch("torch.distributed.run.run", lambda _: variables.update(os.environ)),
    ):
        launch_command(launch_command_parser().parse_args([f"--config_file={path}", "train.py"]))

    AcceleratorState._reset_state(reset_partial_state=True)
    on_gpus = ("fake", DistributedType.MULTI_GPU)
    with (
        mock.patch.dict(os.environ, variables),
        mock.patch.object(PartialState, "_prepare_backend", return_value=on_gpus),
        # tp asks which release of transformers is installed.
        mock.patch("accelerate.utils.dataclasses.compare_versions", return_value=True),
    ):
        mesh = Accelerator().torch_device_mesh
    return {axis: mesh.get_group(axis) for axis in mesh.mesh_dim_names} if mesh else {}


compare("accelerate", "accelerate", generate, start, 400)
