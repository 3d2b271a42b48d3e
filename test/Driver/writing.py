# -o and --fix change only the files that they may, and keep what a file has besides its text.
# RUN: %python %s

import os

from harness import SCRATCH, run, write

os.chdir(SCRATCH)
os.umask(0o022)
INPUTS = {
    "job.sh": "source env.sh\ndeepspeed --hostfile hosts train.py --deepspeed ds.json\n",
    "env.sh": "export A=1\n",
    "train.py": "import torch\n",
    "ds.json": '{"train_micro_batch_size_per_gpu": 1}',
    "hosts": "a slots=2\nb slots=2\n",
    "meshc.toml": 'cluster.gpu = "H100"\n',
    "tree.conf": "SwitchName=s Nodes=a,b\n",
}
for name, text in INPUTS.items():
    write(name, text)
EMIT = ["meshc", "emit", "job.sh", "--topology=tree.conf"]
PLAN = ["meshc", "plan", "--model=llama3-8b", "--nodes=2", "--global-batch=64", "--sequence=4096"]

os.symlink("env.sh", "link")
for name in [*INPUTS, "link"]:
    run(*EMIT, "--force", "-o", name, statuses=[2])
run(*PLAN, "--force", "-o", "meshc.toml", statuses=[2])
assert all((SCRATCH / name).read_text() == text for name, text in INPUTS.items())

for command, other in ((EMIT, PLAN), (PLAN, EMIT)):
    mine = write("mine", "echo by hand\n")
    run(*command, "-o", mine, statuses=[2])
    assert mine.read_text() == "echo by hand\n"
    run(*command, "-o", mine, "--force")
    run(*command, "-o", mine)
    run(*other, "-o", mine, statuses=[2])
    run(*command, "-o", write("empty", ""))

# A script is no more readable than any of its sources, whether it is new or not.
for source, mode, expected in (
    ("job.sh", 0o644, 0o755),
    ("env.sh", 0o640, 0o750),
    ("job.sh", 0o600, 0o700),
):
    os.chmod(source, mode)
    for name in ("launch.sh", f"new-{mode}.sh"):
        run(*EMIT, "-o", name)
        assert os.stat(name).st_mode & 0o777 == expected, (name, oct(mode))
os.mkdir("private", 0o700)
write("private/job.sh", "torchrun --standalone --nproc-per-node 2 t.py\n")
run("meshc", "emit", "private/job.sh", "-o", "public.sh")
assert os.stat("public.sh").st_mode & 0o777 == 0o700

# A file that a line of the set-up names is one that the job reads.
launch = 'launch = { command = ["python", "t.py"], setup = [". ./env.sh; true"] }'
write("setup.toml", f"cluster = {{ nodes = 1, gpus_per_node = 2 }}\nmesh.tp = 2\n{launch}\n")
run("meshc", "emit", "setup.toml", "--force", "-o", "env.sh", statuses=[2])

BROKEN = "torchrun --standalone --nproc-per-node 2 t.py \\ \n  --lr 1\n"
MENDED = BROKEN.replace("\\ \n", "\\\n")
os.mkdir("fix")
locked, linked, given = (write(f"fix/{name}.sh", BROKEN) for name in ("locked", "linked", "given"))
locked.chmod(0o444)
os.link(linked, "fix/twin.sh")
if os.geteuid() == 0:
    os.chown(given, 4321, 4321)
owner = given.stat().st_uid, given.stat().st_gid
assert "fix/locked.sh:1:" in run("meshc", "check", "fix", "--fix", statuses=[1])
assert [path.read_text() for path in (locked, linked, given)] == [BROKEN, MENDED, MENDED]
assert linked.samefile("fix/twin.sh")
assert (given.stat().st_uid, given.stat().st_gid) == owner
