# What each framework keeps for a parameter, and what out-of-memory makes of it.
# RUN: %python %s

import json

from harness import SCRATCH, check, estimate, write

SHAPE = "--num-layers 32 --hidden-size 4096 --num-attention-heads 32 --vocab-size 32000"
EIGHT = ("--nodes", 1, "--gpus-per-node", 8, "--gpu", "A100-40GB")


def megatron(flags, header="--gres=gpu:a100_40gb:8", program="pretrain_gpt.py"):
    return write(
        "job.sh",
        f"#!/bin/bash\n#SBATCH --nodes=1 {header}\nexport CUDA_DEVICE_MAX_CONNECTIONS=1\n"
        f"torchrun --standalone --nproc-per-node 8 {program} {SHAPE} --seq-length 2048 "
        f"--max-position-embeddings 2048 --micro-batch-size 1 --global-batch-size 64 {flags}\n",
    )


def per_parameter(*job):
    stage = estimate(*job)["stages"][0]
    keys = ("weights", "gradients", "optimizer")
    return [round(stage["bytes"][key] / stage["parameters"], 3) for key in keys]


def levels(*job):
    return [d["severity"] for d in check(*job) if d["rule"] == "out-of-memory"]


for flags, expected in {
    "--bf16": [2, 4, 12],
    "--fp16": [2, 2, 16],
    "": [4, 4, 8],
    "--bf16 --use-distributed-optimizer": [2, 4, 1.5],
    "--bf16 --use-distributed-optimizer --num-distributed-optimizer-instances 4": [2, 4, 6],
    "--bf16 --optimizer dist_muon": [2, 4, 1],
    "--bf16 --optimizer sgd": [2, 4, 8],
    "--bf16 --use-precision-aware-optimizer --exp-avg-dtype bf16": [2, 4, 8],
    "--bf16 --optimizer-cpu-offload": [2, 0, 0],
    "--bf16 --use-megatron-fsdp --data-parallel-sharding-strategy optim_grads": [2, 0.5, 1.5],
}.items():
    assert per_parameter(megatron(flags)) == expected, flags

for flags, expected in {
    "--decoder-first-pipeline-num-layers 5": [5, 9, 9, 9],
    "--num-layers 30 --account-for-embedding-in-pipeline-split "
    "--account-for-loss-in-pipeline-split": [7, 8, 8, 7],
    "--pipeline-model-parallel-layout 'Et*2|t*12|t*12|t*6L'": [2, 12, 12, 6],
}.items():
    stages = estimate(megatron("--pipeline-model-parallel-size 4 " + flags))["stages"]
    assert [stage["layers"] for stage in stages] == expected, flags

# Megatron's defaults are GPT-2's, and its flags spell other models exactly.
gpt2 = "--num-layers 12 --hidden-size 768 --num-attention-heads 12 --vocab-size 50257"
assert estimate(megatron(gpt2 + " --max-position-embeddings 1024"))["parameters"] == 124439808
latent = (
    "--num-layers 61 --hidden-size 7168 --num-attention-heads 128 --ffn-hidden-size 18432 "
    "--vocab-size 129280 --swiglu --disable-bias-linear --normalization RMSNorm "
    "--position-embedding-type rope --untie-embeddings-and-output-weights --num-experts 256 "
    "--moe-ffn-hidden-size 2048 --moe-shared-expert-intermediate-size 2048 "
    "--moe-layer-freq '([0]*3+[1]*58)' --multi-latent-attention --q-lora-rank 1536 "
    "--kv-lora-rank 512 --qk-layernorm"
)
assert estimate(megatron(latent))["parameters"] == estimate("--model", "deepseek-v3")["parameters"]

split = "--bf16 --tensor-model-parallel-size 8 --sequence-parallel"
for job, expected in [
    (lambda: megatron("--bf16"), ["error"]),
    (lambda: megatron("--bf16", "--gres=gpu:8 --constraint=a100"), ["error"]),
    (lambda: megatron("--bf16", "--gres=gpu:8 --constraint=a100|b200"), []),
    (lambda: megatron("--bf16", "--gres=gpu:8"), []),
    (lambda: megatron("--bf16 --use-distributed-optimizer", "--gres=gpu:a100:8"), []),
    (
        lambda: megatron("--bf16 --use-distributed-optimizer", "--gres=gpu:a100:8 -C 40gb"),
        ["error"],
    ),
    (lambda: megatron(split), []),
    (lambda: megatron(split + " --micro-batch-size 32"), ["warning"]),
    (lambda: megatron(split + " --micro-batch-size 32 --recompute-granularity full"), []),
    (lambda: megatron(split + " --micro-batch-size 32 --activations-checkpoint-method x"), []),
    (lambda: megatron(split + " --micro-batch-size 32 --fp8-format hybrid"), ["remark"]),
    (lambda: megatron("--bf16 --lr 1", program="pretrain_mine.py"), ["warning"]),
    (lambda: megatron("--bf16 --lr 1 --lora-rank 8", program="pretrain_mine.py"), []),
    (lambda: megatron("--bf16", program="generate.py"), []),
    (lambda: megatron("--bf16 --hybrid-override-pattern M*M*"), []),
]:
    assert levels(job()) == expected, job().read_text()

# meshc.toml names the GPU, and its figures do not pass to another.
write("meshc.toml", '[cluster]\ngpu = "A100"\ngpu_memory_gib = 40\n')
assert levels(megatron("--bf16", "--gres=gpu:8")) == ["error"]
assert levels(megatron("--bf16", "--gres=gpu:8"), "--gpu", "B200") == []
(SCRATCH / "meshc.toml").unlink()

(SCRATCH / "model").mkdir()
llama = {"model_type": "llama", "num_hidden_layers": 60, "hidden_size": 6656}
llama |= {"num_attention_heads": 52, "intermediate_size": 17920, "vocab_size": 32000}
write("model/config.json", json.dumps(llama))


def axolotl(more, **zero):
    write("ds.json", json.dumps({"bf16": {"enabled": True}, "zero_optimization": zero}))
    text = "base_model: model\ndatasets: []\nmicro_batch_size: 1\nsequence_len: 512\n"
    return write("a.yaml", text + more + "\ndeepspeed: ds.json\n" * bool(zero)), *EIGHT


offloads = {"offload_optimizer": {"device": "cpu"}}
assert per_parameter(*axolotl("")) == [2, 2, 4]
assert per_parameter(*axolotl("fsdp_config: {a: 1}")) == [0.5, 0.5, 1]
assert per_parameter(*axolotl("", stage=2)) == [2, 0.25, 1.5]
assert per_parameter(*axolotl("adapter: qlora\nload_in_4bit: true")) == [0.5, 0, 0]
assert per_parameter(*axolotl("fsdp: [hybrid_shard]"), "--nodes", 16) == [0.5, 0.5, 1]
assert per_parameter(*axolotl("fsdp: [no_shard]")) == [4, 4, 8]
assert per_parameter(*axolotl("", stage=3, mics_shard_size=4)) == [0.5, 0.5, 3]
assert estimate(*axolotl("rl: dpo"))["uncounted"] == ["the reference model"]
assert levels(*axolotl("adapter: lora", stage=2)) == ["error"]
assert levels(*axolotl("adapter: lora", stage=3)) == []
assert levels(*axolotl("adapter: qlora\nload_in_4bit: true")) == []
assert levels(*axolotl("", stage=3)) == ["error"]
assert levels(*axolotl("", stage=3, offload_optimizer={"device": "none"})) == ["error"]
assert levels(*axolotl("", stage=3, **offloads)) == []
assert estimate(*axolotl("", stage=3, **offloads))["fits"] is None

trainer = "model_name_or_path: model\nper_device_train_batch_size: 1\nbf16: true\n"
factory = trainer + "do_train: true\nstage: sft\n"
assert per_parameter(write("t.yaml", factory + "finetuning_type: full"), *EIGHT) == [4, 4, 8]
assert per_parameter(write("t.yaml", factory), *EIGHT) == [2, 0, 0]
two_bits = factory + "quantization_bit: 2\nquantization_method: hqq"
assert per_parameter(write("t.yaml", two_bits), *EIGHT) == [0.25, 0, 0]
assert levels(write("t.yaml", factory + "use_kt: true"), *EIGHT) == []
# Accelerate's config, which is not in sight, may shard it.
full = write("full.yaml", factory + "finetuning_type: full")
assert levels(full, *EIGHT) == ["remark"]
assert levels(write("t.sh", f"llamafactory-cli train {full}\n"), *EIGHT) == ["warning"]
# A program of the user's own may quantise or freeze in its code.
assert levels(write("t.yaml", trainer), *EIGHT) == ["remark"]
write("model/config.json", json.dumps(llama | {"model_type": "novel"}))
assert levels(*axolotl("")) == []

titan = '[model]\nname = "llama3"\nflavor = "8B"\n[training]\nseq_len = 64\n'
assert per_parameter(write("t.toml", titan), *EIGHT) == [0.5, 0.5, 1]
assert per_parameter(write("t.toml", titan + "enable_cpu_offload = true"), *EIGHT) == [0, 0, 0]
nanotron = """parallelism: {dp: 8, pp: 1, tp: 1}
model: {model_config: {is_llama_config: true}}
optimizer: {zero_stage: 1, accumulate_grad_in_fp32: true}
"""
assert per_parameter(write("n.yaml", nanotron), *EIGHT) == [2, 4, 1.5]

# A converter is given the flags of the training, but takes no step.
HUGE = (
    "export CUDA_DEVICE_MAX_CONNECTIONS=1\ntorchrun --nproc-per-node 8 {} --num-layers 80 --bf16"
    " --hidden-size 8192 --num-attention-heads 64 --seq-length 4096 --max-position-embeddings 4096"
    " --micro-batch-size 1 --tensor-model-parallel-size 1 --train-iters 9 --vocab-size 32000\n"
)
assert levels(write("m.sh", HUGE.format("finetune_and_eval.py")), *EIGHT) == ["warning"]
assert levels(write("m.sh", HUGE.format("weight_converter.py")), *EIGHT) == ["remark"]

write("model/config.json", json.dumps(llama))


def kept(more):
    return estimate(*axolotl(more))["stages"][0]["bytes"]


# Kernels of the layers keep less than transformers' own operations, and those of the loss do not.
ONLY_LOSS = "liger_fused_linear_cross_entropy: true\n"
for kernel in ("liger_rms_norm", "flash_attn_fuse_mlp", "torch_compile"):
    assert kept(f"{ONLY_LOSS}{kernel}: true")["activations"] < kept(ONLY_LOSS)["activations"]

# DDP reduces a copy of the gradients, which DeepSpeed's stage 0 does not.
copied = kept("")
plain = estimate(*axolotl("", stage=0))["stages"][0]["bytes"]
assert copied["buffers"] - plain["buffers"] == copied["gradients"], (copied, plain)
