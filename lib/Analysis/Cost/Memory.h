//===- Memory.h - The bytes on a rank -------------------------------------===//

#ifndef MESHC_ANALYSIS_COST_MEMORY_H
#define MESHC_ANALYSIS_COST_MEMORY_H

#include "Analysis/Cost/Sharded.h"

namespace meshc {

/// What one rank has allocated at its peak.
struct Bytes {
  double Weights = 0, Gradients = 0, Optimizer = 0, Activations = 0;
  /// Gathered weights, and scratch space for gradients.
  double Buffers = 0;
  /// Not allocated, but needed: the runtime's own memory, and the gaps that the
  /// allocator leaves.
  double Headroom = 0;
  /// The part of what is allocated that may not be held at the same moment as
  /// the rest.
  double Staggered = 0;

  double state() const { return Weights + Gradients + Optimizer; }
  double allocated() const { return state() + Activations + Buffers; }
  double least() const { return allocated() - Staggered; }
  double needed() const { return allocated() + Headroom; }
};

Bytes bytesOf(const Sharded &On, const Stage &S);

/// "12.3 GiB", in the unit that suits it.
std::string spellBytes(double Size);

} // namespace meshc

#endif // MESHC_ANALYSIS_COST_MEMORY_H
