"""Checks small entry scripts against the findings that their comments announce."""

import re
import textwrap

from harness import SCRATCH, check, write

IMPORTS = """\
import os, torch, argparse, deepspeed, accelerate
import torch.distributed as dist
import torch.nn.functional as F
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel as FSDP, ShardingStrategy, fully_shard
from torch.distributed.pipelining import PipelineStage
from torch.distributed.tensor.parallel import parallelize_module
from torch.nn.parallel import DistributedDataParallel as DDP
from torch.nn.utils import clip_grad_norm_
from torch.utils.data import DataLoader, DistributedSampler
dist.init_process_group()
model, (x, y, mask, loss) = Net(), load()
"""
TORCHRUN = "torchrun --nproc-per-node 4 train.py"


def script(body):
    return write("train.py", IMPORTS + textwrap.dedent(body))


def expect(body, launch=TORCHRUN, modules=None):
    """A comment `# SEVERITY: RULE` asks for that finding on its line. No other may occur.

    `modules` has the text of further files by their paths.
    """
    files = [script(body), write("run.sh", textwrap.dedent(launch) + "\n")]
    for path, text in (modules or {}).items():
        (SCRATCH / path).parent.mkdir(parents=True, exist_ok=True)
        files.append(write(path, textwrap.dedent(text)))
    wanted = [
        (file.name, number, *mark.groups())
        for file in files
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if (mark := re.search(r"# (error|warning|remark): (\S+)", line))
    ]
    said = check(files[1])
    found = [(d["file"].split("/")[-1], d["line"], d["severity"], d["rule"]) for d in said]
    assert sorted(found) == sorted(wanted), (body, modules, said)
    for file in files[2:]:
        file.unlink()
    return said
