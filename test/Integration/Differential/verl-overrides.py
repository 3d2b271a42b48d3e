# Hydra with verl's validate_config, and meshc, agree on which jobs refuse to start.
# REQUIRES: frameworks
# RUN: %tools-python %s

import contextlib
import importlib.metadata
import importlib.util
import io
import random
import shlex
import sys
import types
from pathlib import Path
from unittest import mock

from harness import check, write
from hydra import compose, initialize_config_dir

# These parts of verl import Ray and more, of which validation needs nothing.
FOLDER = Path(importlib.util.find_spec("verl").origin).parent
sys.modules["verl"] = types.ModuleType("verl")
sys.modules["verl"].__path__ = [str(FOLDER)]
for part in ("single_controller.base.decorator", "utils.model", "utils.tracking"):
    sys.modules[f"verl.{part}"] = mock.MagicMock()
sys.modules["codetiming"] = mock.MagicMock()
validate_config = importlib.import_module("verl.utils.config").validate_config
# This would load the model's tokenizer.
importlib.import_module("verl.workers.config").HFModelConfig.__post_init__ = lambda _: None
PIN = "verl@" + importlib.metadata.version("verl")


def generate(rng):
    megatron = rng.random() < 0.4
    actor = {
        "ppo_mini_batch_size": rng.choice([8, 16, 16, 32, 64, 128]),
        "use_dynamic_bsz": rng.random() < 0.25,
        "use_kl_loss": rng.random() < 0.5,
    }
    if rng.random() < 0.95:
        actor["ppo_micro_batch_size_per_gpu"] = rng.choice([1, 2, 2, 4])
    if rng.random() < 0.05:
        actor["ppo_micro_batch_size"] = rng.choice([8, 16])
    if megatron != (rng.random() < 0.03):
        actor["megatron.tensor_model_parallel_size"] = rng.choice([1, 2, 4])
        actor["megatron.context_parallel_size"] = rng.choice([1, 1, 2])
    else:
        actor["ulysses_sequence_parallel_size"] = rng.choice([1, 1, 2])
    keys = {f"actor_rollout_ref.actor.{key}": value for key, value in actor.items()} | {
        "algorithm.adv_estimator": rng.choice(["rloo", "rloo", "gae"]),
        "data.train_batch_size": rng.choice([16, 36, 64, 64, 128, 128, 256]),
        "actor_rollout_ref.model.use_remove_padding": rng.random() < 0.9,
        "actor_rollout_ref.rollout.name": "vllm",
        "actor_rollout_ref.rollout.n": rng.choice([2, 4, 5, 8]),
        "trainer.nnodes": rng.choice([1, 1, 2, 3]),
    }
    for key in (
        "actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu",
        "actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu",
        "critic.ppo_micro_batch_size_per_gpu",
    ):
        if rng.random() < 0.93:
            keys[key] = 1
    if rng.random() < 0.15:
        odd = ["trainer.save_freq", "trainer.save_often", "actor_rollout_ref.actor.steps"]
        keys[rng.choice(["", "+", "++"]) + rng.choice(odd)] = 1
    name = "ppo_megatron_trainer" if megatron else "ppo_trainer"
    return name, [f"{key}={value}" for key, value in keys.items()]


def refusal(name, overrides):
    try:
        config = compose(name, overrides)
        has_critic = config.algorithm.adv_estimator == "gae"
        with contextlib.redirect_stdout(io.StringIO()):
            validate_config(config, config.actor_rollout_ref.actor.use_kl_loss, has_critic)
    except Exception as error:
        return error
    return None


JOBS = 100
rng = random.Random(0)
refused = 0
with initialize_config_dir(str(FOLDER / "trainer/config"), version_base=None):
    for _ in range(JOBS):
        name, overrides = generate(rng)
        command = ["python3", "-m", "verl.trainer.main_ppo", "--config-name", name, *overrides]
        script = write("job.sh", f"#!/bin/bash\n{shlex.join(command)}\n")
        found = check(script, "--framework", PIN)
        errors = [d["message"] for d in found if d["severity"] == "error"]
        if why := refusal(name, overrides):
            refused += 1
            assert errors, (why, command)
        else:
            # meshc also reports what fails later, and says so.
            assert all("its first step" in message for message in errors), (errors, command)
assert JOBS / 5 < refused < JOBS * 4 / 5, refused
