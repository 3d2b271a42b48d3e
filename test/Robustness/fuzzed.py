# Inputs that a fuzzer failed on, cut down. Some fail only under the sanitizers.
# RUN: %python %s

from capped import expect

JOB = "cluster.nodes = 1\n[mesh]\n"

expect("job.toml:3:6: error", "job.toml", JOB + "tp = é\n")
expect("no findings", "job.toml", JOB + '[launch]\nimage = """a\\\n  é"""\n')
expect("not valid YAML", "job.yaml", "\n-\n%")
expect("not a training config", "job.yaml", "? ")
DOTTED = "MODEL_ARGS:\n  --tensor-model-parallel-.size: 2\n  --micro-batch-size: 0\n"
expect("must be a whole number", "job.yaml", DOTTED + "  --sequence-parallel: true\n")

POPS = "import torch.distributed as dist\ndist.init_process_group()\nd = {'a': 1}\n"
for body in ("d.pop('a')", "d['b'] = 1; d.pop('b')"):
    expect("no findings", "train.py", f"{POPS}for x in load():\n  {body}\nprint(d['a'])\n")
