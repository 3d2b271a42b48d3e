# RUN: %python %s

from checkpoints import OPTIMIZER, RUN, expect, save
from harness import write


def job(dp, tp, zero, more=""):
    return write(
        "job.yaml",
        f"parallelism: {{dp: {dp}, pp: 1, tp: {tp}}}\noptimizer: {{zero_stage: {zero}}}\n"
        f"checkpoints: {{resume_checkpoint_path: run, {more}}}\n"
        "tokens: {micro_batch_size: 1}\n",
    )


def shard(dp, tp):
    return f"10/optimizer/optimizer_pp-0-of-1{dp}_tp-{tp}-of-2_exp-0-of-1.pt"


COMMON = {"latest.txt": "10", "10/model_config.json": "{}", "10/checkpoint_metadata.json": "{}"}

save(COMMON | {shard("", tp): {} for tp in (0, 1)})
expect(job(4, 2, 0))
expect(job(2, 4, 0), OPTIMIZER, "load_optimizer")
expect(job(2, 4, 0, "load_optimizer: false, load_lr_scheduler: false"))
expect(job(2, 2, 1), "ZeRO stage 0", OPTIMIZER)

save(COMMON | {shard(f"_dp-{dp}-of-2", tp): {} for dp in (0, 1) for tp in (0, 1)})
expect(job(2, 2, 1))
expect(job(4, 2, 1), OPTIMIZER, "the data position is kept")
(RUN / shard("_dp-1-of-2", 0)).unlink()
expect(job(2, 2, 1), "dp-1-of-2_tp-0-of-2_exp-0-of-1.pt is missing")
