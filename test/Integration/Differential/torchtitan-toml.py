# torchtitan's own trainer and meshc agree on which files can run, and on the groups.
# REQUIRES: frameworks
# RUN: %tools-python %s

import contextlib
import copy
import dataclasses
import os
from unittest import mock

import torch
from differential import cluster_options, compare, without_triton
from harness import SCRATCH, toml, write

without_triton()
# torchtitan reads this once, and falls back to CUDA.
with mock.patch("torch._utils._get_available_device_type", return_value="cpu"):
    from torchtitan.config import ConfigManager
    from torchtitan.protocols.train_spec import get_train_spec
    from torchtitan.train import Trainer

SCHEDULES = ["1F1B", "GPipe", "Interleaved1F1B", "InterleavedZeroBubble", "ZBVZeroBubble"]


def generate(rng):
    """The trainer stops before its first step. meshc also reports what fails there, so tp
    divides the heads, and ep the experts."""
    model = rng.choice(["llama3", "llama3", "llama4", "deepseek_v3", "qwen3"])
    replicate, shard = rng.choice([1, 1, 2, 3]), rng.choice([1, 2, 2, 3, 4])
    cp, tp, pp = rng.choice([1, 1, 1, 2]), rng.choice([1, 1, 2, 4]), rng.choice([1, 1, 2, 2, 3, 4])
    world, local = replicate * shard * cp * tp * pp, rng.choice([4, 8, 12, 24])
    training = {
        "local_batch_size": local,
        "global_batch_size": rng.choice([None, -1, local * replicate * shard * 2]),
        "seq_len": 384,
    }
    parallelism = {
        "data_parallel_replicate_degree": replicate,
        "data_parallel_shard_degree": rng.choice([None, -1, shard]),
        "context_parallel_degree": cp,
        "tensor_parallel_degree": tp,
        "pipeline_parallel_degree": pp,
        "pipeline_parallel_schedule": rng.choice([None, *SCHEDULES]),
        "pipeline_parallel_microbatch_size": rng.choice([None, 1, 2, 3]),
        "pipeline_parallel_layers_per_stage": rng.choice([None] * 8 + [1, 2, 3, 4]),
    }
    if model in ("llama4", "deepseek_v3"):
        parallelism["expert_parallel_degree"] = rng.choice([1, 2, 2, 4])
        parallelism["expert_tensor_parallel_degree"] = rng.choice([None, tp, tp, 2])
    if rng.random() < 0.3:
        table, key, values = rng.choice(
            [
                (training, "global_batch_size", [0, 48, 100]),
                (training, "seq_len", [129, 130, 132]),
                (training, "batch_size", [8]),
                (parallelism, "data_parallel_shard_degree", [-2, 0, 2]),
                (parallelism, "data_parallel_replicate_degree", [0, 2, 5]),
                (parallelism, "pipeline_parallel_schedule", ["gpipe", "1F2B", "DualPipeV"]),
                (parallelism, "pipeline_parallel_first_stage_less_layers", [0, 2, 4]),
                (parallelism, "pipeline_parallel_last_stage_less_layers", [0, 2, 4]),
                (parallelism, "enable_async_tensor_parallel", [True]),
            ]
        )
        table[key] = rng.choice(values)
    if parallelism["pipeline_parallel_schedule"] in ("GPipe", "gpipe"):
        # PyTorch 2.10 refuses fewer microbatches than stages here, and later releases do not.
        parallelism["pipeline_parallel_microbatch_size"] = 1
    tables = {
        "model": {"name": model, "flavor": "debugmodel"},
        "training": training,
        "parallelism": parallelism,
    }
    return write("train.toml", toml(tables)), world, cluster_options(world)


class Allocating(Exception):
    """The model is split, and the trainer is about to give it memory."""


def without_data(name):
    spec = get_train_spec(name)
    return dataclasses.replace(
        spec,
        # The trainer writes into these.
        model_args=copy.deepcopy(spec.model_args),
        build_tokenizer_fn=None,
        build_dataloader_fn=None,
        build_metrics_processor_fn=mock.MagicMock(),
    )


def start(path, rank, world):
    config = ConfigManager().parse_args([f"--job.config_file={path}"])
    trainer = Trainer.__new__(Trainer)
    with (
        contextlib.suppress(Allocating),
        mock.patch.dict(os.environ, LOCAL_RANK="0"),
        mock.patch("torchtitan.protocols.train_spec.get_train_spec", without_data),
        # It would stop the garbage collector, and seed a generator that only GPUs have.
        mock.patch("torchtitan.tools.utils.GarbageCollection"),
        mock.patch("torchtitan.distributed.utils.set_determinism"),
        mock.patch.object(torch.nn.Module, "to_empty", side_effect=Allocating),
    ):
        trainer.__init__(config)

    names = {"dp": "batch", "dp_replicate": "dp_replicate", "pp": "pp", "cp": "cp", "tp": "tp"}
    if trainer.parallel_dims.ep_enabled:
        names |= {"edp": "efsdp", "ep": "ep", "etp": "etp"}
    meshes = {axis: trainer.parallel_dims.get_optional_mesh(name) for axis, name in names.items()}
    return {axis: mesh.get_group() for axis, mesh in meshes.items() if mesh is not None}


os.chdir(SCRATCH)
compare("torchtitan", "torchtitan", generate, start, 500)
