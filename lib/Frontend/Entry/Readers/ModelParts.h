//===- ModelParts.h - Which modules a model is made of --------------------===//

#ifndef MESHC_FRONTEND_ENTRY_READERS_MODELPARTS_H
#define MESHC_FRONTEND_ENTRY_READERS_MODELPARTS_H

#include "Frontend/Entry/EntryScript.h"

namespace meshc::entry {

/// Whether \p Model has no module of a class named \p Class. It is unset unless
/// meshc has seen all of the model, and assumed if it goes by a name in the
/// hub.
Flag lacksClass(const Expr &Model, StringRef Class, const EntryScript &Script);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_READERS_MODELPARTS_H
