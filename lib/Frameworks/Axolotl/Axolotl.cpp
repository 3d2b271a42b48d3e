//===- Axolotl.cpp - Axolotl's config -------------------------------------===//
//
// Upstream paths are under axolotl/.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;
using namespace meshc::hugging_face;

// utils/schemas/config.py of Axolotl 0.18 to 0.21. Plug-ins add keys, so only
// those that meshc reads are here.
// clang-format off
static constexpr Key Keys[] = {
    {"", "micro_batch_size gradient_accumulation_steps batch_size sequence_len", Size},
    {"", "tensor_parallel_size context_parallel_size sequence_parallel_degree "
     "dp_shard_size dp_replicate_size expert_parallel_size", Natural},
    {"context_parallel", "size", Natural, {0, 20}},
    {"", "max_grad_norm", Real},
    {"", "bf16 fp16 sample_packing flash_attention use_glm_dsa_kernels", Switch},
    {"", "fsdp_version", Type::integer(1, 2).taking(Type::Coerced)},
    {"", "base_model deepspeed fsdp fsdp_config optimizer attn_implementation "
     "resume_from_checkpoint output_dir gradient_checkpointing"},
};
// clang-format on

static constexpr NamedVersion Releases[] = {{"0.21", {0, 21, LastPatch}}};

static const Schema &keys() {
  static const Schema All({.Name = "axolotl",
                           .Releases = Releases,
                           .IsExtended = everyConfig,
                           .Deferred = "auto"},
                          {Keys});
  return All;
}

constexpr FlagKey UsesFsdp2{"uses_fsdp2"};

static bool recognizes(const Node &Root) {
  const Node *Model = Root.find("base_model");
  return Model && Model->isScalar() &&
         Root.hasAny("micro_batch_size sequence_len pretraining_dataset") &&
         Root.hasAny(
             "datasets pretraining_dataset gradient_accumulation_steps");
}

static std::optional<Binding> bind(const Invocation &Call) {
  if (Call.Program != "axolotl.cli.train" || Call.Arguments.empty())
    return std::nullopt;
  CommandLine Line(Call);
  return Binding{Call.findConfig(recognizes).value_or(Call.Arguments.front()),
                 Line.flagsAsKeys(), Line.Unseen};
}

/// The value of \p Key, unless that is absent, empty, null or false.
static const Node *given(const Settings &S, StringRef Key) {
  const Node *N = S.root().find(Key);
  return N && !(N->Text.empty() && N->Entries.empty() && N->Items.empty()) &&
                 !N->is(Node::Null) && !(N->is(Node::Bool) && !N->Whole)
             ? N
             : nullptr;
}

/// Axolotl takes a degree of 0 for unset.
static Count degree(const Settings &S, StringRef Key) {
  Count Size = S.count(Key);
  return Size.is(0) ? Size.cleared() : Size;
}

// integrations/context_parallel/args.py: sync_context_parallel_size
static Count contextDegree(const Settings &S) {
  Count Size;
  for (StringRef Key : words("context_parallel.size context_parallel_size "
                             "sequence_parallel_degree"))
    if (Size.unset())
      Size = degree(S, Key);
  return Size;
}

// monkeypatch/accelerate/parallelism_config.py
static Axes orderWithExperts(const Release &Axolotl) {
  if (*Axolotl.since({0, 21}))
    return {Axis::DpReplicate, Axis::DpShard, Axis::Cp, Axis::Ep, Axis::Tp};
  if (*Axolotl.since({0, 20}))
    return {Axis::DpReplicate, Axis::Ep, Axis::DpShard, Axis::Cp, Axis::Tp};
  return {Axis::Ep, Axis::DpReplicate, Axis::DpShard, Axis::Cp, Axis::Tp};
}

// utils/distributed.py: _get_parallel_config_kwargs
static void lowerMesh(Settings &S, Role &R) {
  Count Shard = degree(S, "dp_shard_size"),
        Replicate = degree(S, "dp_replicate_size");
  std::pair<Axis, Count> Others[] = {
      {Axis::Ep, degree(S, "expert_parallel_size")},
      {Axis::Cp, contextDegree(S)},
      {Axis::Tp, degree(S, "tensor_parallel_size")}};
  bool HasMesh = Shard.exceeds(1) || Replicate.exceeds(1);
  for (auto &[A, Size] : Others)
    if (!Size.unset() && !Size.is(1)) {
      R.degree(A) = Size;
      HasMesh = true;
    } else if (Size.is(1) && R.omits(A)) {
      R.degree(A) = Size;
    }
  if (!HasMesh)
    return;
  R.degree(Axis::DpShard) =
      Shard.exceeds(1) || (Shard.is(1) && Replicate.exceeds(1)) ? Shard
                                                                : Count();
  R.degree(Axis::DpReplicate) = Shard.exceeds(1) && !Replicate.exceeds(1)
                                    ? Count()
                                    : Replicate.orDefault(1);
  R.Extras.at(key::BuildsMesh) = Flag::fixed(true);
  // Every release so far requires an Accelerate before 1.16.
  R.Extras.erase(key::ReplicatesTp);
  // Each expert-parallel rank reads samples of its own.
  if (R.uses(Axis::Ep)) {
    R.Mesh.Order = Value<Axes>::fixed(orderWithExperts(S.release()));
    R.Batch.CountedOver = Value<Axes>::fixed({Axis::Ep, Axis::Dp});
  }
}

// utils/schemas/validation.py, utils/config/__init__.py: normalize_config
static void lowerBatch(Settings &S, Role &R) {
  Batch &B = R.Batch;
  B.Micro = S.count("micro_batch_size");
  B.Microbatches = S.count("gradient_accumulation_steps");
  B.Sequence = S.count("sequence_len");
  Count PerReplica = S.count("batch_size");
  if (PerReplica.known() && B.Microbatches.known())
    S.report(
         Rule::ConfigConflict, Severity::Error, PerReplica.From,
         "Axolotl takes batch_size or gradient_accumulation_steps, not both",
         {B.Microbatches.From})
        .Notes.push_back({B.Microbatches.From.Loc, "the other is set here"});
  else if (PerReplica.known() && B.Micro.known())
    B.Microbatches =
        Count::derived(std::max<int64_t>(*PerReplica / *B.Micro, 1),
                       "batch_size / micro_batch_size", {PerReplica, B.Micro});
}

// utils/schemas/validation.py: check_fsdp_version
static void reportFsdpOne(Settings &S) {
  Flag Removed = S.release().since({0, 20});
  if (!*Removed)
    return;
  for (StringRef Key :
       words("fsdp_version fsdp_config.fsdp_version fsdp_config.version"))
    if (const Node *Version = given(S, Key); Version && Version->Text == "1") {
      S.report(Rule::InvalidValue, levelOfObsolete(Removed), atValue(*Version),
               "Axolotl 0.20 removed FSDP 1, and refuses this version")
          .Help = "use fsdp_version: 2";
      return;
    }
  for (StringRef Key :
       words("fsdp fsdp_config.sharding_strategy "
             "fsdp_config.fsdp_sharding_strategy "
             "fsdp_config.forward_prefetch fsdp_config.fsdp_forward_prefetch"))
    if (const Entry *E = S.root().findEntry(Key);
        E && (Key != "fsdp" || given(S, Key))) {
      S.report(Rule::UnknownKey, Severity::Error, atKey(*E),
               formatted("Axolotl 0.20 removed FSDP 1, and refuses '{}'", Key),
               {Removed.From})
          .Help =
          "describe the sharding in fsdp_config, with the keys of FSDP 2";
      return;
    }
}

/// Reports two settings that do not go together, if the release \p Minds.
static void refusePair(Settings &S, const Provenance &First,
                       const Provenance &Second, StringRef Message,
                       const Flag &Minds = Flag::fixed(true)) {
  if (!*Minds)
    return;
  Diagnostic &D = S.report(Rule::IncompatibleFeatures, Severity::Error, First,
                           Message.str(), {Second, Minds.From});
  if (Second.Loc)
    D.Notes.push_back({Second.Loc, formatted("{} is set here", Second.Name)});
}

// utils/schemas/validation.py: check_context_parallel_size and
// check_context_parallel_deepspeed
static void reportContextLimits(Settings &S, const Role &R) {
  Count Cp = contextDegree(S), Flat = degree(S, "context_parallel_size");
  if (Cp.known() && Flat.known() && *Cp != *Flat)
    S.report(Rule::ConfigConflict, Severity::Error, Cp.From,
             formatted(
                 "context_parallel.size is {}, but context_parallel_size is {}",
                 Cp, Flat),
             {Flat.From})
        .Notes.push_back({Flat.From.Loc, "the other is set here"});
  if (!Cp.exceeds(1) || S.flag("use_glm_dsa_kernels").is(true))
    return;
  Word Attention = S.word("attn_implementation");
  Flag UsesRingFlash = S.release().since({0, 20}).map(std::logical_not());
  if (S.flag("flash_attention").orDefault(false).is(false)) {
    if (Attention.is("eager"))
      refusePair(S, Cp.From, Attention.From,
                 "context parallelism cannot use eager attention");
    else if (Attention.unset() || Attention.is("sdpa"))
      refusePair(S, Cp.From, Attention.From,
                 "context parallelism needs flash attention", UsesRingFlash);
  }
  if (S.flag("sample_packing").is(true) && R.Batch.Micro.exceeds(1))
    refusePair(
        S, R.Batch.Micro.From, Cp.From,
        "with packing and context parallelism, micro_batch_size must be 1",
        UsesRingFlash);
  if (const Node *Method = given(S, "rl"); Method && given(S, "deepspeed"))
    refusePair(
        S, atValue(*Method), Cp.From,
        "under DeepSpeed, rl cannot be combined with context parallelism",
        S.release().since({0, 21}));
}

// utils/schemas/validation.py
static void reportRefused(Settings &S, const Role &R) {
  reportFsdpOne(S);
  reportContextLimits(S, R);
  const Count &Tp = R.degree(Axis::Tp), &Ep = R.degree(Axis::Ep);
  Word Optimizer = S.word("optimizer");
  Flag IsRecent = S.release().since({0, 20});
  bool HasFsdp = given(S, "fsdp") || given(S, "fsdp_config");
  if (given(S, "deepspeed") && HasFsdp)
    refusePair(S, S.word("deepspeed").From,
               S.word(given(S, "fsdp") ? "fsdp" : "fsdp_config").From,
               "Axolotl cannot combine DeepSpeed with FSDP",
               given(S, "fsdp") ? Flag::fixed(true) : IsRecent);
  if (Tp.exceeds(1) && Ep.exceeds(1))
    refusePair(S, Ep.From, Tp.From,
               "Axolotl cannot combine expert with tensor parallelism",
               IsRecent);
  bool IsBitsAndBytes =
      Optimizer.is("adamw_8bit") || Optimizer.is("adamw_bnb_8bit");
  if (Tp.exceeds(1) && (IsBitsAndBytes || Optimizer.is("paged_adamw_8bit")))
    refusePair(S, Optimizer.From, Tp.From,
               "an 8-bit optimizer cannot be combined with tensor parallelism");
  else if (Count Version = S.count("fsdp_version");
           IsBitsAndBytes && given(S, "fsdp_config") && Version.is(2))
    refusePair(S, Optimizer.From, Version.From,
               formatted("{} cannot be combined with FSDP 2", Optimizer));
  if ((Optimizer.is("muon") || Optimizer.is("muon_8bit")) &&
      given(S, "deepspeed"))
    refusePair(S, Optimizer.From, S.word("deepspeed").From,
               "Muon cannot be combined with DeepSpeed");
  if (Count Shard = degree(S, "dp_shard_size");
      Shard.exceeds(1) && !HasFsdp && !given(S, "deepspeed"))
    refusePair(S, Shard.From, {}, "dp_shard_size needs an fsdp_config");
}

static Job lower(Settings &S, ConfigFiles &Files) {
  Job J = lowerTraining(S, Files, "base_model");
  Role &R = J.trained();
  // Axolotl chooses a precision itself unless it is told one.
  for (FlagKey Half : {key::Bf16, key::Fp16})
    if (S.flag(Half.Name).unset())
      R.Extras.erase(Half);
  R.Extras.at(key::UsesTrainer) = Flag::fixed(true);
  lowerBatch(S, R);
  // core/builders/base.py turns the averaging of tokens off.
  if (!given(S, "rl") && !given(S, "reward_model"))
    R.Loss = {.WeightsTokens = Flag::fixed(false),
              .EqualTokens =
                  Flag::fixed(given(S, "pretraining_dataset") != nullptr)};

  if (given(S, "fsdp") || given(S, "fsdp_config"))
    shardBy(Count::fixed(3), R);
  else if (const Node *Engine = given(S, "deepspeed"))
    attachEngine(S, Files, *Engine, R);
  if (S.count("fsdp_version").is(2) && given(S, "fsdp_config"))
    R.Extras.at(UsesFsdp2) = Flag::fixed(true);
  lowerMesh(S, R);
  if (R.isOn(deepspeed::key::Enabled))
    R.Extras.erase(key::BuildsMesh);
  R.Training.Optimizer = S.word("optimizer").orDefault("adamw_torch_fused");
  // Axolotl chooses 16 bits wherever the GPU has them.
  R.Training.Precision.infer(Word::fixed("bf16"));
  lowerMemory(S, /*Upcasts=*/false, R);
  reportRefused(S, R);
  J.Launch.Command =
      Words::fixed({"python", "-m", "axolotl.cli.train", S.fileName()});
  return J;
}

static bool writeLayout(LayoutWriter &W) {
  const Tuning &To = W.To;
  if (!W.R.isOn(UsesFsdp2))
    return W.keeps({&Tuning::Cp, &Tuning::Tp, &Tuning::Replicas}) &&
           writeTraining(W, "micro_batch_size");
  // Axolotl takes a shard degree of 1 for none, and so shards nothing.
  int64_t Shards = To.Dp / To.Replicas;
  if ((Shards == 1 && !W.keeps({&Tuning::Dp, &Tuning::Replicas})) ||
      (!W.keeps({&Tuning::Tp}) && !hasStockTensorPlan(W.R.Model)))
    return false;
  const Count &Cp = W.R.degree(Axis::Cp);
  W.set(Cp.From.Loc ? Cp.From.Name : "context_parallel_size", To.Cp, 1);
  W.set("tensor_parallel_size", To.Tp, 1);
  W.set("dp_replicate_size", To.Replicas, 1);
  W.set("dp_shard_size", Shards, To.Dp);
  return writeTraining(W, "micro_batch_size");
}

static constexpr FrameworkCommand Commands[] = {
    {"axolotl", "train", expandAxolotl}};
static constexpr Format Formats[] = {Format::Yaml};
static constexpr StringLiteral SignatureKeys[] = {
    "base_model micro_batch_size"};

const Framework hugging_face::Axolotl{
    .Name = "axolotl",
    .Keys = keys,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .Bind = bind,
    .Commands = Commands,
    .Lower = lower,
    .Engines = TrainerEngines,
    .WriteLayout = writeLayout,
    .HybridStage = 3,
    .OutOfScope = LossRules,
};
