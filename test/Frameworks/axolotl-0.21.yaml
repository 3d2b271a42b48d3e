# RUN: %verify --framework axolotl@0.21 %s
base_model: org/model
datasets: []
micro_batch_size: 2
sample_packing: true
context_parallel_size: 2
attn_implementation: sdpa
fsdp:
fsdp_config: {fsdp_version: 2, sync_module_states: true}

# -----
base_model: org/model
datasets: []
micro_batch_size: 1
context_parallel: {size: 2} # expected-error {{cannot use eager attention}}
attn_implementation: eager
fsdp_config: {version: 1} # expected-error {{removed FSDP 1, and refuses this version}}

# -----
base_model: org/model
datasets: []
micro_batch_size: 1
fsdp: [full_shard] # expected-error {{refuses 'fsdp'}}
fsdp_config: {fsdp_sharding_strategy: FULL_SHARD}
context_parallel: {size: 2} # expected-error {{but context_parallel_size is 4}}
context_parallel_size: 4

# -----
base_model: org/model
datasets: []
micro_batch_size: 1
expert_parallel_size: 2 # expected-error {{expert with tensor parallelism}}
tensor_parallel_size: 2
fsdp_config: {forward_prefetch: false} # expected-error {{refuses 'fsdp_config.forward_prefetch'}}

# -----
base_model: org/model
datasets: []
micro_batch_size: 1
deepspeed: absent.json # expected-error {{DeepSpeed with FSDP}}
fsdp_version: 2
fsdp_config: {offload_params: false}
optimizer: adamw_8bit # expected-error {{cannot be combined with FSDP 2}}
rl: dpo # expected-error {{under DeepSpeed, rl}}
context_parallel_size: 2
