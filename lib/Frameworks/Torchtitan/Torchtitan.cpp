//===- Torchtitan.cpp - torchtitan's own rules ----------------------------===//

#include "Frameworks/Torchtitan/Torchtitan.h"

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Engines/Fsdp.h"
#include "Engines/Transformer.h"

using namespace meshc;
using namespace meshc::torchtitan;

static bool recognizes(const Node &Root) {
  return (Root.find("model.flavor") &&
          Root.hasAny("job training parallelism")) ||
         Root.hasAny("parallelism.tensor_parallel_degree "
                     "parallelism.pipeline_parallel_degree "
                     "parallelism.data_parallel_shard_degree");
}

/// The policy that a word such as `activation-checkpoint:full` chooses.
static std::optional<StringRef> recomputePolicy(const Argument &Word) {
  auto [Section, Policy] = StringRef(Word.Text).split(':');
  if (Policy.empty() ||
      !isOneOf(Section, "activation-checkpoint activation_checkpoint"))
    return std::nullopt;
  return Policy;
}

// config/manager.py: `--section.key value` beats the file.
static std::optional<Binding> bind(const Invocation &Call) {
  if (!Call.hasFlag("--job.config_file --job.config-file --module"))
    return std::nullopt;
  CommandLine Line(Call);
  Binding Bound{
      Line.valueOf("--job.config_file --job.config-file"), {}, Line.Unseen};
  if (!Bound.Config &&
      !(Call.Program == "torchtitan.train" && Line.hasAny("--module")))
    return std::nullopt;
  // Converters and experiments borrow the config, but not the trainer.
  if (const SourceFile *Program = Call.programFile();
      Call.Program != "torchtitan.train" &&
      (mentions(Call.Program, "convert generate") ||
       (Program && Program->text().contains("init_device_mesh("))))
    return std::nullopt;
  Bound.Overrides = Line.flagsAsKeys();
  for (CommandLineFlag &Flag : Bound.Overrides) {
    if (size_t Negation = Flag.Name.find(".no_");
        Negation != std::string::npos) {
      Flag.Name.erase(Negation + 1, 3);
      Flag.Values = {{"false", Flag.From}};
    }
    // tyro takes a word such as `activation-checkpoint:full` for a subcommand.
    const Schema::Field *Field = mainKeys().find(Flag.Name);
    bool IsSwitch = Field && Field->Holds.What == Type::Bool;
    std::erase_if(Flag.Values, [&](const Argument &Word) {
      return recomputePolicy(Word) ||
             (IsSwitch && StringRef(Word.Text).contains(':'));
    });
  }
  for (const Argument &Word : Call.Arguments)
    if (std::optional<StringRef> Policy = recomputePolicy(Word))
      Bound.Overrides.push_back({"activation_checkpoint.mode",
                                 Word.From.Loc,
                                 {{Policy->str(), Word.From}},
                                 Word.From});
  return Bound;
}

static bool isOnMain(const Role &R) {
  return R.Engine.Newest > LastTomlRelease;
}

static bool isFamily(const Role &R, StringRef Names) {
  return R.Model.Family.known() && isOneOf(*R.Model.Family, Names);
}

/// The rules in models/*/infra/parallelize.py bind only these.
static bool isBuiltInLanguageModel(const Role &R) {
  return !flavorsOf(toText(R.Model.Family)).empty();
}

/// Release::keeps for a rule that each model has in its own folder.
static Flag modelKeeps(const Role &R, StringRef Texts) {
  return R.Engine.keeps(Texts, formatted("/{}/", R.Model.Family));
}

static std::vector<Divisibility> constraints(const Role &R) {
  // Nothing checks the heads or the experts; the first forward pass fails.
  std::vector<Divisibility> Constraints = attentionConstraints(R);
  Constraints.push_back(expertConstraint(R));
  if (isOnMain(R)) {
    Axes Over{Axis::Cp};
    if (R.Mesh.SequenceParallel.is(true))
      Over.push_back(Axis::Tp);
    // 0.4.0 balances the load of context parallelism only if asked to.
    bool Balances = R.uses(Axis::Cp) && !*R.Engine.since(Release04);
    Constraints.push_back({Rule::SequenceDivisibility, &R.Extras[key::Tokens],
                           "token", Over, Balances ? 2 : 1});
    return Constraints;
  }
  // ParallelDims.seq_len_divisor has the 2 of context parallelism's load
  // balancing even when cp is 1.
  if (isBuiltInLanguageModel(R)) {
    Flag Enforced = R.Engine.since({2025, 7, 14}),
         Kept = modelKeeps(R, "seq_len_divisor");
    Constraints.push_back(sequenceConstraint(
        R, {Axis::Tp, Axis::Cp}, 2,
        *Enforced && Kept.From.isAssumed() ? Kept : Enforced));
  }
  return Constraints;
}

static MicrobatchLimits microbatches(const Role &R) {
  return limitsOfSchedule(R.Extras[key::Schedule], R);
}

// distributed/pipeline_parallel.py: pipeline_llm
static bool checkStageCount(Checker &C, const Count &Stages,
                            const PipelineSchedule &Known) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp),
              &PerStage = R.Extras[key::LayersPerStage];
  int64_t PerRank = *Stages / *Pp;
  std::string Problem;
  if (*Stages % *Pp != 0)
    Problem = formatted("which do not divide among {} pipeline ranks", Pp);
  else if (PerRank < Known.MinStages || PerRank > Known.MaxStages)
    Problem =
        formatted("{} on each rank, but {} needs {} {}", PerRank, Known.Name,
                  Known.MinStages == Known.MaxStages ? "exactly" : "at least",
                  Known.MinStages);
  else
    return true;
  Diagnostic &D = C.error(formatted("{} to a stage makes {}, {}",
                                    counted(*PerStage, "layer"),
                                    counted(*Stages, "stage"), Problem),
                          {Stages, Pp, R.Extras[key::Schedule]});
  D.Help = useOneOf({tryNearest(C, PerStage)});
  return false;
}

// distributed/pipeline_parallel.py: generate_llm_fqn_per_model_part
static void checkStages(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp);
  const Word &Name = R.Extras[key::Schedule];
  if (const Count &Parts = R.Extras[key::Parts];
      Parts.known() && Pp.known() && *Parts % *Pp != 0)
    C.error(formatted("{} of the model do not divide among {} pipeline ranks",
                      counted(*Parts, "part"), Pp),
            {Parts, Pp});
  Count Layers = weightedLayers(R);
  if (Pp.is(1) || !C.needs(Pp, Name) || !C.needs(Lack::Model, Layers) ||
      !findSchedule(Name))
    return;

  Count Stages =
      productOf({Pp, R.Pipeline.VirtualStages}, "pp x stages per rank");
  if (!R.Extras[key::LayersPerStage].unset()) {
    Stages = stagesFromLayers(R);
    if (!C.needs(Stages) || !checkStageCount(C, Stages, *findSchedule(Name)))
      return;
  }
  if (R.isOn(key::SplitByHand) || !C.needs(Stages))
    return;

  if (*Stages > *Layers) {
    Diagnostic &D =
        C.error(formatted("{}, the embedding and the head cannot fill {}",
                          counted(*R.Model.Layers, "layer"),
                          counted(*Stages, "pipeline stage")),
                {Stages, Layers});
    D.Help = useOneOf({tryOtherDegrees(C, Axis::Pp)});
    return;
  }
  for (const Count *Less :
       {&R.Pipeline.EmbeddingLayers, &R.Pipeline.HeadLayers})
    if (**Less > *Layers / *Stages) {
      Diagnostic &D =
          C.error(formatted("a stage of {} cannot give up {}",
                            counted(*Layers / *Stages, "layer"), *Less),
                  {*Less, Stages, Layers});
      D.Help = useOneOf({tryNearest(C, *Less)});
    }
}

// distributed/parallel_dims.py: ParallelDims._validate
static void checkExpertMesh(Checker &C) {
  const Role &R = C.role();
  const Count &Ep = R.degree(Axis::Ep), &Etp = R.degree(Axis::Etp),
              &Tp = R.degree(Axis::Tp);
  if (Ep.is(1) || !C.needs(Ep, Etp, Tp, R.degree(Axis::Cp)))
    return;
  if (*Etp != 1 && *Etp != *Tp) {
    Diagnostic &D = C.error(
        formatted(
            "with expert parallelism, the experts' tensor degree must be 1 or "
            "tp = {}, not {}",
            Tp, Etp),
        {Etp, Tp, Ep, R.Engine.keeps("assert etp == tp")});
    D.Help =
        useOneOf({tryChanges(C, {{&Etp, 1}}), tryChanges(C, {{&Etp, *Tp}})});
    return;
  }

  Count Borrowed =
      degreeProduct(R, *Etp == *Tp ? Axes{Axis::Cp} : Axes{Axis::Cp, Axis::Tp});
  if (Flag Lenient = R.Engine.since({2025, 12, 17});
      !*Lenient && *Ep % *Borrowed != 0) {
    Diagnostic &D = C.error(
        formatted(
            "before 0.2.1, ep must be a multiple of {} = {}, and {} is not",
            Borrowed.From.Reason, Borrowed, Ep),
        {Ep, Borrowed, Lenient, R.Engine.keeps("assert ep % ")});
    D.Help = useOneOf({tryOtherDegrees(C, Axis::Ep)});
  }
}

static bool lacksFsdp(const Role &R) {
  return R.omits(Axis::DpShard) && R.omits(Axis::Cp);
}

// models/llama*/infra/parallelize.py. The other models' guards never fire.
static void checkPlainDdp(Checker &C) {
  const Role &R = C.role();
  const Count &Replicate = R.degree(Axis::DpReplicate),
              &Shard = R.degree(Axis::DpShard);
  Axis Other = R.uses(Axis::Tp) ? Axis::Tp : Axis::Pp;
  if (!Replicate.exceeds(1) || !R.uses(Other) || R.uses(Axis::Cp) ||
      !isFamily(R, "llama3 llama4") || !C.needs(Shard) || !lacksFsdp(R))
    return;
  Diagnostic &D = fsdp::reportPlainDdp(C, "torchtitan", Other);
  noteAssumption(R.Engine.keeps("1D parallelism", "llama").From, D);
  D.Help = useOneOf({tryTrade(C, Axis::DpReplicate, 1, Axis::DpShard)});
}

// models/llama4/infra/parallelize.py, which the other expert models share.
static void checkExpertSharding(Checker &C) {
  const Role &R = C.role();
  const Model &M = R.Model;
  const Count &Ep = R.degree(Axis::Ep), &Edp = R.degree(Axis::Edp);
  Flag Enforced = R.Engine.since({2025, 12, 17});
  if (!R.uses(Axis::Ep) || !*Enforced || !M.Experts.exceeds(0) || !C.needs(Edp))
    return;
  if (lacksFsdp(R) && isFamily(R, "llama4 deepseek_v3 gpt_oss")) {
    C.error("expert parallelism needs a shard degree or cp above 1",
            {Ep, R.degree(Axis::DpShard), Enforced,
             modelKeeps(R, "fsdp_enabled or parallel_dims.ep_enabled")});
    return;
  }
  // With more shards than experts, FSDP cuts each expert's rows, which must
  // divide evenly.
  for (const Count *Rows : {&M.ExpertFfn, &M.Hidden})
    if (*Edp * *Ep > *M.Experts && Rows->known() && **Rows % *Edp != 0) {
      C.error(formatted(
                  "an expert's {} rows cannot be sharded evenly over {} ranks",
                  *Rows, Edp),
              {Ep, Edp, *Rows, Enforced});
      return;
    }
}

// models/*/__init__.py, models/*/model/args.py
static void checkModelSupport(Checker &C) {
  const Role &R = C.role();
  if (R.uses(Axis::Pp) && isFamily(R, "qwen3 gpt_oss flux"))
    C.error(formatted("torchtitan has no pipeline parallelism for {}",
                      R.Model.Family),
            {R.degree(Axis::Pp), R.Model.Family,
             modelKeeps(R, "pipelining_fn=None")});

  const Word &Attention = R.Extras[key::Attention];
  if (R.uses(Axis::Cp) && isBuiltInLanguageModel(R) &&
      C.needs(Lack::Other, Attention) && !Attention.is("sdpa") &&
      !(Attention.is("flex") && isFamily(R, "llama3")))
    C.error(
        formatted(
            "torchtitan has no context parallelism for {} with {} attention",
            R.Model.Family, Attention),
        {R.degree(Axis::Cp), Attention, R.Engine.since({2025, 10, 18}),
         modelKeeps(R, "CP support for|Context Parallel only")});
}

// distributed/tensor_parallel.py: maybe_enable_async_tp
static void checkAsyncTp(Checker &C) {
  const Role &R = C.role();
  const Flag &Async = R.Extras[key::AsyncTp],
             &Compiles = R.Extras[key::CompilesModel];
  Flag Enforced = R.Engine.since({2025, 4, 7});
  if (R.uses(Axis::Tp) && Async.is(true) && Compiles.is(false) && *Enforced &&
      isFamily(R, "llama3 llama4 deepseek_v3"))
    C.error("asynchronous tensor parallelism needs the model to be compiled",
            {Async, Compiles, Enforced, R.Engine.keeps("Async TP requires")});
}

// distributed/dual_pipe_v.py: get_dual_pipe_v_flag
static void checkDualPipe(Checker &C) {
  const Role &R = C.role();
  const PipelineSchedule *Known = findSchedule(R.Extras[key::Schedule]);
  const Word &Recompute = R.Extras[key::RecomputeMode];
  Flag Enforced = R.Engine.since({2025, 12, 12});
  if (Known && Known->Name == "DualPipeV" && R.uses(Axis::Pp) &&
      R.uses(Axis::Ep) && *Enforced && R.isOn(key::OverlapsExperts) &&
      C.needs(Lack::Other, Recompute) && !Recompute.is("none"))
    C.error(
        "DualPipeV with expert parallelism needs activation_checkpoint.mode = "
        "\"none\"",
        {R.Extras[key::Schedule], R.degree(Axis::Ep), Recompute, Enforced,
         R.Engine.keeps("DualPipeV and Activation")});
}

// distributed/utils.py: maybe_enable_amp
static void checkMixedPrecision(Checker &C) {
  const Role &R = C.role();
  Axis Other = R.uses(Axis::Tp) ? Axis::Tp : Axis::Pp;
  if (lacksFsdp(R) && R.omits(Axis::DpReplicate) && R.uses(Other) &&
      R.Training.Precision.is("bf16") && R.Extras[key::Dtype].is("float32"))
    C.warning(formatted("with {} but no sharding, torchtitan turns mixed "
                        "precision off and trains in "
                        "float32",
                        Other),
              {R.degree(Other), R.degree(Axis::DpShard), R.Training.Precision});
}

// train.py from 0cb74355, until 786e26f8 and e1847f43 mended it after v0.2.2.
static void checkGradientScale(Checker &C) {
  const Role &R = C.role();
  Flag Affected = R.Engine.since({2026, 1, 26});
  bool IsDdp = lacksFsdp(R) && R.uses(Axis::DpReplicate) && R.omits(Axis::Tp) &&
               R.omits(Axis::Pp);
  if (*Affected && (R.uses(Axis::Pp) || IsDdp))
    C.remark(formatted(
                 "torchtitan 0.2.2 {}, so clipping acts at the wrong scale",
                 IsDdp
                     ? "divides the gradients of plain DDP by dp once too often"
                     : "does not divide a pipeline's gradients by the number "
                       "of tokens"),
             {R.degree(IsDdp ? Axis::DpReplicate : Axis::Pp), Affected})
        .Help = "no setting avoids this; 0.2.1 does not have the defect";
}

// Its version file changes only at a release, so the keys date a copy.
static constexpr SourceLayout Source{
    .Folders = "torchtitan src third_party/torchtitan 3rdparty/torchtitan "
               "external/torchtitan",
    .Schemas = "torchtitan/config/job_config.py torchtitan/config_manager.py "
               "torchtitan/config/configs.py",
    .RootClass = "JobConfig",
    .ProgramFolder = "torchtitan",
    .MainCall = "ConfigManager()",
    .Texts = "torchtitan/trainer.py torchtitan/config/manager.py "
             "torchtitan/config/validation.py "
             "torchtitan/distributed/parallel_dims.py "
             "torchtitan/distributed/tensor_parallel.py "
             "torchtitan/distributed/dual_pipe_v.py "
             "torchtitan/parallelisms/parallelize_llama.py "
             "torchtitan/models/common/decoder.py "
             "torchtitan/models/llama/parallelize_llama.py "
             "torchtitan/models/llama3/parallelize_llama.py "
             "torchtitan/models/llama3/infra/parallelize.py "
             "torchtitan/models/llama3/model/args.py "
             "torchtitan/models/llama4/infra/parallelize.py "
             "torchtitan/models/llama4/model/args.py "
             "torchtitan/models/deepseek_v3/infra/parallelize.py "
             "torchtitan/models/qwen3/__init__.py "
             "torchtitan/models/qwen3/infra/parallelize.py "
             "torchtitan/models/gpt_oss/__init__.py "
             "torchtitan/models/gpt_oss/infra/parallelize.py "
             "torchtitan/models/gpt_oss/model/args.py "
             "torchtitan/models/flux/__init__.py"};

static constexpr Format Formats[] = {Format::Toml, Format::Json};
static constexpr StringLiteral SignatureKeys[] = {
    "flavor [training", "flavor [job", "flavor [parallelism",
    "tensor_parallel_degree", "data_parallel_shard_degree"};

/// Runs a check only for the releases that read TOML.
template <void (*Run)(Checker &)> static void withToml(Checker &C) {
  if (!isOnMain(C.role()))
    Run(C);
}

static constexpr Check OwnChecks[] = {
    {Rule::BatchDivisibility, checkTokens},
    {Rule::LayersDivisibility, checkStages},
    {Rule::LossNormalization, withToml<checkGradientScale>},
    {Rule::IgnoredSetting, withToml<checkMixedPrecision>},
    {Rule::IncompatibleFeatures, checkExpertMesh},
    {Rule::IncompatibleFeatures, withToml<checkExpertSharding>},
    {Rule::IncompatibleFeatures, checkGraphs},
    {Rule::IncompatibleFeatures, checkDecoder},
    {Rule::IncompatibleFeatures, withToml<checkPlainDdp>},
    {Rule::IncompatibleFeatures, withToml<checkModelSupport>},
    {Rule::IncompatibleFeatures, checkAsyncTp},
    {Rule::IncompatibleFeatures, checkDualPipe},
};

const Framework torchtitan::Descriptor{
    .Name = "torchtitan",
    .Keys = keys,
    .Source = &Source,
    .OtherKeys =
        [](const Node &Root) { return isMain(Root) ? &mainKeys() : nullptr; },
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .Bind = bind,
    .Prepare = applyRecipe,
    .Lower = lower,
    .Constraints = constraints,
    .Microbatches = microbatches,
    .WriteLayout = writeLayout,
    .HybridStage = 3,
    .ReadsOnlyTorchVariables = true,
    .OwnChecks = OwnChecks,
};
