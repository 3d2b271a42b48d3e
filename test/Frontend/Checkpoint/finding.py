# Which checkpoint a job is held against.
# RUN: %python %s

from argparse import Namespace

from checkpoints import OPTIMIZER, WEIGHTS, expect, megatron, save
from harness import run, write

TP = "--tensor-model-parallel-size"

expect(megatron(f"{TP} 2"), "skipped: ", "run is not here (--checkpoint)")
expect(megatron(f'{TP} 2 --load ""'), "skipped: the checkpoint's path is empty")
run("meshc", "check", megatron(""), "--checkpoint=absent", statuses=(2,))

for flags, *parts in [
    (f"{TP} 2 --ckpt-format torch",),
    (f"{TP} 4 --ckpt-format torch", "saved with tp 4", WEIGHTS),
    (f"{TP} 4 --ckpt-format torch_dist",),
    (f"{TP} 4 --ckpt-format torch_dist --use-distributed-optimizer", OPTIMIZER),
    (f"{TP} $N --ckpt-format torch", "skipped: in the job that saved"),
]:
    expect(megatron(f"{TP} 2"), *parts, options=["--checkpoint", megatron(flags, name="old.sh")])
expect(megatron(""), "skipped: ", "0 jobs", options=["--checkpoint", write("notes.txt", "")])

state = {"args": Namespace(tensor_model_parallel_size=1), "optimizer": {}}
save(
    {"latest_checkpointed_iteration.txt": "1", "iter_0000001/mp_rank_00/model_optim_rng.pt": state}
)
for folder in ("run", "run/iter_0000001"):
    expect(megatron(f"{TP} 2 --load remote"), WEIGHTS, options=["--checkpoint", folder])
expect(megatron(f"{TP} 2", before="mkdir -p run"), WEIGHTS)
for before in [
    "rm -rf run",
    "python convert.py --out=run",
    "echo 2 > run/latest_checkpointed_iteration.txt",
]:
    expect(megatron(f"{TP} 2", before=before), "skipped: the script may change run first")

save({"latest_checkpointed_iteration.txt": "1", "iter_0000001/model.gguf": ""})
expect(megatron(f"{TP} 2"), "skipped: meshc does not know the format")
