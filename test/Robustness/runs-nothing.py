# meshc runs nothing that it reads.
# RUN: %python %s

import json
import os
import shutil

from harness import SCRATCH, run, write

LAUNCH = "torchrun --nproc-per-node=2 train.py\n"
MESHC = shutil.which("meshc")


def report(text):
    write("job.sh", text)
    return json.loads(run(MESHC, "check", "job.sh", "--format=json", cwd=SCRATCH, statuses=(0, 1)))


def snapshot():
    return {path.name: path.read_bytes() for path in SCRATCH.iterdir()}


write("precious", "data")
write("sourced.sh", "touch from-source\n")
HARMFUL = """
rm precious; touch made; echo x > precious; sed -i s/d/x/ precious; mv precious gone
A=$(touch substituted) B=`touch quoted`
source ./sourced.sh; bash sourced.sh; eval "touch evaluated"
"""
write("job.sh", HARMFUL + LAUNCH)
before = snapshot()
assert report(HARMFUL + LAUNCH)["files"][0]["status"] == "partial"
assert snapshot() == before

# It could not if it tried: it calls nothing that starts a process.
# The sanitizers' own code does, to print a stack.
STARTERS = {"fork", "vfork", "system", "popen", "posix_spawn", "execv", "execve", "execvp"}
if "MESHC_SANITIZED" not in os.environ:
    linked = {line.split()[-1].split("@")[0] for line in run("llvm-nm", MESHC).splitlines()}
    assert "open" in linked or "open64" in linked, linked
    assert not linked & STARTERS
