//===- Catalog.cpp - Built-in models and schedules ------------------------===//

#include "Frameworks/Torchtitan/Torchtitan.h"

using namespace meshc;
using namespace meshc::torchtitan;

// models/*/__init__.py. Shapes are in the order of the presets in Models.cpp.
constexpr Shape Llama3Debug{6, 256, 16, 16, 768, 2048};
// clang-format off
constexpr Shape Llama4Debug{6, 256, 16, 16, 768, 2048, false, 8, 1, 512,
    "shared_ffn=512 expert_period=2"};
constexpr Shape Llama4Scout{48, 5120, 40, 8, 0, 202048, false, 16, 1, 8192, "shared_ffn=8192"};
constexpr Shape Llama4Maverick{48, 5120, 40, 8, 16384, 202048, false, 128, 1, 8192,
    "shared_ffn=8192 expert_period=2"};
constexpr Shape DeepSeekDebug{6, 256, 16, 16, 1024, 2048, false, 8, 3, 256,
    "dense_layers=1 shared_ffn=512 head_size=128 rope_size=64 kv_rank=512"};
constexpr Shape DeepSeek16B{27, 2048, 16, 16, 10944, 102400, false, 64, 6, 1408,
    "dense_layers=1 shared_ffn=2816 head_size=128 rope_size=64 kv_rank=512"};
constexpr Shape DeepSeek236B{60, 5120, 128, 128, 12288, 102400, false, 160, 6, 1536,
    "dense_layers=1 shared_ffn=3072 head_size=128 rope_size=64 query_rank=1536 kv_rank=512"};
constexpr StringLiteral GptOss = "head_size=64 qkv-bias output-bias ffn-bias router-bias sinks";

static constexpr Flavor Flavors[] = {
    {"llama3", "debugmodel", "sdpa", "", Llama3Debug},
    {"llama3", "debugmodel_flex_attn", "flex", "", Llama3Debug},
    {"llama3", "debugmodel_varlen_attn", "varlen", "", Llama3Debug},
    {"llama3", "8B", "sdpa", "llama3-8b"},
    {"llama3", "8B_flex", "flex", "llama3-8b"},
    {"llama3", "8B_varlen", "varlen", "llama3-8b"},
    {"llama3", "70B", "sdpa", "llama3-70b"},
    {"llama3", "405B", "sdpa", "llama3-405b"},

    {"llama4", "debugmodel", "sdpa", "", Llama4Debug},
    {"llama4", "debugmodel_irope", "flex", "", Llama4Debug},
    {"llama4", "17bx16e", "sdpa", "", Llama4Scout},
    {"llama4", "17bx16e_irope", "flex", "", Llama4Scout},
    {"llama4", "17bx128e", "sdpa", "", Llama4Maverick},
    {"llama4", "17bx128e_irope", "flex", "", Llama4Maverick},

    {"qwen3", "debugmodel", "sdpa", "", {8, 256, 16, 8, 3072, 2048, true, 0, 0, 0, Qwen3}},
    {"qwen3", "debugmodel_moe", "sdpa", "", {8, 256, 16, 8, 0, 2048, false, 64, 8, 768, Qwen3}},
    {"qwen3", "0.6B", "sdpa", "qwen3-0.6b"},
    {"qwen3", "1.7B", "sdpa", "qwen3-1.7b"},
    {"qwen3", "4B", "sdpa", "qwen3-4b"},
    {"qwen3", "8B", "sdpa", "qwen3-8b"},
    {"qwen3", "14B", "sdpa", "qwen3-14b"},
    {"qwen3", "32B", "sdpa", "qwen3-32b"},
    {"qwen3", "30B-A3B", "sdpa", "qwen3-30b-a3b"},
    {"qwen3", "235B-A22B", "sdpa", "qwen3-235b-a22b"},

    {"deepseek_v3", "debugmodel", "sdpa", "", DeepSeekDebug},
    {"deepseek_v3", "debugmodel_flex_attn", "flex", "", DeepSeekDebug},
    {"deepseek_v3", "16B", "flex", "", DeepSeek16B},
    {"deepseek_v3", "236B", "flex", "", DeepSeek236B},
    {"deepseek_v3", "671B", "flex", "deepseek-v3"},

    {"gpt_oss", "debugmodel", "flex", "", {4, 256, 64, 8, 0, 201088, false, 8, 4, 2880, GptOss}},
    {"gpt_oss", "20b", "flex", "", {24, 2880, 64, 8, 0, 201088, false, 32, 4, 2880, GptOss}},
    {"gpt_oss", "120b", "flex", "", {36, 2880, 64, 8, 0, 201088, false, 128, 4, 2880, GptOss}},
};
// clang-format on

std::vector<const Flavor *> torchtitan::flavorsOf(StringRef Family) {
  std::vector<const Flavor *> Found;
  for (const Flavor &F : Flavors)
    if (F.Family == Family)
      Found.push_back(&F);
  return Found;
}
