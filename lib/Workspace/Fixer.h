//===- Fixer.h - Applies the fixes of findings ----------------------------===//

#ifndef MESHC_WORKSPACE_FIXER_H
#define MESHC_WORKSPACE_FIXER_H

#include "Workspace/Session.h"

namespace meshc {

/// Applies the fixes of the file at \p Path to \p Texts, one at a time until
/// none is left, and keeps those that are seen to cure their finding. Returns
/// how many it kept.
int64_t fixFile(StringRef Path, const JobOptions &Options,
                const SourceManager &Sources, Rewritten &Texts);

} // namespace meshc

#endif // MESHC_WORKSPACE_FIXER_H
