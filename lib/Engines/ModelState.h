//===- ModelState.h - The bytes that training keeps -----------------------===//

#ifndef MESHC_ENGINES_MODELSTATE_H
#define MESHC_ENGINES_MODELSTATE_H

#include "IR/Job.h"
#include "Syntax/Node.h"

namespace meshc {

/// How a framework keeps weights that it computes with in 16 bits.
enum class WeightStorage {
  /// In 16 bits, with a 32-bit copy in the optimizer.
  MasterCopy,
  /// In 32 bits, cast for each use.
  Cast,
  /// In 16 bits alone, as are the gradients and the optimizer's state.
  Plain
};

/// Fills the bytes for each parameter from the precisions and the optimizer.
void lowerState(WeightStorage How, Role &R);

/// Leaves out of \p M whatever a setting under \p Root may save: by training
/// adapters, by freezing, quantising or offloading. Forks and plug-ins add such
/// settings all the time, so it goes by the words in their names.
void lowerSavings(const Node &Root, Memory &M);

/// Sets fp8, under which Transformer Engine may also store tensors in 8 bits.
void computeInFp8(const Provenance &Setting, Role &R);

/// For a job whose samples vary in length, so that the limit may overstate its
/// activations.
void assumeLongestSamples(Memory &M);

/// Makes the gradients and the optimizer unknown, as most weights may be
/// frozen.
void trainOnlySome(StringRef Reason, Memory &M);

} // namespace meshc

#endif // MESHC_ENGINES_MODELSTATE_H
