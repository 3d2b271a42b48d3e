"""Training jobs whose first rank has been measured on a GPU, as their users would write them."""

import json
from dataclasses import dataclass

from harness import SCRATCH, toml, write


def decoder(kind, layers, hidden, heads, kv_heads, ffn, vocab, tied=False, **more):
    return {
        "model_type": kind,
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "intermediate_size": ffn,
        "vocab_size": vocab,
        "tie_word_embeddings": tied,
        "max_position_embeddings": 32768,
    } | more


MODELS = {
    "tinyllama": decoder("llama", 22, 2048, 32, 4, 5632, 32000),
    "llama2-7b": decoder("llama", 32, 4096, 32, 32, 11008, 32000),
    "llama3-1b": decoder("llama", 16, 2048, 32, 8, 8192, 128256, tied=True),
    "llama3-3b": decoder("llama", 28, 3072, 24, 8, 8192, 128256, tied=True),
    "llama3-8b": decoder("llama", 32, 4096, 32, 8, 14336, 128256),
    "qwen2-1.5b": decoder("qwen2", 28, 1536, 12, 2, 8960, 151936, tied=True),
    "qwen2-7b": decoder("qwen2", 28, 3584, 28, 4, 18944, 152064),
    "qwen3-1.7b": decoder("qwen3", 28, 2048, 16, 8, 6144, 151936, tied=True, head_dim=128),
    "pythia-1.4b": decoder("gpt_neox", 24, 2048, 16, 16, 8192, 50304),
}


@dataclass
class Job:
    name: str
    program: str
    ranks: int
    arguments: str
    files: dict

    def script(self):
        """Writes the job's files, and returns its launch script."""
        for name, text in self.files.items():
            (SCRATCH / name).parent.mkdir(exist_ok=True)
            write(name, text)
        nodes, each = max(1, self.ranks // 8), min(8, self.ranks)
        launch = f"torchrun --nnodes {nodes} --nproc-per-node {each} --rdzv-endpoint head:29500"
        return write("job.sh", f"{launch} {self.program} {self.arguments}\n")


def trainer(model, micro, sequence, ranks=1, engine=None, recompute=False, accumulation=1):
    files = {"model/config.json": json.dumps(MODELS[model])}
    arguments = (
        f"--model_name_or_path ./model --output_dir out --bf16 --max_seq_length {sequence}"
        f" --per_device_train_batch_size {micro} --gradient_accumulation_steps {accumulation}"
        f" --gradient_checkpointing {recompute}"
    )
    if engine and engine.startswith("zero"):
        automatic = ["train_micro_batch_size_per_gpu", "gradient_accumulation_steps"]
        files["zero.json"] = json.dumps(
            dict.fromkeys([*automatic, "gradient_clipping"], "auto")
            | {"bf16": {"enabled": True}, "zero_optimization": {"stage": int(engine[-1])}}
        )
        arguments += " --deepspeed zero.json"
    elif engine:
        files["fsdp.json"] = json.dumps({"version": int(engine[-1])})
        arguments += " --fsdp 'full_shard auto_wrap' --fsdp_config fsdp.json"
    name = f"trainer {model} {micro}x{sequence} {engine or 'dp'}/{ranks}"
    name += " recompute" * recompute + f" m={accumulation}" * (accumulation > 1)
    return Job(name, "finetune.py", ranks, arguments, files)


def titan(model, micro, sequence, ranks=1, tp=1, recompute="none", compiled=False):
    family, flavor = model.split("-", 1)
    config = {
        "job": {"dump_folder": "out"},
        "model": {"name": family, "flavor": flavor},
        "training": {"local_batch_size": micro, "seq_len": sequence},
        "parallelism": {"tensor_parallel_degree": tp},
        "activation_checkpoint": {"mode": "selective", "selective_ac_option": recompute}
        if recompute in ("op", "2")
        else {"mode": recompute},
        "compile": {"enable": compiled},
    }
    name = f"torchtitan {model} {micro}x{sequence} fsdp/{ranks // tp} tp={tp} {recompute}"
    name += " compiled" * compiled
    arguments = "--job.config_file titan.toml"
    return Job(name, "-m torchtitan.train", ranks, arguments, {"titan.toml": toml(config)})


# On an H200 with PyTorch 2.11, transformers 5.17, DeepSpeed 0.20.4 and torchtitan 0.2.2: the GiB
# allocated at the peak, the GiB taken from the GPU, and the seconds in a step.
READINGS = [
    (trainer("tinyllama", 8, 2048), 41.59, 45.76, 0.318),
    (trainer("llama3-1b", 2, 4096), 32.1, 35.01, 0.186),
    (trainer("llama3-1b", 2, 4096, accumulation=2), 34.41, 38.92, 0.367),
    (trainer("qwen2-1.5b", 4, 4096, recompute=True), 38.02, 48.25, 0.56),
    (trainer("qwen3-1.7b", 2, 4096), 47.81, 51.1, 0.311),
    (trainer("pythia-1.4b", 8, 2048), 48.9, 51.97, 0.341),
    (trainer("llama2-7b", 1, 2048, recompute=True), 50.28, 52.96, 0.336),
    (trainer("llama3-8b", 1, 4096, ranks=8, engine="fsdp1"), 43.75, 54.23, 0.463),
    (trainer("llama3-8b", 2, 8192, ranks=8, engine="fsdp2", recompute=True), 40.25, 53.75, 2.194),
    (trainer("llama3-3b", 1, 4096, ranks=8, engine="zero1"), 30.51, 35.4, 0.236),
    (trainer("llama2-7b", 1, 4096, ranks=8, engine="zero2"), 46.39, 55.97, 0.425),
    (trainer("qwen2-7b", 2, 4096, ranks=8, engine="zero3", recompute=True), 32.74, 39.67, 1.302),
    (titan("qwen3-1.7B", 2, 4096), 62.85, 66.04, 0.289),
    (titan("llama3-8B", 1, 4096, ranks=8), 38.71, 49.24, 0.414),
    (titan("llama3-8B", 1, 4096, ranks=8, compiled=True), 31.92, 40.8, 0.397),
    (titan("llama3-8B", 1, 8192, ranks=8, recompute="op"), 39.66, 50.9, 0.909),
    (titan("llama3-8B", 1, 8192, ranks=8, recompute="2"), 45.65, 56.29, 0.934),
    (titan("llama3-8B", 2, 8192, ranks=8, recompute="full"), 40.0, 52.73, 2.022),
    (titan("llama3-70B", 4, 8192, ranks=256, tp=8, recompute="full"), 16.79, 23.1, 4.037),
]

# The allocator keeps freed blocks while the GPU has room, so a job may take more than it needs.
LEAST_SHARE_OF_TAKEN = 0.97
