//===- Task.cpp - What each task and each rank runs -----------------------===//

#include "Emit/ScriptWriter.h"

using namespace meshc;

/// Splits the CPUs among \p Ranks. The cores are sorted, because Linux numbers
/// a core's second thread far from its first, and some machines alternate
/// between their sockets. Without lscpu or taskset, it binds nothing.
static std::string bindToOwnPart(StringRef Ranks) {
  return formatted(
      R"sh(  # Take this rank's part of the CPUs that the task's mask allows, by core.
  local mask cpu cpus=() part IFS=,
  mask=$(taskset -p $BASHPID 2>/dev/null | sed 's/.* //')
  while read -r _ _ cpu; do
    ((0x0${{mask: -1 - cpu / 4:1}} >> cpu % 4 & 1)) && cpus+=("$cpu")
  done < <(lscpu -p=NODE,CORE,CPU 2>/dev/null | grep -v '#' | sort -t, -k1,1n -k2,2n)
  part=$((${{#cpus[@]}} / {}))
  ((part == 0)) || taskset -pc "${{cpus[*]:LOCAL_RANK * part:part}}" $BASHPID >/dev/null
)sh",
      Ranks);
}

bool ScriptWriter::bindsRanks() const {
  return !J.Launch.BindsCpus.is(false) && !On.RanksPerNode.is(1) &&
         !Body.BindsRanks && !StepBindsRanks && !keepsOption("numa-binding") &&
         !(With.TasksAreRanks && keepsOption("cpu-bind"));
}

bool ScriptWriter::needsRankFunction() const {
  return bindsRanks() || !Body.RankLines.empty() || !Body.RankVariables.empty();
}

void ScriptWriter::writeRankFunction() {
  if (!needsRankFunction())
    return;
  *this << "\n# Each rank runs this, with its command.\nmesh_rank() {\n";
  if (bindsRanks() && Body.CpuMasks.empty())
    *this << bindToOwnPart(On.RanksPerNode.known() ? toText(On.RanksPerNode)
                                                   : "LOCAL_WORLD_SIZE");
  else if (bindsRanks())
    *this << formatted(R"(  local masks=({}) # Of srun's --cpu-bind.
  taskset -p "${{masks[LOCAL_RANK % ${{#masks[@]}}]}}" $BASHPID >/dev/null
)",
                       joined(Body.CpuMasks, " "));
  for (const std::string &Name : Body.RankVariables)
    *this << formatted("  set -- \"${{@//{}/${}}}\"\n", markerOf(Name), Name);
  for (const std::string &Line : Body.RankLines)
    *this << "  " << Line << "\n";
  *this << "  exec -- \"$@\"\n}\n";
}

/// The lines of the user's script go between \p First and \p Last.
void ScriptWriter::writeTask(ArrayRef<std::string> First,
                             ArrayRef<std::string> Last) {
  writeRankFunction();
  *this << formatted("\n# Each {} runs this.\nmesh_task() {{\n",
                     With.TasksAreRanks ? "task" : "node");
  for (const std::string &Line :
       llvm::concat<const std::string>(First, Body.TaskLines, Last))
    *this << "  " << StringRef(Line).trim() << "\n";
  *this << "}\n";
}

void ScriptWriter::writeRankTask(StringRef Exports, StringRef Run) {
  std::vector<std::string> First{"export " + Exports.str()};
  // Lightning reads the one, and torchrun sets the other.
  if (On.RanksPerNode.known())
    First.push_back(
        formatted("export NODE_RANK=$((RANK / {0})) GROUP_RANK=$((RANK / {0}))",
                  On.RanksPerNode));
  auto [Before, After] = Run.split("{}");
  writeTask(First,
            {formatted(R"({}{} "${{mesh_command[@]}}"{})", Before,
                       needsRankFunction() ? "mesh_rank" : "exec --", After)});
}

void ScriptWriter::writeTorchrunTask(StringRef NodeRank) {
  std::vector<std::string> First, Last;
  if (Body.RankVariables.contains("NODE_RANK") && NodeRank != "$NODE_RANK")
    First.push_back("export NODE_RANK=" + NodeRank.str());
  std::vector<std::string> Words{
      "exec", Body.Torchrun, formatted("--nnodes={}", On.Nodes),
      formatted("--nproc-per-node={}", On.RanksPerNode)};
  // Only static rendezvous obeys the node rank; c10d sorts the hosts as text.
  if (IsStandalone)
    Words.emplace_back("--standalone");
  else
    Words.insert(Words.end(), {"--rdzv-backend=static",
                               formatted(R"(--node-rank="{}")", NodeRank),
                               R"(--master-addr="$MASTER_ADDR")",
                               R"(--master-port="$MASTER_PORT")"});
  llvm::append_range(Words, takeOptions("torchrun"));
  Words.emplace_back("--no-python --");
  StringRef Templates =
      "# torchrun reads a single $ in an argument as a template.";
  if (needsRankFunction()) {
    // An exported function would be lost where torchrun is a wrapper in sh.
    Last = {R"sh(local -x mesh_code; mesh_code=$(declare -f mesh_rank))sh",
            Templates.str(),
            "# shellcheck disable=SC2016  # Each rank's shell expands it."};
    Words.insert(Words.end(),
                 {R"(bash -c 'eval "$mesh_code"; mesh_rank "$@"' bash)",
                  R"("${mesh_command[@]//\$/\$\$}")"});
  } else {
    Last = {R"(set -- "${mesh_command[@]:1}")", Templates.str()};
    Words.insert(Words.end(),
                 {R"("${mesh_command[0]}")", R"("${@//\$/\$\$}")"});
  }
  Last.push_back(wrapWords(Words, "  ", " \\"));
  writeTask(First, Last);
}
