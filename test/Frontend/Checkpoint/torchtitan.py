# RUN: %python %s

import json

from checkpoints import RUN, dcp, expect, save
from harness import toml, write

KEYS = "weight", "optimizer.step", *(f"dataloader.dp_rank_{rank}" for rank in range(4))


def job(dp, tp, *parts, **checkpoint):
    tables = {
        "job": {"dump_folder": "."},
        "model": {"name": "llama3", "flavor": "8B"},
        "parallelism": {"data_parallel_shard_degree": dp, "tensor_parallel_degree": tp},
        "checkpoint": {"enable": True, "folder": "run"} | checkpoint,
    }
    expect(write("job.toml", toml(tables)), *parts)


def dump(dp, checkpointer, *parts):
    """A config as 0.4.0 writes it."""
    tables = {
        "dump_folder": ".",
        "model": {"layers": []},
        "training": {"max_context_length": 2048},
        "parallelism": {"data_parallel_shard_degree": dp},
        "checkpointer": checkpointer,
    }
    expect(write("dump.json", json.dumps(tables)), *parts)


# The later step is not finished.
save(dcp("step-9", *KEYS) | {"step-10/__0_0.distcp": "part"})
job(4, 2)
job(8, 1, "the optimizer state loads, and the data position is lost", "exclude_from_loading")
job(8, 1, exclude_from_loading=["dataloader"])
job(8, 1, enable=False)
job(8, 1, folder="new", initial_load_path="run/step-9")
job(8, 1, "is lost", folder="new", initial_load_path="run/step-9", initial_load_model_only=False)
job(4, 1, "step-10/.metadata is missing", load_step=10)
dump(4, {"folder": "run"})
dump(8, {"folder": "run"}, "the data position is lost")
dump(8, {"folder": "run", "exclude_from_loading": ["dataloader"]})
dump(4, {"folder": "run", "load_step": 10}, "step-10/.metadata is missing")
dump(8, None)
(RUN / "step-9/__0_0.distcp").unlink()
job(4, 1, "__0_0.distcp is missing")
