//===- Lower.cpp - Lowers a torchtitan config to IR -----------------------===//

#include "Engines/ModelState.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Torchtitan/Torchtitan.h"

using namespace meshc;
using namespace meshc::torchtitan;

/// A data degree, in which -1 asks for whatever the other axes leave.
static Count lowerFillingDegree(Settings &S, StringRef Path) {
  Count Degree = S.count(Path);
  if (Degree.is(0))
    return S.reject<int64_t>(
        Degree.From,
        formatted("{} must be -1 or at least 1, not 0", Degree.From.Name));
  return Degree.is(-1) ? Degree.cleared() : Degree;
}

// distributed/parallel_dims.py
static void lowerMesh(Settings &S, Role &R) {
  auto Degree = [&](StringRef Name) {
    return S.count(formatted("parallelism.{}_degree", Name)).orDefault(1);
  };
  R.degree(Axis::Pp) = Degree("pipeline_parallel");
  R.degree(Axis::Cp) = Degree("context_parallel");
  R.degree(Axis::Tp) = Degree("tensor_parallel");
  R.degree(Axis::Ep) = Degree("expert_parallel");
  // Experts followed tp until they got a degree of their own.
  R.degree(Axis::Etp) = *S.release().since({2025, 8, 13})
                            ? Degree("expert_tensor_parallel")
                            : productOf({R.degree(Axis::Tp)}, "tp");
  R.degree(Axis::DpReplicate) = Degree("data_parallel_replicate");
  R.degree(Axis::DpShard) =
      lowerFillingDegree(S, "parallelism.data_parallel_shard_degree");
  // One degree and a type once stood for both.
  if (S.word("training.data_parallel_type").is("ddp"))
    R.degree(Axis::DpReplicate) =
        std::exchange(R.degree(Axis::DpShard), Count::fixed(1));

  R.Mesh.Order = Value<Axes>::fixed(
      {Axis::Pp, Axis::DpReplicate, Axis::DpShard, Axis::Cp, Axis::Tp});
  R.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep, Axis::Etp};
  R.Mesh.ExpertsRecut = {Axis::DpShard, Axis::Cp, Axis::Tp};
  R.Mesh.Zero =
      Count::fixed(R.omits(Axis::DpShard) && R.omits(Axis::Cp) ? 0 : 3);
  R.Mesh.SequenceParallel = Flag::fixed(true);

  R.Pipeline.EmbeddingLayers =
      S.count("parallelism.pipeline_parallel_first_stage_less_layers")
          .orDefault(1);
  R.Pipeline.HeadLayers =
      S.count("parallelism.pipeline_parallel_last_stage_less_layers")
          .orDefault(1);
  R.Pipeline.SparesGoFirst = Flag::fixed(true);
}

// models/*/infra/parallelize.py, distributed/activation_checkpoint.py
static void lowerMemory(const Settings &S, Role &R) {
  Training &T = R.Training;
  T.Optimizer = S.word("optimizer.name").orDefault("AdamW");
  lowerState(S.word("training.dtype").is("bfloat16") ? WeightStorage::Plain
                                                     : WeightStorage::Cast,
             R);
  // "op" keeps the result of every other matrix product.
  if (Word Option =
          S.word("activation_checkpoint.selective_ac_option").orDefault("2");
      Option.known()) {
    int Period = 2;
    T.SelectiveShare = {!StringRef(*Option).getAsInteger(10, Period) &&
                                Period < 1
                            ? 1
                            : 1.0 / Period,
                        Option.From};
  }

  Memory &M = R.Memory;
  if (!S.isOn("training.enable_cpu_offload").is(false))
    M.Weights = M.Gradients = M.Optimizer =
        Value<double>::unknown("enable_cpu_offload may move state off the GPU");
  M.FusesLoss = Flag::fixed(false);
  if (T.Recompute.is(Recompute::Selective))
    M.KeepsActivations = Flag::assumed(
        true,
        "that selective recomputation saves no more than whole layers would");
  else if (R.isOn(key::CompilesModel))
    M.KeepsActivations =
        Flag::assumed(true, "that compilation saves no memory");
  // Without compilation, a gate keeps up to a third more. Whether the norms are
  // fused depends on PyTorch's release, so this is headroom, and no sure size.
  if (!R.isOn(key::CompilesModel))
    M.Slack = Value<double>::fixed(0.6);
  M.KeepsGathered = Flag::fixed(
      !S.word("parallelism.fsdp_reshard_after_forward").is("always"));
  R.Mesh.Overlapped = Value<Axes>::fixed(
      R.isOn(key::AsyncTp) ? Axes{Axis::Dp, Axis::Tp} : Axes{Axis::Dp});
}

// train.py, distributed/pipeline_parallel.py
void torchtitan::lowerBatch(Settings &S, Role &R, int64_t Samples,
                            int64_t Sequence) {
  Batch &B = R.Batch;
  B.Sequence = S.count("training.seq_len").orDefault(Sequence);
  B.Local = S.count("training.local_batch_size").orDefault(Samples);
  B.Global = S.count("training.global_batch_size");
  if (B.Global.is(0))
    B.Global = S.reject<int64_t>(
        B.Global.From,
        "global_batch_size must be positive, or -1 for no accumulation, not 0");
  if (B.Global.known() && *B.Global < 0)
    B.Global = B.Global.cleared();
  if (B.Global.unset())
    B.Accumulation = Count::fixed(1);

  if (R.omits(Axis::Pp)) {
    B.Microbatches = Count::fixed(1);
  } else if (*R.Engine.since({2025, 4, 9}) ||
             !S.count("parallelism.pipeline_parallel_microbatch_size")
                  .unset()) {
    B.Micro =
        S.count("parallelism.pipeline_parallel_microbatch_size").orDefault(1);
  } else {
    B.Microbatches = S.count("parallelism.pipeline_parallel_microbatches");
    B.Microbatches.infer(productOf({R.degree(Axis::Pp)}, "pp"));
  }
}

static void lowerModel(Settings &S, Role &R) {
  Word Name = S.word("model.name").orDefault("llama3");
  Word Chosen = S.word("model.flavor").orDefault("debugmodel");
  // The fault-tolerant trainer builds the same models.
  R.Model.Family = Name.map([](StringRef Text) {
    return Text == "llama3_ft" ? "llama3" : Text.str();
  });
  std::string Label = formatted("{} {}", Name, Chosen);

  std::vector<StringRef> Names;
  for (const Flavor *F : flavorsOf(toText(R.Model.Family))) {
    Names.push_back(F->Name);
    // Published models keep their shapes; the toy ones change now and then,
    // so the newest shape is likely even where the version is a guess.
    Flag SameShape = F->Name.starts_with("debug")
                         ? S.release().since(LastTomlRelease)
                         : Flag::fixed(true);
    if (S.release().Source && F->Name.starts_with("debug") && *SameShape)
      SameShape = Flag::assumed(
          true, formatted("that the repository's {} is upstream's", Label));
    SameShape.From.IsGuess = false;
    if (!Chosen.is(F->Name.str()) || !*SameShape)
      continue;
    applyShape(F->Preset.empty() ? F->Own : *findPreset(F->Preset), Label,
               {Chosen, SameShape}, R.Model);
    R.Extras.at(key::Attention) =
        Word::derived(F->Attention.str(), Label, {Chosen});
    return;
  }

  giveUpOnShape(formatted("meshc does not know the shape of {}", Label),
                R.Model);
  // Adding a flavour is the usual way to train a model of one's own.
  if (S.release().Source)
    return;
  if (Chosen.known() && !Names.empty() && S.release().isPinned() &&
      S.release().Newest == LastTomlRelease &&
      !S.word("experimental.custom_import").known())
    S.report(Rule::InvalidValue, Severity::Error, Chosen.From,
             formatted("torchtitan {} has no flavor \"{}\" of {}",
                       S.release().Label, Chosen, Name),
             {Name.From})
        .Help = "its flavors are " + listing(Names);
  else if (std::optional<StringRef> Near = nearMiss(toText(Chosen), Names);
           Near && Near->equals_insensitive(toText(Chosen)) &&
           !Chosen.is(Near->str()))
    S.report(Rule::InvalidValue, Severity::Warning, Chosen.From,
             formatted("torchtitan spells this flavor \"{}\"", *Near));
}

static Word lowerScheduleName(Settings &S) {
  Word Name =
      S.word("parallelism.pipeline_parallel_schedule").orDefault("1F1B");
  Word File = S.word("parallelism.pipeline_parallel_schedule_csv");
  if (File.known() && !File->empty())
    return Word::unknown("the schedule is read from a CSV file");
  if (!Name.known() || findSchedule(Name))
    return Name;

  // torchtitan had names of its own for the schedules before it took PyTorch's.
  Flag UsesTorchNames = S.release().since({2024, 11, 1});
  if (*UsesTorchNames) {
    std::vector<StringRef> Names;
    for (const PipelineSchedule &Known : allSchedules())
      Names.push_back(Known.Name);
    S.report(Rule::InvalidValue, Severity::Error, Name.From,
             formatted("PyTorch has no pipeline schedule \"{}\"", Name),
             {UsesTorchNames.From})
        .Help = "the schedules are " + listing(Names);
  }
  return Word::unknown(formatted("meshc does not know the schedule {}", Name));
}

// distributed/pipeline_parallel.py: pipeline_llm
static void lowerPipeline(Settings &S, Role &R) {
  Word Name = R.Extras.at(key::Schedule) = lowerScheduleName(S);
  R.Extras.at(key::LayersPerStage) =
      S.count("parallelism.pipeline_parallel_layers_per_stage");
  auto IsGiven = [&](StringRef Path) {
    Value<const Node *> Parts = S.node(Path);
    return Parts.known() &&
           !((*Parts)->Items.empty() && (*Parts)->Text.empty());
  };
  StringRef PartsKey =
      *R.Engine.since(Release04)
          ? "parallelism.pipeline_parallel_module_fqns_per_model_part"
          : "parallelism.module_fqns_per_model_part";
  bool SplitByHand = IsGiven(PartsKey) ||
                     IsGiven("parallelism.pipeline_parallel_split_points");
  R.Extras.at(key::SplitByHand) = Flag::fixed(SplitByHand);
  if (Value<const Node *> Parts = S.node(PartsKey);
      Parts.known() && !(*Parts)->Items.empty())
    R.Extras.at(key::Parts) = Parts.map([](const Node *List) {
      return static_cast<int64_t>(List->Items.size());
    });

  if (SplitByHand)
    R.Pipeline.StageLayers =
        R.Pipeline.StageLayers.unknown("the model is split by hand");
  const PipelineSchedule *Known = findSchedule(Name);
  if (!Known) {
    R.Pipeline.Kind = Value<Schedule>::unknown(Name.From.Reason);
    R.Pipeline.VirtualStages = Count::unknown(Name.From.Reason);
    return;
  }
  R.Pipeline.Kind = {Known->Kind, Name.From};
  Count &Stages = R.Pipeline.VirtualStages;
  if (Known->MinStages == Known->MaxStages ||
      (!SplitByHand && R.Extras.at(key::LayersPerStage).unset()))
    Stages = Count::derived(Known->MinStages, "the schedule", {Name});
  else if (SplitByHand)
    Stages = Count::unknown("the model is split by hand");
  else
    Stages = quotientOf(stagesFromLayers(R), R.degree(Axis::Pp), "stages / pp");
}

/// What only the releases that read TOML have.
static void lowerToml(Settings &S, Role &R) {
  lowerBatch(S, R);
  lowerModel(S, R);
  R.Extras.at(key::Dtype) = S.word("training.dtype").orDefault("float32");
  R.Extras.at(key::RecomputeMode) =
      S.word("activation_checkpoint.mode").orDefault("selective");
  R.Loss.WeightsTokens = S.release().since({2026, 1, 26});
  R.Extras.at(key::AsyncTp) =
      S.flag("parallelism.enable_async_tensor_parallel").orDefault(false);
  R.Extras.at(key::OverlapsExperts) =
      S.flag("parallelism.pipeline_parallel_expert_parallel_overlap")
          .orDefault(true);
  Flag &Compiles = R.Extras.at(key::CompilesModel) =
      S.flag("compile.enable").orDefault(false);
  Value<const Node *> Parts = S.node("compile.components");
  if (Compiles.is(true) && Parts.known())
    Compiles = Parts.map(
        [](const Node *List) { return List->Loc.text().contains("model"); });
}

Count torchtitan::weightedLayers(const Role &R) {
  const Count &First = R.Pipeline.EmbeddingLayers,
              &Last = R.Pipeline.HeadLayers;
  for (const Count *Term : {&R.Model.Layers, &First, &Last})
    if (!Term->known())
      return Count::unknown(Term->From.Reason);
  return Count::derived(*R.Model.Layers + *First + *Last,
                        "layers + embedding + head",
                        {R.Model.Layers, First, Last});
}

Count torchtitan::stagesFromLayers(const Role &R) {
  Count Layers = weightedLayers(R), PerStage = R.Extras[key::LayersPerStage];
  if (!Layers.known() || !PerStage.known())
    return Count::unknown((Layers.known() ? PerStage : Layers).From.Reason);
  return Count::derived(int64_t(llvm::divideCeil(*Layers, *PerStage)),
                        "layers / layers per stage", {PerStage, Layers});
}

// components/checkpoint.py: load, which resumes whenever it finds a step.
// 0.4.0 calls the section `checkpointer`, and has no switch in it.
static Checkpoint lowerCheckpoint(const Settings &S, StringRef DumpKey) {
  Value<const Node *> Table = S.node("checkpointer");
  auto Key = [&](StringRef Name) {
    return joinPath(Table.known() ? "checkpointer" : "checkpoint", Name);
  };
  Checkpoint C{.StepPrefix = Word::fixed("step-"),
               .Writes = Value<CheckpointFormat>::fixed(CheckpointFormat::Dcp)};
  Value<const Node *> Excluded = S.node(Key("exclude_from_loading"));
  auto Loads = [&](StringRef Part) {
    return Excluded
        .map([&](const Node *List) {
          return !StringRef(List->Text).contains(Part) &&
                 llvm::none_of(List->Items,
                               [&](const Node *N) { return N->Text == Part; });
        })
        .orDefault(true);
  };
  C.LoadsOptimizer = Loads("optimizer");
  C.LoadsPosition = Loads("dataloader");
  Flag Enabled =
      Table.known() ? Flag{true, Table.From} : S.flag("checkpoint.enable");
  // The folder is then whatever a recipe that meshc does not know says.
  if (Word Step = S.word("resume_step"); Step.known() && !findRecipe(S.root()))
    C.Resume = Word::unknown(Table.From.Reason);
  if (!Enabled.is(true))
    return C;

  Word Dump = S.word(DumpKey).orDefault("outputs"),
       Folder = S.word(Key("folder")).orDefault("checkpoint");
  if (Dump.known() && Folder.known())
    C.Save =
        C.Resume = {Folder->starts_with("/") ? *Folder : *Dump + "/" + *Folder,
                    {Origin::Default, "", "", Enabled.From.Loc}};
  C.Fallback = S.word(Key("initial_load_path"));
  C.FallbackIsWhole =
      S.flag(Key("initial_load_model_only")).map(std::logical_not());
  if (Word Step = S.word(Key("load_step")); !Step.is("-1"))
    C.Step = Step.map([](const std::string &N) { return "step-" + N; });
  return C;
}

/// Whether \p Label names a version after the last that reads TOML.
static bool isAfterToml(const Word &Label) {
  return Label.is("main") ||
         (Label.known() &&
          llvm::expectedToStdOptional(keys().parseVersion(*Label))
                  .value_or(Always) > LastTomlRelease);
}

Job torchtitan::lower(Settings &S, ConfigFiles &) {
  bool IsMain = isMain(S.root());
  if (const Word &Label = S.release().Label; !IsMain && isAfterToml(Label))
    S.report(Rule::ConfigConflict, Severity::Error, atValue(S.root()),
             "torchtitan stopped reading TOML after 0.2.2", {Label.From});
  Job J = Job::of(roleWithStockLoop());
  Role &R = J.trained();
  J.Framework = R.Engine = IsMain ? releaseOfMain(S) : S.release();
  lowerMesh(S, R);
  if (IsMain) {
    lowerMain(S, R);
  } else {
    lowerToml(S, R);
    J.Launch.Command = Words::fixed({"python", "-m", "torchtitan.train",
                                     "--job.config_file", S.fileName()});
  }
  if (!R.omits(Axis::Pp))
    lowerPipeline(S, R);
  R.Training.Precision = S.word("training.mixed_precision_param")
                             .orDefault("bfloat16")
                             .map(precisionOf);
  R.Training.Recompute = asEnum<Recompute>(R.Extras[key::RecomputeMode]);
  lowerMemory(S, R);
  lowerLiteralMaxNorm(S, S.number("training.max_norm").orDefault(1.0), R);
  // torchtitan's data loaders pack documents, so every microbatch is full.
  R.Loss.EqualTokens = Flag::fixed(true);
  R.Checkpoint = lowerCheckpoint(S, IsMain ? "dump_folder" : "job.dump_folder");
  return J;
}
