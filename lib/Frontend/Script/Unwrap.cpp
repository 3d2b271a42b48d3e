//===- Unwrap.cpp - Takes launchers and wrappers off a command ------------===//

#include "Frontend/Script/Unwrap.h"

#include "Frameworks/Registry.h"
#include "Frontend/Script/Ranks.h"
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
    {"ray", &Unwrapper::unwrapRay, /*IsProgram=*/true},
    {"ssh pbs_tmrsh qrsh", &Unwrapper::unwrapSsh},
    {"pdsh", &Unwrapper::unwrapPdsh},
    {"docker podman podman-hpc", &Unwrapper::unwrapDocker},
    {"uv", &Unwrapper::unwrapUv},
    {"exec nohup time timeout stdbuf numactl taskset nsys nice conda sudo "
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

static const FrameworkCommand *findFrameworkCommand(ArrayRef<Text> Command) {
  for (const Framework *F : allFrameworks())
    for (const FrameworkCommand &Next : F->Commands)
      if (isOneOf(programName(Command[0]), Next.Programs) &&
          (Next.Verbs.empty() ||
           (Command.size() > 2 && isOneOf(Command[1].str(), Next.Verbs))))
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

static bool isPython(StringRef Name) {
  return Name.consume_front("python") && Name.ltrim("0123456789.").empty();
}

bool meshc::namesProgram(const Text &Word) {
  StringRef Name = programName(Word);
  const Wrapper *Row = findWrapper(Name);
  return !Word.str().contains('=') &&
         ((Row && Row->IsProgram) || findLauncher(Name) ||
          findFrameworkCommand(Word) || isPython(Name) ||
          Name.ends_with(".py") || hasScriptExtension(Name));
}

ArrayRef<Text> meshc::fromProgram(ArrayRef<Text> Words) {
  while (!Words.empty() && !namesProgram(Words[0]) &&
         (Words[0].str().contains('=') || !findFrameworkCommand(Words)))
    Words = Words.drop_front();
  return Words;
}

ArrayRef<Text> meshc::beforeProgram(ArrayRef<Text> Words) {
  return Words.drop_back(fromProgram(Words).size());
}

void Unwrapper::unwrap(Words Command) {
  constexpr size_t MaxDepth = 64;
  if (Command.empty() || ++Depth > MaxDepth)
    return;
  StringRef Name = programName(Command[0]),
            Verb = Command.size() > 1 ? Command[1].str() : "";
  const FrameworkCommand *Own = findFrameworkCommand(Command);
  if (Own && !Own->StaysProgram)
    return unwrap(Own->Expand(Command, Shell.state()));
  Open.Layers.push_back(Command);
  if (Own)
    return record(Command);
  if (const Launcher *With = findLauncher(Name);
      With && (With->Verb.empty() || With->Verb == Verb))
    return unwrapLauncher(*With, Command);
  if (llvm::any_of(findSchedulers(Name), [&](const Scheduler *To) {
        return unwrapSubmission(*To, Command);
      }))
    return;
  if (const Wrapper *Row = findWrapper(Name))
    return (this->*Row->Unwrap)(Command);
  unwrapOther(Command);
}

/// \p Command starts with a program that is in no table.
void Unwrapper::unwrapOther(Words Command) {
  StringRef Name = programName(Command[0]);
  Words Rest = Command.drop_front();
  bool IsUnknown = Name.size() == 1 && !Command[0].known();
  if (Name.ltrim(Text::Hole).starts_with("python") ||
      (IsUnknown && !Rest.empty() && isOneOf(Rest[0].str(), "-m -u")))
    return unwrapPython(Rest);
  if (hasScriptExtension(Name) && runScript(Command[0], Rest))
    return;
  if (Name.ends_with(".py"))
    return unwrapPython(Command);
  if (!IsUnknown) {
    unwrapSiteWrapper(Command[0], Rest);
    return;
  }
  Rest = fromProgram(Rest);
  if (!Rest.empty() && Rest[0].str().ends_with(".py"))
    doubtAgent("an unknown word may start more ranks; " +
               Command[0].uncertainty()->Reason);
  unwrap(Rest);
}

/// Something that we cannot read starts the program, and may be an agent.
void Unwrapper::doubtAgent(StringRef Reason) {
  if (!Open.Agent.Launcher.known() && !Open.Step.TasksPerNode.exceeds(1))
    Open.Agent.Launcher = Word::unknown(Reason.str());
}

/// Programs that are given the names of other programs, and do not run them.
static constexpr StringLiteral Bystanders =
    "echo printf log logger cat grep egrep pgrep pkill killall ps which type "
    "man ls cp mv ln rm chmod chown touch sed awk diff tar rsync scp git "
    "pip pip3 apt apt-get yum dnf pytest alias trap wget curl";

/// \p Words from the first that \p Starts accepts, if a program's file or
/// module follows it.
static ArrayRef<Text> commandAmong(ArrayRef<Text> Words,
                                   function_ref<bool(StringRef)> Starts) {
  Words = Words.drop_until([&](const Text &Word) {
    return !Word.str().contains('=') && Starts(programName(Word));
  });
  bool HasProgram = llvm::any_of(Words, [](const Text &Word) {
    return Word.str().ends_with(".py") || isOneOf(Word.str(), "-m --module");
  });
  return HasProgram ? Words : ArrayRef<Text>();
}

/// Follows the command in \p Rest, which a program that we cannot read is
/// given. Returns whether there is one.
bool Unwrapper::unwrapSiteWrapper(const Text &Name, Words Rest) {
  StringRef Wrapper = programName(Name);
  if (isOneOf(Wrapper, Bystanders) || Wrapper.starts_with("-"))
    return false;
  Words Inner = commandAmong(
      Rest, [](StringRef Word) { return findLauncher(Word) != nullptr; });
  bool InStep = Open.Step.Launcher.known();
  if (InStep && !Inner.empty()) {
    Open.MayAddOptions = true;
    unwrap(Inner);
    return true;
  }
  // `emit` cannot carry a guess over to another launcher.
  if (Shell.assumesNothing())
    return false;
  if (!InStep) {
    // In `tool --backend deepspeed train.py`, it is an option's value.
    StringRef Before = Inner.size() < Rest.size()
                           ? Rest.drop_back(Inner.size()).back().str()
                           : "";
    if (Inner.empty() || (Inner[0].str() == "deepspeed" &&
                          Before.starts_with("--") && Before != "--"))
      return false;
    unwrapSubmitted(Name, Inner);
    return true;
  }

  // A task is a rank even without an agent.
  Inner = commandAmong(Rest, [&](StringRef Word) {
    return isPython(Word) ||
           (hasScriptExtension(Wrapper) && Word.ends_with(".py"));
  });
  if (Inner.empty() && !Rest.empty() &&
      hasScriptExtension(programName(Rest[0])))
    Inner = Rest;
  if (Inner.empty())
    return false;
  doubtAgent("a wrapper that meshc cannot read may start more ranks");
  Shell.state().HasHiddenSettings = true;
  // Giving each task its own rank is the usual job of such a wrapper.
  if (const shell::Variable *Rank = Shell.state().find("RANK");
      Rank && Rank->scalar().hasTag(tags::BatchRank))
    Shell.state().Variables.set("RANK", nullptr);
  unwrap(Inner);
  return true;
}

/// A \p Tool that submits jobs may start \p Command on any number of nodes, add
/// variables, rewrite options and have another shell expand it.
void Unwrapper::unwrapSubmitted(const Text &Tool, Words Command) {
  StringRef Name = Tool.known() ? programName(Tool) : "the wrapper";
  const shell::Uncertainty *Why = Shell.uncertainty(
      {shell::Uncertainty::Assumed,
       formatted("that {} runs the command as it is written", Name)});
  const shell::Uncertainty *Later = Shell.uncertainty(
      {.Reason = formatted("{} may expand it", Name), .IsWord = true});
  std::vector<Text> Assumed;
  for (const Text &Word : Command) {
    if (isOneOf(Word.str(), "&& || ; |"))
      break;
    // As in `debugger -m torch.distributed.run --port 1 -- ARGUMENTS`.
    if (Word.str() == "--" && Assumed[0].str().contains('.') &&
        llvm::none_of(llvm::drop_begin(Assumed), namesProgram)) {
      Assumed.resize(1);
      continue;
    }
    size_t Dollar = Word.str().find('$');
    Assumed.push_back(Word.slice(0, Dollar).weakened(Why));
    if (Dollar != StringRef::npos)
      Assumed.back() += Text::hole(Word.location(Dollar), Later);
  }
  Open.Step = stepOfUnknownSize(
      "wrapper", formatted("{} decides where the command runs", Name));
  Open.IsWrapped = Open.MayAddOptions = true;
  Shell.state().HasHiddenSettings = true;
  unwrap(Assumed);
}

static bool isColon(const Text &Word) { return Word.str() == ":"; }

/// Reads each part of `srun a : b` as a step of its own, of unknown size.
void Unwrapper::unwrapParts(const Launcher &With, Words Command) {
  for (Words Rest = Command; !Rest.empty();) {
    Words Own = Rest.drop_front().take_until(isColon);
    Rest = Rest.drop_front(1 + Own.size());
    std::vector<Text> Part{Command[0]};
    llvm::append_range(Part, Own);
    SaveAndRestore Outer(Open);
    SaveAndRestore OuterDepth(Depth);
    Open.IsOnePart = true;
    Shell.inSubshell([&] {
      unwrapLauncher(With, Part);
      return shell::Truth();
    });
  }
}

/// Makes unknown what the command leaves to \p A's defaults.
static void doubtDefaults(Agent &A) {
  auto Doubt = [](auto &Setting) {
    if (Setting.unset() || Setting.From.Kind == Origin::Default)
      Setting = {std::nullopt,
                 {Origin::Unknown, "",
                  "something that meshc cannot read may give the launcher more "
                  "options"}};
  };
  if (!A.IsStandalone.is(true))
    Doubt(A.Nodes);
  Doubt(A.NodeRank);
  Doubt(A.Master);
  // It is unset where torchrun is told to count the GPUs.
  if (!A.Workers.unset())
    Doubt(A.Workers);
}

void Unwrapper::unwrapLauncher(const Launcher &With, Words Command) {
  if (With.ReadStep && llvm::any_of(Command, isColon))
    return unwrapParts(With, Command);
  Words Rest = Command;
  LauncherCall Call{Command[0].location(),
                    With.takeOptions(Rest),
                    Open.Step,
                    Resources,
                    Shell,
                    Found,
                    Open.IsOnePart};
  if (With.ReadAgent) {
    Open.Agent = With.ReadAgent(Call);
    // A blank such as `--master-addr your first host` cuts the options short.
    bool IsCutShort =
        !Call.Options.find("module") && !Call.Options.find("no-python") &&
        llvm::any_of(beforeProgram(Rest), [&](const Text &Word) {
          return Word.str().starts_with("--") &&
                 With.Syntax.has(
                     With.Syntax.nameOf(Word.str().split('=').first));
        });
    if ((Open.MayAddOptions || IsCutShort) &&
        With.Name == launchers::Torchrun.Name)
      doubtDefaults(Open.Agent);
    if (Open.IsWrapped) {
      Open.Agent.Master = Word::unknown("the wrapper may supply it");
      Open.Agent.NodeRank = Count::unknown("the wrapper may supply it");
    }
    if (With.Name == launchers::Accelerate.Name)
      Open.AgentOptions =
          Command.drop_front(With.Verb.empty() ? 1 : 2).drop_back(Rest.size());
    return unwrapWorker(Rest);
  }
  Open.Step = With.ReadStep(Call);
  // In `blaunch HOST COMMAND`, the host is one of a loop's.
  if (&With == &launchers::Blaunch && !Rest.empty() &&
      Rest[0].hasTag(tags::SomeHost)) {
    Open.Step = stepOfUnknownSize("blaunch",
                                  "blaunch starts the job's parts one by one");
    Rest = Rest.drop_front();
  }
  Open.Step.Launcher.From = {Origin::Written, "", "", Command[0].location()};
  Open.Step.InBackground =
      Flag::fixed(Open.Step.InBackground.is(true) || Shell.inBackground());
  enterTask(Shell);
  unwrap(Rest);
}

void Unwrapper::record(Words Command) {
  if (Command.empty())
    return;
  if (const FrameworkCommand *Own = findFrameworkCommand(Command);
      Own && Own->StaysProgram && !Open.Agent.Launcher.known()) {
    Open.IsAgentBuiltIn = true;
    std::vector<Text> Inner = Own->Expand(Command, Shell.state());
    if (Words Rest = Inner; !Rest.empty()) {
      const Launcher &With = *findLauncher(Rest[0].str());
      LauncherCall Call{Command[0].location(),
                        With.takeOptions(Rest),
                        Open.Step,
                        Resources,
                        Shell,
                        Found};
      Open.Agent = With.ReadAgent(Call);
    }
  }
  Record(Command);
}

/// \p Command is a rank, even if it is no program that we know.
void Unwrapper::unwrapWorker(Words Command) {
  size_t Before = Launches.size();
  if (beforeProgram(Command).empty())
    unwrap(Command);
  if (Launches.size() == Before)
    record(Command);
}

/// Returns whether \p Command submits a script that is here, and is \p To's.
bool Unwrapper::unwrapSubmission(const Scheduler &To, Words Command) {
  // For sbatch, unlike srun, --wait takes no value.
  std::vector<Text> Rest = Command.drop_front();
  if (&To == &Sbatch)
    std::erase_if(Rest, [](const Text &Word) {
      return isOneOf(Word.str(), "--wait -W");
    });
  Command = Rest;
  LauncherOptions Options(Command, To.Syntax);
  std::optional<Text> Submitted =
      Command.empty() ? Input : Shell.readScript(Command[0]);
  if (!Submitted)
    return false;
  // A script that submits itself is already being read as the batch job.
  if (Submitted->str() == Script.str())
    return true;
  Submission Read = To.Read(*Submitted, Given, Options);
  if (!Read.Resources.By && findSchedulers(To.Program).back() != &To)
    return false;
  llvm::append_range(Found, Read.Found);
  SaveAndRestore Job(Resources, Read.Resources);
  SaveAndRestore OuterStep(Open.Step, Step());
  Open.IsSubmitted = true;
  enterBatchShell(To, Resources, Shell);
  Shell.runChild(
      *Submitted,
      Shell.unknown({}, formatted("{} runs a copy of the script", To.Program)),
      Command.drop_front(!Command.empty()).vec());
  return true;
}

/// PyTorch's launchers are modules, but for the program torchrun. Python is
/// given \p Name as a module if \p AsModule, and otherwise as a file.
static void reportMisnamedLauncher(const Text &Name, bool AsModule,
                                   Diagnostics &Found) {
  if (AsModule && Name.str() == "torchrun")
    Found.push_back(
        {Rule::BrokenCommand,
         Severity::Error,
         Name.location(),
         "torchrun is a program, and Python has no such module",
         {},
         "run torchrun itself, or python -m torch.distributed.run"});
  else if (!AsModule && Name.str().starts_with("torch.distributed."))
    Found.push_back(
        {Rule::BrokenCommand,
         Severity::Error,
         Name.location(),
         formatted("Python takes {} for a file, and finds none", Name.str()),
         {},
         "put -m before it"});
}

void Unwrapper::unwrapPython(Words Command) {
  bool RunsModule = false;
  std::vector<Text> Parted;
  while (!Command.empty() && Command[0].str().starts_with("-")) {
    const Text &Option = Command[0];
    Command = Command.drop_front();
    // Python's options may share a word, up to one that takes a value.
    size_t At = Option.str().find_first_of("cmWX");
    if (At == StringRef::npos || Option.str().starts_with("--"))
      continue;
    if (Option.str()[At] == 'c')
      return;
    RunsModule = Option.str()[At] == 'm';
    Text Value = Option.slice(At + 1);
    if (RunsModule && findLauncher(Value.str())) {
      Parted = {Value};
      llvm::append_range(Parted, Command);
      Command = Parted;
    } else if (!RunsModule && Value.empty() && !Command.empty()) {
      Command = Command.drop_front();
    }
  }
  if (Command.empty())
    return;
  if (findLauncher(programName(Command[0]))) {
    if (!Shell.readFile(Text(Command[0].str().str() + ".py", {})))
      reportMisnamedLauncher(Command[0], RunsModule, Found);
    return unwrap(Command);
  }
  // A tool that submits jobs takes their command after `--`.
  Words Inner =
      Command.drop_until([](const Text &Word) { return Word.str() == "--"; });
  if (Inner.empty() || Open.Step.Launcher.known() ||
      Open.Agent.Launcher.known() || !unwrapSiteWrapper(Command[0], Inner))
    record(Command);
}
