//===- JobFile.h - Writes a job as a native file --------------------------===//

#ifndef MESHC_PLAN_JOBFILE_H
#define MESHC_PLAN_JOBFILE_H

#include "IR/Job.h"
#include "Syntax/Document.h"

namespace meshc {

/// The comment at the top of a job file that `meshc plan` has written.
constexpr StringLiteral JobFileSignature = "Written by meshc plan.";

/// What a job file can say of \p Inferred, in TOML or YAML.
std::string jobFileOf(const Job &Inferred, Format Language);

} // namespace meshc

#endif // MESHC_PLAN_JOBFILE_H
