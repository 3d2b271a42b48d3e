# The config that a program gives to deepspeed.initialize.
# RUN: %python %s

import json

from entry import TORCHRUN, expect, script
from harness import check, write

START = "engine, *_ = deepspeed.initialize(model=model, optimizer=adam, config=c)"
BATCH = "c = {'train_micro_batch_size_per_gpu': 2, 'gradient_accumulation_steps': 1}\n"
ODD = BATCH + "c['train_batch_size'] = 16"
MISMATCH, INVALID = "  # error: batch-mismatch\n", "  # error: invalid-value\n"

for body in [
    ODD + MISMATCH,
    BATCH + "c['train_batch_size'] = 2 * dist.get_world_size()\n",
    "c = dict(train_batch_size=6)  # error: batch-divisibility\n",
    BATCH + "c.update(zero_optimization={'stage': 4})" + INVALID,
    BATCH + "c['gradient_cliping'] = 1.0  # warning: unknown-key\n",
    BATCH + "c['fp16'] = c['bf16'] = {'enabled': True}  # error: config-conflict\n",
    BATCH + "c['zero_optimization'] = True\n",
    BATCH + "c['zero_optimization'] = {'stage': 3, 'zero_hpz_partition_size': 3}"
    "  # error: world-size\n",
    # What meshc cannot compute, or may not be there, is not held against the rest.
    ODD + "\nc['gradient_accumulation_steps'] = steps()\n",
    ODD + "\nif small():\n  c['train_batch_size'] = 8\n",
    ODD + "\ndel c['train_batch_size']\n",
    ODD + "\nif small():\n  c.pop('train_batch_size')\n",
    ODD + "\nc.update(overrides())\n",
    "c = {**defaults(), 'train_batch_size': 16, 'train_micro_batch_size_per_gpu': 2}\n",
    BATCH + "if old():\n  c['amp'] = {'enabled': True}\n",
    ODD + "  # warning: batch-mismatch\nreport = tuner.tune(c)\n",
    ODD + "\nc = c if small() else {'train_batch_size': 8}\n",
    BATCH + "c['self'] = c\n",
    # The ranks of a pipeline are no replicas.
    BATCH + "c['train_batch_size'] = 4\nmodel = deepspeed.pipe.PipelineModule(layers, 2)\n",
]:
    expect(body + START)
expect(BATCH + "c['train_batch_size'] = 4\n" + START.replace("config=", "mpu=groups, config="))
expect(ODD + MISMATCH + START.replace("config=", "mpu=None, config_params="))
expect(ODD + MISMATCH + START + "\nc['train_batch_size'] = 8")
expect(BATCH + START + "\nc['train_batch_size'] = 16")

# Each engine has its own stage.
for stage, mark in [(3, "  # error: collective-order"), (2, "")]:
    expect(
        f"{BATCH}c['zero_optimization'] = {{'stage': {stage}}}\n{START}\n"
        "judge, *_ = deepspeed.initialize(model=Net(), config={'train_batch_size': 4})\n"
        f"if dist.get_rank() == 0:\n  judge(x)\n  engine(x){mark}"
    )

# "auto" fails only where DeepSpeed computes with it.
RATE = "c['optimizer'] = {'type': 'Adam', 'params': {'lr': 'auto'}}"
WARMUP = "c['scheduler'] = {'type': 'WarmupLR', 'params': {'warmup_num_steps': 'auto'}}"
for body in [
    "c['gradient_clipping'] = 'auto'" + INVALID + START,
    "c['train_batch_size'] = 'auto'" + INVALID + START,
    RATE + INVALID + START.replace("optimizer=adam, ", ""),
    WARMUP + INVALID + START,
    RATE + "\n" + START,
    WARMUP + "\n" + START.replace("config=", "lr_scheduler=steps, config="),
    "c['zero_optimization'] = {'reduce_bucket_size': 'auto'}\nc['bf16'] = {'enabled': 'auto'}\n"
    + START,
    "c['gradient_clipping'] = 'auto'\n" + START.replace("optimizer=adam, ", ""),
    "c['gradient_clipping'] = 'auto'\nfor k in c:\n  if c[k] == 'auto':\n    c[k] = 1\n" + START,
]:
    expect(BATCH + body)


def said(body, flags=""):
    script(body)
    found = check(write("run.sh", f"{TORCHRUN} {flags}\n"))
    return [(d["file"].split("/")[-1], d["severity"], d["rule"]) for d in found]


# A file that DeepSpeed opens, or that the program loads and edits.
write("ds.json", json.dumps({"train_batch_size": 6, "gradient_clipping": "auto"}))
BOTH = [("ds.json", "error", "batch-divisibility"), ("ds.json", "error", "invalid-value")]
LOAD = "import json\nwith open('ds.json') as f:\n  c = json.load(f)\n"
MEND = "c['train_batch_size'] = 8\nc['gradient_clipping'] = 1\n"
FLAGS = "args = deepspeed.add_config_arguments(argparse.ArgumentParser()).parse_args()\n"
NAMED = "--deepspeed_config ds.json"
assert said("c = 'ds.json'\n" + START) == BOTH
assert said(LOAD + START) == BOTH
assert said(FLAGS + "deepspeed.initialize(args, model, adam)", NAMED) == BOTH
assert said(LOAD + MEND + START) == []
assert said(LOAD + MEND + START, NAMED) == []
assert said("c = 'ds.json'\nopen(c, 'w').write(text)\n" + START) == []

# The flags of a loop of the program's own only look like the Trainer's.
write("ds.json", json.dumps({"train_batch_size": 8, "zero_optimization": {}}))
AS_TRAINER = "--per_device_train_batch_size 8 --deepspeed ds.json"
assert said("", AS_TRAINER) == [("ds.json", "warning", "batch-mismatch")]
assert said(LOAD + START, AS_TRAINER) == []
