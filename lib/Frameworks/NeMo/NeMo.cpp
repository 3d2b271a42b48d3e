//===- NeMo.cpp - NeMo's settings and rules -------------------------------===//
//
// Mirrors the YAML configs of NVIDIA/NeMo 1.x to v2.0.0, and those of its
// launcher.
//
//===----------------------------------------------------------------------===//

#include "Config/Hydra/Hydra.h"
#include "Config/Hydra/Override.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Framework.h"

using namespace meshc;
using namespace meshc::coerced;
namespace core = meshc::megatron_core::key;

// Each model adds keys, so only those that meshc reads are here.
// clang-format off
static constexpr Key Keys[] = {
    {"trainer", "num_nodes", Size},
    {"trainer", "devices precision"},
    {"trainer", "gradient_clip_val", Type::number().taking(Type::Coerced)},
    {"model", "tensor_model_parallel_size pipeline_model_parallel_size "
     "context_parallel_size expert_model_parallel_size micro_batch_size "
     "global_batch_size encoder_seq_length max_position_embeddings num_layers "
     "hidden_size ffn_hidden_size num_attention_heads num_query_groups "
     "kv_channels num_layers_in_first_pipeline_stage num_layers_in_last_pipeline_stage", Size},
    {"model", "virtual_pipeline_model_parallel_size num_moe_experts moe_router_topk", Natural},
    {"model", "sequence_parallel use_tp_pp_dp_mapping fsdp standalone_embedding_stage "
     "account_for_embedding_in_pipeline_split account_for_loss_in_pipeline_split "
     "share_embeddings_and_output_weights mcore_gpt", Switch},
    {"model", "rampup_batch_size resume_from_checkpoint activation bias normalization "
     "position_embedding_type override_vocab_size make_vocab_size_divisible_by fp8 "
     "ub_tp_comm_overlap activations_checkpoint_granularity activations_checkpoint_method "
     "activations_checkpoint_num_layers hybrid_override_pattern"},
    {"model.optim", "name grad_sync_dtype overlap_grad_sync"},
};
// clang-format on

static const Schema &keys() {
  static const Schema All({.Name = "nemo",
                           .IsExtended = everyConfig,
                           .TestsAsWritten = everySection},
                          {Keys});
  return All;
}

static constexpr KeyMap::Rename Renames[] = {
    {core::SeqLength, "model.encoder_seq_length"},
    {core::NumExperts, "model.num_moe_experts"},
    {core::NumVirtualStagesPerPipelineRank,
     "model.virtual_pipeline_model_parallel_size"},
    {core::DecoderFirstPipelineNumLayers,
     "model.num_layers_in_first_pipeline_stage"},
    {core::DecoderLastPipelineNumLayers,
     "model.num_layers_in_last_pipeline_stage"},
    {core::HybridLayerPattern, "model.hybrid_override_pattern"},
    {core::RecomputeGranularity, "model.activations_checkpoint_granularity"},
    {core::RecomputeMethod, "model.activations_checkpoint_method"},
    {core::RecomputeNumLayers, "model.activations_checkpoint_num_layers"},
};
constexpr KeyMap Spellings{keys, "model.", Renames};
constexpr CountKey TrainerNodes{"nodes"}, TrainerDevices{"devices"};

/// A config does not tell which Megatron Core runs it. Later ones add rules, so
/// it is judged by the first that has today's expert mesh.
static Release coreRelease(const Release &Own) {
  return {"megatron", Word::fixed("0.10"), {0, 10}, {0, 10}, Own.Source};
}

/// People fork NeMo to split a model in their own way. Only one that Megatron
/// Core builds is likely to be split as upstream would.
static void doubtSplit(const Settings &S, Model &M) {
  for (Count *Size : {&M.Layers, &M.Hidden, &M.Heads, &M.KvHeads, &M.Ffn,
                      &M.ExpertFfn, &M.Experts})
    if (Size->exceeds(0) && !Size->From.isAssumed()) {
      Size->From.assume(
          "that the repository's own nemo splits the model as upstream does");
      Size->From.IsGuess = !S.flag("model.mcore_gpt").is(true);
    }
}

static bool recognizes(const Node &Root) {
  return Root.hasAny("trainer.devices trainer.num_nodes") &&
         Root.find("model.tensor_model_parallel_size") &&
         Root.hasAny("model.micro_batch_size model.global_batch_size");
}

/// The sections under which NeMo's launcher mounts the config of a training.
constexpr StringLiteral Stages = "training fine_tuning peft prompt_learning "
                                 "adapter_learning ia3_learning";

static std::optional<Binding> bind(const Invocation &Call) {
  auto Overrides = [&](StringRef Prefix) {
    return hydra::overridesUnder(Call, Prefix);
  };
  bool SetsTp = Overrides(Spellings[core::TensorModelParallelSize] + "=");
  bool SetsStage = llvm::any_of(words(Stages), [&](StringRef Stage) {
    return Overrides(Stage.str() + "=") || Overrides(Stage.str() + ".");
  });
  if (!SetsStage && !Overrides("model.") && !Overrides("trainer.") &&
      !Call.hasFlag("--config-name -cn"))
    return std::nullopt;
  Binding Bound = hydra::bind(Call);
  const Node *Root = Bound.Config ? Call.Peek(Bound.Config->Text) : nullptr;
  if (Root && (recognizes(*Root) || (SetsTp && Root->find("defaults")) ||
               (SetsStage && Root->find("launcher_scripts_path"))))
    return Bound;
  Bound.Config.reset();
  Bound.Unseen.Anything = "the program's own config is not here";
  return SetsTp ? std::optional(Bound) : std::nullopt;
}

static void prepare(Preparation &P) {
  hydra::compose(P, {keys});
  const Node &Root = *P.Doc.root();
  StringRef Mount;
  if (const Node *Run =
          Root.find("launcher_scripts_path") ? Root.find("stages") : nullptr)
    for (const Node *Stage : llvm::reverse(Run->Items))
      if (const Node *Config = Root.find(Stage->Text);
          Config && isOneOf(Stage->Text, Stages) && Config->is(Node::Map))
        Mount = Stage->Text;
  hydra::interpolate(P.Doc, keys(), Mount);
}

/// A number, a list of devices, or -1 for all.
static Count lowerDevices(const Settings &S) {
  Value<const Node *> Devices = S.node("trainer.devices");
  int64_t Number = !Devices.known() ? 0
                   : (*Devices)->is(Node::Integer)
                       ? (*Devices)->Whole
                       : int64_t((*Devices)->Items.size());
  if (Number < 1 || Number > MaxDomainSize)
    return {};
  return {Number, Devices.From};
}

static void lowerBlocks(const Settings &S, Model &M) {
  M.Vocab = S.size("model.override_vocab_size");
  M.VocabMultiple = S.size("model.make_vocab_size_divisible_by").orDefault(128);
  M.HeadSize = S.count("model.kv_channels");
  M.Gated =
      S.word("model.activation").orDefault("gelu").map([](StringRef Name) {
        return Name.ends_with("glu");
      });
  M.Ffn.infer(productOf({Count::fixed(4), M.Hidden}, "4 x hidden"));
  if (S.word("model.position_embedding_type")
          .orDefault("learned_absolute")
          .is("learned_absolute"))
    M.Positions = S.count("model.max_position_embeddings");
  bool HasBiases =
      S.node("model.bias").unset() || S.isOn("model.bias").is(true);
  M.Parts =
      S.node("model.hybrid_override_pattern").known()
          ? Value<Parts>::unknown("the model is no plain transformer")
          : Value<Parts>::fixed(partsIn(formatted(
                "{} {}", HasBiases ? "qkv-bias output-bias ffn-bias" : "",
                S.word("model.normalization").is("rmsnorm") ? ""
                                                            : "norm-bias")));
}

static void lowerMemory(const Settings &S, Role &R) {
  Training &T = R.Training;
  T.Precision = S.word("trainer.precision").map([](StringRef Name) {
    return std::string(Name.starts_with("bf16") ? "bf16"
                       : Name.starts_with("16") ? "fp16"
                                                : "fp32");
  });
  T.GradientPrecision = S.word("model.optim.grad_sync_dtype").orDefault("fp32");
  T.Optimizer = S.word("model.optim.name").map([](StringRef Name) {
    return Name == "mcore_distributed_optim" ? "adam" : Name.str();
  });
  T.Recompute = asEnum<Recompute>(
      S.word("model.activations_checkpoint_granularity").orDefault("none"));
  if (Count Layers = S.size("model.activations_checkpoint_num_layers");
      Layers.known() &&
      S.word("model.activations_checkpoint_method").is("block"))
    T.RecomputedLayers = Layers;
  lowerState(WeightStorage::MasterCopy, R);
  // Apex's optimizer keeps only the bits that a bf16 weight lacks.
  if (T.Optimizer.is("distributed_fused_adam") && T.Precision.is("bf16"))
    R.Memory.Optimizer.Contents = 10;
  if (const Node *Model = S.root().find("model"))
    lowerSavings(*Model, R.Memory);
  if (Flag Fp8 = S.isOn("model.fp8"); Fp8.is(true))
    computeInFp8(Fp8.From, R);
  if (const Node *Length = S.root().find("model.data.seq_length");
      Length && Length->is(Node::Integer) &&
      R.Batch.Sequence.exceeds(Length->Whole))
    R.Memory.KeepsActivations =
        Flag::assumed(true, "that samples are longer than data.seq_length");

  R.Mesh.Overlapped = overlapsOf(S, "model.optim.overlap_grad_sync",
                                 "model.ub_tp_comm_overlap");
}

static Job lower(Settings &S, ConfigFiles &) {
  SettingsView V{S, Spellings};
  Role R = megatron_core::lowerSizes(V);
  // A launcher commonly adds the key, so its absence says nothing of the size.
  R.Cluster.Nodes = S.count("trainer.num_nodes");
  R.Extras.at(TrainerNodes) = R.Cluster.Nodes.orDefault(1);
  R.Cluster.GpusPerNode = R.Extras.at(TrainerDevices) = lowerDevices(S);
  if (!R.Cluster.Nodes.known())
    R.Cluster.Nodes = {};
  bool ShardsState =
      StringRef(toText(S.word("model.optim.name"))).contains("distributed");
  R.Mesh.Zero = Count::fixed(S.flag("model.fsdp").is(true) ? 3 : ShardsState);
  // NeMo takes 0 for no virtual stages.
  if (R.Extras[core::NumVirtualStagesPerPipelineRank].is(0))
    R.Extras.erase(core::NumVirtualStagesPerPipelineRank);

  R.Model.KvHeads = S.count("model.num_query_groups");
  R.Model.Tied = S.flag("model.share_embeddings_and_output_weights");
  // A fine-tuning config leaves the shape to the checkpoint.
  if (R.Model.Layers.known())
    R.Model.Experts = R.Model.Experts.orDefault(0);
  lowerBlocks(S, R.Model);
  megatron_core::complete(V, coreRelease(S.release()), R);
  if (S.release().Source)
    doubtSplit(S, R.Model);
  lowerMemory(S, R);

  R.Gradients.MaxNorm = S.number("trainer.gradient_clip_val");
  R.Gradients.Clipped = clipsAt(R.Gradients.MaxNorm).orDefault(false);
  R.Checkpoint.Resume = S.word("model.resume_from_checkpoint");
  return Job::of(std::move(R));
}

// Under Slurm, Lightning starts no process: each task must be one rank.
static void checkTasks(Checker &C) {
  const Role &R = C.role();
  const Step &S = C.job().Launch.Step;
  const Agent &A = C.job().Launch.Agent;
  if (!A.Launcher.known() && !S.Launcher.is("srun")) {
    if (C.job().Launch.Scheduler.is(SchedulerKind::Slurm) &&
        R.Cluster.WorldSize.exceeds(1))
      C.skip(Lack::Understanding,
             "under Slurm, Lightning expects srun to start the ranks");
    return;
  }
  for (auto [Started, Key] :
       {std::pair{A.Launcher.known() ? &A.Workers : &S.TasksPerNode,
                  TrainerDevices},
        {A.Launcher.known() ? &A.Nodes : &S.Nodes, TrainerNodes}})
    if (const Count &Wanted = R.Extras[Key];
        C.needs(Lack::Understanding, *Started, Wanted) && **Started != *Wanted)
      C.error(formatted("{} is {}, but the launch has {}", Wanted.From.Name,
                        Wanted,
                        Key.Name == TrainerNodes.Name
                            ? counted(**Started, "node")
                            : counted(**Started, "rank") + " on each node"),
              {*Started, Wanted});
}

static bool writeLayout(LayoutWriter &W) {
  if (!W.To.SequenceParallel)
    W.toggle("model.ub_tp_comm_overlap", false);
  if (!W.keeps({&Tuning::Zero}) || !megatron_core::writeLayout(W, Spellings))
    return false;
  // Hydra's ++ sets a key whether or not the program's config has it.
  for (Assignment &A : W.Changes)
    A.Override = formatted("++{}={}", A.Path, A.Value.Text);
  return true;
}

static constexpr SourceLayout Source{
    .Folders = "NeMo nemo src third_party/NeMo 3rdparty/NeMo",
    .VersionFile = "nemo/package_info.py",
    .Rules =
        "nemo/collections/nlp/models/language_modeling/megatron_base_model.py "
        "nemo/collections/nlp/models/language_modeling/megatron_gpt_model.py",
    .OnlyCastsDoubt = true};

static constexpr Format Formats[] = {Format::Yaml};
static constexpr StringLiteral SignatureKeys[] = {
    "trainer tensor_model_parallel_size global_batch_size"};
static constexpr Check OwnChecks[] = {{Rule::ProcessCount, checkTasks}};

const Framework nemo::Descriptor{
    .Name = "nemo",
    .Keys = keys,
    .Source = &Source,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .SeverityOf = hydra::severityOf,
    .Bind = bind,
    .Prepare = prepare,
    .Lower = lower,
    .Engines = megatron_core::Engines,
    .WriteLayout = writeLayout,
    .HasPlaceholderSize = true,
    .OwnChecks = OwnChecks,
};
