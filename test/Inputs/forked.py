"""Runs PyTorch's launchers and their ranks in forks of this process.

Importing PyTorch takes far longer than a small program runs, and so it is done once.
"""

import importlib
import multiprocessing
import os
import signal
import socket
import string
import sys
import traceback

from harness import SCRATCH
from ranks import PROGRAMS

os.environ |= {"PET_LOCAL_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
sys.path.insert(0, str(PROGRAMS))
for name in ["torch.distributed.launch", "torch.distributed.fsdp", "torch._dynamo", "deepspeed"]:
    importlib.import_module(name)

torchrun = sys.modules["torch.distributed.run"]
run_program = torchrun.run_script_path


def rank(*command):
    """Runs one rank to its end, and prints its error.

    torchrun shows the error of the rank that exits first, and stops the others. But a rank that
    times out closes its connections at once, so a peer may exit before it, with another error.
    """
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        run_program(*command)
    except Exception:
        traceback.print_exc()
        raise


torchrun.run_script_path = rank


def agent(command, variables, log, everyone):
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    os.chdir(SCRATCH)
    os.environ |= variables
    command = command.replace("torchrun", "python -m torch.distributed.run", 1)
    _, _, module, *words = string.Template(command).substitute(variables).split()
    # The first agent serves the store. A second tenant keeps that up until all agents have left
    # torchrun's exit barrier, where a slow one would otherwise lose its connection.
    if everyone.parties > 1 and variables["NODE_RANK"] == "0":
        address = variables["MASTER_ADDR"], int(variables["MASTER_PORT"])
        _tenant = sys.modules["torch.distributed"].TCPStore(
            *address, is_master=True, multi_tenant=True
        )
    sys.modules[module].main(["--run-path", "--start-method=fork", *words])
    everyone.wait()


def launch(command, nodes, **variables):
    """Runs `command` once for each node, all on the loopback, and returns what they print."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    path = SCRATCH / "agents.log"
    path.write_text("")
    forks = multiprocessing.get_context("fork")
    everyone = forks.Barrier(nodes)
    with path.open("a") as log:
        agents = [
            forks.Process(
                target=agent, args=(command, variables | {"NODE_RANK": str(node)}, log, everyone)
            )
            for node in range(nodes)
        ]
        for each in agents:
            each.start()
        for each in agents:
            each.join(90)
            each.terminate()
    return path.read_text()
