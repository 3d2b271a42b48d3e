//===- ModelConfig.cpp - Reads a Hugging Face config.json -----------------===//

#include "Engines/HubModels.h"
#include "Engines/Models.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

using namespace meshc;

namespace {
/// A model_type of transformers, in models/NAME/configuration_NAME.py.
struct Family {
  StringLiteral Types;
  /// Its parts, each perhaps as `key:part`, where the key switches it on.
  StringLiteral Parts;
  /// For the keys that real configs leave out, as `key=number`.
  StringLiteral Defaults = "";
  bool IsGated = true;
};
} // namespace

// clang-format off
static constexpr Family Families[] = {
    {"llama granite", "attention_bias:qkv-bias attention_bias:output-bias mlp_bias:ffn-bias"},
    {"smollm3", "attention_bias:qkv-bias attention_bias:output-bias mlp_bias:ffn-bias",
     "tie_word_embeddings=1"},
    {"mistral mixtral phi3", ""},
    {"qwen2 qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text", "qkv-bias"},
    {"qwen2_moe", "qkv_bias:qkv-bias shared-gate", "qkv_bias=1"},
    {"qwen3 qwen3_vl_text", "head-norms attention_bias:qkv-bias attention_bias:output-bias", "head_dim=128"},
    {"qwen3_moe qwen3_vl_moe_text", "head-norms attention_bias:qkv-bias attention_bias:output-bias"},
    {"gemma", "attention_bias:qkv-bias attention_bias:output-bias", "tie_word_embeddings=1 head_dim=256"},
    {"gemma2", "sandwich-norms attention_bias:qkv-bias attention_bias:output-bias",
     "tie_word_embeddings=1 head_dim=256"},
    {"gemma3_text", "sandwich-norms head-norms attention_bias:qkv-bias attention_bias:output-bias",
     "tie_word_embeddings=1 head_dim=256 num_attention_heads=8 num_key_value_heads=4 vocab_size=262208"},
    {"olmo2 olmo3 olmoe", "wide-norms attention_bias:qkv-bias attention_bias:output-bias"},
    {"deepseek_v2 deepseek_v3", ""},
    {"glm4_moe", "use_qk_norm:head-norms attention_bias:qkv-bias"},
    {"llama4_text", "attention_bias:qkv-bias attention_bias:output-bias", "head_dim=128 n_shared_experts=1"},
    {"gpt_oss", "attention_bias:qkv-bias attention_bias:output-bias ffn-bias router-bias sinks",
     "attention_bias=1 head_dim=64"},
    {"gpt2", "qkv-bias output-bias ffn-bias norm-bias", "tie_word_embeddings=1 n_positions=1024", false},
    {"gpt_neox", "attention_bias:qkv-bias attention_bias:output-bias ffn-bias norm-bias",
     "attention_bias=1", false},
    {"starcoder2", "use_bias:qkv-bias use_bias:output-bias use_bias:ffn-bias norm-bias",
     "tie_word_embeddings=1 use_bias=1", false},
};
// clang-format on

/// The whole number or truth value at \p Key, or else its default.
static Count read(const Node &Root, StringRef Key, StringRef Defaults) {
  const Node *N = Root.find(Key);
  if (std::optional<int64_t> Usual =
          N ? std::nullopt : numberAfter(Key, Defaults))
    return {Usual, {Origin::Default, Key.str()}};
  if (!N || N->is(Node::Null))
    return {};
  if (!(N->is(Node::Integer) || N->is(Node::Bool)) || N->Whole < 0 ||
      N->Whole > MaxCount)
    return Count::unknown(formatted("{} is {} at {}", Key, *N, N->Loc));
  return {N->Whole, {Origin::Written, Key.str(), "", N->Loc}};
}

static void applyFamily(const Node &Root, StringRef Defaults, const Family &F,
                        const Provenance &Type, Model &M) {
  auto Read = [&](StringRef Key) { return read(Root, Key, Defaults); };
  Parts Own;
  for (StringRef Name : words(F.Parts))
    if (auto [Key, Part] = Name.split(':');
        Part.empty() || Read(Key).exceeds(0))
      llvm::append_range(Own, partsIn(Part.empty() ? Key : Part));
  if (M.KvRank.known() &&
      (Read("attention_bias").exceeds(0) || Read("mlp_bias").exceeds(0)))
    M.Parts.infer(Value<Parts>::unknown(
        "meshc does not count biases beside latent attention"));
  if (M.Parts.unset())
    M.Parts = {Own, Type};
  if (M.Gated.unset())
    M.Gated = {F.IsGated, Type};
  M.Tied.infer(Flag::fixed(false));
  M.Experts.infer(Count::fixed(0));
  if (F.Types == "gpt2")
    M.Ffn.infer(productOf({Count::fixed(4), M.Hidden}, "4 x hidden"));
  if (Count Width = Read("intermediate_size");
      M.Experts.exceeds(0) && M.ExpertFfn.unset() && Width.exceeds(0))
    M.ExpertFfn = Width;
  if (Count Shared = Read("n_shared_experts");
      Shared.exceeds(0) && M.Experts.exceeds(0))
    M.SharedFfn.infer(
        productOf({Shared, M.ExpertFfn}, "shared experts x their width"));
  if (const Node *Dense = Root.find("mlp_only_layers");
      Dense && !Dense->Items.empty())
    M.DenseLayers.infer(Count::unknown("meshc does not read mlp_only_layers"));
}

/// \p Given has keys that \p Root lacks, as `key=number`.
static void applyKeys(const Node &Root, StringRef Given, const Word &Type,
                      Model &M) {
  const auto *Known = llvm::find_if(Families, [&](const Family &F) {
    return Type.known() && isOneOf(*Type, F.Types);
  });
  std::string Defaults = formatted(
      "{} {}", Given, Known == std::end(Families) ? "" : Known->Defaults.str());

  for (const Dimension &D : allDimensions())
    for (StringRef Key : words(D.HuggingFaceKeys))
      if (Count Size = read(Root, Key, Defaults);
          !Size.unset() && !Size.is(0) && (M.*D.Field).unset())
        M.*D.Field = Size;
  if (Count Tied = read(Root, "tie_word_embeddings", Defaults);
      M.Tied.unset() && Tied.known())
    M.Tied = Tied.map([](int64_t Number) { return Number != 0; });

  if (Known != std::end(Families))
    return applyFamily(Root, Defaults, *Known, Type.From, M);
  M.Parts.infer(Value<Parts>::unknown(
      Type.known()
          ? formatted("meshc does not know the architecture \"{}\"", Type)
          : "the model's config has no model_type"));
}

constexpr const char *Encoders = "the encoders of images and sound";

static void applyConfig(const Node &Config, Model &M) {
  // A multimodal model keeps its language model's shape in a table.
  const Node *Text = Config.find("text_config");
  const Node &Root = Text && Text->is(Node::Map) ? *Text : Config;
  const Node *Type = Root.find("model_type");
  applyKeys(
      Root, "",
      Type ? Word{Type->Text, {Origin::Written, "model_type", "", Type->Loc}}
           : Word(),
      M);
  if (Config.hasAny("vision_config audio_config"))
    M.Undescribed = Word::fixed(Encoders);
}

/// Fills the unset values of \p M with those of \p From, as derived from
/// \p Grounds, so that a finding belongs to the job that names the model.
static void takeShape(const Model &From, StringRef How,
                      ArrayRef<Operand> Grounds, Model &M) {
  auto Take = [&](auto &Own, const auto &V) {
    if (!V.unset())
      Own.infer(V.known() ? V.derived(*V, How.str(), Grounds) : V);
  };
  for (const Dimension &D : allDimensions())
    Take(M.*D.Field, From.*D.Field);
  Take(M.Gated, From.Gated);
  Take(M.Tied, From.Tied);
  Take(M.Parts, From.Parts);
  Take(M.Undescribed, From.Undescribed);
}

/// Fills the unset values of \p M if meshc has a model of that name.
static bool applyHubModel(const Word &Name, Model &M) {
  const HubModel *Exact = findHubModel(*Name),
                 *Row = Exact ? Exact : findNamesake(*Name);
  if (!Row)
    return false;
  Model Published;
  applyKeys({}, Row->assignments(), Word::fixed(Row->Type.str()), Published);
  if (numberAfter("vision_config", Row->More))
    Published.Undescribed = Word::fixed(Encoders);
  std::vector<Operand> Grounds{Name};
  if (!Exact)
    Grounds.push_back(
        {{Origin::Assumed, "",
          formatted("that {} has the shape of the hub's model of that name",
                    Name),
          Name.From.Loc}});
  takeShape(Published, formatted("the shape of {}", Name), Grounds, M);
  return true;
}

std::optional<Diagnostic> meshc::readModelConfig(const SourceFile &File,
                                                 Model &M) {
  Document Config(File, Format::Json);
  if (Config.error())
    return Config.error();
  for (const Deviation &D : Config.deviations())
    if (D.What != Deviation::DuplicateKey)
      return Diagnostic{Rule::Syntax, Severity::Error, D.Loc,
                        D.Message + ", so Hugging Face refuses it"};
  applyConfig(*Config.root(), M);
  return std::nullopt;
}

// huggingface_hub/constants.py
static std::string hubCache() {
  for (auto [Name, Below] : {std::pair{"HF_HUB_CACHE", ""},
                             {"HUGGINGFACE_HUB_CACHE", ""},
                             {"HF_HOME", "/hub"},
                             {"XDG_CACHE_HOME", "/huggingface/hub"},
                             {"HOME", "/.cache/huggingface/hub"}})
    if (std::optional<std::string> Folder = llvm::sys::Process::GetEnv(Name))
      return *Folder + Below;
  return "";
}

/// Empty if the hub's cache lacks the model.
static std::string configInHubCache(StringRef Name, SourceManager &Sources) {
  // transformers 4 has a variable of its own, which 5 ignores.
  for (const std::string &Cache :
       {hubCache(),
        llvm::sys::Process::GetEnv("TRANSFORMERS_CACHE").value_or("")}) {
    if (Cache.empty())
      continue;
    std::string Folder =
        formatted("{}/models--{}", Cache, joined(llvm::split(Name, '/'), "--"));
    if (const SourceFile *Revision = Sources.tryOpen(Folder + "/refs/main"))
      return formatted("{}/snapshots/{}/config.json", Folder,
                       Revision->text().trim());
  }
  return "";
}

const Node *meshc::lookUpModel(const Word &Name, FileReader &Files, Model &M) {
  if (!Name.known()) {
    giveUpOnShape(Name.From.Reason, M);
    return nullptr;
  }
  const Node *Config = Files.peek(*Name + "/config.json", Format::Json);
  Config = Config ? Config
                  : Files.peek(configInHubCache(*Name, Files.sources()),
                               Format::Json);
  if (Config)
    applyConfig(*Config, M);
  else if (!applyHubModel(Name, M))
    giveUpOnShape(
        formatted("the config.json of {} is not on this machine", Name), M);
  return Config;
}

Word meshc::modelNameAt(const Settings &S, StringRef Key) {
  Word Name = S.word(Key);
  const Node *Written = S.root().find(Key);
  if (Name.known() || !Written || !findNamesake(Written->Text))
    return Name;
  StringRef Folder = StringRef(Written->Text).rtrim('/').rsplit('/').second;
  return {formatted(".../{}", Folder),
          {Origin::Written, Name.From.Name, "", Written->Loc}};
}

std::optional<int64_t> meshc::quantisedBits(const Word &Name,
                                            const Node *Config) {
  constexpr int64_t Usual = 4;
  if (Config) {
    const Node *Bits = Config->find("quantization_config.bits");
    if (!Config->find("quantization_config"))
      return std::nullopt;
    return Bits ? std::clamp<int64_t>(Bits->Whole, 1, 8) : Usual;
  }
  const HubModel *Row = Name.known() ? findNamesake(*Name) : nullptr;
  return Row && numberAfter("quantization_config", Row->More)
             ? std::optional(Usual)
             : std::nullopt;
}

Expected<Model> meshc::modelNamed(const Word &Name, SourceManager &Sources) {
  Model M;
  if (const Shape *Preset = findPreset(*Name)) {
    applyShape(*Preset, *Name, {Name}, M);
    return M;
  }
  for (const std::string &Path :
       {*Name, *Name + "/config.json", configInHubCache(*Name, Sources)}) {
    const SourceFile *File = Sources.tryOpen(Path);
    if (!File)
      continue;
    Model Read;
    if (std::optional<Diagnostic> Error = readModelConfig(*File, Read))
      return failure(formatted("{}: {}", Error->Loc, Error->Message));
    takeShape(Read, Path, {Name}, M);
    return M;
  }
  if (applyHubModel(Name, M))
    return M;
  return failure(formatted("meshc does not know the model '{}'; give the path "
                           "of its config.json, or one of the presets {}",
                           Name, listing(presetNames())));
}
