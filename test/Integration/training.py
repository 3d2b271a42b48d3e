# Real programs take a step on several processes. meshc must flag exactly those whose weights then
# differ from the weights that one process gets.
# REQUIRES: frameworks
# RUN: %tools-python %s

from harness import check
from ranks import launch, script

verdicts = set()
for rule, ranks, command in [
    ("per-rank-clipping", 4, "clipping.py --wrap ddp --clip torch"),
    ("per-rank-clipping", 4, "clipping.py --wrap fsdp1 --clip torch"),
    ("per-rank-clipping", 4, "clipping.py --wrap fsdp1 --clip method"),
    ("per-rank-clipping", 4, "clipping.py --wrap unsharded --clip torch"),
    ("per-rank-clipping", 4, "clipping.py --wrap fsdp2 --clip torch"),
    ("per-rank-clipping", 4, "clipping.py --wrap fsdp2 --clip local"),
    ("per-rank-clipping", 4, "clipping.py --wrap fsdp2 --clip summed"),
    ("per-rank-clipping", 4, "clipping.py --wrap none --clip early"),
    ("per-rank-clipping", 4, "clipping.py --wrap none --clip torch"),
    ("per-rank-clipping", 2, "stages.py --clip torch"),
    ("per-rank-clipping", 2, "stages.py --clip summed"),
    ("loss-normalization", 4, "averaging.py --loss unpadded"),
    ("loss-normalization", 4, "averaging.py --loss mean"),
    ("loss-normalization", 4, "averaging.py --loss own-tokens"),
    ("loss-normalization", 4, "averaging.py --loss all-tokens"),
]:
    error = launch(ranks, command)
    said = [finding["rule"] for finding in check(script(ranks, command))]
    print(f"{command}: error {error:.1g}, meshc says {said}")
    assert error < 1e-4 or error > 0.05, "rounding and a fault must be far apart"
    assert said == [rule] * (error > 0.05)
    verdicts.add((rule, bool(said)))
assert len(verdicts) == 4, "each rule needs a wrong program and a right one"
