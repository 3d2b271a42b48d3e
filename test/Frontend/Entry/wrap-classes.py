# A class that FSDP is told to wrap, and that the model lacks.
# RUN: %python %s

import json

from harness import SCRATCH, check, write

HEAD = """\
import copy, accelerate, torch, transformers as hf
from torch import nn
class Block(nn.Module):
  def __init__(self, width):
    super().__init__()
    self.mix = nn.Linear(width, width)
    self.register_buffer("scale", torch.ones(width).float())
class Spare(nn.Module): pass
def own(parts):
  class Net(nn.Module):
    def __init__(self):
      super().__init__()
      self.norm = nn.LayerNorm(8)
      parts(self)
  return Net()
def blocks(self): self.layers = nn.ModuleList([Block(8) for _ in range(99)])
"""
LOOP = "acc = accelerate.Accelerator()\nmodel = acc.prepare(model)\nmodel(x)\n"
TRAINER = """\
(args,) = hf.HfArgumentParser(hf.TrainingArguments).parse_args_into_dataclasses()
hf.Trainer(model=model, args=args).train()
"""
ACCELERATE = (
    "accelerate launch --num_processes 2 --use_fsdp --fsdp_auto_wrap_policy {policy}"
    " --fsdp_transformer_layer_cls_to_wrap {wanted} train.py"
)
TORCHRUN = "torchrun --nproc-per-node 2 train.py --per_device_train_batch_size 1 "


def level(model, wanted, loop=LOOP, launch=ACCELERATE, policy="TRANSFORMER_BASED_WRAP"):
    write("train.py", f"{HEAD}{model}\n{loop}")
    said = check(write("run.sh", launch.format(wanted=wanted, policy=policy) + "\n"))
    assert [d["rule"] for d in said] in ([], ["config-conflict"]), said
    return said[0]["severity"] if said else None


def built(body):
    return f"def parts(self):\n  {body}\nmodel = own(parts)"


for name, config in [("small", {}), ("custom", {"auto_map": {}})]:
    (SCRATCH / name).mkdir()
    write(f"{name}/config.json", json.dumps({"model_type": "qwen3"} | config))
OWN, AUTO = "model = own(blocks)", "model = hf.AutoModelForCausalLM.from_pretrained"
LLAMA = "model = hf.LlamaForCausalLM.from_pretrained(path())"

for model, wanted, severity in [
    (OWN, "Spare", "error"),
    (OWN, "Block,GPT2Block", "error"),
    (OWN, "Block", None),
    (OWN, "Net,LayerNorm", None),
    (LLAMA, "MistralDecoderLayer", "error"),
    (LLAMA, "LlamaDecoderLayer,Embedding,LlamaMLP", None),
    (AUTO + "('small')", "Qwen2DecoderLayer", "error"),
    (AUTO + "('small')", "Qwen3DecoderLayer", None),
    (AUTO + "('gpt2')", "BertLayer", "warning"),
    (AUTO + "('gpt2')", "GPT2Block", None),
    (built("self.text = hf.BertModel(hf.BertConfig())"), "Block", "error"),
    (built("self.text = hf.BertModel(hf.BertConfig())"), "BertLayer", None),
    ("class Mine(hf.Phi3Model): pass\nmodel = Mine({})", "PhiDecoderLayer", "error"),
    ("class Mine(hf.Phi3Model): pass\nmodel = Mine({})", "Phi3DecoderLayer", None),
    # Some part of the model is not known.
    (AUTO + "('custom')", "Block", None),
    (AUTO + "('someone/tuned')", "Block", None),
    (AUTO + "('gpt2', config=other())", "Block", None),
    ("model = library.build()", "Block", None),
    ("import tuner\n" + OWN + "\ntuner.patch(model)", "Spare", None),
    (OWN + "\nmodel.head = library.Head()", "Spare", None),
    (built("self.tower = torch.hub.load('a', 'b').trunk"), "Block", None),
    (built("self.add_module('tower', library.build())"), "Block", None),
    (built("self.all = nn.ModuleList()\n  self.all.append(KINDS[kind()](8))"), "Block", None),
    (built("self.all = nn.Transformer()"), "TransformerEncoderLayer", None),
    ("class Mine(library.Base): pass\nmodel = Mine()", "Block", None),
    ("class Mine(hf.PreTrainedModel): pass\nmodel = Mine.from_pretrained(p)", "Block", None),
    ("model = own(blocks) if big() else Spare()", "Spare", None),
]:
    assert level(model, wanted) == severity, (model, wanted)

# The names count only under their policy, and only if the program leaves that alone.
assert level(OWN, "Spare", policy="SIZE_BASED_WRAP") is None
OVERRIDE = "acc.state.fsdp_plugin.auto_wrap_policy = mine\nmodel = acc"
assert level(OWN, "Spare", LOOP.replace("model = acc", OVERRIDE)) is None
assert level(OWN, "Spare", LOOP.replace("Accelerator()", "Accelerator(fsdp_plugin=p)")) is None

FLAG = TORCHRUN + "--fsdp 'full_shard auto_wrap' --fsdp_transformer_layer_cls_to_wrap {wanted}"
FILE = TORCHRUN + "--fsdp 'full_shard auto_wrap' --fsdp_config fsdp.json"
assert level(LLAMA, "OPTDecoderLayer", TRAINER, FLAG) == "error"
assert level(LLAMA, "LlamaDecoderLayer", TRAINER, FLAG) is None
assert level(LLAMA, "OPTDecoderLayer", TRAINER, FLAG.replace(" auto_wrap", "")) is None
assert level(LLAMA, "OPTDecoderLayer", TRAINER) == "error"
for config, severity in [
    ({"transformer_layer_cls_to_wrap": ["LlamaDecoderLayer", "OPTDecoderLayer"]}, "error"),
    ({"fsdp_transformer_layer_cls_to_wrap": "OPTDecoderLayer"}, "error"),
    ({"transformer_layer_cls_to_wrap": ["LlamaDecoderLayer"]}, None),
    ({"transformer_layer_cls_to_wrap": "OPTDecoderLayer", "auto_wrap_policy": "NO_WRAP"}, None),
]:
    write("fsdp.json", json.dumps(config))
    assert level(LLAMA, "", TRAINER, FILE) == severity, config
