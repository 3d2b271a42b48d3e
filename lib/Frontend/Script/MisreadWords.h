//===- MisreadWords.h - Words that bash splits otherwise ------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_MISREADWORDS_H
#define MESHC_FRONTEND_SCRIPT_MISREADWORDS_H

#include "Shell/Text.h"
#include "Support/Diagnostic.h"

namespace meshc {

/// Reports the words of \p Program, which is started at \p Loc, that were not
/// split as their author meant.
void reportMisreadWords(ArrayRef<shell::Text> Program, Location Loc,
                        Diagnostics &Found);

/// Reports \p Command, which is at \p Loc, if it was meant to set a variable
/// that its script reads, as in `NAME = value`.
void reportSpacedAssignment(ArrayRef<shell::Text> Command, Location Loc,
                            Diagnostics &Found);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_MISREADWORDS_H
