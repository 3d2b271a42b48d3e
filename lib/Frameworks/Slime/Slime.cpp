//===- Slime.cpp - slime's flags and its own rules ------------------------===//

#include "Frameworks/Slime/Slime.h"

#include "Analysis/Remedy.h"
#include "Engines/Inference.h"
#include "Engines/Ray.h"

using namespace meshc;
using namespace meshc::slime;
using megatron::Natural;
using megatron::Real;
using megatron::Size;
using megatron::Switch;

// utils/arguments.py. Only the flags that meshc reads are here.
// clang-format off
static constexpr Key Flags[] = {
    {"", "--actor-num-nodes --actor-num-gpus-per-node --critic-num-nodes "
     "--critic-num-gpus-per-node --max-tokens-per-gpu --n-samples-per-prompt "
     "--num-gpus-per-node --num-steps-per-rollout --over-sampling-batch-size "
     "--rollout-batch-size --rollout-num-gpus-per-engine --sglang-dp-size "
     "--sglang-data-parallel-size --sglang-pp-size "
     "--sglang-pipeline-parallel-size", Size},
    {"", "--rollout-num-gpus", Natural},
    {"", "--kl-coef --kl-loss-coef --norm-epsilon --rotary-base", Real},
    {"", "--colocate --debug-rollout-only --debug-train-only "
     "--sglang-enable-dp-attention --use-dynamic-batch-size --use-kl-loss",
     Switch},
    {"", "--advantage-estimator --hf-checkpoint --load-debug-rollout-data "
     "--num-epoch --num-rollout --prefill-num-servers --ref-load "
     "--rollout-external-engine-addrs --sglang-config --sglang-ep-size "
     "--sglang-tp-size --train-backend"},
    // These are only held against one another.
    {"", "--rollout-max-context-len --rollout-max-prompt-len", Natural},
    {"", "--rollout-temperature", Real},
    {"", "--balance-by-flops --disable-rollout-global-dataset "
     "--enable-mtp-training --get-mismatch-metrics --keep-old-actor "
     "--normalize-advantages --release-train --use-opd --use-rollout-logprobs "
     "--use-tis", Switch},
    {"", "--custom-tis-function-path --eval-config --eval-prompt-data "
     "--freeze-params-name-list --megatron-config-path "
     "--only-train-params-name-list --opd-teacher-load --opd-type "
     "--update-weight-mode --update-weight-transport"},
};
// clang-format on

const Schema &slime::keys() {
  static constexpr NamedVersion Releases[] = {{"0.3.1", {0, 3, 1}}};
  // The parser passes over flags that it lacks, and programs add their own.
  static const std::vector<Key> OfMegatron = megatron::undatedFlags();
  static const Schema All(
      {.Name = "slime", .Releases = Releases, .IsExtended = everyConfig},
      {OfMegatron, Flags});
  return All;
}

static std::optional<Binding> bind(const Invocation &Call) {
  if (!Call.hasFlag("--hf-checkpoint --actor-num-nodes "
                    "--actor-num-gpus-per-node"))
    return std::nullopt;
  CommandLine Line(Call, keys);
  if (!Line.hasAny("--rollout-batch-size") &&
      !Line.Unseen.mayHide("--rollout-batch-size"))
    return std::nullopt;
  Binding Bound{std::nullopt, Line.Flags, Line.Unseen};
  for (const CommandLineFlag &Given : Line.Flags)
    if (Given.Name == "--colocate" && Call.Program == "train_async.py") {
      Diagnostic &D = Bound.Found.emplace_back(Diagnostic{
          Rule::IncompatibleFeatures, Severity::Error, Given.Loc,
          "train_async.py cannot be combined with --colocate, so it refuses "
          "to start"});
      noteAssumption(Given.From, D);
    }
  return Bound;
}

// slime_validate_args, and utils/dp_schedule.py: build_dp_schedule
static void checkRollout(Checker &C) {
  const Role &R = C.role();
  const Count &Prompts = R.Extras[key::Prompts], &Steps = R.Extras[key::Steps],
              &Stated = R.Extras[megatron::key::GlobalBatchSize],
              &Drawn = R.Extras[key::Oversampled], &Global = R.Batch.Global;
  Count Samples = productOf({Prompts, R.Extras[key::Repeats]}, "");
  if (R.Name != "actor" || !C.needs(Lack::Understanding, Samples))
    return;
  if (Steps.exceeds(*Samples)) {
    C.error(formatted("a rollout's {} do not fill {} steps",
                      counted(*Samples, "sample"), Steps),
            {Steps, Samples});
    return;
  }
  if (!C.needs(Global))
    return;
  Count Unit = productOf({ray::sureReplicas(R), R.Batch.Micro}, "");
  std::string Rollout =
      formatted("a rollout has {} x {} = {} samples",
                counted(*Prompts, "prompt"), R.Extras[key::Repeats], Samples);
  if (Drawn.known() && *Drawn < *Prompts)
    C.error(formatted("slime draws {} for a rollout of {}, so it refuses to "
                      "start",
                      counted(*Drawn, "prompt"), Prompts),
            {Drawn, Prompts});
  else if (Steps.known() && Stated.known() && *Stated != *Samples / *Steps)
    C.error(formatted("{} for {}, which is not a global batch of {}, so slime "
                      "refuses to start",
                      Rollout, counted(*Steps, "step"), Stated),
            {Stated, Samples, Steps})
        .Help = "give only one of --global-batch-size and "
                "--num-steps-per-rollout";
  else if (Steps.known() && Stated.unset() && Unit.known() &&
           *Global % *Unit != 0)
    C.error(formatted("{}, so each of its {} has {}, which is not a multiple "
                      "of dp x micro = {}, and slime refuses to start",
                      Rollout, counted(*Steps, "step"), Global, Unit),
            {Steps, Samples, Unit});
  else if (*Samples < *Global)
    C.error(formatted("{}, fewer than the global batch of {}, so the job fails "
                      "in its first step, after the rollout",
                      Rollout, Global),
            {Global, Samples});
  else if (*Samples % *Global != 0) {
    Diagnostic &D = C.warning(
        formatted("{}, and global batches of {} leave {} of them over, "
                  "which slime drops or, up to 0.2.0, refuses",
                  Rollout, Global, *Samples % *Global),
        {Prompts, Samples, Global});
    D.Help = useOneOf({Steps.unset() ? tryNearest(C, Prompts) : ""});
  }
}

// ray/rollout.py: _allocate_rollout_engine_addr_and_ports_normal
static void checkHostSize(Checker &C) {
  const Role &Actor = C.role();
  const Count &Taken = Actor.Extras[key::HostGpus];
  Count Real = C.job().Launch.Ray.GpusPerNode;
  if (!Real.known() && Actor.Cluster.Nodes.exceeds(1) &&
      Actor.Cluster.GpusPerNode.known()) {
    Real = Actor.Cluster.GpusPerNode;
    Real.From.assume("that the actor takes whole nodes");
  }
  for (const Role &R : C.job().Roles)
    if (R.Kind == RoleKind::Generates && Real.known() && Taken.exceeds(*Real) &&
        R.Cluster.WorldSize.exceeds(*Real))
      C.error(
           formatted("slime assumes that a node has {} GPUs, but it has {}, so "
                     "the engines of later nodes cannot bind their address",
                     Taken, Real),
           {Taken, Real, R.Cluster.WorldSize})
          .Help = formatted("use --num-gpus-per-node {}", Real);
}

static constexpr const Engine *Engines[] = {&megatron_core::Rules,
                                            &inference::Rules, &ray::Rules};
static constexpr Cause BadBatch[] = {{Rule::BatchDivisibility}};
static constexpr Cause TooFewGpus[] = {{Rule::ProcessCount, Severity::Warning}};
static constexpr Check OwnChecks[] = {
    {Rule::BatchMismatch, checkRollout, BadBatch},
    {Rule::RankMapping, checkHostSize, TooFewGpus}};
static constexpr Rule OutOfScope[] = {Rule::PipelineMicrobatches,
                                      Rule::PipelineBubble, Rule::CpuAllocation,
                                      Rule::LossNormalization};

const Framework slime::Descriptor{
    .Name = "slime",
    .Keys = keys,
    .Bind = bind,
    .ScriptSignature = "--rollout-batch-size",
    .Lower = lower,
    .Engines = Engines,
    .Variables = megatron::neededVariables,
    .IsRayDriver = true,
    .OwnChecks = OwnChecks,
    .OutOfScope = OutOfScope,
};
