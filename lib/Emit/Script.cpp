//===- Script.cpp - The parts that launch scripts share -------------------===//

#include "Emit/Script.h"

#include "Analysis/Summary.h"
#include "Emit/Quoting.h"

using namespace meshc;

void meshc::writeHeader(const Job &J, StringRef HowToRun, raw_ostream &OS) {
  OS << "#!/bin/bash\n";
  std::vector<std::string> Lines{
      formatted("Written by meshc from {}.", J.Loc.File->path()),
      HowToRun.str(), ""};
  llvm::append_range(Lines, summarize(J));
  Lines.push_back(
      formatted("rank r runs on host r / {0}, as local rank r % {0}",
                J.Cluster.RanksPerNode));
  for (const std::string &Line : Lines)
    OS << (Line.empty() ? "#" : "# ") << printable(Line) << '\n';
}

void meshc::writeSbatchOptions(const Job &J, raw_ostream &OS) {
  const Cluster &On = J.Cluster;
  OS << formatted("\n#SBATCH --nodes={}\n#SBATCH --ntasks-per-node={}\n",
                  On.Nodes, On.RanksPerNode);
  // GPUs are asked for by node: by task, each rank would see only device 0.
  auto Gres = J.Launch.Slurm.find("gres");
  if (Gres == J.Launch.Slurm.end() || !StringRef(*Gres->second).contains("gpu"))
    OS << formatted("#SBATCH --gpus-per-node={}\n", On.RanksPerNode);
  if (On.Hosts.known())
    OS << formatted("#SBATCH --nodelist={}\n", On.Hosts);
  for (const auto &[Name, Text] : J.Launch.Slurm)
    OS << formatted("#SBATCH --{}{}\n", Name,
                    Text->empty() ? "" : "=" + quoteForSbatch(*Text));
}

/// Exports \p Default, unless the job or the caller has set the variable.
static void writeDefault(const Job &J, const std::string &Name,
                         StringRef Default, raw_ostream &OS) {
  if (!J.Launch.Env.contains(Name))
    OS << formatted("export {0}=\"${{{0}:-{1}}}\"\n", Name, Default);
}

void meshc::writeEnvironment(const Job &J, raw_ostream &OS) {
  // No -u: `module` and `conda activate` read unset variables.
  OS << "\nset -eo pipefail\n";
  if (J.Launch.Setup.known() && !J.Launch.Setup->empty())
    OS << '\n' << joined(*J.Launch.Setup, "\n") << '\n';

  OS << formatted("\nexport WORLD_SIZE={}\nexport LOCAL_WORLD_SIZE={}\n",
                  J.Cluster.WorldSize, J.Cluster.RanksPerNode);
  writeDefault(J, "MASTER_PORT", "29500", OS);
  // Any further default would hide the site's own, in /etc/nccl.conf.
  writeDefault(J, "NCCL_DEBUG", "WARN", OS);
  writeDefault(J, "TORCH_NCCL_ASYNC_ERROR_HANDLING", "1", OS);
  for (const auto &[Name, Text] : J.Launch.Env)
    OS << formatted("export {}={}\n", Name, quoteForBash(*Text));
}

void meshc::writeNamedHosts(const Job &J, raw_ostream &OS) {
  std::vector<std::string> Names;
  for (int64_t I = 0; I < J.Cluster.Hosts->size(); ++I)
    Names.push_back((*J.Cluster.Hosts)[I]);
  OS << "mesh_hosts=(\n" << wrapWords(Names, "  ", "") << ")\n";
}

void meshc::writeMaster(const Job &J, raw_ostream &OS) {
  if (!J.Cluster.Hosts.known())
    OS << formatted(R"(if ((${{#mesh_hosts[@]}} != {})); then
  echo "the mesh needs {}, but this job has ${{#mesh_hosts[@]}}" >&2
  exit 1
fi
)",
                    J.Cluster.Nodes, counted(*J.Cluster.Nodes, "host"));
  if (!J.Launch.Env.contains("MASTER_ADDR"))
    OS << "export MASTER_ADDR=\"${mesh_hosts[0]}\"\n";
}

void meshc::writeHostFile(raw_ostream &OS) {
  OS << R"(
# One line a rank: the launcher would reorder a plain list of hosts.
mesh_hostfile=$(mktemp)
trap 'rm -f "$mesh_hostfile"' EXIT
for ((mesh_rank = 0; mesh_rank < WORLD_SIZE; mesh_rank++)); do
  echo "${mesh_hosts[mesh_rank / LOCAL_WORLD_SIZE]}"
done >"$mesh_hostfile"
)";
}

void meshc::writeRankFunction(const Job &J, StringRef RankVariable,
                              StringRef LocalRankVariable, raw_ostream &OS) {
  std::vector<std::string> Command{"exec"};
  if (StringRef(J.Launch.Command->front()).starts_with("-"))
    Command.emplace_back("--");
  llvm::append_range(Command, llvm::map_range(*J.Launch.Command, quoteForBash));
  OS << formatted(
      "\nrun_rank() {{\n  export RANK=\"${}\" LOCAL_RANK=\"${}\"\n{}}}\n",
      RankVariable, LocalRankVariable, wrapWords(Command, "  ", " \\"));
}
