//===- Servers.h - The inference servers of a verl job --------------------===//

#ifndef MESHC_FRAMEWORKS_VERL_SERVERS_H
#define MESHC_FRAMEWORKS_VERL_SERVERS_H

#include "Frameworks/Verl/Verl.h"

namespace meshc::verl {

/// Adds the rollouts, the reward model and the teacher to \p J, which has its
/// actor.
void addServers(Settings &S, ConfigFiles &Files, Job &J);

} // namespace meshc::verl

#endif // MESHC_FRAMEWORKS_VERL_SERVERS_H
