//===- Crossing.h - Groups that leave a fast domain -----------------------===//

#ifndef MESHC_CHECKS_CROSSING_H
#define MESHC_CHECKS_CROSSING_H

#include "Analysis/Checker.h"
#include "Analysis/Layout.h"

namespace meshc {

/// The layout on which to place the groups of \p A. Nothing if they have one
/// rank, or if the check must be skipped.
std::optional<Layout> layoutToPlace(Checker &C, Axis A);

/// "node", or "fast domain" where that is something else.
StringRef domainNoun(const Job &J);

/// Reports the widest group of \p A if it spans fast domains. \p Adjective
/// names the axis in the message.
Diagnostic *reportCrossing(Checker &C, Severity Level, Axis A,
                           StringRef Adjective);

} // namespace meshc

#endif // MESHC_CHECKS_CROSSING_H
