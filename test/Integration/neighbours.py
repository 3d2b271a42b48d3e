# Jobs that share a node, or a job array, leave each other alone.
# REQUIRES: cluster
# RUN: %python %s

import sys
import time

from cluster import cluster, emit, on_cluster
from harness import SCRATCH, write

WAITER = write(
    "waiter.py",
    """
import os, pathlib, signal, socket
name = os.environ["SLURM_ARRAY_TASK_ID"] + "." + os.environ["RANK"]
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
place = [socket.gethostname(), os.environ["MASTER_PORT"], os.environ["SLURM_JOB_ID"]]
pathlib.Path(f"writing.{name}").write_text(" ".join(place))
os.rename(f"writing.{name}", f"ready.{name}")
signal.sigwait([signal.SIGTERM])
pathlib.Path(f"ended.{name}").touch()
""",
)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, sorted(path.name for path in SCRATCH.iterdir())
        time.sleep(0.1)


def files(pattern):
    return sorted(path.name for path in SCRATCH.glob(pattern))


def running():
    return sorted(on_cluster("squeue", "--noheader", "--array", "--format=%K").split())


with cluster(gpus=4):
    emit(
        "slurm",
        cluster={"hosts": "node9", "gpus_per_node": 2},
        mesh={"tp": 2},
        command=[sys.executable, str(WAITER)],
        slurm={"array": "0-1", "mem": "1G"},
    )
    array = on_cluster("sbatch", "--parsable", "launch.sh").strip()
    wait_until(lambda: len(files("ready.*")) == 4)
    hosts, ports, ids = zip(
        *((SCRATCH / f"ready.{index}.0").read_text().split() for index in (0, 1)), strict=True
    )
    assert hosts == ("node9", "node9") and ports[0] != ports[1], (hosts, ports)

    # One element has the id of the whole array.
    signalled = ids.index(array)
    on_cluster("scancel", "--batch", "--signal=TERM", f"{array}_{signalled}")
    wait_until(lambda: str(signalled) not in running())
    assert files("ended.*") == [f"ended.{signalled}.{rank}" for rank in (0, 1)]
    assert running() == [str(1 - signalled)]
