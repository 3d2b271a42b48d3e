//===- Suppressions.h - Comments that hide findings -----------------------===//

#ifndef MESHC_WORKSPACE_SUPPRESSIONS_H
#define MESHC_WORKSPACE_SUPPRESSIONS_H

#include "Analysis/Checker.h"

namespace meshc {

/// Removes the findings that a comment hides, in whichever file they point to.
/// With \p Own, adds a remark for each comment of that file that hides nothing.
void applySuppressions(Findings &All, const SourceFile *Own);

} // namespace meshc

#endif // MESHC_WORKSPACE_SUPPRESSIONS_H
