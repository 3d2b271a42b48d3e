# meshc reads its own scripts as the jobs that they came from.
# RUN: %python %s

import itertools

from harness import SCRATCH, check, run, show, toml, write
from stand_ins import SHELL_LAUNCHERS

SCRIPT = SCRATCH / "launch.sh"
write("titan.toml", 'model = { name = "llama3", flavor = "8B" }\ntraining.steps = 1\n')
write("tree.conf", "SwitchName=a Nodes=n[9,11]\nSwitchName=b Nodes=n[8,10]\n")


def places(path, *options):
    job = show(path, *options)
    ranks = (f"--rank={rank}" for rank in range(0, job["world_size"], job["world_size"] // 9 + 1))
    return job["world_size"], [
        (rank["node"], rank["host"], rank["local_rank"])
        for rank in show(path, *options, *ranks)["ranks"]
    ]


def round_trip(job, launcher, *options):
    run("meshc", "emit", job, "--launcher", launcher, "-o", SCRIPT, *options)
    assert not check(SCRIPT), (launcher, job.read_text(), check(SCRIPT))
    assert places(SCRIPT) == places(job, *options), (launcher, job.read_text())


def native(cluster, **launch):
    launch["command"] = ["python", "train.py"]
    return write("job.toml", toml({"cluster": cluster, "mesh": {"tp": 2}, "launch": launch}))


for launcher, cluster in itertools.product(
    SHELL_LAUNCHERS,
    [
        {"nodes": 1},
        {"nodes": 4},
        {"hosts": "solo"},
        {"hosts": "n10,n8,n11,n9"},
        {"hosts": "gpu[001-256]-ib,spare[08-101]"},
        {"nodes": 4, "topology": "tree.conf"},
        {"hosts": "n[8-11]", "topology": "tree.conf"},
    ],
):
    round_trip(native({"gpus_per_node": 2, **cluster}), launcher)

for launcher in SHELL_LAUNCHERS:
    round_trip(native({"nodes": 2, "gpus_per_node": 8}, image="a.sif"), launcher)
    round_trip(SCRATCH / "titan.toml", launcher, "--nodes=2", "--gpus-per-node=8")
    assert show(SCRIPT)["framework"] == "torchtitan"

for launcher in ("openmpi", "mpich"):
    round_trip(native({"hosts": "b:4,a:2"}), launcher)
