//===- PlanFlags.h - The options that describe a layout -------------------===//

#ifndef MESHC_DRIVER_PLANFLAGS_H
#define MESHC_DRIVER_PLANFLAGS_H

#include "Plan/Plan.h"

#include "llvm/Support/CommandLine.h"

#include <deque>

namespace meshc {

/// Registers the options in those commands for as long as it lives.
class PlanFlags {
public:
  PlanFlags(llvm::cl::OptionCategory &Category, llvm::cl::SubCommand &Estimate,
            llvm::cl::SubCommand &Plan);

  Expected<PlanRequest> read() const;

private:
  std::deque<llvm::cl::opt<std::string>> Sizes;
  llvm::cl::opt<std::string> GlobalBatch, Recomputed;
};

/// A job file with the batch and the pins of \p Request, and nothing else.
std::string jobFileOf(const PlanRequest &Request);

} // namespace meshc

#endif // MESHC_DRIVER_PLANFLAGS_H
