//===- OutputFile.h - Writes a file, or leaves it as it was ---------------===//

#ifndef MESHC_SUPPORT_OUTPUTFILE_H
#define MESHC_SUPPORT_OUTPUTFILE_H

#include "Support/Source.h"

namespace meshc {

/// Whether \p Path is a file that its permissions, even for root, protect.
bool isReadOnly(StringRef Path);

struct OutputMode {
  /// Applies only to a new file.
  bool IsExecutable = false;
  /// The files that the contents come from. Whoever may not read them all may
  /// not read the result either.
  ArrayRef<const SourceFile *> MadeFrom = {};
};

/// Gives \p Path new contents, or else leaves it as it was. An existing file
/// keeps its permissions, its owner and its links.
llvm::Error writeFile(StringRef Path, StringRef Contents, OutputMode Mode = {});

} // namespace meshc

#endif // MESHC_SUPPORT_OUTPUTFILE_H
