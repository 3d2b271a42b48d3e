//===- Emit.h - Writes launch scripts -------------------------------------===//

#ifndef MESHC_EMIT_EMIT_H
#define MESHC_EMIT_EMIT_H

#include "IR/Job.h"
#include "IR/Recipe.h"

namespace meshc {

class Script;

/// Starts a script's first comment, before the launcher's name.
constexpr StringLiteral ScriptSignature = "Written by meshc for ";

struct Launcher {
  StringLiteral Name;
  llvm::Error (*Write)(Script &);
  bool TakesUnequalNodes = false;
};

/// The first is the default.
ArrayRef<Launcher> allLaunchers();

/// The launcher that \p Text says it was written for, or null.
const Launcher *launcherOf(StringRef Text);

/// The recipe of a job that comes from a config.
Expected<Recipe> recipeOf(const Job &J);

struct Emitted {
  std::string Text;
  /// What the user should know about it.
  std::vector<std::string> Notes;
};

/// The script for an inferred job without errors. Fails, naming the value, if
/// one that it needs is not known or cannot be carried over.
Expected<Emitted> emitScript(Job J, const Recipe &Runs, const Launcher &With);

} // namespace meshc

#endif // MESHC_EMIT_EMIT_H
