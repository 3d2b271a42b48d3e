"""device_mesh.py AXIS=SIZE...: sums 2 ** rank along each axis of a DeviceMesh."""

import json
import socket
import sys
from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh

axes = dict(word.split("=") for word in sys.argv[1:])
dist.init_process_group("gloo")
mesh = init_device_mesh("cpu", tuple(map(int, axes.values())), mesh_dim_names=tuple(axes))
report = {"host": socket.gethostname()}
for axis in axes:
    members = torch.tensor(1 << dist.get_rank())
    dist.all_reduce(members, group=mesh.get_group(axis))
    report[axis] = members.item()
Path(f"groups.{dist.get_rank()}").write_text(json.dumps(report))
dist.barrier()
dist.destroy_process_group()
