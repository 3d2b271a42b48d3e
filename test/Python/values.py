# A value is followed wherever a program keeps it.
# RUN: %python %s

from entry import expect

CLIP = "clip_grad_norm_(net.parameters(), 1.0)"
WRONG = "  # error: per-rank-clipping"

# Each leaves the wrapper W in `net`.
for text in [
    "def build():\n  return 1, W(model)\n_, net = build()",
    "parts = {'net': W(model)}\nnet = parts['net']",
    "parts = {}\nparts.update(net=W(model))\nnet = parts.get('net')",
    "parts = []\nparts.append(W(model))\nnet = parts[-1]",
    "for net in [W(model)]: pass",
    "net = [kind(m) for kind, m in zip([W, print], [model])][-1]",
    "net, = [W(each) for each in (model,)]",
    "def pass_on(*a, **k):\n  return take(*a, **k)\ndef take(a, b=None):\n  return b\n"
    "net = pass_on(1, b=W(model))",
    "import functools\nnet = functools.partial(W, device_id=0)(model)",
    "net = (lambda m: W(m))(model)",
    "class A:\n  def __init__(self, m):\n    self.m = self.wrap(m)\n  def wrap(self, m): return m\n"
    "class B(A):\n  def wrap(self, m): return W(super().wrap(m))\nnet = B(model).m",
    "class A:\n  @classmethod\n  def make(cls): return cls.kind(model)\n"
    "class B(A):\n  kind = W\nnet = B.make()",
    "class A:\n  kind = W\nclass A(A): pass\nnet = A().kind(model)",
    "from dataclasses import dataclass, field\n@dataclass\nclass C:\n  size: int\n"
    "  kinds: list = field(default_factory=lambda: [W])\nnet = C(1).kinds[0](model)",
    "def wrapped(f):\n  def call(m): return W(f(m))\n  return call\n"
    "@wrapped\ndef build(m): return m\nnet = build(model)",
    "import contextlib\n@contextlib.contextmanager\ndef built():\n  yield W(model)\n"
    "with built() as net: pass",
    "class Built:\n  def __enter__(self): return W(model)\nwith Built() as net: pass",
    "class S: pass\ns = S()\nfor k, v in dict(net=W(model)).items():\n  setattr(s, k, v)\n"
    "net = getattr(s, 'net', None)",
    "class S:\n  def __init__(self, table): self.__dict__ = table\nnet = S({'m': W(model)}).m",
    "class S: pass\ns = S()\ns.__dict__.update(m=W(model))\nnet = s.m",
    "class S: pass\ns = S()\ns.__setattr__('m', W(model))\nnet = s.m",
    "import munch\nnet = munch.Munch(m=W(model)).m",
    "match 'b':\n  case 'a':\n    net = model\n  case _:\n    net = W(model)",
    "net = W(model)\nif not isinstance(net, (DDP, FSDP)):\n  net = model",
]:
    expect(f"W = FSDP\n{text}\n{CLIP}{WRONG}")
    expect(f"W = DDP\n{text}\n{CLIP}")

LONE = "  # error: collective-order"
for text in [
    "def only_main(f):\n  def call():\n    if rank == 0:\n      f()\n  return call\n"
    f"@only_main\ndef wait():\n  dist.barrier(){LONE}\nwait()",
    f"writer = Writer() if rank == 0 else None\nif writer is not None:\n  dist.barrier(){LONE}",
    f"def save():\n  if True:\n    if rank > 0:\n      return\n  dist.barrier(){LONE}\nsave()",
    f"for step in steps:\n  if rank:\n    continue\n  dist.barrier(){LONE}",
    # A counter does not keep its first value.
    "class T:\n  step = 0\n  def go(self):\n    if self.step > 9 and rank == 0:\n"
    f"      dist.barrier(){LONE}\n    self.step += 1\nt = T()\nwhile True:\n  t.go()",
    "import collections\nclass Meter:\n  def sync(self):\n"
    f"    dist.all_reduce(x){LONE}\nmeters = collections.defaultdict(Meter)\n"
    "if rank == 0:\n  for meter in meters.values():\n    meter.sync()",
    # Every rank gets to these.
    "def save():\n  try:\n    if rank:\n      return\n  finally:\n    dist.barrier()\nsave()",
    "def save():\n  if rank:\n    return\nsave()\ndist.barrier()",
    # Unseen code has made the group.
    "GROUP = None\ndef group():\n  assert GROUP is not None\n  return GROUP\n"
    "if rank < 2:\n  dist.all_reduce(x, group=group())",
]:
    expect(f"rank = dist.get_rank()\n{text}")
