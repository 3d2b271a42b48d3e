//===- ModelKinds.cpp - The blocks of well-known models -------------------===//

#include "Engines/ModelKinds.h"
#include "Support/Text.h"

using namespace meshc;

// transformers 5.27: models/TYPE/modeling_TYPE.py
static constexpr ModelKind ModelKinds[] = {
    {"bart", "Bart", "BartEncoderLayer BartDecoderLayer", "facebook/bart-"},
    {"bert", "Bert", "BertLayer", "bert-base- bert-large- google-bert/bert-"},
    {"bloom", "Bloom", "BloomBlock", "bigscience/bloom"},
    {"gemma", "Gemma", "GemmaDecoderLayer", "google/gemma-2b google/gemma-7b"},
    {"gemma2", "Gemma2", "Gemma2DecoderLayer", "google/gemma-2-"},
    {"gpt2", "GPT2", "GPT2Block", "gpt2 openai-community/gpt2"},
    {"gpt_neo", "GPTNeo", "GPTNeoBlock", "EleutherAI/gpt-neo-"},
    {"gpt_neox", "GPTNeoX", "GPTNeoXLayer",
     "EleutherAI/gpt-neox- EleutherAI/pythia-"},
    {"gptj", "GPTJ", "GPTJBlock", "EleutherAI/gpt-j-"},
    {"llama", "Llama", "LlamaDecoderLayer",
     "meta-llama/Llama-2- meta-llama/Meta-Llama-3 meta-llama/Llama-3.1- "
     "meta-llama/Llama-3.2-1B meta-llama/Llama-3.2-3B meta-llama/Llama-3.3- "
     "huggyllama/llama- TinyLlama/TinyLlama-"},
    {"mistral", "Mistral", "MistralDecoderLayer", "mistralai/Mistral-7B-"},
    {"mixtral", "Mixtral", "MixtralDecoderLayer MixtralSparseMoeBlock",
     "mistralai/Mixtral-"},
    {"olmo2", "Olmo2", "Olmo2DecoderLayer"},
    {"opt", "OPT", "OPTDecoderLayer", "facebook/opt-"},
    {"phi", "Phi", "PhiDecoderLayer"},
    {"phi3", "Phi3", "Phi3DecoderLayer",
     "microsoft/Phi-3-mini- microsoft/Phi-3-medium-"},
    {"qwen2", "Qwen2", "Qwen2DecoderLayer",
     "Qwen/Qwen2.5-0.5B Qwen/Qwen2.5-1.5B Qwen/Qwen2.5-3B Qwen/Qwen2.5-7B "
     "Qwen/Qwen2.5-14B Qwen/Qwen2.5-32B Qwen/Qwen2.5-72B Qwen/Qwen2.5-Coder-"},
    {"qwen2_moe", "Qwen2Moe", "Qwen2MoeDecoderLayer Qwen2MoeSparseMoeBlock"},
    {"qwen3", "Qwen3", "Qwen3DecoderLayer",
     "Qwen/Qwen3-0.6B Qwen/Qwen3-1.7B Qwen/Qwen3-4B Qwen/Qwen3-8B "
     "Qwen/Qwen3-14B Qwen/Qwen3-32B"},
    {"qwen3_moe", "Qwen3Moe", "Qwen3MoeDecoderLayer Qwen3MoeSparseMoeBlock",
     "Qwen/Qwen3-30B-A3B Qwen/Qwen3-235B-A22B"},
    {"roberta", "Roberta", "RobertaLayer",
     "roberta-base roberta-large FacebookAI/roberta-"},
    {"t5", "T5", "T5Block",
     "t5-small t5-base t5-large google-t5/t5- google/flan-t5-"},
    {"vit", "ViT", "ViTLayer"},
    {"whisper", "Whisper", "WhisperEncoderLayer WhisperDecoderLayer",
     "openai/whisper-"},
};

static const ModelKind *
findModelKind(function_ref<bool(const ModelKind &)> Test) {
  const ModelKind *Found = llvm::find_if(ModelKinds, Test);
  return Found == std::end(ModelKinds) ? nullptr : Found;
}

const ModelKind *meshc::modelKindOfType(StringRef Type) {
  return findModelKind([&](const ModelKind &A) { return A.Type == Type; });
}

const ModelKind *meshc::modelKindOfClass(StringRef Class) {
  return findModelKind([&](const ModelKind &A) {
    StringRef Rest = Class;
    return Rest.consume_front(A.Prefix) &&
           (Rest.starts_with("For") || isOneOf(Rest, "Model LMHeadModel"));
  });
}

const ModelKind *meshc::modelKindInHub(StringRef Name) {
  return findModelKind([&](const ModelKind &A) {
    // A path below such a name is no model of the hub's.
    return llvm::any_of(words(A.HubNames), [&](StringRef Start) {
      return Name.starts_with(Start) && Name.count('/') == Start.count('/');
    });
  });
}
