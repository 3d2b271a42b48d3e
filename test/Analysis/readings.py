# The estimates against what real jobs took on a GPU. test/Gpu/memory.py takes those readings.
# RUN: %python %s

import math

from harness import check, estimate
from measured import LEAST_SHARE_OF_TAKEN, READINGS, titan

GIB = 2**30


def levels(job, gib):
    found = check(job.script(), "--gpu", f"h200_{gib}gb")
    return [finding["severity"] for finding in found if finding["rule"] == "out-of-memory"]


for job, allocated, taken, seconds in READINGS:
    said = estimate(job.script(), "--gpu", "H200")
    peak, needed = said["peak_bytes"] / GIB / allocated, said["needed_bytes"] / GIB / taken
    time = (said["seconds"]["compute"] + said["seconds"]["optimizer"]) / seconds
    print(f"{job.name}: {peak - 1:+.1%} {needed - 1:+.1%} {time - 1:+.1%}")
    assert 0.89 < peak < 1.3 and LEAST_SHARE_OF_TAKEN < needed < 1.25 and 0.7 < time < 1.05
    assert ("layers without fused kernels" in said["unvalidated"]) == ("trainer" in job.name)
    # A GPU that holds the job's tensors gets no warning.
    assert levels(job, math.ceil(allocated)) in ([], ["remark"]), job.name

assert levels(titan("llama3-8B", 2, 8192, ranks=8, recompute="full"), 36) == ["warning"]
