# RUN: %python %s

import subprocess

from harness import show, write

JOB = write("job.toml", "cluster.gpus_per_node = 1\nmesh.tp = 1\n")

for text, expected in {
    "n[8-11]": "n8 n9 n10 n11",
    "n[08-10]": "n08 n09 n10",
    "n[8-010]": "n8 n9 n10",
    "r[1-2]n[1-2]": "r1n1 r1n2 r2n1 r2n2",
    "n[3,1-2],a b": "n3 n1 n2 a b",
    "n[1-2]-ib.example": "n1-ib.example n2-ib.example",
}.items():
    hosts = expected.split()
    job = show(JOB, "--hosts", text, *(f"--rank={rank}" for rank in range(len(hosts))))
    assert job["nodes"] == len(hosts) and [r["host"] for r in job["ranks"]] == hosts, text

for text, reason in {
    "n[3-1]": "not a range",
    "n[a-c]": "not a range",
    "n[]": "not a range",
    "n[1-2": "never closed",
    "n[1-2],n2": "names n2 twice",
    "n[1-3,3]": "names n3 twice",
    "n[1-9999]x[1-9999]": "more than 1048576 hosts",
    "a;rm": "not a host name",
    "-oProxyCommand": "not a host name",
    ",": "names no host",
}.items():
    done = subprocess.run(["meshc", "show", JOB, f"--hosts={text}"], capture_output=True, text=True)
    assert done.returncode == 2 and reason in done.stderr, (text, done.stderr)

# A host file is read whole, or else refused.
FILLED = write("filled.toml", "mesh.tp = 1\nbatch.micro = 1\n")
for text, ranks in {"a slots = 4 binding=x\nb max_slots=4\n": 8, "a cpu=2\nb:2\n": 4}.items():
    assert show(FILLED, "--hostfile", write("hosts", text))["world_size"] == ranks, text
for text, reason in {
    "fd00::1 slots=8\nfd00::2 slots=8\n": "IPv6",
    "a\nb c\n": "line 2: 'c' is not a setting",
    "a slots=8 b slots=8\n": "one host on each line",
    "a 8\n": "'8' is not a setting",
}.items():
    command = ["meshc", "show", JOB, "--hostfile", write("hosts", text)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and reason in done.stderr, (text, done.stderr)
