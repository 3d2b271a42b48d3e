//===- Models.cpp - Model shapes that meshc can look up -------------------===//

#include "Frameworks/Models.h"

#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

using namespace meshc;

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
    {"qwen3-0.6b",      {28,  1024,  16,  8,  3072,  151936, true}},
    {"qwen3-1.7b",      {28,  2048,  16,  8,  6144,  151936, true}},
    {"qwen3-4b",        {36,  2560,  32,  8,  9728,  151936, true}},
    {"qwen3-8b",        {36,  4096,  32,  8,  12288, 151936}},
    {"qwen3-14b",       {40,  5120,  40,  8,  17408, 151936}},
    {"qwen3-32b",       {64,  5120,  64,  8,  25600, 151936}},
    {"qwen3-30b-a3b",   {48,  2048,  32,  4,  0,     151936, false, 128, 8, 768}},
    {"qwen3-235b-a22b", {94,  4096,  64,  4,  0,     151936, false, 128, 8, 1536}},
    // Latent attention gives every head its own keys and values.
    {"deepseek-v3",     {61,  7168,  128, 128, 18432, 129280, false, 256, 8, 2048}},
};
// clang-format on

namespace {
struct Dimension {
  Count Model::*InModel;
  int64_t Shape::*InShape;
  StringLiteral HuggingFaceKeys;
};
} // namespace

static constexpr Dimension Dimensions[] = {
    {&Model::Layers, &Shape::Layers, "num_hidden_layers n_layer n_layers"},
    {&Model::Hidden, &Shape::Hidden, "hidden_size n_embd d_model"},
    {&Model::Heads, &Shape::Heads, "num_attention_heads n_head n_heads"},
    {&Model::KvHeads, &Shape::KvHeads, "num_key_value_heads"},
    {&Model::Ffn, &Shape::Ffn, "intermediate_size n_inner"},
    {&Model::Vocab, &Shape::Vocab, "vocab_size"},
    {&Model::Experts, &Shape::Experts,
     "num_local_experts num_experts n_routed_experts"},
    {&Model::TopK, &Shape::TopK, "num_experts_per_tok"},
    {&Model::ExpertFfn, &Shape::ExpertFfn, "moe_intermediate_size"},
};

ArrayRef<Preset> meshc::allPresets() { return Presets; }

const Shape *meshc::findPreset(StringRef Name) {
  for (const Preset &P : Presets)
    if (P.Name.equals_insensitive(Name))
      return &P.Dimensions;
  return nullptr;
}

void meshc::applyShape(const Shape &From, StringRef Label,
                       ArrayRef<Operand> ChosenBy, Model &M) {
  std::string How = formatted("the shape of {}", Label);
  for (const Dimension &D : Dimensions)
    if (From.*D.InShape != 0 || D.InModel == &Model::Experts)
      (M.*D.InModel).infer(Count::derived(From.*D.InShape, How, ChosenBy));
  M.Tied.infer(Flag::derived(From.Tied, How, ChosenBy));
  M.Gated.infer(Flag::derived(true, How, ChosenBy));
}

void meshc::applyHuggingFaceConfig(const Node &Config, Model &M) {
  // A multimodal model keeps its language model's shape in a table.
  const Node *Text = Config.find("text_config");
  const Node &Root = Text && Text->is(Node::Map) ? *Text : Config;
  for (const Dimension &D : Dimensions)
    for (StringRef Key : words(D.HuggingFaceKeys)) {
      const Node *N = Root.find(Key);
      if (N && N->is(Node::Integer) && N->Whole > 0 && N->Whole <= MaxCount &&
          (M.*D.InModel).unset())
        M.*D.InModel = {N->Whole, {Origin::Written, Key.str(), "", N->Loc}};
    }
  const Node *Tied = Root.find("tie_word_embeddings");
  if (Tied && Tied->is(Node::Bool) && M.Tied.unset())
    M.Tied = {Tied->Whole != 0,
              {Origin::Written, "tie_word_embeddings", "", Tied->Loc}};
}

// huggingface_hub/constants.py
static std::string hubCache() {
  for (auto [Name, Below] : {std::pair{"HF_HUB_CACHE", ""},
                             {"HF_HOME", "/hub"},
                             {"XDG_CACHE_HOME", "/huggingface/hub"},
                             {"HOME", "/.cache/huggingface/hub"}})
    if (std::optional<std::string> Folder = llvm::sys::Process::GetEnv(Name))
      return *Folder + Below;
  return "";
}

static const Node *findInHubCache(StringRef Name, Workspace &Files) {
  std::string Folder = formatted("{}/models--{}", hubCache(),
                                 joined(llvm::split(Name, '/'), "--"));
  Expected<const SourceFile &> Revision =
      Files.sources().open(Folder + "/refs/main");
  if (Revision)
    return Files.peek(formatted("{}/snapshots/{}/config.json", Folder,
                                Revision->text().trim()),
                      Format::Json);
  llvm::consumeError(Revision.takeError());
  return nullptr;
}

void meshc::lookUpModel(const Word &Name, Workspace &Files, Model &M) {
  if (!Name.known())
    return giveUpOnShape(Name.From.Reason, M);
  const Node *Config = Files.peek(*Name + "/config.json", Format::Json);
  Config = Config ? Config : findInHubCache(*Name, Files);
  if (Config)
    applyHuggingFaceConfig(*Config, M);
  else
    giveUpOnShape(
        formatted("the config.json of {} is not on this machine", Name), M);
}

void meshc::giveUpOnShape(StringRef Reason, Model &M) {
  for (const Dimension &D : Dimensions)
    (M.*D.InModel).infer(Count::unknown(Reason.str()));
  M.Tied.infer(Flag::unknown(Reason.str()));
}
