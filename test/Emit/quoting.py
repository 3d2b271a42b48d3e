# Scripts pass ShellCheck, and user text reaches the program unchanged. Here a
# stand-in launcher starts one rank; test/Integration uses the real ones.
# REQUIRES: shellcheck
# RUN: %python %s

import itertools
import json
import os
import sys

from awkward import WORDS
from harness import SCRATCH, run, toml, write

PROBE = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"
STAND_IN = """#!/bin/bash
export SLURM_PROCID=0 SLURM_LOCALID=0 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_LOCAL_RANK=0
exec "${@: -3}"
"""
for name, text in {
    "srun": STAND_IN,
    "mpirun": STAND_IN,
    "scontrol": "#!/bin/sh\necho n1\n",
}.items():
    write(name, text).chmod(0o755)

env = {f"V{index}": word for index, word in enumerate(WORDS)}
for launcher, hosts in itertools.product(["srun", "openmpi"], [None, "n1"]):
    job = {
        "cluster": {"nodes": 1, "gpus_per_node": 2, "hosts": hosts, "gpu": "x\ntouch owned"},
        "mesh": {"tp": 2},
        "launch": {"command": [sys.executable, "-c", PROBE, *WORDS], "env": env},
    }
    script = SCRATCH / "launch.sh"
    run(
        "meshc",
        "emit",
        write("a\ntouch owned\n.toml", toml(job)),
        "--launcher",
        launcher,
        "-o",
        script,
    )
    run("shellcheck", script)
    assert "\n#SBATCH --nodes=9" not in script.read_text()

    path = f"{SCRATCH}:{os.environ['PATH']}"
    arguments, seen = json.loads(
        run(script, cwd=SCRATCH, env={"PATH": path, "SLURM_JOB_NODELIST": "n1"})
    )
    assert arguments == WORDS, arguments
    assert env.items() <= seen.items(), seen
    assert (seen["RANK"], seen["WORLD_SIZE"], seen["MASTER_ADDR"]) == ("0", "2", "n1"), seen
    assert not (SCRATCH / "owned").exists()
