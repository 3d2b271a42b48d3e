//===- Mpi.cpp - The launchers of Open MPI, MPICH and Cray PALS -----------===//

#include "Launch/Cpus.h"
#include "Launch/Exports.h"
#include "Launch/Hosts.h"
#include "Launch/Launcher.h"
#include "Support/Arithmetic.h"
#include "llvm/ADT/StringSet.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;
using Option = LauncherOptions::Option;

// Open MPI 4.1's and 5's schizo_ompi.c, MPICH 5's mpiexec/options.c, and
// ALCF's guides to PALS
static constexpr OptionSyntax MpiSyntax{
    .Switches =
        "allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot "
        "continuous debug debug-daemons debug-daemons-file debug-devel "
        "disable-auto-cleanup disable-hostname-propagation disable-recovery "
        "disable-x display-allocation display-comm display-comm-finalize "
        "display-devel-allocation display-devel-map display-diffable-map "
        "display-map display-topo do-not-launch do-not-resolve "
        "enable-auto-cleanup enable-hostname-propagation enable-recovery "
        "enable-x envall envnone fwd-environment fwd-mpirun-port genvall "
        "genvnone get-stack-traces hetero-nodes hybrid-hosts "
        "index-argv-by-rank info l leave-session-attached "
        "merge-stderr-to-stdout no-aggregate-help no-app-prefix nolocal "
        "nooversubscribe noprefix novm output-proctable oversubscribe p "
        "parsable parseable pernode pmi-port preload-binary prepend-rank "
        "print-all-exitcodes profile q quiet report-bindings "
        "report-child-jobs-separately report-state-on-timeout s "
        "set-cwd-to-session-dir show-progress skip-launch-node soft "
        "stop-in-app stop-in-init stop-on-exec tag-output timestamp-output "
        "tv uniform-nodes use-hwthread-cpus use-regexp V v verbose version "
        "xml abort-on-failure disable-rdzv-get exclusive label line-buffer "
        "no-abort-on-failure no-transfer no-vni single-node-vni transfer",
    .TakeTwo =
        "append-env env genv gmca gomca mca omca pmixmca prepend-env prtemca",
    .Aliases = "n:np c:np H:host hosts:host f:hostfile machinefile:hostfile "
               "d:depth N:npernode ppn:npernode perhost:npernode",
    .RunsAnyProgram = true};

/// \p Given, after the options that Open MPI's older ones stand for.
static LauncherOptions withOldSpellings(LauncherOptions Given) {
  // A value of the old option goes between the two halves.
  static constexpr struct {
    StringLiteral Old, New, Before, After = "";
  } Spellings[] = {{"pernode", "npernode", "1"},
                   {"npersocket", "map-by", "ppr:", ":socket"},
                   {"ppr", "map-by", "ppr:"},
                   {"bynode", "map-by", "node"},
                   {"byslot", "map-by", "slot"},
                   {"bycore", "map-by", "core"},
                   {"cpus-per-proc", "map-by", "slot:pe="},
                   {"cpus-per-rank", "map-by", "slot:pe="},
                   {"rankfile", "map-by", "rankfile:file="},
                   {"rf", "map-by", "rankfile:file="},
                   {"bind-to-core", "bind-to", "core"},
                   {"bind-to-socket", "bind-to", "socket"},
                   {"default-hostfile", "hostfile", ""}};
  LauncherOptions Meant;
  for (const auto &Row : llvm::reverse(Spellings))
    if (const Option *Old = Given.find(Row.Old))
      Meant.add({Row.New.str(), Old->Loc,
                 shell::join({Text(Row.Before, Old->Loc), Old->Value,
                              Text(Row.After, Old->Loc)},
                             "")});
  Given.inherit(Meant);
  return Given;
}

/// Whether ranks without the variable \p Name fail, or cannot reach the others.
/// The rest tune NCCL, or make it say more.
static bool isVital(StringRef Name) {
  return !Name.starts_with("NCCL_") ||
         isOneOf(Name,
                 "NCCL_SOCKET_IFNAME NCCL_SOCKET_FAMILY NCCL_IB_HCA "
                 "NCCL_IB_DISABLE NCCL_IB_GID_INDEX NCCL_NET NCCL_NET_PLUGIN");
}

/// Open MPI gives a rank on another host only the variables named with -x.
static void forwardVariables(const LauncherOptions &Options, bool KeepsOthers,
                             Evaluator &Shell, Diagnostics &Found) {
  shell::State &Now = Shell.state();
  // A parameter or a file of them may name variables too.
  KeepsOthers |= Now.findExported("OMPI_MCA_mca_base_env_list") != nullptr;
  llvm::StringSet<> Named;
  for (const Option &Next : Options.all()) {
    KeepsOthers |= isOneOf(Next.Name, "tune am amca fwd-environment") ||
                   Next.Value.str().starts_with("mca_base_env_list");
    if (!isOneOf(Next.Name, "x genv env"))
      continue;
    StringRef Name = Next.Value.str().split('=').first;
    KeepsOthers |= leadingName(Name) != Name;
    Named.insert(Name);
    Now.exportPair(Next.Value);
  }
  std::vector<std::string> Lost;
  for (const auto &[Name, V] : Now.Variables)
    if (V->IsExported && V->Loc && !Named.contains(Name) &&
        (Name.starts_with("NCCL_") || Name.starts_with("MASTER_") ||
         Name == MaxConnections))
      Lost.emplace_back(Name);
  if (KeepsOthers || Lost.empty())
    return;
  std::ranges::sort(Lost, {}, [](const std::string &Name) {
    return std::pair(!isVital(Name), Name);
  });
  Found.push_back(
      {Rule::RequiredEnv,
       isVital(Lost[0]) ? Severity::Warning : Severity::Remark,
       Now.find(Lost[0])->Loc,
       formatted("Open MPI does not pass {} to the ranks on other hosts",
                 listing(Lost, "or")),
       {},
       formatted("give mpirun -x {}", joined(Lost, " -x "))});
}

/// The file of hosts that a variable names, as an MPIJob's launcher has one.
/// Open MPI 5 has another name for it, and ignores that of Open MPI 4.
static const shell::Variable *findDefaultHostFile(const LauncherCall &Call) {
  const shell::State &Now = Call.Shell.state();
  for (StringRef Name : words("PRTE_MCA_prte_default_hostfile HYDRA_HOST_FILE "
                              "I_MPI_HYDRA_HOST_FILE"))
    if (const shell::Variable *File = Now.findExported(Name))
      return File;
  const shell::Variable *File =
      Now.findExported("OMPI_MCA_orte_default_hostfile");
  if (!File || !Call.Resources.Nodes.exceeds(1) || !Call.Options.gaps().empty())
    return File;
  // Only Open MPI 5 has that option.
  const Option *OfFive = Call.Options.find("prtemca");
  Call.Found.push_back(
      {Rule::ProcessCount,
       OfFive ? Severity::Warning : Severity::Remark,
       OfFive ? OfFive->Loc : Call.Loc,
       formatted("{}Open MPI 5{} ignores the host file that "
                 "OMPI_MCA_orte_default_hostfile names, and runs every rank on "
                 "the launcher",
                 OfFive ? "" : "if this is ", OfFive ? "" : ", it"),
       {},
       "give mpirun --hostfile " +
           (File->scalar().known() ? File->scalar().str().str() : "FILE")});
  return File;
}

/// The hosts that the options or a variable name, if any do.
static std::optional<Hosts> findNamedHosts(const LauncherOptions &Options,
                                           const LauncherCall &Call) {
  if (const Option *List = Options.find("host"))
    return countHostLines(shell::join(shell::split(List->Value, ","), "\n"),
                          provenanceOf(List->Value, "", List->Loc));
  if (const Option *File = Options.find("hostfile"))
    return countHostFile(File->Value, Call.Shell);
  const shell::Variable *File = findDefaultHostFile(Call);
  if (!File)
    return std::nullopt;
  // An operator's file has no place in the user's, but its sizes have.
  return File->Loc ? countHostFile(File->scalar(), Call.Shell)
                   : Hosts{Call.Resources.Nodes, Call.Resources.TasksPerNode};
}

/// \p MayBeHydra says that the program may be MPICH's.
static Step readMpi(LauncherCall &Call, bool MayBeHydra) {
  const LauncherOptions Options = withOldSpellings(Call.Options);
  const Allocation &Job = Call.Resources;
  Evaluator &Shell = Call.Shell;
  bool IsOpenMpi =
      llvm::any_of(words("x mca map-by allow-run-as-root"),
                   [&](StringRef Name) { return Options.find(Name); }) ||
      (Options.find("host") && Options.word("host").From.Name == "-H");

  bool IsPals = MayBeHydra && !IsOpenMpi &&
                (Options.find("depth") || Options.find("cpu-bind") ||
                 Options.word("npernode").From.Name == "--ppn");
  MayBeHydra &= !IsPals;

  std::optional<Hosts> Named = findNamedHosts(Options, Call);
  bool NamesHosts = Named.has_value();
  Hosts Listed = Named.value_or(Hosts{Job.Nodes, Job.StatedTasksPerNode});

  Step S{.Launcher = Word::fixed(IsPals ? "mpiexec" : "mpirun"),
         .Nodes = Listed.Nodes,
         .Tasks = Options.count("np"),
         .TasksPerNode = Options.count("npernode")};
  // Open MPI reads its policies in any case.
  auto Policy = [&](StringRef Name) {
    return Options.word(Name).map([](StringRef Text) { return Text.lower(); });
  };
  Word Mapping = Policy("map-by"), Ranking = Policy("rank-by");
  StringRef Pattern = Mapping.known() ? StringRef(*Mapping) : "";
  bool Oversubscribes =
      Options.find("oversubscribe") || Pattern.contains(":oversubscribe");
  if (Pattern.starts_with("rankfile") || Options.find("app") ||
      Options.find("configfile"))
    S.Nodes = S.TasksPerNode =
        Count::unknown("a rank file or an application file places the ranks");
  if (Pattern.consume_front("ppr:"))
    S.TasksPerNode =
        Pattern.contains(":node")
            ? countOf({Pattern.split(':').first.str(), Mapping.From})
            : Count::unknown("mpirun counts the ranks by socket or core, and "
                             "meshc does not know how many a node has");
  auto IsByNode = [](StringRef Text) {
    return Text.split(':').first == "node";
  };
  S.RoundRobin = (Ranking.unset() ? Mapping : Ranking).map(IsByNode);
  // Hydra deals ranks out in turn to hosts that have no count.
  if (MayBeHydra && !IsOpenMpi && Listed.Names.known() &&
      Listed.Slots.unset() && S.TasksPerNode.unset())
    S.RoundRobin = {true, S.Nodes.From};

  // Hydra goes round the hosts again, where the others refuse to start.
  if ((IsOpenMpi || IsPals) && !Oversubscribes)
    S.Slots = S.TasksPerNode;

  // These lay the ranks out as the file does, whatever else is asked for.
  bool FollowsFile = Options.find("hostfile") &&
                     (Mapping.is("seq") ||
                      (MayBeHydra && !IsOpenMpi && S.TasksPerNode.unset()));
  if (Mapping.is("seq")) {
    S.RoundRobin = {};
    S.TasksPerNode = Listed.Slots.orDefault(1);
  }
  if (FollowsFile && !Listed.Nodes.known()) {
    Job.assumeFilledBy(S);
  } else if (S.TasksPerNode.unset()) {
    S.Slots =
        NamesHosts && !Oversubscribes && IsOpenMpi ? Listed.Slots : Count();
    S.TasksPerNode = S.RoundRobin.is(true) && S.Tasks.known()
                         ? quotientOf(S.Tasks, S.Nodes, "ranks / hosts")
                         : Listed.Slots;
  }
  if (!S.RoundRobin.is(true))
    S.Hosts = Listed.Names;
  if (S.Hosts.known() && !S.TasksPerNode.known() && S.Hosts->totalSlots() > 0)
    S.Tasks.infer(
        Count::derived(S.Hosts->totalSlots(), "the hosts' slots", {S.Hosts}));
  S.Tasks.infer(productOf({S.Nodes, S.TasksPerNode}, "hosts x slots"));
  // Each host is filled before the next gets a rank.
  if (S.Tasks.known() && S.TasksPerNode.exceeds(*S.Tasks))
    S.TasksPerNode = S.Tasks;
  if (Count Used = quotientOf(S.Tasks, S.TasksPerNode, "ranks / slots");
      Used.known() && !Used.exceeds(S.Nodes.Contents.value_or(MaxCount)))
    S.Nodes = S.Nodes.is(*Used) ? S.Nodes : Used;

  if (Call.IsOnePart) {
    Count Unknown =
        Count::unknown("the ranks of several programs are counted together");
    S = {.Launcher = S.Launcher,
         .Nodes = Unknown,
         .Tasks = Unknown,
         .TasksPerNode = Unknown};
  }

  S.Cpus = IsPals ? cpusUnderPals(Options, S)
                  : cpusUnderMpirun(Options, IsOpenMpi, S);
  S.Cpus.infer(Job.CpusPerNode);
  forwardVariables(Options,
                   !IsOpenMpi || Job.By || !S.Nodes.exceeds(1) ||
                       !Options.gaps().empty(),
                   Shell, Call.Found);
  exportRunTimeValue(Shell, "OMPI_COMM_WORLD_RANK PMI_RANK", tags::Rank);
  exportRunTimeValue(Shell, "OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID",
                     tags::LocalRank);
  exportCount(Shell, "OMPI_COMM_WORLD_SIZE PMI_SIZE", S.Tasks);
  exportCount(Shell, "OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS",
              S.TasksPerNode);
  if (!IsOpenMpi) {
    exportRunTimeValue(Shell, "PALS_RANKID", tags::Rank);
    exportRunTimeValue(Shell, "PALS_NODEID", tags::NodeIndex);
    exportRunTimeValue(Shell, "PALS_LOCAL_RANKID PMI_LOCAL_RANK",
                       tags::LocalRank);
    exportCount(Shell, "PALS_LOCAL_SIZE PMI_LOCAL_SIZE", S.TasksPerNode);
  }
  return S;
}

const Launcher launchers::Mpirun{
    .Name = "mpirun",
    .Programs = "mpirun",
    .Syntax = MpiSyntax,
    .ReadStep = [](LauncherCall &Call) { return readMpi(Call, false); }};

const Launcher launchers::Mpiexec{
    .Name = "mpiexec",
    .Programs = "mpiexec mpiexec.hydra",
    .Syntax = MpiSyntax,
    .ReadStep = [](LauncherCall &Call) { return readMpi(Call, true); }};
