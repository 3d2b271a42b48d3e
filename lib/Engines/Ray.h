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
/// The path under which the job will save checkpoints, if it saves any.
constexpr WordKey SavesTo{"ray.saves_to"};
/// A part of the job that meshc does not read, such as "EasyR1's critic".
constexpr WordKey Unread{"ray.unread"};
} // namespace key

extern const Engine Rules;

/// Framework::OutOfScope for a driver, which has its own rules for these.
inline constexpr Rule OwnRules[] = {
    Rule::BatchDivisibility, Rule::BatchMismatch, Rule::PipelineMicrobatches,
    Rule::PipelineBubble,    Rule::CpuAllocation, Rule::LossNormalization};

/// Check::YieldsTo for a driver's checks that count on its number of GPUs.
inline constexpr Cause BadWorld[] = {{Rule::WorldSize, Severity::Warning}};

/// A number of which the ranks of \p R are surely a multiple. Scripts often
/// leave the nodes to their caller, and then it is the GPUs of one.
Count sureRanks(const Role &R);
/// The same for its data-parallel degree.
Count sureReplicas(const Role &R);

} // namespace meshc::ray

#endif // MESHC_ENGINES_RAY_H
