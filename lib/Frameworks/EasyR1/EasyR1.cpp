//===- EasyR1.cpp - EasyR1, a fork of verl with its own settings ----------===//
//
// Mirrors hiyouga/EasyR1. Upstream paths are under verl/.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Remedy.h"
#include "Engines/Inference.h"
#include "Engines/Models.h"
#include "Engines/Ray.h"
#include "Engines/StockLoop.h"
#include "Engines/Transformer.h"
#include "Frameworks/Framework.h"

using namespace meshc;
using namespace meshc::coerced;

// It is mostly forked in turn, so only the keys that meshc reads are here.
// clang-format off
static constexpr Key Keys[] = {
    {"trainer", "nnodes n_gpus_per_node", Size},
    {"data", "rollout_batch_size", Size},
    {"algorithm", "disable_kl", Switch},
    {"algorithm", "adv_estimator"},
    {"worker.actor", "global_batch_size micro_batch_size_per_device_for_update "
     "ulysses_size ulysses_sequence_parallel_size", Size},
    {"worker.actor.model", "model_path"},
    {"worker.rollout", "n tensor_parallel_size", Size},
};
// clang-format on

static const Schema &keys() {
  static const Schema All(
      {.Name = "easyr1", .IsExtended = everyConfig, .NamesWholePaths = true},
      {Keys});
  return All;
}

/// The prompts of a step and of an update, and the samples for each.
constexpr CountKey Prompts{"easyr1.prompts"}, MiniBatch{"easyr1.mini_batch"},
    Repeats{"easyr1.repeats"};

// trainer/main.py: main
static std::optional<Binding> bind(const Invocation &Call) {
  if (Call.Path != "verl.trainer.main")
    return std::nullopt;
  Binding Bound{std::nullopt, assignmentsOf(Call), CommandLine(Call).Unseen};
  for (const CommandLineFlag &Given : Bound.Overrides)
    if (Given.Name == "config" && !Given.Values.empty())
      Bound.Config = Given.Values.front();
  return Bound;
}

static Job lower(Settings &S, ConfigFiles &Files) {
  Role R = roleWithStockLoop();
  R.Name = "actor";
  R.Cluster = {.Nodes = S.count("trainer.nnodes").orDefault(1),
               .GpusPerNode = S.count("trainer.n_gpus_per_node").orDefault(8)};
  R.Mesh.Order = Value<Axes>::fixed({Axis::Dp, Axis::Cp});
  R.Mesh.Zero = Count::fixed(3);
  R.degree(Axis::Cp) =
      S.count(S.root().find("worker.actor.ulysses_sequence_parallel_size")
                  ? "worker.actor.ulysses_sequence_parallel_size"
                  : "worker.actor.ulysses_size")
          .orDefault(1);
  lookUpModel(modelNameAt(S, "worker.actor.model.model_path"), Files, R.Model);
  R.Extras.at(Prompts) = S.count("data.rollout_batch_size").orDefault(512);
  R.Extras.at(MiniBatch) =
      S.count("worker.actor.global_batch_size").orDefault(256);
  R.Extras.at(Repeats) = S.count("worker.rollout.n").orDefault(1);
  R.Extras.at(ray::key::NeedsWholeNodes) = R.Extras.at(ray::key::CountsGpus) =
      Flag::fixed(true);
  R.Batch.Global =
      productOf({R.Extras[MiniBatch], R.Extras[Repeats]}, "global batch x n");
  R.Batch.Micro = S.count("worker.actor.micro_batch_size_per_device_for_update")
                      .orDefault(4);
  R.Batch.Accumulation = Count::fixed(1);
  if (S.word("algorithm.adv_estimator").is("gae"))
    R.Extras.at(ray::key::Unread) = Word::fixed("EasyR1's critic");

  Job J = Job::of(R);
  if (S.isOn("algorithm.disable_kl").is(false))
    J.Roles.push_back({.Name = "reference",
                       .Kind = RoleKind::Scores,
                       .Cluster = R.Cluster,
                       .Mesh = R.Mesh});
  J.Roles.push_back(inference::makeRole(
      "rollout", R.Cluster,
      S.count("worker.rollout.tensor_parallel_size").orDefault(2), R.Model));
  return J;
}

// trainer/ray_trainer.py: RayPPOTrainer, and workers/fsdp_workers.py
static void checkBatches(Checker &C) {
  const Role &R = C.role();
  const Count &Step = R.Extras[Prompts], &Mini = R.Extras[MiniBatch],
              &Micro = R.Batch.Micro;
  const Release &Code = C.job().Framework;
  if (C.needs(Step, Mini) && *Step % *Mini != 0) {
    Diagnostic &D =
        C.error(formatted("updates of {} do not divide the step's "
                          "{}, so the job refuses to start",
                          counted(*Mini, "prompt"), Step),
                {Step, Mini,
                 Code.keeps("rollout_batch_size % config.worker.actor|"
                            "rollout_batch_size % self.config.worker.actor")});
    D.Help = useOneOf({tryNearest(C, Step, *Mini)});
    return;
  }
  Count Samples = productOf({Mini, R.Extras[Repeats]}, ""),
        Replicas = ray::sureReplicas(R);
  if (!C.needs(Samples, Replicas, Micro))
    return;
  if (int64_t Share = *Samples / *Replicas; Share == 0 || Share % *Micro != 0)
    C.error(formatted("an update's {} leave {} for each of {} data ranks, "
                      "which is no whole number of microbatches of {}, so the "
                      "workers fail when they start",
                      counted(*Samples, "sample"), Share, Replicas, Micro),
            {Micro, Samples, Replicas,
             Code.keeps("global_batch_size *= self.config.rollout.n"),
             Code.keeps(Share == 0 ? "global_batch_size_per_device == 0"
                                   : "global_batch_size_per_device %")});
}

static constexpr SourceLayout Source{
    .Folders = "EasyR1 src third_party/EasyR1",
    .Schemas = "verl/trainer/config.py",
    .Texts = "verl/trainer/ray_trainer.py verl/workers/fsdp_workers.py"};

static constexpr Format Formats[] = {Format::Yaml};
static constexpr const Engine *Engines[] = {&inference::Rules, &ray::Rules};
static constexpr Check OwnChecks[] = {
    {Rule::BatchDivisibility, checkBatches, ray::BadWorld}};

const Framework easyr1::Descriptor{
    .Name = "easyr1",
    .Keys = keys,
    .Source = &Source,
    .Formats = Formats,
    .Bind = bind,
    .ScriptSignature = "verl.trainer.main",
    .Lower = lower,
    .Engines = Engines,
    .Constraints =
        [](const Role &R) { return repeatedHeadConstraints(R, Axis::Cp); },
    .IsRayDriver = true,
    .OwnChecks = OwnChecks,
    .OutOfScope = ray::OwnRules,
};
