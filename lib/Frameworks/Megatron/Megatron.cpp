//===- Megatron.cpp - Megatron-LM's own rules -----------------------------===//

#include "Frameworks/Megatron/Megatron.h"

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Frameworks/SharedRules.h"

using namespace meshc;
using namespace meshc::megatron;

bool megatron::isMegatronCommand(const CommandLine &Line) {
  auto HasShape = [](const auto &Gap) {
    return StringRef(Gap.first).contains("--num-attention-heads");
  };
  // Lightning's programs borrow Megatron's names, but parse and launch for
  // themselves.
  if (Line.hasAny("--num-nodes") && Line.hasAny("--devices --num-gpus"))
    return false;
  return llvm::any_of(Line.Unseen.Candidates, HasShape) ||
         Line.hasAny(
             "--tensor-model-parallel-size --pipeline-model-parallel-size "
             "--expert-model-parallel-size") ||
         (Line.hasAny("--num-attention-heads") &&
          Line.hasAny("--micro-batch-size --model-parallel-size"));
}

Binding megatron::bindOwnProgram(const CommandLine &Line) {
  Binding Bound{std::nullopt, Line.Flags, Line.Unseen, /*IsExtended=*/true};
  // Its evaluation is its own, and it may take the model's shape from a
  // checkpoint, passing -1 only to satisfy the parser.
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
      Call.Program, "pretrain_gpt.py pretrain_mamba.py pretrain_hybrid.py");
  if (!isMegatronCommand(Line) && !(IsStock && !Line.Unseen.Anything.empty()))
    return std::nullopt;
  return IsStock ? Binding{std::nullopt, std::move(Line.Flags), Line.Unseen}
                 : bindOwnProgram(Line);
}

static std::vector<Divisibility> constraints(const Job &J) {
  std::vector<Divisibility> Constraints = attentionConstraints(J);
  // From f7dfb99795, ranks can share a key/value head.
  const Count &KvHeads = J.Model.KvHeads, &Tp = J.degree(Axis::Tp);
  if (KvHeads.known() && Tp.known() && *Tp % *KvHeads == 0)
    Constraints.back().Applies =
        J.Framework.since({0, 16}).map(std::logical_not());

  // core/tensor_parallel/layers.py, when the model is built.
  if (J.Model.Experts.is(0))
    Constraints.push_back({Rule::HeadsDivisibility,
                           &J.Model.Ffn,
                           "feed-forward unit",
                           {Axis::Tp}});
  else
    Constraints.push_back({Rule::HeadsDivisibility,
                           &J.Model.ExpertFfn,
                           "expert feed-forward unit",
                           {J.Mesh.EtpFollowsTp ? Axis::Etp : Axis::Tp}});
  Constraints.push_back(expertConstraint(J));

  if (!J.omits(Axis::Cp))
    Constraints.push_back(
        sequenceConstraint(J, {Axis::Cp}, 2, J.Framework.since({0, 8})));
  // core/tensor_parallel/mappings.py, at the first step.
  if (!J.omits(Axis::Tp))
    Constraints.push_back(sequenceConstraint(J, {Axis::Cp, Axis::Tp}, 1,
                                             J.Mesh.SequenceParallel));
  return Constraints;
}

// training/arguments.py: validate_args
static std::vector<VariableNeed> variables(const Job &J) {
  constexpr StringLiteral Name = "CUDA_DEVICE_MAX_CONNECTIONS";
  for (const char *Fsdp : {"--use-torch-fsdp2", "--use-megatron-fsdp"})
    if (isOn(J, Fsdp))
      return {{Name, "1", "FSDP", {J.Extras.flag(Fsdp)}, /*IsForbidden=*/true}};

  std::string Gpu = StringRef(J.Cluster.Gpu.Contents.value_or("")).upper();
  bool IsBlackwell = llvm::any_of(words("B100 B200 B300"), [&](StringRef Chip) {
    return StringRef(Gpu).contains(Chip);
  });
  Axis Parallel = J.uses(Axis::Tp) ? Axis::Tp : Axis::Cp;
  bool Applies = *J.Framework.since({0, 12}) ||
                 (J.uses(Axis::Tp) && J.Mesh.SequenceParallel.is(true));
  if (!J.uses(Parallel) || !Applies || IsBlackwell || usesFsdp(J) ||
      !isOff(J, "--overlap-moe-expert-parallel-comm") ||
      !isOff(J, "--use-megatron-fsdp"))
    return {};
  Flag BeforeBlackwell =
      J.Cluster.Gpu.known()
          ? Flag::fixed(true)
          : Flag::assumed(true, "GPUs older than Blackwell (--gpu)");
  return {{Name,
           "1",
           formatted("{} above 1", Parallel),
           {J.degree(Parallel), BeforeBlackwell},
           /*IsForbidden=*/false,
           "fsdp"}};
}

// core/parallel_state.py: initialize_model_parallel
static void checkGroups(Checker &C) {
  const Job &J = C.job();
  if (C.hasFound(Rule::WorldSize) || !J.Mesh.EtpFollowsTp)
    return;
  Count Dense = degreeProduct(J, {Axis::Cp, Axis::Tp}),
        Expert = degreeProduct(J, {Axis::Ep, Axis::Etp});
  const Flag &DataOutermost = J.Extras.flag("--use-tp-pp-dp-mapping");
  Flag Enforced = J.Framework.since({0, 11});
  if (DataOutermost.is(true) && J.uses(Axis::Pp) && *Enforced &&
      C.needs(Dense, Expert) && *Dense != *Expert)
    C.error(formatted("with data outermost, a pipeline needs cp x tp = ep x "
                      "etp, but they are {} and {}",
                      Dense, Expert),
            {DataOutermost, Dense, Expert, Enforced});

  const Count &Instances =
      J.Extras.count("--num-distributed-optimizer-instances");
  if (!Instances.exceeds(1))
    return;
  for (const Count &Copies :
       {degreeProduct(J, {Axis::Dp, Axis::Cp}),
        quotientOf(degreeProduct(J, J.Mesh.ExpertsRecut), Expert, "edp")})
    if (C.needs(Copies) && *Copies % *Instances != 0) {
      Diagnostic &D =
          C.error(formatted("{} optimizer instances do not divide {} = {}",
                            Instances, Copies.From.Reason, Copies),
                  {Instances, Copies});
      D.Help = useOneOf({tryNearest(C, Instances)});
      return;
    }
}

// training/arguments.py: validate_args
static void checkOtherBatches(Checker &C) {
  const Job &J = C.job();
  const Count &Global = J.Extras.count("--global-batch-size"),
              &Eval = J.Extras.count("--eval-global-batch-size");
  const Count &EvalMicro = J.Extras.count("--eval-micro-batch-size");
  bool Rounds = isOn(J, "--decrease-batch-size-if-needed");
  if (C.hasFound(Rule::BatchDivisibility) ||
      (!Rounds && Eval.unset() && EvalMicro.unset()))
    return;

  Count Step = productOf({batchReplicas(J), J.Batch.Micro}, "");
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
      Eval.unset() ? (Global.unset() ? J.Batch.Global : Global) : Eval;
  Count Unit =
      EvalMicro.unset() ? Step : productOf({batchReplicas(J), EvalMicro}, "");
  Flag Enforced = Eval.unset() ? J.Framework.since({0, 18}) : Flag::fixed(true);
  if (!*Enforced || !C.needs(Total, Unit) || *Total % *Unit == 0)
    return;
  Diagnostic &D = C.error(
      formatted(
          "the evaluation batch of {} is not a multiple of dp x micro = {}",
          Total, Unit),
      {Total, Unit, Enforced});
  D.Help = useOneOf({tryNearest(C, Total, *Unit)});
}

void megatron::checkHeadSize(Checker &C) {
  if (C.job().Extras.count("--kv-channels").unset())
    if (Diagnostic *D = reportHeadSize(C))
      D->Help = "give the size of a head with --kv-channels";
}

static void checkHasExperts(Checker &C) {
  const Job &J = C.job();
  if (J.uses(Axis::Ep) && J.Model.Experts.is(0))
    C.error(formatted("ep {} needs --num-experts", J.degree(Axis::Ep)),
            {J.degree(Axis::Ep), J.Model.Experts});
}

static void checkUnusedGroups(Checker &C) {
  const Job &J = C.job();
  const Count &Groups = J.Extras.count("--num-query-groups");
  if (Groups.known() && J.Model.Heads.known() && *Groups != *J.Model.Heads &&
      isOff(J, "--group-query-attention") &&
      isOff(J, "--multi-latent-attention"))
    C.warning("without --group-query-attention, every head keeps its own keys "
              "and values",
              {Groups});
}

static constexpr Format Formats[] = {Format::Yaml};
static constexpr StringLiteral SignatureKeys[] = {"MODEL_ARGS ENV_VARS"};
static constexpr Check OwnChecks[] = {
    {Rule::WorldSize, checkGroups},
    {Rule::BatchDivisibility, checkOtherBatches},
    {Rule::PipelineMicrobatches, checkInterleaving},
    {Rule::HeadsDivisibility, checkHeadSize},
    {Rule::LayersDivisibility, checkStages},
    {Rule::ExpertsDivisibility, checkHasExperts},
    {Rule::IgnoredSetting, checkUnusedGroups},
    {Rule::ConfigConflict, checkPositions},
    {Rule::IncompatibleFeatures, checkFeatures},
};

const Framework megatron::Descriptor{
    .Name = "megatron",
    .Keys = keys,
    .Formats = Formats,
    .Recognizes =
        [](const Node &Root) {
          return Root.hasAny(
              "MODEL_ARGS.--tensor-model-parallel-size "
              "MODEL_ARGS.--micro-batch-size MODEL_ARGS.--num-layers");
        },
    .Section = "MODEL_ARGS",
    .SignatureKeys = SignatureKeys,
    .SeverityOf = severityInPython,
    .Bind = bind,
    .Lower = lower,
    .Constraints = constraints,
    .Variables = variables,
    .WriteLayout = writeLayout,
    .ReadsOnlyTorchVariables = true,
    .OwnChecks = OwnChecks,
};
