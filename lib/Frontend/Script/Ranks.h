//===- Ranks.h - The ranks that a launch makes ----------------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_RANKS_H
#define MESHC_FRONTEND_SCRIPT_RANKS_H

#include "Launch/Launcher.h"

namespace meshc {

/// Gathers what is around a program as it starts.
Launch describeLaunch(const Allocation &Resources, const Step &InStep,
                      const Agent &ByAgent, const shell::State &Shell,
                      Diagnostics &Found);

/// The nodes and ranks of the training step, which need not fill the
/// allocation.
Cluster placeRanks(const Launch &L);

/// \p Site, as meshc.toml gives it, with the sizes that a script asks its
/// scheduler for in place of the usual ones.
Cluster narrowToAllocation(const Cluster &Site, const Launch &L);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_RANKS_H
