# Real programs build the mesh and reduce along each axis. Their groups must be those of
# `meshc show --groups`.
# REQUIRES: cluster
# RUN: %python %s

import json
from pathlib import Path

from cluster import SBATCH, SHUFFLED, TOOLS, cluster, emit, on_cluster
from harness import SCRATCH, run, show

INPUTS = Path(__file__).with_name("Inputs")
ORDER = ["pp", "dp", "tp"]


def check(launcher, program, *start):
    job = emit(
        launcher,
        SHUFFLED,
        mesh={"dp": 2, "pp": 2, "tp": 2, "order": ORDER},
        command=[*map(str, program), *(f"{axis}=2" for axis in ORDER)],
    )
    on_cluster(*start, "launch.sh")
    shown = show(job, "--groups", *(f"--rank={rank}" for rank in range(8)))
    found = []
    for rank in shown["ranks"]:
        report = SCRATCH / f"groups.{rank['rank']}"
        found.append(json.loads(report.read_text()))
        report.unlink()
        assert found[-1]["host"] == rank["host"], (rank, found)
    for axis in ORDER:
        # Each rank adds 2 ** rank, so a sum tells who took part.
        groups = {tuple(r for r in range(8) if each[axis] >> r & 1) for each in found}
        assert sorted(map(list, groups)) == shown["groups"][axis], (launcher, axis, groups)


with cluster():
    check("slurm", [TOOLS / "python", INPUTS / "device_mesh.py"], *SBATCH)
    for launcher in ("openmpi", "mpich"):
        run(f"mpicc.{launcher}", "-Wall", "-Werror", INPUTS / "split.c", "-o", SCRATCH / "split")
        check(launcher, [SCRATCH / "split"], "bash")
