"""One clipped step, in the ways that people write it."""

import argparse

import torch
import torch.distributed as dist
import torch.nn.functional as F
import toy
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel as FSDP
from torch.distributed.fsdp import ShardingStrategy, fully_shard
from torch.nn.parallel import DistributedDataParallel as DDP

parser = argparse.ArgumentParser()
parser.add_argument("--wrap")
parser.add_argument("--clip")
args = parser.parse_args()

dist.init_process_group("gloo")
model = toy.make_model()
cpu = torch.device("cpu")
if args.wrap == "ddp":
    model = DDP(model)
elif args.wrap == "fsdp1":
    model = FSDP(model, device_id=cpu)
elif args.wrap == "unsharded":
    model = FSDP(model, device_id=cpu, sharding_strategy=ShardingStrategy.NO_SHARD)
elif args.wrap == "fsdp2":
    fully_shard(model, mesh=init_device_mesh("cpu", (dist.get_world_size(),)))

inputs, labels = toy.batch(dist.get_rank())
F.cross_entropy(model(inputs), labels).backward()
if args.clip == "early":
    torch.nn.utils.clip_grad_norm_(model.parameters(), toy.LIMIT)
if args.wrap == "none":
    for p in model.parameters():
        dist.all_reduce(p.grad, dist.ReduceOp.AVG)

if args.clip == "torch":
    torch.nn.utils.clip_grad_norm_(model.parameters(), toy.LIMIT)
elif args.clip == "method":
    model.clip_grad_norm_(toy.LIMIT)
elif args.clip in ("local", "summed"):
    squares = sum(p.grad.to_local().norm() ** 2 for p in model.parameters())
    if args.clip == "summed":
        dist.all_reduce(squares)
    for p in model.parameters():
        p.grad.mul_(toy.LIMIT / squares.sqrt().item())
toy.sgd(model.parameters()).step()

weights = model.state_dict().values()
toy.finish(
    toy.distance([w.full_tensor() if args.wrap == "fsdp2" else w for w in weights], clipped=True)
)
