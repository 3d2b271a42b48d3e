//===- PyTorch.h - A program that meshc does not know ---------------------===//

#ifndef MESHC_FRAMEWORKS_PYTORCH_PYTORCH_H
#define MESHC_FRAMEWORKS_PYTORCH_PYTORCH_H

#include "Frameworks/Framework.h"

namespace meshc::pytorch {

/// Makes unknown, for \p Reason, each value that the program decides and that
/// is not known yet.
void leaveToTheProgram(StringRef Reason, Role &R);

/// PyTorch as a requirement of any program. No job has it for its framework.
extern const Framework Library;

} // namespace meshc::pytorch

#endif // MESHC_FRAMEWORKS_PYTORCH_PYTORCH_H
