# Collectives that a wrapper hides, and ranks that part over their own data.
# RUN: %python %s

from entry import expect
from harness import write

LONE = "  # error: collective-order"
MAIN = "if dist.get_rank() == 0:\n  "
NORMED = "DDP(torch.nn.Sequential(torch.nn.BatchNorm1d(4)))"
LAYERED = "FSDP(model, auto_wrap_policy=policy)"
METRIC = "None\nimport torchmetrics\nnet = torchmetrics.Accuracy({})"
EVALUATE = "with torch.no_grad():\n    net(x)"

for wrapper, body in [
    ("FSDP(model)", f"net.state_dict(){LONE}"),
    ("FSDP(model)", f"FSDP.optim_state_dict(net, optimizer){LONE}"),
    ("FSDP(model)", f"{EVALUATE}{LONE}"),
    ("FSDP(model, sharding_strategy=ShardingStrategy.NO_SHARD)", "net.state_dict()"),
    ("FSDP(model)", "optimizer.state_dict()"),
    ("fully_shard(model)", "net.state_dict()"),
    ("fully_shard(model)", f"net.weight.full_tensor(){LONE}"),
    ("fully_shard(model)", f"dist.checkpoint.save(state){LONE}"),
    ("fully_shard(model)", "dist.checkpoint.save(state, no_dist=True)"),
    ("DDP(model)", "net.state_dict()"),
    (
        "DDP(model)",
        f"class Sum:\n    def forward(ctx, x): dist.all_reduce(x){LONE}\n  Sum.apply(x)",
    ),
    ("DDP(model)", f"net(x).backward(){LONE}"),
    ("DDP(model)", f"{EVALUATE}\ndist.barrier()"),
    # DDP broadcasts buffers before a forward pass, and then skips the next broadcast.
    (NORMED, f"{EVALUATE}{LONE}\ndist.barrier()"),
    (NORMED, f"{EVALUATE}\nnet(x).backward()"),
    (NORMED, f"{EVALUATE}{LONE}"),
    (f"{NORMED}\nwith torch.no_grad():\n  net(x)", f"{EVALUATE}\ndist.barrier()"),
    ("deepspeed.initialize(model=model)[0]", f"net.save_checkpoint('out'){LONE}"),
    # FSDP's inner units gather their weights under the bare model too.
    (LAYERED, f"net.module.generate(x){LONE}"),
    (LAYERED, f"model.save_pretrained('out'){LONE}"),
    (LAYERED, "model.save_pretrained('out', state_dict=whole)"),
    (LAYERED, "tokenizer.save_pretrained('out')"),
    ("DDP(model)", "net.module.generate(x)"),
    ("DDP(model)", "with net.join():\n    net(x).backward()"),
    (METRIC.format(""), f"net.compute(){LONE}"),
    (METRIC.format("sync_on_compute=False"), "net.compute()"),
    (METRIC.format("") + "\nnet.compute()", "net.compute()"),
    (METRIC.format("") + "\nnet.compute()\nnet.update(x)", f"net.compute(){LONE}"),
]:
    expect(f"net = {wrapper}\n{MAIN}{body}")

for kind, finding in {"FSDP": LONE, "MULTI_GPU": ""}.items():
    write("a.yaml", f"distributed_type: {kind}\nnum_processes: 4\n")
    expect(
        "acc = accelerate.Accelerator()\nnet = acc.prepare(model)\nacc.backward(net(x))\n"
        f"if acc.is_main_process:\n  acc.save_state('out'){finding}",
        "accelerate launch --config_file a.yaml train.py",
    )

# Each call of the other ranks is the partner of one call only.
TURNS = f"if dist.get_rank():\n  dist.barrier()\nfetch()\n{MAIN}dist.barrier()\n"
expect(f"{MAIN}dist.barrier(){LONE}\ndist.barrier()")
expect(f"{TURNS}dist.barrier()\n{MAIN}dist.barrier(){LONE}")
expect(f"{MAIN}if fast:\n    dist.barrier()\n  else:\n    dist.barrier()\nelse:\n  dist.barrier()")
expect(f"{MAIN}dist.barrier()\nif not library.is_main():\n  dist.barrier()")
expect(f"{MAIN}dist.barrier(){LONE}\nelse:\n  logger.info('waiting')")
expect(f"{MAIN}dist.barrier()\n  exit()\ndist.barrier()")
expect(f"{MAIN}dist.barrier()\n  dist.barrier()\nelse:\n  for _ in range(n):\n    dist.barrier()")

SKIPPED = "  # warning: collective-order"
STEP = """
net = DDP(model)
for x, y in DataLoader(data, sampler=DistributedSampler(data)):
    loss = criterion(net(x), y) / 4
    {}
    loss.backward(){}
"""
for before, finding in {
    "if not torch.isfinite(loss):\n        continue": SKIPPED,
    "if loss.item() > 100:\n        break": SKIPPED,
    "if (y != -100).sum() == 0:\n        continue": SKIPPED,
    "if y.shape[0] < 8:\n        continue": "",
    "if loss is None:\n        continue": "",
    "if loss.isnan():\n        exit(1)": "",
    "if loss.isnan():\n        (loss * 0).backward()\n        continue": "",
    "bad = loss.isnan().long()\n    dist.all_reduce(bad)\n    if bad:\n        continue": "",
    "if library.mean(loss) > 100:\n        continue": "",
}.items():
    expect(STEP.format(before, finding))

# A validation loss is a rank's own until it is reduced.
VALIDATE = """
net, total = DDP(model), torch.zeros(2)
for x, y in DataLoader(data, sampler=DistributedSampler(data)):
    total[0] += F.cross_entropy(net(x), y)
{}
if total[0] < best:
    dist.barrier(){}
"""
expect(VALIDATE.format("", SKIPPED))
expect(VALIDATE.format("dist.all_reduce(total)", ""))

# Rank 0 decides to stop, and has to tell the others.
EPOCHS = """
net, is_main = DDP(model), dist.get_rank() == 0
for epoch in range(9):
    net(x).backward(){}
    {}
        break
"""
for decision, finding in {
    "if is_main and is_done():": SKIPPED,
    "if is_done():": "",
    "stop = [is_main and is_done()]; dist.broadcast_object_list(stop)\n    if stop[0]:": "",
    "stop = torch.zeros(1); stop[0] = is_main and is_done()\n"
    "    dist.broadcast(stop, 0)\n    if stop[0]:": "",
    "stop = torch.tensor(is_done()); dist.broadcast(stop, 0)\n"
    "    if is_main and is_done():\n        break\n    if stop.item():": "",
}.items():
    expect(EPOCHS.format(finding, decision))
