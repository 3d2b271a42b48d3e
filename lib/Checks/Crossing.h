//===- Crossing.h - Groups that leave a fast domain -----------------------===//

#ifndef MESHC_CHECKS_CROSSING_H
#define MESHC_CHECKS_CROSSING_H

#include "Analysis/Checker.h"
#include "Analysis/Placement.h"

namespace meshc {

struct Placed {
  Layout Ranks;
  Partition Domains;

  Layout::Spread widestGroup(Axis A) const {
    return Domains.widestGroup(Ranks, A);
  }
};

/// What the groups of \p A lie on. Nothing if they have one rank, or if the
/// check must be skipped.
std::optional<Placed> placeGroups(Checker &C, Axis A);

/// "node", or "fast domain" where that is something else.
StringRef domainNoun(const Role &R);

/// Reports the widest group of \p A if it spans fast domains. \p Adjective
/// names the axis in the message.
Diagnostic *reportCrossing(Checker &C, Severity Level, Axis A,
                           StringRef Adjective);

} // namespace meshc

#endif // MESHC_CHECKS_CROSSING_H
