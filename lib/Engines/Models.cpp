//===- Models.cpp - Model shapes that meshc can look up -------------------===//

#include "Engines/Models.h"

using namespace meshc;

namespace {
struct Preset {
  StringLiteral Name;
  Shape Dimensions;
};
} // namespace

// clang-format off
static constexpr Preset Presets[] = {
    // Layers, hidden, heads, key/value heads, ffn, vocabulary, tied, then
    // experts, top-k and expert ffn.
    {"llama2-7b",       {32,  4096,  32,  32, 11008, 32000}},
    {"llama2-13b",      {40,  5120,  40,  40, 13824, 32000}},
    {"llama2-70b",      {80,  8192,  64,  8,  28672, 32000}},
    {"llama3-8b",       {32,  4096,  32,  8,  14336, 128256}},
    {"llama3-70b",      {80,  8192,  64,  8,  28672, 128256}},
    {"llama3-405b",     {126, 16384, 128, 8,  53248, 128256}},
    {"mistral-7b",      {32,  4096,  32,  8,  14336, 32000}},
    {"mixtral-8x7b",    {32,  4096,  32,  8,  0,     32000,  false, 8,   2, 14336}},
    {"qwen3-0.6b",      {28,  1024,  16,  8,  3072,  151936, true,  0,   0, 0,    Qwen3}},
    {"qwen3-1.7b",      {28,  2048,  16,  8,  6144,  151936, true,  0,   0, 0,    Qwen3}},
    {"qwen3-4b",        {36,  2560,  32,  8,  9728,  151936, true,  0,   0, 0,    Qwen3}},
    {"qwen3-8b",        {36,  4096,  32,  8,  12288, 151936, false, 0,   0, 0,    Qwen3}},
    {"qwen3-14b",       {40,  5120,  40,  8,  17408, 151936, false, 0,   0, 0,    Qwen3}},
    {"qwen3-32b",       {64,  5120,  64,  8,  25600, 151936, false, 0,   0, 0,    Qwen3}},
    {"qwen3-30b-a3b",   {48,  2048,  32,  4,  0,     151936, false, 128, 8, 768,  Qwen3}},
    {"qwen3-235b-a22b", {94,  4096,  64,  4,  0,     151936, false, 128, 8, 1536, Qwen3}},
    // Latent attention gives every head its own keys and values.
    {"deepseek-v3",     {61,  7168,  128, 128, 18432, 129280, false, 256, 8, 2048,
                         "dense_layers=3 shared_ffn=2048 head_size=128 rope_size=64 "
                         "query_rank=1536 kv_rank=512"}},
};

static constexpr Dimension Dimensions[] = {
    {&Model::Layers,       "layers",        "num_hidden_layers n_layer n_layers", &Shape::Layers},
    {&Model::Hidden,       "hidden",        "hidden_size n_embd d_model", &Shape::Hidden},
    {&Model::Heads,        "heads",         "num_attention_heads n_head n_heads", &Shape::Heads},
    {&Model::KvHeads,      "kv_heads",      "num_key_value_heads", &Shape::KvHeads},
    {&Model::Ffn,          "ffn",           "intermediate_size_mlp intermediate_size n_inner", &Shape::Ffn},
    {&Model::Vocab,        "vocab",         "vocab_size", &Shape::Vocab},
    {&Model::Experts,      "experts",       "num_local_experts num_experts n_routed_experts", &Shape::Experts},
    {&Model::TopK,         "top_k",         "num_experts_per_tok", &Shape::TopK},
    {&Model::ExpertFfn,    "expert_ffn",    "moe_intermediate_size", &Shape::ExpertFfn},
    {&Model::HeadSize,     "head_size",     "qk_nope_head_dim head_dim"},
    {&Model::Positions,    "positions",     "n_positions"},
    {&Model::SharedFfn,    "shared_ffn",    "shared_expert_intermediate_size"},
    {&Model::DenseLayers,  "dense_layers",  "first_k_dense_replace"},
    {&Model::ExpertPeriod, "expert_period", "decoder_sparse_step interleave_moe_layer_step"},
    {&Model::QueryRank,    "query_rank",    "q_lora_rank"},
    {&Model::KvRank,       "kv_rank",       "kv_lora_rank"},
    {&Model::RopeSize,     "rope_size",     "qk_rope_head_dim"},
    {&Model::ValueSize,    "value_size",    "v_head_dim"},
};
// clang-format on

ArrayRef<Dimension> meshc::allDimensions() { return Dimensions; }

const Shape *meshc::findPreset(StringRef Name) {
  for (const Preset &P : Presets)
    if (P.Name.equals_insensitive(Name))
      return &P.Dimensions;
  return nullptr;
}

std::vector<StringRef> meshc::presetNames() {
  std::vector<StringRef> Names;
  for (const Preset &P : Presets)
    Names.push_back(P.Name);
  return Names;
}

Parts meshc::partsIn(StringRef Names) {
  Parts Found;
  for (StringRef Name : words(Names))
    if (std::optional<Part> P = fromName<Part>(Name))
      Found.push_back(*P);
  return Found;
}

void meshc::applyShape(const Shape &From, StringRef Label,
                       ArrayRef<Operand> ChosenBy, Model &M) {
  std::string How = formatted("the shape of {}", Label);
  for (const Dimension &D : Dimensions) {
    int64_t Size =
        D.InShape ? From.*D.InShape : numberAfter(D.Key, From.More).value_or(0);
    if (Size != 0 || D.Field == &Model::Experts)
      (M.*D.Field).infer(Count::derived(Size, How, ChosenBy));
  }
  M.Tied.infer(Flag::derived(From.Tied, How, ChosenBy));
  M.Gated.infer(Flag::derived(true, How, ChosenBy));
  if (Parts Own = partsIn(From.More); !Own.empty())
    M.Parts.infer(Value<Parts>::derived(Own, How, ChosenBy));
}

std::optional<int64_t> meshc::numberAfter(StringRef Key,
                                          StringRef Assignments) {
  for (StringRef Assignment : words(Assignments))
    if (int64_t Number = 0;
        Assignment.split('=').first == Key &&
        !Assignment.split('=').second.getAsInteger(10, Number))
      return Number;
  return std::nullopt;
}

void meshc::giveUpOnShape(StringRef Reason, Model &M) {
  for (const Dimension &D : Dimensions)
    if (D.InShape)
      (M.*D.Field).infer(Count::unknown(Reason.str()));
  M.Tied.infer(Flag::unknown(Reason.str()));
  M.Parts.infer(Value<Parts>::unknown(Reason.str()));
}
