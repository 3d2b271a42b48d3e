# The README's example, cut down to two nodes, is emitted and submitted, and trains a real model.
# REQUIRES: cluster
# RUN: %python %s %root

import json
import os
import sys
from pathlib import Path

from cluster import SBATCH, TOOLS, cluster, on_cluster
from harness import SCRATCH, run, write

text = Path(sys.argv[1], "docs/examples/llama3-70b.toml").read_text()
for old, new in {
    "nodes = 64": "nodes = 2",
    "gpu[001-064]": "node[8-9]",
    "dp = 16": "dp = 2",
    "pp = 4": "pp = 1",
    "llama3-70b": "llama3-8b",
}.items():
    assert old in text
    text = text.replace(old, new)
write("job.toml", text)
write(
    "train.py",
    """
import json, os, sys
import torch
import torch.distributed as dist

dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
for _ in range(20):
    batch = torch.randn(8, 4)
    loss = (model(batch) - batch.sum(1, keepdim=True)).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
cpus = os.environ["SLURM_CPUS_ON_NODE"]
with open(f"trained.{dist.get_rank()}", "w") as report:
    json.dump([model.module.weight[0].tolist(), sys.argv[1:], cpus], report)
dist.barrier()
dist.destroy_process_group()
""",
)
write("bin/module", "#!/bin/sh\n").chmod(0o755)
write("bin/python", f'#!/bin/sh\nexec {TOOLS}/python "$@"\n').chmod(0o755)
os.environ["GLOO_SOCKET_IFNAME"] = "eth0"

with cluster(gpus=8):
    run("meshc", "emit", "job.toml", "-o", "launch.sh", cwd=SCRATCH)
    on_cluster(*SBATCH, "launch.sh", timeout=600)
results = [json.loads((SCRATCH / f"trained.{rank}").read_text()) for rank in range(16)]
weights, arguments, cpus = results[0]
assert results == [results[0]] * 16 and all(abs(weight - 1) < 0.01 for weight in weights), results
assert (arguments, cpus) == (["--data", "corpus"], "32")
