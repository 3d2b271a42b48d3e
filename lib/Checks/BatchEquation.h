//===- BatchEquation.h - What the batch rules share -----------------------===//
//
// global = dp x micro x microbatches x accumulation
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_CHECKS_BATCHEQUATION_H
#define MESHC_CHECKS_BATCHEQUATION_H

#include "Analysis/Checker.h"

namespace meshc {

struct Factor {
  std::string Label;
  Count Size;
};

/// The right-hand side of the equation, as far as it is known without it.
std::vector<Factor> knownFactors(const Role &R);
int64_t productOf(ArrayRef<Factor> Factors);
/// "dp 16 x microbatches 64 = 1024".
std::string spell(ArrayRef<Factor> Factors);

struct BatchFault {
  const Count *Total;
  std::vector<Factor> Factors;
};

/// A stated batch that is not a multiple of what it is divided by.
std::optional<BatchFault> findUnevenBatch(const Role &R);
std::vector<Operand> operandsOf(const BatchFault &Fault);

/// A remedy that sets the global batch to what its factors make.
std::string tryMatchingGlobal(Checker &C);
/// A remedy that changes the number of microbatches, to \p AtLeast or more.
std::string tryMicrobatches(Checker &C, int64_t AtLeast);

} // namespace meshc

#endif // MESHC_CHECKS_BATCHEQUATION_H
