//===- Emit.h - Writes launch scripts -------------------------------------===//

#ifndef MESHC_EMIT_EMIT_H
#define MESHC_EMIT_EMIT_H

#include "Emit/ScriptWriter.h"

namespace meshc {

/// The first is the default.
ArrayRef<Target> allTargets();
const Target *findTarget(StringRef Name);

/// The launcher that \p Text says it was written for, or null.
const Target *targetOf(StringRef Text);

/// The body for a job that comes from a config.
Expected<ScriptBody> scriptBodyOf(const Job &J);

struct EmitRequest {
  /// Null for the default, or else the one that keeps the job's own tasks.
  const Target *With = nullptr;
  /// The GPUs in a node of the cluster, of which the job may use fewer.
  Count GpusInNode;
};

/// The script for an inferred job without errors. Fails, naming the value, if
/// one that it needs is not known or cannot be carried over.
Expected<Emitted> emitScript(Job J, ScriptBody Body,
                             const EmitRequest &Request);

} // namespace meshc

#endif // MESHC_EMIT_EMIT_H
