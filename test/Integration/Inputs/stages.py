"""One clipped step through a pipeline of two stages."""

import argparse

import torch
import torch.distributed as dist
import torch.nn.functional as F
import toy
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe

parser = argparse.ArgumentParser()
parser.add_argument("--clip")
args = parser.parse_args()

dist.init_process_group("gloo")
rank = dist.get_rank()
whole = toy.make_model()
part = whole[2:] if rank else whole[:2]
stage = PipelineStage(part, rank, 2, torch.device("cpu"))
schedule = ScheduleGPipe(stage, 4, F.cross_entropy)
inputs, labels = toy.whole_batch()
if rank:
    schedule.step(target=labels)
else:
    schedule.step(inputs)

if args.clip == "torch":
    torch.nn.utils.clip_grad_norm_(part.parameters(), toy.LIMIT)
else:
    squares = torch.nn.utils.get_total_norm([p.grad for p in part.parameters()]) ** 2
    dist.all_reduce(squares)
    torch.nn.utils.clip_grads_with_norm_(part.parameters(), toy.LIMIT, squares.sqrt())
toy.sgd(part.parameters()).step()

for p in whole[2].parameters():
    dist.broadcast(p.data, 1)
toy.finish(toy.distance(whole.parameters(), clipped=True))
