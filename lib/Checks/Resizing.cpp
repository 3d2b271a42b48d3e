//===- Resizing.cpp - Going on with other nodes ---------------------------===//

#include "Checks/Resizing.h"

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Checks/BatchEquation.h"
#include "Checks/Checks.h"

#include <numeric>

using namespace meshc;

std::vector<int64_t> meshc::batchesNear(int64_t Global, int64_t Unit,
                                        size_t Most) {
  std::vector<int64_t> Batches;
  if (Global > MaxCount || Unit > MaxCount)
    return Batches;
  for (int64_t Below = Global / Unit * Unit, Above = Below + Unit;
       Batches.size() < Most;) {
    int64_t Next = Global - Below <= Above - Global
                       ? std::exchange(Below, Below - Unit)
                       : std::exchange(Above, Above + Unit);
    if (4 * std::abs(Next - Global) > Global)
      break;
    Batches.push_back(Next);
  }
  return Batches;
}

std::string meshc::describeChange(int64_t Old, int64_t New) {
  double Percent = 100 * double(std::abs(New - Old)) / double(Old);
  return Old == New ? "the same"
                    : formatted("{}% {}", rounded(std::max(Percent, 0.1), 1),
                                New < Old ? "smaller" : "larger");
}

/// What \p Old saved when it had more replicas than \p New has.
static Saved savedOnMoreNodes(const Role &Old, const Role &New) {
  Saved Found{.Format = Old.Checkpoint.Writes, .Zero = Old.Mesh.Zero};
  for (Axis A : MainAxes)
    Found.Degrees[A] = Old.degree(A);
  Found.Degrees[Axis::Dp] =
      Count::fixed(knownProduct(New, {Axis::Dp, Axis::Cp}) + 1);
  if (Old.Pipeline.VirtualStages.known())
    Found.VirtualStages = Old.Pipeline.VirtualStages;
  if (Old.Checkpoint.CountsSteps.is(true))
    Found.GlobalBatch = Old.Batch.Global;
  return Found;
}

Resuming meshc::resumeInPlaceOf(const Role &Old, Job New) {
  if (Old.Checkpoint.Resume.unset() && !Old.Saved.Format.known())
    return {};
  Role &R = New.trained();
  R.Checkpoint = Old.Checkpoint;
  R.Saved = Old.Saved.Format.known() ? Old.Saved : savedOnMoreNodes(Old, R);
  Findings Result = Checker::run(
      New, New, {{Rule::CheckpointMesh, rules::CheckpointMesh.Run}},
      /*IsTrial=*/true);
  if (!Result.Found.empty()) {
    const Diagnostic &D = Result.Found[0];
    return {D.Outcome.empty() ? D.Message : "on resuming, " + D.Outcome, true};
  }
  if (!R.Saved.Format.known() || !Result.Skipped.empty())
    return {"meshc cannot tell whether the checkpoint loads", true};
  return {Old.Saved.Format.known() ? "the checkpoint loads"
                                   : "a checkpoint of this job would load"};
}

/// The axis that takes up a change in the number of nodes.
static std::optional<Axis> elasticAxis(const Checker &C) {
  for (Origin Kind : {Origin::Unset, Origin::Written})
    for (Axis A : {Axis::DpShard, Axis::Dp, Axis::DpReplicate})
      if (llvm::is_contained(*C.role().Mesh.Order, A) &&
          C.stated().degree(A).From.Kind == Kind)
        return A;
  return std::nullopt;
}

/// Adds to \p Changes the nearest global batch with which they are a remedy.
static std::string tryWithNearestBatch(Checker &C,
                                       std::vector<Change> &Changes) {
  // Interleaving takes whole rounds of microbatches, so the nearest may not do.
  constexpr size_t MaxBatches = 32;
  const Count &Global = C.role().Batch.Global;
  if (!Global.stated())
    return tryChanges(C, Changes, /*MindsCheckpoint=*/false);
  int64_t Unit = productOf(knownFactors(infer(withChanges(C, Changes))));
  size_t OfMesh = Changes.size();
  for (int64_t Batch : batchesNear(*Global, Unit, MaxBatches)) {
    Changes.resize(OfMesh);
    if (Batch != *Global)
      Changes.push_back({&Global, Batch});
    if (std::string Cure = tryChanges(C, Changes, /*MindsCheckpoint=*/false);
        !Cure.empty())
      return Cure;
  }
  return "";
}

/// \p Cure, which makes \p Changes, with its effects. Empty if it is one change
/// that has none, since the rule offers those anyway.
static std::string withEffects(const Checker &C, StringRef Cure,
                               ArrayRef<Change> Changes) {
  Job New = C.job();
  New.trained() = withChanges(C, Changes);
  New = infer(std::move(New));
  const Count &Before = C.role().Batch.Global,
              After = New.trained().Batch.Global;
  int64_t Idle = *C.role().Cluster.Nodes - *New.trained().Cluster.Nodes;
  Resuming Resumed = resumeInPlaceOf(C.role(), std::move(New));
  if (Changes.size() == 1 && !Resumed.MayLose)
    return "";
  std::vector<std::string> Effects, Clauses;
  if (Idle > 0)
    Effects.push_back(formatted("leaves {} idle", counted(Idle, "node")));
  if (After.known())
    Effects.push_back(Before.is(*After)
                          ? "keeps the global batch"
                          : "makes the global batch " +
                                (Before.known()
                                     ? describeChange(*Before, *After)
                                     : toText(After)));
  if (!Effects.empty())
    Clauses.push_back("that " + listing(Effects));
  if (!Resumed.Outcome.empty())
    Clauses.push_back(Resumed.Outcome);
  return Clauses.empty() ? Cure.str()
                         : formatted("{} ({})", Cure, joined(Clauses, "; "));
}

std::string meshc::tryNearlyAllNodes(Checker &C) {
  constexpr int MaxSizes = 4;
  const Role &R = C.role();
  const Cluster &On = R.Cluster;
  std::optional<Axis> Elastic = elasticAxis(C);
  if (C.isTrial() || C.job().Roles.size() > 1 || !Elastic ||
      !On.Nodes.known() || !On.GpusPerNode.known())
    return "";
  Axes Others = *R.Mesh.Order;
  Others.erase(llvm::find(Others, *Elastic));
  int64_t Replica = knownProduct(R, Others),
          Step = Replica / std::gcd(Replica, *On.GpusPerNode),
          Nodes = *On.Nodes / Step * Step;
  for (int I = 0; I < MaxSizes && 4 * Nodes >= 3 * *On.Nodes;
       ++I, Nodes -= Step) {
    std::vector<Change> Changes;
    if (Nodes != *On.Nodes)
      Changes.push_back({&On.Nodes, Nodes});
    if (const Count &Degree = R.degree(*Elastic);
        Degree.stated() && *Degree != Nodes * *On.GpusPerNode / Replica)
      Changes.push_back({&Degree, Nodes * *On.GpusPerNode / Replica});
    if (std::string Cure = tryWithNearestBatch(C, Changes); !Cure.empty())
      return withEffects(C, Cure, Changes);
  }
  return "";
}
