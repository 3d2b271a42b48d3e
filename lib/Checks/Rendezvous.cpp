//===- Rendezvous.cpp - The rendezvous rule -------------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

static bool isLoopback(StringRef Address) {
  StringRef Host = Address.split(':').first;
  return Host.empty() || Host == "localhost" || Host.starts_with("127.");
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

  constexpr StringLiteral NameFirstNode =
      "name the first node, as in $(scontrol show hostnames | head -n 1)";
  if (A.IsStandalone.is(true))
    C.error(formatted("--standalone meets on each node by itself, but the job "
                      "has {} nodes",
                      Nodes),
            {A.IsStandalone, Nodes});
  else if (A.MeetingPointVaries.is(true))
    C.error(
         formatted("each of the {} nodes works out a different place to meet",
                   Nodes),
         {A.MeetingPointVaries, Nodes})
        .Help = "expand it once, before the tasks start";
  else if (A.MasterIsAHost.is(false))
    C.error(
         formatted("the master is the list of all {} nodes, not a host", Nodes),
         {A.MasterIsAHost, Nodes})
        .Help = NameFirstNode;
  else if (A.Launcher.known() && Master.unset())
    C.error(formatted("no master address is given, so each of the {} nodes "
                      "looks for the master on itself",
                      Nodes),
            {Nodes})
        .Help = A.NeedsNodeRank.is(false)
                    ? "give --rdzv-endpoint"
                    : "give --master-addr or --rdzv-endpoint";
  else if (Master.known() && isLoopback(*Master) &&
           (StartsAll || A.NodeRank.exceeds(0)))
    C.error(formatted("the master is '{}', which is a different machine on "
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
`--rdzv-endpoint`.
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
