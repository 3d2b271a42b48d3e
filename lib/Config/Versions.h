//===- Versions.h - Which release reads a config --------------------------===//

#ifndef MESHC_CONFIG_VERSIONS_H
#define MESHC_CONFIG_VERSIONS_H

#include "Config/KeyUse.h"

namespace meshc {

/// The pinned version, or else the range that the keys in \p Uses allow.
Release chooseRelease(ArrayRef<KeyUse> Uses, const Schema &Keys,
                      const LoadContext &Around);

/// Says which keys have made \p Guessed an old release, if any have.
void remarkOnRetired(ArrayRef<KeyUse> Uses, const Schema &Keys,
                     const Release &Guessed, Diagnostics &Found);

} // namespace meshc

#endif // MESHC_CONFIG_VERSIONS_H
