"""Joins and leaves the process group."""

import datetime
import os

import torch.distributed as dist


def patience():
    """How long a rank waits for the others."""
    return datetime.timedelta(seconds=int(os.environ["PATIENCE"]))


def join():
    dist.init_process_group("gloo", timeout=patience())


def is_main():
    return dist.get_rank() == 0


def wait():
    dist.barrier()


def finish(result="fine"):
    """Meets the other ranks in the store, where no stray collective can stand in for one."""
    store = dist.distributed_c10d._get_default_store()
    store.set(f"done{dist.get_rank()}", "")
    store.wait([f"done{rank}" for rank in range(dist.get_world_size())], 2 * patience())
    print(f"result={result};", flush=True)
