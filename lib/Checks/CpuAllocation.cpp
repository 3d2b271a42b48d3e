//===- CpuAllocation.cpp - The cpu-allocation rule ------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

static void checkCpuAllocation(Checker &C) {
  const Launch &L = C.job().Launch;
  const Count &Cpus = L.Step.Cpus, &Ranks = C.role().Cluster.RanksPerNode;
  if (!Cpus.known() || !Ranks.exceeds(*Cpus) ||
      (!L.Agent.Launcher.known() && !L.Step.Launcher.known()))
    return;
  if (Cpus.From.Kind != Origin::Default) {
    C.warning(formatted("the {} ranks of a node share {}", Ranks,
                        counted(*Cpus, "CPU")),
              {Cpus, Ranks})
        .Help = "give each rank a CPU, and one more for each of its "
                "data-loader workers";
    return;
  }
  C.remark(formatted("the job asks for no CPUs, so the {} ranks of a node "
                     "share {} unless the site gives more",
                     Ranks, counted(*Cpus, "CPU")),
           {})
      .Help = L.Step.Launcher.is("mpirun") && !L.AllocatedNodes.known()
                  ? "give mpirun --bind-to none"
                  : "add #SBATCH --exclusive, or --cpus-per-task";
}

const RuleInfo rules::CpuAllocation{
    .Summary = "The ranks of a node have fewer CPUs than there are ranks",
    .Explanation = R"(
Each rank needs a CPU to feed its GPU, and each data-loader worker needs one
more. Slurm counts CPUs by task, and torchrun with all its ranks is one task. So
`--cpus-per-task` must cover the whole node.

It is a warning if the job asks for too few CPUs, or binds all the ranks to the
same few with `--cpu-bind`, `--bind-to core`, `taskset` or `numactl`. It is a
remark if the job asks for nothing: Slurm then gives a task one CPU, but many
sites give whole nodes, or some CPUs with each GPU.
)",
    .Example = R"(
 #!/bin/bash
 #SBATCH --gpus-per-node=8
-#SBATCH --cpus-per-task=4
+#SBATCH --cpus-per-task=64
 torchrun --standalone --nproc-per-node=8 train.py
)",
    .Run = checkCpuAllocation,
    .YieldsTo = {{Rule::ProcessCount}},
};
