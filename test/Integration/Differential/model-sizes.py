# meshc counts the parameters of the models that transformers and torchtitan build.
# REQUIRES: frameworks
# RUN: %tools-python %s

import importlib
import json
import random

import torch
from differential import without_triton
from harness import estimate, toml, write
from transformers import AutoConfig, AutoModelForCausalLM

TYPES = """llama granite smollm3 mistral mixtral phi3 qwen2 qwen2_moe qwen3 qwen3_moe gemma gemma2
gemma3_text olmo2 olmo3 olmoe deepseek_v2 deepseek_v3 glm4_moe llama4_text gpt_oss gpt2 gpt_neox
starcoder2"""
SWITCHES = ["attention_bias", "mlp_bias", "qkv_bias", "use_bias", "use_qk_norm"]
SWITCHES += ["tie_word_embeddings"]
LEFT_OUT = [*SWITCHES, "n_positions", "n_inner"]


def built(make):
    with torch.device("meta"):
        return sum(p.numel() for p in make().parameters())


rng = random.Random(0)
for kind in TYPES.split():
    usual = AutoConfig.for_model(kind).to_dict()
    usual |= {key: 6 for key in ("num_hidden_layers", "n_layer") if key in usual}
    usual = {key: value for key, value in usual.items() if not isinstance(value, list)}
    variants = [usual, {key: value for key, value in usual.items() if key not in LEFT_OUT}]
    variants += [usual | {key: not usual[key]} for key in SWITCHES if key in usual]
    for key in ("decoder_sparse_step", "interleave_moe_layer_step", "first_k_dense_replace"):
        variants += [usual | {key: rng.choice([2, 4])}] * (key in usual)
    variants += [usual | {"q_lora_rank": None}] * ("q_lora_rank" in usual)
    for settings in variants:
        path = write("config.json", json.dumps(settings))
        config = AutoConfig.from_pretrained(path)
        real = built(lambda config=config: AutoModelForCausalLM.from_config(config))
        counted = estimate("--model", path)["parameters"]
        changed = {key: value for key, value in settings.items() if usual[key] != value}
        # Biases in latent attention are refused, not miscounted.
        is_refused = kind.startswith("deepseek") and any("bias" in key for key in changed)
        assert counted == (None if is_refused else real), (kind, changed, counted, real)

without_triton()
for family, flavors in {
    "llama3": "debugmodel 8B 70B 405B",
    "llama4": "debugmodel 17bx16e 17bx128e",
    "qwen3": "debugmodel debugmodel_moe 4B 32B 30B-A3B",
    "deepseek_v3": "debugmodel 16B 236B 671B",
    "gpt_oss": "debugmodel 20b",
}.items():
    spec = importlib.import_module(f"torchtitan.models.{family}").get_train_spec()
    for flavor in flavors.split():
        args = spec.model_args[flavor]
        args.moe_impl = "standard"
        real = built(lambda spec=spec, args=args: spec.model_cls(args))
        job = write("job.toml", toml({"model": {"name": family, "flavor": flavor}, "training": {}}))
        assert estimate(job)["parameters"] == real, (
            family,
            flavor,
            estimate(job)["parameters"],
            real,
        )
