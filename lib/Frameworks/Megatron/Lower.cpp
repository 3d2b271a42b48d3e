//===- Lower.cpp - Lowers Megatron's flags to IR --------------------------===//

#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Engines/Transformer.h"
#include "Frameworks/Megatron/Megatron.h"

#include "llvm/ADT/StringSwitch.h"

using namespace meshc;
using namespace meshc::megatron;

// training/arguments.py: validate_args
static Count defaultFfn(const Count &Hidden, const Flag &Gated) {
  if (!Hidden.known() || !Gated.known())
    return Count::unknown((Hidden.known() ? Gated.From : Hidden.From).Reason);
  return Count::derived(*Gated ? std::max<int64_t>(*Hidden * 8 / 3 / 64, 1) * 64
                               : 4 * *Hidden,
                        "the hidden size", {Hidden, Gated});
}

// training/checkpointing.py: load_checkpoint
static Checkpoint lowerSharedCheckpoint(const Settings &S, const Role &R) {
  const Flag &Finetunes = R.Extras[key::Finetune];
  return {.Resume = S.word("--load"),
          .Save = S.word("--save"),
          .Tracker = Word::fixed("latest_checkpointed_iteration.txt"),
          .StopsIfAbsent = R.Extras[key::ExitOnMissingCheckpoint],
          .LoadsOptimizer = unless(
              Finetunes.is(false) ? R.Extras[key::NoLoadOptim] : Finetunes),
          .LoadsPosition = unless(Finetunes),
          .Writes =
              Value<CheckpointFormat>::fixed(CheckpointFormat::MegatronTorch)};
}

static Value<CheckpointFormat> writtenFormat(const Settings &S, const Role &R) {
  const Word &Format = R.Extras[key::CkptFormat];
  if (Format.is("torch"))
    return {CheckpointFormat::MegatronTorch, Format.From};
  if (!Format.is("torch_dist"))
    return {};
  Flag ByRank = S.release().since({0, 15});
  if (!*ByRank)
    ByRank = S.flag("--no-ckpt-fully-parallel-save").orDefault(false);
  if (!R.Mesh.Zero.is(1) ||
      S.root().find("--dist-ckpt-optim-fully-reshardable"))
    ByRank = Flag::fixed(false);
  return ByRank.map([](bool Is) {
    return Is ? CheckpointFormat::MegatronDistByRank
              : CheckpointFormat::MegatronDist;
  });
}

/// Adds the checkpoint flags that Megatron-DeepSpeed lacks.
static void completeCheckpoint(const Settings &S, Role &R) {
  Checkpoint &C = R.Checkpoint;
  C.Writes = writtenFormat(S, R);
  C.Fallback = S.word("--pretrained-checkpoint");
  if (C.Resume.unset() && !C.Fallback.unset()) {
    C.Resume = std::exchange(C.Fallback, {});
    C.LoadsOptimizer = C.LoadsPosition = Flag::fixed(false);
  }
  if (Word Step = S.word("--ckpt-step"); !Step.is("0"))
    C.Step = Step.map(
        [](StringRef Number) { return formatted("iter_{:0>7}", Number); });
  if (R.isOn(key::OnlyInfers))
    C.LoadsOptimizer = C.LoadsPosition = Flag::fixed(false);
  if (!C.Resume.unset() &&
      S.root().hasAny(
          "--use-mp-args-from-checkpoint-args --non-persistent-ckpt-type"))
    C.Resume = Word::unknown(
        "Megatron chooses the checkpoint or the mesh at run time");
}

static bool onlyInfers(const Settings &S) {
  const Node &Flags = S.root();
  return llvm::any_of(Flags.Entries,
                      [](const Entry &E) {
                        return E.Key.starts_with("--inference") ||
                               isOneOf(E.Key, "--skip-train --ds-inference");
                      }) ||
         (S.isExtended() && Flags.find("--load") && S.node("--lr").unset() &&
          !Flags.hasAny("--save --train-iters --train-samples --epochs"));
}

void megatron::lowerForkFlags(const Settings &S, Role &R) {
  if (const Entry *Own = S.findForeign([](StringRef Name) {
        return mentions(Name,
                        "pipeline pipe pp vpp stage stages partition layers") ||
               (mentions(Name, "layer") &&
                mentions(Name, "list split dist distribution"));
      }))
    R.Extras.at(key::OwnStages) = Word::fixed(Own->Key);
  if (const Entry *Own = S.findForeign([&](StringRef Name) {
        // A key with a dot is no path to itself.
        const Node *Size = S.root().find(Name);
        return namesADegree(Name) && mentions(Name, "size degree") &&
               !mentions(Name, "target expert moe inference") && Size &&
               Size->Whole > 1;
      }))
    R.degree(Axis::Dp) = Count::unknown(
        formatted("meshc does not lay out the ranks that {} takes", Own->Key));
  if (const Entry *Own = S.findForeign([](StringRef Name) {
        return mentions(Name, "hetero heterogeneous unaligned uneven") ||
               (mentions(Name, "fake simulate simulated") &&
                mentions(Name, "world rank ranks gpus nodes"));
      }))
    for (Axis A : {Axis::Tp, Axis::Pp})
      R.degree(A) = R.degree(A).guessing(
          formatted("that {} leaves the mesh as upstream has it", Own->Key));
  const Checkout *Source = S.release().Source.get();
  if (!Source)
    return;
  for (const llvm::StringSet<> &Tested : Source->Guards) {
    if (!Tested.contains(MaxConnections))
      continue;
    if (const Entry *Own = S.findForeign([&](StringRef Name) {
          return Tested.contains(Checkout::stemOf(Name));
        }))
      R.Extras.at(key::OwnConnections) = Word::fixed(Own->Key);
  }
}

Role megatron::lowerSharedFlags(const SettingsView &V) {
  const Settings &S = V.S;
  Role R = megatron_core::lowerSizes(V);
#define KEY(Type, Constant, Name) V.keep(key::Constant, R);
#include "Frameworks/Megatron/Keys.def"
  R.Extras.at(MaxPositions) = V[MaxPositions];
  R.Extras.at(key::Ramp) = S.word("--rampup-batch-size");
  R.Extras.at(key::OnlyInfers) = Flag::fixed(onlyInfers(S));
  if (R.Batch.Global.unset()) {
    R.Batch.Microbatches = Count::fixed(1);
    if (R.Batch.Global.From.isAssumed())
      R.Batch.Microbatches =
          Count::assumed(1, R.Batch.Global.From.cause().Reason);
  }

  Model &M = R.Model;
  M.Vocab = S.size("--vocab-size");
  M.Gated = R.Extras[key::Swiglu];
  M.Ffn.infer(defaultFfn(M.Hidden, M.Gated));
  M.Tied =
      R.Extras[key::UntieEmbeddingsAndOutputWeights].map(std::logical_not());

  lowerMemory(S, R);
  R.Gradients.MaxNorm = S.number("--clip-grad").orDefault(1.0);
  R.Gradients.Clipped = clipsAt(R.Gradients.MaxNorm);
  R.Checkpoint = lowerSharedCheckpoint(S, R);
  return R;
}

static Count zeroStage(const Settings &S, const Role &R) {
  if (!usesFsdp(R))
    return R.Extras[key::UseDistributedOptimizer].map(
        [](bool On) { return int64_t(On); });
  Word Strategy = S.word("--data-parallel-sharding-strategy");
  return Strategy.orDefault("optim_grads_params").map([&](StringRef Name) {
    return llvm::StringSwitch<int64_t>(R.isOn(key::UseTorchFsdp2) ? "" : Name)
        .Case("no_shard", 0)
        .Case("optim", 1)
        .Case("optim_grads", 2)
        .Default(3);
  });
}

static void lowerMesh(Settings &S, Role &R) {
  R.Mesh.ShrinksToFit = S.release().since({0, 9}).map(std::logical_not());
  // Either way the mesh is wrong, so this only chooses the message.
  R.Mesh.ShrinksToFit.From.IsGuess = false;
  for (StringRef Name : words("--tensor-parallel-num-weight-shards "
                              "--encoder-pipeline-model-parallel-size "
                              "--encoder-tensor-model-parallel-size"))
    if (Word Given = S.word(Name); Given.known() && !Given.is("0"))
      R.degree(Axis::Dp) = Count::unknown(
          formatted("meshc does not lay out the ranks that {} takes", Name));

  R.Mesh.Zero = zeroStage(S, R);
  if (Word Optimizer = S.word("--optimizer");
      Optimizer.is("dist_muon") && R.Mesh.Zero.is(0))
    R.Mesh.Zero = {1, Optimizer.From};
}

/// A program that is told no sizes looks its model up, by name or in a config.
/// That the flags say nothing of a part then shows nothing.
static void leaveModelToProgram(const Settings &S, Role &R) {
  constexpr StringLiteral Reason = "the program chooses the model";
  if (!S.isExtended())
    return;
  if (S.findForeign([](StringRef Name) { return mentions(Name, "experts"); }))
    R.Model.Experts.infer(Count::unknown(Reason.str()));
  if (!R.Model.Layers.unset() && !R.Model.Hidden.unset())
    return;
  R.Model.Experts.infer(Count::unknown(Reason.str()));
  for (FlagKey Part : {key::GroupQueryAttention, key::DisableBiasLinear,
                       key::UntieEmbeddingsAndOutputWeights})
    if (R.isOff(Part))
      R.Extras.at(Part) = Flag::unknown(Reason.str());
}

void megatron::lowerModel(Settings &S, Role &R) {
  Model &M = R.Model;
  leaveModelToProgram(S, R);
  // training/argument_utils.py: core_transformer_config_from_args
  const Flag &Grouped = R.Extras[key::GroupQueryAttention];
  if (!Grouped.is(false))
    M.KvHeads = Grouped.known() ? S.count("--num-query-groups").orDefault(1)
                                : Count::unknown(Grouped.From.Reason);
  if (S.root().find("--use-checkpoint-args"))
    giveUpOnShape("the checkpoint gives the model's shape", M);
  M.Experts = M.Experts.orDefault(0);

  Word Pattern = S.word("--hybrid-layer-pattern");
  R.Extras.at(key::HybridLayerPattern) = Pattern =
      Pattern.unset() ? S.word("--hybrid-override-pattern") : Pattern;
  if (Pattern.known() && !Pattern->empty())
    M.Layers = Count::derived(
        std::max<int64_t>(1,
                          llvm::count_if(StringRef(*Pattern).split('/').first,
                                         [](char C) { return C != '|'; })),
        "the layer pattern", {Pattern});
}

static void lowerBatch(Settings &S, Role &R) {
  Batch &B = R.Batch;
  if (!S.word("--step-batch-size-schedule").unset() && B.Global.unset())
    B.Global = B.Microbatches = Count::unknown("the batch follows a schedule");
  // core/num_microbatches_calculator.py
  if (!R.isOff(key::DecreaseBatchSizeIfNeeded) && !B.Global.unset())
    B.Global = Count::unknown("Megatron may round the global batch down");
  if (Word Ramp = S.word("--rampup-batch-size");
      Ramp.known() && *S.release().since({0, 18}))
    S.report(Rule::IgnoredSetting,
             S.release().since({0, 18}).From.isAssumed() ? Severity::Remark
                                                         : Severity::Warning,
             Ramp.From,
             "from 0.18 on, --rampup-batch-size does nothing, and training "
             "starts at the full batch")
        .Help = "use --step-batch-size-schedule";
}

// training/arguments.py: validate_args
static void reportMissingFlags(Settings &S) {
  constexpr StringLiteral Required[] = {
      "--num-layers --encoder-num-layers --hybrid-layer-pattern",
      "--hidden-size",
      "--num-attention-heads",
      "--max-position-embeddings",
      "--seq-length --encoder-seq-length",
      "--micro-batch-size"};
  if (S.isExtended() ||
      S.root().hasAny("--use-checkpoint-args --yaml-cfg --retro-project-dir"))
    return;
  std::vector<StringRef> Missing;
  for (StringRef Spellings : Required)
    if (Value<const Node *> Given = S.node(words(Spellings).front());
        Given.unset() && !Given.From.isAssumed() && !S.root().hasAny(Spellings))
      Missing.push_back(words(Spellings).front());
  // One is a slip. Where more are missing, something else supplies them.
  if (Missing.size() != 1)
    return;
  // A fork's --hetero-micro-batch-sizes stands in for --micro-batch-size.
  if (S.findForeign(
          [&](StringRef Name) { return Name.contains(Missing[0].ltrim('-')); }))
    return;
  Diagnostic &D =
      S.report(Rule::InvalidValue,
               S.release().isPinned() ? Severity::Error : Severity::Warning,
               atValue(S.root()),
               formatted("Megatron does not start without {}", Missing[0]));
  S.release().holdToSource(D, [&](const Checkout &Source) {
    StringRef Parser = Source.Files.front()->text();
    if (Missing[0] == "--seq-length")
      return Parser.contains("assert args.encoder_seq_length is not None");
    if (Missing[0] == "--micro-batch-size")
      return Parser.contains("assert args.micro_batch_size is not None");
    return Parser.split("required_args = [")
        .second.split(']')
        .first.contains(underscored(Missing[0].ltrim('-')));
  });
}

/// A program with flags of its own may well run on a fork that is not here.
static Release codeBehind(const Settings &S) {
  Release Code = S.release();
  if (const Entry *Own = S.findForeign([](StringRef) { return true; });
      Own && S.isExtended() && !Code.isPinned())
    Code.ForkKey = {Own->Key, atKey(*Own)};
  return Code;
}

Job megatron::lower(Settings &S, ConfigFiles &Files) {
  SettingsView V{S, Spellings};
  Role R = lowerSharedFlags(V);
  lowerModel(S, R);
  megatron_core::complete(V, codeBehind(S), R);
  lowerBlocks(S, R.Model);
  lowerMesh(S, R);
  lowerBatch(S, R);
  lowerForkFlags(S, R);
  reportMissingFlags(S);
  // From 0.21 on, only a learned table of positions limits the sequence.
  if (Flag Lenient = S.release().since({0, 21});
      *Lenient && !Lenient.From.IsGuess && R.Model.Positions.unset())
    R.Extras.erase(MaxPositions);
  R.Extras.at(key::CkptFormat) = V[key::CkptFormat].orDefault("torch_dist");
  // Transformer Engine, the default, chooses a fused kernel where it can.
  if (Word Backend = S.word("--attention-backend");
      Backend.is("unfused") || Backend.is("local"))
    R.Training.FlashAttention = {false, Backend.From};
  lowerWhatIsTrained(S, Files.Call, R);
  completeCheckpoint(S, R);
  R.Loss = {.WeightsTokens = R.Extras[key::CalculatePerTokenLoss],
            .EqualTokens = R.Extras[key::Sft].map(std::logical_not())};
  Job J = Job::of(std::move(R));
  J.Framework = J.trained().Engine;
  return J;
}
