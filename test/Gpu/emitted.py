# An emitted script under the real nvidia-smi, NCCL and Flight Recorder.
# RUN: %gpu-python %s

import os
import pickle
import re
from pathlib import Path

from gpu import PROGRAMS, launch
from harness import SCRATCH, run, toml, write


def emitted(*options, arguments=(), gpus=1):
    job = {
        "cluster": {"nodes": 2, "gpus_per_node": gpus},
        "mesh": {"dp": 2 * gpus},
        "launch": {"command": ["python", f"{PROGRAMS}/collectives.py", *arguments]},
    }
    script = SCRATCH / "launch.sh"
    run(
        "meshc", "emit", write("job.toml", toml(job)), "--launcher=torchrun", "-o", script, *options
    )
    return launch(script, nodes=2)


output = emitted(gpus=len(run("nvidia-smi", "-L").splitlines()) + 1)
assert "cannot launch: the mesh needs" in output, output

bus = run("nvidia-smi", "--id=0", "--query-gpu=pci.bus_id", "--format=csv,noheader").strip()
near = set()
for part in Path(f"/sys/bus/pci/devices/{bus[4:].lower()}/local_cpulist").read_text().split(","):
    first, _, last = part.partition("-")
    near |= set(range(int(first), int(last or first) + 1))
output = emitted("--bind-near-gpu")
assert output.count(f"sum=2 cpus={sorted(near & os.sched_getaffinity(0))};") == 2, output

# Rank 0 makes one call more than rank 1, and its dump must have all five.
output = emitted("--flight-recorder", "dumps", arguments=["--stray"])
assert re.search(r"collective operation timeout", output), output
calls = {
    dump.name: len(pickle.loads(dump.read_bytes())["entries"])
    for dump in SCRATCH.glob("dumps/*/rank_*")
}
assert calls["rank_0"] == 5, (calls, output)
