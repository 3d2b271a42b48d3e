//===- Quoting.h - Keeps user text as text in a script --------------------===//

#ifndef MESHC_SUPPORT_QUOTING_H
#define MESHC_SUPPORT_QUOTING_H

#include "Support/LLVM.h"

namespace meshc {

/// One bash word that stands for exactly \p Text, and that ShellCheck accepts.
std::string quoteForBash(StringRef Text);

/// Quotes a word for an #SBATCH line, which sbatch splits by rules of its own.
/// \p Text has no line break.
std::string quoteForSbatch(StringRef Text);

/// \p Words with spaces between, wrapped at 80 columns. Each line starts with
/// \p Indent and all but the last end with \p Continuation.
std::string wrapWords(ArrayRef<std::string> Words, StringRef Indent,
                      StringRef Continuation);

} // namespace meshc

#endif // MESHC_SUPPORT_QUOTING_H
