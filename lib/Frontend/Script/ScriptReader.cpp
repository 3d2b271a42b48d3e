//===- ScriptReader.cpp - Finds what a script launches --------------------===//

#include "Frontend/Script/ScriptReader.h"

#include "Frontend/Places.h"
#include "Frontend/Script/CutCommands.h"
#include "Frontend/Script/MachineProbes.h"
#include "Frontend/Script/Ranks.h"
#include "Launch/Exports.h"
#include "Launch/Launcher.h"
#include "Support/Paths.h"
#include "Syntax/Document.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using llvm::SaveAndRestore;
using shell::Text;
using shell::Uncertainty;
namespace path = llvm::sys::path;

constexpr size_t MaxLaunches = 1024;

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
      Resources(std::move(Job.Resources)),
      Shell(*this, /*AssumesNothing=*/Tracer != nullptr) {}

void ScriptReader::read(const ScriptOptions &Called) {
  StatedHosts = readStatedHosts(Script, Found);
  Shell.state().ScriptName =
      Text(absolutePath(File.path()), {},
           Shell.uncertainty({Uncertainty::Certain, "", tags::ScriptPath}));
  if (Resources.By)
    Resources.By->Enter(Resources, Shell);
  else if (Given.Nodes.known())
    exportCount(Shell, "SLURM_NNODES SLURM_JOB_NUM_NODES", Given.Nodes);
  for (const auto &[Name, Value] : Called.Env)
    Shell.state().set(Name, {{Text(Value, {})}, true});
  if (Called.Arguments)
    Shell.run(Text("set -- " + *Called.Arguments, {}));
  Shell.run(Script);

  for (const Note &Error : Shell.syntaxErrors())
    Found.push_back({Rule::Syntax, Severity::Error,
                     Error.Loc ? Error.Loc : Location{&File}, Error.Message});
  // A script of its own may well test for a variable that its caller keeps.
  for (auto [Read, Set] : Shell.withheldReads())
    if (Read && Read.File == Set.File)
      Found.push_back({Rule::RequiredEnv,
                       Severity::Warning,
                       Read,
                       formatted("{} is empty in the shell that expands it, "
                                 "because it is not exported",
                                 Read.text()),
                       {{Set, "it is set here"}}});
  Diagnostics Cuts = reportCutCommands(Shell.spacedContinuations(), StrayFlags);
  llvm::append_range(Found, Cuts);
  // What was cut off is not worth further findings.
  if (!Cuts.empty())
    for (Launched &Each : Launches)
      Each.Call.Arguments.push_back(
          {"",
           {Origin::Unknown, "", "a command is cut short"},
           Argument::Anything});

  // Beside a step, a launch without one is a chore or a part of the same job.
  if (llvm::any_of(Launches, [](const Launched &L) {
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
  const SourceFile *Guessed =
      openInstalled(File, IsRooted ? Path.substr(Hole).split('/').second : Path,
                    IsRooted, Sources);
  // A script that starts its installed copy would be read without end.
  return Guessed == &File ? nullptr : Guessed;
}

std::optional<Text> ScriptReader::readFile(const Launched &By, StringRef Path) {
  Shell.state() = By.Shell;
  std::optional<Text> Contents = Shell.readFile(Text(Path, {}));
  return Contents ? Contents : Shell.guessFile(Text(Path, {}));
}

/// The files that Python may run for \p Program, which is a path or a module.
static std::vector<std::string> filesOfProgram(std::string Program) {
  if (Program.ends_with(".py"))
    return {Program};
  std::replace(Program.begin(), Program.end(), '.', '/');
  std::vector<std::string> Files;
  for (const char *Root : {"", "src/"})
    for (const char *Ending : {".py", "/__main__.py"})
      Files.push_back(Root + Program + Ending);
  return Files;
}

Value<const SourceFile *> ScriptReader::openProgram(const Launched &By) {
  Shell.state() = By.Shell;
  for (auto Read : {&shell::Evaluator::readFile, &shell::Evaluator::guessFile})
    for (const std::string &Path : filesOfProgram(By.Call.Path))
      if (std::optional<Text> Contents = (Shell.*Read)(Text(Path, {})))
        return {Contents->wholeFile(), provenanceOf(*Contents, "")};
  return Value<const SourceFile *>::unknown("the program is not here");
}

Word ScriptReader::workingFolder(const Launched &By) const {
  // It is the one from which the program's path leads to the program.
  std::string Folder = By.Shell.resolve(Text(".", {}));
  for (const std::string &Above : foldersAround(File, Sources))
    for (const std::string &Path : filesOfProgram(By.Call.Path))
      if (Sources.status(absolutePath(Path, absolutePath(Folder, Above)))
              .isRegularFile())
        return Word::fixed(absolutePath(Folder, Above));
  return Word::unknown("the script's working folder is not known");
}

Word ScriptReader::findFolder(const Launched &By, StringRef Path) const {
  std::string Folder = By.Shell.resolve(Text(Path, {}));
  auto Overlaps = [&](StringRef Other) {
    return !Other.empty() &&
           (Other.starts_with(Folder) ||
            Folder.starts_with(Other.rtrim("/*").str() + "/"));
  };
  if (llvm::any_of(ArrayRef(TouchedPaths).take_front(By.PathsTouchedBefore),
                   Overlaps) ||
      llvm::any_of(llvm::make_first_range(By.Shell.Files),
                   [&](StringRef Written) {
                     return Written.starts_with(Folder + "/latest");
                   }))
    return Word::unknown(formatted("the script may change {} first", Path));
  return StringRef(Folder).contains(Text::Hole)
             ? Word::unknown("the script's working folder is not known")
             : folderBeside(File, Folder, Sources);
}

shell::Truth ScriptReader::perform(const shell::Statement &S,
                                   const shell::Command &C,
                                   function_ref<shell::Truth()> Run) {
  return Tracer ? Tracer->trace(Shell, S, C, !Open.Layers.empty(),
                                Open.Step.Launcher.known(), Run)
                : Run();
}

std::optional<Text> ScriptReader::observe(const shell::Command &C) {
  if (looksLikeFlag(C.Words[0].str()))
    StrayFlags.push_back(C.Loc);
  if (std::optional<Text> Printed =
          probeMachine(C, Resources, Open.Step.Launcher.known(), Shell))
    return Printed;

  SaveAndRestore Place(
      Outermost, Outermost && Open.Step.Launcher.known() ? Outermost : C.Loc);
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
  bool Trains = llvm::any_of(ArrayRef(Launches).drop_front(Before),
                             [](const Launched &L) { return L.hasLauncher(); });
  if (!Trains && !Tracer &&
      (Launches.size() > Before || isOneOf(C.Words[0].str(), "yq yj dasel")))
    doubtConfigs(C);
  if (Launches.size() > Before ||
      isOneOf(path::filename(C.Words[0].str()),
              "rm mv cp ln rsync scp tar unzip aws gsutil"))
    for (const Text &Word : llvm::drop_begin(C.Words))
      TouchedPaths.push_back(
          Shell.state().resolve(Word.slice(Word.str().find('=') + 1)));
  // A launcher prints more than any one of its tasks.
  return isOneOf(C.Words[0].str(), "bash sh") && !Printed.empty()
             ? std::optional(Printed)
             : std::nullopt;
}

/// A program that is given a config before the training starts may rewrite it.
void ScriptReader::doubtConfigs(const shell::Command &C) {
  const Uncertainty *Why = Shell.uncertainty(
      {Uncertainty::Assumed,
       formatted("that {} leaves the config as it is",
                 C.Loc ? formatted("line {}", C.Loc.position().Line)
                       : "an earlier command")});
  for (const Text &Word : C.Words)
    if (std::optional<Text> Config =
            formatOf(Word.str()) ? Shell.readFile(Word) : std::nullopt)
      Shell.writeFile(Word, Config->weakened(Why), /*Appends=*/false);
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

void ScriptReader::record(Words Command) {
  if (Overflow)
    return;
  if (Launches.size() == MaxLaunches) {
    Overflow = {Outermost, formatted("the script starts more than {} programs",
                                     MaxLaunches)};
    return;
  }
  Launched New{Outermost ? Outermost : Location{&File},
               {path::filename(Command[0].str()).str()}};
  New.Call.Path = Command[0].str();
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
  auto HasOwnPath = [](const Text &T) { return T.hasTag(tags::ScriptPath); };
  if (Resources.By && !Open.IsSubmitted &&
      (HasOwnPath(Shell.state().Folder) || llvm::any_of(Command, HasOwnPath)))
    Found.push_back({Rule::BrokenCommand,
                     Severity::Warning,
                     New.Loc,
                     "this depends on the script's own path, but sbatch runs a "
                     "copy in its spool folder",
                     {},
                     "use $SLURM_SUBMIT_DIR"});
  New.Launch =
      describeLaunch(Resources, Open.Step, Open.Agent, Shell.state(), Found);
  New.Launch.Ray = Open.Ray;
  New.Cluster = placeRanks(New.Launch);
  New.Cluster.Gpu = Resources.GpuKind;
  New.Cluster.Hosts.infer(StatedHosts);
  New.StartsOwnRanks = Open.IsAgentBuiltIn;
  New.IsOnePart = Open.IsOnePart;
  New.InBackground = Shell.inBackground();
  New.Shell = Shell.state();
  New.PathsTouchedBefore = TouchedPaths.size();
  New.Layers = separate(Open.Layers, Command);
  if (Tracer) {
    New.Site = Tracer->site();
    New.CallsBefore = New.Site ? New.Site->Calls.size() : 0;
  }
  Launches.push_back(std::move(New));
}
