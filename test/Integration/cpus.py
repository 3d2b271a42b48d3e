# The CPUs that each rank may run on, under Slurm's task/affinity and every launcher.
# REQUIRES: cluster
# RUN: %python %s

import os
import sys

from cluster import SBATCH, SHUFFLED, TOOLS, cluster, emit, on_cluster, on_host, reports
from harness import SCRATCH, run, write

# Each host claims two of this machine's CPUs, so that Slurm's masks are real ones.
FIRST, SECOND = 0, 1
assert {FIRST, SECOND} <= os.sched_getaffinity(0)
os.sched_setaffinity(0, {FIRST, SECOND})
OPEN_MPI_5 = [f"export PATH={TOOLS}:$PATH"]
ALL = "--hosts=node[8-11]"


def cpus(job, *options):
    """Of the first host's ranks. The other hosts must agree."""
    found = [seen["CPUS"] for _, seen in reports(job, *options)]
    assert found == found[:2] * (len(found) // 2), found
    return found[:2]


with cluster(cpus=2, conf="TaskPlugin=task/affinity"):
    for launcher, setup in [
        *((name, []) for name in ("slurm", "srun", "openmpi", "mpich")),
        ("openmpi", OPEN_MPI_5),
    ]:
        for hosts, share in [(None, []), (SHUFFLED, ["--cpus-per-gpu=1"])]:
            print(launcher, setup, hosts, share, flush=True)
            job = emit(launcher, hosts, *share, setup=setup, slurm={"time": 9})
            on_cluster(*SBATCH, "launch.sh")
            assert cpus(job, *[ALL] * (not hosts)) == [[FIRST], [SECOND]]
        job = emit(launcher, None, "--no-bind", setup=setup)
        on_cluster(*SBATCH, "launch.sh")
        assert cpus(job, ALL) == [[FIRST, SECOND]] * 2

    job = emit("torchrun", cluster={"hosts": "node9", "gpus_per_node": 2}, mesh={"tp": 2})
    on_cluster(*on_host("node9", "bash launch.sh"))
    assert cpus(job) == [[FIRST], [SECOND]]

    # The masks of a script's own tasks reach the ranks under torchrun.
    old = write(
        "old.sbatch",
        f"""#!/bin/bash
#SBATCH --nodes=4 --ntasks-per-node=2 --gpus-per-node=2 --cpus-per-task=1
srun --cpu-bind=mask_cpu:2,1 bash -c 'RANK=$SLURM_PROCID {sys.executable} probe.py'
""",
    )
    run("meshc", "emit", old, "--launcher=slurm", "-o", SCRATCH / "launch.sh")
    on_cluster(*SBATCH, "launch.sh")
    assert cpus(old, ALL) == [[SECOND], [FIRST]]
