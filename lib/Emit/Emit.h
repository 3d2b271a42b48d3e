//===- Emit.h - Writes launch scripts -------------------------------------===//

#ifndef MESHC_EMIT_EMIT_H
#define MESHC_EMIT_EMIT_H

#include "Emit/ScriptBody.h"
#include "IR/Job.h"

namespace meshc {

class ScriptWriter;

/// Starts a script's first comment, before the launcher's name.
constexpr StringLiteral ScriptSignature = "Written by meshc for ";

struct Launcher {
  StringLiteral Name;
  llvm::Error (*Write)(ScriptWriter &);
  /// The program that starts the tasks, if there are several on one command.
  StringLiteral Step;
  /// Whether a task is one rank, and not a torchrun with those of its node.
  bool TasksAreRanks;
  bool TakesUnequalNodes = false;
};

/// The first is the default.
ArrayRef<Launcher> allLaunchers();
const Launcher *findLauncher(StringRef Name);

/// The launcher that \p Text says it was written for, or null.
const Launcher *launcherOf(StringRef Text);

/// The body for a job that comes from a config.
Expected<ScriptBody> scriptBodyOf(const Job &J);

struct EmitRequest {
  /// Null for the default, or else the one that keeps the job's own tasks.
  const Launcher *With = nullptr;
  /// The GPUs in a node of the cluster, of which the job may use fewer.
  Count GpusInNode;
};

struct Emitted {
  std::string Text;
  /// What the user should know about it.
  std::vector<std::string> Notes;
};

/// The script for an inferred job without errors. Fails, naming the value, if
/// one that it needs is not known or cannot be carried over.
Expected<Emitted> emitScript(Job J, ScriptBody Body,
                             const EmitRequest &Request);

} // namespace meshc

#endif // MESHC_EMIT_EMIT_H
