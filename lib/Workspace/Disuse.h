//===- Disuse.h - Folders whose jobs are seldom run -----------------------===//

#ifndef MESHC_WORKSPACE_DISUSE_H
#define MESHC_WORKSPACE_DISUSE_H

#include "Support/Source.h"

namespace meshc {

/// Why the owners of a repository probably do not run the jobs in a folder.
enum class Disuse {
  None,
  /// It has a name like `archive`.
  Archived,
  /// It holds the examples that came with a copy of a framework.
  Inherited
};

/// Judges the subfolder \p Name of the absolute \p Parent.
Disuse disuseOf(StringRef Parent, StringRef Name, const SourceManager &Sources);

/// Completes "the job is in". \p Why is not None.
StringRef describe(Disuse Why);

} // namespace meshc

#endif // MESHC_WORKSPACE_DISUSE_H
