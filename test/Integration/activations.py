# A layer of a Trainer job keeps what transformers' own model saves for its backward pass.
# REQUIRES: frameworks
# RUN: %tools-python %s

import json

import torch
from harness import estimate, write
from transformers import AutoConfig, AutoModelForCausalLM

TOKENS = 64
SHAPE = {
    "hidden_size": 512,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "head_dim": 64,
    "intermediate_size": 1792,
    "vocab_size": 64,
    "pad_token_id": 0,
}


def saved_bytes(config):
    model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    saved = {}

    def count(tensor):
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    tokens = torch.randint(config.vocab_size, (1, TOKENS))
    with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
        _kept = model(tokens, labels=tokens, use_cache=False)
    for weight in model.parameters():
        saved.pop(weight.untyped_storage().data_ptr(), None)
    return sum(saved.values())


def estimated_bytes(config):
    write("config.json", json.dumps(config.to_dict()))
    job = write(
        "job.sh",
        f"torchrun train.py --model_name_or_path ./ --output_dir out --max_seq_length {TOKENS}"
        " --bf16 --per_device_train_batch_size 1\n",
    )
    return estimate(job)["stages"][0]["bytes"]["activations"]


# The last two keep more in ways of their own: Gemma scales in 32 bits, and Phi-3's values are a
# view that holds on to its queries and keys.
for kind, tolerance in {
    "llama": 0.01,
    "mistral": 0.01,
    "qwen2": 0.01,
    "qwen3": 0.01,
    "granite": 0.01,
    "gemma3_text": 0.15,
    "phi3": 0.15,
}.items():
    one, two = (AutoConfig.for_model(kind, num_hidden_layers=n, **SHAPE) for n in (1, 2))
    real = saved_bytes(two) - saved_bytes(one)
    said = estimated_bytes(two) - estimated_bytes(one)
    print(f"{kind}: {said / real - 1:+.1%}")
    assert abs(said / real - 1) < tolerance, (kind, said, real)
