//===- Retarget.h - Moves a script to another launcher --------------------===//

#ifndef MESHC_EMIT_RETARGET_RETARGET_H
#define MESHC_EMIT_RETARGET_RETARGET_H

#include "Emit/ScriptBody.h"
#include "Frontend/Context.h"

namespace meshc {

/// The script in which \p J was found, with a call of LaunchFunction for its
/// launch. Fails, naming it, if something cannot be carried over.
Expected<ScriptBody> retargetScript(const Job &J, const JobOptions &Options,
                                    SourceManager &Sources);

} // namespace meshc

#endif // MESHC_EMIT_RETARGET_RETARGET_H
