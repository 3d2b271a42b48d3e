# Fixes make the smallest edit, keep the rest of a file, and settle in one run.
# RUN: %python %s

from harness import SCRATCH, run, write

HEADER = "#!/bin/bash\n#SBATCH --nodes=2 --ntasks-per-node=1 --gpus-per-node=8\n"
TORCHRUN = "torchrun --nnodes 2 --nproc-per-node 8 --master-addr a --node-rank"
FLAGS = "pretrain_gpt.py \\{}\n  --tensor-model-parallel-size 2 \\{}\n  --micro-batch-size 1"
EXPORT = "export CUDA_DEVICE_MAX_CONNECTIONS=1\n"
TITAN = '[model]\r\nflavor = "8B"\r\n[training]\r\nseq_len = 64\r\n'


def fixes(name, before, after, *options):
    def meshc(*words, **more):
        return run("meshc", "check", name, *options, *words, cwd=SCRATCH, text=False, **more)

    path = write(name, before)
    diff = meshc("--diff", statuses=[int(before != after)])
    assert path.read_bytes() == before.encode()
    if diff:
        run("patch", "-p1", "--binary", "--fuzz=0", input=diff, cwd=SCRATCH, text=False)
    assert path.read_bytes() == after.encode(), path.read_text()

    write(name, before).chmod(0o750)
    meshc("--fix", statuses=[int(before == after or "\ufeff" in after)])
    assert path.read_bytes() == after.encode() and path.stat().st_mode & 0o777 == 0o750
    assert not meshc("--diff")


# Each fix brings the next fault to light.
start = f"# kept\nsrun {TORCHRUN} 0 --rdzv-backend c10d --rdzv-endpoint a:1 "
fixes(
    "a.sbatch",
    HEADER + start + FLAGS.format(" ", "  "),
    HEADER + EXPORT + start + FLAGS.format("", ""),
)
# The next line may be a command, and another branch may refuse the variable.
joined = "rm -r out \\ \ntorchrun --standalone --nproc-per-node 8 train.py /data\n"
fixes("a.sh", joined, joined)
branches = HEADER + start + FLAGS.format("", "") + "\nOTHER=--use-torch-fsdp2\n"
fixes("a.sbatch", branches, branches)

for rank in ("$SLURM_NODEID", "${SLURM_PROCID}"):
    script = HEADER + f'RUN="{TORCHRUN} @"\nsrun bash -c "$RUN train.py"'
    fixes("b.sbatch", script.replace("@", rank), script.replace("@", "\\" + rank))
# With no second shell to expand it, a backslash would not help.
direct = f"{HEADER}srun {TORCHRUN} $SLURM_NODEID train.py\n"
fixes("c.sbatch", direct, direct)

old = "batch_size = 2  # kept\r\n# above\r\ntensor_parallel_degree = 2  # too\r\n"
old += "data_parallel_shard_degree = 4\r\n"
new = "local_batch_size = 2  # kept\r\n\r\n[parallelism]\r\n"
new += "data_parallel_shard_degree = 4\r\n# above\r\ntensor_parallel_degree = 2  # too\r\n"
fixes("t.toml", "\ufeff" + TITAN + old, "\ufeff" + TITAN + new, "--framework=torchtitan@0.2.2")
# Without a pin the old keys may be the right ones, and a degree is the user's to choose.
fixes("t.toml", TITAN + old, TITAN + old, "--fail-on=remark")
wide = "cluster = { nodes = 2, gpus_per_node = 8 }\nmesh.tp = 16\n"
fixes("j.toml", wide, wide)
