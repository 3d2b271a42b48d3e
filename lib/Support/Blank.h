//===- Blank.h - Values that are left for the reader ----------------------===//

#ifndef MESHC_SUPPORT_BLANK_H
#define MESHC_SUPPORT_BLANK_H

#include "Support/Source.h"

namespace meshc {

/// Whether \p Text, at \p Loc, reads like "your model", `/path/to/data` or
/// `{name}`. Such a value may be meant, so this only excuses a refused one.
bool isBlank(StringRef Text, Location Loc);

/// Whether Slurm or the file at \p Loc sets \p Name, which is then no blank and
/// only lacks its `$`.
bool isVariable(StringRef Name, Location Loc);

} // namespace meshc

#endif // MESHC_SUPPORT_BLANK_H
