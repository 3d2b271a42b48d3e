//===- Transformer.h - What any transformer requires ----------------------===//

#ifndef MESHC_ENGINES_TRANSFORMER_H
#define MESHC_ENGINES_TRANSFORMER_H

#include "Engines/Engine.h"

namespace meshc {

/// Query heads and key/value heads, each split over tp.
std::vector<Divisibility> attentionConstraints(const Role &R);

/// The same over \p Over, where ranks may hold copies of a key/value head.
std::vector<Divisibility> repeatedHeadConstraints(const Role &R, Axis Over);

Divisibility ffnConstraint(const Role &R);
Divisibility expertConstraint(const Role &R, Axis Over = Axis::Ep);
Divisibility sequenceConstraint(const Role &R, Axes Over, int64_t Factor = 1,
                                Flag Applies = Flag::fixed(true));

/// Megatron's interleaved schedule takes whole rounds of microbatches.
MicrobatchLimits interleavedLimits(const Role &R);

/// Reports heads that do not divide the hidden size. Null if they do.
Diagnostic *reportHeadSize(Checker &C);

/// The positions that a model has, if a longer sequence stops the job.
constexpr CountKey MaxPositions{"max_position_embeddings"};
void checkPositions(Checker &C);

} // namespace meshc

#endif // MESHC_ENGINES_TRANSFORMER_H
