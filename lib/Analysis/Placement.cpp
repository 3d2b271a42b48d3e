//===- Placement.cpp - Which node a rank runs on --------------------------===//

#include "Analysis/Placement.h"

using namespace meshc;

std::optional<Place> meshc::placeOf(const Job &J, int64_t Rank) {
  const Cluster &On = J.Cluster;
  if (!On.RanksPerNode.known())
    return std::nullopt;
  Place At{Rank / *On.RanksPerNode, Rank % *On.RanksPerNode};
  if (On.Hosts.known() && At.Node < On.Hosts->size())
    At.Host = (*On.Hosts)[At.Node];
  return At;
}

Count meshc::visibleGpus(const Launch &L) {
  const Word &Listed = L.variable("CUDA_VISIBLE_DEVICES");
  // srun sets the variable anew from the GPUs that it hands out.
  if (Listed.unset() || (L.Step.Launcher.is("srun") && L.AllocatedGpus.known()))
    return L.Agent.Launcher.known() && L.Step.GpusPerTask.known()
               ? L.Step.GpusPerTask
               : L.AllocatedGpus;
  if (!Listed.known() || Listed->empty())
    return Count::unknown("the visible GPUs are not known");
  return Count::derived(llvm::count(*Listed, ',') + 1, "CUDA_VISIBLE_DEVICES",
                        {Listed});
}
