"""Runs PyTorch's launchers and their ranks in forks of this process.

Importing PyTorch takes far longer than a small program runs, and so it is done once.
"""

import importlib
import multiprocessing
import os
import socket
import string
import sys

from harness import SCRATCH
from ranks import PROGRAMS

os.environ |= {"PET_LOCAL_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
sys.path.insert(0, str(PROGRAMS))
for name in ["torch.distributed.launch", "torch.distributed.fsdp", "torch._dynamo", "deepspeed"]:
    importlib.import_module(name)


def agent(command, variables, log):
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    os.chdir(SCRATCH)
    os.environ |= variables
    command = command.replace("torchrun", "python -m torch.distributed.run", 1)
    _, _, module, *words = string.Template(command).substitute(variables).split()
    sys.modules[module].main(["--run-path", "--start-method=fork", *words])


def launch(command, nodes, **variables):
    """Runs `command` once for each node, all on the loopback, and returns what they print."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    path = SCRATCH / "agents.log"
    path.write_text("")
    with path.open("a") as log:
        agents = [
            multiprocessing.get_context("fork").Process(
                target=agent, args=(command, variables | {"NODE_RANK": str(node)}, log)
            )
            for node in range(nodes)
        ]
        for each in agents:
            each.start()
        for each in agents:
            each.join(90)
            each.terminate()
    return path.read_text()
