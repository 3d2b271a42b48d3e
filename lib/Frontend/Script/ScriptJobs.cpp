//===- ScriptJobs.cpp - Makes jobs of a script's launches -----------------===//

#include "Frontend/Frontend.h"

#include "Analysis/Merge.h"
#include "Frameworks/Generic/Generic.h"
#include "Frontend/Entry/Entry.h"
#include "Frontend/JobBuilder.h"
#include "Frontend/Places.h"
#include "Frontend/Script/CutCommands.h"
#include "Frontend/Script/Doubts.h"
#include "Frontend/Script/Ranks.h"
#include "Launch/LauncherOptions.h"
#include "Launch/Manifests/Manifest.h"
#include "Python/Modules.h"
#include "Support/PasteMarks.h"
#include "Support/Paths.h"

#include <set>

using namespace meshc;

/// What two launches, as from two turns of a loop, share if they are one job.
static auto identityOf(const Launched &Start) {
  std::vector<StringRef> Words;
  for (const Argument &A : Start.Call.Arguments)
    Words.push_back(A.Text);
  return std::tuple(Start.Loc.File, Start.Loc.Begin, Start.Loc.End,
                    Start.Launch.Agent.NodeRank.Contents,
                    Start.Cluster.Nodes.Contents,
                    Start.Cluster.GpusPerNode.Contents, std::move(Words));
}

/// Adds to what the script says of its agent what \p Stated, from a config,
/// does.
static void completeAgent(Agent &A, const Agent &Stated) {
  auto Take = [](auto &Own, const auto &Other) {
    if (!Other.unset())
      Own = Other;
  };
  Take(A.Nodes, Stated.Nodes);
  Take(A.Workers, Stated.Workers);
  Take(A.StartsOtherNodes, Stated.StartsOtherNodes);
  Take(A.NeedsNodeRank, Stated.NeedsNodeRank);
  if (A.NodeRank.unset())
    A.NodeRank = Stated.NodeRank;
  if (A.Master.unset())
    A.Master = Stated.Master;
}

/// In `${NNODES:-1}`, the caller is expected to give the real number.
static void doubtOneNode(Count &Nodes) {
  Nodes.From.IsGuess =
      Nodes.is(1) && Nodes.From.Kind == Origin::Assumed && Nodes.From.Loc;
}

static std::optional<Job> lowerCall(const Invocation &Call,
                                    ArrayRef<const Framework *> Candidates,
                                    JobBuilder &Builder) {
  for (const Framework *F : Candidates)
    if (std::optional<Binding> Bound = F->Bind ? F->Bind(Call) : std::nullopt)
      return Builder.build(*F, std::move(*Bound));
  return std::nullopt;
}

static Word variableOf(const Launched &Start, StringRef Name) {
  const shell::Variable *V = Start.Shell.findExported(Name);
  return V ? wordOf(V->scalar(), Name, V->Loc) : Word();
}

/// The last outcome of a program under each list of flags, without their
/// values. Its Work is that of all such launches.
using Outcomes =
    std::map<std::pair<const SourceFile *, std::string>, entry::Outcome>;

/// Adds to \p J what its program, which is among \p Files, shows.
static entry::Outcome readEntryScript(LaunchFiles &Files, JobBuilder &Builder,
                                      Job &J, Outcomes &Earlier,
                                      Findings &Out) {
  const Launched &Start = Files.By;
  const SourceFile &File = **Files.program();
  // A sweep may start a large program dozens of times, each much like the last.
  constexpr size_t MaxWork = 200000;
  std::string Flags;
  for (const Argument &Word : Start.Call.Arguments)
    if (looksLikeFlag(Word.Text))
      Flags += StringRef(Word.Text).split('=').first;
  entry::Outcome &Last = Earlier[{&File, Flags}];
  if (Last.Work >= MaxWork) {
    Out.Skipped.push_back(
        {Rule::CollectiveOrder,
         formatted("{} is large, and was followed only for the first launches "
                   "with these flags",
                   File.path())});
    return Last;
  }
  if (std::optional<Diagnostic> Misread = entry::judgeEncoding(File))
    Out.Found.push_back(std::move(*Misread));
  Word Folder = Files.workingFolder();
  Expected<entry::Outcome> Seen = Builder.readEntryScript(
      File,
      {Start.Loc, Start.Call, CommandLine(Start.Call, frameworkOf(J).Keys),
       absolutePath(Folder.Contents.value_or(".")),
       [&](StringRef Name) { return variableOf(Start, Name); },
       Files.program().From},
      J, Out);
  if (Seen) {
    Seen->Work += Last.Work;
    Last = *Seen;
  } else {
    Last = {.Work = Seen.errorIsA<PastLimit>() ? MaxWork : Last.Work};
  }
  if (Seen.errorIsA<PastLimit>())
    Out.stopAt({&File}, toString(Seen.takeError()));
  else if (!Seen)
    Out.Skipped.push_back({Rule::CollectiveOrder,
                           formatted("{} was not read: {}", File.path(),
                                     toString(Seen.takeError())),
                           Lack::Understanding, &File});
  else if (!Seen->JoinsGroup && !J.trained().Mesh.Order.known())
    Out.Skipped.push_back(
        {Rule::CollectiveOrder,
         formatted("meshc did not see {} join a process group", File.path())});
  return Last;
}

/// Older releases of NCCL pass over a choice that they do not know, and fall
/// back to the ring if NCCL_ALGO leaves it out.
static void doubtNcclRelease(JobBuilder &Builder, Launch &L) {
  for (auto &[Name, Setting] : L.Env)
    if (isOneOf(Name, "NCCL_ALGO NCCL_PROTO"))
      if (Flag IsRecent = Builder.hasTorchSince({2, 7});
          !*IsRecent || IsRecent.From.IsGuess)
        Setting = Setting.guessing("the NCCL of PyTorch 2.7 or later");
}

static std::vector<Server> serversAmong(ArrayRef<Launched> Before,
                                        const Launched &Start) {
  auto StaysHere = [](const Launched &L) {
    return L.Launch.Step.Launcher.unset() &&
           !L.Launch.Step.InContainer.is(true);
  };
  std::vector<Server> Servers;
  for (const Launched &Earlier : Before)
    if (Earlier.IsServer)
      Servers.push_back({Earlier.Call, Earlier.Launch,
                         StaysHere(Earlier) && StaysHere(Start) &&
                             Earlier.InBackground &&
                             Earlier.Shell.Conditions.empty()});
  return Servers;
}

static std::optional<Job> jobOf(ScriptReader &Reader, const Launched &Start,
                                ReadContext &Context, Outcomes &Earlier,
                                Findings &Out) {
  LaunchFiles Files = Reader.filesOf(Start);
  JobBuilder Builder(Context, Start.Loc,
                     {[&](StringRef Path) { return Files.read(Path); },
                      [&](StringRef Path) { return Files.findFolder(Path); },
                      [&] { return Files.program(); }},
                     Out);
  Builder.Call = &Start.Call;
  Builder.Servers = serversAmong(Files.Earlier, Start);
  std::vector<const Framework *> Candidates = allFrameworks();
  if (Context.Options.Preferred)
    Candidates.insert(Candidates.begin(), Context.Options.Preferred);
  std::erase_if(Candidates, std::mem_fn(&Framework::IsFallback));
  std::optional<Job> Around =
      Start.LauncherCall.Program.empty()
          ? std::nullopt
          : lowerCall(Start.LauncherCall, Candidates, Builder);
  Builder.Launcher = Around ? &*Around : nullptr;
  auto Program = [&] { return Files.program().Contents.value_or(nullptr); };
  // The fallback takes any program, so only a launcher makes that a job, or the
  // ranks that the program starts.
  if (!Around &&
      (Start.hasLauncher() || (Program() && entry::mayStartRanks(*Program()))))
    llvm::copy_if(allFrameworks(), std::back_inserter(Candidates),
                  std::mem_fn(&Framework::IsFallback));

  Invocation Call = Start.Call;
  Builder.Call = &Call;
  Call.Peek = [&](StringRef Path) {
    return Builder.peek(Path, formatOf(Path).value_or(Format::Yaml));
  };
  Call.OpenProgram = Program;
  // Several settings ask for the imports.
  std::optional<std::vector<const SourceFile *>> Imports;
  Call.OpenImports = [&] {
    if (!Imports) {
      Imports.emplace();
      if (const SourceFile *Entry = Program())
        Imports = python::ImportPath(*Entry, absolutePath("."), Context.Sources)
                      .importsOf(*Entry);
    }
    return *Imports;
  };
  Call.Variable = [&](StringRef Name) { return variableOf(Start, Name); };
  std::optional<Job> J = lowerCall(Call, Candidates, Builder);
  if (!J && !Around)
    return std::nullopt;
  J = J ? J : Around;
  const Job &Launcher = Around ? *Around : *J;

  Launch L = Start.Launch;
  completeAgent(L.Agent, Launcher.Launch.Agent);
  // A program that is not here may well start a rank for each of a pod's GPUs.
  if (L.runsInPods() && L.Agent.Launcher.unset() && L.Step.TasksPerNode.is(1) &&
      L.AllocatedGpus.exceeds(1) && !frameworkOf(*J).ReadsOnlyTorchVariables &&
      !Program())
    L.Agent.Launcher = Word::unknown(
        "the program is not here, and may start more ranks (--gpus-per-node)");
  L.Implied = Launcher.Launch.Implied;
  Cluster Placed = placeRanks(L);
  if (frameworkOf(*J).IsRayDriver) {
    L.Ray = Reader.rayClusterOf(Start);
    Placed = {};
    for (Role &R : J->Roles)
      doubtOneNode(R.Cluster.Nodes);
  }
  doubtOneNode(Placed.Nodes);
  doubtEqualNodes(Start, Placed);
  Placed.Gpu = Start.Cluster.Gpu;
  Placed.Segment = Start.Cluster.Segment;
  Placed.Hosts.infer(Start.Cluster.Hosts);
  const Cluster &Own = J->trained().Cluster;
  bool StatesSize =
      !Own.Nodes.unset() || !Own.GpusPerNode.unset() || !Own.WorldSize.unset();
  J->Launch = std::move(L);
  Builder.place(*J, StatesSize && !Around ? mergeOver(Placed, Own) : Placed);
  Findings OfProgram;
  entry::Outcome Seen;
  // A program such as deepy.py calls the launcher, so no rank runs it.
  if (const SourceFile *File = Start.StartsOwnRanks ? nullptr : Program();
      File && (frameworkOf(*J).RunsUsersLoop || entry::hasOwnLoop(*File)))
    Seen = readEntryScript(Files, Builder, *J, Earlier, OfProgram);
  if (frameworkOf(*J).IsFallback && !Start.hasLauncher() && !Seen.StartsRanks)
    return std::nullopt;
  Out.append(OfProgram);
  allowForProgram(Call, Program() ? Program()->text() : "", J->Launch);
  doubtNcclRelease(Builder, J->Launch);
  if (frameworkOf(*J).ReadsOnlyTorchVariables ||
      (Seen.JoinsGroup && !Seen.StartsRanks))
    J->Launch.ProgramIsOneRank = Flag::fixed(true);
  else if (Program() && frameworkOf(*J).IsFallback)
    J->Launch.ProgramIsOneRank = Flag::fixed(false);
  if (std::optional<Binding> Bound =
          generic::mayComplete(*J) ? generic::bind(Call) : std::nullopt) {
    generic::complete(Builder.build(generic::Descriptor, std::move(*Bound)),
                      *J);
    Builder.addConfigsTo(*J);
  }
  Builder.readCheckpoint(*J);
  Builder.reportUnparsed();
  return J;
}

namespace {
/// What the text of a file suggests, before any of it is evaluated.
struct Signs {
  bool MayLaunch, MayTrain;
};
} // namespace

/// The jobs that \p Commands, which are in \p File, launch.
static Input readCommands(const SourceFile &File, Submission Commands,
                          Signs Seems, ReadContext &Context) {
  ScriptReader Reader(File, std::move(Commands), Context.Options.Cluster,
                      Context.Sources);
  Reader.read(Context.Options.Script);
  Input In{.Findings = {Reader.diagnostics()}};
  ArrayRef<Launched> All = Reader.launches();
  std::set<decltype(identityOf(All.front()))> Seen;
  Outcomes Earlier;
  for (const Launched &Start : All)
    if (Seen.insert(identityOf(Start)).second && !Start.IsServer)
      if (std::optional<Job> J =
              jobOf(Reader, Start, Context, Earlier, In.Findings))
        In.Jobs.push_back(std::move(*J));

  bool OnlyServes = std::ranges::any_of(All, &Launched::IsServer) &&
                    llvm::all_of(All, [](const Launched &Each) {
                      return Each.IsServer || !Each.hasLauncher();
                    });
  if (In.Jobs.empty() && (!Seems.MayLaunch || OnlyServes)) {
    // The text of a command is wrong whichever program it starts.
    std::erase_if(In.Findings.Found, [](const Diagnostic &D) {
      return D.Id != Rule::Syntax && D.Id != Rule::BrokenCommand;
    });
    if (!Seems.MayTrain || In.Findings.Found.empty())
      return {FileStatus::Skipped, "it starts no launcher that meshc knows"};
    In.Findings.Skipped.push_back(
        {Rule::ProcessCount, "it starts no launcher that meshc knows, so only "
                             "the text of its commands was checked"});
    return In;
  }
  if (std::optional<Note> Limit = Reader.stopped())
    In.Findings.stopAt(Limit->Loc ? Limit->Loc : Location{&File},
                       Limit->Message);
  else if (In.Jobs.empty())
    In.Findings.Skipped.push_back(
        {Rule::ProcessCount,
         mayLaunch(File) ? "it names a launcher, but meshc found no training "
                           "program that it starts"
                         : "meshc found no training program in the pods' "
                           "command, which may be the image's"});
  return In;
}

Input meshc::readScript(const SourceFile &File, ReadContext &Context) {
  if (StringRef Shell = foreignShell(File); !Shell.empty())
    return {FileStatus::Skipped,
            formatted("it is a {} script, and meshc reads only bash and sh",
                      Shell)};
  bool MayLaunch = mayLaunch(File), MayTrain = MayLaunch || mayTrain(File);
  std::optional<Diagnostic> Misread =
      MayTrain ? judgeSavedForm(File) : std::nullopt;
  if (Misread && Misread->Level == Severity::Error)
    return {FileStatus::Unreadable, "it has a syntax error", {}, {{*Misread}}};
  Submission Commands = readSubmission(File, Context.Options.Cluster);
  if (Misread)
    Commands.Found.push_back(*Misread);
  return readCommands(File, std::move(Commands), {MayLaunch, MayTrain},
                      Context);
}

static Input explainBrokenManifest(const SourceFile &File,
                                   const Diagnostic &Error) {
  StringRef Line = File.lineAt(Error.Loc.Begin);
  if ((isTemplate(File) || Line.contains('$')) && !findPasteMarkNear(Error.Loc))
    return {FileStatus::Skipped,
            "it is a template; check the file that it produces"};
  if (mayLaunch(File) || mayTrain(File))
    return {FileStatus::Unreadable, "it has a syntax error", {}, {{Error}}};
  return {
      FileStatus::Skipped,
      formatted("it is not valid YAML (line {}: {}), and starts no launcher "
                "that meshc knows",
                Error.Loc.position().Line, Error.Message)};
}

std::optional<Input> meshc::readManifestJobs(const SourceFile &File,
                                             ReadContext &Context) {
  if (isHelmTemplate(File))
    return Input{FileStatus::Skipped,
                 "it is a Helm template; check what `helm template` prints"};
  Manifest Read = readManifest(File, Context.Options.Cluster);
  if (Read.Error)
    return explainBrokenManifest(File, *Read.Error);
  if (Read.Submissions.empty())
    return Read.OtherKinds.empty()
               ? std::nullopt
               : std::optional(
                     Input{FileStatus::Skipped,
                           formatted("meshc reads no job from a Kubernetes {}",
                                     listing(Read.OtherKinds, "or"))});

  // The commands that start no job count only if none does.
  Input Whole, Idle{FileStatus::Skipped};
  bool MayLaunch = mayLaunch(File), MayTrain = MayLaunch || mayTrain(File);
  for (Submission &Commands : Read.Submissions) {
    Signs Seems{MayLaunch || Commands.IsForTraining, MayTrain};
    Input In = readCommands(File, std::move(Commands), Seems, Context);
    if (In.Jobs.empty() && Idle.Status == FileStatus::Skipped)
      Idle = In;
    llvm::append_range(Whole.Findings.Found, In.Findings.Found);
    if (!In.Jobs.empty())
      llvm::append_range(Whole.Findings.Skipped, In.Findings.Skipped);
    llvm::move(In.Jobs, std::back_inserter(Whole.Jobs));
  }
  return Whole.Jobs.empty() ? std::move(Idle) : std::move(Whole);
}
