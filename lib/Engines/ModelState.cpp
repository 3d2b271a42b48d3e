//===- ModelState.cpp - The bytes that training keeps ---------------------===//

#include "Engines/ModelState.h"

#include "Config/Schema.h"

using namespace meshc;

using Size = Value<double>;

/// The numbers that \p Optimizer keeps for each parameter.
static std::optional<double> momentsOf(const Word &Optimizer) {
  std::string Name = StringRef(toText(Optimizer)).lower();
  if (mentions(Name, "4bit 8bit bnb paged cpu mini galore apollo anyprecision"))
    return std::nullopt;
  if (mentions(Name, "adam adamw fusedadam lamb"))
    return 2;
  if (mentions(Name, "muon lion momentum"))
    return 1;
  return Name == "sgd" ? std::optional(0.0) : std::nullopt;
}

void meshc::lowerState(WeightStorage How, Role &R) {
  const Training &T = R.Training;
  Word Precision =
      T.Precision.known()
          ? T.Precision
          : Word::assumed("bf16", "that the job trains in 16 bits");
  Word Optimizer = T.Optimizer.unset() && !T.Optimizer.From.isAssumed()
                       ? Word::assumed("adam", "that the optimizer is Adam")
                       : T.Optimizer.orDefault("adam");
  double Weight = Precision.is("fp32") || How == WeightStorage::Cast ? 4 : 2;
  bool HasCopy = How == WeightStorage::MasterCopy && Weight == 2;

  Memory &M = R.Memory;
  M.Weights = Size::derived(Weight, "the precision", {Precision});
  M.Gradients = HasCopy && T.GradientPrecision.is("fp32")
                    ? Size::derived(4, "the precision", {T.GradientPrecision})
                    : M.Weights;
  if (std::optional<double> Moments = momentsOf(Optimizer))
    M.Optimizer = Size::derived(HasCopy ? 4 + 4 * *Moments : Weight * *Moments,
                                "the optimizer", {Optimizer, Precision});
  else
    M.Optimizer = Size::unknown(
        Optimizer.known()
            ? formatted("meshc does not know the state of {}", Optimizer)
            : Optimizer.From.Reason.str());
}

void meshc::computeInFp8(const Provenance &Setting, Role &R) {
  R.Training.Precision = {"fp8", Setting};
  R.Memory.KeepsActivations.infer(
      Flag::assumed(true, "that nothing is kept in 8 bits"));
}

void meshc::trainOnlySome(StringRef Reason, Memory &M) {
  M.Gradients = M.Optimizer = Size::unknown(Reason.str());
  M.KeepsActivations =
      Flag::assumed(true, "that frozen layers keep all their activations");
  // Frozen weights need no 32-bit form.
  if (M.Weights.exceeds(2))
    M.Weights.Contents = 2;
}

void meshc::assumeLongestSamples(Memory &M) {
  M.KeepsActivations.infer(
      Flag::assumed(true, "that some samples reach the length limit"));
}

static bool isOff(const Node &N) {
  if (!N.isScalar()) {
    const Node *Device = N.find("device");
    return (N.Items.empty() && N.Entries.empty()) || (Device && isOff(*Device));
  }
  return N.is(Node::Null) ||
         ((N.is(Node::Bool) || N.is(Node::Integer) || N.is(Node::Float)) &&
          N.Whole == 0 && N.Real == 0) ||
         (N.is(Node::String) &&
          (N.Text.empty() ||
           isOneOf(StringRef(N.Text).lower(), "none no false")));
}

static void offload(StringRef Name, StringRef Setting, Memory &M) {
  Size Gone = Size::unknown(formatted("{} moves state off the GPU", Setting));
  // Transformer Engine's "CPU offloading" is of activations.
  if (Name.contains("cpu_offloading") ||
      mentions(Name,
               "activation activations layers grained fpdt checkpointing")) {
    M.KeepsActivations =
        Flag::assumed(true, formatted("that {} saves nothing", Setting));
    return;
  }
  M.Gradients = M.Optimizer = Gone;
  if (!mentions(Name, "optimizer"))
    M.Weights = Gone;
}

static double bitsOf(StringRef Name, const Node &N) {
  if (N.is(Node::Integer) && N.Whole >= 1 && N.Whole <= 8)
    return N.Real;
  return mentions(Name, "8bit") ? 8 : 4;
}

/// \p Name is the setting's path and \p Setting its key.
static void lowerSaving(StringRef Name, StringRef Setting, const Node &N,
                        Memory &M) {
  SmallVector<StringRef, 8> Pieces = splitName(Name.ltrim('-'));
  auto Has = [&](WordList Words) {
    return llvm::any_of(Pieces,
                        [&](StringRef Piece) { return Words.contains(Piece); });
  };
  // Latent attention has ranks named after LoRA.
  if (Has("no q kv inference rl retain"))
    return;
  bool Quantises =
      Has("4bit 8bit gptq awq") || (Has("quantization") && !Has("padding"));
  if (Quantises ||
      Has("lora qlora peft adapter freeze frozen unfrozen trainable galore "
          "apollo badam lisa spectrum"))
    trainOnlySome(
        formatted("with {} only some weights may be trained", Setting), M);
  // Of several such settings, the one that gives the bits is believed.
  if (Quantises && M.Weights.known() &&
      (M.Weights.exceeds(1) || N.is(Node::Integer)))
    M.Weights = {bitsOf(Name, N) / 8,
                 {Origin::Written, Setting.str(), "", N.Loc}};
  if (Has("offload offloading kt ktransformers") &&
      !Has("path fraction modules inflight noise"))
    offload(Name, Setting, M);
  if (Has("liger unsloth compile dynamo torchdynamo fuse kernels") &&
      !Has("loss entropy"))
    M.FusesLayers = Flag::fixed(true);
  if (Has("liger cce tiled unsloth") || (Has("cross") && Has("cut chunked"))) {
    M.FusesLoss = Flag::fixed(true);
    // Most such kernels never hold all the logits at once.
    M.KeepsActivations.infer(
        Flag::assumed(true, formatted("that {} keeps the logits", Setting)));
  }
}

static void lowerSavingsIn(const Node &Table, StringRef Path, unsigned Depth,
                           Memory &M) {
  constexpr unsigned MaxDepth = 3;
  for (const Entry &E : Table.Entries) {
    if (isOff(*E.Value))
      continue;
    std::string Name = joinPath(Path, StringRef(E.Key).lower());
    if (!E.Value->is(Node::Map))
      lowerSaving(Name, joinPath(Path, E.Key), *E.Value, M);
    else if (Depth < MaxDepth)
      lowerSavingsIn(*E.Value, Name, Depth + 1, M);
  }
}

void meshc::lowerSavings(const Node &Root, Memory &M) {
  lowerSavingsIn(Root, "", 1, M);
}
