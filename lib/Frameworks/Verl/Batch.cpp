//===- Batch.cpp - verl's prompts, samples and microbatches ---------------===//

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/Ray.h"
#include "Frameworks/Verl/Verl.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace meshc;
using namespace meshc::verl;

constexpr StringRef AtStart = "so verl refuses to start",
                    AtFirstStep = "so the job fails in its first step, "
                                  "after the rollout";

static const Flag &flagOf(const Role &R, const Trait &T) {
  return R.Extras[T.Key];
}

static bool onMegatron(const Checker &C) {
  return megatron_core::runs(C.job().trained());
}

/// Whether \p F is known without an assumption about the release.
static bool isSure(const Flag &F) { return F.known() && !F.From.IsGuess; }

/// "256 prompts x 5 = 1280 samples".
static std::string spellSamples(const Count &Prompts, const Count &Repeats) {
  return Repeats.is(1)
             ? counted(*Prompts, "prompt")
             : formatted("{} x {} = {} samples", counted(*Prompts, "prompt"),
                         Repeats, *Prompts * *Repeats);
}

/// Reports, unless the samples of \p Prompts are a multiple of \p Unit.
static bool dividesSamples(Checker &C, Severity Level, StringRef Whole,
                           const Count &Prompts, const Count &Unit,
                           StringRef UnitName, StringRef Effect,
                           const Flag &Because) {
  const Count &Repeats = C.role().Extras[key::Repeats];
  Count Samples = productOf({Prompts, Repeats}, "");
  if (!C.needs(Lack::Understanding, Samples) || !C.needs(Unit) ||
      *Samples % *Unit == 0)
    return true;
  Diagnostic &D = C.report(
      Level,
      formatted("{} has {}, which is not a multiple of {} = {}, {}", Whole,
                spellSamples(Prompts, Repeats), UnitName, Unit, Effect),
      {Prompts, Repeats, Unit, Because});
  D.Help =
      useOneOf({tryNearest(C, Prompts, *Unit / std::gcd(*Unit, *Repeats))});
  return false;
}

// utils/config.py: validate_config, and validate in workers/config/actor.py
static bool checkAtStart(Checker &C) {
  const Role &R = C.role();
  const Count &Prompts = R.Extras[key::Prompts],
              &Mini = R.Extras[key::MiniBatch],
              &Total = R.Extras[Update.TotalMicro];
  if (!R.isOff(Update.IsDynamic) || Prompts.unset())
    return true;
  const Flag &ByMicro = flagOf(R, trait::TestsMicrobatches);
  bool IsMegatron = onMegatron(C) && ByMicro.is(true);
  if (R.Name == "actor" && R.isOn(trait::TestsSamples.Key) &&
      !(IsMegatron && R.Extras[Update.Micro].unset()) &&
      !dividesSamples(
          C, Severity::Error, "a step", Prompts,
          IsMegatron
              ? productOf({ray::sureReplicas(R), R.Extras[Update.Micro]}, "")
              : ray::sureRanks(R),
          IsMegatron ? "dp x micro" : "the number of GPUs", AtStart,
          flagOf(R, trait::TestsSamples)))
    return false;
  // A fork that repeats prompts in its own way may count mini-batches
  // otherwise.
  if (const Flag &Compares = flagOf(R, trait::TestsMiniBatch);
      Prompts.known() && Mini.exceeds(*Prompts) && Compares.is(true) &&
      (R.Extras[key::Repeats].known() || C.job().Framework.Source)) {
    C.error(formatted("a mini-batch of {} is larger than the step's {}, {}",
                      counted(*Mini, "prompt"), Prompts, AtStart),
            {Mini, Prompts, flagOf(R, trait::StockTrainer)})
        .Help = "both count prompts, and not samples";
    return false;
  }
  Count Spread = productOf(
      {Total, onMegatron(C) ? Count::fixed(1) : R.degree(Axis::Cp)}, "");
  const Flag &Tests = flagOf(R, trait::TestsMicroKeys);
  if (!Spread.known() || !Mini.known() || !Tests.is(true))
    return true;
  if (*Mini % *Total != 0)
    C.error(formatted("a microbatch of {} does not divide the mini-batch of "
                      "{}, {}",
                      Total, Mini, AtStart),
            {Total, Mini, Tests});
  else if (Count Ranks = ray::sureRanks(R); Ranks.exceeds(*Spread))
    C.error(formatted("{} is a total over all ranks, and {} leaves some of the "
                      "{} without a sample, {}",
                      Total.From.Name, Total, Ranks, AtStart),
            {Total, Ranks, Tests});
  else
    return true;
  return false;
}

/// Reports, unless a microbatch of \p P divides the \p Share of a rank.
static bool dividesShare(Checker &C, const Role &Of, const Pass &P,
                         const Count &Share, const Flag &Because) {
  const Count &Micro = Of.Extras[P.Micro];
  if (!Of.isOff(P.IsDynamic) || !Micro.known() || !Share.known() ||
      *Share % *Micro == 0)
    return true;
  Diagnostic &D = C.error(
      formatted("a rank has {} in the {}{}, which microbatches of {} do not "
                "divide, {}",
                counted(*Share, "sample"),
                &Of == &C.role() ? "" : Of.Name + "'s ", P.Name, Micro,
                Of.isOn(trait::OldWorkers.Key)
                    ? "so the workers fail when they start"
                    : AtFirstStep),
      {Micro, Share, Because});
  if (&Of == &C.role())
    D.Help = useOneOf({tryNearest(C, Micro, 1, *Share)});
  return false;
}

// workers/engine_workers.py: train_mini_batch, and workers/fsdp_workers.py
static bool checkUpdate(Checker &C) {
  const Role &R = C.role();
  const Count &Mini = R.Extras[key::MiniBatch];
  const Flag &IsOld = flagOf(R, trait::OldWorkers),
             &Upstream = flagOf(R, trait::Upstream);
  Count Replicas = ray::sureReplicas(R),
        Samples = productOf({Mini, R.Extras[key::Repeats]}, "");
  if (!C.needs(Samples, Replicas))
    return true;
  bool IsEmpty = *Samples < *Replicas,
       Fails = IsEmpty || (isSure(IsOld) && !*IsOld);
  // A driver of its own may size its mini-batches otherwise, and still runs.
  bool HasOwnDriver = flagOf(R, trait::StockTrainer).From.IsGuess;
  if (!dividesSamples(
          C,
          Fails          ? Severity::Error
          : HasOwnDriver ? Severity::Remark
                         : Severity::Warning,
          "a mini-batch", Mini, Replicas, "dp",
          !isSure(IsOld) && !IsEmpty
              ? "so verl fails in its first step or, up to 0.7, rounds it down"
          : !*IsOld ? AtFirstStep
          : IsEmpty ? "so a rank gets no sample and the workers fail"
                    : "so verl silently rounds it down",
          Upstream))
    return false;
  // The V1 trainer's critic always cuts by tokens.
  if (R.Name == "critic" && R.isOn(trait::Pads.Key) &&
      isSure(flagOf(R, trait::Pads)))
    return true;
  // Of the old workers, only the later ones for FSDP mind a short microbatch.
  bool IsMegatron = onMegatron(C);
  return (*IsOld && (IsMegatron || !R.isOn(trait::TestsShare.Key))) ||
         dividesShare(C, R, Update, quotientOf(Samples, Replicas, ""),
                      R.Name == "critic" && R.isOn(trait::Pads.Key)
                          ? flagOf(R, trait::Pads)
                      : IsMegatron ? IsOld
                                   : Upstream);
}

// trainer/ppo/v1/trainer_base.py: _get_required_batch_multiple
static Count samplesOfStep(const Job &J) {
  const Role &Actor = J.trained();
  Count Samples =
      productOf({Actor.Extras[key::Prompts], Actor.Extras[key::Repeats]}, "");
  if (!Samples.known() || !Actor.isOn(trait::Pads.Key))
    return Samples;
  int64_t Multiple = 1;
  for (const Role &R : J.Roles)
    if (R.Kind == RoleKind::Trains) {
      Count Own =
          productOf({R.Extras[key::MiniBatch], R.Extras[key::Repeats]}, "");
      if (!Own.known() || Own.exceeds(MaxCount))
        return Count::unknown(Own.From.Reason);
      Multiple = std::lcm(Multiple, *Own);
    }
  return Count::derived(int64_t(llvm::alignTo(*Samples, Multiple)), "",
                        {Samples});
}

// trainer/ppo/ray_trainer.py: fit, and protocol.py: chunk
static bool dealsPromptsEvenly(Checker &C) {
  const Role &R = C.role();
  const Count &Prompts = R.Extras[key::Prompts];
  const Flag &Deals = flagOf(R, trait::DealsPrompts);
  Count Ranks = ray::sureRanks(R);
  if (!Deals.is(true) || onMegatron(C) || !R.Extras[key::Repeats].known() ||
      !Ranks.known() || *Prompts % *Ranks == 0)
    return true;
  Diagnostic &D = C.error(
      formatted("up to 0.4.1, verl splits the prompts over the ranks "
                "before it repeats them, and {} cannot be split evenly over "
                "{}, so the job fails in its first step",
                counted(*Prompts, "prompt"), counted(*Ranks, "GPU")),
      {Prompts, Ranks, Deals});
  D.Help = useOneOf({tryNearest(C, Prompts, *Ranks)});
  return false;
}

static void checkStep(Checker &C) {
  const Role &R = C.role();
  const Count &Prompts = R.Extras[key::Prompts], &Drawn = R.Extras[key::Drawn],
              &Mini = R.Extras[key::MiniBatch];
  const Flag &Pads = flagOf(R, trait::Pads),
             &IsOld = flagOf(R, trait::OldWorkers),
             &Upstream = flagOf(R, trait::Upstream);
  if (Prompts.unset() ||
      !C.needs(Lack::Understanding, Prompts, Mini, R.Extras[key::Repeats]))
    return;
  if (Pads.is(true) && Drawn.known() && *Prompts % *Drawn != 0) {
    C.error(formatted("prompts are drawn {} at a time, which does not divide "
                      "the step's {}, so the job fails in its first step",
                      Drawn, Prompts),
            {Drawn, Prompts, Pads});
    return;
  }
  if (Pads.is(false) &&
      !dividesSamples(C, Severity::Error, "a step", Prompts,
                      ray::sureReplicas(R), "dp", AtFirstStep, Upstream))
    return;
  if (!dealsPromptsEvenly(C))
    return;
  // A copy that has dropped this test makes more samples of a prompt.
  if (C.job().Framework.Source && *Mini > *Prompts &&
      R.isOff(trait::TestsMiniBatch.Key))
    return;
  if (*Prompts % *Mini != 0) {
    bool IsShort = *IsOld && !onMegatron(C), Fails = Pads.is(false) && !IsShort;
    Diagnostic &D = C.report(
        Fails     ? Severity::Error
        : IsShort ? Severity::Remark
                  : Severity::Warning,
        formatted("mini-batches of {} do not divide the step's {}, {}",
                  counted(*Mini, "prompt"), Prompts,
                  Fails     ? AtFirstStep
                  : IsShort ? "so the last update of each step is short"
                  : isSure(Pads)
                      ? "so verl fills each step up with dummy samples"
                      : "so verl pads or shortens the last update of each "
                        "step, or fails there"),
        {Prompts, Mini, flagOf(R, trait::StockTrainer)});
    D.Help = useOneOf({tryNearest(C, Prompts, *Mini)});
    if (D.Level != Severity::Remark && !Pads.is(true))
      return;
  }
  // workers/engine/utils.py: prepare_micro_batches
  if (!IsOld.is(false))
    return;
  Count Samples = samplesOfStep(C.job());
  for (const Role &Scorer : C.job().Roles)
    if (!dividesShare(C, Scorer, Scoring,
                      quotientOf(Samples, ray::sureReplicas(Scorer), ""),
                      IsOld))
      return;
}

void verl::checkBatches(Checker &C) {
  const Role &R = C.role();
  if (checkAtStart(C) && R.isOn(key::Trains) && checkUpdate(C) &&
      R.Name == "actor")
    checkStep(C);
}

// utils/config.py: validate_config, and workers/engine_workers.py: init_model
void verl::checkMicroKeys(Checker &C) {
  const Role &R = C.role();
  const Flag &Tests = flagOf(R, trait::TestsMicroKeys),
             &IsOld = flagOf(R, trait::OldWorkers),
             &OfActor = C.job().trained().Extras[Update.IsDynamic],
             &IsDynamic = R.Kind == RoleKind::Trains
                              ? R.Extras[Update.IsDynamic]
                          : OfActor.is(false) ? OfActor
                                              : R.Extras[Scoring.IsDynamic];
  if (const Flag &Other = R.Extras[Scoring.IsDynamic];
      R.Name == "actor" && IsOld.is(false) && IsDynamic.known() &&
      Other.is(!*IsDynamic)) {
    C.error(formatted("{} differs from {}, so the workers fail when they start",
                      Other.From.Name, IsDynamic.From.Name),
            {Other, IsDynamic, IsOld});
    return;
  }
  if (!IsDynamic.is(false) || !Tests.is(true))
    return;
  for (const Pass &P : {Update, Scoring}) {
    const Count &Micro = R.Extras[P.Micro], &Total = R.Extras[P.TotalMicro];
    if (R.Extras[P.IsDynamic].unset() || Micro.From.Name.empty())
      continue;
    if (Micro.unset() && Total.unset())
      C.error(formatted("{} is not set, {}", Micro.From.Name, AtStart),
              {Micro, Total, IsDynamic, Tests})
          .Help = formatted("set it, or {}=True", IsDynamic.From.Name);
    else if (Micro.known() && Total.known())
      C.error(formatted("{} is set together with {}, {}", Total.From.Name,
                        Micro.From.Name, AtStart),
              {Total, Micro, Tests})
          .Help = "keep only the setting that ends in _per_gpu";
    else if (Micro.unset() && Total.known() && R.Name == "actor" &&
             IsOld.is(false))
      C.error(formatted("from 0.8 on, verl needs {} in place of this, so the "
                        "workers fail when they start",
                        Micro.From.Name),
              {Total, Micro, IsOld});
    else
      continue;
    return;
  }
}

// utils/seqlen_balancing.py: rearrange_micro_batches
void verl::checkBudgets(Checker &C) {
  const Role &R = C.role();
  const Count &Prompt = R.Extras[key::PromptLength],
              &Response = R.Extras[key::ResponseLength],
              &Cp = R.degree(Axis::Cp);
  const Flag &IsOld = flagOf(R, trait::OldWorkers);
  if (!R.isOn(trait::TestsBudget.Key) || !R.isOn(key::Trains) ||
      (R.Name == "critic" && R.isOn(trait::Pads.Key)))
    return;
  // A reference that follows the actor's budget shares the actor's finding.
  if (const Role &Actor = C.job().trained();
      R.Kind == RoleKind::Scores && Actor.isOn(Update.IsDynamic) &&
      Cp.Contents == Actor.degree(Axis::Cp).Contents &&
      R.Extras[Scoring.Budget].Contents == Actor.Extras[Update.Budget].Contents)
    return;
  for (const Pass &P : {Update, Scoring}) {
    const Count &Budget = R.Extras[P.Budget];
    Count Tokens = productOf({Budget, Cp}, "");
    if (!R.isOn(P.IsDynamic) ||
        !C.needs(Lack::Other, Tokens, Prompt, Response) ||
        *Tokens >= *Prompt + *Response)
      continue;
    // The old workers count the padding too.
    Diagnostic &D = C.report(
        IsOld.is(true) ? Severity::Error : Severity::Warning,
        formatted("a microbatch of the {} holds {}{}, but a sample may have {} "
                  "+ {} = {}, {}",
                  P.Name, counted(*Tokens, "token"),
                  Cp.is(1) ? "" : formatted(" ({} x cp {})", Budget, Cp),
                  Prompt, Response, *Prompt + *Response,
                  IsOld.is(true)
                      ? AtFirstStep
                      : "so the job fails in the first step that has one"),
        {Budget, Cp, Prompt, Response, flagOf(R, trait::TestsBudget)});
    D.Help = useOneOf({tryChanges(
        C, {{&Budget, int64_t(llvm::divideCeil(*Prompt + *Response, *Cp))}})});
    return;
  }
}
