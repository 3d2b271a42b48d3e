"""Writes checkpoints without tensors, and checks the jobs that resume from them."""

import io
import json
import os
import pickle
import shutil
import zipfile
from argparse import Namespace

from harness import SCRATCH, run, write

RUN = SCRATCH / "run"
WEIGHTS = "the weights do not load"
OPTIMIZER = "the weights load, the optimizer state does not load"

os.chdir(SCRATCH)


def archive(state):
    """What torch.save writes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr("archive/data.pkl", pickle.dumps(state, protocol=2))
    return buffer.getvalue()


def dcp(folder, *keys, shard=b"tensors"):
    place = Namespace(relative_path="__0_0.distcp", offset=0, length=len(shard))
    metadata = Namespace(state_dict_metadata=dict.fromkeys(keys), storage_data={"first": place})
    return {f"{folder}/.metadata": pickle.dumps(metadata), f"{folder}/__0_0.distcp": shard}


def save(files):
    """Makes `run` hold just these files: text, bytes, or a state for torch.save."""
    shutil.rmtree(RUN, ignore_errors=True)
    RUN.mkdir()
    for name, contents in files.items():
        (RUN / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, str):
            contents = contents.encode()
        (RUN / name).write_bytes(contents if isinstance(contents, bytes) else archive(contents))


def verdict(job, *options):
    """What checkpoint-mesh says, or why it was skipped. Empty if the job can resume."""
    output = json.loads(run("meshc", "check", job, "--format=json", *options, statuses=(0, 1)))
    assert output["files"][0]["status"] in ("checked", "partial"), output
    said = [
        f"{d['severity']}: {d['message']}; {d['help']}"
        for d in output["diagnostics"]
        if d["rule"] == "checkpoint-mesh"
    ]
    skipped = output["files"][0]["skipped_checks"]
    return "\n".join(said + [f"skipped: {s['reason']}" for s in skipped if "checkp" in s["rule"]])


def expect(job, *parts, options=()):
    said = verdict(job, *options)
    assert all(part in said for part in parts) and bool(said) == bool(parts), (
        job.read_text(),
        said,
    )


def megatron(flags, ranks=8, before="", name="job.sh"):
    return write(
        name,
        f"{before}\ntorchrun --nproc-per-node {ranks} pretrain_gpt.py --micro-batch-size 1"
        f" --num-layers 8 --load run {flags}\n",
    )
