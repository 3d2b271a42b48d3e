# `meshc estimate` against the memory and the time that real jobs take on this GPU.
# RUN: %gpu-python %s

import importlib
import multiprocessing
import os
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor

from gpu import PROGRAMS
from harness import SCRATCH, estimate, run
from measured import LEAST_SHARE_OF_TAKEN, READINGS

GIB = 2**30

# Asking CUDA itself would start it, and each job needs a fresh one in a fork of this process.
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
sys.path.insert(0, str(PROGRAMS))
first_rank = importlib.import_module("first_rank")
importlib.import_module("transformers.trainer")
os.chdir(SCRATCH)

card = run("nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader").split()[1]
unsafe = []
for job, *_ in READINGS:
    said = estimate(job.script(), "--gpu", card)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as fork:
        work = fork.submit(first_rank.measure, job.program, job.ranks, shlex.split(job.arguments))
    if failure := work.exception():
        print(f"{job.name}: {failure!r:.300}")
        unsafe.append(job.name)
        continue
    real = work.result()
    taken = real["reserved"] + real["runtime"]
    alone = said["seconds"]["compute"] + said["seconds"]["optimizer"]
    print(
        f"{job.name}: peak {said['peak_bytes'] / GIB:.2f} for {real['allocated']:.2f} GiB,"
        f" with headroom {said['needed_bytes'] / GIB:.2f} for {taken:.2f} GiB,"
        f" {alone:.3f} for {real['seconds']:.3f} s",
        flush=True,
    )
    if said["needed_bytes"] / GIB < LEAST_SHARE_OF_TAKEN * taken:
        unsafe.append(job.name)
assert not unsafe, unsafe
