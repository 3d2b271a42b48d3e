//===- Carry.h - Carries a script over to another launcher ----------------===//

#ifndef MESHC_FRONTEND_SCRIPT_CARRY_H
#define MESHC_FRONTEND_SCRIPT_CARRY_H

#include "Frontend/Lowering.h"
#include "IR/Recipe.h"

namespace meshc {

/// The recipe of the script in which \p J was found. Fails, naming it, if
/// something cannot be carried over.
Expected<Recipe> carryScript(const Job &J, const JobOptions &Options,
                             SourceManager &Sources);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_CARRY_H
