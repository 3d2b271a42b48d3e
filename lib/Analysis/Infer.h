//===- Infer.h - Fills in what a job's values imply -----------------------===//

#ifndef MESHC_ANALYSIS_INFER_H
#define MESHC_ANALYSIS_INFER_H

#include "IR/Job.h"

namespace meshc {

/// \p Stated with the unset values that follow from the others: the world size,
/// the degree that fills the mesh, the missing batch number. Where the numbers
/// do not divide, the value becomes unknown and a check says why.
Job infer(Job Stated);
/// The same for a role alone.
Role infer(Role Stated);

/// The product of the degrees of \p Over, leaving out those that are not known.
int64_t knownProduct(const Role &R, ArrayRef<Axis> Over);

/// The product of the degrees of \p Over.
Count degreeProduct(const Role &R, ArrayRef<Axis> Over);

/// The ranks that the global batch is divided among. Unknown if the mesh does
/// not fit the cluster, since dp may then be the number at fault.
Count batchReplicas(const Role &R);

/// Whether the degrees are known to multiply to something else than the world.
bool meshMissesWorld(const Role &R);

/// The microbatches with which a pipeline is idle for a tenth of a step.
inline int64_t enoughMicrobatches(int64_t Pp) { return 9 * (Pp - 1); }

} // namespace meshc

#endif // MESHC_ANALYSIS_INFER_H
