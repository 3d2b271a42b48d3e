# RUN: %python %s

import re
import textwrap

from harness import check, write

IMPORTS = """\
import os, torch
import lightning as L
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.cli import LightningCLI
from lightning.pytorch.plugins.environments import LightningEnvironment, SLURMEnvironment
from lightning.pytorch.strategies import FSDPStrategy
from lightning.pytorch.utilities import rank_zero_only
from torch.nn.utils import clip_grad_norm_
from torch.utils.data import DataLoader, TensorDataset
loader = DataLoader(TensorDataset(x, y))
"""
LONE = "  # error: collective-order"
SRUN = "srun python fit.py"
ALONE = "python fit.py"


def run(body, launch):
    write("fit.py", IMPORTS + body + "\n")
    return check(write("run.sh", "#!/bin/bash\n" + launch + "\n"))


def expect(body, launch=ALONE):
    """A comment `# SEVERITY: RULE` asks for that finding on its line. No other may occur."""
    wanted = [
        (number, *mark.groups())
        for number, line in enumerate((IMPORTS + body).splitlines(), 1)
        if (mark := re.search(r"# (error|warning|remark): (\S+)", line))
    ]
    said = run(body, launch)
    assert [(d["line"], d["severity"], d["rule"]) for d in said] == wanted, (body, said)


def counts(body, launch, severity=None, words=""):
    said = [d for d in run(body, launch) if d["rule"] != "cpu-allocation"]
    assert [d["severity"] for d in said] == [severity] * bool(severity), (body, launch, said)
    assert all(words in d["message"] for d in said), (body, launch, said)


def batch(options, command=SRUN):
    return f"#SBATCH --gres=gpu:4 {options}\n{command}"


def trainer(settings):
    return f"L.Trainer({settings}).fit(Net(), loader)"


# Who starts the ranks, and how many.
EIGHT = trainer("devices=4, num_nodes=2")
TWO_BY_FOUR = "--nodes=2 --ntasks-per-node=4"
ONE_TASK = "--nodes=1 --ntasks-per-node=1"
counts(EIGHT, batch(TWO_BY_FOUR))
counts(EIGHT, batch(TWO_BY_FOUR, ALONE), "error", "without srun only one starts")
counts(EIGHT, batch("--nodes=2", ALONE), "warning", "waits for 2 nodes")
counts(EIGHT, batch("--nodes=1 --ntasks=4"), "error", "without --ntasks-per-node")
counts(EIGHT, batch("--nodes=2 --ntasks-per-node=1"), "error", "each of its 4 devices")
counts(EIGHT, batch("--nodes=3 --ntasks-per-node=4"), "error", "num_nodes is 2")
counts(trainer("devices=[0, 1, 2, 3]"), batch(TWO_BY_FOUR), "error", "num_nodes is 1")
counts(trainer("devices='0,1,2,3', num_nodes=2"), batch(TWO_BY_FOUR))
counts(trainer("devices=-1, num_nodes=2"), batch(TWO_BY_FOUR))
counts(trainer("devices='auto'"), batch(ONE_TASK), "warning", "each of its 4 devices")
counts(trainer("devices=4, strategy='fsdp'"), batch(ONE_TASK), "warning")
counts(trainer(""), batch("--nodes=1 --ntasks=1 --ntasks-per-node=4"), "warning", "starts 1")
counts(trainer("devices=1"), batch("--nodes=1 --ntasks-per-node=4"), "remark", "works alone")
counts(trainer("devices=1"), batch(ONE_TASK))
counts(trainer("devices=cfg.gpus, num_nodes=cfg.nodes"), batch(TWO_BY_FOUR))
FOUR = trainer("devices=4")
counts(FOUR, batch(ONE_TASK), "error")
# Before 1.8, Lightning started the ranks by itself in that case.
counts(trainer("gpus=4"), batch(ONE_TASK))
requirements = write("requirements.txt", "pytorch_lightning==1.6.5\n")
counts(FOUR, batch(ONE_TASK))
requirements.unlink()
counts(trainer("devices=4, plugins=[SLURMEnvironment()]"), batch(ONE_TASK), "error")
counts(FOUR, "srun -N1 --ntasks-per-node=2 python fit.py", "warning")
# Lightning does not look at Slurm.
counts(FOUR, batch("--nodes=1", ALONE))
counts(FOUR, batch(ONE_TASK + " -J interactive"))
counts(FOUR, batch(ONE_TASK, "export SLURM_JOB_NAME=bash\n" + ALONE))
counts(FOUR, batch(ONE_TASK, "unset SLURM_NTASKS\n" + ALONE))
counts("os.environ['SLURM_JOB_NAME'] = 'bash'\n" + FOUR, batch(ONE_TASK))
counts("del os.environ['SLURM_NTASKS']\n" + FOUR, batch(ONE_TASK))
counts("SLURMEnvironment.detect = lambda: False\n" + FOUR, batch(ONE_TASK))
counts(trainer("devices=4, plugins=LightningEnvironment()"), batch(ONE_TASK))
counts(trainer("devices=4, plugins=site.plugins()"), batch(ONE_TASK))
counts(trainer("devices=4, strategy='ddp_spawn'"), batch(ONE_TASK))
counts(FOUR, batch("--nodes=1 --ntasks-per-node=4 -J bash"), "warning", "started 4 times")
counts(FOUR, batch(ONE_TASK, "srun torchrun --nproc-per-node 4 fit.py"))
counts(FOUR, "torchrun --nproc-per-node 2 fit.py", "error", "torchrun starts 2")
counts(FOUR, "CUDA_VISIBLE_DEVICES=0,1 python fit.py", "error", "see 2 GPUs")
counts(trainer("devices=4, accelerator='cpu'"), "CUDA_VISIBLE_DEVICES=0 python fit.py")
counts("L.Fabric(devices=2).launch()", "torchrun --nproc-per-node 4 fit.py", "error")
counts("L.Fabric()", "fabric run fit.py --devices=0,1 --strategy ddp")
counts("L.Fabric()", "CUDA_VISIBLE_DEVICES=0 fabric run --devices 2 fit.py", "error", "see 1 GPU")
write("fit.yaml", "trainer:\n  devices: 4\n  num_nodes: 1\n")
CLI = batch(TWO_BY_FOUR, SRUN + " fit --config fit.yaml")
counts("LightningCLI(Net)", CLI, "error", "num_nodes is 1")
counts("LightningCLI(Net)", CLI + " --trainer.num_nodes 2")
counts("LightningCLI(Net)", CLI + " --config elsewhere.yaml")


def fabric(body, strategy="'ddp'", launch=ALONE):
    start = f"fabric = L.Fabric(devices=4, strategy={strategy})\nfabric.launch()\n"
    expect(start + "model, opt = fabric.setup(Net(), opt)\n" + body, launch)


FIRST = "if fabric.is_global_zero:\n  "
STEP = "for x in fabric.setup_dataloaders(loader):\n  loss = model(x)\n  "
CLIP = STEP + "fabric.backward(loss)\n  clip_grad_norm_(model.parameters(), 1)"
for call in ["barrier()", "save(path, state)", "all_reduce(x)", "strategy.broadcast(x)"]:
    fabric(f"{FIRST}fabric.{call}{LONE}")
fabric(FIRST + "fabric.save(path, state)\nelse:\n  fabric.barrier()")
fabric(FIRST + "fabric.print(fabric.all_reduce(x, group=pair))")
fabric("if fabric.node_rank == 0:\n  fabric.barrier()")
fabric(FIRST + "model(x)")
fabric(FIRST + "model(x)" + LONE, "'fsdp'")
fabric(FIRST + "model(x)" + LONE, "'deepspeed_stage_3'")
fabric(FIRST + "model(x)", "'deepspeed_stage_2'")
fabric(FIRST + "fabric.clip_gradients(model, opt, max_norm=1)" + LONE, "'fsdp'")
fabric(FIRST + "fabric.clip_gradients(model, opt, max_norm=1)")
fabric(CLIP)
fabric(CLIP + "  # error: per-rank-clipping", "FSDPStrategy()")
SHARDED = "fabric run --devices 4 --strategy fsdp fit.py"
fabric(CLIP + "  # error: per-rank-clipping", "'auto'", SHARDED)
fabric(CLIP, "FSDPStrategy(sharding_strategy='NO_SHARD')")
fabric(STEP + "if loss.isnan(): continue\n  fabric.backward(loss)  # warning: collective-order")
fabric(STEP + "if fabric.all_reduce(loss).isnan(): continue\n  fabric.backward(loss)")
expect(f"def main(f):\n  if f.local_rank:\n    f.barrier(){LONE}\nL.Fabric(devices=2).launch(main)")
expect("f = L.Fabric(devices=1)\nif f.global_rank == 0:\n  f.barrier()", "srun -n1 python fit.py")


def module(hooks, settings="", after="", callback="pass"):
    expect(
        f"class Net(L.LightningModule):\n{textwrap.indent(hooks, '  ')}\n"
        f"class Watch(L.Callback):\n{textwrap.indent(callback, '  ')}\n"
        f"trainer = L.Trainer(devices=4, {settings})\ntrainer.fit(Net(), loader, loader)\n{after}"
    )


HOOK = "def validation_step(self, batch, index):\n  if self.global_rank == 0:\n    "
module(HOOK + "self.log('acc', x, sync_dist=True)" + LONE)
module(HOOK + "self.log('acc', x, sync_dist=True, rank_zero_only=True)")
module(HOOK + "self.log('acc', x)")
module(HOOK + "self.all_gather(x)" + LONE)
module("def training_epoch_end(self, outputs):\n  if self.local_rank: self.all_gather(x)" + LONE)
module(HOOK + "print(self.trainer.log_dir)" + LONE)
module(HOOK + "if self.current_epoch % 5 == 0: self.trainer.save_checkpoint(path)" + LONE)
module("def prepare_data(self):\n  self.trainer.strategy.barrier()" + LONE)
module("def setup(self, stage):\n  self.trainer.strategy.barrier()")
SAVE = "def on_train_end(self, trainer, module):\n  trainer.save_checkpoint(path)"
module("pass", "callbacks=[Watch()]", callback="@rank_zero_only\n" + SAVE + LONE)
module("pass", "callbacks=[Watch()]", callback=SAVE)
module("pass", callback="@rank_zero_only\n" + SAVE)
module("pass", after="if trainer.is_global_zero:\n  trainer.test()" + LONE)
module(
    "def test_step(self, batch, index):\n  self.log('acc', x, sync_dist=True)",
    after="if trainer.is_global_zero:\n  L.Trainer(devices=1).test(Net())",
)
for watcher in ["EarlyStopping('acc')", "ModelCheckpoint(monitor='acc')"]:
    module(HOOK + "self.log_dict({'acc': x})" + LONE, f"callbacks=[{watcher}]")
    module(HOOK + "self.log('f1', x)\n  self.log('acc', x)", f"callbacks=[{watcher}]")
    module(HOOK + "self.log('acc', x)\n  self.log_dict(scores())", f"callbacks=[{watcher}]")
module(HOOK + "self.log('step', x)", "callbacks=[ModelCheckpoint(monitor='step')]")
OWN_CLIP = "def on_before_optimizer_step(self, opt):\n  clip_grad_norm_(self.parameters(), 1)"
module(OWN_CLIP + "  # error: per-rank-clipping", "strategy='fsdp'")
module(OWN_CLIP)
module("def training_step(self, batch, index):\n  self(batch).backward()")
