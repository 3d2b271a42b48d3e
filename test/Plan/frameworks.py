# Each framework's own settings take a layout: the patch applies, and `show` reads the plan back.
# RUN: %python %s

import subprocess

from harness import SCRATCH, check, plan, run, show, write

H100 = ("--gpu", "H100")
CLUSTER = ("--nodes", 2, "--gpus-per-node", 8, *H100)
TORCHRUN = "torchrun --nnodes 2 --nproc-per-node 8 --rdzv-backend c10d --rdzv-endpoint a:1"
ONE = ("--top", 1)


def patched(name, text, *pins, more=()):
    options = (*(H100 if name.endswith(".sh") else CLUSTER), *more)
    path = write(name, text)
    best = plan(name, *options, *pins, *ONE, cwd=SCRATCH)["candidates"][0]
    diff = run("meshc", "plan", name, "--diff", *options, *pins, *ONE, cwd=SCRATCH)
    run("patch", "-p1", "--fuzz=0", input=diff, cwd=SCRATCH)
    after = path.read_text()
    assert [d for d in check(path, *options) if d["severity"] != "remark"] == [], after
    shown = show(path, *options)
    assert shown["batch"] == best["batch"], after
    assert all(shown["degrees"][axis] == size for axis, size in best["degrees"].items()), after
    return after


def refusal(name, text, *options):
    write(name, text)
    command = [str(word) for word in ("meshc", "plan", name, "--diff", *H100, *options)]
    done = subprocess.run(command, cwd=SCRATCH, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and not done.stdout, done
    return done.stderr


# torchtitan 0.3.0 gets overrides, and its subcommand comes last.
TITAN = TORCHRUN + " -m torchtitan.train --module llama3 --config llama3_8b"
FULL = ("--cp", 1, "--recompute", "full")
after = patched("titan.sh", TITAN + ' "$@" | tee log\n', "--tp", 2, "--pp", 2, *FULL)
assert "--training.disable_cuda_graphs" in after, after
assert after.endswith('"$@" activation-checkpoint:full | tee log\n'), after
text = TITAN + " --training.global_batch_size 16"
text += " \\\n  --parallelism.tensor_parallel_degree 4 \\\n  activation-checkpoint:none\n"
after = patched("titan.sh", text, "--tp", 1, "--pp", 1, "--replicas", 2, *FULL)
assert "  --parallelism.data_parallel_replicate_degree 2 \\\n" in after, after
assert after.endswith("\\\n  activation-checkpoint:full\n"), after
tokens = " --training.num_tokens_per_microbatch_per_dp_rank 32768\n"
after = patched("titan.sh", TITAN + tokens, "--tp", 1, "--pp", 1, "--micro-batch", 1, *FULL)
assert "dp_rank 8192" in after and f"per_train_step {16 * 32768}" in after, after

# 0.4.0 is planned, but has no place for the result.
PACKAGED = TORCHRUN + " -m torchtitan.train --module torchtitan_recipes.models.qwen3"
why = refusal("titan.sh", PACKAGED + " --config qwen3_14b\n", "--tp", 4, "--pp", 1)
assert "only from a config function" in why and "tensor_parallel_degree = 4" in why, why

# Hybrid sharding is searched where a framework has it, and only there.
TOML = '[model]\nname = "llama3"\nflavor = "8B"\n[training]\nlocal_batch_size = 1\n'
FLAT = ("--tp", 1, "--cp", 1, "--pp", 1)
toml = write("titan.toml", TOML)
searched = plan(toml, *CLUSTER, *FLAT)["evaluated"]
assert searched > plan(toml, *CLUSTER, *FLAT, "--replicas", 1)["evaluated"]
assert "replicate_degree = 2" in patched("titan.toml", TOML, *FLAT, "--replicas", 2)
own = plan(
    "--model", "llama3-8b", *CLUSTER, "--global-batch", 16, "--sequence", 2048, "--replicas", 2
)
assert "leave out --replicas" in own["reason"]

MEGATRON = f"""export CUDA_DEVICE_MAX_CONNECTIONS=1
{TORCHRUN} pretrain_gpt.py --num-layers 8 --hidden-size 1024 --num-attention-heads 8 --bf16 \\
  --seq-length 1024 --max-position-embeddings 1024 --vocab-size 1024 --micro-batch-size 1 \\
  --global-batch-size 16 --tensor-model-parallel-size 2 --sequence-parallel
"""
after = patched("megatron.sh", MEGATRON, *FLAT, "--replicas", 2)
assert "--num-distributed-optimizer-instances 2" in after and "--sequence-parallel" not in after

SPLIT = ("--tp", 2, "--cp", 2, "--pp", 1)
AUTOMODEL = """step_scheduler: {global_batch_size: 32, local_batch_size: 1}
dist_env: {backend: nccl}
model: {pretrained_model_name_or_path: Qwen/Qwen2.5-7B}
optimizer: {_target_: torch.optim.AdamW}
dataset: {seq_length: 4096}
distributed:
  dp_size: none
  tp_size: 1
"""
assert "dp_replicate_size: 2" in patched("automodel.yaml", AUTOMODEL, *SPLIT, "--replicas", 2)
packed = write("automodel.yaml", AUTOMODEL + "packed_sequence: {packed_sequence_size: 4096}\n")
assert "leave out --cp" in plan(packed, *CLUSTER, *SPLIT)["reason"]

AXOLOTL = """base_model: Qwen/Qwen2.5-7B
datasets: []
sequence_len: 4096
micro_batch_size: 1
gradient_accumulation_steps: 2
flash_attention: true
fsdp_version: 2
fsdp_config: {reshard_after_forward: true}
"""
after = patched("axolotl.yaml", AXOLOTL, *SPLIT, "--replicas", 2)
assert "dp_replicate_size: 2" in after and "dp_shard_size: 2" in after, after

SWIFT = "NNODES=2 NODE_RANK=$R MASTER_ADDR=a NPROC_PER_NODE=8 {} sft --model Qwen/Qwen2.5-7B"
SWIFT += " --tuner_type full --max_length 4096"
text = SWIFT.format("swift") + " --deepspeed zero3 --gradient_accumulation_steps 2\n"
assert "--sequence_parallel_size 2" in patched("swift.sh", text, "--cp", 2)
text = SWIFT.format("megatron") + " --recompute_granularity full --recompute_method uniform"
text += " --recompute_num_layers 1 --global_batch_size 64\n"
after = patched("swift.sh", text, "--tp", 4, "--pp", 2, "--recompute", "none")
assert "null" not in after and "--recompute_method" not in after, after

# LLaMA-Factory takes steps of accumulation for a global batch.
FACTORY = """model_name_or_path: Qwen/Qwen2.5-7B
stage: sft
do_train: true
finetuning_type: full
cutoff_len: 4096
per_device_train_batch_size: 1
gradient_accumulation_steps: 8
tensor_model_parallel_size: 2
sequence_parallel: true
"""
for mode in ("", "use_packed_sequences: true\n"):
    after = patched("factory.yaml", FACTORY + mode, "--tp", 1, "--pp", 4, "--cp", 1, "--zero", 1)
    assert "sequence_parallel: false" in after and "global_batch_size" not in after, after

# What a job of Megatron-Bridge leaves out is the recipe's, so the patch leaves nothing out.
BRIDGE = TORCHRUN + " run_recipe.py --recipe some_pretrain_config -gb 64 -tp 8 -sl 4096\n"
MODEL = ("--model", "llama3-8b")
after = patched("bridge.sh", BRIDGE, *SPLIT, "--recompute", "none", more=MODEL)
for part in ("-tp 2", " model.pipeline_model_parallel_size=1", " model.recompute_granularity=null"):
    assert part in after, after
assert "adapter" in refusal("bridge.sh", BRIDGE.replace("pretrain", "peft"), *MODEL)

# NeMo's settings are changed where they are written: in an override, or in the config.
NEMO = f"""{TORCHRUN} megatron_gpt_pretraining.py trainer.num_nodes=2 trainer.devices=8 \\
  --config-path . --config-name gpt model.tensor_model_parallel_size=8
"""
write(
    "gpt.yaml",
    """trainer: {num_nodes: 1, devices: 1, precision: bf16}
model:
  tensor_model_parallel_size: 1
  global_batch_size: 64
  micro_batch_size: 1
  encoder_seq_length: 1024
  num_layers: 8
  hidden_size: 1024
  num_attention_heads: 8
  optim: {name: distributed_fused_adam}
""",
)
assert "tensor_model_parallel_size=2" in patched("nemo.sh", NEMO, *SPLIT)
