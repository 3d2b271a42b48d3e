//===- Script.h - The parts that launch scripts share ---------------------===//

#ifndef MESHC_EMIT_SCRIPT_H
#define MESHC_EMIT_SCRIPT_H

#include "IR/Job.h"

namespace meshc {

/// The first line, and a comment that shows the mesh and \p HowToRun.
void writeHeader(const Job &J, StringRef HowToRun, raw_ostream &OS);

/// #SBATCH lines for one task a GPU. Nothing but comments may come before them.
void writeSbatchOptions(const Job &J, raw_ostream &OS);

/// The user's set-up lines, and the variables that are the same on all ranks.
void writeEnvironment(const Job &J, raw_ostream &OS);

/// Fills the array `mesh_hosts` with the hosts that the job names.
void writeNamedHosts(const Job &J, raw_ostream &OS);

/// Fills it with the hosts of the Slurm allocation.
constexpr StringLiteral AllocatedHosts =
    R"(mapfile -t mesh_hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST"))";

/// Checks the number of `mesh_hosts`, and makes the first one the master.
void writeMaster(const Job &J, raw_ostream &OS);

/// Writes each rank's host on a line of the file `$mesh_hostfile`.
void writeHostFile(raw_ostream &OS);

/// Defines the function that each rank runs, from the launcher's variables.
void writeRankFunction(const Job &J, StringRef RankVariable,
                       StringRef LocalRankVariable, raw_ostream &OS);

/// The command that runs that function. It takes the user's command to the
/// ranks inside one argument, out of reach of the launcher's own parser.
constexpr StringLiteral RunRank =
    R"(bash -c "$(declare -f run_rank); run_rank")";

} // namespace meshc

#endif // MESHC_EMIT_SCRIPT_H
