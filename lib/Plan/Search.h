//===- Search.h - Costs every layout of a job -----------------------------===//

#ifndef MESHC_PLAN_SEARCH_H
#define MESHC_PLAN_SEARCH_H

#include "Analysis/Cost/Workload.h"

namespace meshc {

/// What the user has fixed.
struct Pins {
  std::optional<int64_t> Dp, Pp, Cp, Tp, Ep, VirtualStages, Micro, Zero;
  std::optional<meshc::Recompute> Recompute;

  bool operator==(const Pins &) const = default;
};

struct Costed {
  meshc::Tuning Tuning;
  /// The bytes on the worst rank, with the headroom.
  double Needed = 0;
  double Seconds = 0;
};

/// The layouts of \p Ranks in which the model and the batch divide. \p EpReads
/// says that the ranks along ep read different samples. Fails if there are too
/// many.
Expected<std::vector<Costed>> costLayouts(const Workload &W, int64_t Ranks,
                                          int64_t GlobalBatch, bool EpReads,
                                          const Pins &Pinned);

} // namespace meshc

#endif // MESHC_PLAN_SEARCH_H
