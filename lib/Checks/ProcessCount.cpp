//===- ProcessCount.cpp - The process-count rule --------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

static void checkAgents(Checker &C) {
  const Launch &L = C.job().Launch;
  const Step &S = L.Step;
  const Agent &A = L.Agent;
  if (!S.Launcher.known()) {
    if (L.AllocatedNodes.exceeds(1) && A.Nodes.known() &&
        !A.StartsOtherNodes.is(true) && !S.InBackground.is(true))
      C.warning(
          formatted(
              "without srun, {} runs on only the first of the job's {} nodes",
              A.Launcher, L.AllocatedNodes),
          {A.Launcher, L.AllocatedNodes});
    return;
  }
  if (A.Nodes.known() && S.Tasks.is(*A.Nodes))
    return;

  if (S.TasksPerNode.exceeds(1) &&
      (A.Workers.exceeds(1) || A.Nodes.exceeds(1))) {
    C.error(formatted("{} starts {} tasks on each node, and each runs a {} for "
                      "the whole node",
                      S.Launcher, S.TasksPerNode, A.Launcher),
            {S.TasksPerNode, A.Workers})
        .Help = "start one task on each node";
    return;
  }
  if (A.StartsOtherNodes.is(true) || S.InBackground.is(true))
    return;
  // Whatever the step is given, it gets no more nodes. Only a second agent on
  // each could make up the number.
  if (!S.Tasks.known() && !S.TasksPerNode.exceeds(1) &&
      L.AllocatedNodes.known() && A.Nodes.exceeds(*L.AllocatedNodes)) {
    C.warning(formatted("{} waits for {} nodes, but the job has {}", A.Launcher,
                        A.Nodes, L.AllocatedNodes),
              {A.Nodes, L.AllocatedNodes});
    return;
  }
  if (!C.needs(Lack::Understanding, S.Tasks, A.Nodes))
    return;
  if (*A.Nodes > *S.Tasks)
    C.error(formatted("{} waits for {} nodes, but {} starts it on {}",
                      A.Launcher, A.Nodes, S.Launcher, S.Tasks),
            {A.Nodes, S.Tasks});
  else
    C.warning(
         formatted("{} starts {} {} times, but it expects {}{}", S.Launcher,
                   A.Launcher, S.Tasks, counted(*A.Nodes, "node"),
                   A.Nodes.is(1) ? ", so each trains a model of its own" : ""),
         {A.Nodes, S.Tasks})
        .Help = formatted("give it --nnodes={}", S.Tasks);
}

static void checkProgram(Checker &C) {
  const Role &R = C.role();
  const Agent &A = C.job().Launch.Agent;
  const Count &Spawned = R.Program.SpawnedRanks,
              &Expected = R.Program.WorldSize, &World = R.Cluster.WorldSize;
  const Count &Copies =
      A.Launcher.known() ? A.Workers : C.job().Launch.Step.TasksPerNode;
  if (!Spawned.unset() && !Spawned.is(1) && Copies.exceeds(1))
    C.warning(formatted("the program starts the ranks of a node itself, but it "
                        "is started {} times on each",
                        Copies),
              {Spawned, Copies})
        .Help = "start it once on each node";
  else if (Expected.known() && World.known() && *Expected != *World)
    C.error(formatted("init_process_group expects {}, but the job starts {}",
                      counted(*Expected, "rank"), World),
            {Expected, World});
}

static void checkProcessCount(Checker &C) {
  checkProgram(C);
  const Launch &L = C.job().Launch;
  const Step &S = L.Step;
  if (S.Launcher.is("srun") && L.AllocatedNodes.known() &&
      S.Nodes.exceeds(*L.AllocatedNodes)) {
    C.error(formatted("srun needs {} nodes, but the job has {}", S.Nodes,
                      L.AllocatedNodes),
            {S.Nodes, L.AllocatedNodes});
    return;
  }
  if (Count Room = productOf({S.Nodes, S.Slots}, "");
      Room.known() && S.Tasks.exceeds(*Room)) {
    C.error(formatted("mpirun is asked for {} ranks, but its hosts have {}",
                      S.Tasks, counted(*Room, "slot")),
            {S.Tasks, Room});
    return;
  }
  if (L.Agent.Launcher.known()) {
    checkAgents(C);
    return;
  }
  // For a program that we do not know, it may as well count nodes.
  const Word &World = L.variable("WORLD_SIZE");
  if (World.known() && S.Tasks.known() && !World.is(toText(S.Tasks)) &&
      !S.InBackground.is(true) && frameworkOf(C.job()).ReadsOnlyTorchVariables)
    C.error(formatted("WORLD_SIZE is {}, but {} starts {}", World, S.Launcher,
                      counted(*S.Tasks, "task")),
            {World, S.Tasks});
}

const RuleInfo rules::ProcessCount{
    .Summary = "Scheduler and launcher disagree on the number of processes",
    .Explanation = R"(
torchrun starts the workers of one node, so srun must start one torchrun on
each node and tell it how many nodes there are.

- With several tasks on a node, each starts all of that node's workers again.
- With fewer agents than `--nnodes`, they wait for the others until they time
  out.
- Without `--nnodes`, each node trains a model of its own.

srun inherits the job's number of tasks, and that beats its own
`--ntasks-per-node`. To start fewer, give it `--ntasks` too. Slurm sets
`SLURM_NTASKS`, `SLURM_NTASKS_PER_NODE` and `SLURM_GPUS_PER_NODE` only if the job
asks for tasks or GPUs in that way.

Where the tasks are the ranks themselves, a `WORLD_SIZE` must equal their
number, and named hosts must have a slot for each.

A constant world size in the program's `init_process_group` must equal the number
of ranks too. A program that spawns its own ranks is started once on each node.

Lightning starts its own ranks, unless torchrun does or a Slurm job asks for
tasks. Such a job must start the program with srun, with `--ntasks-per-node`
equal to `devices` and `--nodes` equal to `num_nodes`. torchrun must start
`num_nodes` x `devices` ranks.
)",
    .Example = R"(
 #!/bin/bash
 #SBATCH --nodes=2 --exclusive
-#SBATCH --ntasks-per-node=8
+#SBATCH --ntasks-per-node=1
 srun torchrun --nnodes=2 --nproc-per-node=8 \
   --rdzv-backend=c10d --rdzv-endpoint=head:29500 train.py
)",
    .Run = checkProcessCount,
};
