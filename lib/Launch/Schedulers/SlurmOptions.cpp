//===- SlurmOptions.cpp - The options of sbatch and srun ------------------===//

#include "Launch/Schedulers/SlurmOptions.h"

#include "Launch/Schedulers/Directives.h"

#include "llvm/Support/Path.h"

using namespace meshc;
using shell::Text;

// Slurm 26.11's src/common/slurm_opt.c, and Pyxis 0.24's args.c
constexpr OptionSyntax meshc::SlurmSyntax{
    .Switches =
        "async bcast compress consolidate-segments container-entrypoint "
        "container-entrypoint-log container-mount-home container-readonly "
        "container-remap-root container-writable contiguous debugger-test "
        "disable-status exact exclusive external external-launcher "
        "get-user-env help hold ignore-pbs immediate interactive "
        "kill-on-bad-exit label multi-prog nice no-allocate "
        "no-container-entrypoint no-container-mount-home "
        "no-container-remap-root no-kill no-requeue oom-kill-step "
        "overcommit overlap oversubscribe parsable preserve-env propagate "
        "pty quiet quit-on-interrupt reboot requeue resv-ports send-libs "
        "spread-job spread-segments stepmgr test-only unbuffered usage "
        "use-min-nodes verbose version wait-for-children whole x11",
    .TakeOne =
        "accel-bind account acctg-freq array batch bb bbf bcast-exclude "
        "begin chdir cluster cluster-constraint clusters comment constraint "
        "container container-env container-id container-image "
        "container-mounts container-name container-save container-type "
        "container-unshare container-workdir context core-spec "
        "cores-per-socket cpu-bind cpu-freq cpus-per-gpu cpus-per-task "
        "deadline delay-boot dependency distribution epilog error exclude "
        "export export-file extra extra-node-info gid gpu-bind gpu-freq "
        "gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags "
        "het-group hint ignore-signals input job-name jobid "
        "kill-on-invalid-dep licenses mail-type mail-user mcs-label mem "
        "mem-bind mem-per-cpu mem-per-gpu mem-update mincpus mpi "
        "msg-timeout network nodefile nodelist nodes ntasks ntasks-per-core "
        "ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres "
        "open-mode output pack-group partition power prefer priority "
        "profile prolog qos relative reservation resources runtime segment "
        "signal slurmd-debug sockets-per-node switches task-epilog "
        "task-prolog thread-spec threads threads-per-core time time-min tmp "
        "treewidth tres-bind tres-per-task uid wait wait-all-nodes wckey "
        "wrap",
    .Aliases =
        "A:account a:array b:begin B:extra-node-info C:constraint "
        "c:cpus-per-task D:chdir d:dependency e:error E:preserve-env "
        "F:nodefile G:gpus h:help H:hold I:immediate i:input J:job-name "
        "K:kill-on-bad-exit k:no-kill l:label L:licenses M:clusters "
        "m:distribution N:nodes n:ntasks o:output O:overcommit p:partition "
        "q:qos Q:quiet r:relative S:core-spec s:oversubscribe T:threads "
        "t:time tasks-per-node:ntasks-per-node u:unbuffered v:verbose "
        "V:version w:nodelist W:wait X:disable-status x:exclude "
        "Z:no-allocate",
    .JoinsShort = true,
    .RunsAnyProgram = true};

/// The options that size a job, and others that are spelled much like them.
/// Plugins add options, so only a near miss of these is reported.
static constexpr StringLiteral SizingOptions =
    "nodes nodelist nodefile ntasks ntasks-per-node ntasks-per-core "
    "ntasks-per-gpu ntasks-per-socket cpus-per-task cpus-per-gpu gpus "
    "gpus-per-node gpus-per-task gpus-per-socket tres-per-task gres "
    "gres-flags partition exclusive";

// Slurm's src/common/slurm_opt.c
void meshc::reportRefusedOptions(StringRef Program,
                                 const LauncherOptions &Options,
                                 Diagnostics &Found) {
  Options.reportMisspelt(Program, SlurmSyntax, SizingOptions, Found);
  for (const LauncherOptions::Option &Next : Options.all()) {
    StringRef Spelled = Next.Words.front().str().split('=').first;
    if (!Next.Loc)
      continue;
    if (isOneOf(Next.Name, SizingOptions) && Spelled.starts_with("--") &&
        Spelled.contains('_'))
      Found.push_back({Rule::BrokenCommand,
                       Severity::Error,
                       Next.Loc,
                       formatted("{} has no option {}", Program, Spelled),
                       {},
                       formatted("did you mean --{}?", Next.Name)});
    if (Options.find("ntasks-per-gpu") &&
        isOneOf(Next.Name, "ntasks-per-node gpus-per-task gpus-per-socket"))
      Found.push_back({Rule::BrokenCommand, Severity::Error, Next.Loc,
                       formatted("{} refuses --{} beside --ntasks-per-gpu",
                                 Program, Next.Name)});
  }
}

/// What follows the #SBATCH that starts \p Line, without a comment.
static Text directiveIn(const Text &Line) {
  return Line.slice(
      Line.str().drop_front(StringRef("#SBATCH").size()).split('#').first);
}

static LauncherOptions optionsOfDirective(const Text &Line) {
  std::vector<Text> Pieces = shell::split(directiveIn(Line), " \t\"'");
  ArrayRef<Text> Words = Pieces;
  return {Words, SlurmSyntax};
}

static bool startsComponent(const Text &Line) {
  return isOneOf(directiveIn(Line).str().trim().lower(), "hetjob packjob");
}

/// Whether the option \p Name decides how many nodes, tasks or GPUs a job has.
static bool sizesJob(StringRef Name) {
  return Name == "nodes" || Name == "gres" || Name.starts_with("ntasks") ||
         Name.starts_with("gpus");
}

/// Gives one finding for \p Lines, which sbatch ignores for the same reason.
/// The site's defaults may well do for an option that does not size the job.
static void reportIgnored(ArrayRef<Text> Lines, StringRef Message,
                          std::vector<Note> Notes, Diagnostics &Found) {
  if (Lines.empty())
    return;
  const Text *Sizing = llvm::find_if(Lines, [](const Text &Line) {
    LauncherOptions Options = optionsOfDirective(Line);
    return llvm::any_of(Options.all(), [](const LauncherOptions::Option &Next) {
      return sizesJob(Next.Name);
    });
  });
  bool Sizes = Sizing != Lines.end();
  Found.push_back({Rule::BrokenCommand,
                   Sizes ? Severity::Warning : Severity::Remark,
                   (Sizes ? *Sizing : Lines.front()).location(), Message.str(),
                   std::move(Notes)});
}

/// Whether \p Script says, by its path or its text, that another program fills
/// it in before it is submitted.
static bool isFilledInFirst(const Text &Script) {
  if (Script.str().contains("envsubst"))
    return true;
  const SourceFile *File = Script.wholeFile();
  // Folders further up say nothing of this file.
  StringRef Path = File ? File->path() : "";
  for (int Depth = 0; Depth < 3; ++Depth) {
    StringRef Name = llvm::sys::path::filename(Path);
    if (Name.contains_insensitive("template") || Name.contains(".tmpl") ||
        Name.contains(".tpl"))
      return true;
    Path = llvm::sys::path::parent_path(Path);
  }
  return false;
}

/// Gives one finding for all the directives that hold a variable.
static void reportVariables(const Text &Script,
                            ArrayRef<LauncherOptions> Components,
                            Diagnostics &Found) {
  std::vector<const LauncherOptions::Option *> Holding;
  bool HasField = false;
  for (const LauncherOptions &Header : Components)
    for (const LauncherOptions::Option &Next : Header.all()) {
      StringRef Value = Next.Value.str();
      HasField |= Value.consume_front("{") && Value.consume_back("}") &&
                  isVariableName(Value.trim("{} "));
      // `{$NAME}` is a template's syntax, and no shell's.
      if (Next.Value.str().contains('$') && !Next.Value.str().contains("{$"))
        Holding.push_back(&Next);
    }
  if (Holding.empty() || HasField || isFilledInFirst(Script))
    return;
  // A size, or a name such as $YOUR_LOGS, that the script does not even set is
  // most likely a blank that the user is meant to fill in.
  bool HasBlank = llvm::any_of(Holding, [&](const auto *Next) {
    StringRef Name =
        leadingName(Next->Value.str().split('$').second.ltrim('{'));
    return (sizesJob(Next->Name) || mentions(Name, "YOUR MY")) &&
           !Name.empty() && !Script.str().contains(Name.str() + "=");
  });
  bool OnlyLabels = llvm::all_of(Holding, [](const auto *Next) {
    return isOneOf(Next->Name, "job-name comment");
  });
  Diagnostic &D = Found.emplace_back(Diagnostic{
      Rule::BrokenCommand,
      HasBlank || OnlyLabels ? Severity::Remark : Severity::Warning,
      Holding[0]->Value.location(),
      "sbatch does not expand variables in a directive",
      {},
      formatted("give --{} on sbatch's command line", Holding[0]->Name)});
  for (const LauncherOptions::Option *Next : llvm::drop_begin(Holding))
    D.Notes.push_back(
        {Next->Value.location(), "this variable is not expanded either"});
}

// Slurm's src/sbatch/opt.c
std::vector<LauncherOptions> meshc::readDirectives(const Text &Script,
                                                   Diagnostics &Found) {
  std::vector<LauncherOptions> Components;
  std::vector<Text> Late, Indented;
  Location FirstCommand;
  forEachHeaderLine(Script, [&](StringRef Line, Location Command) {
    StringRef Code = Line.trim();
    FirstCommand = Command;
    if (StringRef Rest = Code;
        !Rest.consume_front("#SBATCH") || Rest.find_first_of(" \t-") != 0)
      return;
    if (Components.empty())
      Components.emplace_back();
    Text Directive = Script.slice(Code);
    if (FirstCommand || !Line.starts_with("#")) {
      (FirstCommand ? Late : Indented).push_back(Directive);
    } else if (startsComponent(Directive)) {
      Components.emplace_back();
    } else {
      LauncherOptions Options = optionsOfDirective(Directive);
      for (const LauncherOptions::Option &Next : Options.all())
        Components.back().add(Next);
    }
  });

  for (const LauncherOptions &Header : Components) {
    reportRefusedOptions("sbatch", Header, Found);
    for (const LauncherOptions::Option &Next : Header.all())
      if (Next.Value.str() == "=")
        Found.push_back({Rule::BrokenCommand, Severity::Error,
                         Next.Value.location(),
                         "sbatch takes no blank before '='"});
  }
  reportVariables(Script, Components, Found);
  reportIgnored(Indented, "sbatch ignores an indented directive", {}, Found);
  reportIgnored(Late, "sbatch ignores every directive after the first command",
                {{FirstCommand, "this is the first command"}}, Found);
  return Components;
}
