# The findings that only a comparison shows.
# RUN: %python %s

from argparse import Namespace

from changes import Change, megatron, same
from checkpoints import archive

TORCH = "--ckpt-format torch --save ckpt --load ckpt"


def findings(old, new, name="a.sh", more=None):
    [job] = Change({name: old}).edit({name: new} | (more or {})).json()["jobs"]
    return [f"{each['severity']}: {each['message']}" for each in job["diagnostics"]]


def stranded(old, new=None, **options):
    """The severity of the finding that a new tp gets under these flags, if any."""
    found = findings(megatron(flags=old), megatron(tp=4, flags=new or old), **options)
    assert len(found) <= 1 and all("tp 2" in each for each in found), found
    return found[0].split(":")[0] if found else None


change = Change({"a.sh": megatron(flags=TORCH)})
change.edit({"a.sh": megatron(nodes=2, tp=4, batch=16, flags=TORCH)})
lines = change.text(status=1).splitlines()
same(lines[0], "a.sh: nodes 4 -> 2, tp 2 -> 4, dp 16 -> 4, global batch 64 -> 16")
assert lines[1].startswith(
    "  warning: it resumes from ckpt, which the old job saved with tp 2: the weights do not load"
)
assert lines[1].endswith("[checkpoint-mesh]")
same(lines[2], "    note: this assumes that the old job has run, and saved there")
assert lines[3].startswith("    help: convert it") and "--tensor-model-parallel-size 2" in lines[3]
same(
    lines[4:],
    [
        "  remark: the global batch changes while the learning rate and the step count stay",
        "1 job changed since HEAD; 1 warning, 1 remark",
    ],
)
for level, status in {"never": 0, "error": 0, "warning": 1, "remark": 1}.items():
    change.text("--fail-on", level, status=status)

# The format reshards, or the job does not read what the old one wrote.
same(stranded("--ckpt-format torch_dist --save ckpt --load ckpt"), None)
same(stranded(TORCH, TORCH.replace("ckpt ", "other ").replace("d ckpt", "d other")), None)
same(stranded("--ckpt-format torch --save out --load base"), None)
same(stranded("--ckpt-format torch --save ckpt"), None)
same(stranded("--ckpt-format torch --save ckpt", TORCH), "warning")
same(stranded(TORCH, "--ckpt-format torch_dist --save new --load ./ckpt/"), "warning")
same(stranded(TORCH + " --pretrained-checkpoint base"), "warning")
# The old job could not start.
same(findings(megatron(tp=3, flags=TORCH), megatron(tp=4, flags=TORCH)), [])


# Folders that only the cluster can spell out.
def within(folder):
    return f"--ckpt-format torch --save {folder} --load {folder}"


same(stranded(within("$SCRATCH/$USER/run")), "warning")
same(stranded(within("$HOME/run")), "warning")
same(stranded(within("$SCRATCH/tp2"), within("$SCRATCH/tp4")), None)
same(stranded(within("$SCRATCH/run"), within("$WORK/run")), None)
same(stranded(within("$HOME/$(date +%s)")), None)
same(stranded(within("$SCRATCH/$SLURM_JOB_ID")), None)
same(stranded(within("$1")), "remark")
same(stranded(within("$OUT")), "remark")

# A checkpoint that is here outranks the assumption.
for tp, level in {4: None, 2: "error"}.items():
    state = {"args": Namespace(tensor_model_parallel_size=tp), "optimizer": {}}
    saved = {
        f"ckpt/iter_0000001/mp_rank_0{n}/model_optim_rng.pt": archive(state) for n in range(tp)
    }
    saved |= {"ckpt/latest_checkpointed_iteration.txt": "1", ".gitignore": "ckpt\n"}
    same(stranded(TORCH, more=saved), level)

# A script that git tracks is compared, whatever a .gitignore says.
change = Change({"a.sh": megatron()}).edit({".gitignore": "*.sh\n", "a.sh": megatron(batch=128)})
same(len(change.json()["jobs"]), 1)
# So is one that git tracked then.
change = Change({"runs/a.sh": megatron()}).edit({".gitignore": "runs\n"})
change.git("rm", "runs/a.sh")
same([job["status"] for job in change.json()["jobs"]], ["removed"])

# Comments and levels apply.
same(stranded(TORCH, TORCH + " # meshc: ignore[checkpoint-mesh]"), None)
same(stranded(TORCH, more={"meshc.toml": 'rules.checkpoint-mesh = "off"\n'}), None)
same(stranded(TORCH, more={"meshc.toml": 'rules.checkpoint-mesh = "error"\n'}), "error")

# Another model does not load in any format.
DIST = "--ckpt-format torch_dist --save ckpt --load ckpt"
[found] = findings(megatron(flags=DIST), megatron(layers=16, flags=DIST))
assert found.endswith("the old job saved with a depth of 8: the weights do not load"), found

# Other frameworks.
JOB = """cluster = {{ nodes = 2, gpus_per_node = 8 }}
mesh.tp = {}
checkpoint = {{ resume = "run", format = "{}" }}
"""
for kind, count in {"sharded": 1, "reshardable": 0}.items():
    same(len(findings(JOB.format(2, kind), JOB.format(4, kind), "job.toml")), count)

VERL = (
    "python3 -m verl.trainer.main_ppo data.train_files=a actor_rollout_ref.model.path=m"
    " data.train_batch_size=256 trainer.nnodes={} trainer.n_gpus_per_node=8 {}\n"
)
for saving, count in {"trainer.save_freq=10": 1, "": 0}.items():
    same(len(findings(VERL.format(1, saving), VERL.format(2, saving))), count)

TRAINER = (
    "torchrun --nproc-per-node {} sft.py --output_dir out --per_device_train_batch_size 2"
    " --deepspeed ds.json {}\n"
)
change = Change({"a.sh": TRAINER.format(8, ""), "ds.json": '{"zero_optimization": {"stage": 2}}'})
change.edit({"a.sh": TRAINER.format(4, "--resume_from_checkpoint out/checkpoint-500")})
assert "the weights load, the optimizer state does not load" in change.text(status=1)


# The remark on the batch names only what stays.
def remarks(*edits):
    new = megatron(batch=128)
    for before, after in edits:
        new = new.replace(before, after)
    return [each.split(" while ")[1] for each in findings(megatron(), new)]


same(remarks(("1e-4", "0.0001")), ["the learning rate and the step count stay"])
same(remarks(("1e-4", "2e-4")), ["the step count stays"])
same(remarks(("1000", "500")), ["the learning rate stays"])
same(remarks(("1000", "500"), ("1e-4", "2e-4")), [])
same(remarks(("--seq-length 2048", "--seq-length 1024")), [])
