# One job gets the same findings from an engine, whichever framework spells it.
# RUN: %python %s

import json
import random
import re
from collections import Counter

from harness import SCRATCH, check, run, write

# Megatron-LM's flag, NeMo's key where it differs, and the values to draw from. None leaves it out.
SETTINGS = [
    ("tensor-model-parallel-size", None, [1, 1, 2, 4, 8]),
    ("pipeline-model-parallel-size", None, [1, 1, 2, 3, 4]),
    ("context-parallel-size", None, [None, 1, 2]),
    ("expert-model-parallel-size", None, [None, None, 2, 4]),
    ("num-experts", "num_moe_experts", [None, None, 6, 8]),
    ("num-layers", None, [6, 12, 22, 24]),
    ("hidden-size", None, [1000, 1536, 1536]),
    ("num-attention-heads", None, [12, 16, 16]),
    ("ffn-hidden-size", None, [4096, 4096, 4098]),
    ("seq-length", "encoder_seq_length", [2048, 2048, 2050, 2052]),
    ("micro-batch-size", None, [1, 2]),
    ("global-batch-size", None, [24, 48, 96, 100]),
    ("sequence-parallel", None, [None, True]),
    ("decoder-first-pipeline-num-layers", "num_layers_in_first_pipeline_stage", [None] * 5 + [4]),
]
ENGINE = re.compile("world-size|pipeline-.*|.*-divisibility|incompatible-features")

draw = random.Random(14)
for number in range(300):
    nodes = draw.choice([1, 3, 6])
    flags, keys = [], {}
    for flag, key, values in SETTINGS:
        if (value := draw.choice(values)) is not None:
            flags.append(f"--{flag}" + ("" if value is True else f" {value}"))
            keys[key or flag.replace("-", "_")] = value
    launcher = f"torchrun --nnodes {nodes} --nproc-per-node 8"
    write(f"{number}.sh", f"{launcher} pretrain_gpt.py {' '.join(flags)}\n")
    trainer = {"num_nodes": nodes, "devices": 8}
    write(f"{number}.yaml", json.dumps({"trainer": trainer, "model": keys}))

report = run("meshc", "check", SCRATCH, "--framework=megatron@0.10", "--format=json", statuses=[1])
found = {".sh": Counter(), ".yaml": Counter()}
for d in json.loads(report)["diagnostics"]:
    if ENGINE.fullmatch(d["rule"]):
        stem, suffix = re.fullmatch(r"(.*)(\.\w+)", d["file"]).groups()
        # A message names settings in the user's own spelling.
        numbers = tuple(re.findall(r"\d+", d["message"]))
        found[suffix][stem, d["rule"], d["severity"], numbers] += 1
flagged, configured = found.values()
assert flagged == configured, (flagged - configured, configured - flagged)
assert len({rule for _, rule, _, _ in found[".sh"]}) >= 8, found[".sh"]

# DeepSpeed's rules hold under a trainer too.
zero = {"stage": 3, "zero_hpz_partition_size": 3}
write("ds.json", json.dumps({"zero_optimization": zero}))
for program in ("loop.py", "sft.py --per_device_train_batch_size 1"):
    job = write("job.sh", f"torchrun --standalone --nproc-per-node 8 {program} --deepspeed ds.json")
    assert "8 ranks do not divide into groups of 3" in [d["message"] for d in check(job)], program

# Every name of a framework's command is a launch, so each is read as strictly.
for command in ("llamafactory-cli train", "lmf train", "axolotl train", "trl sft"):
    job = write("job.sh", f"#!/bin/bash\r\n{command} config.yaml\r\n")
    assert [d["rule"] for d in check(job)] == ["syntax"], command
