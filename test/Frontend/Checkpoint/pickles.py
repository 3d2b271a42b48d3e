# A pickle is inert data, and a damaged one is never taken for a whole one.
# RUN: %python %s

import os
import pickle
import random
from argparse import Namespace

from checkpoints import RUN, dcp, expect, save, verdict
from harness import SCRATCH, write


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, (str(SCRATCH / "ran"),)


JOB = write("job.toml", '[mesh]\ndp = 2\n[batch]\n[checkpoint]\nresume = "run"\n')
METADATA = RUN / "step/.metadata"
loop = []
loop.append(loop)
state = Namespace(
    others=[MakesFolder(), loop, 1.5, -(2**70), b"x" * 300, {1, 2}, frozenset([3]), (), "é" * 300],
    state_dict_metadata={"optimizer": None, "dataloader.dp_rank_0": None},
)
save(dcp("step"))
for protocol in (2, 3, 4, 5):
    METADATA.write_bytes(whole := pickle.dumps(state, protocol))
    expect(JOB, "saved with dp 1", options=["--checkpoint=run/step"])
assert not (SCRATCH / "ran").exists()

HUGE_STRING = b"\x80\x04\x8d" + b"\xff" * 8
DEEP = b"\x80\x02)" + b"\x85" * 1_000_000 + b"."
for damaged in [*(whole[:end] for end in range(1, len(whole), 37)), HUGE_STRING, DEEP, b"0" * 9]:
    METADATA.write_bytes(damaged)
    expect(JOB, "skipped: meshc cannot read", options=["--checkpoint=run/step"])

rng = random.Random(0)
for _ in range(200):
    changed = bytearray(whole)
    changed[rng.randrange(len(whole))] = rng.randrange(256)
    METADATA.write_bytes(changed)
    assert "cannot be loaded" not in verdict(JOB, "--checkpoint=run/step"), changed

METADATA.unlink()
os.mkfifo(METADATA)
expect(JOB, ".metadata is cut short", options=["--checkpoint=run/step"])
