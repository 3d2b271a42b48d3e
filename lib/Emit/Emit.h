//===- Emit.h - Writes launch scripts -------------------------------------===//

#ifndef MESHC_EMIT_EMIT_H
#define MESHC_EMIT_EMIT_H

#include "IR/Job.h"

namespace meshc {

struct Launcher {
  StringLiteral Name;
  /// Gets an inferred job that has everything a script needs.
  void (*Write)(const Job &, raw_ostream &);
};

ArrayRef<Launcher> allLaunchers();

/// The script for an inferred job without errors. Fails, naming the value, if
/// one that it needs is not known.
Expected<std::string> emitScript(const Job &J, const Launcher &With);

void writeSrunScript(const Job &J, raw_ostream &OS);
void writeOpenMpiScript(const Job &J, raw_ostream &OS);

} // namespace meshc

#endif // MESHC_EMIT_EMIT_H
