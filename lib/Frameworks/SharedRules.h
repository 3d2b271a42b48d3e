//===- SharedRules.h - What several frameworks require alike --------------===//

#ifndef MESHC_FRAMEWORKS_SHAREDRULES_H
#define MESHC_FRAMEWORKS_SHAREDRULES_H

#include "Frameworks/Framework.h"

namespace meshc {

/// Query heads and key/value heads, each split over tp.
std::vector<Divisibility> attentionConstraints(const Job &J);

Divisibility expertConstraint(const Job &J, Axis Over = Axis::Ep);
Divisibility sequenceConstraint(const Job &J, Axes Over, int64_t Factor = 1,
                                Flag Applies = Flag::fixed(true));

/// Megatron's interleaved schedule takes whole rounds of microbatches.
MicrobatchLimits interleavedLimits(const Job &J);

/// Null if the heads divide the hidden size.
Diagnostic *reportHeadSize(Checker &C);
/// A sequence must fit the extra count "positions".
void checkPositions(Checker &C);

/// \p Who cannot combine replicas that are not sharded with \p Other.
Diagnostic &reportPlainDdp(Checker &C, StringRef Who, Axis Other);

/// Judges a file as PyYAML's safe loader and Python's tomllib do.
std::optional<Consequence> severityInPython(Deviation::Kind What,
                                            const Document &Doc);

} // namespace meshc

#endif // MESHC_FRAMEWORKS_SHAREDRULES_H
