//===- Driver.h - The entry points of the tools ---------------------------===//

#ifndef MESHC_DRIVER_DRIVER_H
#define MESHC_DRIVER_DRIVER_H

#include "Support/LLVM.h"

namespace meshc {

/// Takes the whole command line and returns the exit status.
int meshcMain(ArrayRef<const char *> Arguments, raw_ostream &Out,
              raw_ostream &Err);

/// Runs \p Main on the standard streams, and fails if they cannot be written.
int runTool(int Argc, char **Argv, decltype(meshcMain) Main);

} // namespace meshc

#endif // MESHC_DRIVER_DRIVER_H
