# Which samples each rank reads, and whether their gradients meet.
# RUN: %python %s

from entry import expect

SAME, REMARK = "  # warning: data-sharding", "  # remark: data-sharding"
LOOP = """
data = torch.utils.data.TensorDataset(x, y)
net = DDP(model)
{}
for epoch in range(9):
    {}
    for step, (x, y) in enumerate(loader):
        criterion(net(x.to(dist.get_rank())), y).backward()
"""
SAMPLED = "sampler = DistributedSampler(data{}){}\nloader = DataLoader(data, 8, sampler=sampler)"
OWN_SAMPLER = "class MySampler:\n  def set_epoch(self, n): self.n = n\nsampler = MySampler()"
HUB = "import datasets\nloader = DataLoader(datasets.load_dataset(name{}).map(encode)['train'], 8)"
OWN = "class Own(torch.utils.data.Dataset):\n  def __getitem__(self, i):\n    return {}\n"
DRAWN = f"import random\ntorch.manual_seed(1)\n{OWN.format('random.choice(items)')}"

for setup, each_epoch in [
    (f"loader = DataLoader(data, 8){SAME}", "pass"),
    (f"torch.manual_seed(1)\nloader = DataLoader(data, 8, shuffle=True){SAME}", "pass"),
    (f"torch.manual_seed(dist.get_rank())\nloader = DataLoader(data, 8, True){REMARK}", "pass"),
    # A sampler that is left unused shows what was meant.
    (f"sampler = DistributedSampler(data)\nloader = DataLoader(data, 8, True){SAME}", "pass"),
    ("def mine(all): return all[rank::4]\nloader = DataLoader(data, 8, collate_fn=mine)", "pass"),
    (f"def every(all): return all\nloader = DataLoader(data, 8, collate_fn=every){SAME}", "pass"),
    (f"{OWN.format('items[i]')}loader = DataLoader(Own(), 8){SAME}", "pass"),
    (f"{OWN.format('items[i + self.rank]')}loader = DataLoader(Own(), 8)", "pass"),
    # Made-up data, and draws from a generator that the ranks do not seed alike.
    (f"{OWN.format('torch.randn(2)')}loader = DataLoader(Own(), 8)", "pass"),
    (f"{OWN.format('items[i]')}loader = DataLoader(Own(table.sample(frac=1)), 8)", "pass"),
    (f"{OWN.format('items[i] * torch.rand(1)')}loader = DataLoader(Own(), 8){SAME}", "pass"),
    (f"{DRAWN}loader = DataLoader(Own(), 8)", "pass"),
    (f"{DRAWN}random.seed(1)\nloader = DataLoader(Own(), 8){SAME}", "pass"),
    ("loader = DataLoader(data[dist.get_rank()::4], 8)", "pass"),
    ("loader = DataLoader(library.stream(), 8)", "pass"),
    (HUB.format("") + SAME, "pass"),
    (HUB.format(", streaming=True"), "pass"),
    ("loader = DataLoader(torch.utils.data.TensorDataset(torch.randn(9), y), 8)", "pass"),
    (f"{OWN_SAMPLER}{REMARK}\nloader = DataLoader(data, 8, sampler=sampler)", "pass"),
    (f"{OWN_SAMPLER}\nloader = DataLoader(data, 8, sampler=sampler)", "sampler.set_epoch(epoch)"),
    ("loader = DataLoader(data, 8, sampler=library.sampler())", "pass"),
    ("loader = accelerate.Accelerator().prepare(DataLoader(data, 8))", "pass"),
    (SAMPLED.format("", REMARK), "pass"),
    (SAMPLED.format(", shuffle=False", ""), "pass"),
    (SAMPLED.format("", ""), "sampler.set_epoch(epoch)"),
    (SAMPLED.format("", ""), "loader.sampler.set_epoch(epoch)"),
    ("", SAMPLED.format(", seed=epoch", "").replace("\n", "; ")),
]:
    expect(LOOP.format(setup, each_epoch))
expect(LOOP.format("loader = DataLoader(data, 8)", "pass"), "torchrun --nproc-per-node 1 train.py")
# The ranks of a tensor-parallel group are meant to read the same samples.
expect(LOOP.format("dist.new_group([0, 1])\nloader = DataLoader(data, 8)", "pass"))

PLAIN = "net = DDP(model)\nloader = DataLoader(torch.utils.data.TensorDataset(x))"
SPLIT = "DataLoader(other, sampler=DistributedSampler(other))"
for finding, loop in [
    (SAME, f"for a, b in zip({SPLIT}, loader):\n  net(a, b).backward()"),
    (SAME, "net(torch.ones(1)).backward()\nfor x in loader:\n  net(x).backward()"),
    (SAME, "for x in loader:\n  net.module.loss_of(x).backward()"),
    ("", "for i, x in enumerate(loader):\n  if i % 4 == dist.get_rank():\n    net(x).backward()"),
]:
    expect(f"{PLAIN}{finding}\n{loop}")

# Data that is made up needs no dividing.
MADE_UP = "net = DDP(model)\nfor batch in DataLoader({}(), 8):{}\n  net(batch).backward()"
for name, finding in [("Texts", SAME), ("DummyTexts", "")]:
    expect(f"class {name}(torch.utils.data.Dataset): pass\n" + MADE_UP.format(name, finding))

DRAW = "net = DDP(model)\n{}\nwhile True:\n  net(tokens[torch.randint(99, (8,))]).backward()"
expect(DRAW.format(f"torch.manual_seed(7){SAME}"))
expect(DRAW.format("torch.manual_seed(7 + dist.get_rank())"))
expect(DRAW.format("torch.manual_seed(7)\ntorch.manual_seed(dist.get_rank())"))
expect(DRAW.format(""))
# A draw inside a loader's batch is a mask or a time step.
WEB = "for _ in webdataset.WebLoader(shards)"
expect(DRAW.format("import webdataset\ntorch.manual_seed(7)").replace("while True", WEB))
expect(
    DRAW.format("torch.manual_seed(7)").replace(
        "while True", "for _ in DataLoader(data, 8, sampler=DistributedSampler(data))"
    )
)
# A draw among loaders picks a task.
TASKS = "import numpy\nnumpy.random.seed(7)\ntasks = {name: DataLoader(name) for name in names}"
expect(
    DRAW.format(TASKS).replace(
        "tokens[torch.randint(99, (8,))]", "next(iter(tasks[numpy.random.choice(names)]))"
    )
)

AROUND = "  # error: gradient-reduction"
for step in [
    f"loss = net.module(x){AROUND}",
    f"loss = model(x){AROUND}",
    f"loss = (net.module if hasattr(net, 'module') else net)(x){AROUND}",
    "loss = net(x)",
    "loss = net(x) + net.module(y)",
    "loss = net.module(x); net(y).backward()",
    "loss = library.distill(net, net.module(x))",
    "loss = head(model(x).detach())",
    "loss = model(x); [dist.all_reduce(p.grad) for p in model.parameters()]",
]:
    expect(f"net = DDP(model)\nfor x in batches:\n  {step}\n  loss.backward()")
# A frozen model beside another one is a teacher.
expect("""
    net, student = DDP(model.requires_grad_(False)), DDP(Net())
    F.mse_loss(student(x), net.module(x)).backward()
""")
# An attack needs the gradients of its input, and takes no step with the others.
ATTACK = """
    net = DDP(model)
    for x in batches:
        for turn in range(9):
            net.module(x).backward(){}
            {}
        net(x).backward()
        optimizer.step()
"""
expect(ATTACK.format("", "x = x + x.grad.sign()"))
expect(ATTACK.format(AROUND, "optimizer.step()"))
