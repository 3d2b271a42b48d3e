//===- Unwrap.cpp - Takes launchers and wrappers off a command ------------===//

#include "Frontend/Script/Cpus.h"
#include "Frontend/Script/Exports.h"
#include "Frontend/Script/FrontDoors.h"
#include "Frontend/Script/Launchers.h"
#include "Frontend/Script/Ranks.h"
#include "Frontend/Script/ScriptReader.h"
#include "Support/Paths.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using llvm::SaveAndRestore;
using shell::Text;

constexpr size_t MaxWrappers = 64;
constexpr StringLiteral Containers = "singularity apptainer shifter enroot";

/// Whether \p Word names a program that may lead to a training job.
static bool isProgram(const Text &Word) {
  StringRef Name = programName(Word);
  return !Word.str().contains('=') &&
         (isLauncher(Name) || isOneOf(Name, Containers) ||
          isOneOf(Name,
                  "bash sh env ft_launcher axolotl llamafactory-cli lmf trl") ||
          (Name.starts_with("python") &&
           Name.drop_front(6).ltrim("0123456789.").empty()) ||
          Name.ends_with(".py") || hasScriptExtension(Name));
}

void ScriptReader::unwrap(Words Command) {
  if (Command.empty() || ++LayersUnwrapped > MaxWrappers)
    return;
  StringRef Name = programName(Command[0]);
  Words Rest = Command.drop_front();
  Layers.push_back(Command);
  if (Name == "sbatch")
    return unwrapSbatch(Rest);
  if (Name == "srun") {
    OpenStep = Slurm.startStep(Rest, Shell, Found);
  } else if (isOneOf(Name, StepPrograms)) {
    Rest = Command;
    OpenStep = readMpirun(Rest, Slurm, Shell, Found);
  } else if (isOneOf(Name, "torchrun ft_launcher torch.distributed.run "
                           "torch.distributed.launch")) {
    OpenAgent = readTorchrun(Rest, OpenStep, Shell, Found);
    return unwrapWorker(Rest);
  } else if (Name == "deepspeed") {
    OpenAgent = readDeepSpeed(Rest, Slurm, Shell);
    return unwrapWorker(Rest);
  } else if (Name == "accelerate" && !Rest.empty() &&
             Rest[0].str() == "launch") {
    AgentOptions = Rest = Rest.drop_front();
    OpenAgent = readAccelerate(Rest, OpenStep, Found);
    AgentOptions = AgentOptions.drop_back(Rest.size());
    return unwrapWorker(Rest);
  } else if (std::vector<Text> Behind = launcherBehind(Command, Shell.state());
             !Behind.empty()) {
    Layers.pop_back();
    return unwrap(Behind);
  } else if (Name == "ssh") {
    return unwrapSsh(Rest);
  } else if (Name == "env") {
    return unwrapEnv(Rest);
  } else if (isOneOf(Name, Containers)) {
    return unwrapContainer(Rest);
  } else if (isOneOf(Name, "docker podman podman-hpc")) {
    return unwrapDocker(Rest);
  } else if (isOneOf(Name, "bash sh")) {
    return unwrapShell(Rest);
  } else if (Name.starts_with("python") ||
             (Name.size() == 1 && !Command[0].known() && !Rest.empty() &&
              isOneOf(Rest[0].str(), "-m -u"))) {
    return unwrapPython(Rest);
  } else if (hasScriptExtension(Name)) {
    return runScript(Command[0], Rest);
  } else if (Name.ends_with(".py")) {
    return record(Command);
  } else if (Name == "exec" &&
             (OpenAgent.Launcher.known() ||
              (OpenStep.Launcher.known() && Shell.state().find("RANK")))) {
    return unwrapWorker(
        Rest.drop_while([](const Text &Word) { return Word.str() == "--"; }));
  } else if (Name.size() == 1 && !Command[0].known()) {
    Rest = Rest.drop_until(isProgram);
    if (!Rest.empty() && Rest[0].str().ends_with(".py") &&
        !OpenAgent.Launcher.known() && !OpenStep.TasksPerNode.exceeds(1))
      OpenAgent.Launcher =
          Word::unknown("an unknown word may start more ranks; " +
                        Command[0].uncertainty()->Reason);
    return unwrap(Rest);
  } else if (isOneOf(Name, "exec nohup time timeout stdbuf numactl taskset "
                           "nsys nice uv conda sudo command")) {
    // These have options of their own before a program that we know.
    if (Count Bound = cpusUnderWrapper(Name, Rest.take_until(isProgram));
        !Bound.unset())
      OpenStep.Cpus = Bound;
    return unwrap(Rest.drop_until(isProgram));
  } else {
    // What a step starts with a launcher among its arguments is a wrapper.
    if (LayersUnwrapped > 1)
      unwrap(Rest.drop_until([](const Text &Word) {
        return isOneOf(Word.str(), "torchrun deepspeed");
      }));
    return;
  }
  // Each task has a host of its own, and draws its own random numbers.
  OpenStep.Launcher.From = {Origin::Written, "", "", Command[0].location()};
  OpenStep.InBackground = Flag::fixed(Shell.inBackground());
  exportRunTimeValue(Shell, "HOSTNAME", tags::OwnHost);
  exportRunTimeValue(Shell, "RANDOM", tags::TaskRandom);
  unwrap(Rest);
}

/// \p Command is a rank, even if it is no program that we know.
void ScriptReader::unwrapWorker(Words Command) {
  size_t Before = Launches.size();
  if (!Command.empty() && isProgram(Command[0]))
    unwrap(Command);
  if (Launches.size() == Before)
    record(Command);
}

void ScriptReader::unwrapEnv(Words Command) {
  for (; !Command.empty() && !isProgram(Command[0]);
       Command = Command.drop_front())
    Shell.state().exportPair(Command[0]);
  unwrap(Command);
}

void ScriptReader::unwrapContainer(Words Command) {
  OpenStep.InContainer = Flag::fixed(true);
  unwrapEnv(Command);
}

/// Docker passes on only the variables that it is told to.
void ScriptReader::unwrapDocker(Words Command) {
  Words Options = Command.take_until(isProgram);
  auto IsNamed = [&](StringRef Name) {
    return llvm::any_of(Options, [&](const Text &Word) {
      return !Word.known() || Word.str() == Name ||
             Word.str() == "--env=" + Name.str();
    });
  };
  shell::VariableTable &Variables = Shell.state().Variables;
  for (const auto &[Name, V] : shell::VariableTable(Variables))
    if (!IsNamed(Name))
      Variables.set(Name, nullptr);
  unwrapContainer(Command);
}

void ScriptReader::unwrapShell(Words Command) {
  bool IsInline = false;
  for (; !Command.empty() && Command[0].str().starts_with("-");
       Command = Command.drop_front())
    IsInline |=
        !Command[0].str().starts_with("--") && Command[0].str().contains('c');
  if (Command.empty()) {
    if (std::optional<Text> Piped = std::exchange(Input, std::nullopt))
      Shell.runChild(*Piped, Text("bash", {}), std::vector<Text>());
    return;
  }
  if (!IsInline)
    return runScript(Command[0], Command.drop_front());
  Shell.runChild(Command[0], Command.size() > 1 ? Command[1] : Text("bash", {}),
                 Command.drop_front(std::min<size_t>(Command.size(), 2)).vec());
}

void ScriptReader::runScript(const Text &Path, Words Arguments) {
  if (std::optional<Text> Contents = Shell.readScript(Path)) {
    const SourceFile *OnDisk = Contents->wholeFile();
    Shell.runChild(*Contents,
                   OnDisk ? Text(absolutePath(OnDisk->path()), {}) : Path,
                   Arguments.vec());
  }
}

void ScriptReader::unwrapSbatch(Words Command) {
  // For sbatch, unlike srun, --wait takes no value.
  std::vector<Text> Rest = Command;
  std::erase_if(
      Rest, [](const Text &Word) { return isOneOf(Word.str(), "--wait -W"); });
  Command = Rest;
  LauncherOptions Options(Command, SlurmSyntax);
  std::optional<Text> Submitted =
      Command.empty() ? Input : Shell.readScript(Command[0]);
  // A script that submits itself is already being read as the batch job.
  if (!Submitted || Submitted->str() == Script.str())
    return;
  SaveAndRestore Job(Slurm, Allocation(*Submitted, Given, Found, Options));
  SaveAndRestore OuterStep(OpenStep, Step());
  Slurm.enter(Shell);
  Shell.runChild(*Submitted,
                 Shell.unknown({}, "sbatch runs a copy of the script"),
                 Command.drop_front(!Command.empty()).vec());
}

/// A loop over hosts starts one part of the job on each.
void ScriptReader::unwrapSsh(Words Command) {
  LauncherOptions Ignored(Command, {.Switches = "f n q t tt T v A x X"});
  if (Command.size() < 2)
    return;
  Count Unknown = Count::unknown("ssh starts the job's parts one by one");
  OpenStep = {.Launcher = Word::fixed("ssh"),
              .Nodes = Unknown,
              .Tasks = Unknown,
              .InBackground = Flag::fixed(true),
              .InContainer = Flag::fixed(true)};
  Shell.runChild(shell::join(Command.drop_front()), Text("bash", {}),
                 std::vector<Text>());
}

void ScriptReader::unwrapPython(Words Command) {
  for (; !Command.empty() && Command[0].str().starts_with("-");
       Command = Command.drop_front()) {
    if (Command[0].str() == "-c")
      return;
    if (isOneOf(Command[0].str(), "-X -W") && Command.size() > 1)
      Command = Command.drop_front();
  }
  if (!Command.empty() && Command[0].str().starts_with("torch.distributed."))
    unwrap(Command);
  else
    record(Command);
}
