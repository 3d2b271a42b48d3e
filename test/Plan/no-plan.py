# What `plan` says when the nodes, the batch or the checkpoint are in the way.
# RUN: %python %s

import re
import subprocess

from harness import SCRATCH, check, estimate, plan, run, show, write

H100 = ("--gpu", "H100")
SCRIPT = """#!/bin/bash
#SBATCH --nodes=16 --ntasks-per-node=1 --gpus-per-node=8
export CUDA_DEVICE_MAX_CONNECTIONS=1
srun torchrun --nnodes $SLURM_NNODES --nproc-per-node 8 --rdzv-backend c10d --rdzv-endpoint a:1 \\
  pretrain_gpt.py --num-layers 16 --hidden-size 2048 --num-attention-heads 16 --bf16 \\
  --seq-length 2048 --max-position-embeddings 2048 --vocab-size 1024 --micro-batch-size 1 \\
  --tensor-model-parallel-size 8 --pipeline-model-parallel-size 2 --global-batch-size 256 \\
  --use-distributed-optimizer --save run --load run
"""
job = write("job.sbatch", SCRIPT)


def help_of(path, *options):
    (finding,) = [d for d in check(path, *options) if d["severity"] == "error"]
    return finding["help"]


# One of 16 nodes is gone. 14 take the same split, with dp 7.
assert help_of(job, "--nodes", 15).endswith(
    "--nodes 14 with --global-batch-size 259 "
    "(that leaves 1 node idle and makes the global batch 1.2% larger; "
    "a checkpoint of this job would load)"
)
lost = plan(job, *H100, "--nodes", 15)
assert "a global batch of 256 among 120 ranks" in lost["reason"] and not lost["candidates"]
choices = {(c["nodes"], c["batch"]["global"]): c["checkpoint"] for c in lost["choices"]}
assert choices[14, 259] == choices[8, 256] == "a checkpoint of this job would load"
assert (15, 255) in choices
other_split = plan(job, *H100, "--nodes", 15, "--tp", 4)["choices"]
assert all("the optimizer state does not load" in c["checkpoint"] for c in other_split)
assert other_split

# The options of each choice give a patch that takes the job there.
text = run("meshc", "plan", job, *H100, "--nodes", 15)
offered = re.findall(r"--nodes (\d+) --global-batch (\d+) (.*)", text)
assert len(offered) == len(lost["choices"])
for nodes, batch, pins in offered:
    write("job.sbatch", SCRIPT)
    options = ("--nodes", nodes, "--global-batch", batch, *pins.split())
    run(
        "patch",
        "-p1",
        input=run("meshc", "plan", job.name, *H100, *options, "--diff", cwd=SCRATCH),
        cwd=SCRATCH,
    )
    assert (show(job)["world_size"], show(job)["batch"]["global"]) == (8 * int(nodes), int(batch))
    assert [d for d in check(job) if d["severity"] != "remark"] == []

# A stated dp follows the nodes, and a checkpoint that is tied to it does not hide the choice.
NATIVE = """cluster = { nodes = 15, gpus_per_node = 8 }
mesh = { dp = 8, pp = 2, tp = 8, zero = 1 }
batch = { global = 256, micro = 1 }
checkpoint = { format = "sharded", saved_mesh = { dp = 8, pp = 2, tp = 8 } }
"""
offer = help_of(write("job.toml", NATIVE))
assert "nodes = 14 with dp = 7 and global = 259" in offer.replace("cluster.", "").replace(
    "mesh.", ""
).replace("batch.", ""), offer
assert "the optimizer state does not load" in offer

# The only layouts that keep the batch on 7 nodes are slow, so faster splits are offered too.
UNEVEN = """cluster = { nodes = 7, gpus_per_node = 8, gpu = "H100" }
mesh = { dp = 8, tp = 8, zero = 1 }
batch = { global = 64, micro = 1, sequence = 2048 }
model = { preset = "llama3-8b" }
"""
uneven = plan(write("job.toml", UNEVEN), "--top", 1)
others = [c for c in uneven["choices"] if c["degrees"]["tp"] != 8]
assert any(c["nodes"] == 7 for c in others), uneven["choices"]
assert all(c["tokens_per_second"] > uneven["candidates"][0]["tokens_per_second"] for c in others)

# A checkpoint that is tied to tp 8 leaves few of the layouts that fit, and `plan` finds them.
for rank in range(8):
    (SCRATCH / f"run/iter_0000010/mp_rank_0{rank}").mkdir(parents=True)
    write(f"run/iter_0000010/mp_rank_0{rank}/model_optim_rng.pt", "x")
write("run/latest_checkpointed_iteration.txt", "10")
write(
    "job.sbatch",
    SCRIPT.replace(" --pipeline-model-parallel-size 2", "").replace(
        " --use-distributed-optimizer", ""
    ),
)
tied = plan(job, *H100, "--nodes", 4, "--top", 1, cwd=SCRATCH)
assert [(c["degrees"]["tp"], c["degrees"]["pp"]) for c in tied["candidates"]] == [(8, 1)]
pinned = plan(job, *H100, "--nodes", 1, "--tp", 4, "--pp", 1, cwd=SCRATCH)
assert "[checkpoint-mesh]; leave out --tp to get a plan" in pinned["reason"]
assert pinned["nearest"] is None and not pinned["gave_up"]

# A fault that no layout cures is named, and is not taken for a lack of memory.
write("job.sbatch", SCRIPT.replace("--bf16", "--bf16 --fp16").replace("--load run", ""))
stuck = plan(job, *H100, "--nodes", 1, "--cp", 1, "--tp", 8, "--micro-batch", 1)
assert "--fp16 cannot be combined" in stuck["reason"] and stuck["nearest"] is None

# What `estimate` does not know of a job, `plan` does not know either.
TITAN = "torchrun --nproc-per-node 8 -m torchtitan.train --module {} --config {}\n"
full = plan(write("titan.sh", TITAN.format("qwen3", "qwen3_14b")), *H100, "--top", 1)
assert full["current"]["recompute"] == "full" and full["framework"] == "torchtitan"
selective = write("titan.sh", TITAN.format("llama3", "llama3_8b"))
assert estimate(selective, *H100)["step_seconds"] is None
assert plan(selective, *H100, "--top", 1)["current"] is None
assert "cannot be estimated" in run("meshc", "plan", selective, *H100, "--top", 1)
OFFLOADS = """{"train_batch_size": 8,
 "zero_optimization": {"stage": 2, "offload_optimizer": {"device": "cpu"}}}"""
options = ("--model", "llama3-8b", "--nodes", 1, "--gpus-per-node", 8, "--sequence", 2048, *H100)
engine = write("ds.json", OFFLOADS)
assert plan(engine, *options)["reason"] == estimate(engine, *options)["reason"]

fork = SCRIPT.replace("--load run", "--encoder-pipeline-model-parallel-size 1")
write("job.sbatch", fork)
options = (*H100, "--tp", 8, "--pp", 2, "--cp", 1)
assert plan(job, *options)["reason"] == estimate(job, *H100)["reason"]

# An unknown vocabulary is not taken for none, and the guess is told but never written.
write("job.sbatch", SCRIPT.replace("--vocab-size 1024 ", "").replace("--load run", ""))
options = (*H100, "--nodes", 2, "--cp", 1, "--top", 1)
guessed, given = plan(job, *options), plan(job, *options, "--vocab", 131072)
assert guessed["candidates"] == given["candidates"]
(guess,) = set(guessed["assumptions"]) - set(given["assumptions"])
assert "--vocab" in guess
for output in (["--diff"], ["-o", "-"]):
    command = [str(word) for word in ("meshc", "plan", job, *options, *output)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "vocabulary has 131,072 tokens" in done.stderr and "131072" not in done.stdout, done

# --fast-domain lets tp span nodes.
SMALL = ("--model", "llama3-8b", "--nodes", 2, "--gpus-per-node", 4, *H100)
SMALL += ("--global-batch", 8, "--sequence", 2048, "--tp", 8)
assert "tp-crosses-nodes" in plan(*SMALL)["reason"]
assert plan(*SMALL, "--fast-domain", 8)["candidates"]
