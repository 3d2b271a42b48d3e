# The mesh that a script builds, and what it does along each axis.
# RUN: %python %s

from entry import TORCHRUN, expect, script
from harness import SCRATCH, show

TWO_NODES = """\
    #SBATCH --nodes=2 --exclusive
    #SBATCH --gpus-per-node=8
    srun torchrun --nnodes 2 --nproc-per-node 8 --rdzv-backend c10d --rdzv-endpoint $H train.py"""
ONE_GPU_EACH = """\
    #SBATCH --ntasks-per-node=4
    #SBATCH --gpus-per-task=1
    srun python train.py"""


def mesh(shape, names="'dp', 'tp'"):
    return f"mesh = init_device_mesh('cuda', ({shape}), mesh_dim_names=({names}))"


shown = show(script(mesh("2, 2, 4", "'pp', 'dp', 'tp'")), "--nodes=2", "--gpus-per-node=8")
assert shown["order"] == ["pp", "dp", "tp"] and shown["strides"]["dp"] == 4, shown

expect(mesh("2, 8"), TWO_NODES)
expect(mesh("1, 16") + "  # warning: tp-crosses-nodes", TWO_NODES)
expect(mesh("dist.get_world_size(),", "'tp',") + "  # warning: tp-crosses-nodes", TWO_NODES)
expect(mesh("1, 16", "'rows', 'columns'"), TWO_NODES)
expect(mesh("2, 4") + "  # error: world-size")

# A degree comes from the command line, as argparse would read it.
OPTION = "parser = argparse.ArgumentParser()\nparser.add_argument('--width', type=int, default=2)\n"
USE = "args = parser.parse_args()\n{}\n" + mesh("dist.get_world_size() // args.width, args.width")
for flags, between, tp in [
    ("", "", 2),
    ("--width 4", "", 4),
    ("--width=1 --width=4", "", 4),
    ("--wid 4", "", 4),
    ("--width $N", "", None),
    ("--width 4", "args.width = 1", 1),
    ("--width 4", "args.__dict__.update(settings)", None),
    ("--width 4", "library.adjust(args)", None),
]:
    expect(OPTION + USE.format(between), f"{TORCHRUN} {flags}")
    degrees = show(SCRATCH / "run.sh")["degrees"]
    assert (degrees["tp"], degrees["dp"]) == (tp, tp and 4 // tp), (flags, between, degrees)

EACH = "for name, p in model.named_parameters():\n"
for body in [
    f"{EACH}  dist.all_reduce(p.grad)  # error: gradient-reduction",
    f"{EACH}  dist.all_reduce(p.grad, group=mesh.get_group('dp'))",
    f"{EACH}  if 'norm' in name:\n    dist.all_reduce(p.grad)",
    "for p in model.norm.parameters():\n  dist.all_reduce(p.grad, group=mesh.get_group('tp'))",
    "parallelize_module(model, mesh['tp'], plan)\nFSDP(model)  # error: gradient-reduction",
    "parallelize_module(model, mesh['tp'], plan)\nteacher = FSDP(Net())",
    "import library\nfor batch in DistributedSampler(data):\n  library.share(batch, mesh['tp'])",
    "fully_shard(model, mesh=mesh['dp'])",
    "DistributedSampler(data)  # error: data-sharding",
    "DistributedSampler(data, 2, mesh['dp'].get_local_rank())",
    "DistributedSampler(data)\ndist.broadcast(batch, group=mesh.get_group('tp'), group_src=0)",
]:
    expect(f"{mesh('2, 2')}\n{body}")
expect(f"{mesh('4, 1')}\nDistributedSampler(data)\n{EACH}  dist.all_reduce(p.grad)")

BY_RANK = "torch.cuda.set_device(dist.get_rank())"
BY_LOCAL_RANK = "model.to(f\"cuda:{int(os.environ['SLURM_LOCALID'])}\")"
expect(BY_RANK)
expect(BY_RANK + "  # error: rank-mapping", TWO_NODES)
expect("DDP(model, device_ids=[dist.get_rank()])  # error: rank-mapping", TWO_NODES)
expect(f"if fits:\n  {BY_RANK}\nelse:\n  model.cuda(int(os.environ['LOCAL_RANK']))", TWO_NODES)
expect("torch.cuda.set_device(dist.get_rank() % 8)", TWO_NODES)
expect("model.to(torch.device('cpu', dist.get_rank()))", TWO_NODES)
expect(BY_LOCAL_RANK + "  # error: gpu-visibility", ONE_GPU_EACH)
expect(BY_LOCAL_RANK, ONE_GPU_EACH.replace("gpus-per-task=1", "gpus-per-node=4"))
