# The parameters of each stage are those that PyTorch leaves on its ranks.
# REQUIRES: frameworks
# RUN: %tools-python %s

import importlib
import json

from differential import without_triton
from harness import estimate, toml, write
from ranks import launch

without_triton()
stages_of = importlib.import_module("torchtitan.distributed.pipeline_parallel")

config = {"model_type": "llama", "num_hidden_layers": 4, "hidden_size": 64, "vocab_size": 128}
config |= {"num_attention_heads": 8, "num_key_value_heads": 4, "intermediate_size": 96}
config |= {"attention_bias": True, "mlp_bias": True, "tie_word_embeddings": True}
write("config.json", json.dumps(config))
real = launch(8, "shards.py")
mesh = {"pp": 2, "dp": 2, "tp": 2, "zero": 3}
job = estimate(write("job.toml", toml({"mesh": mesh, "model": {"config": "config.json"}})))
assert job["parameters"] == real["logical"]
for rank, held in enumerate(real["ranks"]):
    stage = job["stages"][rank // 4]
    assert [stage["parameters"], stage["bytes"]["weights"] // 2] == held, (rank, stage, held)

for pp, schedule, virtual in ((3, "1F1B", 1), (8, "1F1B", 1), (5, "Interleaved1F1B", 2)):
    parts = stages_of.generate_llm_fqn_per_model_part(pp * virtual, 126)
    layers = [sum(name.startswith("layers.") for name in part) for part in parts]
    parallelism = {"pipeline_parallel_degree": pp, "pipeline_parallel_schedule": schedule}
    job = write("job.toml", toml({"model": {"flavor": "405B"}, "parallelism": parallelism}))
    dealt = [stage["layers"] for stage in estimate(job)["stages"]]
    assert dealt == [sum(layers[rank::pp]) for rank in range(pp)], (pp, dealt, layers)
