//===- Guards.h - Run-time checks in an emitted script --------------------===//
//
// An emitted script starts a fixed mesh. Where the user's variables could have
// had the old launcher do something else, a guard stops the new script instead.
// Each function returns a line of bash, and takes its Words as source for bash.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_EMIT_GUARDS_H
#define MESHC_EMIT_GUARDS_H

#include "Support/LLVM.h"

namespace meshc {

/// Stops unless the last option among \p Words that \p Spellings matches has a
/// value that \p Allowed matches. Both are regular expressions, and the first
/// choice in \p Allowed is the one to show.
std::string expectOption(StringRef Spellings, StringRef Allowed,
                         StringRef Words);

/// Stops unless the comma-separated \p List names \p Number GPUs.
std::string expectGpus(StringRef Number, StringRef List);

/// Stops if \p Pattern matches somewhere in \p Words, which then hold \p What.
std::string forbid(StringRef Pattern, StringRef What, StringRef Words);

/// The functions that the guards among \p Lines call.
std::string guardFunctions(ArrayRef<std::string> Lines);

} // namespace meshc

#endif // MESHC_EMIT_GUARDS_H
