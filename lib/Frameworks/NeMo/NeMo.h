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

/// Replaces the `${...}` at each of the paths in \p Keys by its value, if the
/// file has one. OmegaConf's syntax, with the resolvers that NeMo registers.
void interpolate(Document &Doc, const Schema &Keys);

/// Adds the overrides in \p Call: `key=value`, `+key=value` and `~key`.
void addOverrides(const Invocation &Call, const Schema &Keys, Binding &Bound);
/// Hydra adds a key only if the override starts with `+`.
void reportAbsentKeys(const Node &Root, Binding &Bound);

} // namespace meshc::nemo

#endif // MESHC_FRAMEWORKS_NEMO_NEMO_H
