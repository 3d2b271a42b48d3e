//===- ProcessCount.cpp - The process-count rule --------------------------===//

#include "Checks/Checks.h"
#include "Checks/SchedulerAdvice.h"

using namespace meshc;

/// An operand that puts a finding at the job's command.
static Operand commandOf(const Checker &C) {
  return {{Origin::Written, "", "", C.job().Loc}};
}

static void reportSpareTasks(Checker &C) {
  const Launch &L = C.job().Launch;
  const Step &S = L.Step;
  const Agent &A = L.Agent;
  bool MayBeMeant = S.MayBeSeparateRuns.is(true) && *S.Tasks % *A.Nodes == 0;
  if (S.TasksWithThisCommand.is(*A.Nodes) ||
      (MayBeMeant &&
       (A.Nodes.From.Kind != Origin::Default || A.IsStandalone.is(true))))
    return;
  C.report(
       MayBeMeant ? Severity::Remark : Severity::Warning,
       formatted("{} starts {} {} times, but it expects {}{}", S.Launcher,
                 A.Launcher, S.Tasks, counted(*A.Nodes, "node"),
                 A.Nodes.is(1) ? ", so the nodes do not train together" : ""),
       {A.Nodes, S.Tasks})
      .Help = formatted("{}give it --nnodes={}",
                        L.runsInPods() && S.Tasks.is(*A.Nodes + 1) &&
                                S.Tasks.From.Kind == Origin::Derived
                            ? "the master is a node too, so ask for one worker "
                              "less, or "
                            : "",
                        S.Tasks);
}

static void checkAgents(Checker &C) {
  const Launch &L = C.job().Launch;
  const Step &S = L.Step;
  const Agent &A = L.Agent;
  if (!S.Launcher.known()) {
    if (L.AllocatedNodes.exceeds(1) && A.Nodes.known() &&
        !A.StartsOtherNodes.is(true) && !S.InBackground.is(true))
      C.warning(
          formatted(
              "without {}, {} runs on only the first of the job's {} nodes",
              adviceFor(L).Step, A.Launcher, L.AllocatedNodes),
          {A.Launcher, L.AllocatedNodes});
    // Jobs of one node each could join up, but not at localhost.
    else if (L.AllocatedNodes.is(1) && A.Nodes.exceeds(1) &&
             A.NodeRank.unset() && A.Master.known() && isLoopback(*A.Master) &&
             !S.InBackground.is(true))
      C.warning(formatted("{} waits for {} nodes, but the job has 1",
                          A.Launcher, A.Nodes),
                {A.Nodes, L.AllocatedNodes, A.Master});
    return;
  }
  if (A.Nodes.known() && S.Tasks.is(*A.Nodes))
    return;

  bool AreSeparate = S.MayBeSeparateRuns.is(true) && A.IsStandalone.is(true);
  if (S.TasksPerNode.exceeds(1) && !AreSeparate &&
      (A.Workers.exceeds(1) || A.Nodes.exceeds(1))) {
    C.error(formatted("{} starts {} tasks on each node, and each runs {} for "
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
  if (*A.Nodes < *S.Tasks)
    return reportSpareTasks(C);
  // Jobs of one node each can join up, if each is told its own node rank.
  bool MayJoinOthers = !L.runsInPods() && L.AllocatedNodes.is(1) &&
                       A.NeedsNodeRank.is(true) && !A.FirstNodeRank.known() &&
                       !A.NodeRank.unset() && !A.NodeRank.is(0);
  Diagnostic &D =
      C.report(MayJoinOthers ? Severity::Remark : Severity::Error,
               formatted("{} waits for {} nodes, but {} starts it on {}",
                         A.Launcher, A.Nodes, S.Launcher, S.Tasks),
               {A.Nodes, S.Tasks});
  if (S.ExpectsAgent.is(true) && L.variable("WORLD_SIZE").is(toText(A.Nodes)))
    D.Help =
        "use $PET_NNODES, because WORLD_SIZE counts processes here, not pods";
}

/// A pod's command runs once, however many GPUs the pod has.
static void checkPod(Checker &C) {
  const Launch &L = C.job().Launch;
  const Step &S = L.Step;
  const Agent &A = L.Agent;
  if (!A.Launcher.known() && S.ExpectsAgent.is(true) &&
      C.role().Program.SpawnedRanks.unset()) {
    C.report(L.ProgramIsOneRank.is(true) ? Severity::Warning : Severity::Remark,
             formatted("{} sets its pods' variables for torchrun, so without "
                       "it the ranks do not find each other",
                       S.Launcher),
             {commandOf(C), S.ExpectsAgent})
        .Help = "start the program with torchrun";
    return;
  }
  bool StartsOne = A.Launcher.known()
                       ? A.Launcher.is("torchrun") && A.Workers.is(1) &&
                             A.Workers.From.Kind == Origin::Default
                       : A.Launcher.unset() && L.ProgramIsOneRank.is(true);
  if (StartsOne && S.TasksPerNode.is(1) && L.AllocatedGpus.exceeds(1) &&
      C.role().Program.SpawnedRanks.unset() &&
      C.role().Program.DeviceMap.unset())
    C.warning(formatted("each node starts one rank, so it uses one of its {} "
                        "GPUs",
                        L.AllocatedGpus),
              {commandOf(C), L.AllocatedGpus})
        .Help = formatted("start the program with torchrun --nproc-per-node={}",
                          L.AllocatedGpus);
}

static void checkProgram(Checker &C) {
  const Role &R = C.role();
  const Launch &L = C.job().Launch;
  const Agent &A = L.Agent;
  const Count &Spawned = R.Program.SpawnedRanks,
              &Expected = R.Program.WorldSize, &World = R.Cluster.WorldSize;
  const Count &Copies = A.Launcher.known() ? A.Workers : L.Step.TasksPerNode;
  bool HasOwnRule =
      llvm::any_of(frameworkOf(C.job()).OwnChecks, [](const Check &Own) {
        return Own.Id == Rule::ProcessCount;
      });
  // A step in the background that leaves nodes free may be one of several.
  bool MayBePart =
      L.Step.InBackground.is(true) &&
      !(L.AllocatedNodes.known() && L.Step.Nodes.is(*L.AllocatedNodes));
  if (!Spawned.unset() && !Spawned.is(1) && Copies.exceeds(1))
    C.warning(formatted("the program starts the ranks of a node itself, but it "
                        "is started {} times on each",
                        Copies),
              {Spawned, Copies})
        .Help = "start it once on each node";
  else if (!Spawned.unset() && !HasOwnRule && A.Launcher.unset() &&
           L.Step.Launcher.unset() && !L.Step.InBackground.is(true) &&
           L.Scheduler.known() && L.AllocatedNodes.exceeds(1))
    C.warning(
        formatted("without {}, the program starts ranks on only the first "
                  "of the job's {} nodes",
                  adviceFor(L).Step, L.AllocatedNodes),
        {commandOf(C), L.AllocatedNodes});
  else if (Expected.known() && World.known() && *Expected != *World &&
           !(MayBePart && *Expected > *World))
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
    C.error(formatted("{} is asked for {} ranks, but its hosts have {}",
                      S.Launcher, S.Tasks, counted(*Room, "slot")),
            {S.Tasks, Room});
    return;
  }
  if (L.runsInPods())
    checkPod(C);
  if (L.Agent.Launcher.known()) {
    checkAgents(C);
    return;
  }
  // For a program that we do not know, it may as well count nodes.
  const Word &World = L.variable("WORLD_SIZE");
  if (World.known() && S.Tasks.known() && !World.is(toText(S.Tasks)) &&
      !S.InBackground.is(true) && !S.ExpectsAgent.is(true) &&
      frameworkOf(C.job()).ReadsOnlyTorchVariables)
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
- With fewer torchruns than `--nnodes`, they wait for the rest until they time
  out.
- Without `--nnodes`, each node trains a model of its own, or all but one wait
  at the rendezvous.

Neither a sweep nor a part of a larger launch gets more than a remark. In a
sweep, each task passes its own number to the program, as in
`--seed $SLURM_PROCID`. A part is a job of one node that is told its node rank,
or a torchrun beside an srun or pdsh that runs in the background.

srun inherits the job's number of tasks, which overrides srun's own
`--ntasks-per-node`. To start fewer, give it `--ntasks` too. Slurm sets
`SLURM_NTASKS`, `SLURM_NTASKS_PER_NODE` and `SLURM_GPUS_PER_NODE` only if the
job has the matching option.

If srun or mpirun starts the ranks directly, without torchrun, any `WORLD_SIZE`
that you export must equal the number of tasks, and a host list must have a slot
for each.

A batch script runs on the job's first node alone, so a torchrun or a program
that spawns its ranks needs srun, mpiexec or the like to reach the others.
`wc -l < $PBS_NODEFILE` counts each node `mpiprocs` times.

A manifest's command runs once in each pod:

- A PyTorchJob's Master is a node too, and its `WORLD_SIZE` is the pods times a
  numeric `nprocPerNode`. Under Volcano, `WORLD_SIZE` counts pods.
- A TrainJob, and a PyTorchJob with such an `nprocPerNode`, need torchrun.
- Elsewhere, `python` or a bare torchrun uses one of a pod's GPUs.
- Open MPI 5 ignores the host file of an MPIJob unless it is given `--hostfile`.
  That is a remark where nothing shows the version.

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
