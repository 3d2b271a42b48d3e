//===- OpenMpi.cpp - A script for Open MPI's mpirun -----------------------===//

#include "Emit/Emit.h"
#include "Emit/Quoting.h"
#include "Emit/Script.h"

using namespace meshc;

/// A rank that mpirun starts over ssh inherits nothing, not even PATH. Naming
/// every variable also carries whatever the set-up lines exported.
static constexpr StringLiteral ForwardVariables = R"(
# Give remote ranks this environment, except what describes this host or login.
mesh_exports=()
for mesh_name in $(compgen -e); do
  case $mesh_name in
    _ | DISPLAY | HOSTNAME | OLDPWD | PWD | SHLVL | TMPDIR | XDG_*) ;;
    OMPI_* | PMIX_* | SLURM* | SSH_*) ;;
    *_VISIBLE_DEVICES) [[ -n $SLURM_JOB_ID ]] || mesh_exports+=(-x "$mesh_name") ;;
    *) mesh_exports+=(-x "$mesh_name") ;;
  esac
done
)";

void meshc::writeOpenMpiScript(const Job &J, raw_ostream &OS) {
  const Cluster &On = J.Cluster;
  bool MayUseSlurm = !On.Hosts.known() || !J.Launch.Slurm.empty();
  writeHeader(
      J,
      On.Hosts.known() ? "Run it on a machine that reaches the hosts by ssh."
      : On.Nodes.is(1)
          ? "Run it on the node, or submit it with sbatch."
          : "Submit it with sbatch, or run it inside a Slurm allocation.",
      OS);
  if (MayUseSlurm)
    writeSbatchOptions(J, OS);
  writeEnvironment(J, OS);

  OS << '\n';
  if (On.Hosts.known())
    writeNamedHosts(J, OS);
  else
    OS << formatted("if [[ -n $SLURM_JOB_NODELIST ]]; then\n  {}\nelse\n  "
                    "mesh_hosts=(localhost)\nfi\n",
                    AllocatedHosts);
  writeMaster(J, OS);
  writeHostFile(OS);
  OS << ForwardVariables;
  writeRankFunction(J, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
                    OS);

  // Only `seq` keeps Open MPI 4 from moving the launching host to the front. By
  // default a rank is bound to one core, which starves its data loaders.
  OS << '\n'
     << wrapWords({"mpirun", formatted("-np {}", On.WorldSize),
                   "--hostfile \"$mesh_hostfile\"", "--map-by seq",
                   "--bind-to none", "\"${mesh_exports[@]}\"", RunRank.str()},
                  "", " \\");
}
