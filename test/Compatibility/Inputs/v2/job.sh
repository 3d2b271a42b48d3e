#!/bin/bash
# shellcheck disable=SC1091
source sizes.sh
torchrun --standalone --nproc-per-node 4 pretrain_gpt.py --tensor-model-parallel-size 1 \
  --micro-batch-size 1 --global-batch-size "$BATCH"
