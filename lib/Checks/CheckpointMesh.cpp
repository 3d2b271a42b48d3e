//===- CheckpointMesh.cpp - The checkpoint-mesh rule ----------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Checks/Checks.h"

using namespace meshc;

static StringRef whatIsLost(bool Weights, bool Optimizer) {
  return Weights     ? "the weights and the optimizer state cannot be loaded"
         : Optimizer ? "the weights load, but the optimizer state does not"
                     : "the weights and the optimizer state load";
}

static void check(Checker &C) {
  const Job &J = C.job();
  const PerAxis<Count> &Saved = J.Checkpoint.SavedDegrees;
  bool Resumes = !J.Checkpoint.Resume.unset() || !Saved[Axis::Tp].unset();
  if (!Resumes || J.Checkpoint.Reshardable.is(true))
    return;

  Axes Changed;
  std::vector<Operand> Operands;
  std::vector<std::string> Before, Now;
  std::vector<Change> Restore;
  for (Axis A : MainAxes) {
    const Count &Degree = J.degree(A);
    if (!C.needs(Saved[A], Degree) || *Saved[A] == *Degree)
      continue;
    Changed.push_back(A);
    Operands.insert(Operands.end(), {Saved[A], Degree});
    Before.push_back(formatted("{} {}", A, Saved[A]));
    Now.push_back(formatted("{} {}", A, Degree));
    if (Degree.stated())
      Restore.push_back({&Degree, *Saved[A]});
  }
  if (Changed.empty() || !C.needs(J.Checkpoint.Reshardable, J.Mesh.Zero))
    return;

  Count SavedShards = productOf({Saved[Axis::Dp], Saved[Axis::Cp]}, "");
  Count Shards = degreeProduct(J, {Axis::Dp, Axis::Cp});
  bool Resharded = J.Mesh.Zero.exceeds(0) && SavedShards.known() &&
                   Shards.known() && *SavedShards != *Shards;
  bool LosesWeights =
      (Resharded && J.Mesh.Zero.is(3)) || llvm::any_of(Changed, [](Axis A) {
        return A != Axis::Dp && A != Axis::Cp;
      });
  bool LosesOptimizer = LosesWeights || Resharded;
  bool LosesPosition = llvm::is_contained(Changed, Axis::Dp);
  if (!LosesOptimizer && !LosesPosition)
    return;

  Operands.push_back(J.Checkpoint.Reshardable);
  if (Resharded)
    Operands.push_back(J.Mesh.Zero);
  Diagnostic &D = C.report(
      LosesOptimizer ? Severity::Error : Severity::Remark,
      formatted("the checkpoint was saved with {}, but the job has {}: {}{}",
                listing(Before), listing(Now),
                whatIsLost(LosesWeights, LosesOptimizer),
                LosesPosition ? "; a data position kept per rank is lost" : ""),
      Operands);
  if (!LosesOptimizer)
    return;
  D.Help = "convert the checkpoint to a format that reshards";
  if (std::string Cure = tryChanges(C, Restore); !Cure.empty())
    D.Help += ", or use " + Cure;
}

const RuleInfo rules::CheckpointMesh{
    .Summary = "The checkpoint was saved under another mesh",
    .Explanation = R"(
A sharded checkpoint holds what each rank held, so it loads only where the
ranks hold the same parts.

| What changed | What is lost |
|---|---|
| tp, pp or ep | weights and optimizer state |
| dp x cp, with `zero = 3` | weights and optimizer state |
| dp x cp, with `zero` 1 or 2 | optimizer state |
| dp | the data position, if each rank keeps its own |

The last alone is a remark. A `reshardable` checkpoint, such as one of
PyTorch's distributed checkpoints, is independent of the mesh. meshc compares
with `checkpoint.saved_mesh` and takes `zero` to be unchanged; it does not open
the checkpoint.
)",
    .Example = R"(
 [cluster]
 nodes = 64
 gpus_per_node = 8
 [mesh]
 pp = 4
 tp = 8
 [checkpoint]
 format = "sharded"
-saved_mesh = { dp = 32, pp = 4, tp = 4 }
+saved_mesh = { dp = 16, pp = 4, tp = 8 }
)",
    .Run = check,
};
