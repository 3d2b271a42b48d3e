//===- Script.cpp - The parts that launch scripts share -------------------===//

#include "Emit/Script.h"

#include "Analysis/Summary.h"
#include "Frameworks/Framework.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

void Script::writeHeader(StringRef HowToRun) {
  std::vector<std::string> Lines{formatted("{}{} from {}.", ScriptSignature,
                                           With.Name, J.Loc.File->path()),
                                 HowToRun.str(), ""};
  llvm::append_range(Lines, summarize(J));
  Lines.push_back(
      On.RanksPerNode.known()
          ? formatted("rank r runs on host r / {0}, as local rank r % {0}",
                      On.RanksPerNode)
          : "the ranks fill the slots of one host after another");
  for (const std::string &Line : Lines)
    *this << (Line.empty() ? "#" : "# ") << printable(Line) << "\n";
}

void Script::writeSbatchOptions(int64_t TasksPerNode) {
  SlurmTasksPerNode = TasksPerNode;
  std::vector<std::string> Options{
      formatted("--nodes={}", On.Nodes),
      formatted("--ntasks-per-node={}", TasksPerNode)};
  // GPUs are asked for by node: by task, each rank would see only device 0.
  auto Gres = J.Launch.Slurm.find("gres");
  if (Runs.NeedsGpuRequest && (Gres == J.Launch.Slurm.end() ||
                               !StringRef(*Gres->second).contains("gpu")))
    Options.push_back(formatted("--gpus-per-node={}", On.RanksPerNode));
  if (Runs.CpusPerNode)
    Options.push_back(
        formatted("--cpus-per-task={}",
                  std::max<int64_t>(*Runs.CpusPerNode / TasksPerNode, 1)));
  if (On.Hosts.known())
    Options.push_back(formatted("--nodelist={}", On.Hosts->withoutSlots()));
  for (const std::string &Directive : Runs.Directives)
    if (!On.Hosts.known() || !(StringRef(Directive).starts_with("--nodelist") ||
                               StringRef(Directive).starts_with("-w")))
      Options.push_back(Directive);
  for (const auto &[Name, Value] : J.Launch.Slurm)
    Options.push_back(formatted(
        "--{}{}", Name, Value->empty() ? "" : "=" + quoteForSbatch(*Value)));
  *this << "\n#SBATCH " << joined(Options, "\n#SBATCH ") << "\n";
}

void Script::writePreamble(bool NeedsScratch) {
  *this << R"(
mesh_fail() {
  echo "cannot launch: $*" >&2
  exit 1
}
)";
  if (Runs.IsCarried)
    *this << formatted(R"(
# A failed launch fails the job, whatever runs after it.
mesh_exit() {{
  local status=$?
  ((status != 0)) || status=$(cat "$mesh_scratch/status" 2>/dev/null)
{}  exit "${{status:-0}}"
}}
mesh_scratch=$(mktemp -d) || exit
trap mesh_exit EXIT
)",
                       Runs.MayOutlive ? "" : "  rm -rf \"$mesh_scratch\"\n");
  else if (NeedsScratch)
    *this << R"(mesh_scratch=$(mktemp -d) || exit
trap 'rm -rf "$mesh_scratch"' EXIT
)";
}

void Script::writeTask(ArrayRef<std::string> Lines) {
  *this << formatted("\n# Each {} runs this.\nmesh_task() {{\n",
                     Runner == Task::Rank ? "rank" : "node");
  for (const std::string &Line :
       llvm::concat<const std::string>(Runs.TaskLines, Lines))
    *this << "  " << StringRef(Line).trim() << "\n";
  *this << "}\n";
}

void Script::writeRankTask(StringRef Exports, StringRef Run) {
  std::string Command = R"("${mesh_command[@]}")";
  if (!Runs.LocalRankFlag.empty())
    Command += formatted(R"( {}="$LOCAL_RANK")", Runs.LocalRankFlag);
  auto [Before, After] = Run.split("{}");
  std::string Line = "export " + Exports.str();
  // Lightning reads this one.
  if (On.RanksPerNode.known())
    Line += formatted("\n  export NODE_RANK=$((RANK / {}))", On.RanksPerNode);
  writeTask({Line, Before.str() + Command + After.str()});
}

void Script::writeTorchrunTask(StringRef NodeRank) {
  Runner = Task::Torchrun;
  // Only static rendezvous obeys the node rank; c10d sorts the hosts as text.
  std::vector<std::string> Words{
      "exec",
      Runs.Torchrun,
      formatted("--nnodes={}", On.Nodes),
      formatted("--nproc-per-node={}", On.RanksPerNode),
      "--rdzv-backend=static",
      formatted(R"(--node-rank="${}")", NodeRank),
      R"(--master-addr="$MASTER_ADDR")",
      R"(--master-port="$MASTER_PORT")"};
  llvm::append_range(Words, takeOptions("torchrun"));
  Words.insert(Words.end(), {"--no-python --", R"("${mesh_command[0]}")",
                             R"("${@//\$/\$\$}")"});
  if (!Runs.LocalRankFlag.empty())
    Words.push_back(Runs.LocalRankFlag + R"(="\${local_rank}")");
  writeTask({"# torchrun reads a single $ in an argument as a template.",
             R"(set -- "${mesh_command[@]:1}")",
             wrapWords(Words, "  ", " \\")});
}

void Script::writeVariables() {
  std::vector<std::string> Settings;
  // The body has exported what a config states.
  if (Runs.IsCarried || !J.Launch.Env.contains("MASTER_ADDR"))
    Settings.emplace_back(Runs.RenamesMaster ? "MASTER_ADDR=$MASTER_ADDR"
                                             : "MASTER_ADDR=${mesh_hosts[0]}");
  Settings.emplace_back("MASTER_PORT=${MASTER_PORT:-29500}");
  // Any further default would hide the site's own, in /etc/nccl.conf.
  Settings.emplace_back("NCCL_DEBUG=${NCCL_DEBUG:-WARN}");
  if (Runner == Task::Rank)
    Settings.insert(Settings.end(),
                    {"TORCH_NCCL_ASYNC_ERROR_HANDLING=${TORCH_NCCL_ASYNC_ERROR_"
                     "HANDLING:-1}",
                     formatted("WORLD_SIZE={}", On.WorldSize)});
  if (const Framework &F = frameworkOf(J); F.Variables)
    for (const VariableNeed &Need : F.Variables(J))
      if (!Need.IsForbidden && !J.Launch.Env.contains(Need.Name.str()))
        Settings.push_back(formatted("{}={}", Need.Name, Need.Text));
  for (const auto &[Name, Value] : J.Launch.Implied)
    Settings.push_back(formatted("{}={}", Name, quoteForBash(*Value)));
  for (const std::string &Setting : Settings)
    *this << "  local -x " << Setting << "\n";
}

/// The command goes to the tasks inside one argument, out of reach of the
/// launcher's own parser, which would split it at a `:`.
std::vector<std::string> Script::taskCommand(bool HasLauncher) const {
  std::vector<std::string> Words;
  const Container &Box = J.Launch.Container;
  if (Box.Image.known() && !StartsImage) {
    Words = {"apptainer exec", hasAmdGpus(On) ? "--rocm" : "--nv"};
    for (const std::string &Mount : Box.mounts())
      Words.push_back("--bind=" + quoteForBash(Mount));
    Words.push_back(quoteForBash(*Box.Image));
  }
  llvm::append_range(Words, Runs.Wrappers);
  if (Words.empty() && !HasLauncher)
    return {"mesh_task"};
  std::vector<std::string> Variables{"mesh_command"};
  llvm::append_range(Variables, Runs.TaskVariables);
  Words.push_back(formatted(
      R"(bash -c "$(declare -p {} && declare -f mesh_task); mesh_task")",
      joined(Variables, " ")));
  return Words;
}

void Script::writeLaunch(Start How) {
  *this << formatted(
      R"(
# Passes signals on to the ranks, and returns the launcher's status.
mesh_signal() {{ {}; }}
mesh_wait() {{
  local launcher=$! signal taken=() status=0
  for signal in HUP INT TERM USR1 USR2; do
    [[ -z $(trap -p $signal) ]] || continue
    # shellcheck disable=SC2064  # The values are fixed now.
    trap "mesh_signal ${{signal/INT/TERM}} $launcher || true" $signal
    taken+=("$signal")
  done
  while kill -0 $launcher 2>/dev/null; do wait $launcher || true; done
  wait $launcher || status=$?
  ((${{#taken[@]}} == 0)) || trap - "${{taken[@]}}"
{}  return $status
}}

# Runs its arguments as every rank.
{}() {{
  local mesh_command=("$@")
)",
      How.Signal,
      Runs.IsCarried ? "  echo $status >\"$mesh_scratch/status\"\n" : "",
      LaunchFunction);
  writeVariables();
  llvm::append_range(How.Words, taskCommand(!How.Words.empty()));
  How.Words.back() += " &";
  *this << How.Preparation << wrapWords(How.Words, "  ", " \\");
  *this << "  mesh_wait\n}\n\n" << Runs.Body;
  // A trap of the script's own has replaced ours.
  if (Runs.IsCarried && StringRef(Runs.Body).contains(" EXIT"))
    *this << "mesh_exit\n";
}

std::vector<std::string> Script::takeOptions(StringRef Launcher) {
  OptionsTaken.push_back(Launcher);
  std::vector<std::string> Words;
  for (const Recipe::Option &Next : Runs.Options)
    if (Next.Launcher == Launcher)
      Words.push_back(Next.Words);
  return Words;
}

llvm::Error Script::standInForSlurm(bool RunsOnEachNode) {
  std::map<std::string, std::string> Known{
      {"SLURM_NNODES", toText(On.Nodes)},
      {"SLURM_JOB_NUM_NODES", toText(On.Nodes)},
      {"SLURM_SUBMIT_DIR", "$PWD"}};
  if (On.RanksPerNode.known())
    for (StringRef Name : words("SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE"))
      Known[Name.str()] = toText(On.RanksPerNode);
  // These must be the same for all the ranks.
  if (!RunsOnEachNode)
    Known.insert({{"SLURM_JOB_ID", "$$"},
                  {"SLURM_JOBID", "$$"},
                  {"SLURM_JOB_NAME", "${0##*/}"},
                  {"SLURM_NODEID", "0"},
                  {"SLURM_PROCID", "0"}});
  for (const auto &[Name, Loc] : Runs.SlurmUses) {
    if (!Known.contains(Name))
      return failure(formatted("{} uses {}, but this script runs without Slurm",
                               Loc, Name));
    *this << formatted(": \"${{{}:={}}}\"\n", Name, Known[Name]);
  }
  return llvm::Error::success();
}

Expected<Emitted> Script::finish() && {
  const Container &Box = J.Launch.Container;
  if (Box.Image.known() && Box.Runtime.is("pyxis") && !StartsImage)
    return failure("only srun starts a Pyxis container; use --container "
                   "apptainer, or a Slurm launcher");

  if (Runs.OwnPath && RunsAsCopy)
    return failure(
        formatted("{} uses the script's own path, but {} runs a copy of it",
                  Runs.OwnPath, With.Name));
  if (Runs.OwnPath)
    note(formatted(
        "{} uses the script's own path, so keep the new one beside it",
        Runs.OwnPath));

  for (const Recipe::Option &Next : Runs.Options) {
    if (llvm::is_contained(OptionsTaken, Next.Launcher))
      continue;
    if (Next.IsEssential)
      return failure(formatted("{}'s option {} cannot be carried over to {}",
                               Next.Launcher, Next.Words, With.Name));
    note(formatted("{}'s option {} is left out", Next.Launcher, Next.Words));
  }
  if (!SlurmTasksPerNode &&
      !(Runs.Directives.empty() && J.Launch.Slurm.empty()))
    note("the options for sbatch are left out");

  const Count &Before = J.Launch.Step.TasksPerNode;
  for (StringRef Name :
       words("SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_NODE"))
    if (auto Use = Runs.SlurmUses.find(Name.str());
        Use != Runs.SlurmUses.end() && Before.Contents != SlurmTasksPerNode)
      return failure(formatted("{} uses {}, which would change under {}",
                               Use->second, Name, With.Name));
  return Emitted{std::move(Text), std::move(Notes)};
}
