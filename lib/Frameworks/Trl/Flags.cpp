//===- Flags.cpp - The flags that `trl grpo` takes ------------------------===//
//
// A user's program may add flags, but TRL's own script stops at any that
// neither it nor its launcher has.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/Trl/Trl.h"

using namespace meshc;

/// The fields of the script's dataclasses in any of TRL 0.14 to 1.20.
static constexpr StringLiteral OfTrl =
    "config attn_implementation beta bnb_4bit_quant_storage "
    "bnb_4bit_quant_type cache_implementation cast_lm_head_to_fp32 "
    "chat_template_kwargs dataset_config dataset_name dataset_streaming "
    "dataset_test_split dataset_train_split datasets delta disable_dropout "
    "ds3_gather_for_generation dtype entropy_coef entropy_coef_delta "
    "entropy_coef_max entropy_coef_min entropy_target epsilon epsilon_high "
    "generation_batch_size generation_kwargs "
    "gradient_checkpointing_use_reentrant ignore_bias_buffers "
    "importance_sampling_level load_in_4bit load_in_8bit log_completions "
    "log_completions_hub_repo log_multimodal log_unique_prompts lora_alpha "
    "lora_dropout lora_modules_to_save lora_r lora_target_modules "
    "lora_target_parameters lora_task_type loss_type "
    "mask_truncated_completions max_completion_length max_prompt_length "
    "max_tool_calling_iterations min_p model_init_kwargs model_name_or_path "
    "model_revision multi_objective_aggregation num_completions_to_print "
    "num_generations num_generations_eval num_iterations "
    "off_policy_mask_threshold pad_to_multiple_of ref_model_mixup_alpha "
    "ref_model_sync_steps repetition_penalty reward_funcs "
    "reward_model_name_or_path reward_weights router_aux_loss_coef "
    "sapo_temperature_neg sapo_temperature_pos scale_rewards shuffle_dataset "
    "steps_per_generation streaming sync_ref_model temperature test_split_size "
    "top_entropy_quantile top_k top_p torch_dtype "
    "transformers_continuous_batching_config trust_remote_code "
    "use_adaptive_entropy use_bias_correction_kl use_bnb_nested_quant use_dora "
    "use_liger_loss use_peft use_rslora use_transformers_continuous_batching "
    "use_transformers_paged use_vllm vespo_k_neg vespo_k_pos vespo_lambda_neg "
    "vespo_lambda_pos vllm_device vllm_dtype vllm_enable_prefix_caching "
    "vllm_enable_sleep_mode vllm_gpu_memory_utilization vllm_group_port "
    "vllm_guided_decoding_regex vllm_importance_sampling_cap "
    "vllm_importance_sampling_clip_max vllm_importance_sampling_clip_min "
    "vllm_importance_sampling_correction vllm_importance_sampling_mode "
    "vllm_max_model_len vllm_max_model_length vllm_mode vllm_model_impl "
    "vllm_server_base_url vllm_server_host vllm_server_port "
    "vllm_server_timeout vllm_structured_outputs_regex "
    "vllm_tensor_parallel_size wandb_log_unique_prompts";

/// Those of TrainingArguments in transformers 4.48, 4.57 or 5.27.
static constexpr StringLiteral OfTransformers =
    "accelerator_config activation_checkpointing "
    "activation_checkpointing_kwargs adafactor adam_beta1 adam_beta2 "
    "adam_epsilon auto_find_batch_size average_tokens_across_devices "
    "batch_eval_metrics bf16 bf16_full_eval data_seed dataloader_drop_last "
    "dataloader_in_order dataloader_multiprocessing_context "
    "dataloader_num_workers dataloader_persistent_workers "
    "dataloader_pin_memory dataloader_prefetch_factor ddp_backend "
    "ddp_broadcast_buffers ddp_bucket_cap_mb ddp_find_unused_parameters "
    "ddp_static_graph ddp_timeout debug deepspeed disable_tqdm "
    "dispatch_batches do_eval do_predict do_train enable_jit_checkpoint "
    "eval_accumulation_steps eval_delay eval_do_concat_batches eval_on_start "
    "eval_steps eval_strategy eval_use_gather_object evaluation_strategy fp16 "
    "fp16_backend fp16_full_eval fp16_opt_level fsdp fsdp_config "
    "fsdp_min_num_params fsdp_transformer_layer_cls_to_wrap full_determinism "
    "gradient_accumulation_steps gradient_checkpointing "
    "gradient_checkpointing_kwargs greater_is_better group_by_length "
    "half_precision_backend hub_always_push hub_model_id hub_private_repo "
    "hub_revision hub_strategy hub_token ignore_data_skip include_for_metrics "
    "include_inputs_for_metrics include_num_input_tokens_seen "
    "include_tokens_per_second jit_mode_eval label_names "
    "label_smoothing_factor learning_rate length_column_name "
    "liger_kernel_config load_best_model_at_end local_rank log_level "
    "log_level_replica log_on_each_node logging_dir logging_first_step "
    "logging_nan_inf_filter logging_steps logging_strategy lr_scheduler_kwargs "
    "lr_scheduler_type max_grad_norm max_steps metric_for_best_model "
    "mp_parameters neftune_noise_alpha no_cuda num_train_epochs optim "
    "optim_args optim_target_modules output_dir overwrite_output_dir "
    "parallelism_config past_index per_device_eval_batch_size "
    "per_device_train_batch_size per_gpu_eval_batch_size "
    "per_gpu_train_batch_size prediction_loss_only project push_to_hub "
    "push_to_hub_model_id push_to_hub_organization push_to_hub_token ray_scope "
    "remove_unused_columns report_to restore_callback_states_from_checkpoint "
    "resume_from_checkpoint run_name save_on_each_node save_only_model "
    "save_safetensors save_steps save_strategy save_total_limit seed "
    "skip_memory_metrics split_batches tf32 torch_compile "
    "torch_compile_backend torch_compile_mode torch_empty_cache_steps "
    "torchdynamo tpu_metrics_debug tpu_num_cores trackio_bucket_id "
    "trackio_space_id trackio_static_space_id train_sampling_strategy "
    "use_cache use_cpu use_ipex use_legacy_prediction_loop use_liger_kernel "
    "use_mps_device warmup_ratio warmup_steps weight_decay";

/// The options of `accelerate launch` and torchrun. Each may go on, as `fsdp`
/// does in `fsdp_version`.
static constexpr StringLiteral OfLaunchers =
    "cpu debug deepspeed downcast dynamo enable_cpu fp8 fsdp gradient_clipping "
    "local_addr log master max_restarts megatron mixed_precision monitor "
    "mpirun multi_gpu num_cpu offload parallelism quiet rdzv redirects role "
    "same_network standalone start_method tee tpu use_deepspeed use_fsdp "
    "use_megatron use_parallelism zero";

/// argparse takes the start of a name for the name, unless several start so.
static bool isTaken(StringRef Name) {
  int Begun = 0;
  for (StringRef List : {OfTrl, OfTransformers})
    for (StringRef Field : words(List)) {
      if (Name == Field || Name == "no_" + Field.str())
        return true;
      Begun += Field.starts_with(Name);
    }
  return Begun == 1 || llvm::any_of(words(OfLaunchers), [&](StringRef Start) {
           return Name.starts_with(Start);
         });
}

void trl::reportForeignFlags(Settings &S, const Invocation &Call) {
  const Release &R = S.release();
  ArrayRef<StringRef> Read = S.keys().find("")->Children;
  for (const CommandLineFlag &Given : CommandLine(Call).Flags) {
    StringRef Spelled = Given.Name;
    if (Given.From.Kind == Origin::Unknown || !Spelled.consume_front("--"))
      continue;
    std::string Name = underscored(Spelled);
    const Schema::Field *Field = S.keys().find(Name);
    // Without a sign of the version, the command is most likely the newest.
    Version Runs = R.Label.From.IsGuess ? S.keys().newestVersion() : R.Newest;
    if (Field && !Field->existsIn(Runs)) {
      Diagnostic &D = S.report(
          Rule::UnknownKey, R.isPinned() ? Severity::Error : Severity::Warning,
          Given.From,
          formatted("TRL {} has no {}, so the job stops at start-up",
                    R.Label.From.IsGuess ? S.keys().versionName(Runs)
                                         : *R.Label,
                    Given.Name));
      if (!R.isPinned())
        D.Help = "remove it, or pin your version with --framework trl@VERSION "
                 "or in meshc.toml";
    } else if (!Field && !isTaken(Name) &&
               llvm::none_of(Read, [&](StringRef Key) {
                 // The validator reports a slip in one of these.
                 return Key.edit_distance(Name) == 1 && !S.root().find(Key);
               })) {
      S.report(
          Rule::UnknownKey, Severity::Warning, Given.From,
          formatted("no release of TRL that meshc knows has {}, so the job "
                    "stops at start-up",
                    Given.Name));
    }
  }
}
