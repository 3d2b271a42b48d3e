//===- PrintKeys.h - Lists a table of keys --------------------------------===//

#ifndef MESHC_MESH_OPT_PRINTKEYS_H
#define MESHC_MESH_OPT_PRINTKEYS_H

#include "Syntax/Node.h"
#include "llvm/Support/Error.h"

namespace meshc {

/// Prints the keys of the framework \p Name, or NCCL's variables, one to a
/// line. Those that the newest release lacks are followed by "retired". \p
/// Config, if given, chooses among the generations of a framework's keys.
llvm::Error printKeys(StringRef Name, const Node *Config, raw_ostream &Out);

} // namespace meshc

#endif // MESHC_MESH_OPT_PRINTKEYS_H
