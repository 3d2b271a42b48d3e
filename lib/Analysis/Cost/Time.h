//===- Time.h - The seconds in a step -------------------------------------===//

#ifndef MESHC_ANALYSIS_COST_TIME_H
#define MESHC_ANALYSIS_COST_TIME_H

#include "Analysis/Cost/Sharded.h"

namespace meshc {

/// The seconds of one step, as the slowest stage spends them.
struct StepTime {
  double Compute = 0;
  /// What the computation waits for, on the main axes.
  PerAxis<double> Traffic = {};
  double Bubble = 0;
  double Optimizer = 0;

  double total() const;
};

/// Needs the GPU's speeds, the fast domain and the length of a sequence.
StepTime timeOf(const Sharded &On);

/// The FLOPs of one token's forward and backward pass, without recomputation,
/// and with the half of attention that a causal mask leaves.
double modelFlops(const Workload &W);

} // namespace meshc

#endif // MESHC_ANALYSIS_COST_TIME_H
