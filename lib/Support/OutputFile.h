//===- OutputFile.h - Writing a file atomically ---------------------------===//

#ifndef MESHC_SUPPORT_OUTPUTFILE_H
#define MESHC_SUPPORT_OUTPUTFILE_H

#include "Support/LLVM.h"

namespace meshc {

/// Replaces \p Path with an executable file, or else leaves it as it was. An
/// existing file keeps its permissions, and a symbolic link stays a link.
llvm::Error writeScript(StringRef Path, StringRef Contents);

} // namespace meshc

#endif // MESHC_SUPPORT_OUTPUTFILE_H
