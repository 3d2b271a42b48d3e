//===- Output.h - Writes what emit and plan have made ---------------------===//

#ifndef MESHC_DRIVER_OUTPUT_H
#define MESHC_DRIVER_OUTPUT_H

#include "Driver/Commands.h"

namespace meshc {

/// A launch script or a job file.
struct Product {
  StringRef Text;
  /// Starts a comment at the top of every file of its kind that meshc writes.
  StringRef Signature;
  bool IsExecutable = false;
};

/// Writes where -o says. \p Sources has read the files of \p J. None of those
/// is replaced, nor without --force a file that lacks the signature.
ExitStatus writeOutput(Product Made, const Job &J, const Options &Given,
                       SourceManager &Sources, raw_ostream &Out,
                       raw_ostream &Err);

} // namespace meshc

#endif // MESHC_DRIVER_OUTPUT_H
