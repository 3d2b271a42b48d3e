//===- SettingsLibraries.h - Other ways to take settings ------------------===//

#ifndef MESHC_FRONTEND_ENTRY_RUNTIME_SETTINGSLIBRARIES_H
#define MESHC_FRONTEND_ENTRY_RUNTIME_SETTINGSLIBRARIES_H

#include "Frontend/Entry/Runtime/Inputs.h"

namespace meshc::entry {

/// The result of \p Call if it reads a config file, or fills a dataclass or a
/// function's parameters from the flags. Else null.
const Expr *readSettings(const Expr &Call, Inputs &In);

/// Calls \p Target, a function or a dataclass, with the flags that pass \p
/// Takes.
const Expr *callWithFlags(
    const Expr *Target, Location Loc, Inputs &In,
    function_ref<bool(StringRef)> Takes = [](StringRef) { return true; });

/// The config that `hydra.main(...)`, which \p Decorator is, passes on.
const Expr *hydraConfig(const Expr &Decorator, Inputs &In);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_RUNTIME_SETTINGSLIBRARIES_H
