//===- Divisibility.h - Sizes that degrees must divide --------------------===//

#ifndef MESHC_CHECKS_DIVISIBILITY_H
#define MESHC_CHECKS_DIVISIBILITY_H

#include "Analysis/Checker.h"

namespace meshc {

/// A check for each rule that a Divisibility can have. It holds the job to the
/// constraints of its framework and its engines.
ArrayRef<Check> divisibilityChecks();

} // namespace meshc

#endif // MESHC_CHECKS_DIVISIBILITY_H
