//===- Coverage.cpp - What a skipped check lacked -------------------------===//

#include "Analysis/Cost/Gpus.h"
#include "Checks/Checks.h"

using namespace meshc;

/// Whether meshc could not work out a value that decides the mesh, the batch
/// or the ranks.
static bool isPartlyUnderstood(const Job &Stated, const Job &Inferred) {
  for (const Role &R : Stated.Roles) {
    const Batch &B = R.Batch;
    std::vector<Operand> Deciding{
        R.Mesh.Order,       B.Global, B.Micro,         B.Microbatches,
        B.Accumulation,     B.Local,  R.Cluster.Nodes, R.Cluster.GpusPerNode,
        R.Cluster.WorldSize};
    llvm::append_range(Deciding, R.Mesh.Degrees.Slots);
    if (llvm::any_of(Deciding, [](const Operand &V) {
          return V.From.Kind == Origin::Unknown;
        }))
      return true;
  }
  return Stated.Launch.IsScripted.is(true) &&
         !Inferred.trained().Cluster.WorldSize.known();
}

Lack meshc::lackOf(Rule Skipped, const Job &Stated, const Job &Inferred) {
  const Role &R = Inferred.trained();
  StringRef Area = allRules()[static_cast<size_t>(Skipped)].Area;
  if (Skipped == Rule::ProcessCount)
    return Lack::Understanding;
  if (Skipped == Rule::CheckpointMesh)
    return R.Saved.Format.known() ? Lack::Other : Lack::Checkpoint;
  if (Skipped == Rule::OutOfMemory && gpuOf(R.Cluster).MemoryGiB == 0)
    return Lack::Gpu;
  if (Area == "Model" && !R.Model.Layers.known() && !R.Model.Heads.known())
    return Lack::Model;
  if (isOneOf(Area, "Mesh Batch Launch") && Skipped != Rule::RequiredEnv &&
      isPartlyUnderstood(Stated, Inferred))
    return Lack::Understanding;
  return isOneOf(Area, "Mesh Batch") && !R.Cluster.WorldSize.known()
             ? Lack::Cluster
             : Lack::Other;
}
