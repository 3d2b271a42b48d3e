//===- Ray.cpp - Ray's commands -------------------------------------------===//

#include "Frontend/Script/Ray.h"

#include "Analysis/Placement.h"
#include "Frontend/ConfigDocument.h"

#include "llvm/Support/Regex.h"

using namespace meshc;
using shell::Text;

// Ray's scripts/scripts.py and dashboard/modules/job/cli.py
static constexpr OptionSyntax RaySyntax{
    .Switches = "head block disable-usage-stats no-monitor no-redirect-output "
                "no-wait verbose v"};

/// Makes \p Most the larger of itself and \p Next.
static void raiseTo(Count &Most, const Count &Next) {
  if (Most.unset() || (Most.known() && !Next.known()) ||
      (Most.known() && Next.exceeds(*Most)))
    Most = Next;
}

void RayReader::readStart(const LauncherOptions &Options,
                          const Count &Visible) {
  Count Declared = Options.count("num-gpus");
  // A head without GPUs says nothing about the nodes that have some.
  if (!Options.word("num-gpus").is("0"))
    raiseTo(Gpus, !Declared.unset() ? Declared
                  : Visible.known() ? Visible
                                    : Count::unknown("Ray counts the GPUs"));
  Declared = Options.count("num-cpus");
  raiseTo(Cpus,
          Declared.unset() ? Count::unknown("Ray counts the CPUs") : Declared);
}

void RayReader::readRuntimeEnvironment(const LauncherOptions &Options,
                                       shell::Evaluator &Shell,
                                       RayCluster &Into) {
  const LauncherOptions::Option *File = Options.find("runtime-env"),
                                *Json = Options.find("runtime-env-json");
  std::optional<Text> Contents = File   ? Shell.readFile(File->Value)
                                 : Json ? std::optional(Json->Value)
                                        : std::nullopt;
  std::unique_ptr<Document> Doc =
      Contents && !Contents->empty()
          ? parseConfig(*Contents, File ? Format::Yaml : Format::Json, Sources)
          : nullptr;
  const Node *Root = Doc ? Doc->root() : nullptr;

  // A job gets the variables of `ray start`, and not those of its submitter.
  shell::State &State = Shell.state();
  State.Variables = Head ? Head->Variables : shell::VariableTable();
  State.HasHiddenSettings = !Head || Head->HasHiddenSettings ||
                            !Options.gaps().empty() ||
                            ((File || Json) && !(Root && Root->is(Node::Map)));
  if (const Node *Variables = Root ? Root->find("env_vars") : nullptr)
    for (const Entry &E : Variables->Entries) {
      const Node &N = *E.Value;
      State.set(E.Key, {{N.is(Node::Placeholder) ? Shell.unknown(N.Loc, N.Doubt)
                                                 : Text(N.Text, N.Loc)},
                        /*IsExported=*/true,
                        E.KeyLoc});
    }

  Into.WorkingFolder = Options.word("working-dir");
  if (const Node *Folder = Root ? Root->find("working_dir") : nullptr;
      Folder && Folder->is(Node::String) && !Options.find("working-dir"))
    Into.WorkingFolder = {Folder->Text,
                          {Origin::Written, "working_dir", "", Folder->Loc}};
  if (Into.WorkingFolder.known() &&
      !StringRef(*Into.WorkingFolder).contains("://"))
    State.Folder = Text(State.resolve(Text(*Into.WorkingFolder, {})), {});
}

ArrayRef<Text> RayReader::read(ArrayRef<Text> Command, const Count &Visible,
                               shell::Evaluator &Shell, RayCluster &Into) {
  auto Take = [&](StringRef Verb) {
    bool IsNext = Command.size() > 1 && Command[1].str() == Verb;
    Command = Command.drop_front(IsNext);
    return IsNext;
  };
  bool Starts = Take("start"), StartsAll = !Starts && Take("symmetric-run");
  if (!Starts && !StartsAll && !(Take("job") && Take("submit")))
    return {};
  Command = Command.drop_front();
  ArrayRef<Text> Own =
      Command.take_until([](const Text &Word) { return Word.str() == "--"; });
  ArrayRef<Text> Driver = Command.drop_front(Own.size());
  LauncherOptions Options(Own, RaySyntax);

  if (Starts || StartsAll) {
    readStart(Options, Visible);
    if (StartsAll || Options.find("head"))
      Head = Shell.state();
    StartsWorkers |= !Options.find("head") || !Options.gaps().empty();
  } else {
    SubmitsJob = true;
    readRuntimeEnvironment(Options, Shell, Into);
  }
  return Starts ? ArrayRef<Text>() : Driver.empty() ? Own : Driver.drop_front();
}

/// Whether \p Script may have something that meshc cannot read start Ray.
static bool mentionsRay(StringRef Script) {
  return llvm::Regex("^([^#\n]*[^a-z#\n])?ray",
                     llvm::Regex::IgnoreCase | llvm::Regex::Newline)
      .match(Script);
}

/// \p Size, on the condition that \p Assumption holds.
static Count assuming(Count Size, StringRef Assumption) {
  if (Size.known() && !Size.From.isAssumed()) {
    Size.From.assume(Assumption.str());
    Size.From.Inputs.clear();
  }
  return Size;
}

/// Whether the script asks for several nodes itself, and meshc sees all of it.
static bool isLeftAlone(const Launch &L) {
  return L.AllocatedNodes.exceeds(1) && L.AllocatedNodes.From.Loc &&
         L.EnvIsWhole.is(true);
}

RayCluster RayReader::clusterFor(const Launch &L, StringRef Script) const {
  RayCluster Ray = L.Ray;
  const Count &Allocated = L.AllocatedNodes;
  const Count OnlyHead = Count::assumed(
      1, "that nothing runs `ray start` on the job's other nodes");
  if (Head) {
    // Several of Ray's nodes may share the one host.
    Ray.Nodes = StartsWorkers && Allocated.is(1) ? Count() : Allocated;
    if (!StartsWorkers && isLeftAlone(L) &&
        llvm::none_of(words("srun ssh pdsh mpirun"),
                      [&](StringRef Name) { return Script.contains(Name); }))
      Ray.Nodes = OnlyHead;
    // In Kubernetes, the workers are usually a workload of their own.
    if (!StartsWorkers && L.Scheduler.is(SchedulerKind::Kubernetes))
      Ray.Nodes = Ray.Nodes.guessing("that no other pods join the head");
    Ray.GpusPerNode = Gpus;
    Ray.CpusPerNode = Cpus;
    if (!StartsWorkers && !Allocated.is(1))
      for (Count *Size : {&Ray.GpusPerNode, &Ray.CpusPerNode})
        *Size = assuming(*Size, "that no larger node joins the head");
    return Ray;
  }
  if (StartsWorkers || SubmitsJob || Script.contains("RAY_ADDRESS") ||
      Script.contains("ray_init.address"))
    return Ray;

  // A driver that finds no cluster starts one on its own machine.
  constexpr StringLiteral NoOther = "that the driver joins no other cluster";
  Ray.GpusPerNode = assuming(visibleGpus(L), NoOther);
  Ray.Nodes = assuming(Allocated, NoOther);
  if (isLeftAlone(L) && !mentionsRay(Script))
    Ray.Nodes = OnlyHead;
  return Ray;
}
