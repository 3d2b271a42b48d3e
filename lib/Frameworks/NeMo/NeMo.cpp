//===- NeMo.cpp - NeMo's settings and rules -------------------------------===//

#include "Frameworks/NeMo/NeMo.h"

#include "Analysis/Remedy.h"
#include "Frameworks/Common.h"
#include "Frameworks/LayoutWriter.h"
#include "Frameworks/Models.h"
#include "Frameworks/SharedRules.h"
#include "Frameworks/State.h"

#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::coerced;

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
     "kv_channels", Size},
    {"model", "virtual_pipeline_model_parallel_size num_moe_experts moe_router_topk", Natural},
    {"model", "sequence_parallel use_tp_pp_dp_mapping fsdp "
     "share_embeddings_and_output_weights", Switch},
    {"model", "rampup_batch_size resume_from_checkpoint activation bias normalization "
     "position_embedding_type override_vocab_size make_vocab_size_divisible_by fp8 "
     "ub_tp_comm_overlap activations_checkpoint_granularity activations_checkpoint_method "
     "activations_checkpoint_num_layers hybrid_override_pattern"},
    {"model.optim", "name grad_sync_dtype overlap_grad_sync"},
};
// clang-format on

static const Schema &keys() {
  static const Schema All({.Name = "nemo",
                           .IsExtended = [](const Node &) { return true; },
                           .TestsAsWritten = everySection},
                          {Keys});
  return All;
}

static bool recognizes(const Node &Root) {
  return Root.hasAny("trainer.devices trainer.num_nodes") &&
         Root.find("model.tensor_model_parallel_size") &&
         Root.hasAny("model.micro_batch_size model.global_batch_size");
}

/// `--config-path FOLDER --config-name NAME section.key=value`
static std::optional<Binding> bind(const Invocation &Call) {
  CommandLine Line(Call);
  Binding Bound{Line.valueOf("--config-name -cn"), {}, Line.Unseen};
  nemo::addOverrides(Call, keys(), Bound);
  if (Bound.Config) {
    std::optional<Argument> Folder = Line.valueOf("--config-path -cp");
    std::string &Path = Bound.Config->Text;
    Path = formatted("{}/{}{}", Folder ? Folder->Text : "conf", Path,
                     formatOf(Path) ? "" : ".yaml");
    // Hydra starts from the program's folder.
    if (StringRef Home = llvm::sys::path::parent_path(Call.Path);
        !Home.empty() && !Path.starts_with("/"))
      Path = formatted("{}/{}", Home, Path);
    if (const Node *Root = Call.Peek(Path); Root && recognizes(*Root)) {
      nemo::reportAbsentKeys(*Root, Bound);
      return Bound;
    }
  }
  if (llvm::none_of(Bound.Overrides, [](const CommandLineFlag &F) {
        return F.Name == "model.tensor_model_parallel_size";
      }))
    return std::nullopt;
  Bound.Config.reset();
  Bound.Unseen.Anything = "the program's own config is not here";
  return Bound;
}

static void prepare(Preparation &P) {
  if (const Node *Parts = P.Doc.root()->find("defaults"))
    for (const Node *Part : Parts->Items)
      if (Part->Text != "_self_" &&
          (Part->Entries.empty() ||
           !Part->Entries[0].Key.starts_with("optional")))
        P.Unseen.Anything = "Hydra adds the files in `defaults`";
  nemo::interpolate(P.Doc, keys());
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

static void lowerMesh(Settings &S, Job &J) {
  J.degree(Axis::Tp) = S.count("model.tensor_model_parallel_size").orDefault(1);
  J.degree(Axis::Pp) =
      S.count("model.pipeline_model_parallel_size").orDefault(1);
  J.degree(Axis::Cp) = S.count("model.context_parallel_size").orDefault(1);
  J.degree(Axis::Ep) = S.count("model.expert_model_parallel_size").orDefault(1);
  J.Mesh.Order =
      Value<Axes>::fixed(S.flag("model.use_tp_pp_dp_mapping").is(true)
                             ? Axes{Axis::Dp, Axis::Pp, Axis::Cp, Axis::Tp}
                             : Axes{Axis::Pp, Axis::Dp, Axis::Cp, Axis::Tp});
  // As in the releases of Megatron Core that these configs run on.
  J.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
  J.Mesh.ExpertsRecut = {Axis::Dp, Axis::Cp};
  J.Mesh.SequenceParallel = S.flag("model.sequence_parallel").orDefault(false);
  bool ShardsState =
      StringRef(toText(S.word("model.optim.name"))).contains("distributed");
  J.Mesh.Zero = Count::fixed(S.flag("model.fsdp").is(true) ? 3 : ShardsState);
  J.Pipeline = {
      Value<Schedule>::fixed(Schedule::OneFOneB),
      S.count("model.virtual_pipeline_model_parallel_size")
          .orDefault(1)
          .map([](int64_t Stages) { return std::max<int64_t>(Stages, 1); })};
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

static void lowerMemory(const Settings &S, Job &J) {
  Training &T = J.Training;
  T.Precision = S.word("trainer.precision").map([](StringRef Name) {
    return std::string(Name.starts_with("bf16") ? "bf16"
                       : Name.starts_with("16") ? "fp16"
                                                : "fp32");
  });
  T.GradientPrecision = S.word("model.optim.grad_sync_dtype").orDefault("fp32");
  T.Optimizer = S.word("model.optim.name").map([](StringRef Name) {
    return Name == "mcore_distributed_optim" ? "adam" : Name.str();
  });
  T.Recompute =
      S.word("model.activations_checkpoint_granularity").orDefault("none");
  if (Count Layers = S.size("model.activations_checkpoint_num_layers");
      Layers.known() &&
      S.word("model.activations_checkpoint_method").is("block"))
    T.RecomputedLayers = Layers;
  lowerState(WeightStorage::MasterCopy, J);
  // Apex's optimizer keeps only the bits that a bf16 weight lacks.
  if (T.Optimizer.is("distributed_fused_adam") && T.Precision.is("bf16"))
    J.Memory.Optimizer.Contents = 10;
  if (const Node *Model = S.root().find("model"))
    lowerSavings(*Model, J.Memory);
  if (Flag Fp8 = S.isOn("model.fp8"); Fp8.is(true))
    computeInFp8(Fp8.From, J);
  if (const Node *Length = S.root().find("model.data.seq_length");
      Length && Length->is(Node::Integer) &&
      J.Batch.Sequence.exceeds(Length->Whole))
    J.Memory.KeepsActivations =
        Flag::assumed(true, "that samples are longer than data.seq_length");

  J.Mesh.Overlapped = overlapsOf(S, "model.optim.overlap_grad_sync",
                                 "model.ub_tp_comm_overlap");
}

static Job lower(Settings &S, ConfigFiles &) {
  Job J = jobWithStockLoop();
  J.Cluster.Nodes = J.Extras.Counts["nodes"] =
      S.count("trainer.num_nodes").orDefault(1);
  J.Cluster.GpusPerNode = J.Extras.Counts["devices"] = lowerDevices(S);
  if (!J.Cluster.Nodes.known())
    J.Cluster.Nodes = {};
  lowerMesh(S, J);

  J.Batch.Global = S.count("model.global_batch_size");
  J.Batch.Micro = S.count("model.micro_batch_size");
  J.Batch.Accumulation = Count::fixed(1);
  J.Batch.Sequence = S.count("model.encoder_seq_length");
  J.Model = {.Layers = S.count("model.num_layers"),
             .Hidden = S.count("model.hidden_size"),
             .Heads = S.count("model.num_attention_heads"),
             .KvHeads = S.count("model.num_query_groups"),
             .Ffn = S.count("model.ffn_hidden_size"),
             .Tied = S.flag("model.share_embeddings_and_output_weights"),
             .Experts = S.count("model.num_moe_experts"),
             .TopK = S.size("model.moe_router_topk")};
  // A fine-tuning config leaves the shape to the checkpoint.
  if (J.Model.Layers.known())
    J.Model.Experts = J.Model.Experts.orDefault(0);
  lowerBlocks(S, J.Model);
  lowerMemory(S, J);
  J.Extras.Flags["has_even_stages"] = Flag::fixed(llvm::none_of(
      S.root().find("model") ? ArrayRef(S.root().find("model")->Entries)
                             : ArrayRef<Entry>(),
      [](const Entry &E) {
        StringRef Key = E.Key;
        return E.Value->Whole != 0 && (Key.starts_with("account_for") ||
                                       Key.ends_with("pipeline_stage") ||
                                       Key == "standalone_embedding_stage");
      }));

  J.Gradients.MaxNorm = S.number("trainer.gradient_clip_val");
  J.Gradients.Clipped = clipsAt(J.Gradients.MaxNorm).orDefault(false);
  J.Loss = {Flag::fixed(false), Flag::fixed(true)};
  J.Checkpoint.Resume = S.word("model.resume_from_checkpoint");
  return J;
}

static std::vector<Divisibility> constraints(const Job &J) {
  std::vector<Divisibility> Constraints = attentionConstraints(J);
  Constraints.push_back(expertConstraint(J));
  Constraints.push_back(
      {Rule::LayersDivisibility,
       &J.Model.Layers,
       "layer",
       {Axis::Pp},
       J.uses(Axis::Pp) ? J.Pipeline.VirtualStages.Contents.value_or(1) : 1,
       J.Extras.flag("has_even_stages")});
  if (J.uses(Axis::Cp))
    Constraints.push_back(sequenceConstraint(J, {Axis::Cp}, 2));
  return Constraints;
}

// Under Slurm, Lightning starts no process: each task must be one rank.
static void checkTasks(Checker &C) {
  const Job &J = C.job();
  const Step &S = J.Launch.Step;
  const Agent &A = J.Launch.Agent;
  if (!A.Launcher.known() && !S.Launcher.is("srun")) {
    if (J.Launch.AllocatedNodes.known() && J.Cluster.WorldSize.exceeds(1))
      C.skip("under Slurm, Lightning expects srun to start the ranks");
    return;
  }
  for (auto [Started, Key] :
       {std::pair{A.Launcher.known() ? &A.Workers : &S.TasksPerNode, "devices"},
        {A.Launcher.known() ? &A.Nodes : &S.Nodes, "nodes"}})
    if (const Count &Wanted = J.Extras.count(Key);
        C.needs(*Started, Wanted) && **Started != *Wanted)
      C.error(formatted("{} is {}, but the launch has {}", Wanted.From.Name,
                        Wanted,
                        Key == StringRef("nodes")
                            ? counted(**Started, "node")
                            : counted(**Started, "rank") + " on each node"),
              {*Started, Wanted});
}

// Megatron Core's transformer/moe/moe_layer.py, at the first step.
static void checkExperts(Checker &C) {
  const Job &J = C.job();
  if (J.Model.Experts.exceeds(1) && J.uses(Axis::Tp) &&
      J.Mesh.SequenceParallel.is(false))
    C.error("experts with tensor parallelism need sequence_parallel",
            {J.Mesh.SequenceParallel, J.degree(Axis::Tp), J.Model.Experts});
}

static bool writeLayout(LayoutWriter &R) {
  const Tuning &To = R.To;
  if (!R.keeps({&Tuning::Zero}) ||
      *R.J.Model.Layers % (To.Pp * To.VirtualStages) != 0)
    return R.From == To;
  R.set("model.tensor_model_parallel_size", To.Tp, 1);
  R.set("model.pipeline_model_parallel_size", To.Pp, 1);
  R.set("model.context_parallel_size", To.Cp, 1);
  R.set("model.expert_model_parallel_size", To.Ep, 1);
  if (To.VirtualStages > 1)
    R.set("model.virtual_pipeline_model_parallel_size", To.VirtualStages);
  else
    R.remove("model.virtual_pipeline_model_parallel_size");
  R.toggle("model.sequence_parallel", To.SequenceParallel);
  if (!To.SequenceParallel)
    R.toggle("model.ub_tp_comm_overlap", false);
  R.set("model.micro_batch_size", To.Micro);
  R.set("model.global_batch_size", R.globalBatch());
  if (R.changesRecompute())
    R.recompute("model.activations_checkpoint_granularity",
                "model.activations_checkpoint_method",
                "model.activations_checkpoint_num_layers");
  return true;
}

static constexpr Format Formats[] = {Format::Yaml};
static constexpr StringLiteral SignatureKeys[] = {
    "trainer tensor_model_parallel_size global_batch_size"};
static constexpr Check OwnChecks[] = {
    {Rule::ProcessCount, checkTasks},
    {Rule::IncompatibleFeatures, checkExperts}};

/// OmegaConf refuses a repeated key.
static std::optional<Consequence> severityOf(Deviation::Kind What,
                                             const Document &Doc) {
  return What == Deviation::DuplicateKey
             ? Consequence{Severity::Error, "Hydra refuses a repeated key"}
             : severityInPython(What, Doc);
}

const Framework nemo::Descriptor{
    .Name = "nemo",
    .Keys = keys,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .SeverityOf = severityOf,
    .Bind = bind,
    .Prepare = prepare,
    .Lower = lower,
    .Constraints = constraints,
    .Microbatches = interleavedLimits,
    .WriteLayout = writeLayout,
    .OwnChecks = OwnChecks,
};
