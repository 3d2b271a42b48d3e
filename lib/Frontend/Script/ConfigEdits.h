//===- ConfigEdits.h - What an editor like yq does to a config ------------===//

#ifndef MESHC_FRONTEND_SCRIPT_CONFIGEDITS_H
#define MESHC_FRONTEND_SCRIPT_CONFIGEDITS_H

#include "Shell/Text.h"

namespace meshc {

/// \p Config with a hole for the value of each key that the command \p Editor
/// assigns to in place, as in `yq -i ".dp = 4"`.
shell::Text withoutAssigned(shell::Text Config, ArrayRef<shell::Text> Editor,
                            const shell::Uncertainty *Why);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_CONFIGEDITS_H
