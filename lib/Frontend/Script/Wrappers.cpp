//===- Wrappers.cpp - Programs that start another, and no ranks -----------===//

#include "Analysis/Placement.h"
#include "Frontend/Script/Ranks.h"
#include "Frontend/Script/Unwrap.h"
#include "Launch/Cpus.h"
#include "Support/Paths.h"

using namespace meshc;
using shell::Text;

void Unwrapper::unwrapWrapper(Words Command) {
  StringRef Name = programName(Command[0]);
  Words Rest = Command.drop_front();
  if (Name == "exec" &&
      (Open.Agent.Launcher.known() ||
       (Open.Step.Launcher.known() && Shell.state().find("RANK"))))
    return unwrapWorker(
        Rest.drop_while([](const Text &Word) { return Word.str() == "--"; }));
  Words Options = beforeProgram(Rest);
  if (Count Bound = cpusUnderWrapper(Name, Options); !Bound.unset())
    Open.Step.Cpus = Bound;
  // Folders and groups are called docker too, so it takes the verb to tell.
  for (size_t I = 1; I < Options.size(); ++I)
    if (isOneOf(Options[I].str(), "run exec") &&
        isOneOf(programName(Options[I - 1]), "docker podman"))
      return unwrap(Rest.drop_front(I - 1));
  unwrap(fromProgram(Rest));
}

/// `uv run -m` starts Python by itself.
void Unwrapper::unwrapUv(Words Command) {
  Words Module = beforeProgram(Command).drop_until(
      [](const Text &Word) { return isOneOf(Word.str(), "-m --module"); });
  if (Module.size() > 1 && !leadingName(Module[1].str()).empty())
    return unwrapPython(Command.drop_front(Module.begin() - Command.begin()));
  unwrapWrapper(Command);
}

void Unwrapper::unwrapEnv(Words Command) {
  for (const Text &Word : beforeProgram(Command.drop_front()))
    Shell.state().exportPair(Word);
  unwrap(fromProgram(Command.drop_front()));
}

void Unwrapper::unwrapContainer(Words Command) {
  Open.Step.InContainer = Flag::fixed(true);
  unwrapEnv(Command);
}

/// Whether \p Options, which follow docker or podman, start a container with
/// the default /dev/shm.
static bool keepDefaultSharedMemory(ArrayRef<Text> Options) {
  auto MaySet = [&](const Text &Word) {
    StringRef Chars = Word.str();
    // An unknown word may hold options, unless it is a value or the image.
    bool MayBeOptions =
        Word.size() == 1 && !Word.isCountable() && &Word != &Options.back() &&
        !isOneOf((&Word - 1)->str(), "-e -v -w -u --name --gpus");
    return MayBeOptions || Chars.starts_with("--shm-size") ||
           Chars.starts_with("--ipc") || Chars.starts_with("--pod") ||
           Chars.contains("/dev/shm") || Chars.contains("/dev:");
  };
  return !Options.empty() && Options[0].str() == "run" &&
         llvm::none_of(Options.drop_front(), MaySet);
}

/// Docker passes on only the variables that it is told to.
void Unwrapper::unwrapDocker(Words Command) {
  Words Options = beforeProgram(Command.drop_front());
  // podman-hpc has defaults of its site's, and a rank may have a container
  // each.
  if (programName(Command[0]) != "podman-hpc" && !Open.Agent.Launcher.known() &&
      !Open.Step.TasksPerNode.exceeds(1) && keepDefaultSharedMemory(Options))
    Open.HasDefaultSharedMemory = {
        true, {Origin::Written, "", "", Command[0].location()}};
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

void Unwrapper::unwrapRay(Words Command) {
  Diagnostics OfDriversOnly;
  Count Visible = visibleGpus(describeLaunch(Resources, Open.Step, Open.Agent,
                                             Shell.state(), OfDriversOnly));
  // Of the tasks of a symmetric run, only the head's starts the driver.
  if (Command.size() > 1 && Command[1].str() == "symmetric-run")
    Open.Step = {};
  Words Driver = Ray.read(Command, Visible, Shell, Open.Ray);
  // Ray hands the driver's command to a shell.
  for (; !Driver.empty() && Driver[0].str().contains('=');
       Driver = Driver.drop_front())
    Shell.state().exportPair(Driver[0]);
  unwrap(Driver);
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
  if (!IsInline) {
    if (!runScript(Command[0], Command.drop_front()))
      unwrapSiteWrapper(Command[0], Command.drop_front());
    return;
  }
  Shell.runChild(Command[0], Command.size() > 1 ? Command[1] : Text("bash", {}),
                 Command.drop_front(std::min<size_t>(Command.size(), 2)).vec());
}

bool Unwrapper::runScript(const Text &Path, Words Arguments) {
  std::optional<Text> Contents = Shell.readScript(Path);
  if (!Contents)
    return false;
  // A script that starts itself on the other hosts is read once more, and only
  // if it tells those copies something.
  if (Open.Step.Launcher.is("ssh") && Contents->str() == Script.str()) {
    bool IsTold = !Arguments.empty() ||
                  llvm::any_of(Shell.state().Variables, [](const auto &Named) {
                    return Named.second->IsExported && Named.second->Loc;
                  });
    if (std::exchange(Open.IsOwnCopy, true) || !IsTold)
      return true;
  }
  const SourceFile *OnDisk = Contents->wholeFile();
  Shell.runChild(*Contents,
                 OnDisk ? Text(absolutePath(OnDisk->path()), {}) : Path,
                 Arguments.vec());
  return true;
}

/// A loop over hosts starts one part of the job on each.
void Unwrapper::unwrapSsh(Words Command) {
  auto SkipOptions = [&] {
    while (!Command.empty() && Command[0].str().starts_with("-")) {
      bool TakesValue =
          Command.size() > 1 && Command[0].size() == 2 &&
          StringRef("BbcDEeFIiJLlmOopQRSWw").contains(Command[0].str()[1]);
      Command = Command.drop_front(TakesValue ? 2 : 1);
    }
  };
  Command = Command.drop_front();
  SkipOptions();
  // An unknown word is the host, unless the next looks more like one.
  while (Command.size() > 2 && !Command[0].known() &&
         !namesProgram(Command[1]) &&
         !isOneOf(Command[1].str(), "while until for if case") &&
         (Command[1].str().starts_with("-") ||
          !Command[2].str().starts_with("-"))) {
    Words Host = std::exchange(Command, Command.drop_front());
    SkipOptions();
    if (Command.size() < 2 || namesProgram(Command[0])) {
      Command = Host;
      break;
    }
  }
  Command = Command.drop_front(!Command.empty());
  SkipOptions();
  if (Command.empty())
    return;
  Open.Step = stepOfUnknownSize("ssh", "ssh starts the job's parts one by one");
  Shell.runChild(shell::join(Command), Text("bash", {}), std::vector<Text>());
}

/// pdsh runs one command on many hosts, each with its own number for `%n`.
void Unwrapper::unwrapPdsh(Words Command) {
  Command = Command.drop_front();
  while (Command.size() > 1 && Command[0].str().starts_with("-"))
    Command = Command.drop_front(
        isOneOf(Command[0].str(), "-w -x -g -R -l -t -u -f -M") ? 2 : 1);
  const shell::Uncertainty *Why = Shell.uncertainty(
      {.Reason = "pdsh fills it in for each host", .IsWord = true});
  Text Written = shell::join(Command), Remote;
  // Scripts use it for chores too, which are no part of the job.
  if (llvm::none_of(launchSignatures(), [&](StringRef Launcher) {
        return Written.str().contains(Launcher);
      }))
    return;
  size_t Done = 0;
  for (size_t At = Written.str().find('%'); At != StringRef::npos;
       At = Written.str().find('%', At + 2))
    if (isOneOf(Written.str().substr(At, 2), "%n %h %u")) {
      Remote += Written.slice(std::exchange(Done, At + 2), At);
      Remote += Text::hole(Written.location(At, At + 2), Why);
    }
  Remote += Written.slice(Done);
  Open.Step = stepOfUnknownSize("ssh", "pdsh starts the job on its own hosts");
  Shell.runChild(Remote, Text("bash", {}), std::vector<Text>());
}
