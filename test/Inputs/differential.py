"""Holds meshc to a framework that is installed, on random configs."""

import contextlib
import io
import logging
import math
import random
import re
import sys
import traceback
import warnings
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import torch
import torch.distributed as dist
from harness import check, show
from torch.testing._internal.distributed.fake_pg import FakeStore

# These are no refusals: they mean that a test no longer fits its framework.
MISFITS = (AttributeError, ImportError, NameError, TypeError)

logging.disable()
warnings.simplefilter("ignore")


def without_triton():
    """Lets GPU kernels be imported. None of them runs."""
    # PyTorch must not see the fake when its compiler loads.
    torch.compile(lambda: None)
    triton = mock.MagicMock(__version__="3.6.0", __spec__=None)
    sys.modules.update({"triton": triton, "triton.language": triton.language})


def nodes_and_gpus(world):
    gpus = math.gcd(world, 8)
    return world // gpus, gpus


def cluster_options(world):
    nodes, gpus = nodes_and_gpus(world)
    return "--nodes", nodes, "--gpus-per-node", gpus


@contextlib.contextmanager
def fake_world(rank, world):
    excepthook = sys.excepthook
    dist.init_process_group("fake", store=FakeStore(), rank=rank, world_size=world)
    # Each world would add its rank to every line of a traceback.
    sys.excepthook = excepthook
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        dist.destroy_process_group()


def ask(start, path, rank, world):
    """The framework's groups for one rank, and its refusal. One of the two is None."""
    with fake_world(rank, world):
        try:
            groups = start(path, rank, world)
        except MISFITS:
            raise
        except (Exception, SystemExit) as refusal:
            return None, refusal
        return {axis: dist.get_process_group_ranks(g) for axis, g in groups.items()}, None


def origin(refusal):
    frame = traceback.extract_tb(refusal.__traceback__)[-1]
    return f"{Path(frame.filename).name}:{frame.lineno}"


def compare(framework, package, generate, start, count, known=()):
    """generate(rng) writes a config, and returns its path, world size and options for meshc.
    start(path, rank, world) starts the framework, and returns that rank's group on each axis.
    `known` has a pattern for each disagreement that is expected, and that must still occur.

    Seeds on the command line replace range(count)."""
    pin = f"--framework={framework}@{version(package)}"
    seeds = [int(word) for word in sys.argv[1:]] or range(count)
    refusals, compared, excused, faults = Counter(), Counter(), Counter(), []
    for seed in seeds:
        rng = random.Random(seed)
        path, world, options = generate(rng)
        rank = rng.randrange(world)
        groups, refusal = ask(start, path, rank, world)
        # The frameworks are stopped before they allocate anything.
        findings = [d for d in check(path, pin, *options) if d["rule"] != "out-of-memory"]
        said = [f"{d['severity']}: {d['message']}" for d in findings]
        meshc_refuses = any(line.startswith("error") for line in said)
        if meshc_refuses and not refusal:
            # A mesh that is too small fails only on the ranks that it leaves out.
            _, refusal = ask(start, path, world - 1, world)

        found = []
        if refusal:
            refusals[origin(refusal)] += 1
            if not meshc_refuses:
                found.append(f"only {package} refuses, at {origin(refusal)}: {refusal!r}")
        elif meshc_refuses:
            found.append("only meshc refuses")
        else:
            shown = show(path, pin, "--groups", *options)["groups"]
            for axis, theirs in groups.items():
                ours = next((group for group in shown.get(axis, []) if rank in group), [rank])
                compared[axis] += len(theirs) > 1
                if ours != theirs:
                    found.append(f"the {axis} group is {theirs}, but meshc says {ours}")
        if not found:
            continue
        report = "\n".join([*found, *said, path.read_text()])
        if matches := [pattern for pattern in known if re.search(pattern, report, re.DOTALL)]:
            excused.update(matches)
        else:
            faults.append(seed)
            print(f"seed {seed}, rank {rank} of {world}: {report}\n")

    refused = refusals.total()
    print(f"{package} refused {refused} of {len(seeds)}, at {len(refusals)} places in its code")
    print(f"groups of several ranks: {dict(compared)}\nknown disagreements: {dict(excused)}")
    assert not faults, f"meshc and {package} disagree on seeds {faults}"
    if not sys.argv[1:]:
        assert count / 4 <= refused <= count * 3 / 4, "one answer is too rare"
        assert min(compared.values()) >= 3, "an axis is too rare"
        assert set(excused) == set(known), f"these no longer occur: {set(known) - set(excused)}"
