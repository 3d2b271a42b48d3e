//===- Plan.cpp - Chooses layouts for a job -------------------------------===//

#include "Plan/Plan.h"

#include "Analysis/Infer.h"
#include "Checks/Checks.h"
#include "Support/Arithmetic.h"

#include <set>

using namespace meshc;

/// How often a job is read again for one answer. Each takes about a
/// millisecond.
constexpr int MaxReadings = 400;

Diagnostics meshc::newFaults(ArrayRef<Diagnostic> Found,
                             ArrayRef<Diagnostic> Before) {
  std::set<std::pair<Rule, StringRef>> Old;
  for (const Diagnostic &D : Before)
    Old.emplace(D.Id, D.Message);
  Diagnostics Faults;
  for (const Diagnostic &D : Found) {
    bool IsOld = Old.contains({D.Id, D.Message});
    bool IsOfLayout = isOneOf(allRules()[static_cast<size_t>(D.Id)].Area,
                              "Mesh Batch Model") ||
                      D.Id == Rule::IncompatibleFeatures ||
                      D.Id == Rule::CheckpointMesh;
    if (D.Level > Severity::Remark && (!IsOld || IsOfLayout))
      Faults.push_back(D);
  }
  return Faults;
}

Diagnostics meshc::findingsOf(const TrialJob &Read) {
  Diagnostics Found = Read.OnReading;
  llvm::append_range(
      Found, checkJob(Read.Stated, infer(Read.Stated), /*IsTrial=*/true).Found);
  return Found;
}

static Candidate candidateOf(Job Inferred) {
  Tuning T = Tuning::of(Inferred.trained());
  Estimate E = estimate(Inferred.trained(), Inferred.Roles);
  return {std::move(Inferred), T, std::move(E)};
}

static auto meshOf(const Tuning &T) {
  return std::array{T.Dp, T.Pp, T.Cp, T.Tp, T.Ep};
}

namespace {
/// Holds layouts against the checks, on one number of nodes.
class Judge {
public:
  Judge(const PlanRequest &Request, int64_t GlobalBatch,
        std::optional<int64_t> Nodes)
      : Request(Request), GlobalBatch(GlobalBatch), Nodes(Nodes) {
    if (std::optional<TrialJob> AsItIs = Request.Read(nullptr, Nodes))
      Before = findingsOf(*AsItIs);
  }

  /// The first of \p Layouts that pass, one for each mesh.
  std::vector<Candidate> firstOf(ArrayRef<Costed> Layouts, size_t Wanted,
                                 bool MustFit = true);

  Diagnostics Before;
  /// What stopped the first layout that was refused.
  std::string FirstObjection;

private:
  const PlanRequest &Request;
  int64_t GlobalBatch;
  std::optional<int64_t> Nodes;
  /// The meshes that fail a check whatever else is chosen.
  std::set<std::array<int64_t, 5>> BadMeshes;
};
} // namespace

static bool dependsOnMeshAlone(const Diagnostic &D) {
  return isOneOf(nameOf(D.Id),
                 "world-size tp-crosses-nodes heads-divisibility "
                 "experts-divisibility gradient-reduction per-rank-clipping");
}

/// Whether the job has become what was asked for, and trains the same batch.
static bool realises(const Candidate &Got, const Tuning &Asked,
                     int64_t GlobalBatch) {
  const Tuning &T = Got.Tuning;
  return meshOf(T) == meshOf(Asked) && T.Micro == Asked.Micro &&
         T.Zero == Asked.Zero && T.VirtualStages == Asked.VirtualStages &&
         T.Recompute == Asked.Recompute &&
         Got.Inferred.trained().Batch.Global.is(GlobalBatch) &&
         Got.Estimate.Speed;
}

std::vector<Candidate> Judge::firstOf(ArrayRef<Costed> Layouts, size_t Wanted,
                                      bool MustFit) {
  std::vector<Candidate> Passed;
  std::set<std::array<int64_t, 5>> Done;
  int Refused = 0;
  for (const Costed &Next : Layouts) {
    auto Mesh = meshOf(Next.Tuning);
    if (Passed.size() == Wanted || Refused == MaxReadings)
      break;
    if (Done.contains(Mesh) || BadMeshes.contains(Mesh))
      continue;
    std::optional<TrialJob> Read = Request.Read(&Next.Tuning, Nodes);
    if (!Read)
      continue;

    Diagnostics Faults = newFaults(findingsOf(*Read), Before);
    std::erase_if(Faults, [&](const Diagnostic &D) {
      return !MustFit && D.Id == Rule::OutOfMemory;
    });
    Candidate Got = candidateOf(infer(std::move(Read->Stated)));
    if (Faults.empty() && realises(Got, Next.Tuning, GlobalBatch) &&
        (!MustFit || Got.Estimate.needed() <= Got.Estimate.Capacity)) {
      Passed.push_back(std::move(Got));
      Done.insert(Mesh);
      continue;
    }
    ++Refused;
    if (FirstObjection.empty() && !Faults.empty())
      FirstObjection = formatted("{} [{}]", Faults[0].Message, Faults[0].Id);
    if (llvm::any_of(Faults, dependsOnMeshAlone))
      BadMeshes.insert(Mesh);
  }
  return Passed;
}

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
  return findObstacleToSpeed(R, W);
}

/// The layouts of \p All that fit in memory, the fastest first.
static std::vector<Costed> ranked(ArrayRef<Costed> All, const Workload &W) {
  std::vector<Costed> Fitting;
  llvm::copy_if(All, std::back_inserter(Fitting), [&](const Costed &C) {
    return C.Needed <= W.Card.MemoryGiB * GiB;
  });
  std::ranges::sort(Fitting, {}, [](const Costed &C) {
    return std::tie(C.Seconds, C.Needed, C.Tuning);
  });
  return Fitting;
}

/// Four sizes to each doubling: 4, 5, 6, 7, 8, 10, 12, 14, 16, 20 and so on.
static int64_t nextSize(int64_t Nodes) {
  int64_t Step = std::max<int64_t>(
      1, static_cast<int64_t>(std::bit_floor(uint64_t(Nodes))) / 4);
  return (Nodes / Step + 1) * Step;
}

Plan meshc::planFor(const Job &J, const PlanRequest &Request) {
  const Role &R = J.trained();
  Plan P;
  std::vector<std::string> Uncounted;
  Expected<Workload> W = Workload::of(R, Uncounted);
  P.Obstacle = W ? findObstacle(R, *W, Request) : toString(W.takeError());
  if (!P.Obstacle.empty())
    return P;

  int64_t Global = Request.GlobalBatch ? *Request.GlobalBatch : *R.Batch.Global;
  bool EpReads = llvm::is_contained(
      R.Batch.CountedOver.Contents.value_or(Axes()), Axis::Ep);
  auto CostsOn = [&](int64_t Ranks) {
    return costLayouts(*W, Ranks, Global, EpReads, Request.Pinned);
  };
  Judge Checks(Request, Global, std::nullopt);
  if (Candidate Own = candidateOf(J); Own.Estimate.Speed)
    P.Current = std::move(Own);
  P.CurrentHasFaults = !newFaults(Checks.Before, Checks.Before).empty();

  std::vector<Costed> All;
  if (llvm::Error Failure = CostsOn(*R.Cluster.WorldSize).moveInto(All))
    return {.Obstacle = toString(std::move(Failure))};
  std::vector<Costed> Fitting = ranked(All, *W);
  P.Evaluated = std::ssize(All);
  P.Candidates = Checks.firstOf(Fitting, Request.Top);
  std::ranges::sort(P.Candidates, {}, [](const Candidate &C) {
    return std::tuple(C.seconds(), C.Estimate.needed(), C.Tuning);
  });
  if (!P.Candidates.empty()) {
    std::ranges::sort(Fitting, isSimpler);
    for (Candidate &Simplest : Checks.firstOf(Fitting, 1)) {
      P.Steps = explainRecipe(Simplest, All, Request.Pinned);
      P.RuleOfThumb = std::move(Simplest);
    }
    return P;
  }

  std::ranges::sort(All, {}, [](const Costed &C) {
    return std::tie(C.Needed, C.Seconds, C.Tuning);
  });
  for (Candidate &Least : Checks.firstOf(All, 1, /*MustFit=*/false))
    P.Nearest = std::move(Least);
  P.WhyNone =
      P.Nearest ? "no layout fits"
      : All.empty()
          ? formatted("no layout divides the model and a batch of {} among {} "
                      "ranks{}",
                      Global, R.Cluster.WorldSize,
                      Request.Pinned == Pins() ? "" : " with those pins")
      : Checks.FirstObjection.empty()
          ? formatted("the settings of {} can say no such layout",
                      J.Framework.Name)
          : "no layout passes the checks: " + Checks.FirstObjection;
  if (!R.Cluster.Nodes.known() || !R.Cluster.RanksPerNode.known() ||
      (!P.Nearest && !All.empty()))
    return P;
  for (int64_t Nodes = nextSize(*R.Cluster.Nodes);
       !P.EnoughNodes && Nodes * *R.Cluster.RanksPerNode <= MaxEnumerated;
       Nodes = nextSize(Nodes)) {
    if (llvm::errorToBool(
            CostsOn(Nodes * *R.Cluster.RanksPerNode).moveInto(All)))
      break;
    if (Fitting = ranked(All, *W);
        !Fitting.empty() &&
        !Judge(Request, Global, Nodes).firstOf(Fitting, 1).empty())
      P.EnoughNodes = Nodes;
  }
  return P;
}
