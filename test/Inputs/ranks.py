"""Runs a program of test/Integration/Inputs on several processes of this machine."""

import json
import os
import re
import sys
from pathlib import Path

from harness import SCRATCH, run, write

PROGRAMS = Path(__file__).parents[1] / "Integration/Inputs"


def script(ranks, command):
    return write(
        "job.sh", f"torchrun --standalone --nproc-per-node {ranks} {PROGRAMS}/{command} 2>&1\n"
    )


def launch(ranks, command):
    """Runs the script that meshc is given, and returns its result."""
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PET_LOCAL_ADDR": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    output = run(
        "bash",
        script(ranks, command),
        cwd=SCRATCH,
        env=env,
        statuses=(0, 1),
    )
    print(output)
    return json.loads(re.search(r"result=(\{.*?\}|\S+)", output)[1])
