//===- Variables.cpp - What accelerate launch exports ---------------------===//
//
// accelerate/utils/launch.py. An emitted script exports these in its place.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;

namespace {
struct Variable {
  /// The distributed type that has it, or empty for all.
  StringLiteral Kind;
  StringLiteral Path;
  StringLiteral Name;
  /// The launcher's, where that differs from the library's.
  StringLiteral Default = "";
};
} // namespace

// clang-format off
static constexpr Variable Variables[] = {
    {"", "mixed_precision", "ACCELERATE_MIXED_PRECISION"},
    {"FSDP", "fsdp_version", "FSDP_VERSION"},
    {"FSDP", "fsdp_sharding_strategy", "FSDP_SHARDING_STRATEGY", "FULL_SHARD"},
    {"FSDP", "fsdp_reshard_after_forward", "FSDP_RESHARD_AFTER_FORWARD", "true"},
    {"FSDP", "fsdp_offload_params", "FSDP_OFFLOAD_PARAMS"},
    {"FSDP", "fsdp_min_num_params", "FSDP_MIN_NUM_PARAMS", "100000000"},
    {"FSDP", "fsdp_auto_wrap_policy", "FSDP_AUTO_WRAP_POLICY"},
    {"FSDP", "fsdp_transformer_layer_cls_to_wrap", "FSDP_TRANSFORMER_CLS_TO_WRAP"},
    {"FSDP", "fsdp_backward_prefetch", "FSDP_BACKWARD_PREFETCH"},
    {"FSDP", "fsdp_state_dict_type", "FSDP_STATE_DICT_TYPE"},
    {"FSDP", "fsdp_forward_prefetch", "FSDP_FORWARD_PREFETCH"},
    {"FSDP", "fsdp_use_orig_params", "FSDP_USE_ORIG_PARAMS", "true"},
    {"FSDP", "fsdp_cpu_ram_efficient_loading", "FSDP_CPU_RAM_EFFICIENT_LOADING", "true"},
    {"FSDP", "fsdp_sync_module_states", "FSDP_SYNC_MODULE_STATES", "true"},
    {"FSDP", "fsdp_activation_checkpointing", "FSDP_ACTIVATION_CHECKPOINTING"},
    {"FSDP", "fsdp_activation_checkpointing_offload", "FSDP_ACTIVATION_CHECKPOINTING_OFFLOAD"},
    {"FSDP", "fsdp_ignored_modules", "FSDP_IGNORED_MODULES"},
    {"DEEPSPEED", "deepspeed_config_file", "ACCELERATE_DEEPSPEED_CONFIG_FILE"},
    {"DEEPSPEED", "zero_stage", "ACCELERATE_DEEPSPEED_ZERO_STAGE"},
    {"DEEPSPEED", "gradient_accumulation_steps", "ACCELERATE_GRADIENT_ACCUMULATION_STEPS"},
    {"DEEPSPEED", "gradient_clipping", "ACCELERATE_GRADIENT_CLIPPING"},
    {"DEEPSPEED", "offload_optimizer_device", "ACCELERATE_DEEPSPEED_OFFLOAD_OPTIMIZER_DEVICE"},
    {"DEEPSPEED", "offload_param_device", "ACCELERATE_DEEPSPEED_OFFLOAD_PARAM_DEVICE"},
    {"DEEPSPEED", "zero3_init_flag", "ACCELERATE_DEEPSPEED_ZERO3_INIT"},
    {"DEEPSPEED", "zero3_save_16bit_model", "ACCELERATE_DEEPSPEED_ZERO3_SAVE_16BIT_MODEL"},
    {"DEEPSPEED", "deepspeed_moe_layer_cls_names", "ACCELERATE_DEEPSPEED_MOE_LAYER_CLS_NAMES"},
};
// clang-format on

static Word valueOf(const Settings &S, StringRef Path) {
  const Node *Written = S.root().find(Path);
  if (!Written || Written->is(Node::Null))
    return S.word(Path);
  if (Written->is(Node::Placeholder) || !Written->isScalar())
    return Word::unknown(formatted("the value of {} is not known", Path));
  return {Written->is(Node::Bool) ? toText(Written->Whole != 0) : Written->Text,
          {Origin::Written, "", "", Written->Loc}};
}

std::map<std::string, Word> hugging_face::variablesOf(const Settings &S,
                                                      StringRef Kind,
                                                      bool UsesParallelism) {
  std::map<std::string, Word> All;
  auto Export = [&](const std::string &Name, Word Text) {
    if (!Text.unset())
      All[Name] = std::move(Text);
  };
  if (Kind == "FSDP" || Kind == "DEEPSPEED")
    All["ACCELERATE_USE_" + Kind.str()] = Word::fixed("true");
  for (const Variable &V : Variables) {
    if (!V.Kind.empty() && V.Kind != Kind)
      continue;
    Word Text = valueOf(
        S, V.Kind.empty() ? V.Path.str()
                          : formatted("{}_config.{}", V.Kind.lower(), V.Path));
    Export(V.Name.str(),
           V.Default.empty() ? Text : Text.orDefault(V.Default.str()));
  }
  if (valueOf(S, "fp16").is("true"))
    All.try_emplace("ACCELERATE_MIXED_PRECISION", Word::fixed("fp16"));
  for (auto [Key, Name] : {std::pair{"debug", "ACCELERATE_DEBUG_MODE"},
                           {"use_cpu", "ACCELERATE_USE_CPU"}})
    if (valueOf(S, Key).is("true"))
      All[Name] = Word::fixed("true");
  if (UsesParallelism) {
    All["ACCELERATE_USE_PARALLELISM_CONFIG"] = Word::fixed("true");
    for (StringRef Key : S.keys().find("parallelism_config")->Children)
      if (Key.starts_with("parallelism_config"))
        Export(Key.upper(), valueOf(S, joinPath("parallelism_config", Key)));
    if (S.count("parallelism_config.parallelism_config_sp_size").exceeds(1))
      All.try_emplace("PARALLELISM_CONFIG_SP_ATTN_IMPLEMENTATION",
                      Word::fixed("sdpa"));
  }
  if (Word Gpus = valueOf(S, "gpu_ids"); !Gpus.is("all"))
    Export("CUDA_VISIBLE_DEVICES", Gpus);
  for (StringRef Path : words("dynamo_backend dynamo_config.dynamo_backend"))
    if (Word Backend = valueOf(S, Path);
        !Backend.unset() &&
        !StringRef(toText(Backend)).equals_insensitive("no"))
      Export(
          "DYNAMO_CONFIG",
          Word::unknown("Accelerate's dynamo settings cannot be carried over"));
  for (StringRef Block : words("fp8_config megatron_lm_config"))
    if (const Node *Table = S.root().find(Block);
        Table && !Table->Entries.empty())
      Export(Block.upper(),
             Word::unknown(
                 formatted("Accelerate's {} cannot be carried over", Block)));
  return All;
}
