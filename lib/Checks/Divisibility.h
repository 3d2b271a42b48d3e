//===- Divisibility.h - Sizes that degrees must divide --------------------===//

#ifndef MESHC_CHECKS_DIVISIBILITY_H
#define MESHC_CHECKS_DIVISIBILITY_H

#include "Analysis/Checker.h"

namespace meshc {

/// Reports the first of the framework's splits under the current rule that
/// leaves a remainder.
void checkDivisibility(Checker &C);

} // namespace meshc

#endif // MESHC_CHECKS_DIVISIBILITY_H
