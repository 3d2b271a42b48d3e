//===- FrontDoors.h - Commands that call a launcher -----------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_FRONTDOORS_H
#define MESHC_FRONTEND_SCRIPT_FRONTDOORS_H

#include "Shell/State.h"

namespace meshc {

/// The launcher's command that `axolotl train`, `llamafactory-cli train` or
/// `trl` goes on to run. Empty for any other command.
std::vector<shell::Text> launcherBehind(ArrayRef<shell::Text> Command,
                                        const shell::State &Shell);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_FRONTDOORS_H
