//===- Recipes.cpp - torchtitan's config functions ------------------------===//

#include "Frameworks/Torchtitan/Torchtitan.h"

using namespace meshc;
using namespace meshc::torchtitan;

// clang-format off
/// models/*/config_registry.py of 0.3.0.
static constexpr Recipe RegistryRecipes[] = {
    {"llama3", "llama3_debugmodel", "debugmodel", 8, 2048, "parallelism.pipeline_parallel_schedule=Interleaved1F1B"},
    {"llama3", "llama3_8b", "8B", 1, 8192},
    {"llama3", "llama3_8b_mxfp8", "8B", 1, 8192},
    {"llama3", "llama3_70b", "70B", 8, 8192, "parallelism.tensor_parallel_degree=8 "
     "activation_checkpoint.mode=full"},
    {"llama3", "llama3_405b", "405B", 2, 8192, "parallelism.tensor_parallel_degree=8 "
     "activation_checkpoint.mode=full"},
    {"qwen3", "qwen3_debugmodel", "debugmodel", 8, 2048},
    {"qwen3", "qwen3_0_6b", "0.6B", 4, 4096},
    {"qwen3", "qwen3_1_7b", "1.7B", 4, 4096},
    {"qwen3", "qwen3_14b", "14B", 4, 4096, "activation_checkpoint.mode=full"},
    {"qwen3", "qwen3_32b", "32B", 2, 4096, "activation_checkpoint.mode=full"},
    {"qwen3", "qwen3_30b_a3b", "30B-A3B", 2, 4096, "activation_checkpoint.mode=full"},
    {"qwen3", "sft_qwen3_8b_math", "8B", 1, 2048, "checkpoint.enable=true"},
    {"deepseek_v3", "deepseek_v3_debugmodel", "debugmodel", 8, 2048},
    {"deepseek_v3", "deepseek_v3_16b", "16B", 4, 4096, "parallelism.pipeline_parallel_schedule=Interleaved1F1B "
     "parallelism.expert_parallel_degree=8 training.disable_cuda_graphs=true"},
    {"deepseek_v3", "deepseek_v3_671b", "671B", 4, 4096, "parallelism.pipeline_parallel_schedule=Interleaved1F1B "
     "parallelism.expert_parallel_degree=2 training.disable_cuda_graphs=true"},
    {"gpt_oss", "gpt_oss_20b", "20b", 1, 8192, "activation_checkpoint.mode=full"},
    {"gpt_oss", "gpt_oss_120b", "120b", 1, 8192, "activation_checkpoint.mode=full"},
};

/// torchtitan_recipes/models/*.py of 0.4.0, which train at the model's longest
/// context.
static constexpr Recipe PackagedRecipes[] = {
    {"llama3", "llama3_8b", "8B", 1, 131072},
    {"llama3", "llama3_70b", "70B", 8, 131072, "parallelism.tensor_parallel_degree=8 "
     "activation_checkpoint.mode=full"},
    {"qwen3", "qwen3_14b", "14B", 4, 40960, "activation_checkpoint.mode=full"},
    {"deepseek_v3", "deepseek_v3_671b", "671B", 4, 16384, "parallelism.expert_parallel_degree=2"},
    {"deepseek_v3", "deepseek_v3_671b_dist_moe_bf16", "671B", 1, 4096,
     "parallelism.data_parallel_shard_degree=128 parallelism.expert_parallel_degree=64 "
     "parallelism.pipeline_parallel_degree=4 parallelism.pipeline_parallel_schedule=Interleaved1F1B "
     "parallelism.pipeline_parallel_layers_per_stage=4 parallelism.num_pp_microbatches=120 "
     "training.num_tokens_per_train_step=62914560"},
    {"deepseek_v3", "deepseek_v3_671b_dist_moe_mxfp8", "671B", 1, 4096,
     "parallelism.data_parallel_shard_degree=64 parallelism.expert_parallel_degree=64 "
     "parallelism.pipeline_parallel_degree=4 parallelism.pipeline_parallel_schedule=Interleaved1F1B "
     "parallelism.pipeline_parallel_layers_per_stage=4 parallelism.num_pp_microbatches=240 "
     "training.num_tokens_per_train_step=62914560"},
};

/// torchtitan_recipes/tests/models/*.py of 0.4.0.
static constexpr Recipe DebugRecipes[] = {
    {"llama3", "llama3_debugmodel", "debugmodel", 8, 2048},
    {"qwen3", "qwen3_debugmodel", "debugmodel", 8, 2048},
};
// clang-format on

const Recipe *torchtitan::findRecipe(const Node &Root) {
  const Node *Module = Root.find("module"), *Name = Root.find("config");
  if (!Module || !Name)
    return nullptr;
  StringRef Family = Module->Text;
  ArrayRef<Recipe> Table = RegistryRecipes;
  if (Family.consume_front("torchtitan_recipes.models."))
    Table = PackagedRecipes;
  else if (Family.consume_front("torchtitan_recipes.tests.models."))
    Table = DebugRecipes;
  else if (Family.consume_front("torchtitan.models."))
    Family.consume_back(".config_registry");
  for (const Recipe &R : Table)
    if (R.Family == Family && R.Name == Name->Text)
      return &R;
  return nullptr;
}

// The keys of the batch depend on the version, so the lowering supplies those.
void torchtitan::applyRecipe(Preparation &P) {
  const Node *Name = P.Doc.root()->find("config");
  if (!P.Doc.root()->find("module"))
    return;
  const Recipe *Found = findRecipe(*P.Doc.root());
  if (!Found) {
    P.Unseen.Anything =
        "the config is a Python function that meshc does not know";
    return;
  }
  P.Unseen.Assumption = formatted("that {} is as upstream has it", Found->Name);
  std::string All = formatted("model_spec.name={} model_spec.flavor={} {}",
                              Found->Family, Found->Flavor, Found->More);
  for (StringRef Setting : words(All)) {
    auto [Path, Text] = Setting.split('=');
    if (P.Doc.root()->find(Path))
      continue;
    Node *Value =
        P.Doc.create(Text == "true" ? Node::Bool : Node::String, Name->Loc);
    Value->Text = Text;
    Value->Whole = Text == "true";
    Value->Doubt = P.Unseen.Assumption;
    if (int64_t Number = 0; !Text.getAsInteger(10, Number))
      Value->setInteger(Number);
    P.Doc.set(Path, Name->Loc, Value);
  }
}
