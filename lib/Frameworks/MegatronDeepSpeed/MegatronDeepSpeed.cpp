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
static bool usesPipelineEngine(const Job &J) {
  return J.isOn(UsesDeepSpeed) && J.isOff(NoPipelineParallel);
}

static void join(Job &J, const Job &Engine) {
  J.Mesh.Zero = Engine.Mesh.Zero;
  deepspeed::embed(Engine, J);
  if (J.isOn(UsesDeepSpeed) && !Engine.Checkpoint.Tracker.unset())
    J.Checkpoint.Tracker = Engine.Checkpoint.Tracker;
}

// megatron/checkpointing.py: load_checkpoint
static void resumeThroughEngine(const Settings &S, Job &J) {
  Checkpoint &C = J.Checkpoint;
  bool IsUniversal =
      J.isOn(UniversalCheckpoint) || C.Tracker.is("latest_universal");
  C.Tracker = Word::fixed(IsUniversal ? "latest_universal" : "latest");
  C.StopsIfAbsent = Flag::fixed(IsUniversal);
  C.Step = S.word("--load-tag");
  // The engine never hears of --no-load-optim.
  C.LoadsOptimizer = C.LoadsPosition;
  C.Writes = Value<CheckpointFormat>::fixed(
      usesPipelineEngine(J) ? CheckpointFormat::DeepSpeedPipeline
                            : CheckpointFormat::DeepSpeed);
}

// megatron/arguments.py: validate_args, and megatron/core/parallel_state.py
static Job lowerFlags(Settings &S, ConfigFiles &Files) {
  SettingsView V{S, ForkSpellings};
  Job J = lowerSharedFlags(V);
  for (FlagKey Switch : {UsesDeepSpeed, NoPipelineParallel, UniversalCheckpoint,
                         EnableExpertTensorParallelism})
    V.keep(Switch, J);
  J.degree(Axis::Cp) = S.count("--ds-sequence-parallel-size").orDefault(1);
  J.Mesh.ShrinksToFit = Flag::fixed(true);
  J.Mesh.Zero = Count::unknown("the DeepSpeed config is not known");
  J.Model.KvHeads = S.count("--num-key-value-heads");
  J.Pipeline.VirtualStages = Count::fixed(1);
  if (Count PerChunk = S.count("--num-layers-per-virtual-pipeline-stage");
      !PerChunk.unset())
    J.Pipeline.VirtualStages = quotientOf(
        J.Model.Layers, productOf({J.degree(Axis::Pp), PerChunk}, ""),
        "layers / (pp x layers per stage)");

  if (const Node *Named = S.root().find("--deepspeed_config"))
    join(J, Files.lowerPart(deepspeed::Descriptor, *Named));
  if (J.isOn(UsesDeepSpeed))
    resumeThroughEngine(S, J);
  else if (!J.isOff(UsesDeepSpeed))
    J.Checkpoint.Tracker = Word::unknown(J.Extras[UsesDeepSpeed].From.Reason);

  // One number for all layers, or a list with one for each. 1 means dense.
  Word Experts = S.word("--num-experts").orDefault("1");
  int64_t Number = 0;
  if (!Experts.known() || !llvm::to_integer(*Experts, Number, 10) ||
      Number > MaxCount)
    J.Model.Experts = Count::unknown(
        Experts.known() ? "the layers have their own numbers of experts"
                        : Experts.From.Reason);
  else
    J.Model.Experts = {Number > 1 ? Number : 0, Experts.From};
  if (!J.Model.Experts.is(0)) {
    J.degree(Axis::Ep) = S.count("--moe-expert-parallel-size").orDefault(1);
    J.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
    J.Mesh.ExpertsRecut = J.isOn(EnableExpertTensorParallelism)
                              ? Axes{Axis::Dp}
                              : Axes{Axis::Dp, Axis::Cp, Axis::Tp};
  }
  lowerBlocks(S, J.Model);
  if (!J.Model.Experts.is(0)) {
    J.Model.TopK = S.size("--topk").orDefault(1);
    J.Model.ExpertPeriod = S.size("--expert-interval").orDefault(2);
  }
  J.Training.FlashAttention =
      Flag::fixed(llvm::any_of(S.root().Entries, [](const Entry &E) {
        return E.Key.starts_with("--use-flash-attn");
      }));
  lowerWhatIsTrained(S, J);
  if (S.root().find("--cpu-optimizer"))
    J.Memory.Optimizer =
        Value<double>::unknown("--cpu-optimizer moves it off the GPU");
  return J;
}

static std::vector<Divisibility> constraints(const Job &J) {
  std::vector<Divisibility> Constraints = attentionConstraints(J);
  Constraints.push_back(
      {Rule::HeadsDivisibility, &J.Model.Ffn, "feed-forward unit", {Axis::Tp}});
  Constraints.push_back(expertConstraint(J));
  Constraints.push_back(sequenceConstraint(J, {Axis::Cp}));
  Constraints.push_back(
      sequenceConstraint(J, {Axis::Tp}, 1, J.Mesh.SequenceParallel));
  if (J.isOff(UsesDeepSpeed) && J.isOff(key::StandaloneEmbeddingStage))
    Constraints.push_back(
        {Rule::LayersDivisibility, &J.Model.Layers, "layer", {Axis::Pp}});
  return Constraints;
}

static std::vector<VariableNeed> variables(const Job &J) {
  if (!J.uses(Axis::Tp) || !J.Mesh.SequenceParallel.is(true))
    return {};
  return {{"CUDA_DEVICE_MAX_CONNECTIONS",
           "1",
           "sequence parallelism",
           {J.Mesh.SequenceParallel}}};
}

/// Megatron counts samples by its flags, while DeepSpeed steps by its config.
static void checkEngineBatch(Checker &C) {
  const Job &J = C.job();
  const Count &Global = J.Extras[deepspeed::key::GlobalBatch],
              &Micro = J.Extras[deepspeed::key::MicroBatch];
  const Count &Microbatches = J.Extras[deepspeed::key::Microbatches];
  if (!J.isOn(UsesDeepSpeed))
    return;

  // deepspeed/runtime/config.py: _batch_assertion
  Count Step =
      productOf({batchReplicas(J), Micro,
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
       {std::pair(&Global, &J.Batch.Global), {&Micro, &J.Batch.Micro}})
    if (Engine->known() && Flags->stated() && **Engine != **Flags)
      C.warning(formatted("{} is {}, but {} is {}", Engine->From.Name, *Engine,
                          Flags->From.Name, *Flags),
                {*Engine, *Flags});
}

static void checkCombinations(Checker &C) {
  const Job &J = C.job();
  const Count &Pp = J.degree(Axis::Pp);
  if (J.uses(Axis::Pp) && J.isOn(NoPipelineParallel))
    C.error(
        formatted("--no-pipeline-parallel cannot be combined with pp {}", Pp),
        {J.Extras[NoPipelineParallel], Pp});
  else if (J.uses(Axis::Pp) && usesPipelineEngine(J))
    deepspeed::reportPipelineStage(C, {Pp});
  if (Axis Other = J.uses(Axis::Tp) ? Axis::Tp : Axis::Pp;
      J.uses(Axis::Cp) && J.uses(Other))
    C.error(
        formatted("DeepSpeed's sequence parallelism cannot be combined with {}",
                  Other),
        {J.degree(Axis::Cp), J.degree(Other)});
  if (const Count &PerChunk = J.Extras[key::NumLayersPerVirtualPipelineStage];
      PerChunk.known() && Pp.known() && *Pp < 3)
    C.error(
        formatted("virtual stages need at least 3 pipeline ranks, not {}", Pp),
        {PerChunk, Pp});
}

static bool writeFlags(LayoutWriter &R) {
  // Its pipeline recomputes by a flag of its own, and so is left as it is.
  if (!R.keeps(
          {&Tuning::Cp, &Tuning::Ep, &Tuning::VirtualStages, &Tuning::Zero}) ||
      R.changesRecompute() || (R.To.Pp > 1 && R.J.isOn(NoPipelineParallel)) ||
      (R.To.Tp > 1 &&
       R.To.SequenceParallel != R.J.Mesh.SequenceParallel.is(true)))
    return false;
  megatron_core::writeSizes(R, ForkSpellings);
  deepspeed::writeBatch(R);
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
