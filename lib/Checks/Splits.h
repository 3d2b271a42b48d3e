//===- Splits.h - Dimensions that must divide by degrees ------------------===//

#ifndef MESHC_CHECKS_SPLITS_H
#define MESHC_CHECKS_SPLITS_H

#include "Analysis/Checker.h"

namespace meshc {

/// Reports the first of the framework's splits under the current rule that
/// leaves a remainder.
void checkSplits(Checker &C);

} // namespace meshc

#endif // MESHC_CHECKS_SPLITS_H
