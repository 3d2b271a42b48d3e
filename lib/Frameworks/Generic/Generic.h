//===- Generic.h - A framework that meshc has never heard of --------------===//
//
// Settings are understood by their names alone, at any depth. That is an
// assumption, so no finding is an error.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_GENERIC_GENERIC_H
#define MESHC_FRAMEWORKS_GENERIC_GENERIC_H

#include "Frameworks/Framework.h"

namespace meshc::generic {

/// Whether neither a framework nor its program has given \p J a mesh. So that
/// both come first, the descriptor binds no command by itself.
bool mayComplete(const Job &J);
/// Nothing unless the command and its config train with a stated degree.
std::optional<Binding> bind(const Invocation &Call);
/// Gives \p J the mesh, the batch and the heads of \p Stated.
void complete(const Job &Stated, Job &J);

} // namespace meshc::generic

#endif // MESHC_FRAMEWORKS_GENERIC_GENERIC_H
