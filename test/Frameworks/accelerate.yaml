# RUN: %verify %s
distributed_type: FSDP
num_machines: 2
num_processes: 16
fsdp_config: {version: 2}
parallelism_config:
  parallelism_config_dp_shard_size: 8
  parallelism_config_tp_size: 2

# -----
distributed_type: FSDP
num_processes: 8
fsdp_config: {fsdp_version: 2}
parallelism_config:
  parallelism_config_dp_shard_size: 8
  tp_size: 2 # expected-warning {{Accelerate ignores tp_size}}

# -----
distributed_type: MULTI_GPU
num_machines: 2 # expected-note {{num_machines is set here}}
num_processes: 9 # expected-warning {{so 9 starts 4 on each}}
mixed_precision: no # expected-error {{YAML reads this as a boolean}}
fsdp_config: {fsdp_version: 2} # expected-remark {{ignores fsdp_config unless distributed_type is FSDP}}

# -----
distributed_type: 'NO'
num_processes: 8 # expected-remark {{starts one process}}
fsdp_config: {}

# -----
distributed_type: FSDP
num_processes: 8
fsdp_config:
  fsdp_version: 2
  fsdp_sharding_strategy: HYBRID_SHARD # expected-warning {{FSDP 2 ignores HYBRID_SHARD}}
  fsdp_state_dict_type: LOCAL_STATE_DICT # expected-error {{FSDP 2 has no LOCAL_STATE_DICT}}

# -----
distributed_type: FSDP
num_processes: 8
fsdp_config:
  fsdp_reshard_after_forward: HYBRID_SHARD # expected-warning {{FSDP 1 ignores HYBRID_SHARD here}}

# -----
distributed_type: MULTI_GPU
num_processes: 8
parallelism_config:
  parallelism_config_dp_replicate_size: 4 # expected-remark {{wraps no DDP}}
  parallelism_config_tp_size: 2

# -----
distributed_type: DEEPSPEED
num_processes: 8
debug: false
mixed_precision: bf16 # expected-error {{refuses mixed_precision together with a DeepSpeed config file}}
deepspeed_config:
  deepspeed_config_file: absent.json
  train_batch_size: 8 # expected-warning {{belongs in DeepSpeed's own config}}
  bf16: {enabled: true} # expected-remark {{ignores bf16, which belongs}}

# -----
distributed_type: DEEPSPEED
num_processes: 8
mixed_precision: bf16
deepspeed_config:
  train_batch_size: auto # expected-remark {{belongs in DeepSpeed's own config}}
  bf16: {enabled: true} # expected-remark {{ignores bf16, which belongs}}

# ----- One finding, and a warning where the keys allow a release that ignored them.
distributed_type: DEEPSPEED
num_processes: 8
mixed_precision: bf16
deepspeed_config:
  deepspeed_config_file: absent.json
  zero_stage: 2 # expected-warning {{refuses zero_stage and mixed_precision together with}}

# -----
distributed_type: 'NO'
num_processes: 1
fsdp_config: {fsdp_version: 2} # expected-remark {{ignores fsdp_config unless}}

# ----- YAML reads this as false, which starts one process all the same.
distributed_type: no
num_processes: 1
