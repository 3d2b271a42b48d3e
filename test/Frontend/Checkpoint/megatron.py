# RUN: %python %s

from argparse import Namespace

from checkpoints import OPTIMIZER, RUN, WEIGHTS, dcp, expect, megatron, save

TP, PP = "--tensor-model-parallel-size", "--pipeline-model-parallel-size"
SAME, OTHER = f"{TP} 2 {PP} 2", f"{TP} 4 {PP} 2"
STEP = "iter_0000100"
TRACKER = {"latest_checkpointed_iteration.txt": "100\n"}
ARGS = Namespace(
    tensor_model_parallel_size=2,
    pipeline_model_parallel_size=2,
    virtual_pipeline_model_parallel_size=None,
    use_distributed_optimizer=True,
)


def by_rank(state):
    return {
        f"{STEP}/mp_rank_0{tp}_00{pp}/{name}.pt": state
        for tp in (0, 1)
        for pp in (0, 1)
        for name in ("model_optim_rng", "distrib_optim")
    }


def distributed(optimizer):
    common = {"args": ARGS, "content_metadata": {"distrib_optim_sharding_type": optimizer}}
    return dcp(STEP, "weight") | {
        f"{STEP}/common.pt": common,
        f"{STEP}/metadata.json": '{"sharded_backend": "torch_dist"}',
    }


save(TRACKER | by_rank({"args": ARGS, "optimizer": {}}))
expect(megatron(SAME))
expect(megatron(SAME, ranks=4))
expect(megatron(OTHER), "error", "saved with tp 2, but the job has tp 4", WEIGHTS, "convert.py")
expect(megatron(f"{OTHER} --finetune"), WEIGHTS, "the optimizer state is not wanted")
expect(megatron(f"{SAME} --num-layers-per-virtual-pipeline-stage 2"), "virtual stages 1", WEIGHTS)
expect(megatron(f"{SAME} --ckpt-step 50"), "iter_0000050, which is missing")

(RUN / STEP / "mp_rank_01_001/distrib_optim.pt").unlink()
expect(megatron(SAME), "optimizer state cannot be loaded", "distrib_optim.pt is missing")
expect(megatron(f"{SAME} --no-load-optim"))
(RUN / STEP / "mp_rank_01_000/model_optim_rng.pt").write_text("")
expect(megatron(f"{SAME} --no-load-optim"), "mp_rank_01_000/model_optim_rng.pt is cut short")

save(TRACKER | by_rank({"args": ARGS}))
expect(megatron(SAME), "has no optimizer state", "--no-load-optim")

# Without the arguments, the second number may be pp or ep.
save(TRACKER | by_rank(b"not a pickle"))
expect(megatron(OTHER), "error", WEIGHTS)
expect(megatron(f"{TP} 2 {PP} 4"), "warning", WEIGHTS)

save(TRACKER | distributed("fully_reshardable"))
expect(megatron(OTHER))
save(TRACKER | distributed("fully_reshardable") | {f"{STEP}/.metadata": "no pickle"})
expect(megatron(OTHER), "skipped: meshc cannot read", ".metadata")
save(TRACKER | distributed("dp_reshardable"))
expect(megatron(SAME, ranks=4))
expect(megatron(OTHER), OPTIMIZER, "--dist-ckpt-optim-fully-reshardable", "--no-load-optim")
expect(megatron(f"{OTHER} --no-load-optim"))
(RUN / STEP / "__0_0.distcp").write_text("cut")
expect(megatron(SAME), "__0_0.distcp is cut short")

# Megatron starts from scratch where it finds no tracker.
save(distributed("dp_reshardable"))
expect(megatron(f"{SAME} --save run"), "warning", "has saved steps", "starts from scratch")
expect(megatron(f"{SAME} --exit-on-missing-checkpoint"), "error", "so the job stops")
expect(megatron(f"{SAME} --load run/{STEP}"), "is the folder of one step")
save({})
expect(megatron(f"{SAME} --save elsewhere"), "starts from scratch")
expect(megatron(f"{SAME} --save run"))
expect(megatron(f"{SAME} --save ./run/"))

experts = Namespace(tensor_model_parallel_size=2, expert_model_parallel_size=2)
state = {"args": experts, "optimizer": {}}
MOE = f"{TP} 2 --num-experts 4 --expert-model-parallel-size 2"
save(TRACKER | {f"{STEP}/mp_rank_0{n}_00{n}/model_optim_rng.pt": state for n in (0, 1)})
expect(megatron(MOE))
save(TRACKER | {f"{STEP}/mp_rank_00_000/model_optim_rng.pt": state})
expect(megatron(MOE), "mp_rank_00_001/model_optim_rng.pt is missing")

# Of these, only the weights are wanted.
save({name.replace(STEP, "release"): data for name, data in by_rank({"args": ARGS}).items()})
expect(megatron(SAME), options=["--checkpoint=run/release"])
save(TRACKER | by_rank({"args": ARGS}))
expect(
    megatron(f"{SAME} --load new --pretrained-checkpoint /far/run"), options=["--checkpoint=run"]
)
expect(megatron(f"{OTHER} --load /far/new --pretrained-checkpoint run"), "warning", WEIGHTS)

save(dcp(STEP, "weight"))
expect(
    megatron(SAME), "skipped: the checkpoint's format is dcp", options=[f"--checkpoint=run/{STEP}"]
)
