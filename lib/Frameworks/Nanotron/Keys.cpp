//===- Keys.cpp - The keys of a nanotron config ---------------------------===//
//
// From the history of config/{config,parallelism_config,models_config}.py.
// nanotron checks the type of every key; this has those that are easy to get
// wrong in YAML, and those that meshc reads.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/Nanotron/Nanotron.h"

using namespace meshc;
using namespace meshc::nanotron;

constexpr StringLiteral Dataset = "data_stages.data.dataset";
constexpr StringLiteral Shape = "model.model_config";
constexpr StringLiteral Experts = "model.model_config.moe_config";
constexpr StringLiteral Factory = "optimizer.optimizer_factory";
constexpr StringLiteral Scheduler = "optimizer.learning_rate_scheduler";

// clang-format off
static constexpr Key Keys[] = {
    {"", "lighteval"},
    {"", "data", {}, Always, {2024, 3, 22}},
    {"", "s3_upload", {}, {2024, 9, 9}},
    {"", "metrics_logging", {}, {2025, 4, 3}},

    {"checkpoints", "checkpoints_path save_initial_state "
     "checkpoints_path_is_shared_file_system"},
    {"checkpoints", "checkpoint_interval", Type::integer()},
    {"checkpoints", "resume_checkpoint_path", Type::string()},
    {"checkpoints", "save_final_state", {}, {2024, 8, 2}},
    {"checkpoints", "load_lr_scheduler load_optimizer", {}, {2024, 12, 3}},

    {"data_stages", "name", {}, {2024, 3, 23}},
    {"data_stages", "start_training_step", Type::count(0), {2024, 3, 23}},
    {"data_stages", "sequence_length", Type::count(), June2025},
    {"data_stages.data", "seed num_loading_workers", {}, {2024, 3, 23}},
    {Dataset, "hf_dataset_or_datasets hf_dataset_splits "
     "hf_dataset_config_name dataset_processing_num_proc_per_process "
     "dataset_overwrite_cache text_column_name", {}, {2024, 3, 23}},
    {Dataset, "dataset_path",
     {}, {2024, 5, 13}, {2024, 7, 30},
     "data_stages.data.dataset.dataset_folder"},
    {Dataset, "dataset_folder", {}, {2024, 7, 31}},
    {Dataset, "dataset_weights", {}, {2024, 9, 5}},
    {Dataset, "sft_dataloader debug_max_samples", {}, March2025},
    {Dataset, "tokenizer_name vocab_size token_size_in_bytes",
     {}, {2025, 3, 26}},
    {Dataset, "return_positions", {}, {2025, 4, 2}},
    {Dataset, "dataset_read_path skip_in_stream "
     "pad_samples_to_global_batch_size dataset_max_tokens shuffle_files "
     "use_old_brrr_dataloader", {}, {2025, 4, 10}},

    {"general", "project run seed step consumed_train_samples "
     "benchmark_csv_path ignore_sanity_checks"},
    {"logging", "log_level log_level_replica iteration_step_info_interval"},

    {"model", "dtype", Type::string()},
    {"model", "make_vocab_size_divisible_by ddp_bucket_cap_mb",
     Type::integer()},
    {"model.init_method", "std", Type::number()},
    {"model.init_method", "path"},
    {"model.init_method", "use_mup", {}, {2024, 4, 16}},
    {"model.init_method", "scaling_method", {}, {2025, 4, 18}},

    {Shape, "hidden_size intermediate_size num_attention_heads "
     "num_hidden_layers num_key_value_heads", Type::count()},
    // -1 takes the size from the data set.
    {Shape, "vocab_size", Type::count(-1)},
    {Shape, "tie_word_embeddings is_llama_config", Type::flag()},
    {Shape, "bos_token_id eos_token_id pad_token_id hidden_act "
     "initializer_range max_position_embeddings pretraining_tp rms_norm_eps "
     "rope_scaling rope_theta use_cache is_starcoder2_config "
     "sliding_window_size use_rotary_embeddings use_position_embeddings "
     "global_attn_layers multi_query grouped_query num_kv_heads "
     "activation_function attention_softmax_in_fp32 attn_pdrop embd_pdrop "
     "layer_norm_epsilon resid_pdrop scale_attention_softmax_in_fp32 "
     "scale_attn_weights"},
    {Shape, "rope_interleaved", {}, {2024, 9, 5}},
    {Shape, "attention_bias is_qwen2_config _attn_implementation",
     {}, March2025},
    {Shape, "interleaved_rotary",
     {}, March2025, {2025, 3, 26}, "model.model_config.rope_interleaved"},
    {Shape, "z_loss_enabled z_loss_coefficient _fused_rotary_emb "
     "_fused_rms_norm flex_attention_mask _use_qkv_packed", {}, {2025, 3, 26}},
    {Shape, "no_rope_layer _use_doc_masking", {}, {2025, 4, 9}},
    {Shape, "rope_seq_len_interpolation_factor log_attn_probs "
     "ring_attn_heads_k_stride", {}, June2025},
    {Experts, "num_experts top_k", Type::count(), March2025},
    {Experts, "layers enable_shared_expert token_dispatcher_type",
     {}, March2025},
    {Experts, "moe_intermediate_size", Type::count(), June2025},
    {Experts, "shared_expert_intermediate_size router_aux_loss_coef",
     {}, June2025},

    {"optimizer", "zero_stage", Type::integer(0, 3)},
    {"optimizer", "weight_decay clip_grad", Type::number()},
    {"optimizer", "accumulate_grad_in_fp32", Type::flag()},
    {"optimizer", "weight_decay_exclude_named_params", {}, {2025, 3, 26}},
    {"optimizer", "adam_eps adam_beta1 adam_beta2 torch_adam_is_fused",
     {}, Always, {2024, 4, 19}, "optimizer.optimizer_factory."},
    {Factory, "name torch_adam_is_fused", {}, {2024, 4, 19}},
    {Factory, "adam_eps adam_beta1 adam_beta2", Type::number(), {2024, 4, 19}},
    {Scheduler, "learning_rate min_decay_lr", Type::number()},
    {Scheduler, "lr_warmup_steps lr_decay_steps lr_decay_starting_step",
     Type::integer()},
    {Scheduler, "lr_warmup_style lr_decay_style"},

    {"parallelism", "dp pp tp expert_parallel_size", Type::count()},
    {"parallelism", "context_parallel_size", Type::count(), March2025},
    {"parallelism", "pp_engine", Type::choice("afab 1f1b")},
    {"parallelism", "tp_mode",
     Type::choice("ALL_REDUCE REDUCE_SCATTER", /*IgnoresCase=*/true)},
    {"parallelism", "tp_linear_async_communication", Type::flag()},
    {"parallelism", "recompute_granularity", {}, Always, {2024, 2, 29}},
    {"parallelism", "recompute_layer", Type::flag(), {2024, 7, 14}},
    {"parallelism", "tp_recompute_allgather", {}, {2024, 8, 2}},
    {"parallelism", "moe_layer_recompute", {}, March2025, {2025, 6, 22}},

    {"profiler", "profiler_export_path"},
    {"profiler", "wait warmup active repeat skip_first record_shapes "
     "profile_memory with_stack export_chrome_trace", {}, {2025, 3, 26}},
    {"tokenizer", "tokenizer_name_or_path tokenizer_revision "
     "tokenizer_max_length"},
    {"tokens", "sequence_length micro_batch_size "
     "batch_accumulation_per_replica", Type::count()},
    {"tokens", "train_steps val_check_interval limit_val_batches "
     "limit_test_batches", Type::integer()},
};
// clang-format on

static constexpr NamedVersion Releases[] = {
    {"0.4", {2024, 3, 4}}, {"0.5", {2024, 4, 19}}, {"main", {2026, 4, 7}}};
static constexpr Refusal Refusals[] = {{""}};

/// A model of one's own comes with a config class, marked by `is_NAME_config`.
static bool hasCustomModel(const Node &Root) {
  const Node *Config = Root.find(Shape);
  return Config && llvm::any_of(Config->Entries, [](const Entry &E) {
           return E.Key.starts_with("is_") && E.Key.ends_with("_config") &&
                  !keys().find(joinPath(Shape, E.Key));
         });
}

const Schema &nanotron::keys() {
  static const Schema All({.Name = "nanotron",
                           .Releases = Releases,
                           .Refusals = Refusals,
                           .IsExtended = hasCustomModel},
                          {Keys});
  return All;
}
