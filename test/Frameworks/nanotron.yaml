# RUN: %verify %s --framework nanotron@main --gpus-per-node 8
parallelism: {dp: 2, pp: 2, tp: 4, pp_engine: 1f1b, tp_mode: reduce_scatter, tp_linear_async_communication: true}
model:
  model_config: {is_llama_config: true, num_key_value_heads: 8}
tokens: {micro_batch_size: 2, batch_accumulation_per_replica: 16, sequence_length: 2048}
optimizer: {zero_stage: 1, accumulate_grad_in_fp32: false, clip_grad: null}
profiler: null
data_stages:
- {name: first, start_training_step: 1}
- {name: second, start_training_step: 100}

# -----
parallelism:
  dp: 1
  pp: 4
  # expected-help @+1 {{use tp: 4 with dp: 2}}
  tp: 8 # expected-error {{4 key/value heads cannot be split evenly by tp 8}}
  pp_engine: 1f1b
  tp_mode: REDUCE_SCATTER
model:
  model_config: {is_llama_config: true, num_key_value_heads: 4}
tokens:
  batch_accumulation_per_replica: 2 # expected-error {{1f1b on 4 pipeline ranks needs at least 3 microbatches}}
  sequence_length: 2050 # expected-error {{2050 tokens cannot be split evenly by tp 8}}

# -----
parallelism:
  dp: 2
  pp: 1
  tp: 2 # expected-error {{1001 feed-forward units cannot be split evenly by tp 2}}
  context_parallel_size: 2 # expected-error {{cannot initialise weights under context parallelism}}
  tp_linear_async_communication: true # expected-error {{needs tp_mode: REDUCE_SCATTER}}
model:
  model_config: {is_qwen2_config: true, intermediate_size: 1001}
optimizer:
  zero_stage: 1 # expected-error {{has not implemented ZeRO with fp32 gradient accumulation}}
  accumulate_grad_in_fp32: true

# -----
parallelism: # expected-error {{nanotron needs parallelism.pp}}
  dp: 1
  dp: 2 # expected-warning {{only the last value counts [ignored-setting]}}
  tp: 1
  expert_parallel_size: 2 # expected-error {{cannot start with expert parallelism}}
  pp_engine: 1F1B # expected-error {{must be afab or 1f1b}}
  moe_layer_recompute: false # expected-error {{no longer has 'parallelism.moe_layer_recompute'}}
optimizer:
  clip_grad: 0 # expected-error {{zeroes every gradient}}
  learning_rate_scheduler:
    # expected-help @+1 {{as in 1.0e-5}}
    learning_rate: 3e-4 # expected-error {{must be a number, not the string "3e-4"}}
    min_decay_lr: 1.0e-5
data_stages: # expected-error {{no data stage has start_training_step: 1}}
- name: same
  start_training_step: 2
- name: same # expected-error {{two data stages have the name same}}
  start_training_step: 3
  data:
    sed: 1 # expected-error {{has no key 'data_stages.data.sed'}}

# ----- No setting changes how nanotron averages, so this is a remark.
parallelism: {dp: 2, pp: 1, tp: 1}
data_stages:
- start_training_step: 1
  data:
    dataset:
      sft_dataloader: true # expected-remark {{[loss-normalization]}}

# ----- A model of one's own brings its own keys.
parallelism: {dp: 2, pp: 1, tp: 1}
model:
  init_method: {initializer_range: 0.02}
  model_config: {is_llamoe_config: true, d_state: 16}

# ----- A value that envsubst fills in is unknown, not wrong.
parallelism:
  dp: $DP
  pp: 1
  tp: 1

# -----
parallelism: {dp: 1, pp: 8, tp: 1} # expected-warning {{4 layers leave some of the 8 pipeline stages empty}}
model:
  model_config: {num_hidden_layers: 4}
