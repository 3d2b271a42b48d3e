//===- Options.cpp - The command line of meshc ----------------------------===//

#include "Driver/Options.h"

#include "Driver/JobFlags.h"
#include "Driver/PlanFlags.h"
#include "Frameworks/Native/Native.h"
#include "Support/Paths.h"

using namespace meshc;
namespace cl = llvm::cl;

namespace {
struct Flags {
  cl::OptionCategory Ours{"Options"};
  cl::SubCommand Check{"check",
                       "Find what will crash, hang, crawl or train wrongly"};
  cl::SubCommand Show{"show",
                      "Print a job's mesh, and where each value came from"};
  cl::SubCommand Emit{"emit", "Check a job, then write its launch script"};
  cl::SubCommand Estimate{
      "estimate", "Work out a job's memory on each rank, and its step time"};
  cl::SubCommand Plan{"plan", "Find the layouts that fit, the fastest first"};
  cl::SubCommand Explain{"explain", "Describe a rule, or list them all"};

  JobFlags Job{Ours, {&Check, &Show, &Emit, &Estimate, &Plan}};
  PlanFlags Layout{Ours, {&Estimate, &Plan}};
  cl::list<std::string> Paths{cl::Positional, cl::desc("[PATH...]"),
                              cl::cat(Ours), cl::sub(Check)};
  cl::list<std::string> File{
      cl::Positional, cl::desc("FILE"),  cl::cat(Ours), cl::sub(Show),
      cl::sub(Emit),  cl::sub(Estimate), cl::sub(Plan)};
  cl::opt<OutputFormat> Format{
      "format",
      cl::desc("Output format"),
      cl::values(
          clEnumValN(OutputFormat::Text, "text", "For people (the default)"),
          clEnumValN(OutputFormat::Json, "json", "For programs")),
      cl::cat(Ours),
      cl::sub(Check),
      cl::sub(Show),
      cl::sub(Estimate),
      cl::sub(Plan)};

  cl::opt<Severity> FailOn{
      "fail-on",
      cl::desc("Mildest finding that gives exit status 1"),
      cl::init(Severity::Warning),
      cl::values(clEnumValN(Severity::Error, "error", "Errors only"),
                 clEnumValN(Severity::Warning, "warning",
                            "Warnings too (the default)"),
                 clEnumValN(Severity::Remark, "remark", "Remarks too")),
      cl::cat(Ours),
      cl::sub(Check)};
  cl::opt<bool> Verbose{
      "verbose",
      cl::desc("Say why each file was skipped or only partly checked"),
      cl::cat(Ours), cl::sub(Check)};
  cl::opt<bool> Quiet{"quiet",
                      cl::desc("Print only the findings and the summary"),
                      cl::cat(Ours), cl::sub(Check)};

  cl::opt<bool> Groups{"groups", cl::desc("List every process group"),
                       cl::cat(Ours), cl::sub(Show)};
  cl::list<std::string> Ranks{
      "rank",
      cl::desc("Show where this rank runs, and its groups (repeatable)"),
      cl::value_desc("N"), cl::cat(Ours), cl::sub(Show)};

  cl::opt<std::string> LauncherName{
      "launcher",
      cl::desc("What starts the ranks: slurm (the default), srun, openmpi, "
               "mpich, torchrun or kubernetes"),
      cl::value_desc("NAME"), cl::cat(Ours), cl::sub(Emit)};
  cl::opt<std::string> Output{
      "o",
      cl::desc("Write the script here, not to standard output"),
      cl::value_desc("FILE"),
      cl::init("-"),
      cl::cat(Ours),
      cl::sub(Emit)};
  cl::opt<std::string> Verify{
      "verify",
      cl::desc("Write nothing, and fail if this script is out of date"),
      cl::value_desc("FILE"), cl::cat(Ours), cl::sub(Emit)};
  cl::list<std::string> Slurm{
      "slurm", cl::desc("A long option for sbatch (repeatable)"),
      cl::value_desc("NAME[=VALUE]"), cl::cat(Ours), cl::sub(Emit)};
  cl::opt<std::string> Image{
      "image", cl::desc("The container image that the ranks run in"),
      cl::value_desc("IMAGE"), cl::cat(Ours), cl::sub(Emit)};
  cl::opt<std::string> Runtime{
      "container", cl::desc("What starts the image: pyxis or apptainer"),
      cl::value_desc("NAME"), cl::cat(Ours), cl::sub(Emit)};
  cl::list<std::string> Mounts{
      "mount", cl::desc("A folder that the container sees (repeatable)"),
      cl::value_desc("SOURCE[:TARGET[:ro]]"), cl::cat(Ours), cl::sub(Emit)};

  cl::opt<std::string> Top{
      "top",
      cl::desc("How many layouts to list; the default is 10"),
      cl::value_desc("N"),
      cl::init("10"),
      cl::cat(Ours),
      cl::sub(Plan)};
  cl::opt<std::string> JobFile{
      "o", cl::desc("Write the best layout here, as a job file"),
      cl::value_desc("FILE"), cl::cat(Ours), cl::sub(Plan)};
  cl::opt<bool> Diff{
      "diff", cl::desc("Print a patch that gives the job the best layout"),
      cl::cat(Ours), cl::sub(Plan)};

  cl::list<std::string> RuleName{cl::Positional, cl::desc("[RULE]"),
                                 cl::cat(Ours), cl::sub(Explain)};
  cl::opt<bool> All{"all", cl::desc("Print every rule's page"), cl::cat(Ours),
                    cl::sub(Explain)};
};
} // namespace

static llvm::Error unknownName(StringRef What, StringRef Name,
                               ArrayRef<StringRef> Known, StringRef Otherwise) {
  std::optional<StringRef> Near = nearMiss(Name, Known);
  return failure(formatted("there is no {} '{}'; {}", What, Name,
                           Near ? formatted("did you mean '{}'?", *Near)
                                : Otherwise.str()));
}

static llvm::Error readExplain(const Flags &F, Options &Into) {
  Into.Command = Options::Explain;
  Into.ExplainAll = F.All;
  if (F.RuleName.size() + F.All > 1)
    return failure("explain takes one rule, or --all");
  if (!F.RuleName.empty())
    Into.Explained = fromName<Rule>(F.RuleName[0]);
  if (F.RuleName.empty() || Into.Explained)
    return llvm::Error::success();
  return unknownName("rule", F.RuleName[0],
                     std::vector<StringRef>(std::begin(Spelling<Rule>::Names),
                                            std::end(Spelling<Rule>::Names)),
                     "`meshc explain` lists them");
}

static llvm::Error readCheck(const Flags &F, Options &Into) {
  Into.Paths = F.Paths.empty() ? std::vector<std::string>{"."}
                               : std::vector(F.Paths.begin(), F.Paths.end());
  Into.FailOn = F.FailOn;
  Into.Verbosity = F.Verbose ? Detail::AllFiles
                   : F.Quiet ? Detail::NoFiles
                             : Detail::NamedFiles;
  return llvm::Error::success();
}

static llvm::Error readShow(const Flags &F, Options &Into) {
  Into.Command = Options::Show;
  Into.Shown.Groups = F.Groups;
  for (const std::string &Rank : F.Ranks)
    if (llvm::Error Failure = parseNumber("rank", Rank, 0, MaxCount)
                                  .moveInto(Into.Shown.Ranks.emplace_back()))
      return Failure;
  return llvm::Error::success();
}

static llvm::Error readLaunch(const Flags &F, Launch &Into) {
  for (StringRef Setting : F.Slurm) {
    auto [Name, Text] = Setting.split('=');
    if (std::optional<native::Objection> Why =
            native::judgeSlurmOption(Name, Text))
      return failure("--slurm: " + Why->Message);
    Into.Slurm[Name.str()] = Word::fixed(Text.str());
  }
  if (!F.Image.empty())
    Into.Container.Image = Word::fixed(F.Image);
  if (!F.Mounts.empty())
    Into.Container.Mounts = Words::fixed({F.Mounts.begin(), F.Mounts.end()});
  if (F.Runtime.getNumOccurrences() == 0)
    return llvm::Error::success();
  Into.Container.Runtime = Word::fixed(F.Runtime);
  if (F.Runtime == "pyxis" || F.Runtime == "apptainer")
    return llvm::Error::success();
  return failure(formatted("--container takes pyxis or apptainer, not '{}'",
                           F.Runtime.getValue()));
}

static llvm::Error readEmit(const Flags &F, Options &Into) {
  Into.Command = Options::Emit;
  Into.Output = F.Output; // The script names the file, and must not depend on
                          // how that is spelled.
  Into.Paths.front() = shortPath(absolutePath(Into.Paths.front()));
  std::vector<StringRef> Names;
  for (const Launcher &Next : allLaunchers()) {
    Names.push_back(Next.Name);
    if (Next.Name == F.LauncherName)
      Into.With = &Next;
  }
  if (!Into.With && F.LauncherName.getNumOccurrences() > 0)
    return unknownName("launcher", F.LauncherName, Names,
                       "the launchers are " + listing(Names));
  if (Into.Output.empty())
    return failure("-o needs a file name");
  if (F.Verify.getNumOccurrences() > 0)
    Into.Verified = F.Verify;
  if (Into.Verified && F.Output.getNumOccurrences() > 0)
    return failure("--verify writes nothing, so it takes no -o");
  return readLaunch(F, Into.Launched);
}

static llvm::Error readPlan(const Flags &F, Options &Into) {
  constexpr int64_t MaxListed = 1000;
  Into.Command = F.Plan ? Options::Plan : Options::Estimate;
  Into.Output = F.JobFile;
  Into.PrintsDiff = F.Diff;
  if (Into.Paths.empty() && !Into.Job.Model)
    return failure("give a job's file, or --model");
  if (F.JobFile.getNumOccurrences() > 0 && Into.Output.empty())
    return failure("-o needs a file name");
  if (F.Diff && (Into.Paths.empty() || Into.Format == OutputFormat::Json ||
                 Into.Output == "-"))
    return failure(
        "--diff needs a file to patch, and standard output to itself");
  if (llvm::Error Failure = F.Layout.read().moveInto(Into.Planned))
    return Failure;
  return parseNumber("top", F.Top, 1, MaxListed).moveInto(Into.Planned.Top);
}

Expected<Options> meshc::parseOptions(ArrayRef<const char *> Arguments) {
  const StringRef Commands[] = {"check",    "show", "emit",
                                "estimate", "plan", "explain"};
  StringRef First = Arguments.size() > 1 ? Arguments[1] : "";
  if (!First.empty() && !First.starts_with("-") &&
      !llvm::is_contained(Commands, First))
    return unknownName("command", First, Commands,
                       "the commands are " + listing(Commands));

  Options Result;
  const auto *Dashes = llvm::find(Arguments, StringRef("--"));
  if (First == "emit" && Dashes != Arguments.end()) {
    Result.Program.assign(Dashes + 1, Arguments.end());
    Arguments = Arguments.take_front(Dashes - Arguments.begin());
  }

  static Flags F;
  cl::HideUnrelatedOptions(F.Ours);
  for (cl::SubCommand *Command :
       {&F.Check, &F.Show, &F.Emit, &F.Estimate, &F.Plan, &F.Explain})
    cl::HideUnrelatedOptions(F.Ours, *Command);
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "meshc " MESHC_VERSION "\n"; });
  if (llvm::Error Failure = parseCommandLine(
          Arguments,
          "checks distributed training jobs and writes their launch scripts\n"))
    return Failure;

  if (!llvm::is_contained(Commands, First))
    return failure(formatted("start with a command: {} (see --help)",
                             listing(Commands, "or")));
  if (F.File.size() > 1 || ((F.Show || F.Emit) && F.File.empty()))
    return failure(formatted("{} takes one file", First));
  Result.Paths = F.File;
  Result.Format = F.Format;
  if (llvm::Error Failure = F.Job.read().moveInto(Result.Job))
    return Failure;
  if (llvm::Error Failure = (F.Check     ? readCheck
                             : F.Show    ? readShow
                             : F.Emit    ? readEmit
                             : F.Explain ? readExplain
                                         : readPlan)(F, Result))
    return Failure;
  return Result;
}
