//===- Nanotron.cpp - nanotron's own rules --------------------------------===//

#include "Frameworks/Nanotron/Nanotron.h"

#include "Engines/LayoutWriter.h"
#include "Engines/Transformer.h"

using namespace meshc;
using namespace meshc::nanotron;

static bool recognizes(const Node &Root) {
  return Root.hasAny("parallelism.dp parallelism.pp parallelism.tp") &&
         Root.hasAny("model.model_config tokens.micro_batch_size "
                     "general.project parallelism.pp_engine");
}

static std::optional<Binding> bind(const Invocation &Call) {
  if (Call.Program != "run_train.py")
    return std::nullopt;
  CommandLine Line(Call);
  Binding Bound{Line.valueOf("--config-file")};
  if (!Bound.Config)
    return std::nullopt;
  // Upstream's program has no flags for keys, but forks add some for the sizes.
  const SourceFile *Program = Call.programFile();
  auto MayTake = [&](const CommandLineFlag &Flag) {
    return !Program || !Program->text().contains("add_argument(") ||
           Program->text().contains(Flag.Loc.text());
  };
  for (CommandLineFlag &Flag : Line.flagsAsKeys())
    for (StringRef Section : {"parallelism", "tokens"})
      if (std::string Path = joinPath(Section, Flag.Name);
          keys().find(Path) && MayTake(Flag)) {
        Flag.Name = Path;
        Bound.Overrides.push_back(Flag);
      }
  return Bound;
}

// parallel/tensor_parallel/nn.py: TensorParallelColumnLinear
static std::vector<VariableNeed> variables(const Role &R) {
  if (!R.uses(Axis::Tp))
    return {};
  return {{MaxConnections,
           "1",
           "tp above 1",
           {R.degree(Axis::Tp), R.Engine.since(March2025)}}};
}

static std::vector<Divisibility> constraints(const Role &R) {
  // config/config.py and models/llama.py
  std::vector<Divisibility> Constraints = attentionConstraints(R);
  // parallel/tensor_parallel/nn.py
  Constraints.push_back(ffnConstraint(R));
  // Reduce-scatter splits the first dimension, which for Llama is the sequence.
  if (R.Model.Family.is("llama"))
    Constraints.push_back(
        sequenceConstraint(R, {Axis::Tp}, 1, R.Mesh.SequenceParallel));
  // models/qwen.py
  if (R.Model.Family.is("qwen2") &&
      R.Extras[key::Attention].is("llama3_ring_attention"))
    Constraints.push_back(sequenceConstraint(R, {Axis::Cp}, 2));
  return Constraints;
}

// parallel/pipeline_parallel/engine.py
static MicrobatchLimits microbatches(const Role &R) {
  Word Engine = R.Pipeline.Kind.map([](Schedule Kind) { return toText(Kind); });
  return {Engine,
          R.Pipeline.Kind.is(Schedule::OneFOneB) ? *R.degree(Axis::Pp) - 1 : 1};
}

// parallel/context.py: ParallelContext.__init__
static void checkSmallWorld(Checker &C) {
  const Cluster &On = C.role().Cluster;
  Flag Enforced = C.role().Engine.since(June2025);
  if (*Enforced && On.Nodes.exceeds(1) && On.WorldSize.known() &&
      *On.WorldSize <= 8)
    C.error(formatted("nanotron assumes that up to 8 ranks are all on one "
                      "node, but these {} are on {} nodes",
                      On.WorldSize, On.Nodes),
            {On.Nodes, On.WorldSize, Enforced});
}

// models/base.py: build_model deals blocks out without seeing that each stage
// gets one.
static void checkEmptyStages(Checker &C) {
  const Count &Pp = C.role().degree(Axis::Pp), &Layers = C.role().Model.Layers;
  // The embedding and the head can each fill a stage.
  if (!Pp.is(1) && C.needs(Pp) && C.needs(Lack::Model, Layers) &&
      *Pp > *Layers + 2)
    C.warning(formatted("{} leave some of the {} pipeline stages empty",
                        counted(*Layers, "layer"), Pp),
              {Pp, Layers});
}

// parallel/context.py leaves ep out of its product check but not its reshape.
static void checkExpertParallelism(Checker &C) {
  const Role &R = C.role();
  if (Flag Broken = R.Engine.since(March2025); *Broken && R.uses(Axis::Ep))
    C.error("nanotron cannot start with expert parallelism at any world size",
            {R.degree(Axis::Ep), Broken});
}

// trainer.py: _load_model_checkpoint
static void checkFreshContextParallelism(Checker &C) {
  const Role &R = C.role();
  if (Flag Enforced = R.Engine.since(June2025);
      *Enforced && R.uses(Axis::Cp) && R.Checkpoint.Resume.unset())
    C.error("nanotron cannot initialise weights under context parallelism",
            {R.degree(Axis::Cp), Enforced})
        .Help = "start from checkpoints.resume_checkpoint_path";
}

// optim/gradient_accumulator.py: get_fp32_accum_hook
static void checkZeroWithFp32Accumulation(Checker &C) {
  const Role &R = C.role();
  const Flag &Accumulates = R.Extras[key::Fp32Accumulation];
  if (Flag Broken = R.Engine.since(June2025); *Broken && R.uses(Axis::Dp) &&
                                              R.Mesh.Zero.exceeds(0) &&
                                              Accumulates.is(true))
    C.error("nanotron has not implemented ZeRO with fp32 gradient "
            "accumulation, so the first "
            "backward pass fails",
            {R.Mesh.Zero, Accumulates, R.degree(Axis::Dp), Broken})
        .Help = "use zero_stage: 0, or accumulate_grad_in_fp32: false";
}

// parallel/tensor_parallel/nn.py: TensorParallelRowLinear
static void checkAsyncTp(Checker &C) {
  const Role &R = C.role();
  const Flag &Async = R.Extras[key::AsyncTp];
  if (Async.is(true) && R.Mesh.SequenceParallel.is(false) &&
      R.Model.Family.known())
    C.error("asynchronous tensor-parallel communication needs tp_mode: "
            "REDUCE_SCATTER",
            {Async, R.Extras[key::TpMode]});
}

static bool writeLayout(LayoutWriter &W) {
  const Tuning &To = W.To;
  if (!W.keeps({&Tuning::Cp, &Tuning::Ep, &Tuning::VirtualStages}) ||
      To.Zero > 1 || To.Recompute == Recompute::Selective)
    return false;
  for (Axis A : {Axis::Dp, Axis::Pp, Axis::Tp})
    W.set(joinPath("parallelism", nameOf(A)), To.degree(A));
  if (W.changesSequenceParallel())
    W.choose("parallelism.tp_mode",
             To.SequenceParallel ? "REDUCE_SCATTER" : "ALL_REDUCE");
  W.toggle("parallelism.recompute_layer", To.Recompute == Recompute::Full);
  if (!W.keeps({&Tuning::Zero}))
    W.set("optimizer.zero_stage", To.Zero);
  W.set("tokens.micro_batch_size", To.Micro);
  W.set("tokens.batch_accumulation_per_replica", To.Microbatches);
  return true;
}

static constexpr SourceLayout Source{
    .Folders = "nanotron third_party/nanotron",
    .Schemas = "src/nanotron/config/config.py "
               "src/nanotron/config/models_config.py "
               "src/nanotron/config/parallelism_config.py "
               "src/nanotron/config/lighteval_config.py"};

static constexpr Format Formats[] = {Format::Yaml};
static constexpr StringLiteral SignatureKeys[] = {
    "parallelism model_config tp", "pp_engine",
    "batch_accumulation_per_replica"};
static constexpr Check OwnChecks[] = {
    {Rule::WorldSize, checkSmallWorld},
    {Rule::LayersDivisibility, checkEmptyStages},
    {Rule::IncompatibleFeatures, checkExpertParallelism},
    {Rule::IncompatibleFeatures, checkFreshContextParallelism},
    {Rule::IncompatibleFeatures, checkZeroWithFp32Accumulation},
    {Rule::IncompatibleFeatures, checkAsyncTp},
};

const Framework nanotron::Descriptor{
    .Name = "nanotron",
    .Keys = keys,
    .Source = &Source,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .Bind = bind,
    .Lower = lower,
    .Constraints = constraints,
    .Microbatches = microbatches,
    .Variables = variables,
    .WriteLayout = writeLayout,
    .ReadsOnlyTorchVariables = true,
    .OwnChecks = OwnChecks,
};
