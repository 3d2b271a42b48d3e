"""Runs launch scripts on this machine's GPU, with each node on the loopback."""

import os
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import SCRATCH, check

PROGRAMS = Path(__file__).parents[1] / "Gpu/Inputs"
ONE_NODE = "torchrun --nproc-per-node 2 --master-addr $MASTER_ADDR --master-port $MASTER_PORT"
TWO_NODES = (
    "torchrun --nnodes 2 --nproc-per-node 1 --node-rank $NODE_RANK"
    " --master-addr $MASTER_ADDR --master-port $MASTER_PORT"
)


def launch(script, nodes):
    """Runs `script` once for each node, and returns what they print."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    paths = [str(PROGRAMS / "shared_gpu"), os.environ.get("PYTHONPATH", "")]
    site = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "NCCL_SOCKET_IFNAME": "lo",
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_DEBUG": "WARN",
        "PYTHONPATH": os.pathsep.join(paths),
    }
    with tempfile.TemporaryFile("a+") as log:
        agents = [
            subprocess.Popen(
                ["bash", script],
                env=os.environ | site | {"NODE_RANK": str(node)},
                cwd=SCRATCH,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            for node in range(nodes)
        ]
        for agent in agents:
            try:
                agent.wait(90)
            except subprocess.TimeoutExpired:
                os.killpg(agent.pid, signal.SIGTERM)
        log.seek(0)
        return log.read()


def verify(*cases):
    """Each case is a script, the findings that meshc must give, and a text that its run prints."""

    def holds(case):
        text, expected, sign = case
        with tempfile.NamedTemporaryFile("w", suffix=".sh", dir=SCRATCH, delete=False) as script:
            script.write(text + "\n")
        said = [f"{found['severity']} {found['rule']}" for found in check(script.name)]
        output = launch(script.name, nodes=2 if "--nnodes 2" in text else 1)
        if said == expected and sign in output:
            return True
        print(f"{text}\nmeshc says {said}, not {expected}; wanted {sign!r} in:\n{output}")
        return False

    with ThreadPoolExecutor(5) as threads:
        results = list(threads.map(holds, cases))
    print(f"{sum(results)} of {len(results)} cases hold")
    assert all(results)
