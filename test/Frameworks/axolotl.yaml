# RUN: %verify --framework axolotl@0.18 %s
base_model: org/model
datasets: []
micro_batch_size: 1
gradient_accumulation_steps: 4
context_parallel_size: 2
attn_implementation: flash_attention_2
sample_packing: true
bf16: auto
deepspeed:
fsdp:

# -----
base_model: org/model
datasets: []
micro_batch_size: 2 # expected-error {{micro_batch_size must be 1}}
gradient_accumulation_steps: 4
batch_size: 8 # expected-error {{not both}}
context_parallel_size: 2 # expected-error {{needs flash attention}}
sample_packing: true
tensor_parallel_size: 2
optimizer: adamw_bnb_8bit # expected-error {{an 8-bit optimizer}}
dp_shard_sise: 2 # expected-warning {{axolotl has no key 'dp_shard_sise'}}

# -----
base_model: org/model
datasets: []
micro_batch_size: 2
gradient_accumulation_steps: 1
dp_shard_size: 2 # expected-error {{needs an fsdp_config}}

# -----
base_model: org/model
datasets: []
micro_batch_size: 2
gradient_accumulation_steps: 1
deepspeed:
  zero_optimization: {stage: 2}
  train_micro_batch_size_per_gpu: 4 # expected-error {{the trainer's micro_batch_size is 2}}
