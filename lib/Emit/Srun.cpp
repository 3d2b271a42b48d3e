//===- Srun.cpp - A Slurm script with one task for each rank --------------===//

#include "Emit/Emit.h"
#include "Emit/Quoting.h"
#include "Emit/Script.h"

using namespace meshc;

void meshc::writeSrunScript(const Job &J, raw_ostream &OS) {
  const Cluster &On = J.Cluster;
  writeHeader(J, "Submit it with sbatch.", OS);
  writeSbatchOptions(J, OS);
  writeEnvironment(J, OS);

  std::vector<std::string> Srun{"srun", formatted("--ntasks={}", On.WorldSize)};
  OS << '\n';
  if (On.Hosts.known()) {
    // --nodelist picks the hosts, but Slurm would put them in its own order.
    writeNamedHosts(J, OS);
    writeMaster(J, OS);
    writeHostFile(OS);
    OS << "export SLURM_HOSTFILE=\"$mesh_hostfile\"\n";
    Srun.emplace_back("--distribution=arbitrary");
  } else {
    OS << AllocatedHosts << '\n';
    writeMaster(J, OS);
    OS << "# An inherited host file would override --distribution.\nunset "
          "SLURM_HOSTFILE\n";
    // Without a count for each node, Slurm may fill the first ones up.
    Srun.insert(Srun.end(), {formatted("--nodes={}", On.Nodes),
                             formatted("--ntasks-per-node={}", On.RanksPerNode),
                             "--distribution=block"});
  }
  writeRankFunction(J, "SLURM_PROCID", "SLURM_LOCALID", OS);

  // Slurm 22.05 to 23.02 do not pass this on from sbatch to srun.
  Srun.emplace_back(
      R"(${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"})");
  // After `sbatch --export=NONE`, even this script's exports need --export=ALL.
  Srun.insert(Srun.end(),
              {"--export=ALL", "--kill-on-bad-exit=1", RunRank.str()});
  OS << '\n' << wrapWords(Srun, "", " \\");
}
