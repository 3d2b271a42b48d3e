//===- ScriptWriter.cpp - The parts that launch scripts share -------------===//

#include "Emit/ScriptWriter.h"

#include "Analysis/Summary.h"
#include "Emit/Container.h"
#include "Emit/Guards.h"
#include "Frameworks/Registry.h"
#include "Support/Secrets.h"

#include "Analysis/Cost/Gpus.h"
#include "IR/Fields.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;

ScriptWriter::ScriptWriter(const Job &J, const ScriptBody &Body,
                           const Target &With, const Count &GpusInNode)
    : J(J), On(J.trained().Cluster), Asked(J.Launch.Request), Body(Body),
      With(With),
      TasksPerNode(With.TasksAreRanks ? On.RanksPerNode.Contents : 1),
      GpusInNode(GpusInNode), Notes(Body.Notes), LaunchLines(Body.LaunchLines) {
}

void ScriptWriter::writeHeader(StringRef HowToRun) {
  std::vector<std::string> Lines{formatted("{}{} from {}.", ScriptSignature,
                                           With.Name, J.Loc.File->path()),
                                 HowToRun.str(), ""};
  llvm::append_range(Lines, summarize(J.trained()));
  Lines.push_back(
      On.RanksPerNode.known()
          ? formatted("rank r runs on host r / {0}, as local rank r % {0}",
                      On.RanksPerNode)
          : "the ranks fill the slots of one host after another");
  for (const std::string &Line : Lines)
    *this << (Line.empty() ? "#" : "# ") << printable(Line) << "\n";
}

void ScriptWriter::writePreamble(bool NeedsScratch) {
  *this << R"(
mesh_fail() { echo "cannot launch: $*" >&2; exit 1; }
)";
  if (Body.IsRetargeted)
    *this << formatted(R"(
# If the training fails, the job fails, even if later commands succeed.
mesh_exit() {{
  local status=$?
  ((status != 0)) || status=$(cat "$mesh_scratch/status" 2>/dev/null)
{}  exit "${{status:-0}}"
}}
mesh_scratch=$(mktemp -d) || exit
trap mesh_exit EXIT
)",
                       Body.MayOutlive ? "" : "  rm -rf \"$mesh_scratch\"\n");
  else if (NeedsScratch)
    *this << R"(mesh_scratch=$(mktemp -d) || exit
trap 'rm -rf "$mesh_scratch"' EXIT
)";
}

std::string ScriptWriter::masterAddress() const {
  if (Body.RenamesMaster)
    return "$MASTER_ADDR";
  std::string Suffix = Asked.MasterSuffix.Contents.value_or(Body.MasterSuffix);
  if (!NamesMaster || On.Nodes.is(1) || Suffix.empty())
    return "${mesh_hosts[0]}";
  return "${mesh_hosts[0]%%.*}" + Suffix;
}

/// The variables that every rank gets, each as NAME=VALUE.
std::vector<std::string> ScriptWriter::variables() const {
  std::vector<std::string> Settings;
  // The body has exported what a config states.
  if (Body.IsRetargeted || !J.Launch.Env.contains("MASTER_ADDR"))
    Settings.push_back("MASTER_ADDR=" + masterAddress());
  // Jobs that share a node need ports of their own, below those that Linux
  // hands out. Nodes that each run the script have no number in common.
  if (IsStandalone)
    Settings.emplace_back("PET_LOCAL_ADDR=${PET_LOCAL_ADDR:-localhost}");
  else
    Settings.push_back(formatted(
        "MASTER_PORT=${{MASTER_PORT:-{}}}",
        With.Step.empty() ? "29500"
                          : formatted("$((20000 + {} % 10000))", JobNumber)));
  // Any further default would hide the site's own, in /etc/nccl.conf.
  Settings.emplace_back("NCCL_DEBUG=${NCCL_DEBUG:-WARN}");
  if (With.TasksAreRanks) {
    Settings.insert(Settings.end(),
                    {"TORCH_NCCL_ASYNC_ERROR_HANDLING=${TORCH_NCCL_ASYNC_ERROR_"
                     "HANDLING:-1}",
                     formatted("WORLD_SIZE={}", On.WorldSize)});
    if (TasksPerNode != 1)
      Settings.emplace_back("OMP_NUM_THREADS=${OMP_NUM_THREADS:-1}");
  }
  // CUDA must count the GPUs as nvidia-smi does.
  if (bindsNearGpu() && !isAmdGpu(toText(On.Gpu)))
    Settings.emplace_back("CUDA_DEVICE_ORDER=${CUDA_DEVICE_ORDER:-PCI_BUS_ID}");
  recordFlights(Settings);
  if (const Framework &F = frameworkOf(J); F.Variables)
    for (const VariableNeed &Need : F.Variables(J.trained()))
      if (!Need.IsForbidden && !J.Launch.Env.contains(Need.Name.str()))
        Settings.push_back(formatted("{}={}", Need.Name, Need.Text));
  for (const auto &[Name, Value] : J.Launch.Implied)
    Settings.push_back(formatted("{}={}", Name, quoteForBash(*Value)));
  return Settings;
}

/// The command goes to the tasks inside one argument, out of reach of the
/// launcher's own parser, which would split it at a `:`.
std::vector<std::string>
ScriptWriter::taskCommand(const Start &How,
                          ArrayRef<std::string> Variables) const {
  std::vector<std::string> Words;
  if (J.Launch.Container.Image.known() && !StartsImage)
    Words = apptainerCommand(J);
  llvm::append_range(Words, Body.Wrappers);
  if (Words.empty() && How.Words.empty())
    return {"mesh_task"};

  std::vector<std::string> Declared{"mesh_command"};
  // Other users can read a command line, so a secret goes by the environment.
  llvm::copy_if(Body.TaskVariables, std::back_inserter(Declared),
                [&](const std::string &Name) {
                  return !namesASecret(Name) || !Body.Exports.contains(Name);
                });
  // An image's variables, and those of its runtime's hooks, beat the host's.
  if (!Words.empty() || StartsImage || J.Launch.Step.InContainer.is(true))
    for (StringRef Setting : Variables)
      Declared.push_back(leadingName(Setting).str());
  for (const std::string &Name : How.Withheld)
    Declared.push_back(formatted("${{{0}+{0}}}", Name));
  Words.push_back(
      formatted(R"(bash -c "$(declare -p {} && declare -f {}); mesh_task")",
                joined(Declared, " "),
                StringRef(formatted("mesh_task {}", rankFunctions())).rtrim()));
  return Words;
}

/// The variables from which srun takes its defaults.
std::string ScriptWriter::taskCounts(int64_t PerNode,
                                     std::optional<int64_t> Cpus) const {
  return formatted(
      "SLURM_NTASKS={0} SLURM_NPROCS={0} SLURM_NTASKS_PER_NODE={1}{2}",
      *On.Nodes * PerNode, PerNode,
      Cpus ? formatted(" SLURM_CPUS_PER_TASK={}", *Cpus) : "");
}

void ScriptWriter::writeOwnPath() {
  StringRef Path = J.Loc.File->path();
  if (!RunsAsCopy && !HasSbatchOptions) {
    *this << formatted(
        "mesh_source=$(CDPATH='' cd -- \"$(dirname -- \"$0\")\" && pwd)/{}\n",
        quoteForBash(llvm::sys::path::filename(Path)));
    note(formatted(
        "{} uses the script's own path, so keep the new one beside it",
        Body.OwnPath));
    return;
  }
  *this << formatted(
      R"(# The scheduler runs a copy of this script, so files are found from the original's path.
mesh_source={}{}
[[ -e $mesh_source ]] || mesh_fail "there is no $mesh_source; start this where meshc emit ran"
)",
      Path.starts_with("/") ? "" : "$PWD/", quoteForBash(Path));
  note(formatted("{} uses the script's own path, so keep {} and start the new "
                 "script from this folder",
                 Body.OwnPath, Path));
}

void ScriptWriter::writeLaunch(Start How) {
  for (const OldOption &Next : Body.Options)
    if (Next.Name.empty() && Next.IsEssential &&
        !llvm::is_contained(OptionsTaken, Next.Launcher))
      LaunchLines.push_back(
          forbid("[^ ]", "options for " + Next.Launcher, Next.Words));
  *this << guardFunctions(LaunchLines);
  *this << formatted(
      R"(
# Passes signals on to the ranks, and returns the launcher's status.
mesh_signal() {{ {}; }}
mesh_wait() {{
  local launcher=$! signal taken=() status=0
  for signal in HUP INT TERM USR1 USR2; do
    [[ -z $(trap -p $signal) ]] || continue
    # shellcheck disable=SC2064  # The variables are meant to expand now.
    trap "mesh_signal ${{signal/INT/TERM}} $launcher || true" $signal
    taken+=("$signal")
  done
  while kill -0 $launcher 2>/dev/null; do wait $launcher || true; done
  wait $launcher || status=$?
  ((${{#taken[@]}} == 0)) || trap - "${{taken[@]}}"
{}  return $status
}}

# Starts all the ranks. Its arguments are the command that each of them runs.
{}() {{
  local mesh_command=("$@")
)",
      How.Signal,
      Body.IsRetargeted ? "  echo $status >\"$mesh_scratch/status\"\n" : "",
      LaunchFunction);
  // In a pipeline, a guard ends only its own shell.
  if (!LaunchLines.empty())
    *this << "  echo 1 >\"$mesh_scratch/status\"\n";
  for (const std::string &Line : LaunchLines)
    *this << "  " << Line << "\n";
  const OldTasks &Old = Body.Tasks;
  bool ChangesTasks = HasSbatchOptions && Old.AllocatedPerNode &&
                      Old.AllocatedPerNode != TasksPerNode;
  bool ChangesCpus = ChangesTasks && CpusPerTask;
  if (ChangesTasks)
    *this << "  local -x "
          << taskCounts(*TasksPerNode, ChangesCpus ? CpusPerTask : std::nullopt)
          << "\n";
  std::vector<std::string> Variables = variables();
  for (const std::string &Setting : Variables)
    *this << "  local -x " << Setting << "\n";
  if (J.Launch.Container.Image.known() && !StartsImage)
    for (const std::string &Name : variablesOverImage(Body))
      *this << formatted("  local -x APPTAINERENV_{0}=${{{0}-}}\n", Name);

  if (Asked.LabelsOutput.is(true) && !How.Label.empty() &&
      !llvm::is_contained(How.Words, How.Label))
    How.Words.push_back(How.Label.str());
  llvm::append_range(How.Words, taskCommand(How, Variables));
  How.Words.back() += " &";
  *this << How.Preparation << wrapWords(How.Words, "  ", " \\");
  *this << "  mesh_wait\n}\n\n";
  if (ChangesTasks)
    *this << "# The rest of the script sees the task counts of the original's "
             "#SBATCH lines.\n"
          << (ChangesCpus ? "unset SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK\n"
                          : "")
          << "export "
          << taskCounts(*Old.AllocatedPerNode,
                        ChangesCpus ? Old.AllocatedCpusPerTask : std::nullopt)
          << "\n";
  if (Body.OwnPath)
    writeOwnPath();
  *this << Body.Text;
  // A trap of the script's own has replaced ours.
  if (Body.IsRetargeted && StringRef(Body.Text).contains(" EXIT"))
    *this << "mesh_exit\n";
}

bool ScriptWriter::isTiedToOtherTasks(const OldOption &Given) const {
  return Given.TasksPerNode && Given.TasksPerNode != TasksPerNode;
}

bool ScriptWriter::keepsOption(StringRef Name) const {
  return llvm::any_of(Body.Options, [&](const OldOption &Next) {
    return Next.Name == Name && !isTiedToOtherTasks(Next) &&
           (Next.Launcher == Dialect ||
            (Next.Launcher == "torchrun" && !With.TasksAreRanks));
  });
}

std::vector<std::string> ScriptWriter::takeOptions(StringRef Launcher) {
  OptionsTaken.push_back(Launcher);
  std::vector<std::string> Words;
  for (const OldOption &Next : Body.Options) {
    if (Next.Launcher != Launcher)
      continue;
    if (Next.Name.empty() && Launcher == "srun" &&
        Body.Tasks.PerNode != TasksPerNode &&
        (!Next.Known || StringRef(*Next.Known).contains("task") ||
         StringRef(*Next.Known).contains("bind")))
      LaunchLines.push_back(forbid(" (-c|--[a-z-]*(-per-task|.bind))",
                                   "an option for each task", Next.Words));
    if (!isTiedToOtherTasks(Next))
      Words.push_back(Next.Words);
    else if (Next.Name == "cpus-per-task")
      Words.push_back(formatted(
          "--cpus-per-task=$(({0} * {1} < {2} ? 1 : {0} * {1} / {2}))",
          StringRef(Next.Value).trim('"'), *Next.TasksPerNode, *TasksPerNode));
    else if (Next.Name != "cpu-bind" || Body.CpuMasks.empty())
      note(formatted("{}'s option {} is left out: it counts by task, and the "
                     "new script has another number of tasks on each node",
                     Launcher, Next.Words));
  }
  return Words;
}

llvm::Error ScriptWriter::standInForSlurm(bool RunsOnEachNode) {
  std::map<std::string, std::string> Known{
      {"SLURM_NNODES", toText(On.Nodes)},
      {"SLURM_JOB_NUM_NODES", toText(On.Nodes)},
      {"SLURM_SUBMIT_DIR", "$PWD"},
      {"SLURM_JOB_NAME", "${0##*/}"}};
  auto Add = [&](StringRef Names, const std::string &Value) {
    for (StringRef Name : words(Names))
      Known[Name.str()] = Value;
  };
  if (On.RanksPerNode.known())
    Add("SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE", toText(On.RanksPerNode));
  if (std::optional<int64_t> Tasks = Body.Tasks.AllocatedPerNode) {
    Add("SLURM_NTASKS SLURM_NPROCS", toText(*Tasks * *On.Nodes));
    Add("SLURM_NTASKS_PER_NODE", toText(*Tasks));
  }
  if (std::optional<int64_t> Cpus = Body.Tasks.AllocatedCpusPerTask)
    Add("SLURM_CPUS_PER_TASK", toText(*Cpus));
  // These must be the same for all the ranks.
  if (!RunsOnEachNode || On.Nodes.is(1)) {
    Add("SLURM_JOB_ID SLURM_JOBID", "$$");
    Add("SLURM_NODEID SLURM_PROCID", "0");
  }
  for (const auto &[Name, Use] : Body.SlurmUses) {
    if (Use.Matters && !Known.contains(Name))
      return failure(formatted("{} uses {}, but this script runs without Slurm",
                               Use.Loc, Name));
    *this << (Name.starts_with("SLURM")
                  ? formatted(": \"${{{}:={}}}\"\n", Name, Known[Name])
                  : formatted("command -v {0} >/dev/null || {0}() {{ :; }}\n",
                              Name));
  }
  return llvm::Error::success();
}

/// A file may hold the settings of every launcher, but an option that has no
/// effect is likely a mistake.
void ScriptWriter::noteUnusedOptions() {
  std::map<std::string, std::set<std::string>> LaunchersOf;
  auto Visit = [&](StringRef Path, StringRef, const auto &V) {
    StringRef Launcher = Path.split('.').second.split('.').first;
    if (!Launcher.empty() && V.known() && !V.From.Loc)
      LaunchersOf[V.From.Name].insert(Launcher.str());
  };
  forEachRequestField(Visit, Asked);
  forEachRequestTable(eachEntry(Visit), Asked);
  for (const auto &[Option, Launchers] : LaunchersOf)
    if (!Launchers.contains(With.Name.str()))
      note(formatted("{} is left out: it is for --launcher {}, not {}", Option,
                     listing(Launchers, "or"), With.Name));
}

Expected<Emitted> ScriptWriter::finish() && {
  const Container &Box = J.Launch.Container;
  if (Box.Image.known() && Box.Runtime.is(ContainerRuntime::Pyxis) &&
      !StartsImage)
    return failure("only srun starts a Pyxis container; use --container "
                   "apptainer, or a Slurm launcher");
  if (Body.RankVariables.contains("NODE_RANK") && !TasksPerNode)
    return failure("the script uses the node's rank, which the new script "
                   "cannot set when the hosts have unequal slots");
  if (StringRef(masterAddress()).contains("%%") && On.Hosts.known() &&
      (*On.Hosts)[0].find_first_not_of("0123456789.") == std::string::npos)
    return failure(
        formatted("the master {} is an IP address, which takes no suffix",
                  (*On.Hosts)[0]));

  noteUnusedOptions();
  bool HadSbatchOptions = !J.Launch.SchedulerOptions.empty();
  for (const OldOption &Next : Body.Options) {
    HadSbatchOptions |= Next.Launcher == "sbatch";
    if (Next.Launcher == "sbatch" ||
        llvm::is_contained(OptionsTaken, Next.Launcher) ||
        (Next.Name == "cpu-bind" && !Body.CpuMasks.empty()))
      continue;
    if (Next.IsEssential && !Next.Name.empty())
      return failure(formatted("{}'s option {} cannot be carried over to {}",
                               Next.Launcher, Next.Words, With.Name));
    note(formatted("{}'s option {} is left out: the new script does not use {}",
                   Next.Launcher, Next.Words, Next.Launcher));
  }
  if (HadSbatchOptions && !HasSbatchOptions)
    note("the options for sbatch are left out, because the new script is not "
         "submitted to Slurm");
  // DeepSpeed's optimizer on the CPU is many times slower with one thread.
  if (J.Launch.Agent.Launcher.is("deepspeed") && On.RanksPerNode.exceeds(1) &&
      !Body.Exports.contains("OMP_NUM_THREADS"))
    note("each rank now has one OpenMP thread, as under torchrun; if the "
         "optimizer runs on the CPU, set OMP_NUM_THREADS");
  return Emitted{std::move(Text), std::move(Notes)};
}
