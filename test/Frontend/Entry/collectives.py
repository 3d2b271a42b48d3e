# RUN: %python %s

from entry import expect

LONE = "  # error: collective-order"

for body in [
    f"if rank == 0:\n  dist.barrier(){LONE}",
    f"if int(os.environ['LOCAL_RANK']) < 2:\n  dist.all_reduce(loss){LONE}",
    f"if rank == 0:\n  init_device_mesh('cuda', (4,)){LONE}",
    f"def save():\n  if rank:\n    return\n  dist.barrier(){LONE}\nsave()",
    f"for step in range(9):\n  if rank == 0 and step % 3 == 0:\n    dist.broadcast(x, 0){LONE}",
    f"members = [0, 1]\nif rank in members:\n  dist.new_group(members){LONE}",
    f"if rank < 2:\n  dist.new_group([0, 1]){LONE}\nelse:\n  dist.new_group([2, 3])",
    f"acc = accelerate.Accelerator()\nif acc.is_main_process:\n  acc.wait_for_everyone(){LONE}",
    "if rank == 0 and config.saves:\n  dist.barrier()  # remark: collective-order",
    "if rank == 0:\n  if loss < best:\n    dist.barrier()  # remark: collective-order",
    f"class T:\n  @property\n  def a(self): return rank\nif T().a:\n  dist.barrier(){LONE}",
    f"if rank == 0:\n  dist.all_gather_single(y, x){LONE}",
    f"if rank == 0:\n  dist.reduce_scatter_single(y, x){LONE}",
    f"import tqdm\ndef go(): pass\nif rank: tqdm.each(go)\nelse: dist.barrier(){LONE}",
    f"if rank:\n  dist.recv(x, 0)\n  dist.barrier(){LONE}\nelse:\n  dist.send(x, 1)",
    # The other ranks make the call too, or may.
    "if rank:\n  dist.recv(x, 0)\n  dist.barrier()",
    "if rank:\n  dist.all_gather_single(y, x)\nelse:\n  dist.all_gather_into_tensor(y, x)",
    "if rank == 0:\n  dist.broadcast(x, 0)\nelse:\n  dist.broadcast(y, 0)",
    "if rank != 0:\n  dist.barrier()\ndownload()\nif rank == 0:\n  dist.barrier()",
    "if rank == 0:\n  dist.barrier()\nelse:\n  library.wait()",
    "import wandb\ndef go(): dist.barrier()\nif rank: go()\nelse: wandb.agent(7, function=go)",
    # It needs only some of them.
    "if rank < 2:\n  dist.all_reduce(x, group=pair)",
    "if rank < 2:\n  dist.new_group([0, 1], use_local_synchronization=True)",
    "if rank == 0:\n  dist.send(x, 1)",
    "dist.destroy_process_group()\nif rank == 0 and dist.is_initialized():\n  dist.barrier()",
    "if rank == 0:\n  if meter.is_distributed:\n    dist.all_reduce(x)",
    # No rank is left out.
    "if rank != -1:\n  dist.barrier()",
    "if rank < 4:\n  dist.barrier()",
    "if dist.get_world_size() > 1:\n  dist.barrier()",
    "if rank >= limit:\n  raise ValueError()\ndist.barrier()",
    "rank = config.lora_rank\nif rank == 0:\n  dist.barrier()",
]:
    expect("rank = dist.get_rank()\n" + body)

expect("if dist.get_rank() == 0:\n  dist.barrier()", "torchrun --nproc-per-node 1 train.py")

# A branch for each of two ranks is wrong only in a job that is known to have more.
PAIR = "if dist.get_rank() == 0:\n  dist.barrier(){}\nelif dist.get_rank() == 1:\n  dist.barrier()"
expect(PAIR.format(LONE))
expect(PAIR.format(""), "torchrun --nproc-per-node gpu train.py")

# XLA's groups are made without the other ranks.
expect("dist.init_process_group('xla')\nif dist.get_rank() < 2:\n  dist.new_group([0, 1])")

# What a search has found is not known, nor is a switch in the environment.
expect("""
    if dist.get_rank() == 0:
        name = None
        for handler in logger.handlers:
            if hasattr(handler, "file"):
                name = handler.file
        if name is None:
            dist.barrier()  # remark: collective-order
""")
expect("""
    for batch in batches:
        dist.barrier()
        if dist.get_rank() == 0 and os.environ.get("DRY_RUN"):
            break
""")
expect("""
    for batch in batches:
        dist.barrier()  # warning: collective-order
        if dist.get_rank() == 0 and model(batch).item() < float(os.environ["GOAL"]):
            break
""")
