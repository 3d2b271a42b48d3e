//===- Main.cpp - torchtitan since it dropped TOML ------------------------===//
//
// Mirrors b5bcd76c. A job is a function of config_registry.py with overrides,
// or the JSON that --debug.save_config_file writes.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Infer.h"
#include "Frameworks/Torchtitan/Torchtitan.h"

using namespace meshc;
using namespace meshc::torchtitan;

// Only the keys that meshc reads are here, since each model adds some.
// clang-format off
static constexpr Key Keys[] = {
    {"", "module config dump_folder"},
    {"model_spec", "name flavor model"},
    {"parallelism", "data_parallel_replicate_degree tensor_parallel_degree "
     "pipeline_parallel_degree context_parallel_degree expert_parallel_degree "
     "num_pp_microbatches pipeline_parallel_layers_per_stage", Type::count()},
    {"parallelism", "data_parallel_shard_degree", Type::count(-1)},
    {"parallelism", "pipeline_parallel_first_stage_less_layers "
     "pipeline_parallel_last_stage_less_layers", Type::count(0)},
    {"parallelism", "pipeline_parallel_schedule pipeline_parallel_schedule_csv "
     "module_fqns_per_model_part"},
    {"parallelism", "enable_sequence_parallel", Type::flag()},
    {"training", "num_tokens_per_microbatch_per_dp_rank max_context_length", Type::count()},
    {"training", "num_tokens_per_train_step", Type::integer()},
    {"training", "max_norm", Type::number()},
    {"training", "disable_cuda_graphs", Type::flag()},
    {"training", "mixed_precision_param dtype enable_cpu_offload"},
    {"checkpoint", "enable folder load_step exclude_from_loading initial_load_path "
     "initial_load_model_only"},
};
// clang-format on

const Schema &torchtitan::mainKeys() {
  static constexpr NamedVersion Releases[] = {{"main", {2026, 8, 21}}};
  static const Schema All(
      {.Name = "torchtitan", .Releases = Releases, .IsExtended = everyConfig},
      {Keys});
  return All;
}

bool torchtitan::isMain(const Node &Root) {
  return Root.hasAny("model_spec module");
}

namespace {
/// What a function of models/*/config_registry.py changes from the defaults.
struct Registered {
  StringLiteral Name, Flavor;
  int64_t Tokens, Context;
  /// Further settings, as `path=value`.
  StringLiteral More = "";
};
} // namespace

// clang-format off
static constexpr Registered Registry[] = {
    {"llama3_debugmodel", "debugmodel", 16384, 2048, "parallelism.pipeline_parallel_schedule=Interleaved1F1B"},
    {"llama3_8b", "8B", 8192, 8192},
    {"llama3_70b", "70B", 65536, 8192, "parallelism.tensor_parallel_degree=8"},
    {"llama3_405b", "405B", 16384, 8192, "parallelism.tensor_parallel_degree=8"},
    {"qwen3_0_6b", "0.6B", 16384, 4096},
    {"qwen3_1_7b", "1.7B", 16384, 4096},
    {"qwen3_14b", "14B", 16384, 4096},
    {"qwen3_32b", "32B", 8192, 4096},
    {"qwen3_30b_a3b", "30B-A3B", 8192, 4096},
    {"deepseek_v3_debugmodel", "debugmodel", 16384, 2048},
    {"deepseek_v3_16b", "16B", 16384, 4096, "parallelism.pipeline_parallel_schedule=Interleaved1F1B "
     "parallelism.expert_parallel_degree=8 training.disable_cuda_graphs=true"},
    {"deepseek_v3_671b", "671B", 16384, 4096, "parallelism.pipeline_parallel_schedule=Interleaved1F1B "
     "parallelism.expert_parallel_degree=2 training.disable_cuda_graphs=true"},
    {"gpt_oss_20b", "20b", 8192, 8192},
    {"gpt_oss_120b", "120b", 8192, 8192},
};
// clang-format on

void torchtitan::applyRegistry(Preparation &P) {
  const Node *Module = P.Doc.root()->find("module"),
             *Name = P.Doc.root()->find("config");
  if (!Module || !Name)
    return;
  const auto *Found = llvm::find_if(Registry, [&](const Registered &R) {
    return R.Name == Name->Text && R.Name.starts_with(Module->Text + "_");
  });
  if (Found == std::end(Registry)) {
    P.Unseen.Anything =
        "the config is a Python function that meshc does not know";
    return;
  }
  P.Unseen.Assumption = formatted("that {} is as upstream has it", Found->Name);
  std::string All = formatted(
      "model_spec.name={} model_spec.flavor={} training.max_context_length={} "
      "training.num_tokens_per_microbatch_per_dp_rank={} {}",
      Module->Text, Found->Flavor, Found->Context, Found->Tokens, Found->More);
  for (StringRef Setting : words(All)) {
    auto [Path, Text] = Setting.split('=');
    if (P.Doc.root()->find(Path))
      continue;
    Node *Value =
        P.Doc.create(Text == "true" ? Node::Bool : Node::String, Name->Loc);
    Value->Text = Text;
    Value->Whole = Text == "true";
    Value->Doubt = P.Unseen.Assumption;
    if (int64_t Number = 0; !Text.getAsInteger(10, Number))
      Value->setInteger(Number);
    P.Doc.set(Path, Name->Loc, Value);
  }
}

/// A dump spells every layer out. The first few may be dense, so the last one
/// stands for the rest.
static void lowerDumpedModel(const Node &Spec, Model &M) {
  const Node *Layers = Spec.find("layers");
  if (!Layers || Layers->Items.empty())
    return;
  auto Read = [](const Node &In, StringRef Path) {
    const Node *N = In.find(Path);
    return N && N->is(Node::Integer) && N->Whole > 0 && N->Whole <= MaxCount
               ? Count{N->Whole, {Origin::Written, "", "", N->Loc}}
               : Count();
  };
  const Node &Last = *Layers->Items.back();
  M.Layers = {Layers->Items.size(), {Origin::Written, "", "", Layers->Loc}};
  M.Hidden = Read(Spec, "dim");
  M.Vocab = Read(Spec, "vocab_size");
  M.Heads = Read(Last, "attention.n_heads");
  M.KvHeads = Read(Last, "attention.n_kv_heads");
  M.Ffn = Read(*Layers->Items.front(), "feed_forward.w1.out_features");
  M.Experts = Read(Last, "moe.num_experts").orDefault(0);
  M.TopK = Read(Last, "moe.router.top_k");
  M.ExpertFfn = Read(Last, "moe.routed_experts.inner_experts.hidden_dim");
  M.HeadSize = Read(Last, "attention.head_dim");
  M.Gated = Flag::fixed(true);
  if (M.Experts.exceeds(0) || Last.find("attention.kv_lora_rank"))
    M.Parts = Value<Parts>::unknown(
        "meshc does not read all of a dumped model's layers");
  if (const Node *Tied = Spec.find("enable_weight_tying"))
    M.Tied = {Tied->Whole != 0,
              {Origin::Written, "enable_weight_tying", "", Tied->Loc}};
}

/// Main gives the batch in tokens. It is unknown in samples unless the context
/// length divides it.
static void lowerBatchOfMain(Settings &S, Role &R) {
  Batch &B = R.Batch;
  Count Tokens = R.Extras.at(key::Tokens) =
      S.count("training.num_tokens_per_microbatch_per_dp_rank")
          .orDefault(16384);
  Count Step = S.count("training.num_tokens_per_train_step");
  B.Sequence = S.count("training.max_context_length").orDefault(2048);
  B.Micro = quotientOf(Tokens, B.Sequence, "tokens / context length");
  B.Microbatches =
      R.omits(Axis::Pp)
          ? Count::fixed(1)
          : S.count("parallelism.num_pp_microbatches").orDefault(1);
  if (Step.unset() || (Step.known() && *Step < 1)) {
    B.Accumulation = Count::fixed(1);
    return;
  }
  R.Extras.at(key::StepTokens) = Step;
  B.Global = quotientOf(Step, B.Sequence, "tokens / context length");
}

void torchtitan::lowerMain(Settings &S, Role &R) {
  R.Mesh.SequenceParallel =
      S.flag("parallelism.enable_sequence_parallel").orDefault(true);
  lowerBatchOfMain(S, R);
  Word Family = S.word("model_spec.name"), Flavor = S.word("model_spec.flavor");
  R.Model.Family = Family;
  if (const Node *Spec = S.root().find("model_spec.model"))
    lowerDumpedModel(*Spec, R.Model);
  else
    for (const torchtitan::Flavor *F : flavorsOf(toText(Family)))
      if (Flavor.is(F->Name.str()))
        applyShape(F->Preset.empty() ? F->Own : *findPreset(F->Preset),
                   formatted("{} {}", Family, Flavor), {Flavor}, R.Model);
  if (!R.Model.Layers.known())
    giveUpOnShape("meshc does not know the model's shape", R.Model);
  R.Extras.at(key::RecomputeMode) =
      Word::unknown("meshc does not read main's activation checkpointing");
  R.Loss.WeightsTokens = Flag::fixed(true);
  R.Extras.at(key::NoGraphs) =
      S.flag("training.disable_cuda_graphs").orDefault(false);
  if (S.root().hasAny("training.local_batch_size training.global_batch_size "
                      "training.seq_len "
                      "parallelism.pipeline_parallel_microbatch_size")) {
    Batch &B = R.Batch;
    B.Global = B.Micro = B.Microbatches = B.Sequence =
        R.Extras.at(key::Tokens) = Count::unknown(
            "the batch keys are from between torchtitan 0.2.2 and the commit "
            "that meshc knows");
    R.Extras.erase(key::NoGraphs);
  }
}

// trainer.py: Trainer.__init__
void torchtitan::checkTokens(Checker &C) {
  const Role &R = C.role();
  const Count &Step = R.Extras[key::StepTokens];
  Count Unit = productOf(
      {batchReplicas(R), R.Extras[key::Tokens], R.Batch.Microbatches}, "");
  if (!Step.unset() && C.needs(Step, Unit) && *Step % *Unit != 0)
    C.error(formatted("a step of {} tokens is not a multiple of dp x "
                      "microbatches x their tokens = {}",
                      Step, Unit),
            {Step, Unit});
}

// trainer.py: _validate_cuda_graphs, and models/common/decoder.py
void torchtitan::checkMainPipeline(Checker &C) {
  const Role &R = C.role();
  const Flag &NoGraphs = R.Extras[key::NoGraphs];
  if (NoGraphs.unset() || !R.uses(Axis::Pp))
    return;
  if (NoGraphs.is(false))
    C.error("a pipeline cannot be combined with CUDA graphs",
            {R.degree(Axis::Pp), NoGraphs})
        .Help = "give --training.disable_cuda_graphs";
  if (R.Model.Tied.is(true))
    C.error("a pipeline cannot be combined with tied weights",
            {R.degree(Axis::Pp), R.Model.Tied});
}
