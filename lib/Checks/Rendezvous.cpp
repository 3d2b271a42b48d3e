//===- Rendezvous.cpp - The rendezvous rule -------------------------------===//

#include "Checks/Checks.h"
#include "Checks/SchedulerAdvice.h"

using namespace meshc;

/// Whether nothing shows how the nodes start, so that a platform may start them
/// and set torchrun's options in its PET_* variables.
static bool mayRunOnPlatform(const Launch &L) {
  return !L.Scheduler.known() && L.Step.Launcher.unset() &&
         L.variable("MASTER_ADDR").unset();
}

static void checkRendezvous(Checker &C) {
  const Role &R = C.role();
  const Launch &L = C.job().Launch;
  const Agent &A = L.Agent;
  const Count &Nodes = R.Cluster.Nodes;
  if (!Nodes.exceeds(1) || A.StartsOtherNodes.is(true))
    return;
  // A script that is run by hand on each node may be edited for each.
  bool StartsAll = !L.IsScripted.is(true) ||
                   (L.Step.Launcher.known() && !L.Step.InBackground.is(true));
  const Word &Master =
      A.Launcher.known() ? A.Master : L.variable("MASTER_ADDR");

  StringRef NameFirstNode = adviceFor(L).NoMaster;
  // A master that has a command of its own may name itself as it likes.
  bool IsAlone =
      (L.Step.TasksWithThisCommand.is(1) && !A.NodeRank.exceeds(0)) ||
      (L.Step.Launcher.unset() && A.NodeRank.is(0));
  if (A.IsStandalone.is(true))
    C.error(formatted("--standalone starts a separate rendezvous on each node, "
                      "but the job has {} nodes",
                      Nodes),
            {A.IsStandalone, Nodes});
  else if (IsAlone)
    return;
  else if (A.MasterIsLaunchNode.is(true))
    C.warning("the first host in LSF's list is the launch node, which runs no "
              "rank and so cannot be the master",
              {A.MasterIsLaunchNode})
        .Help = NameFirstNode;
  else if (A.MeetingPointVaries.is(true))
    C.error(formatted("each of the {} nodes computes a different rendezvous "
                      "address, port or id",
                      Nodes),
            {A.MeetingPointVaries, Nodes})
        .Help = L.runsInPods() ? NameFirstNode
                               : "expand it once, before the tasks start";
  else if (A.MasterIsAHost.is(false))
    C.error(
         formatted("the master is the list of all {} nodes, not a host", Nodes),
         {A.MasterIsAHost, Nodes})
        .Help = NameFirstNode;
  else if (A.Launcher.known() && Master.unset())
    C.report(StartsAll || !A.NodeRank.unset() ? Severity::Error
             : mayRunOnPlatform(L)            ? Severity::Remark
                                              : Severity::Warning,
             formatted("no master address is given, so each of the {} nodes "
                       "looks for the master on itself",
                       Nodes),
             {Nodes})
        .Help = A.NeedsNodeRank.is(false) ? "give --rdzv-endpoint"
                : A.NodeRank.unset() ? "give --master-addr and --node-rank, or "
                                       "--rdzv-backend=c10d and --rdzv-endpoint"
                                     : "give --master-addr or --rdzv-endpoint";
  else if (Master.known() && isLoopback(*Master) &&
           (StartsAll || A.NodeRank.exceeds(0)))
    // An empty host is a blank for the reader to fill in.
    C.report(StringRef(*Master).split(':').first.empty() ? Severity::Remark
                                                         : Severity::Error,
             formatted("the master is '{}', which is a different machine on "
                       "each of the {} nodes",
                       Master, Nodes),
             {Master, Nodes})
        .Help = NameFirstNode;
  else if (StartsAll && !Master.unset() && !A.MasterIsAHost.is(true))
    C.needs(Master);
}

const RuleInfo rules::Rendezvous{
    .Summary = "The nodes cannot find each other",
    .Explanation = R"(
All nodes must meet at one address and port, which they can all reach. This
rule reports an address that is missing or is `localhost`, `--standalone` on
several nodes, and an address, port or id that each node works out for itself,
such as `$(hostname)` or `$RANDOM` inside `srun bash -c '...'`.

torchrun does not read `MASTER_ADDR`; it needs `--master-addr` or
`--rdzv-endpoint`. If a script gives neither those nor a node rank, and starts
only its own node, that is a warning. It is a remark if the script has no
scheduler's header and sets no `MASTER_ADDR`, because platforms such as Kubeflow
set both options, in `PET_MASTER_ADDR` and `PET_NODE_RANK`.

`localhost` is a remark where the nodes may be one machine: the script starts
several of them side by side, or gives its node only some of the devices. It is
also one for DeepSpeed under mpirun, because DeepSpeed asks MPI for the master.

In Kubernetes, the master's name must be one that resolves: `JOB-0.SUBDOMAIN` in
an indexed Job, `JOBSET-JOB-0-0.JOBSET` in a JobSet, `JOB-master-0` in a
PyTorchJob and `JOB-TASK-0.JOB` under Volcano. meshc does not report a name that
may belong to another object, such as a Service.

Under LSF's `-nnodes`, the first listed host is the launch node. It runs no
rank, so it cannot be the master.
)",
    .Example = R"(
 #!/bin/bash
 #SBATCH --nodes=2 --exclusive
 head=$(scontrol show hostnames | head -n 1)
 srun torchrun --nnodes=2 --nproc-per-node=8 --rdzv-backend=c10d \
-  --rdzv-endpoint=localhost:29500 train.py
+  --rdzv-endpoint="$head:29500" train.py
)",
    .Run = checkRendezvous,
    .YieldsTo = {{Rule::ProcessCount}},
};
