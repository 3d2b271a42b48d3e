//===- Engines.h - Lowers the configs of a program's engines --------------===//

#ifndef MESHC_FRONTEND_ENTRY_READERS_ENGINES_H
#define MESHC_FRONTEND_ENTRY_READERS_ENGINES_H

#include "Analysis/Checker.h"
#include "Frontend/Entry/EntryScript.h"

namespace meshc::entry {

/// Checks each config that the program gives to `deepspeed.initialize`. If one
/// engine does all the training, \p J takes its batch, its mesh and its stage.
void lowerEngines(const EntryScript &Script, Job &J, Findings &Out);

/// The ZeRO stage of the engine that \p Call makes, or else that of \p R.
Count stageOfEngine(const Expr &Call, const EntryScript &Script, const Role &R);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_READERS_ENGINES_H
