# Megatron's own start-up and meshc agree on which flags can run, and on the groups.
# REQUIRES: frameworks
# RUN: %tools-python %s

import os
import shlex
from types import SimpleNamespace
from unittest import mock

from differential import compare, nodes_and_gpus, without_triton
from harness import write

without_triton()

from megatron.core import num_microbatches_calculator, parallel_state  # noqa: E402
from megatron.core.transformer.transformer_block import get_num_layers_to_build  # noqa: E402
from megatron.training import argument_utils, arguments, global_vars, initialize  # noqa: E402

HOPPER = SimpleNamespace(major=9, minor=0)


def pipeline(rng, pp, layers):
    stages = pp * rng.choice([1, 2, 2, 3])
    parts = ["t" * (layers // stages + (i < layers % stages)) for i in range(stages)]
    choices = [
        {"num-layers-per-virtual-pipeline-stage": rng.choice([1, 2, 3])},
        {"num-virtual-stages-per-pipeline-rank": rng.choice([1, 2, 3])},
        {"decoder-first-pipeline-num-layers": layers // pp - rng.choice([0, 0, 1, 2])},
        {"decoder-last-pipeline-num-layers": layers // pp - rng.choice([0, 0, 1, 2])},
        {"account-for-embedding-in-pipeline-split": True, "num-layers": layers - 1},
        {"account-for-loss-in-pipeline-split": True, "num-layers": layers - 1},
        {"pipeline-model-parallel-layout": "E" + "|".join(parts) + "L"},
        {"no-overlap-p2p-communication": True},
    ]
    return {k: v for c in rng.sample(choices, rng.choice([0, 1, 1, 2])) for k, v in c.items()}


def experts(rng, tp):
    return {
        "num-experts": rng.choice([4, 8, 12, 24, 24]),
        "expert-model-parallel-size": rng.choice([1, 2, 2, 4]),
        "expert-tensor-parallel-size": rng.choice([None, 1, 1, 2, tp]),
        "disable-bias-linear": rng.random() < 0.9,
        # Without it, the first forward pass fails.
        "sequence-parallel": True,
    }


def features(rng):
    sharded = {"use-distributed-optimizer": True}
    return [
        sharded,
        {**sharded, "num-distributed-optimizer-instances": rng.choice([2, 3])},
        {**sharded, "overlap-grad-reduce": True, "overlap-param-gather": True},
        {"overlap-grad-reduce": True},
        {"overlap-param-gather": True},
        {"use-tp-pp-dp-mapping": True},
        {"use-tp-pp-dp-mapping": True},
        {"sequence-parallel": True},
        {"tp-comm-overlap": True},
        {"defer-embedding-wgrad-compute": True},
        {"use-megatron-fsdp": True, "ckpt-format": rng.choice(["fsdp_dtensor", "torch_dist"])},
        {
            "use-torch-fsdp2": True,
            "untie-embeddings-and-output-weights": rng.random() < 0.8,
            "no-gradient-accumulation-fusion": rng.random() < 0.8,
        },
    ]


def generate(rng):
    """Building the layers and taking a step need a GPU. meshc also reports what fails there, so
    the widths, the sequence and the number of microbatches stay clear of it."""
    tp, pp = rng.choice([1, 1, 2, 2, 3, 4, 8]), rng.choice([1, 1, 2, 2, 3, 4])
    cp, dp = rng.choice([1, 1, 1, 2, 3]), rng.choice([1, 2, 2, 3, 4, 6])
    world, layers, micro = tp * pp * cp * dp, pp * rng.choice([4, 6, 12]), rng.choice([1, 2])
    flags = {
        "tensor-model-parallel-size": tp,
        "pipeline-model-parallel-size": pp,
        "context-parallel-size": cp,
        "micro-batch-size": micro,
        "global-batch-size": micro * dp * pp * rng.choice([1, 2, 4]),
        "num-layers": layers,
        "hidden-size": 4608,
        "ffn-hidden-size": 9216,
        "num-attention-heads": 48,
        "seq-length": 2304,
        "max-position-embeddings": 4096,
        "bf16": True,
    }
    if rng.random() < 0.4:
        flags |= {"group-query-attention": True, "num-query-groups": rng.choice([1, 2, 6, 8, 24])}
    if pp > 1 or rng.random() < 0.1:
        flags |= pipeline(rng, pp, layers)
    if rng.random() < 0.4:
        flags |= experts(rng, tp)
    for feature in rng.sample(features(rng), rng.choice([0, 0, 1, 1, 2])):
        flags |= feature
    if rng.random() < 0.3:
        flags |= rng.choice(
            [
                {"num-layers": layers + 1},
                {"global-batch-size": pp * rng.choice([5, 7])},
                {"num-attention-heads": rng.choice([12, 20]), "group-query-attention": False},
                {"seq-length": rng.choice([4608, tp * cp * 125])},
                {"expert-model-parallel-size": 2},
                {"tensor-model-parallel-size": 5},
                {rng.choice(["batch-size", "model-parallel-size"]): 2},
                {"tensor-parallel-size": 2},
            ]
        )

    if "use-megatron-fsdp" in flags and world % 8:
        flags["megatron-fsdp-main-grads-dtype"] = "fp32"

    words = []
    for flag, value in flags.items():
        if value is not None and value is not False:
            words += [f"--{flag}"] if value is True else [f"--{flag}", str(value)]
    fsdp = "use-torch-fsdp2" in flags or "use-megatron-fsdp" in flags
    nodes, gpus = nodes_and_gpus(world)
    script = f"""#!/bin/bash
#SBATCH --nodes={nodes} --ntasks-per-node=1 --gpus-per-node=h100:{gpus}
export CUDA_DEVICE_MAX_CONNECTIONS={8 if fsdp != (rng.random() < 0.05) else 1}
srun torchrun --nnodes={nodes} --nproc-per-node={gpus} --rdzv-backend=c10d --rdzv-id=1 \\
  --rdzv-endpoint=node0:29500 pretrain_gpt.py {shlex.join(words)}
"""
    return write("train.sbatch", script), world, ()


def start(path, rank, world):
    words = shlex.split(path.read_text(), comments=True)
    variables = dict([words[1].split("=")], RANK=str(rank), WORLD_SIZE=str(world))
    global_vars.unset_global_variables()
    parallel_state.destroy_model_parallel()
    with (
        mock.patch.dict(os.environ, variables),
        mock.patch("sys.argv", words[words.index("pretrain_gpt.py") :]),
        mock.patch("torch.cuda.get_device_properties", return_value=HOPPER),
    ):
        args = arguments.parse_and_validate_args()
        num_microbatches_calculator.init_num_microbatches_calculator(
            rank=rank,
            global_batch_size=args.global_batch_size,
            micro_batch_size=args.micro_batch_size,
            data_parallel_size=args.data_parallel_size,
        )
        config = argument_utils.core_transformer_config_from_args(args)
        instances = args.num_distributed_optimizer_instances
        # Gloo would wait for the other ranks, and priorities need NCCL.
        args.use_gloo_process_groups, args.high_priority_stream_groups = False, []
        run_config = argument_utils.pretrain_cfg_container_from_args(args)
        run_config.validate()
        global_vars.set_run_config(run_config)
        with mock.patch("torch.cuda.device_count", return_value=1):
            initialize._initialize_distributed(
                None, None, None, num_distributed_optimizer_instances=instances
            )
    chunks = config.virtual_pipeline_model_parallel_size
    for stage in range(config.pipeline_model_parallel_size):
        get_num_layers_to_build(config, 0 if chunks else None, stage)

    groups = {
        "dp": parallel_state.get_data_parallel_group(),
        "pp": parallel_state.get_pipeline_model_parallel_group(),
        "cp": parallel_state.get_context_parallel_group(),
        "tp": parallel_state.get_tensor_model_parallel_group(),
    }
    if args.expert_model_parallel_size > 1:
        groups["edp"] = parallel_state.get_expert_data_parallel_group()
        groups["ep"] = parallel_state.get_expert_model_parallel_group()
        groups["etp"] = parallel_state.get_expert_tensor_parallel_group()
    return groups


compare("megatron", "megatron-core", generate, start, 300)
