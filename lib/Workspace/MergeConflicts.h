//===- MergeConflicts.h - The markers that git leaves in a file -----------===//

#ifndef MESHC_WORKSPACE_MERGECONFLICTS_H
#define MESHC_WORKSPACE_MERGECONFLICTS_H

#include "Analysis/Checker.h"

namespace meshc {

/// Reports an unresolved conflict in \p JobFile, which may be null, in a file
/// with a syntax finding, or in a module that was not read. It replaces that
/// file's syntax findings, since a parser only stumbles somewhere after the
/// markers, and does not say why.
void reportMergeConflicts(const SourceFile *JobFile, Findings &All);

} // namespace meshc

#endif // MESHC_WORKSPACE_MERGECONFLICTS_H
