# Sizes against sums done by hand, and times against what physics demands of them.
# RUN: %python %s

import json
import math

from harness import estimate, toml, write

GIB = 2**30
L, H, F, V, KV, S = 8, 1024, 4096, 32000, 256, 2048
LAYER = 2 * H * H + 2 * H * KV + 3 * H * F
BASE = {
    "cluster": {"nodes": 2, "gpus_per_node": 8, "gpu": "H100"},
    "mesh": {},
    "batch": {"global": 256, "micro": 1, "sequence": S},
    "model": {
        **{"layers": L, "hidden": H, "heads": 16, "kv_heads": 4, "ffn": F, "vocab": V},
        **{"gated": True, "tied": False},
    },
    "training": {},
}


def job(**changes):
    return estimate(write("job.toml", toml({k: v | changes.get(k, {}) for k, v in BASE.items()})))


def stages(key, **changes):
    return [stage.get(key, stage["bytes"].get(key)) for stage in job(**changes)["stages"]]


# Logical, resident and aggregate sizes are three things.
logical = L * (LAYER + 2 * H) + 2 * V * H + H
split = job(mesh={"tp": 2, "pp": 4})
half = 2 * (LAYER // 2 + 2 * H)
assert split["parameters"] == job()["parameters"] == logical
owned = [half + V * H // 2, half, half, half + V * H // 2 + H]
assert [stage["parameters"] for stage in split["stages"]] == owned
assert split["aggregate_state_bytes"] == 18 * sum(owned) * 4
totals = [sum(stage["bytes"].values()) for stage in split["stages"]]
assert (split["peak_bytes"], split["aggregate_bytes"]) == (max(totals), 4 * sum(totals))

# Tied weights are one tensor, which a pipeline holds twice.
tied = {"model": {"tied": True}}
assert job(**tied)["parameters"] == logical - V * H
assert stages("parameters", **tied) == [logical - V * H]
assert sum(stages("parameters", mesh={"pp": 2}, **tied)) == logical

# dp and cp make copies, and each stage of ZeRO shards one more thing over both.
for zero in range(4):
    held = job(mesh={"cp": 2, "zero": zero})["stages"][0]["bytes"]
    for key, size, level in (("optimizer", 12, 1), ("gradients", 4, 2), ("weights", 2, 3)):
        assert held[key] == size * logical // (16 if zero >= level else 1), (zero, key)
assert stages("optimizer", training={"precision": "fp32"}) == [8 * logical]
assert stages("gradients", training={"gradient_precision": "bf16"}) == [2 * logical]

# Spare layers go to the middle.
assert stages("layers", mesh={"pp": 4}, model={"layers": 10}) == [2, 3, 3, 2]
assert stages("layers", mesh={"pp": 4}, model={"layers": 11}) == [3, 3, 3, 2]

# Experts follow ep, and shard their state over the ranks that are left.
mixture = {"experts": 8, "top_k": 2, "expert_ffn": 512}
routed = L * 8 * 3 * H * 512
dense = logical - L * 3 * H * F + L * 8 * H
assert job(model=mixture)["parameters"] == dense + routed
assert stages("parameters", model=mixture, mesh={"ep": 4}) == [dense + routed // 4]
assert stages("optimizer", model=mixture, mesh={"ep": 4, "zero": 1}) == [
    12 * (dense // 16 + routed // 4 // 4)
]

# The first stage of 1F1B holds a whole model's activations, however deep the pipeline is.
inner = 4 * H + 4 * KV + 6 * F
one = S * (8 * H + inner)


def first(mesh, **changes):
    return stages("activations", mesh={"pp": 2} | mesh, **changes)[0]


assert first({}) == first({"pp": 4}) == L * one
assert first({"pp": 4}, batch={"global": 8}) == L * one // 2
assert first({"virtual_stages": 2}) == L * one * (1 + 1 / 4)
assert first({"schedule": "gpipe"}) == 32 * L // 2 * one
assert first({"cp": 2}) == L * one // 2
assert first({"tp": 4}) == L * S * (8 * H + inner // 4)
assert first({"tp": 4, "sequence_parallel": True}) == L * one // 4
assert first({}, training={"recompute": "full"}) == L * 2 * S * H + one
scores = 5 * 16 * S * S
assert first({}, training={"flash_attention": False}) == L * (one + scores)
assert first({}, training={"flash_attention": False, "recompute": "selective"}) == L * one + scores

# The parts of a step add up, and each is there only with its cause.
plain = job()
assert math.isclose(sum(split["seconds"].values()), split["step_seconds"])
assert math.isclose(plain["tokens_per_second"] * plain["step_seconds"], 256 * S)
flops = 6 * (L * LAYER + V * H) + 6 * L * H * S
assert math.isclose(plain["mfu"], plain["tokens_per_second"] * flops / 16 / 989e12, rel_tol=1e-3)
assert 0 < plain["mfu"] < 0.8
assert [plain["seconds"][key] for key in ("tp", "cp", "ep", "pp", "bubble")] == [0] * 5
assert all(split["seconds"][key] > 0 for key in ("tp", "pp", "bubble"))


def seconds(key, **changes):
    return job(**changes)["seconds"][key]


assert seconds("ep", model=mixture, mesh={"ep": 2}) > 0 < seconds("cp", mesh={"cp": 2})
assert seconds("compute", training={"recompute": "full"}) > 1.15 * seconds("compute")
assert seconds("bubble", mesh={"pp": 2, "virtual_stages": 2}) < seconds("bubble", mesh={"pp": 2})
assert seconds("dp", mesh={"overlap": []}) > seconds("dp")
across = {"tp": 4, "order": ["tp", "dp"]}
assert seconds("tp", mesh=across) > seconds("tp", mesh={"tp": 4})
assert seconds("tp", mesh=across, cluster={"fast_domain": 16}) == seconds("tp", mesh={"tp": 4})

# A GPU's figures are data.
assert seconds("compute", cluster={"gpu_tflops": 500}) > seconds("compute")
for name, gib in (("a100_40gb", 40), ("NVIDIA A100-SXM4-80GB", 80), ("v100-16g", 16)):
    assert job(cluster={"gpu": name})["gpu_bytes"] == gib * GIB, name
assert plain["fits"] is True and job(cluster={"gpu_memory_gib": 4})["fits"] is False
strange = job(cluster={"gpu": "abacus"})
assert strange["peak_bytes"] and (strange["fits"], strange["step_seconds"]) == (None, None)
figures = {"gpu_tflops": 9, "hbm_gb_per_s": 9, "fabric_gb_per_s": 9, "network_gb_per_s": 9}
assert job(cluster={"gpu": "abacus"} | figures)["step_seconds"] > 0

# What is not known is left out and named, and never makes a job fit.
for lacking in ({"model": {"vocab": None}}, {"batch": {"sequence": None}}):
    part = job(**lacking)
    assert part["uncounted"] and part["fits"] is None and part["peak_bytes"] < plain["peak_bytes"]
assert job(model={"vocab": None})["parameters"] is None
assert job(model={"hidden": None})["peak_bytes"] is None
assert job(model={"layers": 2**31 - 1})["stages"] == []
assert job(batch={"sequence": 2**31 - 1}, training={"flash_attention": False})["fits"] is False

# A model needs no job.
shape = {"num_hidden_layers": L, "hidden_size": H, "intermediate_size": F, "vocab_size": V}
shape |= {"num_attention_heads": 16, "num_key_value_heads": 4}
assert (
    estimate(write("a.json", json.dumps(shape | {"model_type": "llama"})))["parameters"] == logical
)
novel = estimate(write("b.json", json.dumps(shape | {"model_type": "novel"})))
assert novel["parameters"] is None and '"novel"' in novel["reason"]
for preset, published in (("llama3-8b", 8030261248), ("deepseek-v3", 671026404352)):
    assert estimate("--model", preset)["parameters"] == published
assert (
    len(estimate("--model", "llama3-8b", "--pp", 4, "--nodes", 1, "--gpu", "A100")["stages"]) == 4
)
