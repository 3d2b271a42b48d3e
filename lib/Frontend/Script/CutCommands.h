//===- CutCommands.h - Commands that end too early ------------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_CUTCOMMANDS_H
#define MESHC_FRONTEND_SCRIPT_CUTCOMMANDS_H

#include "Support/Diagnostic.h"

namespace meshc {

/// One finding for each command that lines were meant to continue but do not.
/// \p Interruptions are the shell parser's, and \p StrayFlags ran as commands.
Diagnostics reportCutCommands(ArrayRef<Location> Interruptions,
                              ArrayRef<Location> StrayFlags);

/// Removes what stands between \p Backslash and the end of its line, if a flag
/// follows. Anything else might be a command of its own.
std::vector<Edit> blanksAfter(const Location &Backslash);

/// Whether \p Word is a long option or an override such as `a.b=1`, and so no
/// program's name.
bool looksLikeFlag(StringRef Word);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_CUTCOMMANDS_H
