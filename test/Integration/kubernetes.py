# The manifest fits Kubernetes' schemas.
# REQUIRES: cluster
# RUN: %python %s

import os
from pathlib import Path

from awkward import WORDS
from harness import SCRATCH, run, toml, write

VALIDATE = [Path(os.environ["MESHC_TEST_TOOLS"]) / "bin" / "kubernetes-validate", "--strict"]
MANIFEST = SCRATCH / "job.yaml"

for cluster, mounts in (({}, []), ({"hosts": "n[1-2]", "gpu": "MI300X"}, ["/a", "claim:/b:ro"])):
    job = {
        "cluster": {"nodes": 2, "gpus_per_node": 8, **cluster},
        "mesh": {"tp": 8},
        "launch": {"command": ["python", *WORDS], "image": "registry/train:1", "mounts": mounts},
    }
    run("meshc", "emit", write("1_a.toml", toml(job)), "--launcher=kubernetes", "-o", MANIFEST)
    output = run(*VALIDATE, MANIFEST)
    assert output.count("passed for resource") == 2, output

MANIFEST.write_text(MANIFEST.read_text().replace("completionMode", "completionMod"))
run(*VALIDATE, MANIFEST, statuses=[1])
