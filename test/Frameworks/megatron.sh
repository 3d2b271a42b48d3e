#!/bin/bash
# RUN: %verify %s --framework megatron@0.20 --nodes 4 --gpus-per-node 8 --gpu B200
TP=16 # expected-warning {{each tensor-parallel group spans 2 nodes}}
# expected-note @+1 {{it is used here as --tensor-model-parallel-size}}
python pretrain_gpt.py --tensor-model-parallel-size $TP --num-attention-heads 32

# ----- Ranks may share a key/value head.
python pretrain_gpt.py --tensor-model-parallel-size 8 --num-attention-heads 48 --group-query-attention --num-query-groups 4
# expected-error @+1 {{6 key/value heads cannot be split evenly by tp 8}}
python pretrain_gpt.py --tensor-model-parallel-size 8 --num-attention-heads 48 --group-query-attention --num-query-groups 6
# expected-warning @+1 {{without --group-query-attention}}
python pretrain_gpt.py --micro-batch-size 1 --num-attention-heads 48 --num-query-groups 6
# expected-error @+1 {{a hidden size of 1000 does not divide among 48}}
python pretrain_gpt.py --micro-batch-size 1 --num-attention-heads 48 --hidden-size 1000
python pretrain_gpt.py --micro-batch-size 1 --num-attention-heads 48 --hidden-size 1000 --kv-channels 64

# -----
pp=(pretrain_gpt.py --pipeline-model-parallel-size 4 --micro-batch-size 1 --global-batch-size 256) # expected-error {{30 layers cannot be split evenly over 4 pipeline ranks}}
python "${pp[@]}" --num-layers 30
python "${pp[@]}" --num-layers 30 --account-for-embedding-in-pipeline-split --account-for-loss-in-pipeline-split
python "${pp[@]}" --num-layers 30 --decoder-first-pipeline-num-layers 6
python "${pp[@]}" --num-layers 30 --decoder-first-pipeline-num-layers 7 # expected-error {{first and last stages leave 23 layers for 3 middle stages}}
python "${pp[@]}" --num-layers 14 --pipeline-model-parallel-layout 'Et*3|(tttt|)*2,t*3L'
python "${pp[@]}" --num-layers 14 --pipeline-model-parallel-layout 'Et*3|(tttt|)*2,t*2L' # expected-error {{the layout has 13 layers, but the model has 14}}
python "${pp[@]}" --num-layers 8 --pipeline-model-parallel-layout 'Etttt|ttttL'          # expected-error {{2 stages do not divide among 4}}
# expected-error @+1 {{--decoder-last-pipeline-num-layers cannot be combined with --num-layers-per-virtual-pipeline-stage}}
python "${pp[@]}" --num-layers 32 --num-layers-per-virtual-pipeline-stage 8 --decoder-last-pipeline-num-layers 8

# ----- The interleaved schedule fails only at the first step.
vpp=(pretrain_gpt.py --pipeline-model-parallel-size 4 --num-layers 32 --num-layers-per-virtual-pipeline-stage 1 --micro-batch-size 1)
python "${vpp[@]}" --global-batch-size 64
# expected-help @+1 {{use --global-batch-size 32 or 64}}
python "${vpp[@]}" --global-batch-size 48                             # expected-error {{in groups of 4 on 4 pipeline ranks, but a step has 6}}
python "${vpp[@]}" --global-batch-size 64 --eval-global-batch-size 8  # expected-warning {{but evaluation has 1}}
python "${vpp[@]}" --global-batch-size 64 --eval-global-batch-size 12 # expected-error {{the evaluation batch of 12 is not a multiple of dp x micro = 8}}

# ----- Experts cut the same ranks again, so ep may exceed dp.
moe=(pretrain_gpt.py --tensor-model-parallel-size 8 --disable-bias-linear --sequence-parallel --num-experts 8)
python "${moe[@]}" --expert-model-parallel-size 8 --expert-tensor-parallel-size 1
python "${moe[@]}" --expert-model-parallel-size 8 # expected-error {{ep 8 x etp 8 does not divide dp x cp x tp = 32}}
python pretrain_gpt.py --expert-model-parallel-size 2 # expected-error {{ep 2 needs --num-experts}}
# expected-error @+1 {{a mixture of experts with tp above 1 needs --sequence-parallel}}
python pretrain_gpt.py --num-experts 8 --tensor-model-parallel-size 2 --disable-bias-linear
python serve.py --num-experts 8 --tensor-model-parallel-size 2 --disable-bias-linear --inference-max-seq-length 8
python serve.py --expert-model-parallel-size 2 --use-checkpoint-args --hidden-size -1

# -----
one=(pretrain_gpt.py --pipeline-model-parallel-size 1)
python "${one[@]}" --overlap-param-gather --overlap-grad-reduce --use-distributed-optimizer
python "${one[@]}" --overlap-param-gather --overlap-grad-reduce  # expected-error {{--overlap-param-gather needs --use-distributed-optimizer}}
python "${one[@]}" --seq-length 4096 --max-position-embeddings 2048 # expected-error {{sequences have 4096 tokens}}
python "${one[@]}" --seq-length 4098 --context-parallel-size=2   # expected-error {{4098 tokens cannot be split evenly by 2 x cp = 4}}
python "${one[@]}" --sequence-parallel false                     # expected-error {{--sequence-parallel must be true or false}}
python "${one[@]}" --sequence-paralel                            # expected-error {{megatron has no key '--sequence-paralel'}}
python "${one[@]}" --use-legacy-models                           # expected-error {{megatron 0.20 no longer has '--use-legacy-models'}}
python "${one[@]}" --rampup-batch-size 8 8 1000                  # expected-warning {{--rampup-batch-size does nothing}}
python pretrain_mine.py --pipeline-model-parallel-size 1 --my-own-flag 3
