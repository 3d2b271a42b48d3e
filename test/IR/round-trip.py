# Printed IR parses back to the same text and gets the same diagnostics.
# RUN: %python %s

import random

from harness import run, toml, write

rng = random.Random(5)
pick = rng.choice
TEXTS = [
    "plain",
    "two words",
    "it's",
    '"',
    "a: b",
    "#",
    "",
    "<none>",
    "null",
    "a\nb",
    "é",
    "[,]",
    "1",
]


def native():
    return {
        "cluster": {
            "nodes": pick([None, 3, 4]),
            "gpus_per_node": pick([None, 8]),
            "gpu": pick(TEXTS),
            "hosts": pick([None, "n[08-10],x"]),
        },
        "mesh": {
            "dp": pick([None, 2]),
            "pp": pick([1, 2, 0]),
            "tp": pick([2, 16]),
            "ep": pick([1, 4]),
        },
        "batch": {"global": pick([None, 64, 100]), "micro": 2, "split_over": pick([[], ["dp"]])},
        "model": {"preset": pick([None, "qwen3-30b-a3b"])},
        "gradients": {"max_norm": rng.random(), "norm_over": pick(["rank", "global"])},
        "launch": {"command": ["run", *rng.sample(TEXTS, 3)], "env": {"A": pick(TEXTS)}},
    }


def torchtitan():
    return {
        "model": {"name": "llama4", "flavor": pick(["debugmodel", "17bx16e", "mine"])},
        "training": {
            pick(["batch_size", "local_batch_size"]): pick([1, 8]),
            "seq_len": pick([2048, 2050]),
        },
        "parallelism": {
            "pipeline_parallel_degree": pick([1, 4]),
            "tensor_parallel_degree": pick([2, 3]),
        },
    }


def opt(*words):
    return run("mesh-opt", *words, statuses=(0, 1))


reported = 0
for _ in range(60):
    config = write("job.toml", toml(pick([native, torchtitan])()))
    for passes in ([], ["--passes=infer"]):
        printed = opt(config, *passes)
        assert printed.startswith("---\n"), printed
        assert opt(write("job.mesh", printed)) == printed, printed

    # The config also gets the reader's findings, which come first.
    from_ir = opt(write("job.mesh", opt(config)), "--passes=check")
    assert opt(config, "--passes=check").endswith(from_ir), from_ir
    reported += bool(from_ir)
assert reported > 20, reported
