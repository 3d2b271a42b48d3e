# Past each limit of docs/limits.md, meshc says so, under a cap on memory and time.
# RUN: %python %s

import os
import re

from capped import expect, said
from harness import SCRATCH, run, write

LAUNCH = "torchrun --nproc-per-node=2 train.py\n"
CLUSTER = "cluster = { nodes = 2, gpus_per_node = 8 }\n"
YAML_JOB = "mesh: {tp: 2}\ncluster: {nodes: 1}\n"
ENTRY = "import torch.distributed as dist\ndist.init_process_group()\n"


def many(count, pattern):
    return "".join(pattern.format(n=n, next=n + 1) for n in range(count))


def not_read(limit, name, text):
    printed = said(name, text)
    pattern = f"warning: meshc did not read the whole job: .*{limit}.* \\[not-read\\]"
    assert re.search(pattern, printed), (limit, text[:200], printed[:1500])


not_read("4 MiB", "job.toml", CLUSTER + "#" * (4 << 20))
not_read("4 MiB", "job.sh", "#" * (4 << 20) + "\n" + LAUNCH)
expect("1 file skipped; no findings", "data.json", "[" + "1," * (4 << 20))
expect("1 file skipped; no findings", "installer.sh", "#!/bin/sh\nexit\n" + "\0" * (4 << 20))
(SCRATCH / "links").mkdir()
for name in ("job.sbatch", "data.json"):
    (SCRATCH / "links" / name).symlink_to("/no/such/file")
walked = run("meshc", "check", SCRATCH / "links", statuses=[1])
assert walked.count("[not-read]") == 1 and "job.sbatch:1:1: warning" in walked, walked

# A blend of 10,000 shards is read to its end, however the script builds it.
SHARD = "0.1 /lustre/project/pretraining/data/tokenized/common-crawl/shard_${i}_text_document"
MEGATRON = (
    "torchrun --standalone --nproc-per-node 8 pretrain_gpt.py --tensor-model-parallel-size 1 "
    "--micro-batch-size 1 --global-batch-size 101 --data-path "
)
EACH = "for i in $(seq 10000); do {}; done\n"
for building, use in [
    (EACH.format(f'D="$D {SHARD}"'), "$D"),
    (EACH.format(f'export D="${{D}} {SHARD}"'), "$D"),
    (EACH.format(f'D="${{D:+$D }}{SHARD}"'), "$D"),
    ('if [ -z "$D" ]; then ' + EACH.format(f'D="$D {SHARD}"') + "fi\n", "$D"),
    (EACH.format(f'D+=" {SHARD}"'), "$D"),
    ("D=()\n" + EACH.format(f"D+=({SHARD})"), '"${D[@]}"'),
    ("D=()\n" + EACH.format(f'D=("${{D[@]}}" {SHARD})'), '"${D[@]}"'),
    ("unset D\nD=(${MORE:+1})\n" + EACH.format(f'D=("${{D[@]}}" {SHARD})'), '"${D[@]}"'),
    (EACH.format(f"echo {SHARD} >>blend"), "$(cat blend)"),
    (many(10000, 'D="$D 0.1 /data/shard_{n}_text_document"\n'), "$D"),
    ('D="' + many(10000, SHARD.replace("${i}", "{n}") + " \\\n") + '"\n', "$D"),
]:
    printed = said("job.sh", f'D=\n{building}CMD="{MEGATRON}{use}"\nbash -c "$CMD"\n')
    assert "[batch-divisibility]" in printed and "not-read" not in printed, (building[:99], printed)

# A sourced file that is too large may hold any setting, but data is merely unknown.
write("huge.env", "#" * (5 << 20))
for line, stops in [
    ("source huge.env", True),
    ("bash huge.env", True),
    ("D=$(cat huge.env)", False),
]:
    assert ("[not-read]" in said("job.sh", f"{line}\n{MEGATRON}x\n")) == stops, line

# Configs.
(SCRATCH / "large").mkdir()
PADDING = '"padding": "' + "x" * (1 << 18) + '"}'
data = write("large/data.json", "{" + PADDING)
write("large/ds.json", '{"train_batch_size": 8, "zero_optimization": {"stage": 4}, ' + PADDING)
walked = run("meshc", "check", "--verbose", data.parent, statuses=(1,))
assert walked.count("looks like data") == 1 and "ds.json:1:" in walked, walked
assert "not a training config" in run("meshc", "check", "--verbose", data)
# A smaller file is taken for data only if it is mostly numbers.
(SCRATCH / "curves").mkdir()
NUMBERS = '"losses": {' + many(500, '"{n}": 10.{next}, ') + '"last": 0}}'
write("curves/losses.json", "{" + NUMBERS)
write("curves/words.json", "{" + many(500, '"word{n}": "another", ') + '"last": 0}')
write("curves/ds.json", '{"train_batch_size": 8, "zero_optimization": {"stage": 4}, ' + NUMBERS)
walked = run("meshc", "check", "--verbose", SCRATCH / "curves", statuses=(1,))
assert re.findall(r"(\w+)\.json.*looks like data", walked) == ["losses"], walked
assert "ds.json:1:" in walked, walked
expect("deep", "ds.json", '{"train_batch_size": 8, "zero_optimization": ' + "[" * 100000)
expect("deep", "job.yaml", YAML_JOB + "model: " + "[" * 100000)
expect("deep", "job.yaml", YAML_JOB + "model:\n" + "- " * 100000)
expect("depth", "job.toml", CLUSTER + "[mesh]\ntp = " + "[" * 100000)
expect("200 parts", "job.toml", CLUSTER + "[mesh]\n" + "a." * 100000 + "a = 1")
expect(
    "alias", "job.yaml", YAML_JOB + "a0: &a0 [x]\n" + many(99, "a{next}: &a{next} [*a{n}, *a{n}]\n")
)
expect(
    "merge",
    "job.yaml",
    YAML_JOB + "a0: &a0 {}\n" + many(3000, "a{next}: &a{next} {{<<: *a{n}, k{n}: }}\n"),
)
expect(
    "more than 100 keys are unknown", "job.toml", CLUSTER + "[mesh]\n" + many(50000, "key{n} = 1\n")
)

# Scripts.
for script, limit in {
    "while true; do :; done": "more than 500000 steps",
    "f() { f; }; f": "calls nest more than 32 deep",
    "source job.sh": "calls nest more than 32 deep",
    "bash job.sh": "calls nest more than 32 deep",
    "C='eval $C'; eval $C": "calls nest more than 32 deep",
    "f() { if a; then f; else f; fi; }; f": "calls nest more than 32 deep",
    "A=x; while :; do A=$A$A$A$A; done": "more than 256 MiB",
    "A=" + "x" * 3000000 + "; A=$A$A": "a value grows past",
    "A=(x); while :; do A+=(${A[@]}); done": "more than 256 MiB",
    "A=x; for i in {1..20}; do A=$A$A; done; while :; do (A+=x); done": "more than 256 MiB",
    "while :; do cd deeper; done": "more than 256 MiB",
    "for i in {1..99999999999}; do :; done": "more than 256 MiB",
    "echo " + "{a,b}" * 60: "more than 256 MiB",
    "a\n" * 1000000: "more than 200000 words",
    "echo " + "{,}" * 5000: "more than 200 deep",
    "a && " * 20000 + "b": "more than 200 deep",
    "for i in {1..1100}; do torchrun --nproc-per-node=$i train.py; done": "1024",
    "torchrun --nproc-per-node 8 pretrain_gpt.py --tensor-model-parallel-size 2 "
    + many(5000, "--flag{n} "): "2000",
}.items():
    not_read(limit, "job.sh", script + "\n" + LAUNCH)

# A sweep that has too many launches is checked for any values of its variables.
SWEEP = "for lr in {1..40}; do for n in {1..40}; do\n" + MEGATRON + "x --lr $lr\ndone; done\n"
printed = said("job.sh", SWEEP)
assert "[batch-divisibility]" in printed and "not-read" not in printed, printed
assert "partly" not in said("job.sh", SWEEP.replace("101", "64"))
printed = said("job.sh", SWEEP.replace("101", "$((8 * n))"))
assert "partly" in printed and "varies in a sweep" in printed, printed
expect("[batch-divisibility]", "job.sh", SWEEP.replace("101", "$((lr == 40 ? 20 : 64))"))
# A smaller one is followed to its last launch, after a large one too.
SMALL = "for size in 8 16 20; do " + MEGATRON.replace("101", "$size") + "x; done\n"
expect("[batch-divisibility]", "job.sh", SWEEP.replace("101", "64") + SMALL)

for opener in ("(", "$(", "${a:-", "{ ", "if ", '"$('):
    not_read("more than 200 deep", "job.sh", LAUNCH + opener * 20000)
for script in (
    "X=$((" + "(" * 20000 + "1" + ")" * 20000 + "))",
    "X=$((" + "~" * 100000 + "1))",
    "echo " + "{" * 100000,
    "env " * 20000 + LAUNCH,
    "[[ a =~ ((((a{200}){200}){200}){200}) ]]",
    "echo a | sed -E 's/(((a{200}){200}){200}){200}/b/'",
    "[[ " + "a" * 200 + " == " + "*a" * 50 + "b ]]",
):
    expect("no findings", "job.sh", script + "\n" + LAUNCH)

# A test costs the same however many variables there are.
BRANCHES = many(3000, "A{n}=\n") + "for i in {1..20000}; do [ $UNSET = $i ] && X=1; done\n"
expect("no findings", "job.sh", BRANCHES + LAUNCH)

RETURNS = "f() {\n" + many(5000, "[ -f x ] && return; A{n}=1\n") + "}; f\n"
expect("more than 256 MiB", "job.sh", RETURNS + LAUNCH)

READS = 'echo a > f; while read -r L || [ -n "$L" ]; do X=$L; done < f\n'
expect("no findings", "job.sh", READS + LAUNCH)

expect("more than 1000 findings", "job.sh", LAUNCH + many(1500, "ls\n--flag{n}\n"))
CROWDED = many(9000, "A{n}=\n") + "A=1 :\n" * 20000 + LAUNCH
expect("more than 256 MiB", "job.sh", CROWDED, "emit", "--nodes=1")
THROUGH_VARIABLES = many(1900, "F{n}='--flag{n} 1'\n")
THROUGH_VARIABLES += "torchrun pretrain_gpt.py --tensor-model-parallel-size 1" + many(
    1900, " $F{n}"
)
expect("${F1899}", "job.sh", THROUGH_VARIABLES, "emit", "--nodes=1", "--gpus-per-node=8")
ALIKE = "A=1\n" + many(1900, "F{n}=$A\n") + "torchrun train.py" + many(1900, " --flag{n} $F{n}")
expect("--flag1899", "job.sh", ALIKE, "emit", "--nodes=1", "--gpus-per-node=8")

# Entry scripts.
not_read("tokens", "train.py", ENTRY + "x = 1\n" * 100000)
for opener in "(-":
    expect("not Python that meshc can parse", "train.py", ENTRY + "x = " + opener * 20000 + "1\n")
expect("no findings", "train.py", ENTRY + "x = a" + ".b" * 20000)
not_read("too much", "train.py", ENTRY + "def f(a=f()): pass\nf()\n")
TREE = many(60, "def f{n}():\n f{next}()\n f{next}()\n")
expect("no findings", "train.py", ENTRY + TREE + "f0()\n")
expect(
    "train.py", "train.py", ENTRY + many(90, "x{next} = x{n} + x{n}\n") + "dist.all_reduce(x90)\n"
)

# Hosts and ranks.
for hosts, limit in {"n[0-99999999]": "1048576", "n" + "[0-1]" * 9: "8", "n" * 300: "255"}.items():
    expect(limit, "job.toml", f'mesh.tp = 1\ncluster.hosts = "{hosts}"\n')
HUGE = "cluster = { nodes = 200000000, gpus_per_node = 8 }\nmesh.tp = 16\n"
expect("each tensor-parallel group spans 2 nodes", "job.toml", HUGE)
expect("4194304", "job.toml", HUGE, "show", "--groups")
expect("65536", "job.toml", HUGE, "show", "--format=html")
expect("2147483647", "job.toml", CLUSTER + "mesh.tp = 9223372036854775807\n")
assert "4096" in said(
    "job.toml",
    CLUSTER + 'mesh.tp = 1\nmodel = { preset = "llama3-8b", layers = 2000000000 }\n',
    "estimate",
)

VAST = 'model = { preset = "mixtral-8x7b", layers = 512, experts = 5040 }\n'
VAST += "batch = { global = 1441440, sequence = 720720 }\nmesh.pp = 1\n"
expect(
    "more than 2000000 layouts",
    "job.toml",
    VAST,
    "plan",
    "--nodes=90090",
    "--gpus-per-node=8",
    "--gpu=H100",
)

# The files beside a job.
JOB = CLUSTER + "mesh.tp = 2\n"
os.truncate(write("known.json", "{}"), (64 << 20) + 1)
expect("64 MiB", "job.toml", JOB, "check", "--baseline=known.json")
for topology, limit in {
    many(5, "SwitchName=s{n} Nodes=n[1-1000000]\n"): "more than 4194304 hosts",
    many(17, "SwitchName=s{n} Switches=s{next}\n") + "SwitchName=s17 Nodes=a": "16 levels",
}.items():
    write("topology.conf", topology)
    expect(limit, "job.toml", JOB, "check", "--topology=topology.conf")
(SCRATCH / "step").mkdir()
LONG_STRING = b"X" + (65 << 20).to_bytes(4, "little") + bytes(65 << 20)
for pickled in (LONG_STRING, b"N" * (8 << 20)):
    write("step/.metadata", b"\x80\x02" + pickled + b".")
    expect("64 MiB and 8388608 opcodes", "job.toml", JOB, "check", "--checkpoint=step")

# A command in quotes is one word, however many it seems to have.
expect("no findings", "job.sh", '"scontrol show hostnames"\n' + LAUNCH)
