# A full disk or a closed pipe gives status 2, and damages no file.
# RUN: %python %s

import os
import resource
import signal
import subprocess

from harness import SCRATCH, run, write

os.chdir(SCRATCH)
write(
    "job.toml",
    'cluster = { nodes = 2, gpus_per_node = 8, gpu = "H100" }\nmesh.tp = 8\n'
    'batch = { global = 16, micro = 1, sequence = 2048 }\nmodel.preset = "llama3-8b"\n'
    'launch.command = ["train"]\n',
)
write("fixable.sh", "torchrun --nproc-per-node 8 train.py \\ \n  --steps 1\n")
write("old", "what was there\n")
os.link(write("linked", "two names"), "twin")
write("known.json", '{"version": 1, "findings": []}\n')

reader, closed = os.pipe()
os.close(reader)
for output in (closed, os.open("/dev/full", os.O_WRONLY)):
    for command in ("check", "show", "emit", "estimate", "plan", "--help", "--version"):
        done = subprocess.run(["meshc", command, "job.toml"], stdout=output, stderr=subprocess.PIPE)
        assert done.returncode == 2, (command, done)


def fill_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))


def snapshot():
    return {path.name: path.read_bytes() for path in SCRATCH.iterdir()}


WRITERS = [
    "emit job.toml -o old --force",
    "emit job.toml -o new",
    "plan job.toml -o old --force",
    "emit job.toml -o linked --force",
    "check fixable.sh --baseline known.json --write-baseline",
    "check fixable.sh --fix",
    "init",
]
for words in WRITERS:
    before = snapshot()
    run("meshc", *words.split(), statuses=[2], preexec_fn=fill_disk)
    assert snapshot() == before, words
    run("meshc", *words.split())
    assert snapshot() != before, words
