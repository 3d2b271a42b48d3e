# Runs emitted scripts under real Slurm and Open MPI on four simulated hosts, and
# compares what each rank sees with `meshc show`.
# REQUIRES: cluster
# RUN: %python %s

import json
import os
import sys
import tempfile
from pathlib import Path

from awkward import WORDS
from harness import SCRATCH, run, show, toml, write

TESTCLUSTER = Path(__file__).with_name("testcluster")
# Neither in numeric nor in text order.
SHUFFLED = "node10,node8,node11,node9"
WORLD = 8
PROBE = write(
    "probe.py",
    """
import json, os, socket, sys, time
rank = os.environ["RANK"]
if "FAILING_RANK" in os.environ:
    sys.exit(7) if rank == os.environ["FAILING_RANK"] else time.sleep(600)
with open(f"rank.{rank}", "w") as report:
    json.dump([socket.gethostname(), sys.argv[1:], dict(os.environ)], report)
time.sleep(0.3)  # Open MPI 5 can hang when ranks exit at once.
""",
)

os.environ.update(
    TESTCLUSTER_DIR=tempfile.mkdtemp(dir="/tmp"),
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
)


def on_cluster(*command, **options):
    return run(TESTCLUSTER, "run", *command, cwd=SCRATCH, **options)


def emit(launcher, hosts, **env):
    launch = {
        "command": [sys.executable, str(PROBE), *WORDS],
        "setup": ["export FROM_SETUP=yes"],
        "env": {"NCCL_IB_HCA": "mlx5_0,mlx5_1", "AWKWARD": "|".join(WORDS), **env},
        "slurm": {"job-name": "a #1 \"b\" 'c' \\d", "cpus-per-task": 2},
    }
    cluster = {"nodes": 4, "gpus_per_node": 2, "hosts": hosts}
    job = write(
        "job.toml", toml({"cluster": cluster, "mesh": {"pp": 2, "tp": 2}, "launch": launch})
    )
    run("meshc", "emit", job, "--launcher", launcher, "-o", SCRATCH / "launch.sh")
    return job, launch


def check_ranks(launcher, hosts, *start):
    print(launcher, hosts, *start, flush=True)
    job, launch = emit(launcher, hosts)
    on_cluster(*start, "launch.sh")
    options = [f"--rank={rank}" for rank in range(WORLD)]
    ranks = show(job, "--hosts", hosts or "node[8-11]", *options)["ranks"]
    for rank in ranks:
        report = SCRATCH / f"rank.{rank['rank']}"
        host, arguments, seen = json.loads(report.read_text())
        report.unlink()
        wanted = {
            "LOCAL_RANK": str(rank["local_rank"]),
            "WORLD_SIZE": str(WORLD),
            "LOCAL_WORLD_SIZE": "2",
            "MASTER_ADDR": ranks[0]["host"],
            "MASTER_PORT": "29500",
            "NCCL_DEBUG": "WARN",
            "FROM_SETUP": "yes",
            **launch["env"],
        }
        if "sbatch" in start:
            wanted |= {"CUDA_VISIBLE_DEVICES": "0,1", "SLURM_JOB_NAME": launch["slurm"]["job-name"]}
        assert host == rank["host"], (rank, host)
        assert arguments == WORDS, arguments
        assert {name: seen.get(name) for name in wanted} == wanted, (rank, seen)
    assert not (SCRATCH / "owned").exists()


def check_failure(launcher, *start):
    emit(launcher, SHUFFLED, FAILING_RANK="5")
    on_cluster(*start, "launch.sh", statuses=range(1, 256))


SBATCH = ["sbatch", "--wait"]
round_robin = write("round-robin", "node8\nnode9\nnode10\nnode11\n" * 2)

run(TESTCLUSTER, "up", 4, 2)
try:
    check_ranks("srun", None, *SBATCH)
    check_ranks("srun", SHUFFLED, *SBATCH, "--export=NONE")
    hostile = f"--export=ALL,SLURM_DISTRIBUTION=cyclic,SLURM_HOSTFILE={round_robin}"
    check_ranks("srun", None, *SBATCH, hostile)
    check_failure("srun", *SBATCH)

    check_ranks("openmpi", SHUFFLED, "bash")
    # Open MPI 4 would put the launching host first.
    check_ranks(
        "openmpi",
        SHUFFLED,
        "ssh",
        "node9",
        f"cd {SCRATCH} &&",
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 bash",
    )
    check_ranks("openmpi", None, *SBATCH)
    check_ranks("openmpi", SHUFFLED, *SBATCH)
    check_failure("openmpi", "bash")

    # An allocation of the wrong size stops the script before any rank starts.
    emit("srun", None)
    on_cluster(*SBATCH, "--nodes=3", "--output=short.log", "launch.sh", statuses=[1])
    assert "the mesh needs 4 hosts, but this job has 3" in (SCRATCH / "short.log").read_text()
finally:
    run(TESTCLUSTER, "down")
