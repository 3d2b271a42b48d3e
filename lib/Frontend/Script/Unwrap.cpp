//===- Unwrap.cpp - Takes launchers and wrappers off a command ------------===//

#include "Frontend/Script/Unwrap.h"

#include "Frameworks/Registry.h"
#include "Launch/Cpus.h"
#include "Launch/Exports.h"
#include "Support/Paths.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using llvm::SaveAndRestore;
using shell::Text;

namespace {
/// A program that starts another one, and is no launcher.
struct Wrapper {
  /// Separated by spaces.
  StringLiteral Names;
  void (Unwrapper::*Unwrap)(ArrayRef<Text> Command);
  /// Whether its name alone shows where another wrapper's options end.
  bool IsProgram = false;
};
} // namespace

static constexpr StringLiteral Containers =
    "singularity apptainer shifter enroot";

static constexpr Wrapper Wrappers[] = {
    {Containers, &Unwrapper::unwrapContainer, /*IsProgram=*/true},
    {"bash sh", &Unwrapper::unwrapShell, /*IsProgram=*/true},
    {"env", &Unwrapper::unwrapEnv, /*IsProgram=*/true},
    {"ssh", &Unwrapper::unwrapSsh},
    {"docker podman podman-hpc", &Unwrapper::unwrapDocker},
    {"exec nohup time timeout stdbuf numactl taskset nsys nice uv conda sudo "
     "command",
     &Unwrapper::unwrapWrapper},
};

bool meshc::isContainer(StringRef Program) {
  return isOneOf(Program, Containers);
}

static const Wrapper *findWrapper(StringRef Program) {
  for (const Wrapper &Next : Wrappers)
    if (isOneOf(Program, Next.Names))
      return &Next;
  return nullptr;
}

static const FrameworkCommand *findFrameworkCommand(StringRef Program) {
  for (const Framework *F : allFrameworks())
    for (const FrameworkCommand &Next : F->Commands)
      if (isOneOf(Program, Next.Programs))
        return &Next;
  return nullptr;
}

ArrayRef<std::string> meshc::launchSignatures() {
  static const std::vector<std::string> All = [] {
    std::vector<std::string> Found;
    auto Add = [&](StringRef Programs, StringRef Verbs) {
      for (StringRef Program : words(Programs)) {
        if (Verbs.empty())
          Found.push_back(Program.str());
        for (StringRef Verb : words(Verbs))
          Found.push_back(formatted("{} {}", Program, Verb));
      }
    };
    for (const Launcher *Next : allLaunchers())
      Add(Next->Programs, Next->Verb);
    for (const Framework *F : allFrameworks()) {
      Add(F->ScriptSignature, "");
      for (const FrameworkCommand &Next : F->Commands)
        Add(Next.Programs, Next.Verbs);
    }
    return Found;
  }();
  return All;
}

/// Whether \p Word names a program that may lead to a training job.
static bool isProgram(const Text &Word) {
  StringRef Name = programName(Word);
  const Wrapper *Row = findWrapper(Name);
  return !Word.str().contains('=') &&
         ((Row && Row->IsProgram) || findLauncher(Name) ||
          findFrameworkCommand(Name) ||
          (Name.starts_with("python") &&
           Name.drop_front(6).ltrim("0123456789.").empty()) ||
          Name.ends_with(".py") || hasScriptExtension(Name));
}

void Unwrapper::unwrap(Words Command) {
  constexpr size_t MaxDepth = 64;
  if (Command.empty() || ++Depth > MaxDepth)
    return;
  StringRef Name = programName(Command[0]),
            Verb = Command.size() > 1 ? Command[1].str() : "";
  if (const FrameworkCommand *Own = findFrameworkCommand(Name);
      Own && Command.size() > 2 && !Own->Verbs.empty() &&
      isOneOf(Verb, Own->Verbs))
    return unwrap(Own->Expand(Command, Shell.state()));
  Open.Layers.push_back(Command);
  if (const Launcher *With = findLauncher(Name);
      With && (With->Verb.empty() || With->Verb == Verb))
    return unwrapLauncher(*With, Command);
  if (const Scheduler *To = findScheduler(Name))
    return unwrapSubmission(*To, Command);
  if (const Wrapper *Row = findWrapper(Name))
    return (this->*Row->Unwrap)(Command);
  unwrapOther(Command);
}

/// \p Command starts with a program that is in no table.
void Unwrapper::unwrapOther(Words Command) {
  StringRef Name = programName(Command[0]);
  Words Rest = Command.drop_front();
  bool IsUnknown = Name.size() == 1 && !Command[0].known();
  if (Name.starts_with("python") ||
      (IsUnknown && !Rest.empty() && isOneOf(Rest[0].str(), "-m -u")))
    return unwrapPython(Rest);
  if (hasScriptExtension(Name))
    return runScript(Command[0], Rest);
  if (Name.ends_with(".py"))
    return record(Command);
  if (IsUnknown) {
    Rest = Rest.drop_until(isProgram);
    if (!Rest.empty() && Rest[0].str().ends_with(".py") &&
        !Open.Agent.Launcher.known() && !Open.Step.TasksPerNode.exceeds(1))
      Open.Agent.Launcher =
          Word::unknown("an unknown word may start more ranks; " +
                        Command[0].uncertainty()->Reason);
    return unwrap(Rest);
  }
  // What a step starts with a launcher among its arguments is a wrapper.
  if (Depth > 1)
    unwrap(Rest.drop_until([](const Text &Word) {
      return isOneOf(Word.str(), "torchrun deepspeed");
    }));
}

void Unwrapper::unwrapWrapper(Words Command) {
  StringRef Name = programName(Command[0]);
  Words Rest = Command.drop_front();
  if (Name == "exec" &&
      (Open.Agent.Launcher.known() ||
       (Open.Step.Launcher.known() && Shell.state().find("RANK"))))
    return unwrapWorker(
        Rest.drop_while([](const Text &Word) { return Word.str() == "--"; }));
  if (Count Bound = cpusUnderWrapper(Name, Rest.take_until(isProgram));
      !Bound.unset())
    Open.Step.Cpus = Bound;
  unwrap(Rest.drop_until(isProgram));
}

void Unwrapper::unwrapLauncher(const Launcher &With, Words Command) {
  Words Rest = Command;
  LauncherCall Call{With.takeOptions(Rest), Open.Step, Resources, Shell, Found};
  if (With.ReadAgent) {
    Open.Agent = With.ReadAgent(Call);
    if (With.Name == launchers::Accelerate.Name)
      Open.AgentOptions =
          Command.drop_front(With.Verb.empty() ? 1 : 2).drop_back(Rest.size());
    return unwrapWorker(Rest);
  }
  Open.Step = With.ReadStep(Call);
  Open.Step.Launcher.From = {Origin::Written, "", "", Command[0].location()};
  Open.Step.InBackground = Flag::fixed(Shell.inBackground());
  // Each task has a host of its own, and draws its own random numbers.
  exportRunTimeValue(Shell, "HOSTNAME", tags::OwnHost);
  exportRunTimeValue(Shell, "RANDOM", tags::TaskRandom);
  unwrap(Rest);
}

void Unwrapper::record(Words Command) {
  if (Command.empty())
    return;
  if (const FrameworkCommand *Own =
          findFrameworkCommand(programName(Command[0]));
      Own && Own->Verbs.empty()) {
    std::vector<Text> Inner = Own->Expand(Command, Shell.state());
    Words Rest = Inner;
    const Launcher &With = *findLauncher(Rest[0].str());
    LauncherCall Call{With.takeOptions(Rest), Open.Step, Resources, Shell,
                      Found};
    Open.Agent = With.ReadAgent(Call);
    Open.IsAgentBuiltIn = true;
  }
  Record(Command);
}

/// \p Command is a rank, even if it is no program that we know.
void Unwrapper::unwrapWorker(Words Command) {
  size_t Before = Launches.size();
  if (!Command.empty() && isProgram(Command[0]))
    unwrap(Command);
  if (Launches.size() == Before)
    record(Command);
}

void Unwrapper::unwrapEnv(Words Command) {
  for (Command = Command.drop_front();
       !Command.empty() && !isProgram(Command[0]);
       Command = Command.drop_front())
    Shell.state().exportPair(Command[0]);
  unwrap(Command);
}

void Unwrapper::unwrapContainer(Words Command) {
  Open.Step.InContainer = Flag::fixed(true);
  unwrapEnv(Command);
}

/// Docker passes on only the variables that it is told to.
void Unwrapper::unwrapDocker(Words Command) {
  Words Options = Command.drop_front().take_until(isProgram);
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

void Unwrapper::unwrapShell(Words Command) {
  bool IsInline = false;
  for (Command = Command.drop_front();
       !Command.empty() && Command[0].str().starts_with("-");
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

void Unwrapper::runScript(const Text &Path, Words Arguments) {
  if (std::optional<Text> Contents = Shell.readScript(Path)) {
    const SourceFile *OnDisk = Contents->wholeFile();
    Shell.runChild(*Contents,
                   OnDisk ? Text(absolutePath(OnDisk->path()), {}) : Path,
                   Arguments.vec());
  }
}

void Unwrapper::unwrapSubmission(const Scheduler &To, Words Command) {
  // For sbatch, unlike srun, --wait takes no value.
  std::vector<Text> Rest = Command.drop_front();
  std::erase_if(
      Rest, [](const Text &Word) { return isOneOf(Word.str(), "--wait -W"); });
  Command = Rest;
  LauncherOptions Options(Command, To.Syntax);
  std::optional<Text> Submitted =
      Command.empty() ? Input : Shell.readScript(Command[0]);
  // A script that submits itself is already being read as the batch job.
  if (!Submitted || Submitted->str() == Script.str())
    return;
  Submission Read = To.Read(*Submitted, Given, Options);
  llvm::append_range(Found, Read.Found);
  SaveAndRestore Job(Resources, Read.Resources);
  SaveAndRestore OuterStep(Open.Step, Step());
  To.Enter(Resources, Shell);
  Shell.runChild(*Submitted,
                 Shell.unknown({}, "sbatch runs a copy of the script"),
                 Command.drop_front(!Command.empty()).vec());
}

/// A loop over hosts starts one part of the job on each.
void Unwrapper::unwrapSsh(Words Command) {
  Command = Command.drop_front();
  LauncherOptions Ignored(Command, {.Switches = "f n q t tt T v A x X"});
  if (Command.size() < 2)
    return;
  Count Unknown = Count::unknown("ssh starts the job's parts one by one");
  Open.Step = {.Launcher = Word::fixed("ssh"),
               .Nodes = Unknown,
               .Tasks = Unknown,
               .InBackground = Flag::fixed(true),
               .InContainer = Flag::fixed(true)};
  Shell.runChild(shell::join(Command.drop_front()), Text("bash", {}),
                 std::vector<Text>());
}

void Unwrapper::unwrapPython(Words Command) {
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
