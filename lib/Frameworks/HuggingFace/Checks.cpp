//===- Checks.cpp - What the trainers require -----------------------------===//

#include "Engines/Fsdp.h"
#include "Engines/Transformer.h"
#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;
using namespace meshc::hugging_face;

/// DeepSpeed's AutoTP deals uneven heads out unevenly.
std::vector<Divisibility> hugging_face::constraints(const Job &J) {
  std::vector<Divisibility> Constraints;
  if (!J.Extras[deepspeed::key::Enabled].is(true))
    Constraints = attentionConstraints(J);
  Constraints.push_back(expertConstraint(J));
  return Constraints;
}

/// A flag of the same name may be read by a loop of the user's own.
static const Flag &usesTrainer(const Job &J) {
  return J.Extras[key::UsesTrainer];
}

// transformers/integrations/deepspeed.py: fill_match
template <typename T>
static bool reportMismatch(Checker &C, const Value<T> &Engine,
                           const Value<T> &Own) {
  if (Engine.From.Kind != Origin::Written || !Own.known() || *Engine == *Own)
    return false;
  C.error(formatted("DeepSpeed's {} is {}, but the trainer's {} is {}",
                    Engine.From.Name, Engine, Own.From.Name, Own),
          {Engine, Own, usesTrainer(C.job())})
      .Help = "give both the same value, or make DeepSpeed's \"auto\"";
  return true;
}

void hugging_face::checkEngineBatch(Checker &C) {
  const Job &J = C.job();
  const Count &Steps = J.Batch.Microbatches,
              &Global = J.Extras[deepspeed::key::GlobalBatch];
  if (!J.Extras[deepspeed::key::Enabled].is(true))
    return;
  bool Differs =
      reportMismatch(C, J.Extras[deepspeed::key::MicroBatch], J.Batch.Micro);
  Differs |= reportMismatch(C, J.Extras[deepspeed::key::Microbatches], Steps);
  if (const Flag &Omits = J.Extras[key::OmitsAccumulation];
      Omits.is(true) && Steps.exceeds(1)) {
    C.report(
         Global.unset() ? Severity::Warning : Severity::Error,
         formatted("the trainer accumulates {} steps, but DeepSpeed's "
                   "config has no gradient_accumulation_steps, so it takes 1",
                   Steps),
         {Steps, Omits, usesTrainer(J)})
        .Help = "add \"gradient_accumulation_steps\": \"auto\"";
    return;
  }
  // The Trainer counts every rank here, whatever the mesh.
  Count Own = productOf({J.Cluster.WorldSize, J.Batch.Micro, Steps}, "");
  Own.From.Name = "ranks x micro x accumulation";
  if (!Differs && Global.known() && C.needs(Own))
    reportMismatch(C, Global, Own);
}

void hugging_face::checkEngineSettings(Checker &C) {
  const Job &J = C.job();
  reportMismatch(C, J.Extras[deepspeed::key::Clipping],
                 J.Gradients.MaxNorm.map([](double N) { return toText(N); }));
  for (auto [Own, Engines] : {std::pair{key::Bf16, deepspeed::key::Bf16},
                              {key::Fp16, deepspeed::key::Fp16}}) {
    Flag Engine = J.Extras[Engines];
    Engine.From.Name = Own.Name.str() + ".enabled";
    if (reportMismatch(C, Engine, J.Extras[Own]))
      return;
  }
}

void hugging_face::checkEngineClipping(Checker &C) {
  const Job &J = C.job();
  const Flag &Omits = J.Extras[key::OmitsClipping];
  const Value<double> &Limit = J.Gradients.MaxNorm;
  if (Omits.is(true) && Limit.From.Kind == Origin::Written)
    C.warning("max_grad_norm has no effect, because DeepSpeed's config has no "
              "gradient_clipping",
              {Limit, Omits})
        .Help = "add \"gradient_clipping\": \"auto\"";
}

// transformers/trainer.py: _get_num_items_in_batch
void hugging_face::checkTokenAveraging(Checker &C) {
  const Job &J = C.job();
  const Flag &Averages = J.Loss.WeightsTokens;
  bool IsChosen = Averages.From.Kind == Origin::Written;
  if (!Averages.is(false) || J.Loss.EqualTokens.is(true) || J.omits(Axis::Dp) ||
      (!IsChosen && !C.needs(J.degree(Axis::Dp))))
    return;
  C.report(IsChosen ? Severity::Warning : Severity::Remark,
           "each rank averages the loss over its own tokens, so tokens on a "
           "rank with short samples weigh more",
           {Averages, J.degree(Axis::Dp)})
      .Help = IsChosen ? "set average_tokens_across_devices to true"
                       : "no setting changes this";
}

// accelerate/parallelism_config.py: _validate_accelerator, and state.py
static void checkFsdpVersion(Checker &C) {
  const Job &J = C.job();
  const Flag &Block = J.Extras[key::HasBlock];
  const Count &Version = J.Extras[key::Fsdp], &Cp = J.Extras[key::TorchCp],
              &Shard = J.Extras[key::TorchShard];
  if (!Block.is(true))
    return;
  bool BuildsMesh = J.Extras[key::BuildsMesh].is(true);
  if (Version.is(1) && BuildsMesh)
    C.error("parallelism_config needs fsdp_version 2", {Block, Version});
  else if (Version.unset() && Cp.exceeds(1))
    C.error("context parallelism needs FSDP", {Cp});
  else if (const Flag &Enforced = J.Extras[key::NeedsShards];
           BuildsMesh && Version.is(2) && Cp.is(1) && Shard.is(1) && *Enforced)
    C.error("FSDP has nothing to shard over: dp_shard_size and cp_size are 1",
            {Block, Shard, Enforced});
}

// accelerate/parallelism_config.py: __post_init__
void hugging_face::checkMesh(Checker &C) {
  checkFsdpVersion(C);
  const Job &J = C.job();
  Axis Other = J.uses(Axis::Tp) ? Axis::Tp : Axis::Cp;
  const Count &Replicate = J.degree(Axis::DpReplicate),
              &Shard = J.degree(Axis::DpShard);
  if (J.Extras[key::BuildsMesh].is(true) && J.uses(Other) &&
      Replicate.exceeds(1) && Shard.is(1))
    fsdp::reportPlainDdp(C, "Accelerate", Other);
}
