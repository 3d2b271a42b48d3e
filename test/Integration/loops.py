# Real programs run on several processes, each with one fault or without it. meshc must flag exactly
# those that then hang, drift apart, repeat their batches or refuse to start.
# REQUIRES: frameworks
# RUN: %tools-python %s

import re

from forked import launch
from harness import check, write
from ranks import PROGRAMS

TWO = "torchrun --standalone --nproc-per-node 2"
FOUR = "torchrun --standalone --nproc-per-node 4"
OLD = "python -m torch.distributed.launch --standalone --nproc-per-node 2"
NODES = (
    "torchrun --nnodes 2 --nproc-per-node 2 --node-rank $NODE_RANK"
    " --master-addr $MASTER_ADDR --master-port $MASTER_PORT"
)
FAILURES = {
    "refusal": r"unrecognized arguments",
    "string": r"TypeError: .*'str'",
    "no metric": r"Early stopping conditioned on metric `loss` which is not available",
    "hang": r"Timed out waiting|wait timeout after",
}


def outcome(command, patience):
    output = launch(command, nodes=2 if "--nnodes" in command else 1, PATIENCE=str(patience))
    for name, sign in FAILURES.items():
        if re.search(sign, output):
            return name
    results = set(re.findall(r"result=(.*?);", output))
    assert len(results) == 1 and "Traceback" not in output, output
    return results.pop()


def verify(launcher, program, rule=None, symptom="fine"):
    command = f"{launcher} {PROGRAMS}/{program}"
    said = [finding["rule"] for finding in check(write("job.sh", command + "\n"))]
    # On a busy machine, a sound program may take long.
    seen = outcome(command, patience=2 if symptom == "hang" else 30)
    print(f"{program}: {seen}, meshc says {said}", flush=True)
    assert (seen, said) == (symptom, [rule] if rule else [])


for wrong, right in [
    ("--barrier extra", "--barrier paired"),
    ("--state main", "--state all"),
    # DDP's next forward pass makes up for the one that rank 0 has made alone.
    ("--evaluate and-wait", "--evaluate and-go-on"),
    ("--skip own", "--skip agreed"),
    ("--stop alone", "--stop announced"),
]:
    verify(TWO, f"meeting.py {wrong}", "collective-order", "hang")
    verify(TWO, f"meeting.py {right}")

verify(TWO, "measuring.py --compute main", "collective-order", "hang")
verify(TWO, "measuring.py --compute all")
verify(TWO, "monitoring.py --log main", "collective-order", "no metric")
verify(TWO, "monitoring.py --log all")

verify(TWO, "feeding.py")
verify(TWO, "feeding.py --unwrapped", "gradient-reduction", "drift")
verify(TWO, "feeding.py --sampler none", "data-sharding", "same batches")
verify(TWO, "feeding.py --no-set-epoch", "data-sharding", "same order")
verify(TWO, "feeding.py --seed shared", "data-sharding", "same batches")
verify(TWO, "feeding.py --seed own")
verify(NODES, "feeding.py --sampler local", "rank-mapping", "same batches")
verify(NODES, "feeding.py --sampler global")
verify(TWO, "feeding.py --sampler local")

verify(TWO, "starting.py --ranks 2")
verify(TWO, "starting.py --ranks 4", "process-count", "hang")
verify(TWO, "starting.py --epochs 2", "unknown-key", "refusal")
verify(OLD, "starting.py", "unknown-key", "refusal")
verify(OLD, "starting_dashed.py")

verify(FOUR, "clipping_apart.py", "per-rank-clipping", "other weights")
verify(FOUR, "clipping_apart.py --by-method")

verify(TWO, "engine.py --auto gradient_clipping", "invalid-value", "string")
verify(TWO, "engine.py --auto train_batch_size", "invalid-value", "string")
verify(TWO, "engine.py --auto bucket")
verify(TWO, "engine.py --auto rate")
