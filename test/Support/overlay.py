# Unsaved text stands in for its file under every path that leads there.
# RUN: %python %s

import os

from harness import SCRATCH, run, write

os.chdir(SCRATCH)
os.mkdir("real")
os.symlink("real", "link")
SAVED = '{"train_micro_batch_size_per_gpu": 1, "train_batch_size": 8, "zero_optimization": {}}'
write("real/saved.json", SAVED)

for edited, named in [
    ("real/saved.json", "link/saved.json"),
    ("link/../real/saved.json", "real/./saved.json"),
    ("real/new.json", "link/new.json"),
    ("link/new.json", f"{SCRATCH}/real/new.json"),
]:
    write("real/job.sh", f"deepspeed --num_gpus 8 train.py --deepspeed {named}\n")
    unsaved = SAVED.replace("8", "9")
    printed = run("meshc", "check", f"--stdin-filename={edited}", input=unsaved, statuses=[1])
    assert "[batch-divisibility]" in printed, (edited, named, printed)
