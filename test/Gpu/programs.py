# The faults of a training program that only a GPU can show, each beside the program without it.
# RUN: %gpu-python %s

import torch
from gpu import ONE_NODE, PROGRAMS, TWO_NODES, verify
from harness import SCRATCH, write
from transformers import LlamaConfig, LlamaForCausalLM

torch.save(torch.nn.Linear(8, 8).cuda().state_dict(), SCRATCH / "saved.pt")
shape = {"hidden_size": 128, "intermediate_size": 512, "num_hidden_layers": 8, "vocab_size": 256}
LlamaForCausalLM(LlamaConfig(num_attention_heads=4, **shape)).save_pretrained(SCRATCH / "llama")


def accelerate(name, settings):
    write(name, f"compute_environment: LOCAL_MACHINE\nnum_processes: 2\n{settings}")
    return (
        f"accelerate launch --config_file {name} --main_process_port $MASTER_PORT"
        f" {PROGRAMS}/prepared.py"
    )


def wrapping(version, layer):
    return accelerate(
        f"{layer}{version}.yaml",
        f"distributed_type: FSDP\nfsdp_config:\n  fsdp_version: {version}\n"
        "  fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP\n"
        f"  fsdp_transformer_layer_cls_to_wrap: {layer}\n",
    )


DDP = accelerate("ddp.yaml", "distributed_type: MULTI_GPU\n")
NO_SUCH_GPU, NO_SUCH_CLASS = "invalid device ordinal", "Could not find the transformer layer class"
COLLECTIVES, RESUMING = f"{PROGRAMS}/collectives.py", f"{ONE_NODE} {PROGRAMS}/resuming.py"
verify(
    (f"{TWO_NODES} {COLLECTIVES}", [], "sum=2"),
    (f"{TWO_NODES} {COLLECTIVES} --device global", ["error rank-mapping"], NO_SUCH_GPU),
    (f"CUDA_VISIBLE_DEVICES=0 {ONE_NODE} {COLLECTIVES}", ["error gpu-visibility"], NO_SUCH_GPU),
    (RESUMING, ["remark out-of-memory"], "rank 1 loaded onto cuda:0"),
    (f"{RESUMING} --onto cpu", [], "rank 1 loaded onto cpu"),
    (DDP, [], "trained;"),
    (f"{DDP} --device-map auto", ["warning incompatible-features"], "You can't train a model"),
    (wrapping(1, "LlamaDecoderLayer"), [], "trained;"),
    (wrapping(1, "GPT2Block"), ["error config-conflict"], NO_SUCH_CLASS),
    (wrapping(2, "LlamaDecoderLayer"), [], "trained;"),
    (wrapping(2, "GPT2Block"), ["error config-conflict"], NO_SUCH_CLASS),
)
