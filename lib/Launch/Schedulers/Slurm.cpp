//===- Slurm.cpp - #SBATCH lines and srun ---------------------------------===//

#include "Launch/Launcher.h"

#include "Analysis/Cost/Gpus.h"
#include "Launch/Cpus.h"
#include "Launch/Exports.h"
#include "Launch/Hosts.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;
using shell::Uncertainty;

// Slurm 26.11's src/common/slurm_opt.c, and Pyxis 0.24's args.c
static constexpr OptionSyntax SlurmSyntax{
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
        "use-min-nodes verbose version wait-for-children whole",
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

/// The count that ends "8", "a100:8" or "gpu:a100:8".
static Count gpuCount(const Word &Request) {
  return countOf(Request.map([](StringRef Chars) {
    StringRef Last = Chars.substr(Chars.rfind(':') + 1);
    return !Last.empty() && llvm::isAlpha(Last.front()) ? "1" : Last.str();
  }));
}

static Word gpuResource(const LauncherOptions &Options) {
  Word Gres = Options.word("gres");
  if (!Gres.known())
    return Gres;
  for (StringRef Resource : llvm::split(*Gres, ','))
    if (Resource.starts_with("gpu"))
      return {Resource.str(), Gres.From};
  return {};
}

static Count gpusPerTask(const LauncherOptions &Options) {
  Word Request = Options.word("gpus-per-task");
  return gpuCount(Request.unset() ? resourcePerTask(Options, "gres/gpu")
                                  : Request);
}

static Count gpusOnEach(const LauncherOptions &Options, const Count &Nodes) {
  Count Gpus = gpuCount(Options.word("gpus-per-node"));
  if (Gpus.unset())
    Gpus = gpuCount(gpuResource(Options));
  if (Count Total = gpuCount(Options.word("gpus")); Total.known())
    Gpus.infer(quotientOf(Total, Nodes, "GPUs / nodes"));
  if (Count Each = gpusPerTask(Options); Each.known())
    Gpus.infer(productOf({Each, Options.count("ntasks-per-node")},
                         "GPUs per task x tasks per node"));
  return Gpus;
}

static void readDirective(const Text &Line, LauncherOptions &Into,
                          Diagnostics &Found) {
  StringRef Code =
      Line.str().drop_front(StringRef("#SBATCH").size()).split('#').first;
  std::vector<Text> Pieces = shell::split(Line.slice(Code), " \t\"'");
  ArrayRef<Text> Words = Pieces;
  LauncherOptions Options(Words, SlurmSyntax);
  Options.reportMisspelt("sbatch", SizingOptions, Found);
  for (const LauncherOptions::Option &Next : Options.all()) {
    Into.add(Next);
    if (Next.Value.str() == "=")
      Found.push_back({Rule::BrokenCommand, Severity::Error,
                       Next.Value.location(),
                       "sbatch takes no blank before '='"});
    if (Next.Value.str().contains('$'))
      Found.push_back(
          {Rule::BrokenCommand,
           Severity::Warning,
           Next.Value.location(),
           "sbatch does not expand variables in a directive",
           {},
           formatted("give --{} on sbatch's command line", Next.Name)});
  }
}

/// Returns whether \p Script has any directive.
static bool readDirectives(const Text &Script, LauncherOptions &Header,
                           Diagnostics &Found) {
  Location FirstCommand;
  bool HasIgnored = false, IsRequested = false;
  for (StringRef Line : llvm::split(Script.str(), '\n')) {
    StringRef Code = Line.trim();
    // A script may write another, whose directives are not its own.
    if (!Code.starts_with("#") && Code.contains("<<"))
      break;
    if (!FirstCommand && !Code.empty() && !Code.starts_with("#"))
      FirstCommand = Script.slice(Code).location();
    if (!Code.starts_with("#SBATCH ") && !Code.starts_with("#SBATCH\t"))
      continue;
    IsRequested = true;
    if (!FirstCommand && Line.starts_with("#")) {
      readDirective(Script.slice(Code), Header, Found);
      continue;
    }
    if (FirstCommand && std::exchange(HasIgnored, true))
      continue;
    Diagnostic &D = Found.emplace_back(Diagnostic{
        Rule::BrokenCommand, Severity::Warning, Script.slice(Code).location(),
        FirstCommand ? "sbatch ignores every directive after the first command"
                     : "sbatch ignores an indented directive"});
    if (FirstCommand)
      D.Notes.push_back({FirstCommand, "this is the first command"});
  }

  return IsRequested;
}

static Count tasksPerNode(const Allocation &Job) {
  Count PerNode = Job.StatedTasksPerNode;
  if (!Job.Tasks.unset())
    PerNode.infer(quotientOf(Job.Tasks, Job.Tasks.is(1) ? Job.Tasks : Job.Nodes,
                             "tasks / nodes"));
  if (Count PerGpu = Job.Options.count("ntasks-per-gpu"); !PerGpu.unset())
    PerNode.infer(productOf({PerGpu, Job.GpusPerNode}, "tasks per GPU x GPUs"));
  return PerNode.orDefault(1);
}

static Count cpusPerNode(const Allocation &Job) {
  const LauncherOptions &Header = Job.Options;
  // With a value, --exclusive only says whom the job shares its nodes with.
  if (!Job.By || Header.word("exclusive").is("") || Header.find("mincpus"))
    return {};
  if (Count PerGpu = Header.count("cpus-per-gpu"); !PerGpu.unset())
    return productOf({PerGpu, Job.GpusPerNode}, "CPUs per GPU x GPUs");
  Count Each = cpusPerTask(Header), Tasks = Job.TasksPerNode;
  return Each.unset() && Tasks.known()
             ? Count::fixed(*Tasks)
             : productOf({Each, Tasks}, "CPUs per task x tasks per node");
}

static Word gpuKind(const LauncherOptions &Header) {
  Word Kind;
  for (const Word &Request :
       {gpuResource(Header), Header.word("gpus-per-node"), Header.word("gpus")})
    for (StringRef Piece :
         llvm::split(Request.known() ? StringRef(*Request) : "", ':'))
      if (Piece != "gpu" && !Piece.empty() && llvm::isAlpha(Piece.front()) &&
          Kind.unset())
        Kind = {Piece.str(), Request.From};
  // A site's features may name the GPU or its size, unless they offer a choice.
  Word Features = Header.word("constraint");
  if (!Features.known() || StringRef(*Features).contains('|'))
    return Kind;
  std::optional<Gpu> Alone = findGpu(Kind.Contents.value_or(""));
  std::string Both = Alone ? *Kind + "," + *Features : *Features;
  std::optional<Gpu> Narrowed = findGpu(Both);
  return Narrowed && (!Alone || Alone->MemoryGiB != Narrowed->MemoryGiB)
             ? Word{Both, Features.From}
             : Kind;
}

static Submission readBatchScript(const Text &Script, const Cluster &Given,
                                  const LauncherOptions &CommandLine) {
  Submission Read{Script};
  Allocation &Job = Read.Resources;
  LauncherOptions &Header = Job.Options;
  if (readDirectives(Script, Header, Read.Found))
    Job.By = &Sbatch;
  for (const LauncherOptions::Option &Later : CommandLine.all())
    Header.add(Later);

  Job.Tasks = Header.count("ntasks");
  Job.StatedTasksPerNode = Header.count("ntasks-per-node");
  Job.Nodes = Given.Nodes.known() ? Given.Nodes : Header.count("nodes");
  if (Job.Tasks.known() && Job.StatedTasksPerNode.known())
    Job.Nodes.infer(quotientOf(Job.Tasks, Job.StatedTasksPerNode,
                               "tasks / tasks per node"));
  if (Job.Nodes.unset())
    Job.Nodes.From.Reason =
        "the number of nodes is left to sbatch's command line (--nodes)";
  Job.RequestedGpus = gpusOnEach(Header, Job.Nodes);
  Job.GpusPerNode =
      Given.GpusPerNode.known() ? Given.GpusPerNode : Job.RequestedGpus;
  Job.GpuKind = gpuKind(Header);
  Job.TasksPerNode = tasksPerNode(Job);
  Job.CpusPerNode = cpusPerNode(Job);
  return Read;
}

static void exportTasks(Evaluator &Shell, const Count &Tasks,
                        const Count &PerNode) {
  exportCount(Shell, "SLURM_NTASKS SLURM_NPROCS", Tasks);
  exportCount(Shell, "SLURM_NTASKS_PER_NODE", PerNode);
}

static void enterBatchShell(const Allocation &Job, Evaluator &Shell) {
  exportRunTimeValue(Shell, "SLURM_JOB_ID SLURM_JOBID SLURM_JOB_NAME");
  exportRunTimeValue(Shell, "SLURM_JOB_NODELIST SLURM_NODELIST",
                     tags::HostList);
  exportRunTimeValue(Shell, "SLURMD_NODENAME HOSTNAME", tags::SomeHost);
  Shell.state().set("SLURM_SUBMIT_DIR", {{Shell.state().Folder}, true});
  exportCount(Shell, "SLURM_NNODES SLURM_JOB_NUM_NODES", Job.Nodes);
  exportCount(Shell, "SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE", Job.GpusPerNode);
  exportCount(Shell, "SLURM_CPUS_PER_TASK", cpusPerTask(Job.Options));

  Count Tasks = Job.Tasks, PerNode = Job.StatedTasksPerNode;
  if (!PerNode.unset())
    Tasks.infer(productOf({Job.Nodes, PerNode}, "nodes x tasks per node"));
  exportTasks(Shell, Tasks, PerNode);
  if (Tasks.unset())
    exportRunTimeValue(Shell, "SLURM_NTASKS", tags::NoTasks);
  const Uncertainty *InBatchShell =
      Shell.uncertainty({Uncertainty::Certain, "", tags::BatchRank});
  for (StringRef Name : words("SLURM_NODEID SLURM_PROCID SLURM_LOCALID"))
    Shell.state().set(Name, {{Text("0", {}, InBatchShell)}, true});
}

/// Slurm spreads a step over the nodes that it may use, one task to each unless
/// it is told otherwise.
static void countTasks(Step &S) {
  Count Asked = S.Nodes;
  if (S.Tasks.unset()) {
    // If sbatch's command line gives the nodes, it may give the tasks too.
    if (S.Nodes.known())
      S.TasksPerNode = S.TasksPerNode.orDefault(1);
    S.Tasks.infer(
        productOf({S.Nodes, S.TasksPerNode}, "nodes x tasks per node"));
  } else if (S.Tasks.known() && S.TasksPerNode.known()) {
    S.Nodes =
        Count::derived(int64_t(llvm::divideCeil(*S.Tasks, *S.TasksPerNode)),
                       "tasks / tasks per node", {S.Tasks, S.TasksPerNode});
    if (*S.Tasks < *S.TasksPerNode)
      S.TasksPerNode = S.Tasks;
  } else if (S.Tasks.is(1) ||
             (S.Tasks.known() && S.Nodes.exceeds(*S.Tasks - 1))) {
    S.Nodes = S.Tasks;
    S.TasksPerNode = Count::fixed(1);
  } else if (S.TasksPerNode.unset()) {
    S.TasksPerNode.infer(quotientOf(S.Tasks, S.Nodes, "tasks / nodes"));
    S.MayBeUneven = Flag::fixed(S.Nodes.exceeds(1));
  }
  if (Asked.known() && S.Nodes.is(*Asked))
    S.Nodes = Asked;
}

/// A host file lays the tasks out, whatever else is asked for.
static void followHostFile(Step &S, const Value<HostList> &Names) {
  Hosts Listed = countHosts(Names);
  S.RoundRobin = S.MayBeUneven = {};
  S.Nodes = Listed.Nodes;
  S.TasksPerNode = Listed.Slots.unset() ? Count{1, Names.From} : Listed.Slots;
  if (Names.known())
    S.Hosts = Names;
}

/// srun takes defaults from variables, which a script may set anew.
static LauncherOptions presetOptions(const shell::State &Shell) {
  LauncherOptions Preset;
  for (auto [Name, Option] : {std::pair{"SLURM_NTASKS", "ntasks"},
                              {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"},
                              {"SLURM_DISTRIBUTION", "distribution"}})
    if (const shell::Variable *V = Shell.findExported(Name); V && V->Loc)
      Preset.add({Option, V->Loc, V->scalar()});
  return Preset;
}

static Step readSrun(LauncherCall &Call) {
  auto &[Own, _, Job, Shell, Found] = Call;
  const LauncherOptions &Header = Job.Options;
  LauncherOptions All = Own;
  All.inherit(presetOptions(Shell.state()));
  All.inherit(Header);
  Step S{.Launcher = Word::fixed("srun"), .Nodes = Own.count("nodes")};
  // A total for the whole job says nothing about a step on some of its nodes.
  S.Tasks = (S.Nodes.unset() && !Own.find("ntasks-per-node") ? All : Own)
                .count("ntasks");
  S.TasksPerNode = (Own.find("ntasks") ? Own : All).count("ntasks-per-node");
  if (S.Nodes.unset())
    S.Nodes = Own.find("nodelist")
                  ? Count::unknown("srun is given its own list of nodes")
                  : Job.Nodes;
  countTasks(S);
  S.GpusPerTask = gpusPerTask(All);
  if (S.GpusPerTask.known())
    S.MayBeUneven = Flag::fixed(false);
  S.GpusPerNode = gpusOnEach(Own, S.Nodes);
  S.InContainer =
      Flag::fixed(All.find("container-image") || All.find("container-name"));

  S.RoundRobin = All.word("distribution").map([&](StringRef Name) {
    return Name.starts_with("cyclic") ||
           (Name.starts_with("plane=") &&
            Name != formatted("plane={}", S.TasksPerNode));
  });

  if (const shell::Variable *File =
          Shell.state().findExported("SLURM_HOSTFILE");
      File && !File->Items.empty()) {
    followHostFile(S, readHostFile(File->scalar(), Shell));
    if (!S.Hosts.known())
      Job.assumeFilledBy(S);
  }

  S.Cpus = cpusUnderSrun(Own, Header, S);
  S.Cpus.infer(Job.CpusPerNode);
  // srun starts no more tasks than there are CPUs, so the site gives those.
  if (S.Cpus.From.Kind == Origin::Default && S.TasksPerNode.exceeds(*S.Cpus))
    S.Cpus = Count::fixed(*S.TasksPerNode);

  if (Header.word("export").is("NONE") && !Own.find("export") &&
      !Shell.state().find("SLURM_EXPORT_ENV"))
    Found.push_back({Rule::RequiredEnv,
                     Severity::Warning,
                     Header.word("export").From.Loc,
                     "srun inherits --export=NONE, so its tasks get none of "
                     "the script's variables",
                     {},
                     "give srun --export=ALL"});
  const LauncherOptions::Option *Cpus = Header.find("cpus-per-task");
  if (Cpus && !Own.find("cpus-per-task") &&
      (Own.find("exact") || Own.word("cpu-bind").is("cores")) &&
      !Shell.state().find("SRUN_CPUS_PER_TASK"))
    Found.push_back({Rule::BrokenCommand,
                     Severity::Remark,
                     Cpus->Loc,
                     "Slurm 22.05 to 23.02 do not pass --cpus-per-task on, so "
                     "srun binds each task to one CPU",
                     {},
                     "repeat it on srun"});
  const LauncherOptions::Option *Exports = Own.find("export");
  for (const Text &Setting :
       shell::split(Exports ? Exports->Value : Text(), ","))
    Shell.state().exportPair(Setting);

  exportCount(Shell, "SLURM_NNODES SLURM_STEP_NUM_NODES", S.Nodes);
  exportTasks(Shell, S.Tasks, S.TasksPerNode);
  exportRunTimeValue(Shell, "SLURM_NODEID", tags::NodeIndex);
  exportRunTimeValue(Shell, "SLURM_PROCID", tags::Rank);
  exportRunTimeValue(Shell, "SLURM_LAUNCH_NODE_IPADDR", tags::SomeHost);
  exportRunTimeValue(Shell, "SLURM_LOCALID", tags::LocalRank);
  exportRunTimeValue(Shell, "SLURMD_NODENAME", tags::OwnHost);
  return S;
}

const Scheduler meshc::Sbatch{"sbatch", SlurmSyntax, readBatchScript,
                              enterBatchShell};

const Launcher launchers::Srun{.Name = "srun",
                               .Programs = "srun",
                               .Syntax = SlurmSyntax,
                               .ReadStep = readSrun};
