# Which rank is which, which GPU it uses, and programs that start their own ranks.
# RUN: %python %s

import json

from entry import expect
from harness import check, run, show, write

TWO_NODES = """\
    #SBATCH --nodes=2 --exclusive
    #SBATCH --gpus-per-node=8
    srun torchrun --nnodes 2 --nproc-per-node 8 --rdzv-backend c10d --rdzv-endpoint $H train.py"""
RANKS = "rank, local = int(os.environ['RANK']), int(os.getenv('LOCAL_RANK', 0))\n"
MIXED = "  # error: rank-mapping"

for body in [
    f"DistributedSampler(data, dist.get_world_size(), local){MIXED}",
    f"DistributedSampler(data, rank=rank % 8){MIXED}",
    "DistributedSampler(data, 8, local)",
    "DistributedSampler(data, rank=rank)",
    f"torch.cuda.set_device('cuda:%d' % rank){MIXED}",
    f"FSDP(model, device_id=torch.device('cuda:{{}}'.format(rank))){MIXED}",
    "torch.cuda.set_device(rank % torch.cuda.device_count())",
]:
    expect(RANKS + body, TWO_NODES)
    expect(RANKS + body.removesuffix(MIXED))

# A fork of a framework may bring its own loop.
FORK = TWO_NODES + " --job.config_file job.toml"
TITAN = {"job.toml": '[model]\nname = "llama3"\nflavor = "8B"\n[training]\nsteps = 9\n'}
expect(
    f"{RANKS}loss.backward()\nif rank == 0:\n  dist.barrier()  # error: collective-order",
    FORK,
    TITAN,
)
expect(f"{RANKS}loss.backward()\nutils.device_module.set_device(rank){MIXED}", FORK, TITAN)

SAVE = "import io\nnet = DDP(model)\ntorch.save({'weights': model.state_dict()}, path)\n"
for load in [
    "torch.load(last)['weights'])  # remark: out-of-memory",
    "torch.load('pretrained.pt'))  # remark: out-of-memory",
    "torch.load('pretrained.pt', map_location='cuda:0'))  # remark: out-of-memory",
    "torch.load(io.BytesIO(received)))",
    "torch.load(last, 'cpu')['weights'])",
    "torch.load(f'rank{dist.get_rank()}.pt')['weights'])",
]:
    expect(f"{SAVE}model.load_state_dict({load}")
expect(f"{SAVE}scheduler.load_state_dict(torch.load('scheduler.pt'))")
expect(f"{SAVE}if dist.get_rank() == 0:\n  model.load_state_dict(torch.load(last)['weights'])")

LOAD = "import transformers as t\nmodel = t.AutoModel.from_pretrained(name, device_map={})"
TRAIN = "\nt.Trainer(model=model).train()"
expect(LOAD.format("'auto'") + "  # warning: incompatible-features" + TRAIN)
expect(LOAD.format("'auto'") + TRAIN, "torchrun --nproc-per-node 1 train.py")
expect(
    LOAD.format("'auto'") + "  # remark: incompatible-features" + TRAIN,
    "accelerate launch train.py",
)
expect(LOAD.format("{'': int(os.environ['LOCAL_RANK'])}") + TRAIN)
expect(LOAD.format("'auto'") + "\nmodel.generate(x)")
CONFIG = "import transformers as t\nshape = t.AutoConfig.from_pretrained(name, device_map='auto')"
expect(f"{CONFIG}\nmodel = t.AutoModel.from_config(shape){TRAIN}")

SPAWNS = """\
import torch.distributed as dist, torch.multiprocessing as mp
def work(gpu, node):
    {}
"""
JOIN = "dist.init_process_group('nccl', rank={}, world_size={})"
SPAWN = "mp.spawn(work, (0,), nprocs=4)"
EACH = "for i in range(4):\n  mp.Process(target=work, args=(i, 0)).start()"


def launch(work, start=SPAWN, command="python own.py"):
    write("own.py", SPAWNS.format(work) + start)
    return write("own.sh", command + "\n")


def rules(path):
    said = json.loads(run("meshc", "check", path, "--format=json", statuses=(0, 1)))
    return [d["rule"] for d in said["diagnostics"]], said["files"][0]["status"]


for start in (SPAWN, EACH):
    assert show(launch(JOIN.format("gpu", 4), start))["world_size"] == 4
    lone = JOIN.format("gpu", 4) + "\n    if gpu == 0: dist.barrier()"
    assert rules(launch(lone, start))[0] == ["collective-order"]
assert show(launch(JOIN.format("node * 4 + gpu", 8)))["world_size"] == 8
assert rules(launch(JOIN.format("node * 4 + gpu", 8)))[0] == []
assert rules(launch(JOIN.format("gpu", 8)))[0] == ["rank-mapping"]
assert rules(launch("print(gpu)")) == ([], "skipped")

UNDER_TORCHRUN = "torchrun --nproc-per-node 4 own.py"
assert rules(launch(JOIN.format("gpu", 4), SPAWN, UNDER_TORCHRUN))[0] == ["process-count"]
maybe = launch(JOIN.format("gpu", 4), f"import tool\nif tool.alone(): {SPAWN}", UNDER_TORCHRUN)
assert [(d["rule"], d["severity"]) for d in check(maybe)] == [("process-count", "remark")]
for size, wanted in {4: [], 8: ["process-count"]}.items():
    path = launch(JOIN.format("gpu", size), "work(dist.get_rank(), 0)", UNDER_TORCHRUN)
    assert rules(path)[0] == wanted

# A program that joins no group does not care how its tasks lie.
write("fetch.py", "print('fetched')\n")
for program, severity in [("fetch.py", "remark"), ("absent.py", "warning")]:
    script = write("uneven.sh", f"#SBATCH -N 2 -n 8 -c 4 --gres=gpu:4\nsrun python {program}\n")
    assert [(d["rule"], d["severity"]) for d in check(script)] == [("rank-mapping", severity)]

# A group of one rank may be the program's way to run alone.
ALONE = "dist.init_process_group('gloo', rank=0, world_size=1)"
for body, rules in [
    (ALONE, ["process-count"]),
    (f"if tool.mode():\n  {ALONE}", []),
    (f"dist.init_process_group()\n{ALONE}", []),
]:
    write("alone.py", f"import tool\nimport torch.distributed as dist\n{body}\n")
    script = write("alone.sh", "torchrun --standalone --nproc-per-node 2 alone.py\n")
    assert [d["rule"] for d in check(script)] == rules, body

# Steps in the background may be the parts of one job.
write(
    "part.py", "import torch.distributed as dist\ndist.init_process_group(rank=r, world_size=2)\n"
)
for nodes, ending, rules in [(2, "", ["process-count"]), (2, "&", []), (1, "&", ["process-count"])]:
    loop = f"for i in 0 1; do\n  srun -N1 -n1 -r $i python part.py {ending}\ndone\n"
    script = write("parts.sh", f"#SBATCH --nodes={nodes} -c 4\n{loop}")
    assert [d["rule"] for d in check(script)] == rules, ending

# A program that counts its GPUs may have allowed for a task that sees only one.
BOUND = """\
    #SBATCH --nodes=1 --ntasks-per-node=4
    #SBATCH --gpus-per-task=1  # {}: gpu-visibility
    srun bash -c 'LOCAL_RANK=$SLURM_LOCALID python train.py'"""
expect("pick_gpu()", BOUND.format("warning"))
expect("pick_gpu(torch.cuda.device_count())", BOUND.format("remark"))
