//===- Keys.cpp - The keys of verl's trainer ------------------------------===//
//
// From trainer/config/ as Hydra composes it for each engine, in the releases
// that are listed below. tools/compare-upstream holds it against another. A
// section that has no row here takes any key.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/Verl/Verl.h"

using namespace meshc;
using namespace meshc::coerced;

constexpr Type Whole = Type::integer(-MaxCount, MaxCount).taking(Type::Coerced);

// The sections that several roles have, with mostly the same keys.
constexpr StringLiteral Optimizers =
    "actor_rollout_ref.actor.optim critic.optim";
constexpr StringLiteral FsdpEngines =
    "actor_rollout_ref.actor.fsdp_config actor_rollout_ref.ref.fsdp_config";
constexpr StringLiteral MegatronEngines =
    "actor_rollout_ref.actor.megatron actor_rollout_ref.ref.megatron "
    "critic.megatron";

// clang-format off
static constexpr Key Composed[] = {
    {FsdpEngines, "param_offload wrap_policy"},
    {FsdpEngines, "forward_prefetch reshard_after_forward", {}, {0, 4}},
    {FsdpEngines, "ulysses_sequence_parallel_size", Size, {0, 6}},
    {FsdpEngines,
     "dtype entropy_checkpointing entropy_from_logits_with_chunking "
     "forward_only model_dtype strategy use_orig_params use_torch_compile",
     {}, {0, 6}},
    {FsdpEngines, "full_determinism seed", {}, {0, 7}},
    {FsdpEngines, "qat", {}, {0, 7, 1}},
    {FsdpEngines,
     "entropy_from_logits_chunk_size pad_to_length pad_to_length_bucket",
     {}, {0, 9}},
    {FsdpEngines,
     "turbo_config use_no_sync_for_gradient_accumulation", {}, {0, 9, 1}},
    {MegatronEngines,
     "pipeline_model_parallel_size tensor_model_parallel_size", Size},
    {MegatronEngines, "sequence_parallel", Switch},
    {MegatronEngines, "seed"},
    {MegatronEngines,
     "num_layers_per_virtual_pipeline_stage", {}, Always, {0, 2, LastPatch}},
    {MegatronEngines, "use_distributed_optimizer", Switch, {0, 3}},
    {MegatronEngines, "virtual_pipeline_model_parallel_size", {}, {0, 3}},
    {MegatronEngines,
     "context_parallel_size expert_model_parallel_size", Size, {0, 4}},
    {MegatronEngines,
     "dist_checkpointing_path expert_tensor_parallel_size "
     "override_transformer_config param_offload use_dist_checkpointing",
     {}, {0, 4}},
    {MegatronEngines, "use_mbridge", {}, {0, 5}},
    {MegatronEngines,
     "dtype forward_only override_mcore_model_config", {}, {0, 6}},
    {MegatronEngines, "use_remove_padding", Switch, {0, 7}},
    {MegatronEngines, "dist_checkpointing_prefix vanilla_mbridge", {}, {0, 7}},
    {MegatronEngines,
     "dist_ckpt_optim_fully_reshardable "
     "distrib_optim_fully_reshardable_mem_efficient router_replay",
     {}, {0, 7, 1}},
    {MegatronEngines,
     "dynamic_context_parallel max_seqlen_per_dp_cp_rank qat use_megatron_fsdp",
     {}, {0, 8}},
    {MegatronEngines,
     "entropy_from_logits_chunk_size entropy_from_logits_with_chunking "
     "pad_bshd_to_minibatch_max pad_to_length pad_to_length_bucket",
     {}, {0, 9}},
    {Optimizers, "clip_grad", Real},
    {Optimizers,
     "lr lr_warmup_steps_ratio min_lr_ratio total_training_steps warmup_style"},
    {Optimizers,
     "lr_decay_steps lr_decay_style lr_warmup_init lr_wsd_decay_steps "
     "lr_wsd_decay_style min_lr optimizer use_checkpoint_opt_param_scheduler "
     "weight_decay weight_decay_incr_style", {}, {0, 4}},
    {Optimizers,
     "betas lr_scheduler_type optimizer_impl override_optimizer_config",
     {}, {0, 6}},
    {Optimizers,
     "decay_type eps lr_decay_ratio lr_min lr_start min_lr_factor name "
     "zero_indexed_step", {}, {0, 7, 1}},
    {Optimizers,
     "exp_avg_dtype exp_avg_sq_dtype main_grads_dtype muon_coefficient_type "
     "muon_extra_scale_factor muon_fp32_matmul_prec "
     "muon_match_adamw_update_rms muon_momentum muon_nesterov "
     "muon_num_ns_steps muon_scalar_optimizer muon_scale_mode muon_split_qkv "
     "muon_tp_mode use_layer_wise_distributed_optimizer "
     "use_precision_aware_optimizer", {}, {0, 9}},
    {"", "global_profiler transfer_queue", {}, {0, 6}},
    {"", "reward_manager", {}, {0, 7}, {0, 7, 0}},
    {"", "model_engine sandbox_fusion", {}, {0, 7, 1}},
    {"", "distillation", {}, {0, 8}},
    {"", "skip", {}, {0, 9}},
    {"actor_rollout_ref", "hybrid_engine", Switch},
    {"actor_rollout_ref", "nccl_timeout", {}, {0, 4}},
    {"actor_rollout_ref", "profiler", {}, {0, 5}, {0, 5, LastPatch}},
    {"actor_rollout_ref.actor", "grad_clip", Real},
    {"actor_rollout_ref.actor",
     "ppo_max_token_len_per_gpu ppo_micro_batch_size "
     "ppo_micro_batch_size_per_gpu ppo_mini_batch_size "
     "ulysses_sequence_parallel_size", Size},
    {"actor_rollout_ref.actor", "use_dynamic_bsz use_kl_loss", Switch},
    {"actor_rollout_ref.actor",
     "clip_ratio entropy_coeff kl_loss_coef kl_loss_type ppo_epochs shuffle "
     "strategy"},
    {"actor_rollout_ref.actor", "load_weight", {}, Always, {0, 8, LastPatch}},
    {"actor_rollout_ref.actor", "use_torch_compile", {}, {0, 3}},
    {"actor_rollout_ref.actor",
     "clip_ratio_c clip_ratio_high clip_ratio_low data_loader_seed "
     "entropy_checkpointing entropy_from_logits_with_chunking loss_agg_mode "
     "profiler", {}, {0, 4}},
    {"actor_rollout_ref.actor", "profile", {}, {0, 4}, {0, 5, LastPatch}},
    {"actor_rollout_ref.actor", "use_remove_padding", Switch, {0, 6}},
    {"actor_rollout_ref.actor",
     "freeze_vision_tower use_fused_kernels", {}, {0, 6}},
    {"actor_rollout_ref.actor",
     "calculate_entropy loss_scale_factor rollout_n tau_neg tau_pos",
     {}, {0, 7}},
    {"actor_rollout_ref.actor", "router_replay", {}, {0, 7}, {0, 9, 0}},
    {"actor_rollout_ref.actor",
     "calculate_sum_pi_squared qat torchtitan use_prefix_grouper veomni",
     {}, {0, 7, 1}},
    {"actor_rollout_ref.actor",
     "sum_pi_squared_checkpointing", {}, {0, 7, 1}, {0, 7, LastPatch}},
    {"actor_rollout_ref.actor", "mindspeed", {}, {0, 8}, {0, 9, 0}},
    {"actor_rollout_ref.actor",
     "entropy_from_logits_chunk_size pad_to_length", {}, {0, 9}},
    {"actor_rollout_ref.actor.checkpoint",
     "contents", {}, {0, 3}, {0, 3, LastPatch}},
    {"actor_rollout_ref.actor.checkpoint",
     "async_save load_contents save_contents", {}, {0, 4}},
    {"actor_rollout_ref.actor.checkpoint", "mbridge_config", {}, {0, 7, 1}},
    {"actor_rollout_ref.actor.checkpoint", "strict", {}, {0, 8}},
    {"actor_rollout_ref.actor.fsdp_config", "fsdp_size", Whole},
    {"actor_rollout_ref.actor.fsdp_config", "optimizer_offload"},
    {"actor_rollout_ref.actor.fsdp_config",
     "grad_offload", {}, Always, {0, 2, LastPatch}},
    {"actor_rollout_ref.actor.fsdp_config", "offload_policy", {}, {0, 4}},
    {"actor_rollout_ref.actor.megatron", "optimizer_offload", {}, {0, 4}},
    {"actor_rollout_ref.actor.megatron", "grad_offload", {}, {0, 4}, {0, 9, 0}},
    {"actor_rollout_ref.actor.megatron", "override_ddp_config", {}, {0, 5}},
    {"actor_rollout_ref.actor.optim", "lr_warmup_steps", {}, {0, 3}},
    {"actor_rollout_ref.actor.optim", "num_cycles", {}, {0, 4}},
    {"actor_rollout_ref.actor.policy_loss",
     "clip_cov_lb clip_cov_ratio clip_cov_ub kl_cov_ratio loss_mode "
     "ppo_kl_coef", {}, {0, 4}},
    {"actor_rollout_ref.actor.policy_loss", "dro_beta", {}, {0, 9}},
    {"actor_rollout_ref.model",
     "enable_gradient_checkpointing use_remove_padding", Switch},
    {"actor_rollout_ref.model", "external_lib override_config path"},
    {"actor_rollout_ref.model", "lora_rank", Natural, {0, 4}},
    {"actor_rollout_ref.model",
     "custom_chat_template enable_activation_offload fused_kernel_options "
     "lora_alpha target_modules trust_remote_code use_fused_kernels use_liger "
     "use_shm", {}, {0, 4}},
    {"actor_rollout_ref.model",
     "gradient_checkpointing_kwargs", {}, {0, 4}, {0, 4, LastPatch}},
    {"actor_rollout_ref.model", "exclude_modules", {}, {0, 5}},
    {"actor_rollout_ref.model",
     "hf_config_path lora_adapter_path tokenizer_path", {}, {0, 6}},
    {"actor_rollout_ref.model", "tiled_mlp", {}, {0, 7}},
    {"actor_rollout_ref.model", "mtp", {}, {0, 7, 1}},
    {"actor_rollout_ref.model.lora", "rank", Natural, {0, 7}},
    {"actor_rollout_ref.model.lora",
     "a2a_experimental adapter_path alpha dropout dropout_position dtype "
     "exclude_modules freeze_language_model freeze_vision_model "
     "freeze_vision_projection lora_A_init_method lora_B_init_method "
     "target_modules type", {}, {0, 7}},
    {"actor_rollout_ref.model.lora", "merge", {}, {0, 7, 1}},
    {"actor_rollout_ref.ref",
     "log_prob_max_token_len_per_gpu log_prob_micro_batch_size "
     "log_prob_micro_batch_size_per_gpu ulysses_sequence_parallel_size", Size},
    {"actor_rollout_ref.ref", "log_prob_use_dynamic_bsz", Switch},
    {"actor_rollout_ref.ref", "load_weight", {}, Always, {0, 8, LastPatch}},
    {"actor_rollout_ref.ref", "param_offload", {}, Always, {0, 3, LastPatch}},
    {"actor_rollout_ref.ref",
     "entropy_checkpointing entropy_from_logits_with_chunking profiler "
     "strategy use_torch_compile", {}, {0, 4}},
    {"actor_rollout_ref.ref", "profile", {}, {0, 4}, {0, 5, LastPatch}},
    {"actor_rollout_ref.ref", "model", {}, {0, 6}, {0, 6, LastPatch}},
    {"actor_rollout_ref.ref", "rollout_n", {}, {0, 7}},
    {"actor_rollout_ref.ref", "router_replay", {}, {0, 7}, {0, 9, 0}},
    {"actor_rollout_ref.ref", "optim torchtitan veomni", {}, {0, 7, 1}},
    {"actor_rollout_ref.ref", "mindspeed", {}, {0, 8}, {0, 9, 0}},
    {"actor_rollout_ref.ref",
     "entropy_from_logits_chunk_size pad_to_length", {}, {0, 9}},
    {"actor_rollout_ref.ref.fsdp_config", "fsdp_size", Whole, {0, 6}},
    {"actor_rollout_ref.ref.fsdp_config",
     "offload_policy optimizer_offload", {}, {0, 6}},
    {"actor_rollout_ref.ref.megatron",
     "optimizer_offload override_ddp_config", {}, {0, 6}},
    {"actor_rollout_ref.ref.megatron", "grad_offload", {}, {0, 6}, {0, 9, 0}},
    {"actor_rollout_ref.rollout", "temperature", Real},
    {"actor_rollout_ref.rollout",
     "log_prob_max_token_len_per_gpu log_prob_micro_batch_size "
     "log_prob_micro_batch_size_per_gpu max_num_batched_tokens n "
     "tensor_model_parallel_size", Size},
    {"actor_rollout_ref.rollout",
     "do_sample enable_chunked_prefill log_prob_use_dynamic_bsz", Switch},
    {"actor_rollout_ref.rollout",
     "disable_log_stats dtype enforce_eager free_cache_engine "
     "gpu_memory_utilization ignore_eos load_format max_num_seqs name "
     "prompt_length response_length top_k top_p"},
    {"actor_rollout_ref.rollout",
     "layer_name_map", {}, Always, {0, 7, LastPatch}},
    {"actor_rollout_ref.rollout", "max_model_len", {}, {0, 3}},
    {"actor_rollout_ref.rollout",
     "use_fire_sampling", {}, {0, 3}, {0, 4, LastPatch}},
    {"actor_rollout_ref.rollout",
     "calculate_log_probs engine_kwargs layered_summon mode "
     "multi_stage_wake_up profiler", {}, {0, 4}},
    {"actor_rollout_ref.rollout", "trace", {}, {0, 5}},
    {"actor_rollout_ref.rollout",
     "update_weights_bucket_megabytes", {}, {0, 5}, {0, 7, 0}},
    {"actor_rollout_ref.rollout",
     "data_parallel_size pipeline_model_parallel_size", Size, {0, 6}},
    {"actor_rollout_ref.rollout",
     "cudagraph_capture_sizes enable_prefix_caching expert_parallel_size "
     "over_sample_rate prometheus skip_tokenizer_init", {}, {0, 6}},
    {"actor_rollout_ref.rollout",
     "skip_dump_dir skip_rollout", {}, {0, 6}, {0, 7, LastPatch}},
    {"actor_rollout_ref.rollout",
     "enable_rollout_routing_replay logprobs_mode quantization "
     "quantization_config_file", {}, {0, 7}},
    {"actor_rollout_ref.rollout", "n_gpus_per_node nnodes", Natural, {0, 7, 1}},
    {"actor_rollout_ref.rollout", "mtp qat scheduling_policy", {}, {0, 7, 1}},
    {"actor_rollout_ref.rollout", "disaggregation", {}, {0, 8}},
    {"actor_rollout_ref.rollout", "skip", {}, {0, 8}, {0, 8, LastPatch}},
    {"actor_rollout_ref.rollout",
     "full_determinism moe_load_balance_metrics_interval seed", {}, {0, 9}},
    {"actor_rollout_ref.rollout", "router_config_path", {}, {0, 9, 1}},
    {"actor_rollout_ref.rollout.agent",
     "agent_loop_config_path custom_async_server num_workers", {}, {0, 5}},
    {"actor_rollout_ref.rollout.agent", "default_agent_loop", {}, {0, 6}},
    {"actor_rollout_ref.rollout.checkpoint_engine",
     "backend engine_kwargs update_weights_bucket_megabytes", {}, {0, 7, 1}},
    {"actor_rollout_ref.rollout.checkpoint_engine",
     "custom_backend_module", {}, {0, 8}},
    {"actor_rollout_ref.rollout.multi_turn", "enable", Switch, {0, 4}},
    {"actor_rollout_ref.rollout.multi_turn",
     "format max_assistant_turns max_user_turns tokenization_sanity_check_mode "
     "tool_config_path use_inference_chat_template", {}, {0, 4}},
    {"actor_rollout_ref.rollout.multi_turn",
     "interaction_config_path", {}, {0, 4}, {0, 7, LastPatch}},
    {"actor_rollout_ref.rollout.multi_turn",
     "completion_callback", {}, {0, 4}, {0, 5, LastPatch}},
    {"actor_rollout_ref.rollout.multi_turn",
     "max_parallel_calls max_tool_response_length tool_response_truncate_side",
     {}, {0, 5}},
    {"actor_rollout_ref.rollout.multi_turn", "num_repeat_rollouts", {}, {0, 6}},
    {"actor_rollout_ref.rollout.multi_turn", "function_tool_path", {}, {0, 8}},
    {"actor_rollout_ref.rollout.val_kwargs", "do_sample", Switch, {0, 3}},
    {"actor_rollout_ref.rollout.val_kwargs",
     "n temperature top_k top_p", {}, {0, 3}},
    {"algorithm", "adv_estimator gamma kl_penalty lam"},
    {"algorithm", "use_kl_in_reward", Switch, {0, 4}},
    {"algorithm", "norm_adv_by_std_in_grpo pf_ppo use_pf_ppo", {}, {0, 4}},
    {"algorithm", "rollout_correction", {}, {0, 6}},
    {"algorithm.filter_groups", "enable", Switch, {0, 9}},
    {"algorithm.filter_groups",
     "max_inflight_gen_batches max_num_gen_batches metric", {}, {0, 9}},
    {"algorithm.kl_ctrl", "kl_coef type"},
    {"algorithm.kl_ctrl", "horizon target_kl", {}, {0, 4}},
    {"critic", "grad_clip", Real},
    {"critic",
     "ppo_max_token_len_per_gpu ppo_micro_batch_size "
     "ppo_micro_batch_size_per_gpu ppo_mini_batch_size "
     "ulysses_sequence_parallel_size", Size},
    {"critic", "use_dynamic_bsz", Switch},
    {"critic",
     "cliprange_value forward_max_token_len_per_gpu forward_micro_batch_size "
     "forward_micro_batch_size_per_gpu ppo_epochs shuffle strategy"},
    {"critic", "load_weight", {}, Always, {0, 8, LastPatch}},
    {"critic", "kl_ctrl", {}, Always, {0, 4, LastPatch}},
    {"critic", "checkpoint", {}, {0, 3}},
    {"critic",
     "data_loader_seed loss_agg_mode nccl_timeout profiler rollout_n",
     {}, {0, 4}},
    {"critic", "enable", Switch, {0, 6}},
    {"critic", "torchtitan veomni", {}, {0, 7, 1}},
    {"critic", "mindspeed", {}, {0, 8}, {0, 9, 0}},
    {"critic", "loss_scale_factor", {}, {0, 9}},
    {"critic.fsdp", "ulysses_sequence_parallel_size", Size, {0, 8}},
    {"critic.fsdp", "fsdp_size", Whole, {0, 8}},
    {"critic.fsdp",
     "dtype entropy_checkpointing entropy_from_logits_with_chunking "
     "forward_only forward_prefetch full_determinism model_dtype "
     "offload_policy optimizer_offload param_offload qat reshard_after_forward "
     "seed strategy use_orig_params use_torch_compile wrap_policy", {}, {0, 8}},
    {"critic.fsdp",
     "entropy_from_logits_chunk_size pad_to_length pad_to_length_bucket",
     {}, {0, 9}},
    {"critic.fsdp",
     "turbo_config use_no_sync_for_gradient_accumulation", {}, {0, 9, 1}},
    {"critic.megatron", "optimizer_offload", {}, {0, 4}},
    {"critic.megatron", "grad_offload", {}, {0, 4}, {0, 9, 0}},
    {"critic.megatron", "override_ddp_config", {}, {0, 5}},
    {"critic.model",
     "enable_gradient_checkpointing use_remove_padding", Switch},
    {"critic.model", "external_lib override_config path tokenizer_path"},
    {"critic.model", "lora_rank", Natural, {0, 4}},
    {"critic.model",
     "enable_activation_offload lora_alpha target_modules trust_remote_code "
     "use_shm", {}, {0, 4}},
    {"critic.model",
     "gradient_checkpointing_kwargs", {}, {0, 4}, {0, 4, LastPatch}},
    {"critic.model", "lora tiled_mlp", {}, {0, 7}},
    {"critic.model",
     "custom_chat_template exclude_modules fused_kernel_options hf_config_path "
     "lora_adapter_path mtp use_fused_kernels use_liger", {}, {0, 8}},
    {"critic.model.fsdp_config", "fsdp_size", Whole, Always, {0, 7, LastPatch}},
    {"critic.model.fsdp_config",
     "optimizer_offload param_offload wrap_policy",
     {}, Always, {0, 7, LastPatch}},
    {"critic.model.fsdp_config", "grad_offload", {}, Always, {0, 2, LastPatch}},
    {"critic.model.fsdp_config",
     "forward_prefetch offload_policy reshard_after_forward",
     {}, {0, 4}, {0, 7, LastPatch}},
    {"critic.model.fsdp_config",
     "ulysses_sequence_parallel_size", Size, {0, 6}, {0, 7, LastPatch}},
    {"critic.model.fsdp_config",
     "dtype entropy_checkpointing entropy_from_logits_with_chunking "
     "forward_only model_dtype strategy use_orig_params use_torch_compile",
     {}, {0, 6}, {0, 7, LastPatch}},
    {"critic.model.fsdp_config",
     "full_determinism seed", {}, {0, 7}, {0, 7, LastPatch}},
    {"critic.model.fsdp_config", "qat", {}, {0, 7, 1}, {0, 7, LastPatch}},
    {"critic.optim", "lr_warmup_steps", {}, {0, 4}},
    {"critic.optim", "num_cycles", {}, {0, 6}},
    {"custom_reward_function", "name path", {}, {0, 3}},
    {"data", "train_batch_size", Natural},
    {"data", "max_prompt_length max_response_length", Size},
    {"data",
     "prompt_key return_raw_chat return_raw_input_ids shuffle tokenizer "
     "train_files val_batch_size val_files"},
    {"data", "filter_overlong_prompts image_key truncation", {}, {0, 3}},
    {"data",
     "custom_cls filter_overlong_prompts_workers return_full_prompt "
     "reward_fn_key trust_remote_code use_shm validation_shuffle video_key",
     {}, {0, 4}},
    {"data", "dataloader_num_workers return_multi_modal_inputs", {}, {0, 5}},
    {"data", "datagen sampler", {}, {0, 5}, {0, 7, LastPatch}},
    {"data",
     "apply_chat_template_kwargs image_patch_size seed tool_config_path "
     "train_max_samples val_max_samples", {}, {0, 6}},
    {"data", "audio_key function_tool_path mm_processor_kwargs", {}, {0, 8}},
    {"data", "gen_batch_size", Size, {0, 9}},
    {"data", "continuous_token", {}, {0, 9}, {0, 9, 0}},
    {"ray_init", "num_cpus", Natural, {0, 4}, {0, 5, LastPatch}},
    {"ray_init", "timeline_json_file", {}, {0, 4}, {0, 5, LastPatch}},
    {"ray_kwargs", "timeline_json_file", {}, {0, 6}},
    {"ray_kwargs.ray_init", "num_cpus", Natural, {0, 6}},
    {"ray_kwargs.ray_init", "runtime_env", {}, {0, 9, 1}},
    {"reward", "num_workers reward_manager sandbox_fusion", {}, {0, 7, 1}},
    {"reward.custom_reward_function", "name path", {}, {0, 7, 1}},
    {"reward.reward_model", "n_gpus_per_node nnodes", Natural, {0, 7, 1}},
    {"reward.reward_model", "enable enable_resource_pool", Switch, {0, 7, 1}},
    {"reward.reward_model", "model_path", {}, {0, 7, 1}},
    {"reward.reward_model.rollout",
     "data_parallel_size max_num_batched_tokens tensor_model_parallel_size",
     Size, {0, 7, 1}},
    {"reward.reward_model.rollout",
     "enable_chunked_prefill", Switch, {0, 7, 1}},
    {"reward.reward_model.rollout",
     "cudagraph_capture_sizes disable_log_stats dtype enable_prefix_caching "
     "enforce_eager engine_kwargs expert_parallel_size free_cache_engine "
     "gpu_memory_utilization limit_images load_format max_model_len "
     "max_num_seqs name prompt_length response_length skip_tokenizer_init",
     {}, {0, 7, 1}},
    {"reward.reward_model.rollout",
     "pipeline_model_parallel_size", Size, {0, 8}},
    {"reward.reward_model.rollout", "do_sample", Switch, {0, 8}},
    {"reward.reward_model.rollout",
     "disaggregation ignore_eos layered_summon mtp multi_stage_wake_up n "
     "quantization quantization_config_file scheduling_policy temperature "
     "top_k top_p", {}, {0, 8}},
    {"reward.reward_model.rollout", "full_determinism seed", {}, {0, 9}},
    {"reward_model", "enable model reward_manager"},
    {"reward_model",
     "forward_max_token_len_per_gpu load_weight max_length megatron "
     "micro_batch_size micro_batch_size_per_gpu strategy "
     "ulysses_sequence_parallel_size use_dynamic_bsz", {}, Always, {0, 7, 0}},
    {"reward_model", "param_offload", {}, Always, {0, 3, LastPatch}},
    {"reward_model",
     "launch_reward_fn_async nccl_timeout profiler sandbox_fusion",
     {}, {0, 4}, {0, 7, 0}},
    {"reward_model", "enable_resource_pool n_gpus_per_node nnodes", {}, {0, 6}},
    {"reward_model",
     "num_workers reward_loop_class_name reward_loop_module_path "
     "reward_loop_source rollout", {}, {0, 7}},
    {"reward_model", "use_reward_loop", {}, {0, 7}, {0, 7, 0}},
    {"trainer", "n_gpus_per_node nnodes", Size},
    {"trainer", "save_freq", Whole},
    {"trainer",
     "critic_warmup default_hdfs_dir default_local_dir "
     "del_local_ckpt_after_load experiment_name logger project_name "
     "resume_from_path resume_mode test_freq total_epochs total_training_steps"},
    {"trainer",
     "val_generations_to_log_to_wandb", {}, Always, {0, 3, LastPatch}},
    {"trainer", "remove_previous_ckpt_in_save", {}, Always, {0, 2, LastPatch}},
    {"trainer",
     "balance_batch max_actor_ckpt_to_keep max_critic_ckpt_to_keep",
     {}, {0, 3}},
    {"trainer", "val_only", Switch, {0, 4}},
    {"trainer",
     "device log_val_generations ray_wait_register_center_timeout "
     "rollout_data_dir val_before_train validation_data_dir", {}, {0, 4}},
    {"trainer",
     "controller_nsight_options profile_steps worker_nsight_options",
     {}, {0, 4}, {0, 5, LastPatch}},
    {"trainer", "esi_redundant_time", {}, {0, 5}},
    {"trainer", "use_legacy_worker_impl", {}, {0, 5}, {0, 7, LastPatch}},
    {"trainer", "npu_profile", {}, {0, 5}, {0, 5, LastPatch}},
    {"trainer", "use_v1", Switch, {0, 9}},
    {"trainer", "checkpoint_callback_class", {}, {0, 9, 1}},
    {"trainer.v1", "colocate_async sampler sync trainer_mode", {}, {0, 9}},
    {"trainer.v1.separate_async", "parameter_sync_step", Size, {0, 9}},
    {"trainer.v1.separate_async", "num_warmup_batches", {}, {0, 9}},
    {"trainer.v1.separate_async", "hybrid_rollout", {}, {0, 9, 1}},
};

/// Keys that a `+` must add: fields of the dataclasses in workers/config/, and
/// those of Megatron Core's config that meshc reads.
static constexpr Key Addable[] = {
    {"actor_rollout_ref.actor",
     "engine global_batch_info model_config ppo_infer_max_token_len_per_gpu "
     "ppo_infer_micro_batch_size_per_gpu use_rollout_log_probs"},
    {"actor_rollout_ref.actor.fsdp_config",
     "infer_max_token_len_per_gpu infer_micro_batch_size_per_gpu "
     "max_token_len_per_gpu micro_batch_size_per_gpu mixed_precision "
     "router_replay use_dynamic_bsz use_fused_kernels use_remove_padding"},
    {"actor_rollout_ref.actor.megatron",
     "full_determinism infer_max_token_len_per_gpu "
     "infer_micro_batch_size_per_gpu max_token_len_per_gpu "
     "micro_batch_size_per_gpu strategy use_dynamic_bsz use_fused_kernels"},
    {"actor_rollout_ref.actor.optim", "grad_clip use_layer_wise_param_layout"},
    {"actor_rollout_ref.model",
     "architectures generation_config hf_config load_tokenizer "
     "local_hf_config_path local_path local_tokenizer_path model_type "
     "processor target_parameters tokenizer"},
    {"actor_rollout_ref.rollout",
     "checkpoint_manager_class custom enable_sleep_mode limit_images "
     "moe_tensor_parallel_size repetition_penalty server sglang_engine_mode "
     "standalone_gpu_memory_utilization"},
    {"actor_rollout_ref.actor.megatron.override_transformer_config",
     "num_layers_in_first_pipeline_stage num_layers_in_last_pipeline_stage "
     "attention_backend pipeline_model_parallel_layout recompute_modules "
     "recompute_granularity recompute_method "
     "recompute_num_layers"},
    {"actor_rollout_ref.actor.megatron.override_transformer_config",
     "account_for_embedding_in_pipeline_split "
     "account_for_loss_in_pipeline_split", Switch},
    // The asynchronous drivers have these, in configs of their own.
    {"rollout", "nnodes n_gpus_per_node", Size},
};

/// The names of composed keys that have no value in some section or release.
constexpr StringLiteral Valueless =
    "adapter_path agent_loop_config_path apply_chat_template_kwargs betas "
    "calculate_sum_pi_squared checkpoint checkpoint_callback_class "
    "colocate_async completion_callback contents context_parallel_size "
    "continuous_token controller_nsight_options cudagraph_capture_sizes "
    "custom_async_server custom_backend_module custom_chat_template "
    "custom_cls data_loader_seed datagen decay_type default_hdfs_dir "
    "default_local_dir disaggregation dist_checkpointing_path distillation "
    "dro_beta dtype dynamic_context_parallel enable enable_activation_offload "
    "enable_gradient_checkpointing enable_resource_pool engine_kwargs "
    "entropy_checkpointing entropy_from_logits_chunk_size "
    "entropy_from_logits_with_chunking eps exclude_modules exp_avg_dtype "
    "exp_avg_sq_dtype expert_model_parallel_size expert_tensor_parallel_size "
    "external_lib forward_max_token_len_per_gpu forward_micro_batch_size "
    "forward_micro_batch_size_per_gpu function_tool_path fused_kernel_options "
    "gen_batch_size global_profiler grad_clip grad_offload "
    "gradient_checkpointing_kwargs hf_config_path hybrid_rollout "
    "interaction_config_path kl_ctrl layer_name_map layered_summon "
    "limit_images load_contents load_weight log_prob_max_token_len_per_gpu "
    "log_prob_micro_batch_size log_prob_micro_batch_size_per_gpu "
    "log_prob_use_dynamic_bsz logger lora lora_adapter_path lora_alpha "
    "lora_rank loss_agg_mode loss_scale_factor lr_decay_ratio lr_decay_steps "
    "lr_decay_style lr_min lr_scheduler_type lr_start lr_warmup_init "
    "lr_warmup_steps lr_wsd_decay_steps lr_wsd_decay_style main_grads_dtype "
    "max_actor_ckpt_to_keep max_assistant_turns max_critic_ckpt_to_keep "
    "max_length max_model_len max_seqlen_per_dp_cp_rank max_user_turns "
    "mbridge_config megatron metric micro_batch_size micro_batch_size_per_gpu "
    "min_lr min_lr_factor min_lr_ratio mindspeed mm_processor_kwargs model "
    "model_path mtp muon_coefficient_type muon_extra_scale_factor "
    "muon_fp32_matmul_prec muon_match_adamw_update_rms muon_momentum "
    "muon_nesterov muon_num_ns_steps muon_scalar_optimizer muon_scale_mode "
    "muon_split_qkv muon_tp_mode n_gpus_per_node name nnodes npu_profile "
    "num_cpus num_cycles num_layers_per_virtual_pipeline_stage "
    "num_repeat_rollouts num_workers optim optimizer_impl override_config "
    "override_ddp_config override_mcore_model_config "
    "override_optimizer_config override_transformer_config pad_to_length "
    "pad_to_length_bucket param_offload path pf_ppo "
    "pipeline_model_parallel_size ppo_epochs ppo_micro_batch_size "
    "ppo_micro_batch_size_per_gpu ppo_mini_batch_size profile profile_steps "
    "profiler prometheus prompt_length qat quantization "
    "quantization_config_file response_length resume_from_path "
    "reward_loop_class_name reward_loop_module_path reward_loop_source "
    "reward_manager rollout rollout_correction rollout_data_dir rollout_n "
    "router_config_path router_replay runtime_env sampler sandbox_fusion "
    "save_contents seed shuffle skip strategy sum_pi_squared_checkpointing "
    "sync target_modules tensor_model_parallel_size tiled_mlp "
    "timeline_json_file tokenizer tokenizer_path tool_config_path torchtitan "
    "total_training_steps trace transfer_queue trust_remote_code turbo_config "
    "ulysses_sequence_parallel_size use_checkpoint_opt_param_scheduler "
    "use_dynamic_bsz use_fused_kernels use_layer_wise_distributed_optimizer "
    "use_liger use_mbridge use_precision_aware_optimizer use_remove_padding "
    "use_shm use_torch_compile val_batch_size validation_data_dir "
    "vanilla_mbridge veomni virtual_pipeline_model_parallel_size warmup_style "
    "weight_decay_incr_style worker_nsight_options wrap_policy "
    "zero_indexed_step";
// clang-format on

static constexpr NamedVersion Releases[] = {
    {"0.2", {0, 2}},      {"0.3", {0, 3}},      {"0.4.1", {0, 4, 1}},
    {"0.5", {0, 5}},      {"0.6.1", {0, 6, 1}}, {"0.7.0", {0, 7}},
    {"0.7.1", {0, 7, 1}}, {"0.8", {0, 8}},      {"0.9.0", {0, 9}},
    {"0.9.1", {0, 9, 1}}};
static constexpr Refusal Refusals[] = {
    {""},
    {"actor_rollout_ref.actor.megatron.override_transformer_config",
     StillCurrent}};

/// verl turns the other sections into dataclasses, which may check the types.
static bool staysUntyped(StringRef Section, Version) {
  return isOneOf(Section, "trainer data");
}

const Schema &verl::keys() {
  static const Schema All({.Name = "verl",
                           .Releases = Releases,
                           .Refusals = Refusals,
                           .IsOftenForked = true,
                           .NamesWholePaths = true,
                           .TestsAsWritten = staysUntyped},
                          {Composed, Addable});
  return All;
}

bool verl::mayBeAppended(StringRef Path) {
  return isOneOf(lastPart(Path), Valueless) ||
         llvm::any_of(Addable, [&](const Key &Row) {
           return Row.Section == sectionOf(Path) &&
                  isOneOf(lastPart(Path), Row.Names);
         });
}
