//===- Exports.h - The variables that a launcher sets ---------------------===//

#ifndef MESHC_LAUNCH_EXPORTS_H
#define MESHC_LAUNCH_EXPORTS_H

#include "IR/Value.h"
#include "Shell/Evaluator.h"

namespace meshc {

/// Exports \p Name with a value that is a single word, known only at run time.
void exportRunTimeValue(shell::Evaluator &Shell, StringRef Name,
                        StringRef Tag = {});
/// Exports \p Name with the number in \p Size, or as unknown.
void exportCount(shell::Evaluator &Shell, StringRef Name, const Count &Size);

} // namespace meshc

#endif // MESHC_LAUNCH_EXPORTS_H
