//===- Ray.h - What Ray requires of a driver ------------------------------===//

#ifndef MESHC_ENGINES_RAY_H
#define MESHC_ENGINES_RAY_H

#include "Engines/Engine.h"

namespace meshc::ray {

/// Each is kept among the extras of the trained role.
namespace key {
/// The CPUs that the framework reserves with each GPU.
constexpr CountKey CpusPerGpu{"ray.cpus_per_gpu"};
/// The CPUs that the driver gives to a cluster that it starts itself.
constexpr CountKey OwnCpus{"ray.own_cpus"};
/// Whether each of a role's nodes must be one host, and not only so many GPUs.
constexpr FlagKey NeedsWholeNodes{"ray.needs_whole_nodes"};
/// Whether the driver counts the cluster's GPUs, and stops if they are too few.
constexpr FlagKey CountsGpus{"ray.counts_gpus"};
} // namespace key

extern const Engine Rules;

} // namespace meshc::ray

#endif // MESHC_ENGINES_RAY_H
