"""Splits the model of config.json by pp, tp and FSDP, and reports what each rank holds."""

import json

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from transformers import AutoConfig, AutoModelForCausalLM


def held(module):
    return sum((p.to_local() if isinstance(p, DTensor) else p).numel() for p in module.parameters())


dist.init_process_group("gloo")
mesh = init_device_mesh("cpu", (2, 2, 2), mesh_dim_names=("pp", "dp", "tp"))
whole = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained("."))
logical, body = held(whole), whole.model
half = len(body.layers) // 2
stage = torch.nn.Sequential(
    *(
        [*body.layers[half:], body.norm, whole.lm_head]
        if mesh["pp"].get_local_rank()
        else [body.embed_tokens, *body.layers[:half]]
    )
)
for name, module in list(stage.named_modules()):
    if isinstance(module, torch.nn.Embedding) or name.endswith(("o_proj", "down_proj")):
        parallelize_module(module, mesh["tp"], RowwiseParallel())
    elif isinstance(module, torch.nn.Linear):
        parallelize_module(module, mesh["tp"], ColwiseParallel())
split = held(stage)
fully_shard(stage, mesh=mesh["dp"])

everyone = [None] * 8
dist.all_gather_object(everyone, [split, held(stage)])
if dist.get_rank() == 0:
    print("result=" + json.dumps({"logical": logical, "ranks": everyone}))
dist.destroy_process_group()
