"""One step of a small Llama, which Accelerate prepares as its config says."""

import argparse

import torch
from accelerate import Accelerator
from transformers import LlamaForCausalLM

parser = argparse.ArgumentParser()
parser.add_argument("--device-map")
args = parser.parse_args()

accelerator = Accelerator()
# The model would be split among several GPUs. With little room on the only one, it is split
# between that and the CPU.
torch.cuda.mem_get_info = lambda *_: (2**22, 2**36)
model = LlamaForCausalLM.from_pretrained("llama", device_map=args.device_map)
optimizer = torch.optim.AdamW(model.parameters())
model, optimizer = accelerator.prepare(model, optimizer)
tokens = torch.randint(256, (2, 16), device=accelerator.device)
accelerator.backward(model(tokens, labels=tokens).loss)
optimizer.step()
print("trained;", flush=True)
accelerator.end_training()
