//===- Carry.cpp - Carries a script over to another launcher --------------===//

#include "Frontend/Script/Carry.h"

#include "Frontend/Script/Carrier.h"
#include "Frontend/Script/Rewrite.h"
#include "Shell/Parser.h"
#include "Support/Quoting.h"

using namespace meshc;
using shell::Text;

static void carryDirectives(const Job &J, const Allocation &Slurm,
                            Recipe &Into) {
  const LauncherOptions &Header = Slurm.options();
  auto Has = [&](StringRef Name) { return Header.find(Name) != nullptr; };
  Count Asked = Slurm.requestedGpus();
  bool KeepsGpus = !Asked.known() || !J.Cluster.RanksPerNode.exceeds(*Asked);
  Into.NeedsGpuRequest =
      !Slurm.isRequested() || !KeepsGpus || Has("gpus") || Has("gpus-per-task");
  auto LineOf = [](const Location &Loc) { return Loc.File->lineOf(Loc.Begin); };
  std::map<unsigned, unsigned> OnLine;
  for (const LauncherOptions::Option &Next : Header.all())
    ++OnLine[LineOf(Next.Loc)];
  for (const LauncherOptions::Option &Next : Header.all()) {
    if (isOneOf(Next.Name, SlurmPlacing) ||
        (Into.NeedsGpuRequest && isOneOf(Next.Name, "gres gpus-per-node")))
      continue;
    // The line keeps its quotes, which the words have lost.
    bool IsAlone = OnLine[LineOf(Next.Loc)] == 1;
    Into.Directives.push_back((IsAlone ? Next.Loc.File->lineAt(Next.Loc.Begin)
                                             .split("#SBATCH")
                                             .second.trim()
                                       : shell::join(Next.Words).str())
                                  .str());
  }
  for (StringRef Name : words("gpus gpus-per-task"))
    if (std::string Request = toText(Header.word(Name));
        StringRef(Request).contains(':') && J.Cluster.RanksPerNode.known()) {
      Into.NeedsGpuRequest = false;
      Into.Directives.push_back(formatted("--gpus-per-node={}:{}",
                                          StringRef(Request).rsplit(':').first,
                                          J.Cluster.RanksPerNode));
    }
  if (Count Cpus = Header.count("cpus-per-task");
      Cpus.known() && !Into.CpusPerNode)
    Into.CpusPerNode =
        *Cpus *
        Header.count("ntasks-per-node")
            .Contents.value_or(J.Launch.Step.TasksPerNode.Contents.value_or(1));
}

/// The mesh is fixed now, so the script must be called as it was checked.
static Expected<std::string> describeCall(const Job &J,
                                          const ScriptOptions &Called) {
  std::string Lines;
  for (const auto &[Name, _] : Called.Env)
    Lines += formatted(
        ": \"${{{}:?it was set when meshc wrote this script}}\"\n", Name);
  std::set<std::string> Guards;
  for (const Operand &Size :
       leavesOf({J.Cluster.Nodes, J.Cluster.RanksPerNode}))
    if (StringRef Name = shell::assumedAbsent(Size.From.Reason); !Name.empty())
      Guards.insert(formatted("[[ ${{{0}:-{1}}} == {1} ]] || mesh_fail \"the "
                              "mesh was worked out without \\${0}\"\n",
                              Name, quoteForBash(Size.Text)));
  Lines += joined(Guards, "");
  if (!Called.Arguments)
    return Lines;

  shell::ParseResult Parsed =
      shell::parse(Text("set -- " + *Called.Arguments, {}));
  ArrayRef<shell::Statement> All = Parsed.Program.Children;
  if (Parsed.Error || All.size() != 1 || All[0].Words.empty() ||
      !All[0].Redirections.empty() || !expansionsOf(All[0]).empty())
    return failure("--args must be plain words to be written into a script");
  for (const shell::RawWord &Word : All[0].Words)
    Lines += quoteForBash(joined(
                 llvm::map_range(
                     Word, [](const shell::Part &P) { return P.Chars.str(); }),
                 "")) +
             " ";
  return Lines + "\"$@\"\n";
}

Expected<Recipe> meshc::carryScript(const Job &J, const JobOptions &Options,
                                    SourceManager &Sources) {
  const SourceFile &File = *J.Loc.File;
  if (File.text().contains(LaunchFunction))
    return failure("meshc wrote this script; emit from the file that it names");
  Expected<std::string> Opening = describeCall(J, Options.Script);
  if (!Opening)
    return Opening.takeError();
  Rewriter Script(File);
  SiteTracer Tracer(
      [&](Location Span) { return Script.commandAt(Span) != nullptr; });
  ScriptReader Reader(File, {}, Options.Cluster, Sources, &Tracer);

  // A loop may launch several times, with the same words once they are spelled.
  std::optional<Recipe> Result;
  for (const Launched &Start : Reader.launches()) {
    if (Start.Loc != J.Loc)
      continue;
    if (!Start.Site)
      break;
    const shell::Statement &Command = *Script.commandAt(Start.Site->Span);
    Carrier Next(J, Start, Command);
    Expected<std::vector<std::string>> Call = Next.carry();
    if (!Call)
      return Call.takeError();

    Recipe &R = Next.Result;
    R.IsCarried = true;
    R.Body = "MASTER_ADDR=${mesh_hosts[0]}\n" + *Opening;
    R.MayOutlive =
        Command.InBackground || Start.Launch.Step.InBackground.is(true);
    if (programOf(Start.Layers.front()) == "nohup")
      R.Body += "trap '' HUP\n";
    auto Outlives = [&](StringRef Name) {
      const shell::Variable *V = Start.Site->Before.findExported(Name);
      return V &&
             llvm::none_of(shell::split(V->scalar()), [](const Text &Word) {
               return isStep({Word}) || isAgent({Word});
             });
    };
    if (llvm::Error Failure = Script.rewrite(
            Command, StringRef(wrapWords(*Call, "", " \\")).rtrim('\n'),
            Outlives, R))
      return Failure;
    if (Result && (Result->Body != R.Body || Result->TaskLines != R.TaskLines))
      return failure(formatted(
          "{}: it launches in several ways, and only one can be carried over",
          J.Loc));
    Result = std::move(R);
  }
  if (std::optional<Note> Limit = Reader.stopped(); Limit && !Result)
    return failure(formatted("{}: meshc stopped: {}",
                             Limit->Loc ? Limit->Loc : J.Loc, Limit->Message));
  if (!Result)
    return failure(formatted("{}: meshc cannot tell which command of this "
                             "script starts the launch",
                             J.Loc));
  carryDirectives(J, Reader.allocation(), *Result);
  if (Reader.allocation().isRequested())
    Result->OwnPath = {};
  return std::move(*Result);
}
