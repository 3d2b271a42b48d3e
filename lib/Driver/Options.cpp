//===- Options.cpp - The command line of meshc ----------------------------===//

#include "Driver/Options.h"

#include "Driver/JobFlags.h"
#include "Driver/LaunchFlags.h"
#include "Driver/PlanFlags.h"
#include "Support/Paths.h"

using namespace meshc;
namespace cl = llvm::cl;

namespace {
struct Flags {
  cl::OptionCategory Ours{"Options"};
  cl::SubCommand Check{"check",
                       "Find what will crash, hang, crawl or train wrongly"};
  cl::SubCommand Compare{"diff",
                         "Compare each job with its version in a git commit"};
  cl::SubCommand Show{
      "show", "Print a job's parallel layout, and where each value came from"};
  cl::SubCommand Emit{"emit", "Check a job, then write its launch script; for "
                              "a config, give the training command after --"};
  cl::SubCommand Estimate{"estimate",
                          "Estimate a job's memory on each GPU, and its step "
                          "time; the layout comes from FILE, or else from "
                          "options such as --model and --tp"};
  cl::SubCommand Plan{"plan", "Search for the fastest parallel layouts that "
                              "fit in memory; without a FILE, give --model"};
  cl::SubCommand Init{"init", "Create a meshc.toml in this folder"};
  cl::SubCommand Schema{"schema",
                        "Print the JSON Schema of a job file or of meshc.toml"};
  cl::SubCommand Explain{"explain", "Describe a rule, or list them all"};

  JobFlags Job{
      Ours, {&Check, &Compare, &Show, &Emit, &Estimate, &Plan}, {&Init}};
  PlanFlags Layout{Ours, Estimate, Plan};
  cl::list<std::string> Paths{cl::Positional, cl::desc("[PATH...]"),
                              cl::cat(Ours), cl::sub(Check)};
  cl::list<std::string> ShownFile{cl::Positional, cl::desc("FILE"),
                                  cl::cat(Ours), cl::sub(Show)};
  cl::list<std::string> EmittedFile{cl::Positional,
                                    cl::desc("FILE [-- COMMAND...]"),
                                    cl::cat(Ours), cl::sub(Emit)};
  cl::list<std::string> SizedFile{cl::Positional, cl::desc("[FILE]"),
                                  cl::cat(Ours), cl::sub(Estimate),
                                  cl::sub(Plan)};
  cl::opt<std::string> CheckFormat{"format",
                                   cl::desc("How to print the findings"),
                                   cl::value_desc("text|json|sarif|github"),
                                   cl::init("text"),
                                   cl::cat(Ours),
                                   cl::sub(Check)};
  cl::opt<std::string> ShowFormat{"format",
                                  cl::desc("How to print the job"),
                                  cl::value_desc("text|json|html"),
                                  cl::init("text"),
                                  cl::cat(Ours),
                                  cl::sub(Show)};
  cl::opt<std::string> CostFormat{"format",
                                  cl::desc("How to print the result"),
                                  cl::value_desc("text|json"),
                                  cl::init("text"),
                                  cl::cat(Ours),
                                  cl::sub(Estimate),
                                  cl::sub(Plan)};

  cl::opt<bool> Fix{
      "fix",
      cl::desc("Edit the files to fix the findings that have a safe fix"),
      cl::cat(Ours), cl::sub(Check)};
  cl::opt<bool> FixDiff{
      "diff",
      cl::desc("Print the edits of --fix as a patch, and change no file"),
      cl::cat(Ours), cl::sub(Check)};
  cl::opt<std::string> Baseline{
      "baseline",
      cl::desc("Hide the known findings that this baseline file lists"),
      cl::value_desc("FILE"), cl::cat(Ours), cl::sub(Check)};
  cl::opt<bool> WriteBaseline{
      "write-baseline",
      cl::desc("Write the current findings to the baseline file"),
      cl::cat(Ours), cl::sub(Check)};
  cl::opt<std::string> InputName{
      "stdin-filename",
      cl::desc("Check the standard input as if it were this file"),
      cl::value_desc("FILE"), cl::cat(Ours), cl::sub(Check)};
  cl::opt<std::string> FailOn{
      "fail-on",
      cl::desc(
          "Lowest severity that gives exit status 1; the default is warning"),
      cl::value_desc("error|warning|remark|never"),
      cl::init("warning"),
      cl::cat(Ours),
      cl::sub(Check),
      cl::sub(Compare)};
  cl::opt<std::string> FailOnStatus{
      "fail-on-status",
      cl::desc("Give exit status 1 if a job cannot be read or, with partial, "
               "also if one is only partly checked"),
      cl::value_desc("unreadable|partial"), cl::cat(Ours), cl::sub(Check)};
  cl::opt<bool> Verbose{
      "verbose", cl::desc("Say what was not checked in each file, and why"),
      cl::cat(Ours), cl::sub(Check)};
  cl::opt<bool> Quiet{"quiet",
                      cl::desc("Print only the findings and the summary"),
                      cl::cat(Ours), cl::sub(Check)};

  cl::list<std::string> Compared{cl::Positional, cl::desc("[REV] [PATH...]"),
                                 cl::cat(Ours), cl::sub(Compare)};
  cl::opt<std::string> DiffFormat{"format",
                                  cl::desc("How to print the changes"),
                                  cl::value_desc("text|json|markdown"),
                                  cl::init("text"),
                                  cl::cat(Ours),
                                  cl::sub(Compare)};
  cl::opt<bool> Tracked{"tracked",
                        cl::desc("Ignore the files that git does not track"),
                        cl::cat(Ours), cl::sub(Compare)};

  cl::opt<bool> Groups{"groups", cl::desc("List every process group"),
                       cl::cat(Ours), cl::sub(Show)};
  cl::list<std::string> Ranks{
      "rank",
      cl::desc("Show where this rank runs, and its groups (repeatable)"),
      cl::value_desc("N"), cl::cat(Ours), cl::sub(Show)};
  cl::list<std::string> Hosts{
      "host",
      cl::desc("Show the ranks on this host, and their groups (repeatable)"),
      cl::value_desc("NAME"), cl::cat(Ours), cl::sub(Show)};

  cl::opt<std::string> LauncherName{
      "launcher",
      cl::desc(
          "The kind of script to write: slurm (the default), srun, openmpi, "
          "mpich, pbs, torchrun or kubernetes"),
      cl::value_desc("NAME"), cl::cat(Ours), cl::sub(Emit)};
  cl::opt<std::string> Output{
      "o",
      cl::desc("Write the script here, not to standard output"),
      cl::value_desc("FILE"),
      cl::init("-"),
      cl::cat(Ours),
      cl::sub(Emit)};
  cl::opt<bool> Force{
      "force",
      cl::desc("Let -o replace a file that this command did not write"),
      cl::cat(Ours), cl::sub(Emit), cl::sub(Plan)};
  cl::opt<std::string> Verify{"verify",
                              cl::desc("Write nothing, and fail if this script "
                                       "differs from what emit would write"),
                              cl::value_desc("FILE"), cl::cat(Ours),
                              cl::sub(Emit)};
  LaunchFlags Launched{Ours, Emit};

  cl::opt<std::string> Top{
      "top",
      cl::desc("How many layouts to list; the default is 10"),
      cl::value_desc("N"),
      cl::init("10"),
      cl::cat(Ours),
      cl::sub(Plan)};
  cl::opt<std::string> JobFile{
      "o",
      cl::desc(
          "Write the best layout here, as a meshc job file (.toml or .yaml)"),
      cl::value_desc("FILE"), cl::cat(Ours), cl::sub(Plan)};
  cl::opt<bool> Diff{
      "diff", cl::desc("Print a patch that gives the job the best layout"),
      cl::cat(Ours), cl::sub(Plan)};

  cl::list<std::string> SchemaName{cl::Positional, cl::desc("job|project"),
                                   cl::cat(Ours), cl::sub(Schema)};

  cl::list<std::string> RuleName{cl::Positional, cl::desc("[RULE]"),
                                 cl::cat(Ours), cl::sub(Explain)};
  cl::opt<bool> All{"all", cl::desc("Describe every rule"), cl::cat(Ours),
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

/// For an option whose help lists its values, as in `text|json`.
static llvm::Error refuseUnlisted(const cl::opt<std::string> &Flag) {
  SmallVector<StringRef> Names;
  Flag.ValueStr.split(Names, '|');
  if (llvm::is_contained(Names, Flag.getValue()))
    return llvm::Error::success();
  return failure(formatted("--{} takes {}, not '{}'", Flag.ArgStr,
                           listing(Names, "or"), Flag.getValue()));
}

static llvm::Error readFailOn(const Flags &F, Options &Into) {
  Into.FailOn = fromName<Severity>(F.FailOn);
  return refuseUnlisted(F.FailOn);
}

static llvm::Error readCheck(const Flags &F, Options &Into) {
  Into.Paths = F.Paths.empty() ? std::vector<std::string>{"."}
                               : std::vector(F.Paths.begin(), F.Paths.end());
  if (llvm::Error Failure = readFailOn(F, Into))
    return Failure;
  if (F.FailOnStatus.getNumOccurrences() > 0) {
    if (llvm::Error Failure = refuseUnlisted(F.FailOnStatus))
      return Failure;
    Into.FailingStatuses = {FileStatus::Unreadable,
                            *fromName<FileStatus>(F.FailOnStatus)};
  }
  Into.Verbosity = F.Verbose ? Detail::AllFiles
                   : F.Quiet ? Detail::NoFiles
                             : Detail::NamedFiles;
  Into.Fixes = F.Fix;
  Into.PrintsDiff = F.FixDiff;
  Into.WritesBaseline = F.WriteBaseline;
  if (F.Baseline.getNumOccurrences() > 0)
    Into.Baseline = F.Baseline;
  Into.StandardInput = !F.InputName.empty() || llvm::is_contained(F.Paths, "-");
  if (!Into.StandardInput)
    return llvm::Error::success();
  if (F.Fix || F.FixDiff ||
      llvm::any_of(F.Paths, [](StringRef Path) { return Path != "-"; }))
    return failure("the standard input cannot be combined with other paths, "
                   "--fix or --diff");
  Into.Paths = {F.InputName.empty() ? "<stdin>" : F.InputName.getValue()};
  return llvm::Error::success();
}

static llvm::Error readDiff(const Flags &F, Options &Into) {
  if (llvm::Error Failure = readFailOn(F, Into))
    return Failure;
  Into.TakesOnlyTracked = F.Tracked;
  if (!Into.AfterDashes) {
    Into.Paths.assign(F.Compared.begin(), F.Compared.end());
    return llvm::Error::success();
  }
  if (F.Compared.size() > 1)
    return failure("diff takes one revision before --");
  Into.Revision = F.Compared.empty() ? "HEAD" : F.Compared[0];
  Into.Paths = *Into.AfterDashes;
  return llvm::Error::success();
}

static llvm::Error readSchema(const Flags &F, Options &Into) {
  Into.Paths.assign(F.SchemaName.begin(), F.SchemaName.end());
  return Into.Paths.size() == 1 && isOneOf(Into.Paths[0], "job project")
             ? llvm::Error::success()
             : failure("schema takes job or project");
}

static llvm::Error readFormat(const cl::opt<std::string> &Flag, Options &Into) {
  if (llvm::Error Failure = refuseUnlisted(Flag))
    return Failure;
  Into.Format = *fromName<OutputFormat>(Flag.getValue());
  return llvm::Error::success();
}

static llvm::Error readShow(const Flags &F, Options &Into) {
  Into.Shown.Groups = F.Groups;
  Into.Shown.Hosts.assign(F.Hosts.begin(), F.Hosts.end());
  for (const std::string &Rank : F.Ranks)
    if (llvm::Error Failure = parseNumber("rank", Rank, 0, MaxCount)
                                  .moveInto(Into.Shown.Ranks.emplace_back()))
      return Failure;
  return llvm::Error::success();
}

static llvm::Error readEmit(const Flags &F, Options &Into) {
  Into.Output = F.Output;
  Into.Program = Into.AfterDashes.value_or(std::vector<std::string>());
  // The script names the file, and must not depend on how that is spelled.
  Into.Paths.front() = shortPath(absolutePath(Into.Paths.front()));
  std::vector<StringRef> Names;
  for (const Target &Next : allTargets())
    Names.push_back(Next.Name);
  Into.With = findTarget(F.LauncherName);
  if (!Into.With && F.LauncherName.getNumOccurrences() > 0)
    return unknownName("launcher", F.LauncherName, Names,
                       "the launchers are " + listing(Names));
  if (Into.Output.empty())
    return failure("-o needs a file name");
  if (F.Verify.getNumOccurrences() > 0)
    Into.Verified = F.Verify;
  if (Into.Verified && F.Output.getNumOccurrences() > 0)
    return failure("--verify writes nothing, so it takes no -o");
  return F.Launched.read().moveInto(Into.Launched);
}

static llvm::Error readPlan(const Flags &F, Options &Into) {
  constexpr int64_t MaxListed = 1000;
  Into.Output = F.JobFile;
  Into.PrintsDiff = F.Diff;
  if (Into.Paths.empty() && !Into.Job.Model)
    return failure("give a job's script or config, or a model with --model");
  if (F.JobFile.getNumOccurrences() > 0 && Into.Output.empty())
    return failure("-o needs a file name");
  if (F.Diff && (Into.Paths.empty() || Into.Format == OutputFormat::Json ||
                 Into.Output == "-"))
    return failure("--diff needs a file to patch, and cannot be combined with "
                   "--format json or -o -");
  if (llvm::Error Failure = F.Layout.read().moveInto(Into.Planned))
    return Failure;
  return parseNumber("top", F.Top, 1, MaxListed).moveInto(Into.Planned.Top);
}

namespace {
struct Command {
  cl::SubCommand Flags::*Parser;
  /// Null if the command has no options of its own.
  llvm::Error (*Read)(const Flags &, Options &);
  CommandFunction *Run;
  StringLiteral Example;
};
} // namespace

static constexpr Command Commands[] = {
    {&Flags::Check, readCheck, runCheck,
     "meshc check train.sbatch configs/ --gpu H100"},
    {&Flags::Compare, readDiff, runDiff, "meshc diff main --format markdown"},
    {&Flags::Show, readShow, runShow,
     "meshc show train.sbatch --format html > mesh.html"},
    {&Flags::Emit, readEmit, runEmit,
     "meshc emit job.toml --launcher slurm -o launch.sh"},
    {&Flags::Estimate, readPlan, runEstimate,
     "meshc estimate train.sbatch --gpu H100"},
    {&Flags::Plan, readPlan, runPlan,
     "meshc plan train.sbatch --gpu H100 --diff"},
    {&Flags::Init, nullptr, runInit, "meshc init --gpus-per-node 8 --gpu H100"},
    {&Flags::Schema, readSchema, runSchema,
     "meshc schema job > job.schema.json"},
    {&Flags::Explain, readExplain, runExplain,
     "meshc explain tp-crosses-nodes"},
};

/// LLVM's parser would take `--host` for `-h` with more letters after it, and
/// print the help with a status of 0.
static std::optional<StringRef>
findUnknownOption(const cl::SubCommand &Chosen,
                  ArrayRef<const char *> Arguments) {
  for (size_t I = 1; I < Arguments.size(); ++I) {
    StringRef Word = Arguments[I];
    if (Word == "--")
      break;
    if (!Word.starts_with("-") || Word == "-")
      continue;
    const cl::Option *Known =
        Chosen.OptionsMap.lookup(Word.split('=').first.ltrim('-'));
    if (!Known)
      return Word;
    if (Known->getValueExpectedFlag() == cl::ValueRequired &&
        !Word.contains('='))
      ++I;
  }
  return std::nullopt;
}

/// Says what may have been meant by \p Word, which is no option of \p Chosen.
static llvm::Error unknownOption(const Flags &F, const cl::SubCommand &Chosen,
                                 StringRef Word) {
  StringRef Option = Word.split('=').first, Name = Option.ltrim('-');
  std::vector<StringRef> Owners, Names;
  for (const Command &Next : Commands)
    if ((F.*Next.Parser).OptionsMap.count(Name))
      Owners.push_back((F.*Next.Parser).getName());
  for (const auto &[Known, Flag] : Chosen.OptionsMap)
    if (Flag->getOptionHiddenFlag() == cl::NotHidden)
      Names.push_back(Known);
  llvm::sort(Names);
  std::optional<StringRef> Near = nearMiss(Name, Names);
  return failure(
      formatted("{} has no option '{}'; {}", Chosen.getName(), Option,
                !Owners.empty() ? "it is for " + listing(Owners)
                : Near          ? formatted("did you mean '--{}'?", *Near)
                       : formatted("see `meshc {} --help`", Chosen.getName())));
}

Expected<Options> meshc::parseOptions(ArrayRef<const char *> Arguments,
                                      SourceManager &Sources) {
  static Flags F;
  StringRef First = Arguments.size() > 1 ? Arguments[1] : "";
  const Command *Chosen = nullptr;
  std::vector<StringRef> Names;
  cl::HideUnrelatedOptions(F.Ours);
  for (const Command &Next : Commands) {
    cl::HideUnrelatedOptions(F.Ours, F.*Next.Parser);
    Names.push_back((F.*Next.Parser).getName());
    Chosen = Names.back() == First ? &Next : Chosen;
  }
  if (!First.empty() && !First.starts_with("-") && !Chosen)
    return unknownName("command", First, Names,
                       "the commands are " + listing(Names));

  Options Result;
  const auto *Dashes = llvm::find(Arguments, StringRef("--"));
  if (isOneOf(First, "diff emit") && Dashes != Arguments.end()) {
    Result.AfterDashes.emplace(Dashes + 1, Arguments.end());
    Arguments = Arguments.take_front(Dashes - Arguments.begin());
  }

  static std::string Example =
      formatted("\nEXAMPLE: {}\n", (Chosen ? Chosen : Commands)->Example);
  static cl::extrahelp MoreHelp(Example);
  if (cl::Option *List = cl::getRegisteredOptions().lookup("help-list"))
    List->removeArgument();
  cl::getRegisteredOptions()["help"]->setDescription("Print this help");
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "meshc " MESHC_VERSION "\n"; });
  if (Chosen)
    if (std::optional<StringRef> Word =
            findUnknownOption(F.*Chosen->Parser, Arguments))
      return unknownOption(F, F.*Chosen->Parser, *Word);
  if (Chosen || isOneOf(First.ltrim('-'), "h help version"))
    if (llvm::Error Failure =
            parseCommandLine(Arguments, "checks distributed training jobs and "
                                        "writes their launch scripts\n"))
      return Failure;

  if (!Chosen)
    return failure(formatted("start with a command: {} (see --help)",
                             listing(Names, "or")));
  Result.Paths = F.Show ? F.ShownFile : F.Emit ? F.EmittedFile : F.SizedFile;
  if (Result.Paths.size() > 1 || ((F.Show || F.Emit) && Result.Paths.empty()))
    return failure(formatted("{} takes one file", First));
  Result.Run = Chosen->Run;
  Result.Forces = F.Force;
  if (llvm::Error Failure = readFormat(F.Check     ? F.CheckFormat
                                       : F.Compare ? F.DiffFormat
                                       : F.Show    ? F.ShowFormat
                                                   : F.CostFormat,
                                       Result))
    return Failure;
  if (llvm::Error Failure = F.Job.read(Sources).moveInto(Result.Job))
    return Failure;
  if (Chosen->Read)
    if (llvm::Error Failure = Chosen->Read(F, Result))
      return Failure;
  return Result;
}
