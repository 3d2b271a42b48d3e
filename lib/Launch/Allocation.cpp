//===- Allocation.cpp - What an allocation implies for a launch -----------===//

#include "Launch/Scheduler.h"

using namespace meshc;

void Allocation::assumeFilledBy(Step &S) const {
  if (!S.Tasks.known() ||
      !productOf({Nodes, StatedTasksPerNode}, "").is(*S.Tasks))
    return;
  S.Nodes = Nodes;
  S.TasksPerNode = Count::assumed(
      *StatedTasksPerNode,
      "that the host file fills each of the job's nodes in turn");
}

void Allocation::reportUnsetVariables(const LauncherOptions &Given,
                                      Diagnostics &Found) const {
  for (const LauncherOptions::Option &Next : Given.all()) {
    // Unknown text keeps the place of the expansion that gave it.
    Location Read = Next.Value.size() == 1 && !Next.Value.known()
                        ? Next.Value.location()
                        : Location();
    StringRef Name = Read ? Read.text().trim("${}") : "";
    if (By && llvm::is_contained(UnsetVariables, Name))
      Found.push_back(
          {Rule::ProcessCount,
           Severity::Warning,
           Read,
           formatted("${} is not set, because the job does not give --{}", Name,
                     Name == "SLURM_NPROCS"
                         ? "ntasks"
                         : hyphenated(Name.split('_').second.lower())),
           {},
           Name.contains("GPUS") || Next.Name == "nproc-per-node"
               ? "use $SLURM_GPUS_ON_NODE"
           : Next.Name == "nnodes" ? "use $SLURM_NNODES"
                                   : ""});
  }
}
