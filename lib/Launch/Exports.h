//===- Exports.h - The variables that a launcher sets ---------------------===//

#ifndef MESHC_LAUNCH_EXPORTS_H
#define MESHC_LAUNCH_EXPORTS_H

#include "IR/Value.h"
#include "Shell/Evaluator.h"

namespace meshc {

/// Exports each of the space-separated \p Names with a value that is a single
/// word, known only at run time.
void exportRunTimeValue(shell::Evaluator &Shell, StringRef Names,
                        StringRef Tag = {});
/// Exports each of \p Names with the number in \p Size, or as unknown.
void exportCount(shell::Evaluator &Shell, StringRef Names, const Count &Size);

} // namespace meshc

#endif // MESHC_LAUNCH_EXPORTS_H
