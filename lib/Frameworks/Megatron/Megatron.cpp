//===- Megatron.cpp - Megatron-LM's own rules -----------------------------===//

#include "Frameworks/Megatron/Megatron.h"

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Engines/Features.h"
#include "Engines/Transformer.h"

using namespace meshc;
using namespace meshc::megatron;

bool megatron::isMegatronCommand(const CommandLine &Line) {
  // Lightning's programs borrow Megatron's names, but parse and launch for
  // themselves.
  if (Line.hasAny("--num-nodes") && Line.hasAny("--devices --num-gpus"))
    return false;
  return Line.Unseen.mayHide("--num-attention-heads") ||
         Line.hasAny(
             "--tensor-model-parallel-size --pipeline-model-parallel-size "
             "--expert-model-parallel-size") ||
         (Line.hasAny("--num-attention-heads") &&
          Line.hasAny("--micro-batch-size --model-parallel-size"));
}

Binding megatron::bindOwnProgram(const CommandLine &Line) {
  Binding Bound{std::nullopt, Line.Flags, Line.Unseen, /*IsExtended=*/true};
  // Such a program evaluates in its own way. It may take the model's shape from
  // a checkpoint, and pass -1 only to satisfy the parser.
  std::erase_if(Bound.Overrides, [](const CommandLineFlag &F) {
    return F.Name.starts_with("--eval-") && F.Name.ends_with("-batch-size");
  });
  for (CommandLineFlag &Flag : Bound.Overrides)
    if (Flag.Values.size() == 1 && Flag.Values[0].Text == "-1")
      Flag.Values[0].From = {
          Origin::Unknown, "",
          formatted("{} is -1, which the program replaces", Flag.Name)};
  return Bound;
}

static std::optional<Binding> bind(const Invocation &Call) {
  CommandLine Line(Call, keys);
  bool IsStock = isOneOf(
      Call.Program,
      "pretrain_gpt.py pretrain_bert.py pretrain_mamba.py pretrain_hybrid.py");
  if (!isMegatronCommand(Line) && !(IsStock && !Line.Unseen.Anything.empty()))
    return std::nullopt;
  // training/arguments.py: parse_args
  if (Line.hasAny("--yaml-cfg")) {
    std::erase_if(Line.Flags, [](const CommandLineFlag &F) {
      return F.Name != "--yaml-cfg";
    });
    Line.Unseen.Anything = "the file of --yaml-cfg replaces Megatron's flags";
  }
  return IsStock ? Binding{std::nullopt, std::move(Line.Flags), Line.Unseen}
                 : bindOwnProgram(Line);
}

// training/arguments.py: validate_args
std::vector<VariableNeed> megatron::neededVariables(const Role &R) {
  if (R.Extras[key::OwnConnections].known())
    return {};
  for (FlagKey Fsdp : {key::UseTorchFsdp2, key::UseMegatronFsdp})
    if (R.isOn(Fsdp))
      return {{MaxConnections,
               "1",
               "FSDP",
               {R.Extras[Fsdp]},
               /*IsForbidden=*/true}};

  std::string Gpu = StringRef(R.Cluster.Gpu.Contents.value_or("")).upper();
  bool IsBlackwell = llvm::any_of(words("B100 B200 B300"), [&](StringRef Chip) {
    return StringRef(Gpu).contains(Chip);
  });
  Axis Parallel = R.uses(Axis::Tp) ? Axis::Tp : Axis::Cp;
  bool Applies = *R.Engine.since({0, 12}) ||
                 (R.uses(Axis::Tp) && R.Mesh.SequenceParallel.is(true));
  if (!R.uses(Parallel) || !Applies || IsBlackwell || usesFsdp(R) ||
      !R.isOff(key::OverlapMoeExpertParallelComm) ||
      !R.isOff(key::UseMegatronFsdp))
    return {};
  Flag BeforeBlackwell =
      R.Cluster.Gpu.known()
          ? Flag::fixed(true)
          : Flag::assumed(true, "GPUs older than Blackwell (--gpu)");
  return {{MaxConnections,
           "1",
           formatted("{} above 1", Parallel),
           {R.degree(Parallel), BeforeBlackwell},
           /*IsForbidden=*/false,
           "fsdp"}};
}

// training/arguments.py: validate_args
static void checkOtherBatches(Checker &C) {
  const Role &R = C.role();
  const Count &Global = R.Extras[key::GlobalBatchSize],
              &Eval = R.Extras[key::EvalGlobalBatchSize];
  const Count &EvalMicro = R.Extras[key::EvalMicroBatchSize];
  bool Rounds = R.isOn(key::DecreaseBatchSizeIfNeeded);
  if (!Rounds && Eval.unset() && EvalMicro.unset())
    return;

  Count Step = productOf({batchReplicas(R), R.Batch.Micro}, "");
  if (Rounds && Global.known() && Step.exceeds(*Global)) {
    C.error(
        formatted(
            "the global batch of {} rounds down to nothing: dp x micro is {}",
            Global, Step),
        {Global, Step});
    return;
  }
  // Evaluation inherits the batch as it was before it was rounded.
  const Count &Total =
      Eval.unset() ? (Global.unset() ? R.Batch.Global : Global) : Eval;
  Count Unit =
      EvalMicro.unset() ? Step : productOf({batchReplicas(R), EvalMicro}, "");
  Flag Enforced = Eval.unset() ? R.Engine.since({0, 18}) : Flag::fixed(true);
  if (!*Enforced || !C.needs(Total, Unit) || *Total % *Unit == 0)
    return;
  Diagnostic &D = C.error(
      formatted(
          "the evaluation batch of {} is not a multiple of dp x micro = {}",
          Total, Unit),
      {Total, Unit, Enforced});
  D.Help = useOneOf({tryNearest(C, Total, *Unit)});
}

// core/num_microbatches_calculator.py: RampupBatchsizeNumMicroBatchesCalculator
void megatron::checkRamp(Checker &C) {
  const Role &R = C.role();
  const Word &Ramp = R.Extras[key::Ramp];
  Flag Ignored = R.Engine.since({0, 18});
  SmallVector<StringRef> Numbers =
      words(Ramp.known() ? StringRef(*Ramp).trim("[]") : "");
  int32_t Start = 0, Increment = 0;
  if (Numbers.size() != 3 || Numbers[0].getAsInteger(10, Start) ||
      Numbers[1].getAsInteger(10, Increment) || Start < 1 || Increment < 1 ||
      (*Ignored && !Ignored.From.isAssumed()) ||
      R.isOn(key::DecreaseBatchSizeIfNeeded) || R.isOn(key::OnlyInfers) ||
      !C.needs(R.Batch.Global))
    return;
  Flag Ramps =
      *Ignored
          ? Flag::assumed(true, "a Megatron before 0.18, which has the ramp")
          : Flag::fixed(true);
  const Count &Global = R.Batch.Global;
  if (*Global < Start || (*Global - Start) % Increment != 0) {
    C.error(formatted("a ramp from {} in steps of {} does not reach the global "
                      "batch of {}",
                      Start, Increment, Global),
            {Ramp, Global, Ramps});
    return;
  }
  Count Unit = productOf({batchReplicas(R), R.Batch.Micro}, "");
  if (!C.needs(Unit))
    return;
  // People add nodes once a run has left the small batches behind.
  if (!R.Checkpoint.Resume.unset() && !R.Saved.Absence.known())
    Ramps = Ramps.guessing("that the checkpoint is not past that batch");
  // If its first two batches divide, so do all the others.
  for (int64_t Size : {int64_t(Start), int64_t(Start) + Increment})
    if (Size < *Global && Size % *Unit != 0) {
      C.error(formatted(
                  "the ramp's batch of {} is not a multiple of dp x micro = {}",
                  Size, Unit),
              {Ramp, Unit, Ramps});
      return;
    }
}

static void checkUnusedGroups(Checker &C) {
  const Role &R = C.role();
  const Count &Groups = R.Extras[key::NumQueryGroups];
  if (Groups.From.Loc && Groups.known() && R.Model.Heads.known() &&
      *Groups != *R.Model.Heads && R.isOff(key::GroupQueryAttention) &&
      R.isOff(key::MultiLatentAttention))
    C.warning("without --group-query-attention, every head keeps its own keys "
              "and values",
              {Groups});
}

bool megatron::usesFsdp(const Role &R) {
  return R.isOn(key::UseTorchFsdp2) || R.isOn(key::UseMegatronFsdp) ||
         R.isOn(key::UseCustomFsdp);
}

static void checkSharding(Features &F, const Role &R) {
  Condition Fsdp2 = F.flag(key::UseTorchFsdp2),
            OwnFsdp = F.flag(key::UseMegatronFsdp);
  for (const Condition &Other :
       {F.axis(Axis::Pp), F.axis(Axis::Ep),
        F.flag(key::UseDistributedOptimizer), F.flag(key::Fp16)})
    F.excludes(Fsdp2, Other);
  F.needs(Fsdp2, F.flag(key::UntieEmbeddingsAndOutputWeights));
  F.needs(Fsdp2, F.flag(key::NoGradientAccumulationFusion));
  F.needs(Fsdp2, F.choice(key::CkptFormat, "torch_dist torch_dcp"));

  Condition Dcp = F.choice(key::CkptFormat, "torch_dcp"),
            Dtensor = F.choice(key::CkptFormat, "fsdp_dtensor");
  F.needs(Dcp, Fsdp2);
  F.excludes(Dcp, F.axis(Axis::Tp));
  F.needs(OwnFsdp, Dtensor, {0, 15});
  F.needs(Dtensor, OwnFsdp);
  // core/distributed/distributed_data_parallel_config.py: bf16 implies fp32
  // sums.
  if (R.isOff(key::GradReduceInBf16) && R.Extras[key::MainGradsDtype].unset()) {
    const Word &Type = R.Extras[key::MegatronFsdpMainGradsDtype];
    F.needs(
        both(OwnFsdp.Name + " with --bf16", OwnFsdp, F.flag(key::Bf16)),
        when("--megatron-fsdp-main-grads-dtype fp32 or --grad-reduce-in-bf16",
             Type.orDefault("auto"),
             [](StringRef Name) { return Name == "fp32"; }),
        {0, 21});
  }

  // The distributed Muon optimizer gathers parameters too.
  if ((!usesFsdp(R) || R.isOn(key::UseTorchFsdp2)) &&
      !R.Training.Optimizer.is("dist_muon"))
    F.needs(F.flag(key::OverlapParamGather),
            F.flag(key::UseDistributedOptimizer));
  F.needs(F.flag(key::OverlapParamGather), F.flag(key::OverlapGradReduce));
}

// training/arguments.py: validate_args
static void checkFeatures(Checker &C) {
  const Role &R = C.role();
  Features F(C);
  if (R.isOn(key::Fp16) && R.isOn(key::Bf16))
    C.contradiction("--fp16 cannot be combined with --bf16",
                    {R.Extras[key::Fp16], R.Extras[key::Bf16]});
  F.excludes(F.flag(key::MultiLatentAttention),
             F.flag(key::GroupQueryAttention), {0, 12});
  // With tp at 1, Megatron switches sequence parallelism off.
  F.needs(F.flag(key::TpCommOverlap), R.isOn(key::SequenceParallel)
                                          ? F.axis(Axis::Tp)
                                          : F.flag(key::SequenceParallel));
  checkSharding(F, R);
}

bool megatron::changesOnlySizes(const LayoutWriter &W) {
  return W.keeps({&Tuning::Cp, &Tuning::Ep, &Tuning::VirtualStages,
                  &Tuning::Zero}) &&
         !W.changesRecompute() && !W.changesSequenceParallel();
}

static bool writeLayout(LayoutWriter &W) {
  const Tuning &To = W.To;
  if ((To.Zero > 1 || W.From.Zero > 1) && !W.keeps({&Tuning::Zero}))
    return false;
  // Scripts this old are for code that has few of today's flags.
  if (!*W.R.Engine.since({0, 5}) && !changesOnlySizes(W))
    return false;
  if (!megatron_core::writeLayout(W, Spellings))
    return false;
  if (W.changesRecompute())
    W.remove(
        "--recompute-activations --checkpoint-activations --recompute-modules");
  if (To.Tp == 1)
    W.remove(Spellings[key::TpCommOverlap]);
  if (!W.keeps({&Tuning::Zero}))
    W.toggle(Spellings[key::UseDistributedOptimizer], To.Zero == 1);
  if (W.keeps({&Tuning::Replicas}))
    return true;
  W.set(Spellings[key::NumDistributedOptimizerInstances], To.Replicas, 1);
  return *W.R.Engine.since({0, 10});
}

static constexpr Format Formats[] = {Format::Yaml};
static constexpr StringLiteral SignatureKeys[] = {"MODEL_ARGS ENV_VARS"};
static constexpr Cause BadBatch[] = {{Rule::BatchDivisibility}};
static constexpr Check OwnChecks[] = {
    {Rule::BatchDivisibility, checkOtherBatches, BadBatch},
    {Rule::BatchDivisibility, checkRamp, BadBatch},
    {Rule::IgnoredSetting, checkUnusedGroups},
    {Rule::ConfigConflict, checkPositions},
    {Rule::IncompatibleFeatures, checkFeatures},
};

const Framework megatron::Descriptor{
    .Name = "megatron",
    .Keys = keys,
    .Package = "megatron-core",
    .Source = &Source,
    .Formats = Formats,
    .Recognizes =
        [](const Node &Root) {
          return Root.hasAny(
              "MODEL_ARGS.--tensor-model-parallel-size "
              "MODEL_ARGS.--micro-batch-size MODEL_ARGS.--num-layers");
        },
    .Section = "MODEL_ARGS",
    .SignatureKeys = SignatureKeys,
    .Bind = bind,
    .ScriptSignature = "-model-parallel-size --num-attention-heads",
    .Lower = lower,
    .Engines = megatron_core::Engines,
    .Variables = neededVariables,
    .WriteLayout = writeLayout,
    .HybridStage = 1,
    .TakesZeroStage = false,
    .ReadsOnlyTorchVariables = true,
    .OwnChecks = OwnChecks,
};
