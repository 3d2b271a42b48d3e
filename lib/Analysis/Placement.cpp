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
