//===- PyTorch.h - A program that meshc does not know ---------------------===//

#ifndef MESHC_FRAMEWORKS_PYTORCH_PYTORCH_H
#define MESHC_FRAMEWORKS_PYTORCH_PYTORCH_H

#include "Frameworks/Framework.h"

namespace meshc::pytorch {

/// Takes every launch that no other framework does, so it comes last.
extern const Framework Descriptor;

/// Why the settings are unknown until the entry script has been read.
constexpr StringLiteral LeftToTheProgram =
    "the program builds its own mesh, so only its launch is checked";

} // namespace meshc::pytorch

#endif // MESHC_FRAMEWORKS_PYTORCH_PYTORCH_H
