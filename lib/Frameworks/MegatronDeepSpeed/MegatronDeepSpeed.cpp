//===- MegatronDeepSpeed.cpp - Its rules ----------------------------------===//

#include "Frameworks/MegatronDeepSpeed/MegatronDeepSpeed.h"

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Engines/LayoutWriter.h"
#include "Engines/Transformer.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frameworks/Megatron/Megatron.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::megatron;

constexpr KeyMap ForkSpellings{megatron_deepspeed::keys, "--"};
constexpr FlagKey UsesDeepSpeed{"deepspeed"},
    NoPipelineParallel{"no_pipeline_parallel"},
    UniversalCheckpoint{"universal_checkpoint"},
    EnableExpertTensorParallelism{"enable_expert_tensor_parallelism"};

static std::optional<Binding> bind(const Invocation &Call) {
  CommandLine Line(Call, megatron_deepspeed::keys);
  constexpr StringLiteral OwnFlags =
      "--deepspeed --deepspeed_config --zero-stage --no-pipeline-parallel "
      "--ds-inference "
      "--ds-sequence-parallel-size --moe-expert-parallel-size "
      "--num-key-value-heads";
  bool MayHaveOwn = llvm::any_of(Line.Unseen.Candidates, [](const auto &Gap) {
    return StringRef(Gap.first).contains("--deepspeed");
  });
  if (!isMegatronCommand(Line) || !(Line.hasAny(OwnFlags) || MayHaveOwn))
    return std::nullopt;
  return bindOwnProgram(Line);
}

/// Whether DeepSpeed's PipelineModule deals the layers out, as evenly as it
/// can.
static bool usesPipelineEngine(const Role &R) {
  return R.isOn(UsesDeepSpeed) && R.isOff(NoPipelineParallel);
}

static void join(Role &R, const Role &Engine) {
  R.Mesh.Zero = Engine.Mesh.Zero;
  deepspeed::embed(Engine, R);
  if (R.isOn(UsesDeepSpeed) && !Engine.Checkpoint.Tracker.unset())
    R.Checkpoint.Tracker = Engine.Checkpoint.Tracker;
}

// megatron/checkpointing.py: load_checkpoint
static void resumeThroughEngine(const Settings &S, Role &R) {
  Checkpoint &C = R.Checkpoint;
  bool IsUniversal =
      R.isOn(UniversalCheckpoint) || C.Tracker.is("latest_universal");
  C.Tracker = Word::fixed(IsUniversal ? "latest_universal" : "latest");
  C.StopsIfAbsent = Flag::fixed(IsUniversal);
  C.Step = S.word("--load-tag");
  // The engine never hears of --no-load-optim.
  C.LoadsOptimizer = C.LoadsPosition;
  C.Writes = Value<CheckpointFormat>::fixed(
      usesPipelineEngine(R) ? CheckpointFormat::DeepSpeedPipeline
                            : CheckpointFormat::DeepSpeed);
}

// megatron/arguments.py: validate_args, and megatron/core/parallel_state.py
static Job lowerFlags(Settings &S, ConfigFiles &Files) {
  SettingsView V{S, ForkSpellings};
  Role R = lowerSharedFlags(V);
  for (FlagKey Switch : {UsesDeepSpeed, NoPipelineParallel, UniversalCheckpoint,
                         EnableExpertTensorParallelism})
    V.keep(Switch, R);
  R.degree(Axis::Cp) = S.count("--ds-sequence-parallel-size").orDefault(1);
  R.Mesh.ShrinksToFit = Flag::fixed(true);
  R.Mesh.Zero = Count::unknown("the DeepSpeed config is not known");
  R.Model.KvHeads = S.count("--num-key-value-heads");
  R.Pipeline.VirtualStages = Count::fixed(1);
  if (Count PerChunk = S.count("--num-layers-per-virtual-pipeline-stage");
      !PerChunk.unset())
    R.Pipeline.VirtualStages = quotientOf(
        R.Model.Layers, productOf({R.degree(Axis::Pp), PerChunk}, ""),
        "layers / (pp x layers per stage)");

  if (const Node *Named = S.root().find("--deepspeed_config"))
    join(R, Files.lowerPart(deepspeed::Descriptor, *Named));
  if (R.isOn(UsesDeepSpeed))
    resumeThroughEngine(S, R);
  else if (!R.isOff(UsesDeepSpeed))
    R.Checkpoint.Tracker = Word::unknown(R.Extras[UsesDeepSpeed].From.Reason);

  // One number for all layers, or a list with one for each. 1 means dense.
  Word Experts = S.word("--num-experts").orDefault("1");
  int64_t Number = 0;
  if (!Experts.known() || !llvm::to_integer(*Experts, Number, 10) ||
      Number > MaxCount)
    R.Model.Experts = Count::unknown(
        Experts.known() ? "the layers have their own numbers of experts"
                        : Experts.From.Reason);
  else
    R.Model.Experts = {Number > 1 ? Number : 0, Experts.From};
  if (!R.Model.Experts.is(0)) {
    R.degree(Axis::Ep) = S.count("--moe-expert-parallel-size").orDefault(1);
    R.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
    R.Mesh.ExpertsRecut = R.isOn(EnableExpertTensorParallelism)
                              ? Axes{Axis::Dp}
                              : Axes{Axis::Dp, Axis::Cp, Axis::Tp};
  }
  lowerBlocks(S, R.Model);
  if (!R.Model.Experts.is(0)) {
    R.Model.TopK = S.size("--topk").orDefault(1);
    R.Model.ExpertPeriod = S.size("--expert-interval").orDefault(2);
  }
  R.Training.FlashAttention =
      Flag::fixed(llvm::any_of(S.root().Entries, [](const Entry &E) {
        return E.Key.starts_with("--use-flash-attn");
      }));
  lowerWhatIsTrained(S, R);
  if (S.root().find("--cpu-optimizer"))
    R.Memory.Optimizer =
        Value<double>::unknown("--cpu-optimizer moves it off the GPU");
  return Job::of(std::move(R));
}

static std::vector<Divisibility> constraints(const Role &R) {
  std::vector<Divisibility> Constraints = attentionConstraints(R);
  Constraints.push_back(
      {Rule::HeadsDivisibility, &R.Model.Ffn, "feed-forward unit", {Axis::Tp}});
  Constraints.push_back(expertConstraint(R));
  Constraints.push_back(sequenceConstraint(R, {Axis::Cp}));
  Constraints.push_back(
      sequenceConstraint(R, {Axis::Tp}, 1, R.Mesh.SequenceParallel));
  if (R.isOff(UsesDeepSpeed) && R.isOff(key::StandaloneEmbeddingStage))
    Constraints.push_back(
        {Rule::LayersDivisibility, &R.Model.Layers, "layer", {Axis::Pp}});
  return Constraints;
}

static std::vector<VariableNeed> variables(const Role &R) {
  if (!R.uses(Axis::Tp) || !R.Mesh.SequenceParallel.is(true))
    return {};
  return {{"CUDA_DEVICE_MAX_CONNECTIONS",
           "1",
           "sequence parallelism",
           {R.Mesh.SequenceParallel}}};
}

/// Megatron counts samples by its flags, while DeepSpeed steps by its config.
static void checkEngineBatch(Checker &C) {
  const Role &R = C.role();
  const Count &Global = R.Extras[deepspeed::key::GlobalBatch],
              &Micro = R.Extras[deepspeed::key::MicroBatch];
  const Count &Microbatches = R.Extras[deepspeed::key::Microbatches];
  if (!R.isOn(UsesDeepSpeed))
    return;

  // deepspeed/runtime/config.py: _batch_assertion
  Count Step =
      productOf({batchReplicas(R), Micro,
                 Microbatches.unset() ? Count::fixed(1) : Microbatches},
                "");
  if (Global.known() && Step.known() &&
      (Microbatches.unset() ? *Global % *Step != 0 : *Global != *Step)) {
    C.error(formatted("DeepSpeed's batch of {} is not {}{} = {}", Global,
                      Microbatches.unset() ? "a multiple of " : "",
                      Microbatches.unset() ? "dp x micro"
                                           : "dp x micro x accumulation",
                      Step),
            {Global, Step});
    return;
  }
  for (auto [Engine, Flags] :
       {std::pair(&Global, &R.Batch.Global), {&Micro, &R.Batch.Micro}})
    if (Engine->known() && Flags->stated() && **Engine != **Flags)
      C.warning(formatted("{} is {}, but {} is {}", Engine->From.Name, *Engine,
                          Flags->From.Name, *Flags),
                {*Engine, *Flags});
}

static void checkCombinations(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp);
  if (R.uses(Axis::Pp) && R.isOn(NoPipelineParallel))
    C.error(
        formatted("--no-pipeline-parallel cannot be combined with pp {}", Pp),
        {R.Extras[NoPipelineParallel], Pp});
  else if (R.uses(Axis::Pp) && usesPipelineEngine(R))
    deepspeed::reportPipelineStage(C, {Pp});
  if (Axis Other = R.uses(Axis::Tp) ? Axis::Tp : Axis::Pp;
      R.uses(Axis::Cp) && R.uses(Other))
    C.error(
        formatted("DeepSpeed's sequence parallelism cannot be combined with {}",
                  Other),
        {R.degree(Axis::Cp), R.degree(Other)});
  if (const Count &PerChunk = R.Extras[key::NumLayersPerVirtualPipelineStage];
      PerChunk.known() && Pp.known() && *Pp < 3)
    C.error(
        formatted("virtual stages need at least 3 pipeline ranks, not {}", Pp),
        {PerChunk, Pp});
}

static bool writeFlags(LayoutWriter &W) {
  // Its pipeline recomputes by a flag of its own, and so is left as it is.
  if (!W.keeps(
          {&Tuning::Cp, &Tuning::Ep, &Tuning::VirtualStages, &Tuning::Zero}) ||
      W.changesRecompute() || (W.To.Pp > 1 && W.R.isOn(NoPipelineParallel)) ||
      (W.To.Tp > 1 &&
       W.To.SequenceParallel != W.R.Mesh.SequenceParallel.is(true)))
    return false;
  megatron_core::writeSizes(W, ForkSpellings);
  deepspeed::writeBatch(W);
  return true;
}

static constexpr Cause BadBatch[] = {{Rule::BatchDivisibility}};
static constexpr Check OwnChecks[] = {
    {Rule::BatchMismatch, checkEngineBatch, BadBatch},
    {Rule::HeadsDivisibility, megatron_core::checkHeadSize},
    {Rule::ConfigConflict, checkPositions},
    {Rule::IncompatibleFeatures, checkCombinations},
};

const Framework megatron_deepspeed::Descriptor{
    .Name = "megatron-deepspeed",
    .Keys = keys,
    .Bind = bind,
    .Lower = lowerFlags,
    .Engines = deepspeed::Engines,
    .Constraints = constraints,
    .Variables = variables,
    .WriteLayout = writeFlags,
    .OwnChecks = OwnChecks,
};
