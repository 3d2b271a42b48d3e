//===- Placement.h - Which node a rank runs on ----------------------------===//

#ifndef MESHC_ANALYSIS_PLACEMENT_H
#define MESHC_ANALYSIS_PLACEMENT_H

#include "IR/Job.h"

namespace meshc {

struct Place {
  int64_t Node = 0;
  int64_t LocalRank = 0;
  /// Empty if the job names no hosts.
  std::string Host;
};

/// Ranks fill one node after another. Nothing if the size of a node is unknown.
std::optional<Place> placeOf(const Job &J, int64_t Rank);

/// The GPUs that a process on one node can see.
Count visibleGpus(const Launch &L);

} // namespace meshc

#endif // MESHC_ANALYSIS_PLACEMENT_H
