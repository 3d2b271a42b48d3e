"""Trains as the first rank of a job, on one GPU.

PyTorch's fake process group stands in for the other ranks. It sends nothing, so the memory is
that of the real job without NCCL's buffers, and the time is without its traffic.
"""

import dataclasses
import os
import statistics
import sys
import time

import torch
import torch.distributed as dist
import transformers
from torch.testing._internal.distributed.fake_pg import FakeStore

WARM_UP, STEPS = 2, 5
GIB = 2**30


class Gauge(transformers.TrainerCallback):
    """Reads the GPU after each step."""

    def __init__(self):
        self.ends, self.allocated, self.reserved = [], 0, 0

    def on_step_end(self, *_, **__):
        torch.cuda.synchronize()
        self.ends.append(time.perf_counter())
        if len(self.ends) > WARM_UP:
            self.allocated = max(self.allocated, torch.cuda.max_memory_allocated())
            self.reserved = max(self.reserved, torch.cuda.max_memory_reserved())
        else:
            # Making the model may have left blocks that a job which loads one would not have.
            if len(self.ends) == 1:
                torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()

    def reading(self):
        free, total = torch.cuda.mem_get_info()
        steps = [end - start for start, end in zip(self.ends, self.ends[1:], strict=False)]
        return {
            "allocated": self.allocated / GIB,
            "reserved": self.reserved / GIB,
            "runtime": (total - free - torch.cuda.memory_reserved()) / GIB,
            "seconds": statistics.median(steps[WARM_UP - 1 :]),
        }


@dataclasses.dataclass
class ModelArguments:
    model_name_or_path: str
    max_seq_length: int


def with_trainer(gauge):
    sys.argv += f"--max_steps {STEPS} --save_strategy no --disable_tqdm True".split()
    parser = transformers.HfArgumentParser((ModelArguments, transformers.TrainingArguments))
    own, arguments = parser.parse_args_into_dataclasses()
    config = transformers.AutoConfig.from_pretrained(own.model_name_or_path, use_cache=False)
    with arguments.device:
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    samples = torch.randint(config.vocab_size, (4096, own.max_seq_length))
    data = [{"input_ids": tokens, "labels": tokens} for tokens in samples]
    transformers.Trainer(model, arguments, train_dataset=data, callbacks=[gauge]).train()


def with_torchtitan(gauge):
    sys.argv += f"--training.steps {STEPS} --metrics.log_freq 100".split()
    # Importing these reads the arguments and starts CUDA, so it waits until after the fork.
    from torchtitan import train as titan
    from torchtitan.protocols import train_spec

    def random_batches(job_config, **_):
        shape = job_config.training.local_batch_size, job_config.training.seq_len
        while True:
            yield {"input": torch.randint(2048, shape)}, torch.randint(2048, shape)

    class Measured(titan.Trainer):
        def train_step(self, batches):
            super().train_step(batches)
            gauge.on_step_end()

    stock = train_spec.get_train_spec
    train_spec.get_train_spec = lambda name: dataclasses.replace(
        stock(name), build_tokenizer_fn=None, build_dataloader_fn=random_batches
    )
    titan.main(Measured)


def measure(program, ranks, arguments):
    if ranks > 1 or "torchtitan" in program:
        os.environ |= {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": str(ranks)}
        os.environ |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29500"}
        dist.init_process_group("fake", rank=0, world_size=ranks, store=FakeStore())
    sys.argv = [program, *arguments]
    gauge = Gauge()
    (with_torchtitan if "torchtitan" in program else with_trainer)(gauge)
    return gauge.reading()
