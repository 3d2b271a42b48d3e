//===- OutputFile.h - Writing a file atomically ---------------------------===//

#ifndef MESHC_SUPPORT_OUTPUTFILE_H
#define MESHC_SUPPORT_OUTPUTFILE_H

#include "Support/LLVM.h"

namespace meshc {

/// Replaces \p Path with a new file, or else leaves it as it was. An
/// existing file keeps its permissions, and a symbolic link stays a link.
llvm::Error writeFile(StringRef Path, StringRef Contents,
                      bool IsExecutable = false);

} // namespace meshc

#endif // MESHC_SUPPORT_OUTPUTFILE_H
