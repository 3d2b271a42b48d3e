# DeepSpeed's layouts, and the frameworks that save through it.
# RUN: %python %s

import json
from argparse import Namespace

from checkpoints import OPTIMIZER, RUN, WEIGHTS, expect, save
from harness import write

STEP = "global_step10"


def zero(stage, dp, mp=1, **state):
    state |= {"dp_world_size": dp, "mp_world_size": mp}
    files = {"latest": STEP}
    for d, m in ((d, m) for d in range(dp) for m in range(mp)):
        shard = f"{STEP}/zero_pp_rank_{d}_mp_rank_0{m}"
        files[f"{shard if stage == 3 else f'{STEP}/mp_rank_0{m}'}_model_states.pt"] = state
        if stage:
            files[f"{shard}_optim_states.pt"] = {}
    return files


def engine(stage, dp, *parts, pin=None, **more):
    config = {"train_micro_batch_size_per_gpu": 1, "zero_optimization": {"stage": stage}} | more
    options = "--checkpoint=run", "--nodes=1", f"--gpus-per-node={dp}"
    options += (f"--framework=deepspeed@{pin}",) if pin else ()
    expect(write("ds.json", json.dumps(config)), *parts, options=options)


save(zero(0, 4))
engine(0, 8)
engine(1, 4, "ZeRO stage 0", OPTIMIZER)
save(zero(2, 4))
engine(2, 4)
engine(2, 8, "saved with dp 4, but the job has dp 8", OPTIMIZER, "ds_to_universal.py")
engine(3, 4, WEIGHTS)
engine(0, 4, OPTIMIZER)
engine(0, 4, "skipped: in bf16", bf16={"enabled": True})
(RUN / STEP / "zero_pp_rank_3_mp_rank_00_optim_states.pt").unlink()
engine(2, 4, "zero_pp_rank_3_mp_rank_00_optim_states.pt is missing")
script = write("launch.sh", "deepspeed train.py --deepspeed_config ds.json\n")
engine(2, 4, "is missing")
script.unlink()
save(zero(3, 4))
engine(3, 2, WEIGHTS)
engine(3, 2, WEIGHTS, pin="0.19.9")
engine(3, 2, OPTIMIZER, pin="0.19.8")
engine(3, 8, WEIGHTS)
save(zero(2, 4) | {"latest_universal": STEP, f"{STEP}/zero/optimizer_state.pt": {}})
engine(2, 8, checkpoint={"load_universal": True})


def neox(tp, pp, nodes, micro=4, **more):
    config = {
        "model_parallel_size": tp,
        "pipe_parallel_size": pp,
        "num_layers": 8,
        "num_nodes": nodes,
        "num_gpus": 8,
        "train_micro_batch_size_per_gpu": micro,
        "zero_optimization": {"stage": 1},
        "load": "run",
    }
    return write("neox.yml", json.dumps(config | more))


layers = {f"{STEP}/layer_0{n}-model_0{tp}-model_states.pt": {} for n in (0, 2) for tp in (0, 1)}
progress = {"args": {"model_parallel_size": 2}, "global_steps": 10, "global_samples": 80}
save(zero(1, 2, mp=4, **progress) | layers)
expect(neox(2, 2, 1))
expect(neox(4, 2, 2), WEIGHTS)
expect(neox(2, 4, 2), OPTIMIZER, "no_load_optim")
expect(neox(2, 4, 2, no_load_optim=True))
expect(neox(2, 2, 1, micro=8), "warning", "a global batch of 8", "the data position is lost")
(RUN / STEP / "layer_02-model_01-model_states.pt").unlink()
expect(neox(2, 2, 1), "layer_02-model_01-model_states.pt is missing")


def trainer(ranks, flags=""):
    return write(
        "job.sh",
        f"torchrun --nproc-per-node {ranks} train.py --per_device_train_batch_size 2"
        f" --output_dir run --resume_from_checkpoint true {flags}\n",
    )


state = {
    "trainer_state.json": "{}",
    "training_args.bin": Namespace(per_device_train_batch_size=2, gradient_accumulation_steps=1),
} | {f"rng_state_{rank}.pth": {} for rank in range(4)}
plain = state | {"model.safetensors": "w", "optimizer.pt": {}, "scheduler.pt": {}}
save({f"checkpoint-10/{name}": contents for name, contents in plain.items()})
expect(trainer(4))
expect(trainer(2, "--gradient_accumulation_steps 2"))
expect(trainer(8), "warning", "the optimizer state loads, and the data position is lost")
(RUN / "checkpoint-10/model.safetensors").unlink()
expect(trainer(4), "skipped: ", "no weights")
write("run/checkpoint-10/model.safetensors.index.json", '{"weight_map": {"w": "1.safetensors"}}')
expect(trainer(4), "1.safetensors is missing")
save({"model.safetensors": "w", "optimizer.bin": {}})
expect(trainer(4, "--resume_from_checkpoint run"), "skipped: ", "no state")
save({f"checkpoint-10/{name}": contents for name, contents in (state | zero(2, 4)).items()})
write("ds.json", '{"train_batch_size": "auto", "zero_optimization": {"stage": 2}}')
expect(trainer(4, "--deepspeed ds.json"))
expect(trainer(2, "--deepspeed ds.json --gradient_accumulation_steps 2"), OPTIMIZER)
save({f"checkpoint-10/{name}": contents for name, contents in (state | zero(3, 4)).items()})
write("ds.json", '{"train_batch_size": "auto", "zero_optimization": {"stage": 3}}')
expect(trainer(2, "--deepspeed ds.json --gradient_accumulation_steps 2"), "error", WEIGHTS)
save({})
expect(trainer(4), "warning", "so the job stops")
