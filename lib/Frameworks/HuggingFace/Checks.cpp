//===- Checks.cpp - What the trainers require -----------------------------===//

#include "Engines/Fsdp.h"
#include "Engines/Transformer.h"
#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;
using namespace meshc::hugging_face;

/// DeepSpeed's AutoTP deals uneven heads out unevenly.
std::vector<Divisibility> hugging_face::constraints(const Role &R) {
  std::vector<Divisibility> Constraints;
  if (!R.isOn(deepspeed::key::Enabled))
    Constraints = attentionConstraints(R);
  Constraints.push_back(expertConstraint(R));
  return Constraints;
}

// transformers/integrations/deepspeed.py: fill_match
template <typename T>
static bool reportMismatch(Checker &C, const Value<T> &Engine,
                           const Value<T> &Own) {
  if (Engine.From.Kind != Origin::Written || !Own.known() || *Engine == *Own)
    return false;
  C.error(formatted("DeepSpeed's {} is {}, but the trainer's {} is {}",
                    Engine.From.Name, Engine, Own.From.Name, Own),
          {Engine, Own, C.role().Extras[key::UsesTrainer]})
      .Help = "give both the same value, or make DeepSpeed's \"auto\"";
  return true;
}

static void checkEngineBatch(Checker &C) {
  const Role &R = C.role();
  const Count &Steps = R.Batch.Microbatches,
              &Global = R.Extras[deepspeed::key::GlobalBatch];
  if (!R.isOn(deepspeed::key::Enabled))
    return;
  bool Differs =
      reportMismatch(C, R.Extras[deepspeed::key::MicroBatch], R.Batch.Micro);
  Differs |= reportMismatch(C, R.Extras[deepspeed::key::Microbatches], Steps);
  if (const Flag &Omits = R.Extras[key::OmitsAccumulation];
      Omits.is(true) && Steps.exceeds(1)) {
    C.report(
         Global.unset() ? Severity::Warning : Severity::Error,
         formatted("the trainer accumulates {} steps, but DeepSpeed's "
                   "config has no gradient_accumulation_steps, so it takes 1",
                   Steps),
         {Omits, Steps, R.Extras[key::UsesTrainer]})
        .Help = "add \"gradient_accumulation_steps\": \"auto\"";
    return;
  }
  // The Trainer counts every rank here, whatever the mesh.
  Count Own = productOf({R.Cluster.WorldSize, R.Batch.Micro, Steps}, "");
  Own.From.Name = "ranks x micro x accumulation";
  if (!Differs && Global.known() && C.needs(Own))
    reportMismatch(C, Global, Own);
}

static void checkEngineSettings(Checker &C) {
  const Role &R = C.role();
  reportMismatch(C, R.Extras[deepspeed::key::Clipping],
                 R.Gradients.MaxNorm.map([](double N) { return toText(N); }));
  for (auto [Own, Engines] : {std::pair{key::Bf16, deepspeed::key::Bf16},
                              {key::Fp16, deepspeed::key::Fp16}}) {
    Flag Engine = R.Extras[Engines];
    Engine.From.Name = Own.Name.str() + ".enabled";
    if (reportMismatch(C, Engine, R.Extras[Own]))
      return;
  }
}

static void checkEngineClipping(Checker &C) {
  const Role &R = C.role();
  const Flag &Omits = R.Extras[key::OmitsClipping];
  const Value<double> &Limit = R.Gradients.MaxNorm;
  const Word &Default = R.Extras[deepspeed::key::Clipping];
  // People give a limit that no gradient reaches in order to turn clipping off.
  constexpr double Unreached = 1e6;
  if (!Omits.is(true) || Limit.From.Kind != Origin::Written ||
      (*Limit >= Unreached && Default.is("0")))
    return;
  if (!Default.is(toText(*Limit)))
    C.warning("max_grad_norm has no effect, because DeepSpeed's config has no "
              "gradient_clipping",
              {Omits, Limit})
        .Help = "add \"gradient_clipping\": \"auto\"";
  else if (Default.From.isAssumed() && *Limit > 0)
    C.remark("DeepSpeed's config has no gradient_clipping, so before 0.19.3 "
             "max_grad_norm has no effect",
             {Omits, Limit})
        .Help = "add \"gradient_clipping\": \"auto\"";
}

// transformers/trainer.py: _get_num_items_in_batch
static void checkTokenAveraging(Checker &C) {
  const Role &R = C.role();
  const Flag &Averages = R.Loss.WeightsTokens;
  bool IsChosen = Averages.From.Kind == Origin::Written;
  if (!Averages.is(false) || R.Loss.EqualTokens.is(true) || R.omits(Axis::Dp) ||
      (!IsChosen && !C.needs(R.degree(Axis::Dp))))
    return;
  // Samples of one length, as in pre-training, are a reason to choose this.
  C.remark("each rank averages the loss over its own tokens, so tokens on a "
           "rank with short samples weigh more",
           {Averages, R.degree(Axis::Dp)})
      .Help = Averages.From.Name.empty()
                  ? "no setting changes this"
                  : "set average_tokens_across_devices to true";
}

// accelerate/parallelism_config.py: _validate_accelerator, and state.py
static void checkFsdpVersion(Checker &C) {
  const Role &R = C.role();
  const Flag &Block = R.Extras[key::HasBlock];
  const Count &Version = R.Extras[key::Fsdp], &Cp = R.Extras[key::TorchCp],
              &Shard = R.Extras[key::TorchShard];
  if (!Block.is(true))
    return;
  bool BuildsMesh = R.isOn(key::BuildsMesh);
  if (Version.is(1) && BuildsMesh)
    C.error("parallelism_config needs fsdp_version 2", {Block, Version});
  else if (Version.unset() && Cp.exceeds(1))
    C.error("context parallelism needs FSDP", {Cp});
  else if (const Flag &Enforced = R.Extras[key::NeedsShards];
           BuildsMesh && Version.is(2) && Cp.is(1) && Shard.is(1) && *Enforced)
    C.error("FSDP has nothing to shard over: dp_shard_size and cp_size are 1",
            {Block, Shard, Enforced});
}

// accelerate/parallelism_config.py: __post_init__
void hugging_face::checkMesh(Checker &C) {
  checkFsdpVersion(C);
  const Role &R = C.role();
  if (!R.isOn(key::BuildsMesh) || !R.degree(Axis::DpReplicate).exceeds(1) ||
      !R.degree(Axis::DpShard).is(1))
    return;
  const Flag &Allowed = R.Extras[key::ReplicatesTp];
  if (R.uses(Axis::Cp))
    fsdp::reportPlainDdp(C, "Accelerate", Axis::Cp);
  else if (R.uses(Axis::Tp) && !Allowed.is(true))
    noteAssumption(Allowed.From,
                   fsdp::reportPlainDdp(C, "Accelerate", Axis::Tp));
  // accelerate/accelerator.py: prepare_model
  else if (R.uses(Axis::Tp) && R.Mesh.Zero.is(0))
    C.remark("Accelerate wraps no DDP around a model with tp, so the program "
             "must average the replicas' gradients",
             {R.degree(Axis::DpReplicate), R.degree(Axis::Tp)});
}

// accelerate/utils/launch.py: prepare_deepspeed_cmd_env passes "--hostfile
// None", and without that file deepspeed/launcher/runner.py stays on localhost.
void hugging_face::checkHostfile(Checker &C) {
  const Launch &L = C.job().Launch;
  const Flag &Lacks = C.role().Extras[key::LacksHostfile];
  // Beside a config by itself, a flag may yet name the hosts.
  if (!Lacks.is(true) || !L.IsScripted.is(true) || L.Agent.Nodes.is(1))
    return;
  C.report(L.Agent.Nodes.known() ? Severity::Error : Severity::Warning,
           "on several machines Accelerate calls DeepSpeed's launcher, which "
           "has no hostfile here, so each machine trains alone",
           {Lacks})
      .Help = "set deepspeed_multinode_launcher to standard and start the "
              "command on every machine, or give deepspeed_hostfile";
}

// accelerate/utils/dataclasses.py: set_auto_wrap_policy, which both FSDP 1 and
// FSDP 2 call.
void hugging_face::checkWrapClasses(Checker &C) {
  const Word &Absent = C.role().Extras[key::AbsentClass];
  if (Absent.known())
    C.error(formatted("FSDP is told to wrap {}, but the model has no module of "
                      "that class",
                      Absent),
            {C.role().Extras[key::WrapClasses], Absent})
        .Help = "name the class of the model's own blocks";
}

static constexpr Check Checks[] = {
    {Rule::BatchMismatch, checkEngineBatch},
    {Rule::LossNormalization, checkTokenAveraging},
    {Rule::IgnoredSetting, checkEngineClipping},
    {Rule::ConfigConflict, checkEngineSettings},
    {Rule::ConfigConflict, checkWrapClasses},
    {Rule::IncompatibleFeatures, checkMesh},
    {Rule::Rendezvous, checkHostfile},
};

const Engine hugging_face::TrainerRules{constraints, Checks, [](const Role &R) {
                                          return R.Kind == RoleKind::Trains &&
                                                 !megatron_core::runs(R);
                                        }};
