//===- Glob.h - Paths by pattern, as git has them -------------------------===//

#ifndef MESHC_SUPPORT_GLOB_H
#define MESHC_SUPPORT_GLOB_H

#include "Support/LLVM.h"

namespace meshc {

/// Whether \p Pattern, a line of a .gitignore, matches the relative \p Path.
/// One without a slash matches at any depth, and one that ends in a slash
/// matches only a folder.
bool matchesGlob(StringRef Pattern, StringRef Path, bool IsFolder);

/// Whether any of \p Patterns matches the file at \p Path, or a folder above
/// it.
bool isCoveredBy(ArrayRef<std::string> Patterns, StringRef Path);

} // namespace meshc

#endif // MESHC_SUPPORT_GLOB_H
