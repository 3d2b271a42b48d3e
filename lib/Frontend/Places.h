//===- Places.h - Finds the files that a job names ------------------------===//

#ifndef MESHC_FRONTEND_PLACES_H
#define MESHC_FRONTEND_PLACES_H

#include "IR/Value.h"

namespace meshc {

/// The file at \p Path for a job that \p Owner describes. Such a job is started
/// from that file's folder, from one above it in its repository, or from here.
/// Null if there is none, and an error if it is text that is too large to read.
Expected<const SourceFile *> openBeside(const SourceFile &Owner, StringRef Path,
                                        SourceManager &Sources);
/// The folder at \p Path, looked for as openBeside does.
Word folderBeside(const SourceFile &Owner, StringRef Path,
                  const SourceManager &Sources);

/// As bash tells: by a NUL in the first line.
bool isBinary(const SourceFile &File);

} // namespace meshc

#endif // MESHC_FRONTEND_PLACES_H
