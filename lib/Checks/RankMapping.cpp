//===- RankMapping.cpp - The rank-mapping rule ----------------------------===//

#include "Checks/Checks.h"

#include "llvm/ADT/StringSet.h"

using namespace meshc;

static void checkTopologyHasHosts(Checker &C) {
  const Cluster &On = C.role().Cluster;
  if (On.Topology.unset() || !On.Hosts.known() || !C.needs(On.Topology))
    return;
  llvm::StringSet<> Known;
  for (const HostList::Host &Next : On.Topology->Groups.back().expand())
    Known.insert(Next.Name);
  std::vector<HostList::Host> Missing = On.Hosts->withoutSlots().expand();
  std::erase_if(Missing, [&](const auto &H) { return Known.contains(H.Name); });
  if (!Missing.empty())
    C.warning(
        formatted("the topology does not place {}", HostList::of(Missing)),
        {On.Hosts, On.Topology});
}

static void checkDevice(Checker &C) {
  const Role &R = C.role();
  const Value<RankKind> &Device = R.Program.Device;
  const Count &Nodes = R.Cluster.Nodes;
  if (Device.is(RankKind::Global) && C.needs(Nodes) && *Nodes > 1)
    C.error(formatted("the GPU is chosen by the global rank, which exceeds the "
                      "last GPU index on all but the first of {} nodes",
                      Nodes),
            {Device, Nodes})
        .Help = "use the local rank";
  if (const Word &Call = R.Program.TakesLocalRank;
      Call.known() && C.needs(Nodes) && *Nodes > 1)
    C.error(formatted(
                "{} is given the local rank, which repeats on each of {} nodes",
                Call, Nodes),
            {Call, Nodes})
        .Help = "use the global rank";
}

static void checkRankMapping(Checker &C) {
  checkTopologyHasHosts(C);
  checkDevice(C);
  const Role &R = C.role();
  const Launch &L = C.job().Launch;
  const Step &S = L.Step;
  if (!S.Launcher.known() || L.Agent.Launcher.known() || S.Tasks.is(1))
    return;
  // A program that we do not know may ask the launcher instead.
  Severity Level = frameworkOf(C.job()).ReadsOnlyTorchVariables
                       ? Severity::Error
                       : Severity::Warning;
  if (L.RankExpandedBeforeLaunch.is(true))
    C.report(
         L.ProgramIsOneRank.is(true) ? Level : Severity::Remark,
         "RANK is set once, before the tasks start, so it is 0 in every task",
         {L.RankExpandedBeforeLaunch})
        .Help = "export it in a shell that each task runs, from that "
                "launcher's own variable";
  if (L.SwapsRanks.is(true) && S.Nodes.exceeds(1))
    C.report(Level,
             formatted("{} on {} nodes",
                       L.SwapsRanks.From.Name == "RANK"
                           ? "RANK is set to the local rank, which repeats"
                           : "LOCAL_RANK is set to the global rank, which "
                             "exceeds the last GPU index",
                       S.Nodes),
             {L.SwapsRanks, S.Nodes});
  if (!S.Nodes.exceeds(1) || S.TasksPerNode.is(1))
    return;

  Axis Busy = R.uses(Axis::Tp) ? Axis::Tp : Axis::Cp;
  if (S.RoundRobin.is(true))
    C.report(R.uses(Busy) ? Severity::Warning : Severity::Remark,
             formatted("consecutive ranks go to different nodes{}",
                       R.uses(Busy)
                           ? formatted(", which scatters every {} group", Busy)
                           : ""),
             {S.RoundRobin, R.degree(Busy)})
        .Help = S.Launcher.is("srun")
                    ? "use --distribution=block"
                    : "fill each host in turn: --map-by slot, or Hydra's -ppn";
  else if (S.MayBeUneven.is(true))
    C.report(L.ProgramIsOneRank.is(false) ? Severity::Remark
                                          : Severity::Warning,
             formatted("Slurm may not spread {} tasks evenly over {} nodes",
                       S.Tasks, S.Nodes),
             {S.Launcher, S.Tasks, S.Nodes, S.MayBeUneven})
        .Help = "give --ntasks-per-node";
}

const RuleInfo rules::RankMapping{
    .Summary = "The ranks do not land where the mesh expects them",
    .Explanation = R"(
Frameworks expect consecutive ranks on one node, since those ranks communicate
most. These launches break that, or give a process the wrong rank:

- `srun -m cyclic`, `mpirun --map-by node`, and MPICH's mpiexec with bare host
  names assign ranks to nodes round-robin. That is a warning under tensor or
  context parallelism, and otherwise a remark.
- `srun -N 2 -n 8` without `--ntasks-per-node` may put 7 tasks on one node and 1
  on the other, unless the job is exclusive or its header gives that option.
  That is a remark if the program joins no process group, or if srun runs in a
  job that is not seen to ask for both GPUs and that many tasks, and so may have
  whole nodes.
- `export RANK=$SLURM_PROCID` in the batch script itself gives every task rank
  0. That is a remark unless meshc sees the program join a process group.
- `RANK=$SLURM_LOCALID` and `LOCAL_RANK=$SLURM_PROCID` work only on one node. So
  does a program that picks its GPU by the global rank, or that gives the local
  rank to `init_process_group` or to a `DistributedSampler`.
- A host that `cluster.topology` does not list gets the last ranks, whichever
  switch it is on.
)",
    .Example = R"(
 #!/bin/bash
 #SBATCH --nodes=2
-srun --ntasks=16 python train.py
+srun --ntasks-per-node=8 python train.py
)",
    .Run = checkRankMapping,
};
