#!/bin/bash
# RUN: %verify %s
# expected-error @+1 {{bf16 cannot be combined with fp16 [incompatible-features]}}
torchrun --standalone --nproc-per-node 2 sft.py --output_dir out --bf16 true --fp16 true

# ----- No error rests on an assumption, whichever of the settings has it.
# expected-warning @+2 {{bf16 cannot be combined with fp16}}
# expected-note @+1 {{this assumes}}
torchrun --standalone --nproc-per-node 2 sft.py --output_dir out --bf16 true --fp16 "${HALF:-true}"

# -----
torchrun --standalone --nproc-per-node 2 sft.py --output_dir out --bf16 true --fp16 false
