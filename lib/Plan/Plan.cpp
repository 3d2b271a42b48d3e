//===- Plan.cpp - Chooses layouts for a job -------------------------------===//

#include "Plan/Plan.h"

#include "Frameworks/Registry.h"
#include "Plan/Choices.h"
#include "Plan/Judge.h"
#include "Plan/Ranking.h"
#include "Support/Arithmetic.h"

using namespace meshc;

static std::string findObstacle(const Role &R, const Workload &W,
                                const PlanRequest &Request) {
  for (auto [Needed, Hint] : {std::pair{&R.Cluster.WorldSize, ""},
                              {&R.Cluster.FastDomain, ""},
                              {&R.Batch.Sequence, " (--sequence)"}})
    if (!Needed->known())
      return Needed->From.Reason + Hint;
  if (!Request.GlobalBatch && !R.Batch.Global.known())
    return R.Batch.Global.From.Reason + " (--global-batch)";
  if (R.Cluster.WorldSize.exceeds(MaxEnumerated))
    return formatted("meshc plans for up to {} ranks", MaxEnumerated);
  if (!Request.GlobalBatch && R.Batch.Global.exceeds(MaxCount))
    return formatted("meshc plans for a global batch of up to {}", MaxCount);
  if (W.Card.MemoryGiB == 0)
    return explainUnknownGpu(R.Cluster, "gpu_memory_gib");
  if (R.Mesh.Zero.From.Kind == Origin::Unknown)
    return R.Mesh.Zero.From.Reason;
  // Each layout says what it computes again.
  Role Tuned = R;
  Tuned.Training.Recompute = Value<Recompute>::fixed(Recompute::None);
  return findObstacleToSpeed(Tuned, W);
}

/// A job file that stands in for \p Written has defaults for what is not known
/// of that job, and no plan may rest on them.
static std::string findObstacleInWritten(const Job &Written,
                                         const PlanRequest &Request) {
  std::vector<std::string> Uncounted;
  Expected<Workload> W = Workload::of(Written.trained(), Uncounted);
  return W ? findObstacle(Written.trained(), *W, Request)
           : toString(W.takeError());
}

static SearchSpace spaceOf(const Job &J, const PlanRequest &Request) {
  const Role &R = J.trained();
  Tuning Own = Tuning::of(R);
  int64_t HybridStage = frameworkOf(J).HybridStage;
  return {.Ranks = *R.Cluster.WorldSize,
          .GlobalBatch =
              Request.GlobalBatch ? *Request.GlobalBatch : *R.Batch.Global,
          .Pinned = Request.Pinned,
          .EpReads = llvm::is_contained(
              R.Batch.CountedOver.Contents.value_or(Axes()), Axis::Ep),
          .HybridStage = HybridStage,
          .Replicas = Own.Zero == HybridStage ? 1 : Own.Replicas};
}

/// The layout that lacks the least memory, and passes the other checks.
static std::optional<Candidate> findNearest(std::vector<Costed> All,
                                            const Workload &W, Judge &Checks) {
  std::erase_if(All, [&](const Costed &C) { return C.fits(W); });
  std::ranges::sort(All, {}, [](const Costed &C) {
    return std::tie(C.Needed, C.Seconds, C.Tuning);
  });
  for (Candidate &Least : Checks.firstOf(All, 1, /*MustFit=*/false))
    return std::move(Least);
  return std::nullopt;
}

/// \p Objection is to the layouts that fit, if any do.
static std::string explainNone(const Plan &P, const Job &J,
                               StringRef Objection) {
  if (P.GaveUp)
    return formatted(
        "meshc gave up before it had tried every layout, because "
        "so many fail{}{}; give a degree, such as --tp 8, to narrow the search",
        Objection.empty() ? "" : " a check, such as: ", Objection);
  if (!Objection.empty())
    return formatted("every layout {}fails a check, such as: {}",
                     P.Nearest ? "that fits in memory " : "", Objection);
  if (P.Nearest)
    return "no layout fits in the GPU's memory";
  std::string Task =
      formatted("the model and a global batch of {} among {} ranks",
                P.GlobalBatch, J.trained().Cluster.WorldSize);
  if (P.Evaluated == 0)
    return "no layout divides " + Task;
  return formatted(
      "every layout that divides {} needs a setting that meshc cannot write "
      "for {}",
      Task, J.Framework.Name == "native" ? "a job file" : J.Framework.Name);
}

/// The job as it is, if it can run so with the planned batch. Null otherwise.
static const Candidate *layoutToBeat(const Plan &P) {
  bool Runs = P.Current && !P.CurrentHasFaults &&
              P.Current->Estimate.needed() <= P.Current->Estimate.Capacity &&
              P.Current->Inferred.trained().Batch.Global.is(P.GlobalBatch);
  return Runs ? &*P.Current : nullptr;
}

static bool failsToDivide(const Diagnostic &D) {
  return D.Level > Severity::Remark &&
         (D.Id == Rule::WorldSize || D.Id == Rule::BatchDivisibility);
}

Plan meshc::planFor(const Job &J, const PlanRequest &Request) {
  const Role &R = J.trained();
  Plan P;
  if (Request.Written && Request.Written != &J)
    P.Obstacle = findObstacleInWritten(*Request.Written, Request);
  if (!P.Obstacle.empty())
    return P;
  std::vector<std::string> Uncounted;
  Expected<Workload> W = Workload::of(R, Uncounted);
  P.Obstacle = W ? findObstacle(R, *W, Request) : toString(W.takeError());
  if (!P.Obstacle.empty())
    return P;

  SearchSpace Space = spaceOf(J, Request);
  P.GlobalBatch = Space.GlobalBatch;
  Judge Checks(Request, Space.GlobalBatch, std::nullopt);
  P.CurrentHasFaults = !newFaults(Checks.before(), Checks.before()).empty();
  if (Request.Written) {
    if (Candidate Own = candidateOf(*Request.Written); Own.Estimate.Speed)
      P.Current = std::move(Own);
    else if (!P.CurrentHasFaults)
      P.WhyNoCurrent = Own.Estimate.WhyNoSpeed;
  }

  std::vector<Costed> All;
  if (llvm::Error Failure = costLayouts(*W, Space).moveInto(All))
    return {.Obstacle = toString(std::move(Failure))};
  std::vector<Costed> Fitting = ranked(All, *W, layoutToBeat(P));
  P.Evaluated = std::ssize(All);
  P.Candidates = Checks.firstOf(Fitting, Request.Top);
  P.GaveUp = Checks.gaveUp();
  rank(P.Candidates, *W, layoutToBeat(P));
  Alternatives Others(R, *W, Space, Request);
  bool IsUneven = llvm::any_of(Checks.before(), failsToDivide);
  if (!P.Candidates.empty()) {
    std::ranges::sort(Fitting, isSimpler);
    for (Candidate &Simplest : Checks.firstOf(Fitting, 1)) {
      P.Steps = explainRecipe(Simplest, All, Request.Pinned);
      P.RuleOfThumb = std::move(Simplest);
    }
    if (IsUneven && !Request.GlobalBatch)
      P.Choices = Others.choices(&P.Candidates.front());
    return P;
  }

  if (!Checks.whyNoSpeed().empty())
    return {.Obstacle = Checks.whyNoSpeed()};
  std::string Objection = Checks.objection();
  if (!P.GaveUp)
    P.Nearest = findNearest(std::move(All), *W, Checks);
  // A framework may deal the layers out better than the search assumed.
  if (P.Nearest &&
      P.Nearest->Estimate.needed() <= P.Nearest->Estimate.Capacity) {
    P.Candidates.push_back(*std::exchange(P.Nearest, std::nullopt));
    return P;
  }
  P.WhyNone = explainNone(
      P, J, Objection.empty() && !P.Nearest ? Checks.objection() : Objection);
  if (StringRef Pin = Others.blockingPin(); !Pin.empty())
    P.WhyNone += formatted("; leave out {} to get a plan", Pin);
  else if (IsUneven || (!P.Nearest && !P.GaveUp))
    P.Choices = Others.choices(nullptr);
  if (P.Nearest || P.Evaluated == 0)
    Others.findEnoughNodes(P);
  return P;
}
