# A value that may have changed is an assumption, so what rests on it is no error.
# RUN: %python %s

import subprocess

from harness import SCRATCH, check, write

LAUNCH = (
    "torchrun --standalone --nproc-per-node 8 pretrain_gpt.py --tensor-model-parallel-size 1"
    " --micro-batch-size 1 --global-batch-size $BATCH"
)

MAY_CHANGE = r"""
export $(grep BATCH site.env)
eval "$(settings --shell)"
eval "A=1; $(settings --shell)"
source <(settings --shell)
source "$1"
source ../private/sizes.sh
while read -r key value; do export "$key=$value"; done < site.env
export "BAT$(settings)=1"
read -r "$(settings)"
printf -v "$(settings)" %s 1
declare -n other=$(settings); other=1
while getopts b: flag; do case $flag in b) BATCH=$OPTARG;; esac; done
parse() { while getopts b: flag; do BATCH=$OPTARG; done; }; parse "$@"
while [ $# -gt 0 ]; do BATCH=$1; shift; done
for word in "$@"; do BATCH=$word; done
for word in "$@"; do key=${word%%=*}; export "$key=${word#*=}"; done
while [ $# -gt 0 ]; do eval "$1"; shift; done
builtin source ../private/sizes.sh
command eval "$(settings --shell)"
[ -n "$1" ] && BATCH=$1
if [ "${SIZE:-small}" = large ]; then BATCH=64; fi
case ${SIZE:-small} in large) BATCH=64;; esac
BIG=; source "$1"; [ -n "$BIG" ] && BATCH=64
""".strip()

STAYS = r"""
eval "$(conda shell.bash hook)"
hook=$(/opt/conda/bin/conda shell.bash hook); eval "$hook"
source <(micromamba shell hook)
module load cuda
source "$ENV/bin/activate"
source ~/.bashrc
source /etc/profile.d/modules.sh
eval "echo $(settings)"
export "NCCL_$(settings)=1"
read -r -p "$(settings)" answer
while getopts l: flag; do LOG=$OPTARG; done
source "$1"; BATCH=20
for word in "$@"; do export LOG="$word"; done
if [ -z "${BASH_VERSION:-}" ]; then exec bash "$0" "$@"; fi
for word in "$@"; do declare -p "$word"; done
if [ -n "$DEBUG" ]; then eval "$TRACER"; fi
(while true; do probe || exit 1; sleep 9; done) &
(N=0; while :; do N=$((N + 1)); probe; done) &
while [ -z "$READY" ]; do sleep 9; done
""".strip()


def findings(snippet):
    script = write("job.sh", f"BATCH=20\n{snippet}\n{LAUNCH}\n")
    command = ["meshc", "check", "--quiet", script]
    return subprocess.run(command, cwd=SCRATCH, capture_output=True, text=True).stdout


for snippet in MAY_CHANGE.split("\n"):
    said = findings(snippet)
    assert "error:" not in said and "note: this assumes" in said, (snippet, said)

for snippet in STAYS.split("\n"):
    said = findings(snippet)
    assert "error:" in said and "[not-read]" not in said, (snippet, said)

# What a program prints may be any number of arguments.
assert "partly checked" in findings('eval set -- "$(getopt -o b: -- "$@")"; BATCH=${2:-20}')
assert "no findings" in findings("builtin export BATCH=16")
assert "error:" in findings("set -- one; BATCH=${2:-20}")

# Text that is evaluated with a default in it may be sound with what the caller gives.
for value, severity in (("'('", "error"), ("${X:-(}", "warning")):
    (found,) = check(write("job.sh", f'X={value}\neval "torchrun a.py $X"\n'))
    assert (found["rule"], found["severity"]) == ("syntax", severity), found
