# What a team needs to live with meshc: ignoring, suppressing, a baseline and an editor.
# RUN: %python %s %root

import json
import os
import pty
import subprocess
import sys

from harness import run
from repositories import git, repository

CLUSTER = "cluster = { nodes = 2, gpus_per_node = 8 }\n"
BAD = CLUSTER + "mesh.tp = 16\n"


def report(folder, *words, **options):
    output = run("meshc", "check", "--format=json", *words, cwd=folder, statuses=(0, 1), **options)
    return json.loads(output)


def found(folder, *words, **options):
    listed = report(folder, *words, **options)["diagnostics"]
    return [f"{d['file']} {d['severity']} {d['rule']}" for d in listed]


# A walk sees what git sees, in one order however many threads share it.
names = [f"{a}{b}{c}.toml" for a in ("", "a/", "a/out/", "b/c/") for b in "xy" for c in range(9)]
rules = {
    ".gitignore": "# note\nout/\n/x1.toml\n**/c/y[0-3].toml\nx2*\n",
    "a/.gitignore": "y*\n!y5*\n",
}
tree = repository("walk", dict.fromkeys(names, BAD) | rules)
visible = [n for n in git(tree, "ls-files", "-o", "--exclude-standard").split() if n in names]
assert 32 < len(visible) < len(names)
assert [f["path"] for f in report(tree)["files"]] == sorted(visible)
assert len({run("meshc", "check", cwd=tree, statuses=[1]) for _ in range(5)}) == 1
assert len(found(tree / "b")) == sum(name.startswith("b/") for name in visible)
assert found(tree, "x1.toml") == ["x1.toml warning tp-crosses-nodes"]

# A rule does not hide what git tracks, whether it lists the file or a folder above it.
forced = ["a/out/x0.toml", "x1.toml"]
git(tree, "add", "-f", *forced)
assert [f["path"] for f in report(tree)["files"]] == sorted(visible + forced)
assert "out/x0.toml warning tp-crosses-nodes" in found(tree / "a")
START = "deepspeed train.py --deepspeed zero.json --per_device_train_batch_size 1\n"
UNSTATED = {
    "jobs/a.sh": START.replace("\n", " --gradient_accumulation_steps 4\n"),
    "zero.json": '{"zero_optimization": {"stage": 2}}',
}
tree = repository("forced", UNSTATED | {".gitignore": "*.sh\n"})
assert found(tree, "zero.json") == []
git(tree, "add", "-f", "jobs")
elsewhere = os.environ | {"GIT_INDEX_FILE": str(tree / "another-index")}
assert found(tree, "zero.json", env=elsewhere) == ["zero.json warning batch-mismatch"]

# Nobody mends a retired job, unless they ask about it or a current job shares its fault.
tree = repository("retired", {"Old_runs/a/job.toml": BAD, "golden/job.toml": BAD})
WARNED = "golden/job.toml warning tp-crosses-nodes"
assert found(tree) == ["Old_runs/a/job.toml remark tp-crosses-nodes", WARNED]
for named in ("Old_runs", "Old_runs/a/job.toml"):
    assert found(tree, named) == ["Old_runs/a/job.toml warning tp-crosses-nodes"]
    assert "Old_runs/a/job.toml warning tp-crosses-nodes" in found(tree, ".", named)
(tree / "meshc.toml").write_text('rules = { tp-crosses-nodes = "warning" }\n')
assert found(tree) == ["Old_runs/a/job.toml warning tp-crosses-nodes", WARNED]
TYPO = '{"zero_optimization": {"stage": 2}, "gradient_cliping": 1.0}'
tree = repository("shared", {"archive/a.sh": START, "b.sh": START, "zero.json": TYPO})
assert [each for each in found(tree) if "unknown-key" in each] == ["zero.json warning unknown-key"]
tree = repository("unused", {name.replace("jobs", "old"): text for name, text in UNSTATED.items()})
assert found(tree) == ["zero.json remark batch-mismatch"]
(tree / "b.sh").write_text(UNSTATED["jobs/a.sh"])
assert found(tree) == ["zero.json warning batch-mismatch"]

# Comments.
IGNORE = "# meshc: ignore[tp-crosses-nodes] one fabric"
LAUNCH = "torchrun --nnodes 2 --nproc-per-node 8 --rdzv-backend c10d --rdzv-endpoint a:1 \\\n"
LAUNCH += "  pretrain_gpt.py \\\n  --tensor-model-parallel-size 16\n"
EXPORT = "export CUDA_DEVICE_MAX_CONNECTIONS=1\n"
stale = ["remark unused-suppression"]
for name, text, expected in [
    ("a.toml", f"{CLUSTER}mesh.tp = 16  {IGNORE}\n", []),
    ("a.toml", f"{CLUSTER}{IGNORE}\n\nmesh.tp = 16\n", []),
    ("a.toml", "# meshc: ignore-file[world-size, tp-crosses-nodes]\n" + BAD, stale),
    ("a.toml", f"{CLUSTER}mesh.tp = 8  {IGNORE}\n", stale),
    ("a.toml", f"{BAD}mesh.pp = 1  {IGNORE}\n", ["warning tp-crosses-nodes", *stale]),
    ("a.toml", f"{CLUSTER}mesh.tp = 8  # meshc: ignore[tp-crosses-node]\n", stale),
    ("a.toml", f"batch.micro = 1\nmesh.tp = 16  {IGNORE}\n", []),
    ("a.toml", f"{CLUSTER}# mesh.pp = 2  {IGNORE}\nmesh.tp = 16\n", ["warning tp-crosses-nodes"]),
    ("a.toml", f"{CLUSTER}mesh.tp = 8  # meshc: ignore\n", stale),
    ("a.sh", f"{EXPORT}echo ' {IGNORE}'; {LAUNCH}", ["warning tp-crosses-nodes"]),
    ("a.sh", f"{EXPORT}{IGNORE}\ntr -d '\"'\n{LAUNCH}", [*stale, "warning tp-crosses-nodes"]),
    ("a.sh", f"{EXPORT}{IGNORE}\nbash -c '\necho\n{LAUNCH}'\n", []),
    ("a.sh", f"{EXPORT}{IGNORE}\n{LAUNCH}", []),
]:
    (tree / name).write_text(text)
    assert found(tree, name) == [f"{name} {finding}" for finding in expected], text

# meshc.toml.
settings = """exclude = ["old/"]
cluster = { nodes = 2, gpus_per_node = 8 }
rules = { tp-crosses-nodes = "error" }
[[overrides]]
files = ["lab/*.toml"]
rules = { tp-crosses-nodes = "off" }
[[overrides]]
files = ["wide.toml"]
cluster = { fast_domain = 16 }
"""
jobs = dict.fromkeys(["a.toml", "old/x/a.toml", "lab/a.toml", "sub/wide.toml"], BAD)
tree = repository("settings", jobs | {"meshc.toml": settings})
assert found(tree) == ["a.toml error tp-crosses-nodes"]
assert report(tree / "old", "x/a.toml")["files"][0]["reason"] == "meshc.toml excludes it"
(tree / "meshc.toml").write_text('rules = { tp-crosses-node = "off" }\n')
assert "meshc.toml error unknown-key" in found(tree, "a.toml")

misspelt = subprocess.run(
    ["meshc", "init", "--gpu", "H10O"], cwd=repository("typo", {}), capture_output=True, check=True
)
assert b'does not know the GPU "H10O"' in misspelt.stderr

# What `init` writes is valid, with every example switched on.
tree = repository("started", {"a.toml": BAD})
run("meshc", "init", "--gpu", 'a "b"', "--framework", "megatron@0.12", cwd=tree)
run("meshc", "init", cwd=tree, statuses=[2])
run("meshc", "check", "--write-baseline", cwd=tree, statuses=[2])
written = (tree / "meshc.toml").read_text()
assert 'megatron = "0.12"' in written
(tree / "meshc.toml").write_text(
    "\n".join(
        line.removeprefix("# ") if "=" in line or "[[" in line else line
        for line in written.splitlines()
    )
)
run("meshc", "check", cwd=tree, statuses=[2])
run("meshc", "check", "--write-baseline", cwd=tree)
assert "no new findings, 1 in the baseline" in run("meshc", "check", cwd=tree)

# An editor's buffer stands in for the file, even in the job of a script that names it.
script = "torchrun --standalone --nproc-per-node 8 t.py --deepspeed_config ds.json\n"
tree = repository("editor", {"run.sh": script, "ds.json": '{"train_batch_size": 8}'})
assert found(tree, "-", input=BAD) == ["<stdin> warning tp-crosses-nodes"]
assert found(tree, "--stdin-filename", "ds.json", input='{"train_batch_size": 12}') == [
    "ds.json error batch-divisibility"
]

# A new job is new, even if its fault is in a file that a known job shares.
(tree / "ds.json").write_text('{"train_batch_size": 12}')
run("meshc", "check", "--baseline=known", "--write-baseline", cwd=tree)
(tree / "new.sh").write_text(script)
assert found(tree, "--baseline=known") == ["ds.json error batch-divisibility"]
(tree / "meshc.toml").write_text('exclude = ["*.sh"]')
assert found(tree, "ds.json") == []

# A changed fragment is checked as the script that sources it uses it.
main = EXPORT + "source env.sh\n" + LAUNCH.replace("size 16", "size $TP")
tree = repository("sourced", {"main.sh": main, "env.sh": "TP=16\n"})
assert found(tree, "env.sh") == ["env.sh warning tp-crosses-nodes"]
tree = repository("bare", {"main.sh": main.replace("env.sh", "vars"), "vars": "#!/bin/sh\nTP=16\n"})
assert found(tree, "vars") == ["vars warning tp-crosses-nodes"]


def on_terminal(**variables):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"} | variables
    subprocess.run(["meshc", "check", "-"], input=BAD.encode(), stdout=theirs, env=env)
    os.close(theirs)
    return os.read(ours, 4096)


assert b"\x1b[" in on_terminal() and b"\x1b" not in on_terminal(NO_COLOR="1")
assert "\x1b" not in run("meshc", "check", "-", input=BAD, statuses=[1])


def completions(*words):
    call = 'source "$0"; COMP_WORDS=(meshc "$@"); COMP_CWORD=$#; _meshc; echo "${COMPREPLY[@]}"'
    return run("bash", "-c", call, f"{sys.argv[1]}/tools/package/completion.bash", *words).split()


assert completions("e") == ["emit", "estimate", "explain"]
assert completions("check", "--fi") == ["--fix"]
assert completions("check", "--format", "s") == ["sarif"]
assert completions("diff", "--format", "m") == ["markdown"]
assert completions("explain", "tp-") == ["tp-crosses-nodes"]
for command in completions(""):
    text = run("meshc", command, "--help")
    assert f"EXAMPLE: meshc {command} " in text and "--color" not in text and "-list" not in text
