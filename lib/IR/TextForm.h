//===- TextForm.h - The IR as YAML ----------------------------------------===//
//
// The text form is internal: it serves tests and debugging, and may change.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_IR_TEXTFORM_H
#define MESHC_IR_TEXTFORM_H

#include "IR/Job.h"

namespace meshc {

void printIR(const Job &J, raw_ostream &OS);

/// Parses and verifies a job. \p Sources opens the files that its locations
/// name.
Expected<Job> parseIR(const SourceFile &File, SourceManager &Sources);

} // namespace meshc

#endif // MESHC_IR_TEXTFORM_H
