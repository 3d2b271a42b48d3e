//===- Keys.cpp - The keys of a DeepSpeed config --------------------------===//
//
// From runtime/config.py, runtime/precision_config.py, runtime/zero/config.py,
// runtime/zero/offload_config.py and runtime/tensor_parallel/config.py, in
// DeepSpeed 0.7.0 to 0.20.4.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/DeepSpeed/DeepSpeed.h"

using namespace meshc;
using coerced::Switch;

// The top level is read as it is. Most sections go through pydantic. The top
// level's removed keys have no last version here, since they are refused where
// an unknown key is ignored; Lower.cpp reports them.
constexpr Type BatchSize = Type::count().taking(Type::WholeFloats);
constexpr Type Size = Type::integer(0).taking(Type::Coerced);
constexpr Type Device = Type::choice("none cpu nvme");

constexpr StringLiteral Zero = "zero_optimization";
constexpr StringLiteral OffloadParam = "zero_optimization.offload_param";
constexpr StringLiteral OffloadOptimizer =
    "zero_optimization.offload_optimizer";

// clang-format off
static constexpr Key Keys[] = {
    {"", "train_batch_size train_micro_batch_size_per_gpu "
     "gradient_accumulation_steps sequence_parallel_size data_parallel_size",
     BatchSize},
    {"", "gradient_clipping", Type::number().orFalse()},
    {"", "gradient_allreduce_op",
     Type::choice("mean sum", /*IgnoresCase=*/true), {0, 19, 6}},
    {"", "activation_checkpointing aio amp autotuning comet comms_logger "
     "communication_data_type compile compression_training csv_monitor "
     "curriculum_learning data_efficiency data_types "
     "dataloader_drop_last datastates_ckpt disable_allgather dump_state "
     "eigenvalue flops_profiler gradient_predivide_factor graph_harvesting "
     "hybrid_engine log_level managed_gradient_accumulation memory_breakdown "
     "nebula prescale_gradients progressive_layer_drop quantize_training "
     "scheduler seq_parallel_communication_data_type sparse_attention "
     "sparse_gradients steps_per_print tensorboard timers torch_autocast "
     "use_data_before_expert_parallelism vocabulary_size wall_clock_breakdown "
     "wandb weight_quantization zero_allow_untested_optimizer "
     "zero_force_ds_cpu_optimizer"},
    {"", "disable_python_gc", {}, {0, 19, 8}},
    {"", "deterministic_mode quantization hifloat8", {}, {0, 20}},

    {"optimizer", "type params legacy_fusion"},
    {"pipeline", "stages"},
    {"checkpoint", "tag_validation",
     Type::choice("ignore warn fail", /*IgnoresCase=*/true)},
    {"checkpoint", "load_universal use_node_local_storage parallel_write "
     "writer"},
    {"checkpoint", "universal_skip_expert_fp32", {}, {0, 20, 4}},
    {"elasticity", "enabled ignore_non_elastic_batch_info", Switch},
    {"expert_parallel", "autoep_size", Type::count().taking(Type::Coerced)},

    {"fp16", "enabled", Switch},
    {"fp16", "auto_cast loss_scale initial_scale_power loss_scale_window "
     "hysteresis consecutive_hysteresis min_loss_scale "
     "fp16_master_weights_and_grads"},
    {"bf16", "enabled", Switch},
    {"bf16", "immediate_grad_update check_grad_overflow"},
    {"bf16", "bf16_master_weights_and_grads bf16_optimizer_states",
     {}, {0, 18, 3}},
    {"bfloat16", "enabled", Switch},

    {"tensor_parallel", "autotp_size",
     Type::count(0).taking(Type::Coerced), {0, 16, 4}},
    {"tensor_parallel", "dtype tp tensor_parallel injection_policy_tuple "
     "keep_module_on_host kernel_inject replace_with_kernel_inject",
     {}, {0, 16, 4}},
    {"tensor_parallel", "tp_overlap_comm", {}, {0, 16, 6}},
    {"tensor_parallel", "partition_config preset_model", {}, {0, 18, 6}},
    {"tensor_parallel", "vocab_parallel_lm_head vocab_parallel_ce_backend",
     {}, {0, 19, 8}},
    {"tensor_parallel", "vocab_parallel_embedding", {}, {0, 20}},

    // The oldest form of the section is a plain true or false.
    {"", Zero, Type::flag()},
    {Zero, "stage", Type::integer(0, 3).taking(Type::Coerced)},
    {Zero, "contiguous_gradients reduce_scatter allgather_partitions "
     "overlap_comm load_from_fp32_weights elastic_checkpoint cpu_offload "
     "cpu_offload_param cpu_offload_use_pin_memory "
     "gather_16bit_weights_on_model_save "
     "stage3_gather_16bit_weights_on_model_save "
     "stage3_gather_fp16_weights_on_model_save ignore_unused_parameters "
     "legacy_stage1 round_robin_gradients", Switch},
    {Zero, "reduce_bucket_size allgather_bucket_size sub_group_size "
     "prefetch_bucket_size stage3_prefetch_bucket_size "
     "param_persistence_threshold stage3_param_persistence_threshold "
     "model_persistence_threshold stage3_model_persistence_threshold "
     "max_live_parameters stage3_max_live_parameters max_reuse_distance "
     "stage3_max_reuse_distance", Size},
    {Zero, "memory_efficient_linear", Switch, {0, 9, 0}},
    {Zero, "mics_shard_size", Type::count(-1).taking(Type::Coerced),
     {0, 9, 2}, {0, 19, 6}},
    {Zero, "mics_hierarchical_params_gather", Switch, {0, 9, 2}, {0, 19, 6}},
    {Zero, "zero_hpz_partition_size",
     Type::count(0).taking(Type::Coerced), {0, 10, 0}},
    {Zero, "zero_quantized_weights zero_quantized_gradients",
     Switch, {0, 10, 0}},
    {Zero, "pipeline_loading_checkpoint override_module_apply",
     Switch, {0, 10, 1}},
    {Zero, "zero_quantized_nontrainable_weights", Switch, {0, 10, 2}},
    {Zero, "use_multi_rank_bucket_allreduce", Switch, {0, 12, 4}},
    {Zero, "use_all_reduce_for_fetch_params "
     "stage3_use_all_reduce_for_fetch_params", Switch, {0, 14, 3}},
    {Zero, "module_granularity_threshold stage3_module_granularity_threshold",
     {}, {0, 16, 0}},
    {Zero, "zeropp_loco_param", {}, {0, 16, 2}, {0, 19, 7}},
    {Zero, "log_trace_cache_warnings", Switch, {0, 16, 4}},
    {Zero, "zenflow", {}, {0, 17, 5}},
    {Zero, "enable_sanity_checks", Switch, {0, 17, 6}},
    {Zero, "leaf_module", {}, {0, 18, 0}},
    {Zero, "allgather_sequential stage3_allgather_sequential",
     Switch, {0, 18, 5}},
    {Zero, "save_muon_momentum_buffer_in_memory", Switch, {0, 18, 9}},
    {Zero, "compute_grad_norm parameter_alignment", Switch, {0, 19, 7}},
    {Zero, "retain_gpu_grad_partition_until_step", Switch, {0, 20}},
    {Zero, "reflow", {}, {0, 20}},

    {OffloadParam, "device", Device},
    {OffloadParam, "nvme_path pin_memory"},
    {OffloadParam, "buffer_count buffer_size max_in_cpu", Size},
    {OffloadOptimizer, "device", Device},
    {OffloadOptimizer, "nvme_path buffer_count pin_memory pipeline_read "
     "pipeline_write fast_init"},
    {OffloadOptimizer, "ratio",
     Type::number(0, 1).taking(Type::Coerced), {0, 12, 3}},
    {OffloadOptimizer, "super_offload cpuadam_cores_perc", {}, {0, 18, 0}},
};
// clang-format on

static constexpr NamedVersion Releases[] = {{"0.20.4", {0, 20, 4}}};
static constexpr Refusal Refusals[] = {{Zero, {0, 7}},
                                       {"tensor_parallel", {0, 16, 4}},
                                       {"fp16", {0, 17, 1}},
                                       {"bf16", {0, 17, 1}}};

// deepspeed/runtime/zero/config.py
static bool isOnByDefault(StringRef Path, const Node &Root) {
  if (!Path.consume_front("zero_optimization."))
    return false;
  if (Path == "overlap_comm") {
    const Node *Stage = Root.find("zero_optimization.stage");
    return Stage && Stage->Whole == 3;
  }
  return isOneOf(Path,
                 "contiguous_gradients reduce_scatter allgather_partitions "
                 "compute_grad_norm load_from_fp32_weights "
                 "ignore_unused_parameters memory_efficient_linear "
                 "override_module_apply use_multi_rank_bucket_allreduce");
}

/// A section goes through pydantic from the version that refuses its unknown
/// keys, since it is pydantic that refuses them.
static bool skipsPydantic(StringRef Section, Version In) {
  return In < deepspeed::keys()
                  .refusesFrom(Section == "bfloat16" ? "bf16" : Section)
                  .value_or(StillCurrent);
}

const Schema &deepspeed::keys() {
  static const Schema All({.Name = "deepspeed",
                           .Releases = Releases,
                           .Refusals = Refusals,
                           .Deferred = "auto",
                           .IsOnByDefault = isOnByDefault,
                           .TestsAsWritten = skipsPydantic},
                          {Keys});
  return All;
}
