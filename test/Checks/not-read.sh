#!/bin/bash
# RUN: %verify %s
# expected-warning @+1 {{meshc did not read the whole job: the script's expansions take more than 256 MiB [not-read]}}
for _ in $(seq 30); do DATA="shard $DATA $DATA"; done
torchrun --standalone --nproc-per-node 2 train.py "$DATA"
