//===- Emit.h - Writes launch scripts -------------------------------------===//

#ifndef MESHC_EMIT_EMIT_H
#define MESHC_EMIT_EMIT_H

#include "Emit/ScriptWriter.h"
#include "Frontend/Context.h"

namespace meshc {

/// The first is the default.
ArrayRef<Target> allTargets();
const Target *findTarget(StringRef Name);

/// The launcher that \p Text says it was written for, or null.
const Target *targetOf(StringRef Text);

/// The body for a job that comes from a config.
Expected<ScriptBody> scriptBodyOf(const Job &J);

/// The script for an inferred job without errors. Fails, naming the value, if
/// one that it needs is not known or cannot be carried over. If \p Asked is
/// null, the target is the default, or else the one that keeps the job's own
/// tasks. \p GpusInNode is the size of a node, of which the job may use less.
Expected<Emitted> emitScript(Job J, ScriptBody Body, const Target *Asked,
                             const Count &GpusInNode);

/// The script in which \p J was found, with a call of LaunchFunction for its
/// launch. Fails, naming it, if something cannot be carried over.
Expected<ScriptBody> retargetScript(const Job &J, const JobOptions &Options,
                                    SourceManager &Sources);

} // namespace meshc

#endif // MESHC_EMIT_EMIT_H
