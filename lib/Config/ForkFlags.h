//===- ForkFlags.h - Holds flags against a fork's parser ------------------===//

#ifndef MESHC_CONFIG_FORKFLAGS_H
#define MESHC_CONFIG_FORKFLAGS_H

#include "Config/KeyUse.h"

namespace meshc {

/// Holds the flag \p U against the parser in the repository's copy of the
/// framework. Returns false if that leaves it to be judged as upstream would.
bool judgeByFork(const Node &Root, const KeyUse &U, const LoadContext &Around,
                 Validation &Result, Diagnostics &Found);

} // namespace meshc

#endif // MESHC_CONFIG_FORKFLAGS_H
