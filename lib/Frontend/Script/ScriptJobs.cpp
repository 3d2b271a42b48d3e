//===- ScriptJobs.cpp - Makes jobs of a script's launches -----------------===//

#include "Frameworks/Generic/Generic.h"
#include "Frontend/Frontend.h"

#include "Analysis/Merge.h"
#include "Frontend/Entry/Entry.h"
#include "Frontend/JobBuilder.h"
#include "Frontend/Script/Ranks.h"
#include "Launch/LauncherOptions.h"

using namespace meshc;

/// Whether two launches, as from two turns of a loop, are the same job.
static bool isSame(const Launched &First, const Launched &Second) {
  auto TextOf = [](const Argument &A) { return A.Text; };
  return First.Loc == Second.Loc &&
         First.Launch.Agent.NodeRank.Contents ==
             Second.Launch.Agent.NodeRank.Contents &&
         First.Cluster.Nodes.Contents == Second.Cluster.Nodes.Contents &&
         First.Cluster.GpusPerNode.Contents ==
             Second.Cluster.GpusPerNode.Contents &&
         llvm::equal(llvm::map_range(First.Call.Arguments, TextOf),
                     llvm::map_range(Second.Call.Arguments, TextOf));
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

/// Adds to \p J what its program in \p File shows.
static entry::Outcome readEntryScript(const SourceFile &File,
                                      ScriptReader &Reader,
                                      const Launched &Start,
                                      JobBuilder &Builder, Job &J,
                                      Findings &Out) {
  if (std::optional<Diagnostic> Misread = entry::judgeEncoding(File))
    Out.Found.push_back(std::move(*Misread));
  Word Folder = Reader.workingFolder(Start);
  Expected<entry::Outcome> Seen = Builder.readEntryScript(
      File,
      {Start.Loc, Start.Call, CommandLine(Start.Call, frameworkOf(J).Keys),
       absolutePath(Folder.Contents.value_or(".")),
       [&](StringRef Name) { return variableOf(Start, Name); },
       Reader.openProgram(Start).From},
      J, Out);
  if (Seen.errorIsA<PastLimit>())
    Out.stopAt({&File}, toString(Seen.takeError()));
  else if (!Seen)
    Out.Skipped.push_back(
        {Rule::CollectiveOrder, formatted("{} was not read: {}", File.path(),
                                          toString(Seen.takeError()))});
  else if (!Seen->JoinsGroup && !J.trained().Mesh.Order.known())
    Out.Skipped.push_back(
        {Rule::CollectiveOrder,
         formatted("meshc did not see {} join a process group", File.path())});
  return Seen ? *Seen : entry::Outcome();
}

static bool isServer(const Launched &Start) {
  return llvm::any_of(allFrameworks(), [&](const Framework *F) {
    return isOneOf(Start.Call.Program, F->ServerPrograms);
  });
}

static std::vector<Server> serversBefore(const Launched &Start,
                                         ArrayRef<Launched> All) {
  auto StaysHere = [](const Launched &L) {
    return L.Launch.Step.Launcher.unset() &&
           !L.Launch.Step.InContainer.is(true);
  };
  std::vector<Server> Servers;
  for (const Launched &Earlier : All.take_front(&Start - All.data()))
    if (isServer(Earlier))
      Servers.push_back({Earlier.Call, Earlier.Launch,
                         StaysHere(Earlier) && StaysHere(Start) &&
                             Earlier.InBackground &&
                             Earlier.Shell.Conditions.empty()});
  return Servers;
}

static std::optional<Job> jobOf(ScriptReader &Reader, const Launched &Start,
                                ReadContext &Context, Findings &Out) {
  JobBuilder Builder(
      Context, Start.Loc,
      {[&](StringRef Path) { return Reader.readFile(Start, Path); },
       [&](StringRef Path) { return Reader.findFolder(Start, Path); },
       [&] { return Reader.openProgram(Start); }},
      Out);
  Builder.Call = &Start.Call;
  Builder.Servers = serversBefore(Start, Reader.launches());
  std::vector<const Framework *> Candidates = allFrameworks();
  if (Context.Options.Preferred)
    Candidates.insert(Candidates.begin(), Context.Options.Preferred);
  std::erase_if(Candidates, std::mem_fn(&Framework::IsFallback));
  std::optional<Job> Around =
      lowerCall(Start.LauncherCall, Candidates, Builder);
  Builder.Launcher = Around ? &*Around : nullptr;
  auto Program = [&] {
    return Reader.openProgram(Start).Contents.value_or(nullptr);
  };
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
  Call.Variable = [&](StringRef Name) { return variableOf(Start, Name); };
  std::optional<Job> J = lowerCall(Call, Candidates, Builder);
  if (!J && !Around)
    return std::nullopt;
  J = J ? J : Around;
  const Job &Launcher = Around ? *Around : *J;

  Launch L = Start.Launch;
  completeAgent(L.Agent, Launcher.Launch.Agent);
  L.Implied = Launcher.Launch.Implied;
  Cluster Placed = placeRanks(L);
  if (frameworkOf(*J).IsRayDriver) {
    L.Ray = Reader.rayClusterOf(Start);
    Placed = {};
    for (Role &R : J->Roles)
      doubtOneNode(R.Cluster.Nodes);
  }
  doubtOneNode(Placed.Nodes);
  Placed.Gpu = Start.Cluster.Gpu;
  Placed.Hosts.infer(Start.Cluster.Hosts);
  const Cluster &Own = J->trained().Cluster;
  bool StatesSize =
      !Own.Nodes.unset() || !Own.GpusPerNode.unset() || !Own.WorldSize.unset();
  J->Launch = std::move(L);
  Builder.place(*J, StatesSize && !Around ? mergeOver(Placed, Own) : Placed);
  Findings OfProgram;
  entry::Outcome Seen;
  if (const SourceFile *File = Program();
      File && (frameworkOf(*J).RunsUsersLoop || entry::hasOwnLoop(*File)))
    Seen = readEntryScript(*File, Reader, Start, Builder, *J, OfProgram);
  if (frameworkOf(*J).IsFallback && !Start.hasLauncher() && !Seen.StartsRanks)
    return std::nullopt;
  Out.append(OfProgram);
  if (std::optional<Binding> Bound =
          generic::mayComplete(*J) ? generic::bind(Call) : std::nullopt) {
    generic::complete(Builder.build(generic::Descriptor, std::move(*Bound)),
                      *J);
    Builder.addConfigsTo(*J);
  }
  Builder.readCheckpoint(*J);
  return J;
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

  const Cluster &Given = Context.Options.Cluster;
  ScriptReader Reader(File, readSubmission(File, Given), Given,
                      Context.Sources);
  Reader.read(Context.Options.Script);
  Input In{.Findings = {Reader.diagnostics()}};
  if (Misread)
    In.Findings.Found.push_back(*Misread);
  ArrayRef<Launched> All = Reader.launches();
  for (const Launched &Start : All)
    if (!isServer(Start) &&
        std::none_of(All.begin(), &Start, [&](const Launched &Earlier) {
          return isSame(Earlier, Start);
        }))
      if (std::optional<Job> J = jobOf(Reader, Start, Context, In.Findings))
        In.Jobs.push_back(std::move(*J));

  bool OnlyServes = llvm::any_of(All, isServer) &&
                    llvm::all_of(All, [](const Launched &Each) {
                      return isServer(Each) || !Each.hasLauncher();
                    });
  if (In.Jobs.empty() && (!MayLaunch || OnlyServes)) {
    // The text of a command is wrong whichever program it starts.
    std::erase_if(In.Findings.Found, [](const Diagnostic &D) {
      return D.Id != Rule::Syntax && D.Id != Rule::BrokenCommand;
    });
    if (!MayTrain || In.Findings.Found.empty())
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
        {Rule::ProcessCount, "it names a launcher, but meshc found no training "
                             "program that it starts"});
  return In;
}
