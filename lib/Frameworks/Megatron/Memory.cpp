//===- Memory.cpp - What Megatron builds and keeps ------------------------===//
//
// training/arguments.py: validate_args, and the layers in core/transformer.
//
//===----------------------------------------------------------------------===//

#include "Engines/ModelState.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Generic/Names.h"
#include "Frameworks/Megatron/Megatron.h"

#include "llvm/Support/Regex.h"

using namespace meshc;
using namespace meshc::megatron;

/// The first of the switches \p Names that is on, or else the first of them.
static Flag anyOn(const Settings &S, StringRef Names) {
  for (StringRef Name : words(Names))
    if (Flag On = S.isOn(Name); !On.is(false))
      return On;
  return S.isOn(words(Names).front());
}

static Value<Parts> lowerParts(const Settings &S) {
  for (StringRef Name : words(
           "--is-hybrid-model --hybrid-layer-pattern --hybrid-override-pattern "
           "--hybrid-attention-ratio --experimental-attention-variant"))
    if (S.node(Name).known())
      return Value<Parts>::unknown(
          formatted("with {} the model is no plain transformer", Name));
  Parts Own;
  if (S.isOn("--disable-bias-linear").is(false))
    Own = {Part::QkvBias, Part::OutputBias, Part::FfnBias};
  else if (S.isOn("--add-qkv-bias").is(true))
    Own = {Part::QkvBias};
  if (!StringRef(toText(S.word("--normalization")))
           .equals_insensitive("rmsnorm"))
    Own.push_back(Part::NormBias);
  if (S.isOn("--qk-layernorm").is(true) &&
      !S.isOn("--multi-latent-attention").is(true))
    Own.push_back(Part::HeadNorms);
  if (S.isOn("--moe-shared-expert-gate").is(true))
    Own.push_back(Part::SharedGate);
  return Value<Parts>::fixed(Own);
}

/// A period, or a Python list such as `[0]*3+[1]*58`.
static void lowerExpertLayers(const Settings &S, Model &M) {
  Word Pattern = S.word("--moe-layer-freq");
  if (!Pattern.known() || S.size("--moe-layer-freq").known()) {
    M.ExpertPeriod = S.size("--moe-layer-freq");
    return;
  }
  std::string Bare = *Pattern;
  std::erase_if(Bare, [](char C) { return StringRef(" ()\"'\\").contains(C); });
  SmallVector<StringRef> Groups;
  int64_t Dense = 1;
  if (llvm::Regex(R"(^\[0\](\*([0-9]{1,4}))?\+\[1\](\*[0-9]+)?$)")
          .match(Bare, &Groups) &&
      (Groups[2].empty() || !Groups[2].getAsInteger(10, Dense)))
    M.DenseLayers = {Dense, Pattern.From};
  else
    M.DenseLayers = Count::unknown("meshc cannot read this --moe-layer-freq");
}

void megatron::lowerBlocks(const Settings &S, Model &M) {
  M.Parts.infer(lowerParts(S));
  M.HeadSize = S.count("--kv-channels");
  M.VocabMultiple = S.size("--make-vocab-size-divisible-by").orDefault(128);
  if (Count Padded = S.size("--padded-vocab-size");
      M.Vocab.unset() && Padded.known())
    M.Vocab = Padded;
  if (S.word("--position-embedding-type")
          .orDefault("learned_absolute")
          .is("learned_absolute") &&
      anyOn(S, "--use-rotary-position-embeddings --no-position-embedding")
          .is(false))
    M.Positions = S.count("--max-position-embeddings");
  if (S.isOn("--multi-latent-attention").is(true)) {
    M.QueryRank = S.size("--q-lora-rank");
    M.KvRank = S.size("--kv-lora-rank").orDefault(32);
    M.HeadSize = S.size("--qk-head-dim").orDefault(128);
    M.RopeSize = S.size("--qk-pos-emb-head-dim").orDefault(64);
    M.ValueSize = S.size("--v-head-dim").orDefault(128);
  }
  if (S.size("--mtp-num-layers").known())
    M.Undescribed = Word::fixed("the layers for multi-token prediction");
  if (M.Experts.is(0))
    return;
  M.SharedFfn = S.size("--moe-shared-expert-intermediate-size");
  lowerExpertLayers(S, M);
}

static void lowerRecompute(const Settings &S, Role &R) {
  Training &T = R.Training;
  T.Recompute =
      asEnum<Recompute>(S.word("--recompute-granularity").orDefault("none"));
  if (Flag On = S.isOn("--recompute-activations"); On.is(true))
    T.Recompute = {Recompute::Selective, On.From};
  if (Flag On = S.isOn("--checkpoint-activations"); !On.is(false))
    T.Recompute = recomputeIf(On);
  if (S.word("--recompute-method").is("block"))
    T.RecomputedLayers = S.size("--recompute-num-layers");
  for (StringRef Name :
       words("--recompute-modules --moe-layer-recompute --checkpoint-in-cpu "
             "--distribute-saved-activations --partition-activations"))
    if (S.node(Name).known())
      R.Memory.KeepsActivations =
          Flag::assumed(true, formatted("that {} saves nothing", Name));
}

// core/optimizer/__init__.py, core/optimizer/distrib_optimizer.py
static void lowerOptimizer(const Settings &S, Role &R) {
  Training &T = R.Training;
  T.Optimizer = S.word("--optimizer").orDefault("adam").map([](StringRef Name) {
    return Name == "sgd" ? "sgd-momentum" : Name.str();
  });
  bool IsPrecisionAware = S.isOn("--use-precision-aware-optimizer").is(true);
  Flag Narrow = T.Precision.is("fp16")
                    ? S.isOn("--accumulate-allreduce-grads-in-fp32")
                          .map(std::logical_not())
                : S.word("--main-grads-dtype").is("bf16")
                    ? Flag::fixed(true)
                    : S.isOn("--grad-reduce-in-bf16");
  T.GradientPrecision = Narrow.map(
      [&](bool IsNarrow) { return IsNarrow ? toText(T.Precision) : "fp32"; });
  lowerState(WeightStorage::MasterCopy, R);

  Value<double> &Bytes = R.Memory.Optimizer;
  if (!Bytes.known() || !R.Memory.Weights.is(2))
    return;
  auto BytesOf = [&](StringRef Name) {
    Word Dtype = S.word(Name);
    return Dtype.is("fp8") ? 1 : Dtype.is("fp16") || Dtype.is("bf16") ? 2 : 4;
  };
  // The precision-aware optimizer keeps only the bits that a bf16 weight lacks.
  if (IsPrecisionAware)
    Bytes.Contents =
        (T.Precision.is("bf16") ? 2 : BytesOf("--main-params-dtype")) +
        BytesOf("--exp-avg-dtype") + BytesOf("--exp-avg-sq-dtype");
  // Other optimizers step on a 32-bit copy of a 16-bit gradient.
  else if (Narrow.is(true))
    Bytes.Contents = *Bytes + 4;
}

void megatron::lowerMemory(const Settings &S, Role &R) {
  Training &T = R.Training;
  Flag Half = anyOn(S, "--bf16 --fp16");
  T.Precision = Half.map(
      [&](bool On) { return On ? Half.From.Name.substr(2).str() : "fp32"; });
  lowerRecompute(S, R);
  lowerOptimizer(S, R);
  if (Word Format = S.word("--fp8-format"); Format.known())
    computeInFp8(Format.From, R);
  T.Dropout = S.node("--hidden-dropout")
                  .map([](const Node *N) {
                    return StringRef(N->Text).find_first_of("123456789") !=
                           StringRef::npos;
                  })
                  .orDefault(true);

  R.Mesh.Overlapped =
      overlapsOf(S, "--overlap-grad-reduce", "--tp-comm-overlap");
}

/// Flags of forks and of old releases may do what the known ones do.
static void allowForOtherFlags(const Settings &S, Role &R) {
  for (const Entry &E : S.root().Entries) {
    if (const Schema::Field *Field = S.keys().find(E.Key);
        Field && Field->existsIn(S.release().Newest))
      continue;
    std::string Unread = formatted("meshc does not read {}", E.Key);
    if (mentions(E.Key, "parallel pipe") && E.Key.ends_with("size") &&
        E.Value->Whole > 1)
      R.Model.Parts = Value<Parts>::unknown(Unread);
    if (mentions(E.Key, "recompute activations"))
      R.Training.Recompute = Value<Recompute>::unknown(Unread);
    if (mentions(E.Key, "provider vision vlm image"))
      R.Memory.TrainsAll =
          Flag::assumed(true, "that no part of the model is frozen");
  }
}

void megatron::lowerWhatIsTrained(const Settings &S, const Invocation *Call,
                                  Role &R) {
  Memory &M = R.Memory;
  allowForOtherFlags(S, R);
  if (S.isExtended() && M.Optimizer.known())
    M.Optimizer.From.Inputs.push_back(
        Flag::assumed(true, "that the program builds the model and the "
                            "optimizer as Megatron's own do"));
  lowerSavings(S.root(), M);

  bool Trains =
      !S.isExtended() ||
      S.root().hasAny(
          "--train-iters --train-samples --train-tokens --lr --epochs");
  // A converter is commonly given all the flags of the training.
  Trains &= !Call || !generic::namesOtherWork(Call->Program) ||
            mentions(Call->Program, "train pretrain finetune sft");
  if (Trains && !R.isOn(key::OnlyInfers))
    return;
  trainOnlySome("the program may not train", M);
  M.KeepsActivations = Flag::unknown("the program may not train");
  if (Trains)
    return;
  M.Weights.From.Inputs.push_back(Flag::fixed(true).guessing(
      "that the program puts the model on the GPUs"));
  // A tool that splits a checkpoint runs on one rank, whatever the sizes say.
  if (Flag &Shrinks = R.Mesh.ShrinksToFit; Shrinks.is(true))
    Shrinks = Shrinks.guessing("that the program is meant to run on this mesh");
}
