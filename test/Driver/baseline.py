# A baseline hides what it has recorded, however the finding is reached, and nothing else.
# RUN: %python %s

import json
import re
import subprocess

from harness import run
from repositories import repository

BAD = "cluster = { nodes = 2, gpus_per_node = 8 }\nmesh.tp = 16\n"
SETTINGS = {"meshc.toml": 'baseline = "known.json"\n'}
MEGATRON = (
    "torchrun --standalone --nproc-per-node {} pretrain_gpt.py --tensor-model-parallel-size 1 "
    "--micro-batch-size 1 --global-batch-size {}\n"
)
LOOP = """import torch
from torch.distributed.fsdp import FullyShardedDataParallel
torch.distributed.init_process_group()
net = FullyShardedDataParallel(torch.nn.Linear(2, 2))
net(torch.ones(2)).sum().backward()
torch.nn.utils.clip_grad_norm_(net.parameters(), 0.5)
"""


def found(*words, folder="."):
    report = run("meshc", "check", "--format=json", *words, cwd=tree / folder, statuses=(0, 1))
    return [f"{d['file']} {d['rule']}" for d in json.loads(report)["diagnostics"]]


def record(*paths):
    run("meshc", "check", "--write-baseline", *paths, cwd=tree)
    return json.loads((tree / "known.json").read_text())["findings"]


# A finding stays known when its line moves. Another file or another finding is new.
tree = repository("plain", SETTINGS | {"a.toml": BAD, "sub/b.toml": BAD})
record()
(tree / "a.toml").write_text("# moved\n\n" + BAD)
assert "no new findings, 2 in the baseline" in run("meshc", "check", cwd=tree)
(tree / "link").symlink_to("sub")
assert found("link/b.toml") == []
(tree / "a.toml").write_text(BAD.replace("2, gpus_per_node = 8", "8, gpus_per_node = 2"))
assert found("a.toml") == ["a.toml tp-crosses-nodes"]
(tree / "a.toml").write_text("# moved\n\n" + BAD)
assert found(folder="sub") == [] and len(found("--baseline=")) == 2
(tree / "c.toml").write_text(BAD)
(tree / "a.toml").write_text(BAD + "batch = { global = 3, micro = 2 }\n")
assert found() == ["a.toml batch-divisibility", "c.toml tp-crosses-nodes"]
record("c.toml")
assert found() == ["a.toml batch-divisibility"]

# Only a walk forgets a file that is gone, and only a file that was read loses a finding.
(tree / "sub/b.toml").unlink()
assert len(record("c.toml")) == 3
(tree / "a.toml").write_text(BAD + "[broken\n")
(tree / "c.toml").write_text(BAD.replace("16", "8"))
kept = [(entry["job"], entry["rule"]) for entry in record()]
assert kept == [("a.toml", "syntax"), ("a.toml", "tp-crosses-nodes")], kept
(tree / "a.toml").write_text("mesh.tp = 16\nbatch.micro = 1\n")
assert [entry["rule"] for entry in record()] == ["tp-crosses-nodes"]
(tree / "known.json").write_text("{")
run("meshc", "check", "--write-baseline", cwd=tree, statuses=[2])
assert (tree / "known.json").read_text() == "{"

# A hook passes whichever file has changed: an entry script, a sourced file or a config.
files = {
    "loop.py": LOOP,
    "unused.py": "import torch.distributed as d\nd.init_process_group()\n"
    "if d.get_rank() == 0:\n    d.barrier()\n",
    "loop.sh": "torchrun --standalone --nproc-per-node 4 loop.py\n",
    "sizes.sh": "BATCH=7\n",
    "gpt.sh": "source sizes.sh\n" + MEGATRON.format(4, "$BATCH"),
    "ds.json": '{"train_batch_size": 6}',
    "ds.sh": "torchrun --standalone --nproc-per-node 4 t.py --deepspeed_config ds.json\n",
}
tree = repository("hooked", SETTINGS | files)
record()
for name in files:
    assert found(name, "--baseline=") and not found(name), name
(tree / "known.json").unlink()
record("loop.sh", "gpt.sh", "ds.sh")
assert [name for name in files if found(name)] == ["unused.py"]
# The same line is new in another job, or with other numbers around it.
(tree / "new.sh").write_text(files["gpt.sh"])
assert found("sizes.sh") == found("new.sh") == ["sizes.sh batch-divisibility"]
(tree / "gpt.sh").write_text("source sizes.sh\n" + MEGATRON.format(2, "$BATCH"))
assert found("gpt.sh") == ["sizes.sh batch-divisibility"]

# Runs at the same time all get their entries in.
names = [f"job{number}.sh" for number in range(24)]
tree = repository("parallel", SETTINGS | dict.fromkeys(names, MEGATRON.format(4, 7)))
command = ["meshc", "check", "--quiet", "--write-baseline"]
writers = [subprocess.Popen([*command, name], cwd=tree) for name in names]
assert [writer.wait() for writer in writers] == [0] * len(names)
assert found() == []

# The file holds no text of a line, and the digest does not depend on a secret in it.
line = "export API_TOKEN={} NCCL_P2P_DISABLE=yes\n" + MEGATRON.format(4, 8)
tree = repository("private", SETTINGS | {"job.sh": line.format("swordfish")})
before = record()
assert len(before) == 1 and re.fullmatch("[0-9a-f]{16}", before[0]["line"])
assert before[0].keys() == {"job", "file", "rule", "line", "numbers"}
(tree / "job.sh").write_text(line.format("another-one"))
assert record() == before

# Version 1 hides what it hid under any wording, also after it has been written as version 2.
tree = repository("old", SETTINGS | {"a.toml": BAD, "b.toml": BAD})
entry = {"file": "a.toml", "rule": "tp-crosses-nodes", "message": "so", "source": "mesh.tp = 16"}
(tree / "known.json").write_text(json.dumps({"version": 1, "findings": [entry]}))
assert found() == ["b.toml tp-crosses-nodes"]
assert len(record("b.toml")) == 2 and found() == []
