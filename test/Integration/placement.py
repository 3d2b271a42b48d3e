# Runs emitted scripts under the real launchers on four simulated hosts, and compares what each
# rank sees with `meshc show`.
# REQUIRES: cluster
# RUN: %python %s

import sys

from awkward import WORDS
from cluster import (
    HOSTS,
    PROBE,
    SBATCH,
    SHUFFLED,
    TOOLS,
    cluster,
    emit,
    on_cluster,
    on_host,
    place,
    reports,
    start,
)
from harness import SCRATCH, run, write

ALL = "--hosts=node[8-11]"
ENV = {"NCCL_IB_HCA": "mlx5_0,mlx5_1", "AWKWARD": "|".join(WORDS)}
JOB_NAME = "a #1 \"b\" 'c' \\d"
OPEN_MPI_5 = f"export PATH={TOOLS}:$PATH"


def check(launcher, hosts, *command, setup="true"):
    print(launcher, hosts, setup, *command, flush=True)
    job = emit(
        launcher,
        hosts,
        command=[sys.executable, str(PROBE), *WORDS],
        setup=["export FROM_SETUP=yes", setup],
        env=ENV,
        slurm={"job-name": JOB_NAME, "cpus-per-task": 2},
    )
    on_cluster(*command, "launch.sh", "passed on")
    wanted = {"NCCL_DEBUG": "WARN", "FROM_SETUP": "yes", **ENV}
    if "sbatch" in command:
        wanted |= {"CUDA_VISIBLE_DEVICES": "0,1", "SLURM_JOB_NAME": JOB_NAME}
    for arguments, seen in reports(job, f"--hosts={hosts}" if hosts else ALL):
        assert arguments == [*WORDS, "passed on"], arguments
        assert wanted.items() <= seen.items(), seen
    assert not (SCRATCH / "owned").exists()


def run_on_each(lines):
    nodes = [start(*on_host(host, line)) for host, line in zip(HOSTS, lines, strict=True)]
    for node in nodes:
        output = node.communicate(timeout=120)[0]
        assert node.returncode == 0, output


round_robin = write("round-robin", "node8\nnode9\nnode10\nnode11\n" * 2)
HOSTILE = f"--export=ALL,SLURM_DISTRIBUTION=cyclic,SLURM_HOSTFILE={round_robin}"
topology = write(
    "topology.conf",
    "SwitchName=a Nodes=node[9,11]\nSwitchName=b Nodes=node[8,10]\nSwitchName=top Switches=a,b\n",
)
TOPOLOGY = f"--topology={topology}"

with cluster():
    for launcher in ("slurm", "srun"):
        check(launcher, None, *SBATCH, HOSTILE)
        check(launcher, SHUFFLED, *SBATCH, HOSTILE)
    check("srun", SHUFFLED, *SBATCH, "--export=NONE")

    for launcher, setup in (("openmpi", "true"), ("openmpi", OPEN_MPI_5), ("mpich", "true")):
        check(launcher, SHUFFLED, "bash", setup=setup)
        check(launcher, None, *SBATCH, setup=setup)
        check(launcher, SHUFFLED, *SBATCH, setup=setup)
        # Open MPI 4 would put the launching host first.
        job = emit(launcher, SHUFFLED, setup=[setup])
        on_cluster(*on_host("node9", "bash launch.sh"))
        place(job)
        job = emit(launcher, cluster={"hosts": "node10:3,node8:1,node9:4"}, setup=[setup])
        on_cluster("bash", "launch.sh")
        place(job)
    assert " 5." in run(TOOLS / "mpirun", "--version")

    # The host's name decides, whatever it inherits.
    job = emit("torchrun", SHUFFLED)
    run_on_each(["NODE_RANK=0 bash launch.sh"] * 4)
    place(job)
    job = emit("torchrun")
    run_on_each(f"NODE_RANK={node} MASTER_ADDR=node8 bash launch.sh" for node in range(4))
    place(job, ALL)

    # The script orders an allocation's hosts as `show` orders the same hosts.
    for launcher, mesh in (
        ("slurm", {"tp": 4}),
        ("srun", {"tp": 2, "order": ["tp", "dp"]}),
        ("openmpi", {"tp": 2, "pp": 2}),
        ("mpich", {"tp": 4}),
    ):
        job = emit(launcher, None, TOPOLOGY, mesh=mesh)
        on_cluster(*SBATCH, "launch.sh")
        place(job, ALL, TOPOLOGY)

    # A script of the user's, moved from srun and torchrun to each of the other launchers.
    old = write(
        "old.sbatch",
        """#!/bin/bash
#SBATCH --nodes=4
#SBATCH --gres=gpu:2
export MASTER_ADDR=$(scontrol show hostnames | head -n 1) RUN_NAME=moved
LAUNCHER="torchrun --nnodes $SLURM_NNODES --nproc-per-node 2 --master-addr $MASTER_ADDR"
OUT=$(mktemp -u)
srun bash -c "$LAUNCHER --node-rank \\$SLURM_NODEID probe.py --out $OUT" 2>&1 | tee log
echo "$OUT" >chosen
""",
    )
    for launcher, command in (("srun", SBATCH), ("openmpi", ["bash"]), ("mpich", ["bash"])):
        hosts = f"--hosts={SHUFFLED}"
        run("meshc", "emit", old, "--launcher", launcher, hosts, "-o", SCRATCH / "launch.sh")
        on_cluster(*command, "launch.sh")
        for arguments, seen in reports(old, hosts):
            assert arguments == ["--out", (SCRATCH / "chosen").read_text().strip()], arguments
            assert seen["RUN_NAME"] == "moved"
