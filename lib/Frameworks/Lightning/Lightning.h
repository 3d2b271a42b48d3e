//===- Lightning.h - PyTorch Lightning's Trainer and Fabric ---------------===//

#ifndef MESHC_FRAMEWORKS_LIGHTNING_LIGHTNING_H
#define MESHC_FRAMEWORKS_LIGHTNING_LIGHTNING_H

#include "Frameworks/Framework.h"

namespace meshc::lightning {

/// What a program's Trainer or Fabric is told, and what it finds around it.
namespace key {
/// Who starts the ranks: `slurm`, `torchrun`, or `lightning` itself. It is
/// unset for any other environment, and for one that meshc cannot tell.
constexpr WordKey Starter{"starter"};
constexpr CountKey Devices{"devices"}, Nodes{"num_nodes"};
/// Whether the strategy joins a process group.
constexpr FlagKey IsParallel{"is_parallel"};
/// Whether the strategy refuses a launch of another size.
constexpr FlagKey RefusesOtherSizes{"refuses_other_sizes"};
/// SLURM_NTASKS, SLURM_NTASKS_PER_NODE and SLURM_NNODES.
constexpr CountKey SlurmTasks{"slurm_tasks"},
    SlurmTasksPerNode{"slurm_tasks_per_node"}, SlurmNodes{"slurm_nodes"};
/// A metric that only some ranks log, and the callback that monitors it.
constexpr WordKey LoneMetric{"lone_metric"}, Monitor{"monitor"};
} // namespace key

void checkRanks(Checker &C);
void checkMonitor(Checker &C);

} // namespace meshc::lightning

#endif // MESHC_FRAMEWORKS_LIGHTNING_LIGHTNING_H
