# What a web page or a merge leaves in a file is named, where it does harm, and only there.
# RUN: %python %s

from capped import said
from harness import check, run, write

SPACE = "\u00a0"
SCRIPT = """#!/bin/bash
#SBATCH --nodes=2 --gpus-per-node=8 --exclusive
export OMP_NUM_THREADS=1
NAME="my run"
srun --ntasks-per-node 1 torchrun --nnodes 2 --nproc-per-node 8 \\
  --rdzv-backend c10d --rdzv-endpoint "$MASTER:29500" \\
  train.py --name "$NAME"
"""
MANIFEST = """apiVersion: kubeflow.org/v1
kind: PyTorchJob
spec:
  pytorchReplicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: pytorch
              command: [bash, -c]
              args:
                - |
                  torchrun --nproc-per-node 8 train.py
              resources: {limits: {nvidia.com/gpu: 8}}
              volumeMounts: [{name: shm, mountPath: /dev/shm}]
"""
FILES = {
    "job.sbatch": SCRIPT,
    "job.yaml": MANIFEST,
    "zero.json": '{\n  "train_batch_size": 8,\n  "zero_optimization": {"stage": 2}\n}\n',
    "accelerate.yaml": "compute_environment: LOCAL_MACHINE\ndistributed_type: DEEPSPEED\n"
    "deepspeed_config:\n  zero_stage: 3\nnum_processes: 8\n",
    "job.toml": "[cluster]\nnodes = 2\ngpus_per_node = 8\n[mesh]\ntp = 2\n",
}


def named(name, text, mark, severity="error"):
    found = check(write(name, text))
    assert any(mark in d["message"] and d["severity"] == severity for d in found), (text, found)


for name, text in FILES.items():
    assert check(write(name, text)) == [], name
    for pasted in (f"```text\n{text}```\n", f"{text}```\n", f"\n```\n{text}"):
        named(name, pasted, "a Markdown fence")
    spoilt = [text.replace(" ", SPACE), text.replace("\n  ", "\n" + SPACE * 2)]
    for pasted in (each for each in spoilt if each != text):
        named(name, pasted, "a no-break space")
    *head, last = text.splitlines(keepends=True)
    conflict = f"<<<<<<< HEAD\n{last}=======\n{last}>>>>>>> topic\n"
    named(name, "".join(head) + conflict, "a merge conflict")

# A row of dashes between two commands spoils neither.
assert check(write("job.sbatch", f"{SCRIPT}\n{'-' * 20}\necho done\n")) == []
named("job.sbatch", f"{SCRIPT}  ---lr 1\n", "the command ends here")

# A checkout without Git LFS has pointers in place of some configs.
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
LAUNCH = "deepspeed train.py --deepspeed large.json --per_device_train_batch_size 1\n"
for path in (write("large.json", POINTER), write("lfs.sh", LAUNCH)):
    assert check(path) == [], path
    assert "a Git LFS pointer" in run("meshc", "check", path), path
write("sizes.sh", POINTER)
(found,) = check(write("sourcing.sh", f"source ./sizes.sh\n{LAUNCH}"))
assert "sizes.sh is a Git LFS pointer" in found["message"], found

# What else is wrong with one side of a conflict can wait.
ours = SCRIPT.replace("\n", "\r\n")
(found,) = check(write("job.sbatch", f"<<<<<<< HEAD\n{ours}=======\n>>>>>>> topic\n"))
assert "a merge conflict" in found["message"], found
# A conflict in the training program stops the job too.
PROGRAM = "import torch.distributed as dist\ndist.init_process_group()\n"
CONFLICT = "<<<<<<< HEAD\nsteps = 1\n=======\nsteps = 2\n>>>>>>> topic\n"
named("merged.py", PROGRAM + CONFLICT, "a merge conflict")
named("merged.sh", "torchrun --nproc-per-node 2 merged.py\n", "a merge conflict")
# Between quotes, the markers are valid bash. One that is only mentioned is no conflict.
quoted = 'ARGS="\n<<<<<<< HEAD\n--lr 1\n=======\n--lr 2\n>>>>>>> topic\n"\n'
named("job.sbatch", f"{SCRIPT}# <<<<<<< is a marker\n{quoted}", "a merge conflict")
named("job.sbatch", f"{SCRIPT}cat <<END\n<<<<<<< HEAD\nEND\nif true; then\n", "'fi'")

for old, new, mark, severity in (
    ("torchrun --", f"torchrun{SPACE}--", "a no-break space", "error"),
    ("=2 --gpus", f"=2{SPACE}--gpus", "a no-break space", "error"),
    ("8 \\\n", f"8 \\{SPACE}\n", "a no-break space", "error"),
    ("export OMP", f"export{SPACE}OMP", "a no-break space", "warning"),
    ("THREADS=1", f"THREADS=1{SPACE}NCCL_DEBUG=INFO", "a no-break space", "warning"),
    ("export OMP", f"HOME=/scratch{SPACE}OMP", "a no-break space", "warning"),
    ("\nsrun", f"\nDEBUG=1{SPACE}srun", "a no-break space", "warning"),
    ("\nsrun", f'\n[ -n{SPACE}"$NAME" ] && srun', "a no-break space", "warning"),
    (" --nnodes", " \u200b--nnodes", "a zero-width space", "error"),
    ("srun", "```sh\nsrun", "a Markdown fence", "error"),
    ("node 8", f"node{SPACE}8", "a no-break space", "error"),
    ("--nodes", "\u2014nodes", "an em dash", "error"),
    ("--nnodes", "\u2013nnodes", "an en dash", "error"),
    ('"my run"', "\u201cmy run\u201d", "a curly quote", "warning"),
):
    named("job.sbatch", SCRIPT.replace(old, new), mark, severity)
named("job.yaml", MANIFEST.replace("torchrun ", "torchrun" + SPACE), "a no-break space")
named("job.yaml", MANIFEST.replace("kind: ", "kind:" + SPACE), "a no-break space")
named("zero.json", FILES["zero.json"].replace('"stage"', "\u201cstage\u201d"), "a curly quote")

# A value that is refused for it says so.
path = write("accelerate.yaml", FILES["accelerate.yaml"].replace(": 3", f": 3{SPACE}x"))
assert "this is a no-break space" in run("meshc", "check", path, statuses=(1,))

PROSE = f"""# Launch{SPACE}it \u2014 with \u201ccare\u201d
echo done{SPACE}\u2014ok
PROMPT="say{SPACE}\u201chello\u201d"
DATA=/data/my{SPACE}set STEPS=8{SPACE}
TITLE=\u7b2c\u4e00\u3000\u5b9e\u9a8c
: <<'USAGE'
  --nodes N  number \u2014default is 8
USAGE
python3 train.py --data /data/my{SPACE}set --prompt "oui
ou non{SPACE}? \u201cMerci\u201d \u2014toi" "$(echo "a{SPACE}b")" `# lr \u2014tuned` ;#see \u2014it
cat <<'END'
```bash
It\u2019s a long{SPACE}way \u2013 really
```
END
exit 0
```
Notes (that bash never reads
"""
found = check(write("job.sbatch", SCRIPT + PROSE))
assert not [d for d in found if d["rule"] == "syntax"], found
notes = f"# a{SPACE}note\nmain_training_function: >\n  {SPACE}main \u201cx\u201d\n"
assert check(write("accelerate.yaml", FILES["accelerate.yaml"] + notes)) == []

notes = f"main_training_function: sois\n  {SPACE}utile\n  Note:{SPACE}poli\n"
assert check(write("accelerate.yaml", FILES["accelerate.yaml"] + notes)) == []
notes = "metadata: {annotations: {note: Runs torchrun \u2014the new way}}\n"
assert check(write("job.yaml", MANIFEST + notes)) == []
found = check(write("zero.json", "/* l\u2019essai */" + FILES["zero.json"]))
assert [d["severity"] for d in found] == ["remark"], found

# An expansion without quotes is split, or not, like the command's own text.
named("job.sh", f'ARGS="--nproc-per-node{SPACE}8"\ntorchrun $ARGS train.py\n', "a no-break space")

# A mark is not blamed for another error in its line.
(found,) = check(write("accelerate.yaml", FILES["accelerate.yaml"] + "l\u2019a: b: c\n"))
assert "web page" not in found["message"], found

# Kubernetes takes a tab that does not indent, where PyYAML takes none.
assert check(write("job.yaml", MANIFEST.replace("replicas: 2", "replicas:\t2\t"))) == []
named("job.yaml", MANIFEST.replace("\n  pytorch", "\n\tpytorch"), "not a tab")
named("accelerate.yaml", FILES["accelerate.yaml"].replace(": 3", ":\t3"), "not a tab")

# A config that is named only through Hydra.
write("main.yaml", "trainer:\n\tdevices: 8\n")
launch = "torchrun --nproc-per-node 8 pretrain.py --config-path . --config-name main\n"
named("job.sh", launch, "not a tab", "warning")

PROGRAM = 'import torch.distributed as dist\ndist.init_process_group("nccl")\n'
for text, mark in (
    (f"```python\n{PROGRAM}```\n", "a Markdown fence"),
    (PROGRAM.replace("as ", "as" + SPACE), "a no-break space"),
    (PROGRAM.replace('"nccl"', "\u201cnccl\u201d"), "a curly quote"),
):
    named("train.py", text, mark)
    named("run.sh", "torchrun --nproc-per-node 2 train.py\n", mark)
assert check(write("train.py", f'"""\nIt\u2019s{SPACE}prose.\n"""\n{PROGRAM}')) == []

# A line with a variable is no template for that.
indented = MANIFEST.replace(" " * 18 + "torchrun", SPACE * 18 + "torchrun $MORE")
named("job.yaml", indented, "a no-break space")

for option, text in (("--hostfile", "a slots=8\n"), ("--topology", "SwitchName=s Nodes=a\n")):
    for pasted, mark in (
        (text.replace(" ", SPACE), "no-break space"),
        (f"```\n{text}```", "fence"),
    ):
        assert mark in said("job.toml", FILES["job.toml"], "check", option, write("list", pasted))
