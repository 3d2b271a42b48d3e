//===- Rlhf.cpp - ms-swift's batches of generations -----------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Engines/Inference.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Frameworks/Swift/Swift.h"

using namespace meshc;

constexpr CountKey Generations{"num_generations"},
    GenerationBatch{"generation_batch_size"},
    StepsPerGeneration{"steps_per_generation"},
    EvalGenerations{"num_generations_eval"},
    EvalMicro{"per_device_eval_batch_size"};

// arguments/sft_args.py: _init_eval_strategy
static bool evaluates(const Settings &S) {
  Word Strategy = S.word("eval_strategy");
  Strategy = (Strategy.unset() ? S.word("save_strategy") : Strategy)
                 .orDefault("steps");
  return (Strategy.is("steps") || Strategy.is("epoch")) &&
         (S.node("val_dataset").known() ||
          S.number("split_dataset_ratio").exceeds(0));
}

static void lowerGenerations(const Settings &S, Role &R) {
  R.Extras.at(Generations) = S.count(Generations.Name).orDefault(8);
  for (CountKey Key : {GenerationBatch, StepsPerGeneration, EvalGenerations})
    R.Extras.at(Key) = S.count(Key.Name);
  if (!megatron_core::runs(R) && evaluates(S))
    R.Extras.at(EvalMicro) = S.count(EvalMicro.Name).orDefault(1);
}

void ms_swift::lowerRlhf(const Settings &S, Job &J) {
  Role &R = J.trained();
  Word Kind = S.word("rlhf_type");
  if (Kind.known() && !isOneOf(*Kind, "rm cpo orpo simpo"))
    R.Memory.Undescribed = Word::fixed(
        isOneOf(*Kind, "dpo kto") ? "the reference model"
                                  : "the models that generate and score");
  if (Kind.is("grpo"))
    lowerGenerations(S, R);
  // rlhf_trainers/rollout_mixin.py and megatron/trainers/rollout_mixin.py
  if ((Kind.is("grpo") || Kind.is("gkd")) &&
      S.word("vllm_mode").is("colocate")) {
    R.Name = "policy";
    J.Roles.push_back(inference::makeRole(
        "rollout", R.Cluster, S.count("vllm_tensor_parallel_size").orDefault(1),
        R.Model));
  }
}

/// Reports \p Whole, which is \p What, unless it is a multiple of \p Part. The
/// help tries other values of \p Setting.
static bool isMultiple(Checker &C, StringRef What, const Count &Whole,
                       StringRef PartName, const Count &Part,
                       const Count &Setting, int64_t Step = 1) {
  if (!C.needs(Whole, Part))
    return false;
  if (*Whole % *Part == 0)
    return true;
  Diagnostic &D =
      C.error(formatted("{} of {}{} is not a multiple of {} = {}", What, Whole,
                        Whole.stated() ? "" : " (" + Whole.From.Reason + ")",
                        PartName, Part),
              {Whole, Part});
  D.Help = useOneOf({tryNearest(C, Setting, Step)});
  return false;
}

// rlhf_trainers/args_mixin.py and megatron/arguments/megatron_args.py:
// _init_generation_batch_params
void ms_swift::checkGenerationBatch(Checker &C) {
  const Role &R = C.role();
  const Count &Group = R.Extras[Generations],
              &Given = R.Extras[GenerationBatch],
              &Chosen = R.Extras[StepsPerGeneration];
  if (Group.unset())
    return;
  // Trainer counts every rank, and a step before any accumulation.
  bool IsMegatron = megatron_core::runs(R);
  std::string StepName = IsMegatron ? "global_batch_size" : "ranks x micro";
  Count Step = IsMegatron
                   ? R.Batch.Global
                   : productOf({R.Cluster.WorldSize, R.Batch.Micro}, StepName);
  Count Implied =
      !Chosen.unset()
          ? productOf({Step, Chosen}, StepName + " x steps_per_generation")
      : IsMegatron ? Step
                   : productOf({Step, R.Batch.Microbatches},
                               StepName + " x accumulation");
  if (Given.known() && Chosen.known() && Implied.known() &&
      *Given != *Implied) {
    C.error(formatted("generation_batch_size is {}, but {} is {}", Given,
                      Implied.From.Reason, Implied),
            {Given, Implied})
        .Help = "give only one of the two";
    return;
  }
  const Count &Samples = Given.unset() ? Implied : Given;
  constexpr StringLiteral What = "the generation batch";
  if ((Given.unset() || isMultiple(C, What, Given, StepName, Step, Given,
                                   Step.Contents.value_or(1))) &&
      isMultiple(C, What, Samples, Generations.Name, Group, Group) &&
      IsMegatron)
    isMultiple(C, What, Samples, "num_generations x dp x micro",
               productOf({Group, batchReplicas(R), R.Batch.Micro}, ""), Group);
}

void ms_swift::checkEvaluationBatch(Checker &C) {
  const Role &R = C.role();
  CountKey Group =
      R.Extras[EvalGenerations].unset() ? Generations : EvalGenerations;
  if (!R.Extras[EvalMicro].unset() && R.Extras[Generations].exceeds(1))
    isMultiple(C, "the evaluation batch",
               productOf({R.Cluster.WorldSize, R.Extras[EvalMicro]},
                         "ranks x per_device_eval_batch_size"),
               Group.Name, R.Extras[Group], R.Extras[EvalMicro]);
}
