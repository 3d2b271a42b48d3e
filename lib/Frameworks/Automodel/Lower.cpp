//===- Lower.cpp - Lowers Automodel's configs to IR -----------------------===//

#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Engines/TorchPipeline.h"
#include "Frameworks/Automodel/Automodel.h"

using namespace meshc;
using namespace meshc::automodel;

static Count degreeAt(const Settings &S, StringRef Section, StringRef Name) {
  Count Given = S.count(joinPath(Section, Name));
  return Given.known() && *Given < 1 ? Given.cleared() : Given;
}

// components/distributed/mesh_utils.py
static void lowerMesh(Settings &S, StringRef Section, Role &R) {
  for (Axis A : {Axis::Pp, Axis::DpReplicate, Axis::Cp, Axis::Tp, Axis::Ep})
    R.degree(A) = degreeAt(S, Section, formatted("{}_size", A)).orDefault(1);
  const Count &Replicas = R.degree(Axis::DpReplicate);
  Count Dp = degreeAt(S, Section, "dp_size");
  if (Dp.known() && Replicas.known() && *Dp % *Replicas != 0)
    S.report(Rule::WorldSize, Severity::Error, Replicas.From,
             formatted("{} replicas do not divide dp_size = {}", Replicas, Dp),
             {Dp.From});
  R.degree(Axis::DpShard) =
      Dp.unset() || Replicas.is(1)
          ? Dp
          : quotientOf(Dp, Replicas, "dp_size / dp_replicate_size");

  Mesh &M = R.Mesh;
  M.ExpertsRecut = {Axis::DpReplicate, Axis::DpShard, Axis::Cp, Axis::Tp};
  M.ExpertOrder = {Axis::Edp, Axis::Ep};
  M.Order = Value<Axes>::fixed(
      {Axis::Pp, Axis::DpReplicate, Axis::DpShard, Axis::Cp, Axis::Tp});
  if (S.flag("separate_meshes").is(true))
    M.Order = M.Order.unknown("the teacher has ranks of its own");
  M.SequenceParallel = S.flag("distributed.sequence_parallel").orDefault(false);
  M.Overlapped = Value<Axes>::fixed({Axis::Dp});

  Word Strategy = R.Extras.at(key::Strategy) =
      S.word("distributed.strategy").orDefault("fsdp2");
  bool IsDdp = Strategy.is("ddp") || S.root().find("ddp") ||
               toText(S.word("distributed._target_")).ends_with("DDPManager");
  M.Zero = Count::fixed(IsDdp ? 0 : 3);
}

// components/distributed/pipelining/functional.py: calculate_virtual_stages
Count automodel::stageCount(const Role &R) {
  const Count &Layers = R.Model.Layers, &Pp = R.degree(Axis::Pp),
              &Each = R.Extras[key::LayersPerStage];
  const Word &Rounding = R.Extras[key::Rounding];
  if (Count All = productOf({Layers, Each, Pp}, ""); !All.known())
    return All;
  if (!Rounding.known() && !Rounding.unset())
    return Count::unknown(Rounding.From.Reason);
  auto Stages = int64_t(llvm::divideCeil(*Layers, *Each));
  if (Rounding.known())
    Stages = (Stages + (Rounding.is("up") ? *Pp - 1 : 0)) / *Pp * *Pp;
  return Count::derived(Stages, "layers / layers_per_stage",
                        {Each, Layers, Pp});
}

static void lowerPipeline(Settings &S, Role &R) {
  StringRef Section =
      !S.root().find("distributed.pipeline") && S.root().find("autopipeline")
          ? "autopipeline"
          : "distributed.pipeline";
  auto Path = [&](StringRef Name) { return joinPath(Section, Name); };
  const Count &Pp = R.degree(Axis::Pp);
  // recipes/_dist_utils.py: parse_distributed_section
  if (Flag Refuses = S.release().since({0, 5});
      *Refuses && Pp.exceeds(1) && S.node(Section).unset())
    S.report(Rule::IncompatibleFeatures, Severity::Error, Pp.From,
             "pp above 1 needs a distributed.pipeline table", {Refuses.From});

  R.Batch.Local = R.Batch.Micro;
  R.Batch.Micro = S.count(Path("pp_microbatch_size")).orDefault(1);
  R.Batch.Microbatches = {};
  Word Name = S.word(Path(key::Schedule.Name)).orDefault("1f1b");
  const PipelineSchedule *Known = findSchedule(Name);
  if (!Known || S.root().hasAny(Path("pp_schedule_csv") + " " +
                                Path("module_fqns_per_model_part"))) {
    constexpr const char *Reason = "meshc does not know the pipeline's stages";
    R.Pipeline.Kind = Value<Schedule>::unknown(Reason);
    R.Pipeline.VirtualStages = Count::unknown(Reason);
    return;
  }
  R.Extras.at(key::Schedule) = Name;
  R.Extras.at(key::Rounding) = S.word(Path(key::Rounding.Name));
  R.Extras.at(key::LayersPerStage) = S.count(Path(key::LayersPerStage.Name));
  R.Pipeline.Kind = {Known->Kind, Name.From};
  R.Pipeline.SparesGoFirst = Flag::fixed(true);
  Count Stages = stageCount(R);
  R.Pipeline.VirtualStages =
      R.Extras[key::LayersPerStage].unset() || Known->MaxStages == 1
          ? Count::derived(Known->MinStages, "the schedule", {Name})
      : Stages.is(0) ? Count::unknown("no stage is left")
                     : quotientOf(Stages, Pp, "stages / pp");
}

/// Whether \p Table, or one in it, gives the model a size of its own.
static bool reshapes(const Node &Table, unsigned Depth = 2) {
  return llvm::any_of(Table.Entries, [&](const Entry &E) {
    return (Depth > 0 && reshapes(*E.Value, Depth - 1)) ||
           llvm::any_of(allDimensions(), [&](const Dimension &D) {
             return isOneOf(E.Key, D.HuggingFaceKeys);
           });
  });
}

static void lowerModel(const Settings &S, ConfigFiles &Files, Model &M) {
  Word Name = modelNameAt(S, "model.pretrained_model_name_or_path");
  if (const Node *Inner =
          S.root().find("model.config.pretrained_model_name_or_path");
      Name.unset() && Inner && Inner->is(Node::String))
    Name = {Inner->Text, atValue(*Inner)};
  if (const Node *Table = S.root().find("model"); Table && reshapes(*Table))
    giveUpOnShape("the config changes the model's shape", M);
  else
    lookUpModel(Name, Files, M);
}

static void lowerMemory(const Settings &S, StringRef Section, Role &R) {
  Training &T = R.Training;
  Memory &M = R.Memory;
  T.Precision = Word::fixed("bf16");
  // Other optimizers may keep a 32-bit copy of the weights, or less.
  T.Optimizer = S.word("optimizer._target_").map([](StringRef Class) {
    return isOneOf(Class, "torch.optim.Adam torch.optim.AdamW")
               ? lastPart(Class).str()
               : Class.str();
  });
  T.Recompute = S.node(joinPath(Section, "activation_checkpointing"))
                    .map([](const Node *N) {
                      std::string Mode = StringRef(N->Text).lower();
                      return Mode == "selective" ? Recompute::Selective
                             : isOneOf(Mode, "true on full enabled yes")
                                 ? Recompute::Full
                                 : Recompute::None;
                    })
                    .orDefault(Recompute::None);
  lowerState(toText(S.word("model.torch_dtype")).ends_with("float32")
                 ? WeightStorage::Cast
                 : WeightStorage::Plain,
             R);
  if (!T.Optimizer.is("Adam") && !T.Optimizer.is("AdamW"))
    M.Optimizer = Value<double>::unknown(
        T.Optimizer.known()
            ? formatted("meshc does not know the state of {}", T.Optimizer)
            : "the config names no optimizer");
  M.FusesLoss = Flag::fixed(
      !toText(S.word("loss_fn._target_")).ends_with("MaskedCrossEntropy"));
  lowerSavings(S.root(), M);
  if (S.root().find("teacher_model"))
    M.Undescribed = Word::fixed("the teacher");
  if (T.Recompute.is(Recompute::Selective))
    M.KeepsActivations =
        Flag::assumed(true, "that selective recomputation saves little");
  R.Batch.Sequence = S.size("packed_sequence.packed_sequence_size");
  if (R.Batch.Sequence.known()) {
    R.Extras.at(key::Packs) = Flag::fixed(true);
    return;
  }
  R.Batch.Sequence = S.size("dataset.seq_length");
  assumeLongestSamples(M);
}

// components/launcher/: skypilot, and slurm until 0.3
static void lowerCluster(const Settings &S, Cluster &On) {
  if (S.root().find("slurm")) {
    On.Nodes = S.count("slurm.nodes").orDefault(1);
    On.GpusPerNode = S.count("slurm.ntasks_per_node").orDefault(8);
  } else if (S.root().find("skypilot")) {
    On.Nodes = S.count("skypilot.num_nodes").orDefault(1);
    On.GpusPerNode = S.count("skypilot.gpus_per_node");
    Word Gpus = S.word("skypilot.accelerators");
    if (int64_t Number = 0;
        On.GpusPerNode.unset() && Gpus.known() &&
        !StringRef(*Gpus).split(':').second.getAsInteger(10, Number) &&
        Number > 0)
      On.GpusPerNode = {Number, Gpus.From};
  }
  if (On.GpusPerNode.exceeds(MaxDomainSize))
    On.GpusPerNode = {};
}

Job automodel::lower(Settings &S, ConfigFiles &Files) {
  Role R = roleWithStockLoop();
  StringRef Section = S.root().find("fsdp") ? "fsdp" : "distributed";
  lowerCluster(S, R.Cluster);
  lowerMesh(S, Section, R);
  lowerModel(S, Files, R.Model);
  // components/training/step_scheduler.py
  R.Batch.Global = S.count("step_scheduler.global_batch_size").orDefault(32);
  R.Batch.Micro = S.count("step_scheduler.local_batch_size").orDefault(1);
  R.Batch.Microbatches = Count::fixed(1);
  if (!R.omits(Axis::Pp))
    lowerPipeline(S, R);
  // The recipes for speculative decoding.
  if (S.root().find("recipe_args")) {
    constexpr const char *Reason =
        "the recipe has a mesh and a batch of its own";
    R.Mesh.Order = Value<Axes>::unknown(Reason);
    R.Batch.Global = R.Batch.Micro = Count::unknown(Reason);
  }
  lowerMemory(S, Section, R);
  R.Gradients.MaxNorm = S.number("clip_grad_norm.max_norm").orDefault(1.0);
  R.Gradients.Clipped = clipsAt(R.Gradients.MaxNorm);
  return Job::of(std::move(R));
}
