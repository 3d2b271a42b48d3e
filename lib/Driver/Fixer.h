//===- Fixer.h - Applies the fixes of findings ----------------------------===//

#ifndef MESHC_DRIVER_FIXER_H
#define MESHC_DRIVER_FIXER_H

#include "Driver/Session.h"

namespace meshc {

/// The new bytes of files, by their paths.
using Rewritten = std::map<std::string, std::string>;

/// Applies the fixes of the file at \p Path to \p Texts, one at a time until
/// none is left, and keeps those that are seen to cure their finding. Returns
/// how many it kept.
int64_t fixFile(StringRef Path, const JobOptions &Options, Rewritten &Texts);

} // namespace meshc

#endif // MESHC_DRIVER_FIXER_H
