# PyTorch and DeepSpeed save a checkpoint, and load it on other ranks. meshc reads the folder, and
# must name exactly the parts that do not come back.
# REQUIRES: frameworks
# RUN: %tools-python %s

import json
import re
import sys

from harness import SCRATCH, check, run, toml, write
from ranks import launch

LOST = {
    "weights": "the weights do not load|the checkpoint cannot be loaded",
    "optimizer": "optimizer state does not load|cannot be loaded",
    "data": "data position is lost|the checkpoint cannot be loaded",
}
outcomes = set()


def compare(ranks, command, job, folder):
    restored = launch(ranks, f"{command} --load {folder}")
    options = "--checkpoint", SCRATCH / folder, "--nodes=1", f"--gpus-per-node={ranks}"
    said = [d["message"] for d in check(job, *options) if d["rule"] == "checkpoint-mesh"]
    print(f"{command}, {folder} on {ranks} ranks: {restored}, meshc says {said}")
    assert bool(said) != all(restored.values())
    for part, is_back in restored.items():
        assert is_back != bool(re.search(LOST[part], "".join(said))), part
    outcomes.update(restored.items())


titan = write("job.toml", toml({"model": {"name": "llama3", "flavor": "8B"}, "parallelism": {}}))
launch(2, "resume_dcp.py --save dcp")
for ranks in (2, 4, 1):
    compare(ranks, "resume_dcp.py", titan, "dcp")
shard = SCRATCH / "dcp/__1_0.distcp"
shard.write_bytes(shard.read_bytes()[:100])
compare(1, "resume_dcp.py", titan, "dcp")


def engine(stage, **more):
    config = {"train_batch_size": 64, "zero_optimization": {"stage": stage}} | more
    return "resume_zero.py --deepspeed_config ds.json", write("ds.json", json.dumps(config))


for stage, sizes in {0: [1], 2: [2, 1], 3: [2, 1, 4]}.items():
    launch(2, f"{engine(stage)[0]} --save zero{stage}")
    for ranks in sizes:
        compare(ranks, *engine(stage), f"zero{stage}")

compare(2, *engine(2), "zero0")
compare(2, *engine(0), "zero2")

run(
    *[sys.executable, "-m", "deepspeed.checkpoint.ds_to_universal", "--inject_missing_state"],
    *["--input_folder=zero2/global_step1", "--output_folder=zero2/universal"],
    cwd=SCRATCH,
)
compare(1, *engine(2, checkpoint={"load_universal": True}), "zero2")
assert len(outcomes) == 2 * len(LOST), "each part must be both kept and lost"
