//===- CutCommands.h - Commands that end too early ------------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_CUTCOMMANDS_H
#define MESHC_FRONTEND_SCRIPT_CUTCOMMANDS_H

#include "Shell/Text.h"
#include "Support/Diagnostic.h"

namespace meshc {

/// One finding for each command that lines were meant to continue but do not.
/// \p Interruptions are the shell parser's, and \p StrayFlags ran as commands.
Diagnostics reportCutCommands(ArrayRef<Location> Interruptions,
                              ArrayRef<Location> StrayFlags);

/// Reports the words of \p Program, which is started at \p Loc, that were not
/// split as their author meant.
void reportMisreadWords(ArrayRef<shell::Text> Program, Location Loc,
                        Diagnostics &Found);

/// Reports \p Command, which is at \p Loc, if it was meant to set a variable
/// that its script reads, as in `NAME = value`.
void reportSpacedAssignment(ArrayRef<shell::Text> Command, Location Loc,
                            Diagnostics &Found);

/// Whether \p Word is a long option or an override such as `a.b=1`, and so no
/// program's name.
bool looksLikeFlag(StringRef Word);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_CUTCOMMANDS_H
