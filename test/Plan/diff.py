# The patch applies, keeps the comments, and leaves a job that checks clean with the best layout.
# RUN: %python %s

import json

from harness import SCRATCH, check, estimate, plan, run, show, write

CLUSTER = ("--nodes", 4, "--gpus-per-node", 8, "--gpu", "H100")
SCRIPT = """#!/bin/bash
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:h100:8
# KEEP the header
{setup}
head=$(scontrol show hostnames | head -n 1)
srun torchrun --nnodes 4 --nproc-per-node 8 --rdzv-backend c10d --rdzv-endpoint "$head:1" \\
  pretrain_gpt.py --num-layers 46 --hidden-size 6144 --num-attention-heads 48 --bf16 \\
  --vocab-size 32000 --seq-length 4096 --max-position-embeddings 4096 \\
  {flags}
"""
LLAMA = {"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096}
LLAMA |= {"num_attention_heads": 32, "intermediate_size": 11008, "vocab_size": 32000}
write("config.json", json.dumps(LLAMA))


def patched(name, text, *pins, options=CLUSTER, others=()):
    paths = [write(name, text), *(write(*other) for other in others)]
    best = plan(name, *options, *pins, cwd=SCRATCH)["candidates"][0]
    diff = run("meshc", "plan", name, "--diff", *options, *pins, cwd=SCRATCH, text=False)
    assert diff and paths[0].read_bytes() == text.encode()
    run("patch", "-p1", "--fuzz=0", "--binary", input=diff, cwd=SCRATCH, text=False)
    after = "".join(path.read_bytes().decode() for path in paths)
    assert [d for d in check(paths[0], *options) if d["severity"] != "remark"] == [], after
    shown = show(paths[0], *options)
    assert shown["batch"] == best["batch"], after
    assert all(shown["degrees"][axis] == size for axis, size in best["degrees"].items()), after
    assert after.count("KEEP") == (text + "".join(other[1] for other in others)).count("KEEP")
    return after


def script(setup, flags, *pins):
    return patched("job.sbatch", SCRIPT.format(setup=setup, flags=flags), *pins, options=())


# A variable is changed where it is set, and a new degree brings the export that it needs.
batch = "--micro-batch-size 1 --global-batch-size 512"
after = script("TP=1  # KEEP", "--tensor-model-parallel-size $TP " + batch, "--tp", 4)
assert "TP=4  # KEEP" in after and "export CUDA_DEVICE_MAX_CONNECTIONS=1" in after
# One that two settings share, or a sum, is replaced where it is used.
shared = "--tensor-model-parallel-size $N \\\n  --pipeline-model-parallel-size=$N \\\n  " + batch
assert "N=1\n" in script("N=1", shared, "--tp", 4, "--pp", 2)
assert "$((" not in script("", '--tensor-model-parallel-size "$((2 - 1))" ' + batch, "--tp", 8)
# Flags go away, from the middle and from the end; 46 layers fill 8 stages with the two ends.
full = batch + " \\\n  --recompute-granularity full \\\n  --recompute-method uniform\necho KEEP"
after = script("", full, "--recompute", "none", "--pp", 8)
assert "--recompute" not in after and "--account-for-loss" in after
script("A=(\n  --micro-batch-size 1  # KEEP\n  --global-batch-size 512\n)", '"${A[@]}"')

# A variable stays if anything else depends on it, in any branch. Printing it does not count.
TENSOR = "--tensor-model-parallel-size $TP " + batch
for other in ("RATE=${TP}e-4", "[ -d big ] && RATE=$((TP * X))", "export RUN=tp$TP", "mkdir tp$TP"):
    after = script(f"TP=1\n{other}", TENSOR + " --lr $RATE", "--tp", 4)
    assert "TP=1\n" in after and "--tensor-model-parallel-size 4" in after, after
setup = 'export TP=${TP:-1}\nUNUSED=$TP\necho "$TP"'
assert "${TP:-4}" in script(setup, TENSOR, "--tp", 4)

# A file that another job reads is not edited.
write("sizes.sh", "TP=1\n")
write("flags.sh", f'FLAGS="--tensor-model-parallel-size 1 {batch}"\n')
write("other.sbatch", SCRIPT.format(setup=". ./sizes.sh; . ./flags.sh", flags="$FLAGS"))
assert "parallel-size 4" in script(". ./sizes.sh", TENSOR, "--tp", 4)
assert (SCRATCH / "sizes.sh").read_text() == "TP=1\n"
write("job.sbatch", SCRIPT.format(setup=". ./flags.sh", flags="$FLAGS"))
DIFF = ("meshc", "plan", "job.sbatch", "--diff", "--tp", 4)
assert not run(*DIFF, cwd=SCRATCH, statuses=[1])
(SCRATCH / "other.sbatch").unlink()
assert "+++ b/flags.sh" in run(*DIFF, cwd=SCRATCH)

# A plan for other nodes changes their number wherever it is stated, and nothing that follows it.
for old, new in [
    ({}, ["--nodes=16", "--nnodes 16"]),
    ({"--nnodes 4": "--nnodes $SLURM_NNODES", "--nodes=4": "-N4"}, ["-N16", "$SLURM_NNODES"]),
    ({"--nnodes 4": "--nnodes $N", "head=": "N=4\nhead="}, ["--nodes=16", "N=16\n", "$N"]),
    ({"srun": "srun -N 4 -n 4", "--gres=gpu:h100:8": "--gpus=h100:32"}, ["-N 16 -n 16", ":128"]),
    ({"srun": "srun -n $((SLURM_NNODES * 1))"}, ["--nodes=16", "$((SLURM_NNODES * 1))"]),
    ({"# KEEP": "#SBATCH --gpus=32\n#"}, ["--gpus=128"]),
    ({"head=": "srun -N4 -n 8 mkdir a\nsrun -N1 ls -N4\nhead="}, ["-N16 -n 32", "-N1 ls -N4"]),
]:
    text = SCRIPT.format(setup="", flags="--tensor-model-parallel-size 1 " + batch)
    for pair in old.items():
        text = text.replace(*pair)
    path = write("job.sbatch", text)
    run("patch", "-p1", input=run(*DIFF, "--nodes", 16, cwd=SCRATCH), cwd=SCRATCH)
    assert show(path)["world_size"] == 128, path.read_text()
    assert all(part in path.read_text() for part in new), path.read_text()
    assert [d for d in check(path) if d["severity"] != "remark"] == []
# There is no patch if the training would change with the nodes.
steps = " --train-iters $((1000 / SLURM_NNODES))"
write("job.sbatch", SCRIPT.format(setup="", flags=batch + steps))
assert not run(*DIFF, "--nodes", 16, cwd=SCRATCH, statuses=[1])

NATIVE = """# KEEP
[mesh]
dp = 32  # KEEP
[batch]
global = 256
microbatches = 8
sequence = 8192
[model]
preset = "llama3-8b"
"""
for text in (NATIVE, "\ufeff" + NATIVE, NATIVE.rstrip(), NATIVE.replace("dp = 32", "")):
    patched("job.toml", text, "--tp", 2, "--recompute", "full")
after = patched("job.toml", NATIVE.replace("\n", "\r\n"), "--tp", 2, "--recompute", "full")
assert after.count("\n") == after.count("\r\n")
flow = "mesh: {tp: 8}  # KEEP\nbatch:\n  global: 64\n  sequence: 4096\nmodel: {preset: llama3-8b}\n"
patched("job.yaml", flow, "--pp", 2, "--recompute", "full")

TITAN = '[model]\nname = "llama3"\nflavor = "8B"  # KEEP\n[training]\nseq_len = 8192\n'
patched("titan.toml", TITAN + "local_batch_size = 8\n", "--pp", 2)
old = patched(
    "titan.toml",
    TITAN + "batch_size = 8\ntensor_parallel_degree = 8\n",
    "--tp",
    2,
    "--pp",
    1,
    "--micro-batch",
    2,
)
assert "[parallelism]" not in old

patched(
    "nanotron.yaml",
    """parallelism:
  dp: 32  # KEEP
  pp: 1
  tp: 1
model: {model_config: {is_llama_config: true}}
optimizer: {zero_stage: 0, accumulate_grad_in_fp32: true}
tokens: {sequence_length: 4096, micro_batch_size: 4, batch_accumulation_per_replica: 2}
""",
)
patched(
    "neox.yml",
    """{
  # KEEP
  "pipe-parallel-size": 1, "num_layers": 32, "hidden_size": 4096, "num_attention_heads": 32,
  "seq_length": 2048, "train_micro_batch_size_per_gpu": 16, "precision": "fp16",
  "optimizer": {"type": "Adam"},
}
""",
)
patched(
    "nemo.yaml",
    """trainer: {num_nodes: 4, devices: 8, precision: bf16}
model:
  tensor_model_parallel_size: 8  # KEEP
  virtual_pipeline_model_parallel_size:
  activations_checkpoint_granularity: null
  global_batch_size: 256
  micro_batch_size: 1
  encoder_seq_length: 4096
  num_layers: 32
  hidden_size: 4096
  num_attention_heads: 32
  optim: {name: distributed_fused_adam}
""",
    *("--pp", 2, "--virtual-stages", 2, "--recompute", "full"),
)
AXOLOTL = (
    "base_model: .  # KEEP\ndatasets: []\nsequence_len: 4096\nmicro_batch_size: 8\n"
    "gradient_accumulation_steps: 1\n"
)
# The settings of one job may be in two files, and "auto" stays.
engine = """{"train_micro_batch_size_per_gpu": 8, "gradient_accumulation_steps": "auto",
 "bf16": {"enabled": true}, "zero_optimization": {"stage": 1}}"""
after = patched(
    "axolotl.yaml",
    AXOLOTL + "deepspeed: ds.json\n",
    *("--zero", 3, "--micro-batch", 1),
    others=[("ds.json", engine)],
)
assert '"stage": 3' in after and '"auto"' in after
patched("two words.toml", NATIVE, "--tp", 2)
patched("LOUD.TOML", NATIVE, "--tp", 2, "--recompute", "full")

# Axolotl's state is half of a job file's usual one, and the written file says so.
plain = write("plain.yaml", AXOLOTL)
best = plan(plain, *CLUSTER, "-o", SCRATCH / "plain.toml")["candidates"][0]
assert estimate(SCRATCH / "plain.toml")["peak_bytes"] == best["peak_bytes"]
