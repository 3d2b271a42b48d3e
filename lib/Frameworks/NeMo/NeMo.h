//===- NeMo.h - NeMo's Hydra configs --------------------------------------===//
//
// Mirrors the YAML configs of NVIDIA/NeMo 1.x to v2.0.0, and those of its
// launcher.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_NEMO_NEMO_H
#define MESHC_FRAMEWORKS_NEMO_NEMO_H

#include "Frameworks/Framework.h"

namespace meshc::nemo {

extern const Framework Descriptor;

} // namespace meshc::nemo

#endif // MESHC_FRAMEWORKS_NEMO_NEMO_H
