#!/bin/bash
set -euo pipefail

GPUS=8
BATCH=1024
MICRO=4
OUTPUT=out/$(date +%F)
mkdir -p "$OUTPUT"

torchrun --standalone --nproc-per-node "$GPUS" finetune.py \
  --deepspeed zero3.json \
  --model_name_or_path models/base \
  --per_device_train_batch_size "$MICRO" \
  --gradient_accumulation_steps $((BATCH / MICRO / GPUS)) \
  --learning_rate 2e-5 \
  --num_train_epochs 3 \
  --gradient_checkpointing True \
  --bf16 True \
  --output_dir "$OUTPUT"
