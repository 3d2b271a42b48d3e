# The Python reader follows names through a script, and says when it cannot read one.
# RUN: %python %s

import argparse
import json
from pathlib import Path

from entry import expect, script
from harness import SCRATCH, run, write

CLIP = "clip_grad_norm_(model.parameters(), 1.0)"
WRONG = "  # error: per-rank-clipping"
MAYBE = "  # warning: per-rank-clipping"

expect(f"""
    import torch.nn.utils as tools, torch.distributed.fsdp
    from torch import nn

    class Trainer:
        def __init__(self, net, *, limit=1.0):
            self.net, self.limit = torch.distributed.fsdp.FullyShardedDataParallel(net), limit

        def step(self):
            tools.clip_grad_norm_(self.net.parameters(), max_norm=self.limit){WRONG}

    def main():
        trainer = Trainer(model)
        for batch in loader:
            trainer.step()

    if __name__ == "__main__":
        main()
""")

# Syntax that must not put the reader off.
for text in [
    "x = f'{a['b']!r:>{width}} {{' rb'\\'' '''\n'''",
    "match x:\n  case [1, *rest] | {'k': v} if v: pass\nmatch = case = 1",
    "type Pair[T] = tuple[T, T]\ndef f[T](a: T = 1, /, *b: *Ts, **c) -> 'T': ...",
    "try:\n  pass\nexcept* (A, B) as e:\n  pass\nelse:\n  pass\nfinally:\n  pass",
    "async def f():\n  async with (a as b, c):\n    yield [await d async for d in e if (g := d)]",
    "x = lambda a, *, b=1: a @ b if not a else ~b[1:, ::2, ...]; größe = 0x_fe-1e-3j",
    "x = 1 + \\\r\n  2\r\nif x:\r\n\tpass\r\n",
    "def again():\n  again()\nagain()",
]:
    expect(f"{text}\nmodel = FSDP(model)\n{CLIP}{WRONG}")

# After each of these, the name may stand for something else.
for text in [
    "model = library.unwrap(model)",
    "for model in models: pass",
    "with library.unwrapped() as model: pass",
    "def swap():\n  global model\n  model = Net()\nswap()",
]:
    expect(f"model = FSDP(model)\n{text}\n{CLIP}")
for text in [
    "exec(open('settings.py').read())",
    "globals().update(settings)",
    "from contextlib import contextmanager\n"
    "@contextmanager\ndef off():\n  global shards\n  shards = False\n  yield\n"
    "  shards = True\noff()",
]:
    expect(f"shards = True\n{text}\nmodel = FSDP(model) if shards else model\n{CLIP}{MAYBE}")


def status_of(path):
    output = json.loads(run("meshc", "check", path, "--format=json"))
    assert not output["diagnostics"], output
    return output["files"][0]


for text, reason in [
    ("x = 'open", "the string on line 13 does not end"),
    ("if x:\n    a\n  b", "line 15 is indented like no block around it"),
    ("x = = 1", "line 13"),
    ("x = " + "(" * 100_000, "line 13"),
    ("x = " + "-" * 100_000 + "1", "line 13"),
]:
    alone = status_of(script(text))
    launched = status_of(write("run.sh", "torchrun --nproc-per-node 4 train.py\n"))
    assert alone["status"] == "unreadable" and reason in alone["reason"], alone
    assert launched["status"] == "partial" and reason in json.dumps(launched), launched
for text in [
    "x = " + "1 + " * 50_000 + "1",
    "x = 1\n" + "x = x + x\n" * 5000 + "if x: pass",
    "x = y\n" + "x = x and x\n" * 100 + "if x: dist.barrier()",
]:
    assert status_of(script(text))["status"] == "partial"

# Nothing is run or imported.
write("library.py", f"open('{SCRATCH}/ran', 'w')")
expect(f"import library\nopen('{SCRATCH}/ran', 'w')")
assert not (SCRATCH / "ran").exists()
assert status_of(SCRATCH / "library.py")["status"] == "skipped"

# Python's own library has most of its syntax.
START = "import torch\ntorch.distributed.init_process_group()\n"
for module in sorted(Path(argparse.__file__).parent.glob("[a-p]*.py")):
    found = status_of(write("module.py", START + module.read_text("utf-8", "replace")))
    assert found["status"] == "partial", (module, found)

# Python refuses a no-break space outside strings and comments. It is no part of a name.
expect(f"model = FSDP(model)  # \xa0\nx = '\xa0'\n{CLIP}{WRONG}")
assert "no-break space" in run(
    "meshc", "check", script("model =\xa0FSDP(model)"), statuses=(0, 1, 2)
)
