# meshc runs nothing that it reads, and no script keeps it busy.
# RUN: %python %s

import json
import resource
import shutil

from harness import SCRATCH, run, write

LAUNCH = "torchrun --nproc-per-node=2 train.py\n"
MESHC = shutil.which("meshc")


def report(text, **options):
    write("job.sh", text)
    return json.loads(
        run(MESHC, "check", "job.sh", "--format=json", cwd=SCRATCH, statuses=(0, 1), **options)
    )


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
linked = {line.split()[-1].split("@")[0] for line in run("llvm-nm", MESHC).splitlines()}
assert "open" in linked or "open64" in linked, linked
assert not linked & {
    "fork",
    "vfork",
    "system",
    "popen",
    "posix_spawn",
    "execv",
    "execve",
    "execvp",
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


for script, limit in {
    "while true; do :; done": "more than 50000 steps",
    "f() { f; }; f": "calls nest more than 32 deep",
    "source job.sh": "calls nest more than 32 deep",
    "bash job.sh": "calls nest more than 32 deep",
    "C='eval $C'; eval $C": "calls nest more than 32 deep",
    "A=x; while :; do A=$A$A; done": "a value grows past",
    "A=(x); while :; do A+=(${A[@]}); done": "a value grows past",
    "for i in {1..99999999999}; do :; done": "the expansions add up to more than",
    "f() { if a; then f; else f; fi; }; f": "calls nest more than 32 deep",
}.items():
    reason = report(script + "\n" + LAUNCH, preexec_fn=cap_memory)["files"][0]["reason"]
    assert "meshc stopped" in reason and limit in reason, (script, reason)

for opener in ("(", "$(", "${a:-", "{ ", "if ", '"$('):
    (finding,) = report(LAUNCH + opener * 20000)["diagnostics"]
    assert "nest more than 100 deep" in finding["message"], (opener, finding)
assert not report("X=$((" + "(" * 20000 + "1" + ")" * 20000 + "))\n" + LAUNCH)["diagnostics"]
