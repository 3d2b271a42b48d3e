# Generated scripts, before and after `emit`, under stand-in launchers and with varied callers.
# Each rank gets the same numbers, folder, variable and arguments, unless emit refuses or the new
# script stops with a message. Give a number of scripts and a seed to try others.
# RUN: %python %s

import collections
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from harness import SCRATCH, write

COUNT, SEED = map(int, sys.argv[1:] or (150, 1))
pick = random.Random(SEED).choice

(SCRATCH / "bin").mkdir()
(SCRATCH / "work").mkdir()
for tool in [
    "srun",
    "mpirun",
    "mpiexec.hydra",
    "torchrun",
    "deepspeed",
    "python",
    "python3",
    "scontrol",
]:
    (SCRATCH / "bin" / tool).symlink_to(Path(__file__).parents[1] / "Inputs/launchers.sh")
write("one.cfg", "GPUS=1\n")
write("site.sh", "SITE='from site'\n")
REPORT = SCRATCH / "report"

# Each leaves two ranks for a node in GPUS, unless the caller asks for one.
COUNTS = [
    "GPUS=2",
    "GPUS=${GPUS:-2}",
    'GPUS=2\nif [ "${DEBUG:-0}" = 1 ]; then GPUS=1; fi',
    'GPUS=2\n[ -n "$DEBUG" ] && GPUS=1',
    "GPUS=2\nwhile getopts g: o; do case $o in g) GPUS=$OPTARG ;; esac; done",
    "GPUS=2\nwhile [[ $# -gt 0 ]]; do case $1 in -g) GPUS=$2; shift 2 ;; *) shift ;; esac; done",
    'GPUS=2\nsource "${CONFIG:-/dev/null}"',
    'GPUS=2\neval "$(cat "${CONFIG:-/dev/null}")"',
    'GPUS=2\nexport DUMMY=1 $(cat "${CONFIG:-/dev/null}")',
    "GPUS=$((2 - ${DEBUG:-0}))",
]
# Each sets X, which then goes to the program in one of the ways of USES.
VALUES = [
    "X=plain",
    "X=\"--name 'b c'\"",
    "X=$EXTRA",
    "X=${EXTRA:-\"--name 'b c'\"}",
    'X="--out $HOME/run-$(echo "$EXTRA")"',
    "X=\nif [ -d work ]; then X=\"--resume 'ck pt'\"; fi",
    'X="--a 1"\n[ -z "$DEBUG" ] || X="$X --debug"',
    'A=(--name "$EXTRA")\nX=$(printf "%q " "${A[@]}")',
    "source ./site.sh\nX=$SITE",
    'X="$*"',
]
USES = ["$X", "${X}x", "--v=$X", "'$X'", r"\"$X\"", "$X $EXTRA", "$1", "$X a{1,2}"]
AGENTS = [
    "torchrun --nnodes {nodes} --nproc_per_node $GPUS {meeting} {program}",
    "torchrun --nnodes={nodes} --nproc-per-node=$GPUS $MORE {meeting} {program}",
    "python -m torch.distributed.run --nproc-per-node $GPUS --nnodes {nodes} {meeting} {program}",
]
MEETING = "--rdzv_backend c10d --rdzv_endpoint n1:1 --rdzv_id=$SLURM_JOB_ID"
PROGRAMS = ["t.py {}", "t.py --first {} last", "${{SCRIPT:-t.py}} {}"]
SRUN = ["srun", "srun -l --whole", "srun $RESUME", 'srun "${OPTIONS[@]}" -l', "srun $SRUN_ARGS"]
OPTIONAL = (
    "RESUME=\n[ -d work ] && RESUME=--auto-resume=1\nOPTIONS=()\n[ -d work ] && OPTIONS+=(-l)"
)
# How the script gets from the text of a command to running it.
SHELLS = [
    "{step} {command}",
    'CMD="{command}"\n{step} $CMD',
    'CMD="{command}"\n{step} bash -c "$CMD"',
    '{step} bash -c "cd work && KEPT=$GPUS {command}"',
    'export KEPT=$X\nCMD="{command}"\neval {step} $CMD',
    'eval "KEPT=$EXTRA {step} {command}"',
]
PLACES = [
    "{}",
    "{} 2>&1 | tee log",
    'main() {{\n{}\n}}\nmain "$@"',
    "if [ -d work ]; then\n{}\nfi",
    "{} &\nwait",
    "for turn in 1 2; do\n{}\ndone",
]
CALLERS = [
    ([], {"DEBUG": "1", "GPUS": "1", "CONFIG": "one.cfg"}),
    (["-g", "1"], {"EXTRA": "--lr 3"}),
    (["a b"], {"EXTRA": "--name 'c  d'", "SCRIPT": "u.py"}),
    (['"q"'], {"EXTRA": r'x\ y "z"', "MORE": "--nproc-per-node=1", "SRUN_ARGS": "-N 1 -n 1"}),
    ([], {"EXTRA": "*.cfg $HOME", "MORE": "--max-restarts=0", "SRUN_ARGS": "-l"}),
]


def generate():
    nodes = pick([1, 2])
    program = pick(PROGRAMS).format(pick(USES))
    header, step = "", ""
    kind = pick(["agent", "agent", "ranks", "alone"])
    if kind == "alone":
        nodes = 1
        command = pick([*AGENTS, "deepspeed --num_gpus $GPUS {program}"])
    else:
        header = f"#SBATCH --nodes={nodes}\n#SBATCH --gpus-per-node=2\n#SBATCH --exclusive\n"
        step, command = pick(SRUN), pick(AGENTS)
    command = command.format(nodes=nodes, meeting=MEETING if step else "", program=program)
    launch = pick(SHELLS).format(step=step, command=command)
    if kind == "ranks":
        ranks = r"RANK=\$SLURM_PROCID LOCAL_RANK=\$SLURM_LOCALID WORLD_SIZE=\$SLURM_NTASKS"
        own = pick(["", r"--rank \$SLURM_PROCID --log node\$SLURM_NODEID"])
        launch = f'{step} --ntasks-per-node $GPUS bash -c "{ranks} python {program} {own}"'
    lines = [pick(COUNTS), pick(VALUES), OPTIONAL, pick(PLACES).format(launch)]
    return nodes, "#!/bin/bash\n" + header + "\n".join(lines) + "\n"


def observe(script, nodes, arguments, variables):
    """Runs the script as sbatch would."""
    env = {"PATH": f"{SCRATCH}/bin:{os.environ['PATH']}", "HOME": "/h", "REPORT": str(REPORT)}
    env |= {"SLURM_NNODES": str(nodes), "SLURM_JOB_NODELIST": "n", "SLURM_JOB_ID": "7"}
    if tasks := re.search(r"#SBATCH --ntasks-per-node=(\d+)", script.read_text()):
        env["SLURM_NTASKS"] = str(nodes * int(tasks[1]))
    REPORT.write_text("")
    command = ["bash", script, *arguments]
    done = subprocess.run(command, env=env | variables, cwd=SCRATCH, capture_output=True, text=True)
    return sorted(REPORT.read_text().splitlines()), done


outcomes = collections.Counter()
for _ in range(COUNT):
    nodes, text = generate()
    old, new = write("old.sh", text), write("new.sh", "")
    launcher = pick(["slurm", "srun", "openmpi", "mpich"] + ["torchrun"] * (nodes == 1))
    command = ["meshc", "emit", old, "--gpus-per-node=2", "--launcher", launcher, "-o", new]
    emitted = subprocess.run(command, cwd=SCRATCH, capture_output=True, text=True)
    if emitted.returncode != 0:
        assert emitted.returncode in (1, 2) and emitted.stderr, (text, emitted)
        outcomes["refused"] += 1
        continue
    for caller in [([], {}), pick(CALLERS), pick(CALLERS)]:
        before, was = observe(old, nodes, *caller)
        after, done = observe(new, nodes, *caller)
        if not before or was.stderr:
            outcomes["broken before"] += 1
        elif after == before:
            outcomes["equal"] += 1
        else:
            said = done.stdout + done.stderr
            assert not after and done.returncode != 0 and "cannot launch: " in said, "\n".join(
                map(str, [text, launcher, caller, before, after, said, new.read_text()])
            )
            outcomes["stopped" if caller != ([], {}) else "stopped as emitted"] += 1

print(outcomes)
assert outcomes["refused"] < COUNT / 4 and outcomes["equal"] > COUNT * 1.5, outcomes
assert outcomes["stopped"] > COUNT / 10 > outcomes["stopped as emitted"] * 2, outcomes
