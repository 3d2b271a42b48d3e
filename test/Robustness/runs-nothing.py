# meshc runs nothing that it reads.
# RUN: %python %s

import json
import os
import re
import shutil
from pathlib import Path

from changes import Change, megatron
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

# Only the library that asks git could if it tried: no other calls anything that starts a process.
STARTER = re.compile(r"(v?fork|clone|system|popen|posix_spawn|f?exec[lv])\w*|llvm::sys::Execute.*")
libraries = list((Path(MESHC).parent.parent / "lib").glob("*/libmeshc*.a"))
starting = {
    library.name
    for library in libraries
    for name in run("llvm-nm", "--undefined-only", "--demangle", "-j", library).splitlines()
    if STARTER.fullmatch(name)
}
assert len(libraries) > 1 and starting == {"libmeshcGit.a"}, starting

# `diff` starts git, to read objects. Each program here logs its call.
LOG, PROGRAMS = SCRATCH / "log", SCRATCH / "programs"
PROGRAMS.mkdir()
for name in ["git", "sh", "bash", "env", "rm", "touch", "sed", "mv", "srun", "torchrun"]:
    real = f'exec {shutil.which("git")} "$@"' if name == "git" else ""
    write(f"programs/{name}", f'#!/bin/sh\necho {name} "$*" >> {LOG}\n{real}\n').chmod(0o755)
change = Change({"job.sh": megatron(before=HARMFUL)})
change.edit({"job.sh": megatron(tp=4, before=HARMFUL)})


def started_by(*words):
    LOG.write_text("")
    environment = os.environ | {"PATH": str(PROGRAMS)}
    assert run(MESHC, *words, cwd=change.folder, env=environment, statuses=(0, 1))
    return [line.split() for line in LOG.read_text().splitlines()]


for command in ("check", "show", "estimate", "plan"):
    assert started_by(command, "job.sh") == [], command
READING = {"rev-parse", "ls-tree", "ls-files", "cat-file"}
calls = started_by("diff")
assert calls and all(words[0] == "git" and READING & set(words) for words in calls), calls

# Another command asks git only if a rule ignores something. git runs no helper.
assert started_by("check", ".") == []
change.edit({".gitignore": "out\n*.json\n", "out/a.sh": LAUNCH, "b.json": "{}"})
change.git("config", "core.fsmonitor", str(PROGRAMS / "touch"))
calls = started_by("check", ".")
assert calls and all(words[0] == "git" and "ls-files" in words for words in calls), calls
