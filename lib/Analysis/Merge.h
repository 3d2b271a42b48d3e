//===- Merge.h - Settings that inherit from others ------------------------===//

#ifndef MESHC_ANALYSIS_MERGE_H
#define MESHC_ANALYSIS_MERGE_H

#include "IR/Job.h"

namespace meshc {

/// \p Base with what \p Over states put in its place.
Cluster mergeOver(const Cluster &Base, Cluster Over);
Launch mergeOver(const Launch &Base, Launch Over);

} // namespace meshc

#endif // MESHC_ANALYSIS_MERGE_H
