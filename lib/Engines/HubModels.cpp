//===- HubModels.cpp - The most trained open models -----------------------===//

#include "Engines/HubModels.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

// Each comment names the projects that state the shapes below it.
// test/Frameworks/hub-models.py holds the rows to their advertised sizes.
// clang-format off
static constexpr HubModel HubModels[] = {
    // Qwen 1.5 to 2.5: litgpt, TransformerLens, torchtune and Pai-Megatron-Patch. The distilled models
    // have the shapes of the bases that DeepSeek-R1's README names.
    {"qwen2", "Qwen/Qwen1.5-7B{,-Chat}", 32, 4096, 32, 32, 11008, 151936},
    {"qwen2", "Qwen/Qwen1.5-14B{,-Chat}", 40, 5120, 40, 40, 13696, 152064},
    {"qwen2_moe", "Qwen/Qwen1.5-MoE-A2.7B{,-Chat}", 24, 2048, 16, 16, 5632, 151936,
     "num_experts=60 num_experts_per_tok=4 moe_intermediate_size=1408 shared_expert_intermediate_size=5632"},
    {"qwen2", "Qwen/Qwen{2,2.5,2.5-Coder}-0.5B{,-Instruct}", 24, 896, 14, 2, 4864, 151936, "tie_word_embeddings=1"},
    {"qwen2", "Qwen/Qwen{2,2.5,2.5-Coder,2.5-Math}-1.5B{,-Instruct}", 28, 1536, 12, 2, 8960, 151936,
     "tie_word_embeddings=1"},
    {"qwen2", "deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B", 28, 1536, 12, 2, 8960, 151936},
    {"qwen2", "Qwen/Qwen2.5{,-Coder}-3B{,-Instruct}", 36, 2048, 16, 2, 11008, 151936, "tie_word_embeddings=1"},
    {"qwen2", "Qwen/Qwen{2,2.5,2.5-Coder,2.5-Math}-7B{,-Instruct} deepseek-ai/DeepSeek-R1-Distill-Qwen-7B",
     28, 3584, 28, 4, 18944, 152064},
    {"qwen2", "Qwen/Qwen2.5{,-Coder}-14B{,-Instruct} deepseek-ai/DeepSeek-R1-Distill-Qwen-14B",
     48, 5120, 40, 8, 13824, 152064},
    {"qwen2", "Qwen/Qwen2.5{,-Coder}-32B{,-Instruct} Qwen/QwQ-32B{,-Preview} "
     "deepseek-ai/DeepSeek-R1-Distill-Qwen-32B", 64, 5120, 40, 8, 27648, 152064},
    {"qwen2", "Qwen/Qwen{2,2.5,2.5-Math}-72B{,-Instruct}", 80, 8192, 64, 8, 29568, 152064},
    // Qwen-VL: Pai-Megatron-Patch, and the copies of config.json in aiconfigurator.
    {"qwen2_vl", "Qwen/Qwen2-VL-2B{,-Instruct}", 28, 1536, 12, 2, 8960, 151936,
     "vision_config=1 tie_word_embeddings=1"},
    {"qwen2_vl", "Qwen/Qwen2-VL-7B{,-Instruct}", 28, 3584, 28, 4, 18944, 152064, "vision_config=1"},
    {"qwen2_vl", "Qwen/Qwen2-VL-72B{,-Instruct}", 80, 8192, 64, 8, 29568, 152064, "vision_config=1"},
    {"qwen2_5_vl", "Qwen/Qwen2.5-VL-3B-Instruct", 36, 2048, 16, 2, 11008, 151936,
     "vision_config=1 tie_word_embeddings=1"},
    {"qwen2_5_vl", "Qwen/Qwen2.5-VL-7B-Instruct", 28, 3584, 28, 4, 18944, 152064, "vision_config=1"},
    {"qwen2_5_vl", "Qwen/Qwen2.5-VL-32B-Instruct", 64, 5120, 40, 8, 27648, 152064, "vision_config=1"},
    {"qwen2_5_vl", "Qwen/Qwen2.5-VL-72B-Instruct", 80, 8192, 64, 8, 29568, 152064, "vision_config=1"},
    {"qwen3_vl_text", "Qwen/Qwen3-VL-2B-{Instruct,Thinking}", 28, 2048, 16, 8, 6144, 151936,
     "vision_config=1 tie_word_embeddings=1"},
    {"qwen3_vl_text", "Qwen/Qwen3-VL-4B-{Instruct,Thinking}", 36, 2560, 32, 8, 9728, 151936,
     "vision_config=1 tie_word_embeddings=1"},
    {"qwen3_vl_text", "Qwen/Qwen3-VL-8B-{Instruct,Thinking}", 36, 4096, 32, 8, 12288, 151936, "vision_config=1"},
    {"qwen3_vl_text", "Qwen/Qwen3-VL-32B-{Instruct,Thinking}", 64, 5120, 64, 8, 25600, 151936, "vision_config=1"},
    {"qwen3_vl_moe_text", "Qwen/Qwen3-VL-30B-A3B-{Instruct,Thinking}", 48, 2048, 32, 4, 6144, 151936,
     "vision_config=1 head_dim=128 num_experts=128 num_experts_per_tok=8 moe_intermediate_size=768"},
    {"qwen3_vl_moe_text", "Qwen/Qwen3-VL-235B-A22B-{Instruct,Thinking}", 94, 4096, 64, 4, 12288, 151936,
     "vision_config=1 head_dim=128 num_experts=128 num_experts_per_tok=8 moe_intermediate_size=1536"},
    // Qwen3: aiconfigurator, litgpt and torchtune.
    {"qwen3", "Qwen/Qwen3-0.6B{,-Base}", 28, 1024, 16, 8, 3072, 151936, "tie_word_embeddings=1"},
    {"qwen3", "Qwen/Qwen3-1.7B{,-Base}", 28, 2048, 16, 8, 6144, 151936, "tie_word_embeddings=1"},
    {"qwen3", "Qwen/Qwen3-4B{,-Base,-Instruct-2507,-Thinking-2507}", 36, 2560, 32, 8, 9728, 151936,
     "tie_word_embeddings=1"},
    {"qwen3", "Qwen/Qwen3-8B{,-Base}", 36, 4096, 32, 8, 12288, 151936},
    {"qwen3", "Qwen/Qwen3-14B{,-Base}", 40, 5120, 40, 8, 17408, 151936},
    {"qwen3", "Qwen/Qwen3-32B", 64, 5120, 64, 8, 25600, 151936},
    {"qwen3_moe", "Qwen/Qwen3-30B-A3B{,-Base,-Instruct-2507,-Thinking-2507}", 48, 2048, 32, 4, 6144, 151936,
     "head_dim=128 num_experts=128 num_experts_per_tok=8 moe_intermediate_size=768"},
    {"qwen3_moe", "Qwen/Qwen3-235B-A22B{,-Instruct-2507,-Thinking-2507}", 94, 4096, 64, 4, 12288, 151936,
     "head_dim=128 num_experts=128 num_experts_per_tok=8 moe_intermediate_size=1536"},
    {"qwen3_moe", "Qwen/Qwen3-Coder-480B-A35B-Instruct", 62, 6144, 96, 8, 8192, 151936,
     "head_dim=128 num_experts=160 num_experts_per_tok=8 moe_intermediate_size=2560"},
    // Qwen3.5: slime, and the copies of config.json in aiconfigurator and tt-metal. The 397B is also in
    // MaxText, and the 0.8B and the 4B are only in slime.
    {"qwen3_5_text", "Qwen/Qwen3.5-0.8B{,-Base}", 24, 1024, 8, 2, 3584, 248320,
     "vision_config=1 head_dim=256 tie_word_embeddings=1"},
    {"qwen3_5_text", "Qwen/Qwen3.5-4B{,-Base}", 32, 2560, 16, 4, 9216, 248320,
     "vision_config=1 head_dim=256 tie_word_embeddings=1"},
    {"qwen3_5_text", "Qwen/Qwen3.5-9B{,-Base}", 32, 4096, 16, 4, 12288, 248320, "vision_config=1 head_dim=256"},
    {"qwen3_5_text", "Qwen/Qwen3.5-27B", 64, 5120, 24, 4, 17408, 248320, "vision_config=1 head_dim=256"},
    {"qwen3_5_moe_text", "Qwen/Qwen3.5-35B-A3B{,-Base}", 40, 2048, 16, 2, 0, 248320,
     "vision_config=1 head_dim=256 num_experts=256 num_experts_per_tok=8 moe_intermediate_size=512 "
     "shared_expert_intermediate_size=512"},
    {"qwen3_5_moe_text", "Qwen/Qwen3.5-397B-A17B", 60, 4096, 32, 2, 0, 248320,
     "vision_config=1 head_dim=256 num_experts=512 num_experts_per_tok=10 moe_intermediate_size=1024 "
     "shared_expert_intermediate_size=1024"},
    // Llama: litgpt, torchtune, MLC LLM and aiconfigurator.
    {"llama", "meta-llama/Llama-2-7b{,-chat}-hf", 32, 4096, 32, 32, 11008, 32000},
    {"llama", "meta-llama/Llama-2-13b{,-chat}-hf", 40, 5120, 40, 40, 13824, 32000},
    {"llama", "meta-llama/Llama-2-70b{,-chat}-hf", 80, 8192, 64, 8, 28672, 32000},
    {"llama", "meta-llama/{Meta-Llama-3,Meta-Llama-3.1,Llama-3.1}-8B{,-Instruct} "
     "deepseek-ai/DeepSeek-R1-Distill-Llama-8B", 32, 4096, 32, 8, 14336, 128256},
    {"llama", "meta-llama/{Meta-Llama-3,Meta-Llama-3.1,Llama-3.1}-70B{,-Instruct} "
     "meta-llama/Llama-3.3-70B-Instruct deepseek-ai/DeepSeek-R1-Distill-Llama-70B", 80, 8192, 64, 8, 28672, 128256},
    {"llama", "meta-llama/{,Meta-}Llama-3.1-405B{,-Instruct}", 126, 16384, 128, 8, 53248, 128256},
    {"llama", "meta-llama/Llama-3.2-1B{,-Instruct}", 16, 2048, 32, 8, 8192, 128256, "tie_word_embeddings=1"},
    {"llama", "meta-llama/Llama-3.2-3B{,-Instruct}", 28, 3072, 24, 8, 8192, 128256, "tie_word_embeddings=1"},
    {"llama4_text", "meta-llama/Llama-4-Scout-17B-16E{,-Instruct}", 48, 5120, 40, 8, 16384, 202048,
     "vision_config=1 num_experts=16 num_experts_per_tok=1 moe_intermediate_size=8192"},
    {"llama4_text", "meta-llama/Llama-4-Maverick-17B-128E{,-Instruct}", 48, 5120, 40, 8, 16384, 202048,
     "vision_config=1 num_experts=128 num_experts_per_tok=1 moe_intermediate_size=8192 interleave_moe_layer_step=2"},
    {"llama", "codellama/CodeLlama-7b{,-Instruct}-hf", 32, 4096, 32, 32, 11008, 32016},
    {"llama", "codellama/CodeLlama-13b{,-Instruct}-hf", 40, 5120, 40, 40, 13824, 32016},
    // Other models of Llama's kind: litgpt, MLC LLM and TransformerLens.
    {"llama", "TinyLlama/TinyLlama-1.1B-{Chat-v1.0,intermediate-step-1431k-3T}", 22, 2048, 32, 4, 5632, 32000},
    {"llama", "HuggingFaceTB/SmolLM{,2}-135M{,-Instruct}", 30, 576, 9, 3, 1536, 49152, "tie_word_embeddings=1"},
    {"llama", "HuggingFaceTB/SmolLM{,2}-360M{,-Instruct}", 32, 960, 15, 5, 2560, 49152, "tie_word_embeddings=1"},
    {"llama", "HuggingFaceTB/SmolLM{,2}-1.7B{,-Instruct}", 24, 2048, 32, 32, 8192, 49152, "tie_word_embeddings=1"},
    {"llama", "01-ai/Yi-6B{,-Chat}", 32, 4096, 32, 4, 11008, 64000},
    {"llama", "01-ai/Yi-34B{,-Chat}", 60, 7168, 56, 8, 20480, 64000},
    // Mistral: litgpt, TransformerLens, MLC LLM and aiconfigurator.
    {"mistral", "mistralai/Mistral-7B-{v0.1,Instruct-v0.1,Instruct-v0.2}", 32, 4096, 32, 8, 14336, 32000},
    {"mistral", "mistralai/Mistral-7B{,-Instruct}-v0.3", 32, 4096, 32, 8, 14336, 32768},
    {"mistral", "mistralai/Mistral-Nemo-{Base,Instruct}-2407", 40, 5120, 32, 8, 14336, 131072, "head_dim=128"},
    {"mistral", "mistralai/Mistral-Large-Instruct-{2407,2411}", 88, 12288, 96, 8, 28672, 32768},
    {"mixtral", "mistralai/Mixtral-8x7B{,-Instruct}-v0.1", 32, 4096, 32, 8, 14336, 32000,
     "num_experts=8 num_experts_per_tok=2 moe_intermediate_size=14336"},
    {"mixtral", "mistralai/Mixtral-8x22B-v0.1", 56, 6144, 48, 8, 16384, 32000,
     "num_experts=8 num_experts_per_tok=2 moe_intermediate_size=16384"},
    {"mixtral", "mistralai/Mixtral-8x22B-Instruct-v0.1", 56, 6144, 48, 8, 16384, 32768,
     "num_experts=8 num_experts_per_tok=2 moe_intermediate_size=16384"},
    // Gemma and Phi: litgpt, TransformerLens, torchtune and MLC LLM.
    {"gemma", "google/gemma-2b{,-it}", 18, 2048, 8, 1, 16384, 256000},
    {"gemma", "google/gemma-7b{,-it}", 28, 3072, 16, 16, 24576, 256000},
    {"gemma2", "google/gemma-2-2b{,-it}", 26, 2304, 8, 4, 9216, 256000},
    {"gemma2", "google/gemma-2-9b{,-it}", 42, 3584, 16, 8, 14336, 256000},
    {"gemma2", "google/gemma-2-27b{,-it}", 46, 4608, 32, 16, 36864, 256000, "head_dim=128"},
    {"gemma3_text", "google/gemma-3-270m{,-it}", 18, 640, 4, 1, 2048, 262144},
    {"gemma3_text", "google/gemma-3-1b-{pt,it}", 26, 1152, 4, 1, 6912, 262144},
    {"gemma3_text", "google/gemma-3-4b-{pt,it}", 34, 2560, 8, 4, 10240, 262208, "vision_config=1"},
    {"gemma3_text", "google/gemma-3-12b-{pt,it}", 48, 3840, 16, 8, 15360, 262208, "vision_config=1"},
    {"gemma3_text", "google/gemma-3-27b-{pt,it}", 62, 5376, 32, 16, 21504, 262208, "vision_config=1 head_dim=128"},
    {"phi3", "microsoft/Phi-{3-mini-4k,3-mini-128k,3.5-mini}-instruct", 32, 3072, 32, 32, 8192, 32064},
    {"phi3", "microsoft/phi-4 microsoft/Phi-4-reasoning{,-plus}", 40, 5120, 40, 10, 17920, 100352},
    {"phi3", "microsoft/Phi-4-mini-{instruct,reasoning}", 32, 3072, 24, 8, 8192, 200064, "tie_word_embeddings=1"},
    // OLMo: TransformerLens, litgpt and MLC LLM.
    {"olmo2", "allenai/OLMo-2-1124-7B{,-SFT,-DPO,-Instruct}", 32, 4096, 32, 32, 11008, 100352},
    {"olmo2", "allenai/OLMo-2-1124-13B{,-SFT,-DPO,-Instruct}", 40, 5120, 40, 40, 13824, 100352},
    {"olmo3", "allenai/Olmo-3-7B-{Instruct,Think}", 32, 4096, 32, 32, 11008, 100278},
    {"olmo3", "allenai/Olmo-3-32B-Think allenai/Olmo-3.1-32B-{Instruct,Think}", 64, 5120, 40, 8, 27648, 100278},
    {"olmoe", "allenai/OLMoE-1B-7B-0924{,-Instruct}", 16, 2048, 16, 16, 1024, 50304,
     "num_experts=64 num_experts_per_tok=8 moe_intermediate_size=1024"},
    // DeepSeek, Moonshot, GLM and gpt-oss: aiconfigurator, slime, Pai-Megatron-Patch and MLC LLM.
    {"deepseek_v2", "deepseek-ai/DeepSeek-V2-Lite{,-Chat}", 27, 2048, 16, 16, 10944, 102400,
     "num_experts=64 num_experts_per_tok=6 moe_intermediate_size=1408 n_shared_experts=2 first_k_dense_replace=1 "
     "kv_lora_rank=512 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128"},
    {"deepseek_v2", "deepseek-ai/DeepSeek-V2{,-Chat}", 60, 5120, 128, 128, 12288, 102400,
     "num_experts=160 num_experts_per_tok=6 moe_intermediate_size=1536 n_shared_experts=2 first_k_dense_replace=1 "
     "kv_lora_rank=512 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 q_lora_rank=1536"},
    {"deepseek_v3", "deepseek-ai/DeepSeek-{V3,V3-Base,V3-0324,V3.1,R1,R1-0528}", 61, 7168, 128, 128, 18432, 129280,
     "num_experts=256 num_experts_per_tok=8 moe_intermediate_size=2048 n_shared_experts=1 first_k_dense_replace=3 "
     "kv_lora_rank=512 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 q_lora_rank=1536 "
     "quantization_config=1"},
    {"deepseek_v3", "moonshotai/Moonlight-16B-A3B{,-Instruct}", 27, 2048, 16, 16, 11264, 163840,
     "num_experts=64 num_experts_per_tok=6 moe_intermediate_size=1408 n_shared_experts=2 first_k_dense_replace=1 "
     "kv_lora_rank=512 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128"},
    {"deepseek_v3", "moonshotai/Kimi-K2-{Base,Instruct}", 61, 7168, 64, 64, 18432, 163840,
     "num_experts=384 num_experts_per_tok=8 moe_intermediate_size=2048 n_shared_experts=1 first_k_dense_replace=1 "
     "kv_lora_rank=512 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 q_lora_rank=1536 "
     "quantization_config=1"},
    {"glm4_moe", "zai-org/GLM-4.5-Air{,-Base}", 46, 4096, 96, 8, 10944, 151552,
     "head_dim=128 num_experts=128 num_experts_per_tok=8 moe_intermediate_size=1408 n_shared_experts=1 "
     "first_k_dense_replace=1 attention_bias=1"},
    {"glm4_moe", "zai-org/GLM-4.5{,-Base}", 92, 5120, 96, 8, 12288, 151552,
     "head_dim=128 num_experts=160 num_experts_per_tok=8 moe_intermediate_size=1536 n_shared_experts=1 "
     "first_k_dense_replace=3 attention_bias=1 use_qk_norm=1"},
    {"gpt_oss", "openai/gpt-oss-20b", 24, 2880, 64, 8, 2880, 201088,
     "num_experts=32 num_experts_per_tok=4 moe_intermediate_size=2880 quantization_config=1"},
    {"gpt_oss", "openai/gpt-oss-120b", 36, 2880, 64, 8, 2880, 201088,
     "num_experts=128 num_experts_per_tok=4 moe_intermediate_size=2880 quantization_config=1"},
    // GPT-2 and Pythia: TransformerLens and litgpt.
    {"gpt2", "{,openai-community/}gpt2", 12, 768, 12, 12, 3072, 50257},
    {"gpt2", "{,openai-community/}gpt2-medium", 24, 1024, 16, 16, 4096, 50257},
    {"gpt2", "{,openai-community/}gpt2-large", 36, 1280, 20, 20, 5120, 50257},
    {"gpt2", "{,openai-community/}gpt2-xl", 48, 1600, 25, 25, 6400, 50257},
    {"gpt_neox", "EleutherAI/pythia-160m{,-deduped}", 12, 768, 12, 12, 3072, 50304},
    {"gpt_neox", "EleutherAI/pythia-410m{,-deduped}", 24, 1024, 16, 16, 4096, 50304},
    {"gpt_neox", "EleutherAI/pythia-1b{,-deduped}", 16, 2048, 8, 8, 8192, 50304},
    {"gpt_neox", "EleutherAI/pythia-1.4b{,-deduped}", 24, 2048, 16, 16, 8192, 50304},
    {"gpt_neox", "EleutherAI/pythia-2.8b{,-deduped}", 32, 2560, 32, 32, 10240, 50304},
    {"gpt_neox", "EleutherAI/pythia-6.9b{,-deduped}", 32, 4096, 32, 32, 16384, 50432},
};
// clang-format on

std::string HubModel::assignments() const {
  return formatted("num_hidden_layers={} hidden_size={} num_attention_heads={} "
                   "num_key_value_heads={} intermediate_size={} vocab_size={} "
                   "{}",
                   Layers, Hidden, Heads, KvHeads, Ffn, Vocab, More);
}

/// Whether \p Test holds for one of the names that \p Pattern stands for.
static bool anyExpansion(StringRef Pattern,
                         function_ref<bool(StringRef)> Test) {
  if (!Pattern.contains('{'))
    return Test(Pattern);
  StringRef Before = Pattern.split('{').first, Choices, After;
  std::tie(Choices, After) = Pattern.split('{').second.split('}');
  SmallVector<StringRef> Each;
  Choices.split(Each, ',');
  return llvm::any_of(Each, [&](StringRef Choice) {
    return anyExpansion((Before + Choice + After).str(), Test);
  });
}

static const HubModel *findByName(function_ref<bool(StringRef)> Test) {
  for (const HubModel &Row : HubModels)
    for (StringRef Pattern : words(Row.Names))
      if (anyExpansion(Pattern, Test))
        return &Row;
  return nullptr;
}

const HubModel *meshc::findHubModel(StringRef Name) {
  return findByName([&](StringRef Own) { return Own == Name; });
}

static StringRef after(StringRef Separator, StringRef Text) {
  return Text.contains(Separator) ? Text.rsplit(Separator).second : Text;
}

const HubModel *meshc::findNamesake(StringRef Path) {
  // The hub's cache has models--OWNER--NAME/snapshots/REVISION.
  StringRef Folder =
      after("--", after("/", Path.split("/snapshots/").first.rtrim('/')));
  return findByName([&](StringRef Own) {
    return after("/", Own).equals_insensitive(Folder);
  });
}
