# Every model of the table is as large as its makers say.
# RUN: %python %s %root/lib/Engines/HubModels.cpp

import re
import sys
from pathlib import Path

from harness import estimate

# Counted by transformers.
EXACT = {
    "Qwen/Qwen3-8B": 8190735360,
    "Qwen/Qwen3-30B-A3B-Instruct-2507": 30532122624,
    "Qwen/Qwen2.5-0.5B-Instruct": 494032768,
    "Qwen/Qwen2.5-7B": 7615616512,
    "deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B": 1777088000,
    "deepseek-ai/DeepSeek-V3": 671026404352,
    "meta-llama/Llama-3.2-1B": 1235814400,
    "meta-llama/Meta-Llama-3.1-405B": 405853388800,
    "mistralai/Mixtral-8x22B-v0.1": 140620634112,
    "google/gemma-2-9b-it": 9241705984,
    "gpt2": 124439808,
}
# In billions, where the name does not say it or leaves the embeddings out.
ADVERTISED = {
    "Qwen1.5-MoE-A2.7B": 14.3,
    "DeepSeek-R1-Distill-Qwen-1.5B": 1.78,
    "Qwen2-VL-2B": 1.5,
    "Qwen3-VL-2B-Instruct": 1.7,
    "Llama-3.2-1B": 1.23,
    "Llama-4-Scout-17B-16E": 109,
    "Llama-4-Maverick-17B-128E": 400,
    "Mistral-Nemo-Base-2407": 12,
    "Mistral-Large-Instruct-2407": 123,
    "Mixtral-8x7B-v0.1": 46.7,
    "Mixtral-8x22B-v0.1": 141,
    "Mixtral-8x22B-Instruct-v0.1": 141,
    "gemma-2b": 2.5,
    "gemma-7b": 8.5,
    "gemma-2-2b": 2.6,
    "Phi-3-mini-4k-instruct": 3.8,
    "phi-4": 14,
    "Phi-4-mini-instruct": 3.8,
    "OLMoE-1B-7B-0924": 6.9,
    "DeepSeek-V2-Lite": 15.7,
    "DeepSeek-V2": 236,
    "DeepSeek-V3": 671,
    "Kimi-K2-Base": 1000,
    "GLM-4.5-Air": 106,
    "GLM-4.5": 355,
    "gpt2": 0.124,
    "gpt2-medium": 0.355,
    "gpt2-large": 0.774,
    "gpt2-xl": 1.558,
}

for name, count in EXACT.items():
    assert estimate("--model", name)["parameters"] == count, name

rows = re.findall(r'^    \{"(\w+)", "([^ "]+)', Path(sys.argv[1]).read_text(), re.MULTILINE)
assert len(rows) > 90
for kind, pattern in rows:
    name = re.sub(r"\{([^,}]*)[^}]*\}", r"\1", pattern)
    # A stage has the language model, without the encoders of images.
    stages = estimate("--model", name)["stages"]
    # meshc does not count linear attention.
    if kind.startswith("qwen3_5"):
        assert not stages, name
        continue
    count = stages[0]["parameters"]
    billions = ADVERTISED.get(name.split("/")[-1])
    if not billions:
        size, unit = re.search(r"-([\d.]+)([bm])\b", name.lower()).groups()
        billions = float(size) / (1 if unit == "b" else 1000)
    assert 0.95 < count / billions / 1e9 < 1.11, (name, count)
