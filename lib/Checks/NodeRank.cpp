//===- NodeRank.cpp - The node-rank rule ----------------------------------===//

#include "Checks/Checks.h"
#include "Checks/SchedulerAdvice.h"

using namespace meshc;

static void reportEarlyExpansion(Checker &C, StringRef Remedy) {
  const Agent &A = C.job().Launch.Agent;
  Diagnostic &D =
      C.error(formatted("the node rank is expanded once, before the tasks "
                        "start, so each of the {} nodes gets {}",
                        A.Nodes, A.NodeRank),
              {A.NodeRankExpandedBeforeLaunch, A.Nodes});
  D.Help = Remedy;
  // A backslash helps only where a second shell reads the word.
  StringRef Text = D.Loc.File->text();
  size_t At = Text.find_first_not_of(
      " =\"", D.Loc.Begin + D.Loc.text().split('=').first.size());
  if (Text.substr(At).starts_with("$SLURM_") ||
      Text.substr(At).starts_with("${SLURM_"))
    D.Fix = {{{D.Loc.File, At, At}, "\\"}};
}

static void checkNodeRank(Checker &C) {
  const Launch &L = C.job().Launch;
  const Agent &A = L.Agent;
  if (!A.NeedsNodeRank.is(true) || A.IsStandalone.is(true) || !C.needs(A.Nodes))
    return;
  if (A.NodeRank.exceeds(*A.Nodes - 1)) {
    // Beside a later rank, a count that is only assumed is given somewhere.
    Count Nodes = A.Nodes;
    Nodes.From.IsGuess |= Nodes.From.isAssumed() && !Nodes.From.Loc;
    C.error(formatted("the node rank is {}, but with {} the last is {}",
                      A.NodeRank, counted(*Nodes, "node"), *Nodes - 1),
            {A.NodeRank, Nodes});
    return;
  }
  if (*A.Nodes == 1)
    return;

  bool StartsAll = L.Step.Launcher.known() && !L.Step.InBackground.is(true) &&
                   !L.Step.Tasks.is(1);
  StringRef Remedy = adviceFor(L).SameNodeRank;
  // A master that has a command of its own has its own node rank too.
  const Count &Copies = L.Step.TasksWithThisCommand;
  if (!Copies.unset() && !Copies.exceeds(1))
    return;
  // Whatever supplies a missing master may supply this too: see `rendezvous`.
  if (A.NodeRank.unset() && A.Master.unset() && !StartsAll)
    return;
  if (A.NodeRank.unset())
    C.report(
         StartsAll ? Severity::Error : Severity::Warning,
         formatted("without --node-rank, each of the {} nodes claims rank 0",
                   A.Nodes),
         {A.Nodes})
        .Help =
        "give each node its own --node-rank, or use --rdzv-backend=c10d";
  else if (StartsAll && A.NodeRankExpandedBeforeLaunch.is(true))
    reportEarlyExpansion(C, Remedy);
  else if (StartsAll && A.NodeRank.known())
    C.error(formatted("each of the {} nodes is given the node rank {}",
                      Copies.known() ? Copies : A.Nodes, A.NodeRank),
            {A.NodeRank, A.Nodes})
        .Help = Remedy;
  else if (StartsAll && A.NodeRankRepeats.is(true) && L.Step.Tasks.is(*A.Nodes))
    C.error(formatted("this index starts at 0 in each group of pods, so the {} "
                      "nodes repeat their node ranks",
                      A.Nodes),
            {A.NodeRankRepeats, A.Nodes})
        .Help = "put the pods into one Job or task, or add each group's offset";
  else if (StartsAll && Copies.unset() &&
           C.needs(Lack::Understanding, A.FirstNodeRank) &&
           A.FirstNodeRank.exceeds(0))
    C.error(formatted("the node ranks start at {}, but must run from 0 to {}",
                      A.FirstNodeRank, *A.Nodes - 1),
            {A.FirstNodeRank, A.Nodes});
}

const RuleInfo rules::NodeRank{
    .Summary = "The nodes do not each get their own node rank",
    .Explanation = R"(
Under static rendezvous, which is the default, each torchrun must be given a
different `--node-rank` below `--nnodes`. Otherwise they wait for each other
until they time out.

The batch script itself runs once, on the first node, where `$SLURM_NODEID` and
`$SLURM_PROCID` are 0. They must be expanded by a shell that srun starts on each
node, so put the command in `bash -c '...'`. The c10d backend numbers the nodes
by itself and ignores the option.

The rank variables of other launchers, such as `$PALS_RANKID`, are empty in the
batch script. `$LSF_PM_TASKID` counts from 1. `$JOB_COMPLETION_INDEX` needs an
indexed Job, and restarts at 0 in each Job of a JobSet, as `$VC_TASK_INDEX` does
in each of Volcano's tasks.
)",
    .Example = R"(
 #!/bin/bash
 #SBATCH --nodes=2 --exclusive
 launch='torchrun --nnodes=2 --nproc-per-node=8 --master-addr=head'
-srun $launch --node-rank=$SLURM_NODEID train.py
+srun bash -c "$launch --node-rank=\$SLURM_NODEID train.py"
)",
    .Run = checkNodeRank,
    .YieldsTo = {{Rule::ProcessCount}},
};
