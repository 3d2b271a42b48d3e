//===- Slurm.cpp - Scripts for sbatch and srun ----------------------------===//

#include "Emit/Script.h"

using namespace meshc;

/// Pyxis adds these options to srun.
static std::vector<std::string> pyxisOptions(const Container &Box) {
  std::string Mounts = R"("$PWD:$PWD")";
  for (StringRef Mount : Box.mounts())
    Mounts +=
        "," + quoteForBash(Mount.contains(':') ? Mount.str()
                                               : formatted("{0}:{0}", Mount));
  return {"--container-image=" + quoteForBash(*Box.Image),
          "--container-mounts=" + Mounts, R"(--container-workdir="$PWD")"};
}

static bool needsHostFile(const Cluster &On) {
  return ordersHosts(On) || On.Hosts.known();
}

static void writeSlurmOpening(Script &S, int64_t TasksPerNode) {
  S << "#!/bin/bash\n";
  S.RunsAsCopy = true;
  S.writeHeader("Submit it with sbatch.");
  S.writeSbatchOptions(TasksPerNode);
  S.writePreamble(/*NeedsScratch=*/needsHostFile(S.On));
  writeHosts(S, /*NeedsSlurm=*/true);
}

static void writeStep(Script &S, int64_t TasksPerNode) {
  // srun would answer TERM by killing the ranks outright.
  Script::Start Srun{
      .Words = {"srun", formatted("--ntasks={}", *S.On.Nodes * TasksPerNode)},
      .Signal = R"(scancel --signal="$1" "$SLURM_JOB_ID")"};
  if (needsHostFile(S.On)) {
    Srun.Preparation = formatted(
        R"(  # Without a host file, Slurm would put the hosts in its own order.
  local -x SLURM_HOSTFILE=$mesh_scratch/hosts
  printf '%s{}\n' "${{mesh_hosts[@]}}" >"$SLURM_HOSTFILE"
)",
        TasksPerNode == 1 ? "" : formatted("*{}", TasksPerNode));
    Srun.Words.emplace_back("--distribution=arbitrary");
  } else {
    Srun.Preparation =
        "  unset SLURM_HOSTFILE # It would beat --distribution.\n";
    // Without a count for each node, Slurm may fill the first ones up.
    Srun.Words.insert(Srun.Words.end(),
                      {formatted("--nodes={}", S.On.Nodes),
                       formatted("--ntasks-per-node={}", TasksPerNode),
                       "--distribution=block"});
  }
  // Slurm 22.05 to 23.02 do not pass this on from sbatch to srun.
  Srun.Words.emplace_back(
      R"(${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"})");
  // After `sbatch --export=NONE`, even this script's exports need --export=ALL.
  Srun.Words.insert(Srun.Words.end(), {"--export=ALL", "--kill-on-bad-exit=1"});
  llvm::append_range(Srun.Words, S.takeOptions("srun"));

  const Container &Box = S.J.Launch.Container;
  S.StartsImage = Box.Image.known() &&
                  (Box.Runtime.known() ? Box.Runtime.is("pyxis")
                                       : !Box.Image->ends_with(".sif"));
  if (S.StartsImage)
    llvm::append_range(Srun.Words, pyxisOptions(Box));
  S.writeLaunch(std::move(Srun));
}

llvm::Error meshc::writeSlurmScript(Script &S) {
  writeSlurmOpening(S, 1);
  // Unlike $SLURM_NODEID, this follows the host file.
  S.writeTorchrunTask("SLURM_PROCID");
  writeStep(S, 1);
  return llvm::Error::success();
}

llvm::Error meshc::writeSrunScript(Script &S) {
  writeSlurmOpening(S, *S.On.RanksPerNode);
  S.writeRankTask(formatted(
      "RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID LOCAL_WORLD_SIZE={}",
      S.On.RanksPerNode));
  writeStep(S, *S.On.RanksPerNode);
  return llvm::Error::success();
}
