//===- ScriptReader.cpp - Finds what a script launches --------------------===//

#include "Frontend/Script/ScriptReader.h"

#include "Frameworks/Registry.h"
#include "Frontend/Places.h"
#include "Frontend/Script/ConfigEdits.h"
#include "Frontend/Script/CutCommands.h"
#include "Frontend/Script/Doubts.h"
#include "Frontend/Script/MachineProbes.h"
#include "Frontend/Script/MisreadWords.h"
#include "Frontend/Script/Ranks.h"
#include "Launch/Exports.h"
#include "Launch/Launcher.h"
#include "Support/Blank.h"
#include "Support/Paths.h"
#include "Syntax/Document.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using llvm::SaveAndRestore;
using shell::Text;
using shell::Uncertainty;
namespace path = llvm::sys::path;

/// The hosts that a comment names, for a script that is run on each of them.
static Value<HostList> readStatedHosts(const Text &Script, Diagnostics &Found) {
  StringRef List =
      Script.str().split("\n# meshc: hosts=").second.split('\n').first.trim();
  if (List.empty())
    return {};
  Location Loc = Script.slice(List).location();
  Expected<HostList> Hosts = HostList::parse(List);
  if (Hosts)
    return {std::move(*Hosts), {Origin::Written, "", "", Loc}};
  Found.push_back({Rule::InvalidValue, Severity::Error, Loc,
                   "this is not a host list: " + toString(Hosts.takeError())});
  return {};
}

ScriptReader::ScriptReader(const SourceFile &File, Submission Job,
                           const Cluster &Given, SourceManager &Sources,
                           SiteTracer *Tracer)
    : File(File), Sources(Sources), Given(Given), Tracer(Tracer),
      Found(std::move(Job.Found)), Script(std::move(Job.Script)),
      Resources(std::move(Job.Resources)), Pods(std::move(Job.InStep)),
      StartPod(std::move(Job.StartPod)),
      Shell(*this, /*AssumesNothing=*/Tracer != nullptr) {}

void ScriptReader::runCommands(const ScriptOptions &Called) {
  auto ExportGiven = [&] {
    for (const auto &[Name, Value] : Called.Env)
      Shell.state().set(Name, {{Text(Value, {})}, true});
  };
  if (StartPod) {
    std::vector<Text> Command = StartPod(Shell, Found);
    ExportGiven();
    Open.Step = Pods;
    // torchrun takes options from variables, which another file may set.
    Open.MayAddOptions = Shell.state().HasHiddenSettings;
    if (Pods.Launcher.known())
      enterTask(Shell);
    if (!Command.empty())
      observe({Command, std::nullopt, Command[0].location()});
    dismissChores();
    return;
  }
  Shell.state().ScriptName =
      Text(absolutePath(File.path()), {},
           Shell.uncertainty({Uncertainty::Certain, "", tags::ScriptPath}));
  if (Resources.By)
    enterBatchShell(*Resources.By, Resources, Shell);
  else if (Given.Nodes.known())
    exportCount(Shell, "SLURM_NNODES SLURM_JOB_NUM_NODES", Given.Nodes);
  ExportGiven();
  if (Called.Arguments)
    Shell.run(Text("set -- " + *Called.Arguments, {}));
  Shell.run(Script);
}

/// Every command of a pod runs on each node, but a program without a launcher
/// is a rank only if it is the last, and the pod is prepared for one.
void ScriptReader::dismissChores() {
  auto HasOwnLauncher = [&](const Launched &L) {
    return isOwnStep(L.Launch.Step) || L.Launch.Agent.Launcher.known();
  };
  bool MayHaveRank = llvm::none_of(Launches, HasOwnLauncher);
  for (Launched &Each : llvm::reverse(Launches)) {
    bool IsRank =
        std::exchange(MayHaveRank, false) &&
        StringRef(Each.Call.Program).contains('.') &&
        (Pods.ExpectsAgent.is(true) || !Each.Launch.variable("RANK").unset());
    if (!IsRank && !HasOwnLauncher(Each))
      Each.Launch.Step = {.InBackground = Flag::fixed(true)};
  }
}

/// A task's script may have a launch for each of several modes, of which its
/// caller has sized the step for one.
static void doubtStepsOfAlternatives(std::vector<Launched> &All) {
  for (Launched &Each : All) {
    Step &S = Each.Launch.Step;
    auto IsAlternative = [&](const Launched &Other) {
      return Other.Launch.Step.Launcher.From.Loc == S.Launcher.From.Loc &&
             Other.Launch.Agent.Launcher.known() &&
             Other.Launch.Agent.Nodes.Contents !=
                 Each.Launch.Agent.Nodes.Contents;
    };
    if (S.Launcher.From.Loc && !Each.Shell.Conditions.empty() &&
        Each.Launch.Agent.Launcher.known() &&
        llvm::any_of(All, IsAlternative)) {
      S.Tasks = S.TasksPerNode =
          Count::unknown("it is not known which of the task's launches runs");
      S.InBackground = Flag::fixed(true);
    }
  }
}

/// Whether \p Read is in a command that no launch depends on.
static bool isInChore(const Location &Read) {
  StringRef Before = Read.File->text().take_front(Read.Begin);
  SmallVector<StringRef> Words;
  llvm::SplitString(Before.substr(Before.find_last_of(";&|\n") + 1), Words,
                    " \t\"'");
  return llvm::any_of(Words, [](StringRef Word) {
    return isOneOf(Word, "echo printf mkdir touch ls tee");
  });
}

static Severity severityOfSyntax(const Note &Error) {
  // bash gets a Jinja template only after it has been rendered.
  if (Error.Loc &&
      Error.Loc.File->lineAt(Error.Loc.Begin).ltrim().starts_with("{%"))
    return Severity::Remark;
  return Error.IsAssumption ? Severity::Warning : Severity::Error;
}

void ScriptReader::read(const ScriptOptions &Called) {
  StatedHosts = readStatedHosts(StartPod ? Text::of(File) : Script, Found);
  runCommands(Called);
  doubtStepsOfAlternatives(Launches);
  doubtSeparateHosts(Launches);
  doubtSpareHosts(Launches);

  Pasted.inspectDirectives(Script);
  if (Pasted.finding())
    Found.push_back(*Pasted.finding());
  for (const Note &Error : Shell.syntaxErrors())
    Found.push_back({Rule::Syntax, severityOfSyntax(Error),
                     Error.Loc ? Error.Loc : Location{&File}, Error.Message});
  // A script of its own may well test for a variable that its caller keeps.
  for (auto [Read, Set, IsInLaunch] : Shell.withheldReads())
    if (Read && Read.File == Set.File)
      Found.push_back({Rule::RequiredEnv,
                       IsInLaunch && !isInChore(Read) ? Severity::Warning
                                                      : Severity::Remark,
                       Read,
                       formatted("{} is empty in the shell that expands it, "
                                 "because it is not exported",
                                 Read.text()),
                       {{Set, "it is set here"}}});
  Diagnostics Cuts = reportCutCommands(Shell.interruptions(), StrayFlags);
  llvm::append_range(Found, Cuts);
  // What was cut off is not worth further findings.
  if (!Cuts.empty())
    for (Launched &Each : Launches)
      Each.Call.Arguments.push_back(
          {"",
           {Origin::Unknown, "", "a command is cut short"},
           Argument::Anything});

  // Beside a step, a launch without one is a chore or a part of the same job.
  if (HasBackgroundStep || llvm::any_of(Launches, [](const Launched &L) {
        return L.Launch.Step.Launcher.known();
      }))
    for (Launched &Each : Launches)
      Each.Launch.Step.InBackground.infer(Flag::fixed(true));
}

Expected<const SourceFile *> ScriptReader::open(StringRef Path) {
  const SourceFile *Opened = nullptr;
  if (llvm::Error Failure = openBeside(File, Path, Sources).moveInto(Opened))
    return Failure;
  if (Opened && Opened != &File && isShellScript(*Opened))
    if (std::optional<Diagnostic> Misread = judgeSavedForm(*Opened)) {
      // The job may well get by without what that script does.
      Misread->Level = Severity::Warning;
      Found.push_back(std::move(*Misread));
    }
  return Opened;
}

const SourceFile *ScriptReader::guess(StringRef Path) {
  size_t Hole = Path.rfind(Text::Hole);
  bool IsRooted = Hole != StringRef::npos;
  auto [Place, IsNew] = Guesses.try_emplace(Path);
  const SourceFile *&Guessed = Place->second;
  if (IsNew)
    Guessed = openInstalled(
        File, IsRooted ? Path.substr(Hole).split('/').second : Path, IsRooted,
        Sources);
  return Guessed;
}

LaunchFiles ScriptReader::filesOf(const Launched &By) {
  return {By,
          launches().take_front(&By - Launches.data()),
          ArrayRef(TouchedPaths).take_front(By.PathsTouchedBefore),
          File,
          Sources,
          Shell};
}

shell::Truth ScriptReader::perform(const shell::Statement &S,
                                   const shell::Command &C,
                                   function_ref<shell::Truth()> Run) {
  return Tracer ? Tracer->trace(Shell, S, C, !Open.Layers.empty(),
                                Open.Step.Launcher.known(), Run)
                : Run();
}

/// Whether \p Command runs a program of the user's on other nodes, and so is
/// no tunnel or monitor.
static bool mayStartWorkers(ArrayRef<Text> Command) {
  StringRef Program = programName(Command[0]);
  const Launcher *With = findLauncher(Program);
  return (With ? With->ReadStep != nullptr
               : isOneOf(Program, "ssh pdsh clush pssh")) &&
         llvm::any_of(Command.drop_front(), [](const Text &Word) {
           return Word.str().contains('/') || Word.str().contains(".sh") ||
                  Word.str().contains(".py") || Word.str().contains("python");
         });
}

std::optional<Text> ScriptReader::observe(const shell::Command &C) {
  if (looksLikeFlag(C.Words[0].str())) {
    // The command may begin with assignments, or take the flag from a variable.
    Location Flag = C.Words[0].location();
    StrayFlags.push_back(
        Flag.File == C.Loc.File && Flag.Begin > C.Loc.Begin ? Flag : C.Loc);
  }
  reportSpacedAssignment(C.Words, C.Loc, Found);
  HasBackgroundStep |= Shell.inBackground() && mayStartWorkers(C.Words);
  if (std::optional<Text> Printed =
          probeMachine(C, Resources, Open.Step.Launcher.known(), Shell))
    return Printed;

  SaveAndRestore Place(Outermost,
                       Outermost && isOwnStep(Open.Step) ? Outermost : C.Loc);
  SaveAndRestore Outer(Open);
  size_t Before = Launches.size();
  Text Printed = Shell.capture([&] {
    return Shell.inSubshell([&] {
      Unwrapper{Shell,    Resources,
                Given,    Script,
                Found,    Open,
                Ray,      C.Input,
                Launches, [&](Words Program) { record(Program); }}
          .unwrap(C.Words);
      return shell::Truth();
    });
  });
  Pasted.inspect(C.Words,
                 Launches.size() > Before ||
                     llvm::is_contained(launchSignatures(), C.Words[0].str()));
  bool Trains = llvm::any_of(ArrayRef(Launches).drop_front(Before),
                             [](const Launched &L) { return L.hasLauncher(); });
  if (!Trains && !Tracer &&
      (Launches.size() > Before || isOneOf(C.Words[0].str(), "yq yj dasel")))
    doubtConfigs(C);
  if (Launches.size() > Before ||
      isOneOf(path::filename(C.Words[0].str()),
              "rm mv cp ln rsync scp tar unzip aws gsutil"))
    for (const Text &Word : llvm::drop_begin(C.Words))
      if (Text Path = Word.slice(Word.str().find('=') + 1);
          !looksLikeFlag(Path.str()))
        TouchedPaths.push_back(Shell.state().resolve(Path));
  // A launcher prints more than any one of its tasks.
  return isOneOf(C.Words[0].str(), "bash sh") && !Printed.empty()
             ? std::optional(Printed)
             : std::nullopt;
}

/// A program that is given a config before the training starts may rewrite it.
void ScriptReader::doubtConfigs(const shell::Command &C) {
  std::string Where = C.Loc ? formatted("line {}", C.Loc.position().Line)
                            : "an earlier command";
  const Uncertainty *Kept = Shell.uncertainty(
      {Uncertainty::Assumed,
       formatted("that {} leaves the config as it is", Where)});
  const Uncertainty *Changed = Shell.uncertainty(
      {.Reason = formatted("{} changes the config", Where), .IsWord = true});
  for (const Text &Word : C.Words)
    if (std::optional<Text> Config =
            formatOf(Word.str()) ? Shell.readFile(Word) : std::nullopt)
      Shell.writeFile(Word,
                      withoutAssigned(Config->weakened(Kept), C.Words, Changed),
                      /*Appends=*/false);
}

static Argument argumentOf(const Text &Word) {
  size_t Equals = Word.str().find('=');
  bool IsFlag = Word.str().starts_with("--");
  Argument A{Word.str().str(),
             provenanceOf(IsFlag ? Word.slice(0, Equals) : Word, "")};
  if (Equals != StringRef::npos)
    A.ValueFrom = provenanceOf(Word.slice(Equals + 1), "", A.From.Loc);
  if (const Uncertainty *Why = Word.uncertainty();
      Word.size() == 1 && !Word.known() && !Word.isCountable()) {
    A.Hides = Why->Candidates                        ? Argument::Candidates
              : Why->Level == Uncertainty::Inherited ? Argument::LikelyNothing
                                                     : Argument::Anything;
    A.CandidateText = Why->Candidates.value_or("");
  }
  return A;
}

/// Cuts off each of \p Layers what the next one took.
static std::vector<std::vector<Text>> separate(ArrayRef<ArrayRef<Text>> Layers,
                                               ArrayRef<Text> Program) {
  std::vector<std::vector<Text>> Own;
  for (size_t I = 0; I < Layers.size(); ++I) {
    ArrayRef<Text> Next = I + 1 < Layers.size() ? Layers[I + 1] : Program;
    size_t Taken = Next.end() == Layers[I].end() ? Next.size() : 0;
    if (Taken < Layers[I].size())
      Own.push_back(Layers[I].drop_back(Taken));
  }
  Own.push_back(Program);
  return Own;
}

/// The words by which a launch finds its files: the scripts that \p Layers run
/// on the way, the program's \p Command and the working \p Folder. The copy of
/// \p Own, the batch script, can run itself.
static std::vector<Text> pathsOf(ArrayRef<ArrayRef<Text>> Layers,
                                 ArrayRef<Text> Command, const Text &Folder,
                                 StringRef Own) {
  std::vector<Text> Paths;
  for (ArrayRef<Text> Layer : Layers)
    llvm::copy_if(Layer.take_front(2), std::back_inserter(Paths),
                  [&](const Text &Word) {
                    return hasScriptExtension(Word.str()) && Word.str() != Own;
                  });
  llvm::append_range(Paths, Command);
  Paths.push_back(Folder);
  return Paths;
}

/// A scheduler runs a copy of the script, so a launch at \p Launch goes wrong
/// if one of its \p Paths is found by way of `$0`.
static std::optional<Diagnostic>
judgeOwnPath(ArrayRef<Text> Paths, const Allocation &Job, Location Launch) {
  const Scheduler &By = *Job.By;
  auto HasOwnPath = [](const Text &T) { return T.hasTag(tags::ScriptPath); };
  const Text *Path = llvm::find_if(Paths, HasOwnPath);
  if (Path == Paths.end())
    return std::nullopt;
  size_t First = 0;
  while (!HasOwnPath(Path->slice(First, First + 1)))
    ++First;
  Text Start = Path->slice(First, First + 1);
  Location Source =
      Start.uncertainty()->Read ? Start.uncertainty()->Read : Start.location();
  Diagnostic D{Rule::BrokenCommand, Severity::Warning, Source ? Source : Launch,
               formatted("this depends on the script's own path, but {} runs "
                         "a copy in its spool folder",
                         By.Program)};
  // Under an unfilled header that asks for nothing, a script is run by hand.
  if (!Job.Nodes.stated() && Job.Tasks.unset() && Job.RequestedGpus.unset() &&
      llvm::any_of(Job.Options.all(), [](const LauncherOptions::Option &Given) {
        return isBlank(Given.Value.str(), Given.Loc);
      }))
    D.Level = Severity::Remark;
  if (D.Loc.File != Launch.File || D.Loc.Begin < Launch.Begin)
    D.Notes.push_back({Launch, "this launch uses the path"});
  if (!By.FolderVariable.empty())
    D.Help = "use $" + By.FolderVariable.str();
  return D;
}

/// Whether each task gives the program other settings, as in a sweep.
static bool differsByTask(ArrayRef<Text> Command) {
  auto IsBookkeeping = [](const Text &Word) {
    return mentions(Word.str().split('=').first,
                    "rank log output out dir file name save id");
  };
  for (auto [Before, Word] : llvm::zip(Command, Command.drop_front()))
    if ((Word.hasTag(tags::Rank) || Word.hasTag(tags::NodeIndex) ||
         Word.hasTag(tags::LocalRank)) &&
        !IsBookkeeping(Word) && !IsBookkeeping(Before))
      return true;
  return false;
}

void ScriptReader::record(Words Command) {
  constexpr size_t MaxLaunches = shell::Evaluator::MaxLaunches;
  if (Overflow)
    return;
  if (Launches.size() == MaxLaunches) {
    Overflow = {Outermost, formatted("the script starts more than {} programs",
                                     MaxLaunches)};
    return;
  }
  // A launch is large, and a loop may make hundreds.
  if (Launches.size() == Launches.capacity())
    Launches.reserve(8 * Launches.size());
  Launched &New = Launches.emplace_back();
  New.Loc = Outermost ? Outermost : Location{&File};
  New.Call.Program = path::filename(Command[0].str());
  New.Call.Path = Command[0].str();
  New.Call.Arguments.reserve(Command.size());
  for (const Text &Word : Command.drop_front())
    if (Word.str() != "\\")
      New.Call.Arguments.push_back(argumentOf(Word));
  reportMisreadWords(Command, New.Loc, Found);
  if (Open.Agent.Launcher.is("accelerate"))
    New.LauncherCall.Program = LauncherProgram;
  llvm::append_range(New.LauncherCall.Arguments,
                     llvm::map_range(Open.AgentOptions, argumentOf));
  if (Open.Agent.Launcher.known())
    Open.Agent.Launcher.From = {Origin::Written, "", "", New.Loc};
  if (Resources.By && !Open.IsSubmitted && !UsesOwnPath)
    if (std::optional<Diagnostic> Misled =
            judgeOwnPath(pathsOf(Open.Layers, Command, Shell.state().Folder,
                                 absolutePath(File.path())),
                         Resources, New.Loc)) {
      Found.push_back(std::move(*Misled));
      UsesOwnPath = true;
    }
  New.Launch =
      describeLaunch(Resources, Open.Step, Open.Agent, Shell.state(), Found);
  New.Launch.Ray = Open.Ray;
  if (Open.Agent.Nodes.is(1) && differsByTask(Command))
    New.Launch.Step.MayBeSeparateRuns = Flag::fixed(true);
  New.Launch.HasDefaultSharedMemory.infer(Open.HasDefaultSharedMemory);
  // A master may name itself as it likes.
  if (std::optional<Diagnostic> Unresolved = Resources.Pods.judge(
          Open.Agent.Launcher.known() ? Open.Agent.Master
                                      : New.Launch.variable("MASTER_ADDR"));
      Unresolved && Resources.Nodes.exceeds(1) &&
      !Open.Step.TasksWithThisCommand.is(1))
    Found.push_back(std::move(*Unresolved));
  New.Cluster = placeRanks(New.Launch);
  New.Cluster.Gpu = Resources.GpuKind;
  New.Cluster.Segment = Resources.Segment;
  New.Cluster.Hosts.infer(StatedHosts);
  New.StartsOwnRanks = Open.IsAgentBuiltIn;
  New.IsServer = llvm::any_of(allFrameworks(), [&](const Framework *F) {
    return isOneOf(New.Call.Program, F->ServerPrograms);
  });
  New.IsOnePart = Open.IsOnePart;
  New.InBackground = Shell.inBackground();
  New.Shell = Shell.state();
  New.PathsTouchedBefore = TouchedPaths.size();
  New.Layers = separate(Open.Layers, Command);
  if (Tracer) {
    New.Site = Tracer->site();
    New.CallsBefore = New.Site ? New.Site->Calls.size() : 0;
  }
}
