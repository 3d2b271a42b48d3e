//===- LayoutTrial.cpp - Reads a job under other layouts ------------------===//

#include "Driver/LayoutTrial.h"

#include "Analysis/Infer.h"
#include "Driver/PatchScope.h"
#include "Frontend/WordEdits.h"
#include "Launch/Manifests/Manifest.h"
#include "Support/Arithmetic.h"

#include <deque>

using namespace meshc;

std::optional<Patch> LayoutTrial::patchFor(const Tuning &To) const {
  const Framework &F = frameworkOf(Original);
  LayoutWriter W{Original.trained(), From, To, &F};
  bool MayReplicate =
      F.HybridStage > 0 && (To.Replicas == 1 || To.Zero == F.HybridStage);
  if (!F.WriteLayout || (To.Replicas != From.Replicas && !MayReplicate) ||
      !F.WriteLayout(W))
    return std::nullopt;
  return Patch{std::move(W.Changes), Original.Framework.Newest,
               std::move(W.WhyNoPatch)};
}

bool LayoutTrial::isPossible() const {
  if (Original.trained().Training.Recompute.known())
    return frameworkOf(Original).WriteLayout != nullptr;
  // A layout may settle that, unless a setting that meshc cannot read decides.
  Tuning Plain = From;
  Plain.Pp = Plain.VirtualStages = 1;
  for (const Tuning &Probe : {From, Plain})
    if (std::optional<TrialJob> Read = read(&Probe, std::nullopt))
      return Read->Stated.trained().Training.Recompute.known();
  return false;
}

/// The variables that the ranks of \p Stated need, and that its script does not
/// give them.
static std::vector<VariableNeed> missingVariables(const Job &Stated) {
  const Framework &F = frameworkOf(Stated);
  if (!F.Variables || !Stated.Launch.IsScripted.is(true))
    return {};
  std::vector<VariableNeed> Needs = F.Variables(infer(Stated).trained());
  std::erase_if(Needs, [&](const VariableNeed &Need) {
    return Need.IsForbidden || !Stated.Launch.variable(Need.Name.str()).unset();
  });
  return Needs;
}

/// A new degree may need a variable that the script had no reason to export.
static void exportNeeded(Job &Stated, Patch &Changes) {
  const Location &Command = Stated.Loc;
  for (const VariableNeed &Need : missingVariables(Stated)) {
    Stated.Launch.Env[Need.Name.str()] = Word::fixed(Need.Text.str());
    if (!mayBeManifest(*Command.File))
      Changes.Changes.push_back(
          {exportAtTop(*Command.File, Need.Name, Need.Text)});
    else if (!isListItem(Command))
      Changes.Changes.push_back(
          {Edit{{Command.File, Command.Begin, Command.Begin},
                formatted("{}={} ", Need.Name, Need.Text)}});
  }
}

/// Fails if the pods of \p After lack a variable that \p Before did not lack.
/// One that both lack may be the image's.
static llvm::Error refuseIfPodsLackVariable(const Job &Before,
                                            const Job &After) {
  std::vector<VariableNeed> Old = missingVariables(Before);
  for (const VariableNeed &Need : missingVariables(After))
    if (mayBeManifest(*After.Loc.File) &&
        std::ranges::find(Old, Need.Name, &VariableNeed::Name) == Old.end())
      return failure(
          formatted("the layout needs {}={}; add it to the env of the "
                    "pods that run the command at {}",
                    Need.Name, Need.Text, Before.Loc));
  return llvm::Error::success();
}

std::optional<TrialJob> LayoutTrial::readWith(Patch *Changes,
                                              JobOptions Given) const {
  Given.Patch = Changes;
  const SourceFile *Opened = Sources.tryOpen(File.path());
  if (!Opened)
    return std::nullopt;
  Input In =
      Frontend(Sources, std::move(Given)).read(*Opened, /*IsNamed=*/true);
  if (Index >= In.Jobs.size())
    return std::nullopt;
  if (Changes)
    exportNeeded(In.Jobs[Index], *Changes);
  return TrialJob{std::move(In.Jobs[Index]), std::move(In.Findings.Found)};
}

std::optional<TrialJob> LayoutTrial::read(const Tuning *To,
                                          std::optional<int64_t> Nodes) const {
  std::optional<Patch> Changes = To ? patchFor(*To) : std::nullopt;
  if (To && !Changes)
    return std::nullopt;
  JobOptions Given = Options;
  if (Nodes) {
    Given.Cluster.Nodes = Count::fixed(*Nodes);
    Given.Cluster.Hosts = {};
  }
  return readWith(Changes ? &*Changes : nullptr, std::move(Given));
}

Expected<Input>
LayoutTrial::readEdited(ArrayRef<Edit> Edits, const JobOptions &Given,
                        std::optional<SourceManager> &Edited) const {
  Expected<std::vector<FileEdits>> Files = groupEdits(Edits);
  if (!Files)
    return Files.takeError();
  Rewritten Texts;
  for (const FileEdits &Each : *Files)
    Texts[Each.File->path().str()] = Each.apply();
  Edited.emplace(withEdits(Sources.fileSystem(), Texts));
  Expected<const SourceFile &> Opened = Edited->open(File.path());
  if (!Opened)
    return Opened.takeError();
  Input In = Frontend(*Edited, Given).read(*Opened, /*IsNamed=*/true);
  if (Index >= In.Jobs.size())
    return failure(formatted(
        "the edited files would no longer hold the job at {}", Original.Loc));
  return In;
}

/// Takes the job to the nodes of --nodes, if its own files give a number.
/// Returns the options under which the edited job is to be read.
JobOptions LayoutTrial::addNodeChanges(Patch &Changes) const {
  JobOptions Without = Options;
  Without.Cluster.Nodes = {};
  std::optional<TrialJob> Written =
      Options.Cluster.Nodes.known() ? readWith(nullptr, Without) : std::nullopt;
  if (!Written)
    return Options;
  Count Old = infer(Written->Stated).trained().Cluster.Nodes;
  int64_t New = *Options.Cluster.Nodes;
  std::vector<Operand> Counts = nodeCountsOf(Written->Stated);
  bool IsLeftOpen = Counts.empty() && !(Original.Launch.IsScripted.is(true) &&
                                        Old.From.Kind == Origin::Default);
  if (!Old.known() || *Old == New || IsLeftOpen)
    return Options;
  if (Counts.empty())
    Changes.Unplaced.emplace_back("the number of nodes");
  // Of several groups of pods or chunks, the largest takes the difference.
  const Count &Allocated = Written->Stated.Launch.AllocatedNodes;
  std::vector<Operand> Groups = groupsOf(Allocated);
  if (!Groups.empty()) {
    int64_t Size = std::stoll(Groups.front().Text) + New - *Old;
    if (Size > 0)
      Changes.Changes.push_back(changeOf(Groups.front(), toText(Size)));
    std::erase_if(Counts, [&](const Operand &Stated) {
      return llvm::any_of(Groups, [&](const Operand &Group) {
        return Group.From.Loc == Stated.From.Loc;
      });
    });
  }
  if (Original.Launch.IsScripted.is(true))
    for (const Operand &Other : otherNodeCountsIn(File, *Old))
      if (llvm::none_of(Counts, [&](const Operand &Own) {
            return Own.From.Loc.File == &File &&
                   Own.From.Loc.End == Other.From.Loc.End;
          }))
        Counts.push_back(Other);
  for (const Operand &Stated : Counts)
    if (int64_t Number = std::stoll(Stated.Text); Number % *Old == 0)
      Changes.Changes.push_back(
          changeOf(Stated, toText(saturatingProduct(Number / *Old, New))));
  return Without;
}

/// A count such as `$((NNODES * 8))` may follow the other edits by itself. The
/// edits of such counts start at \p First.
void LayoutTrial::dropNeedless(std::vector<Edit> &Edits, size_t First,
                               const JobOptions &Given) const {
  auto Outcome = [&](ArrayRef<Edit> Some) {
    std::optional<SourceManager> Edited;
    Expected<Input> In = readEdited(Some, Given, Edited);
    if (!In)
      return toString(In.takeError());
    return joined(llvm::map_range(nodeCountsOf(In->Jobs[Index]),
                                  std::mem_fn(&Operand::Text)),
                  " ");
  };
  for (size_t I = Edits.size(); I-- > First;) {
    std::vector<Edit> Fewer = Edits;
    Fewer.erase(Fewer.begin() + ptrdiff_t(I));
    if (Edits[I].Loc.text().contains('$') && Outcome(Fewer) == Outcome(Edits))
      Edits = std::move(Fewer);
  }
}

/// Fails if the edits from \p First on, which change the nodes, change more.
llvm::Error LayoutTrial::verifyNodeEdits(ArrayRef<Edit> Edits, size_t First,
                                         const JobOptions &Given) const {
  if (First == Edits.size() || !Original.Launch.IsScripted.is(true))
    return llvm::Error::success();
  std::optional<SourceManager> Snapshots[2];
  std::deque<ScriptReader> Readers[2];
  for (size_t I : {0, 1}) {
    Expected<Input> In = readEdited(I == 0 ? Edits.take_front(First) : Edits,
                                    Given, Snapshots[I]);
    if (!In)
      return In.takeError();
    const SourceFile &Script = llvm::cantFail(Snapshots[I]->open(File.path()));
    for (Submission &Commands :
         mayBeManifest(Script)
             ? readManifest(Script, Given.Cluster).Submissions
             : std::vector{readSubmission(Script, Given.Cluster)})
      Readers[I]
          .emplace_back(Script, std::move(Commands), Given.Cluster,
                        *Snapshots[I])
          .read(Given.Script);
  }
  for (auto [Old, New] : llvm::zip(Readers[0], Readers[1]))
    if (llvm::Error Failure =
            refuseIfArgumentsFollow(Old.launches(), New.launches()))
      return Failure;
  return llvm::Error::success();
}

llvm::Error LayoutTrial::verify(ArrayRef<Edit> Edits, const JobOptions &Given,
                                const Patch &Changes,
                                const Candidate &Goal) const {
  std::optional<SourceManager> Unedited, Edited;
  Expected<Input> Before = readEdited({}, Given, Unedited);
  if (!Before)
    return Before.takeError();
  Expected<Input> After = readEdited(Edits, Given, Edited);
  if (!After)
    return After.takeError();
  const Job &Was = Before->Jobs[Index], &Is = After->Jobs[Index];
  if (Is.Launch.Step.TasksWithThisCommand.known())
    return failure(
        formatted("only some of the job's pods run the command at {}; "
                  "have them all share it, through a YAML anchor",
                  Was.Loc));
  Role New = infer(Is).trained();
  bool HasNodes = New.Cluster.Nodes.Contents ==
                  Goal.Inferred.trained().Cluster.Nodes.Contents;
  if (Tuning::of(New) != Goal.Tuning || !HasNodes)
    return failure(formatted(
        "{} for the job at {}",
        !Changes.Unplaced.empty()
            ? "meshc finds no place to write " + listing(Changes.Unplaced)
        : HasNodes ? "the edited files would not give that layout"
                   : "meshc cannot change the number of nodes",
        Was.Loc));
  if (llvm::Error Failure = refuseIfPodsLackVariable(Was, Is))
    return Failure;
  for (auto [Old, Now] : llvm::zip(Before->Jobs, After->Jobs))
    if (Old.Loc != Before->Jobs[Index].Loc &&
        Tuning::of(infer(Old).trained()) != Tuning::of(infer(Now).trained()))
      return failure(formatted("it would also change the job at {}", Old.Loc));
  Diagnostics Faults =
      newFaults(findingsOf({After->Jobs[Index], After->Findings.Found}),
                findingsOf({Before->Jobs[Index], Before->Findings.Found}));
  if (!Faults.empty())
    return failure(formatted(
        "the edited files would fail a check: {}{}{}", Faults[0].Message,
        Faults[0].Help.empty() ? "" : "; ", Faults[0].Help));
  return llvm::Error::success();
}

Expected<std::string> LayoutTrial::diffTo(const Candidate &Goal) const {
  Tuning To = Goal.Tuning;
  To.Microbatches *= std::exchange(To.Accumulation, 1);
  std::optional<Patch> Changes = patchFor(To);
  assert(Changes && "a candidate has been spelled before");
  readWith(&*Changes, Options);
  if (!Changes->WhyNoEdits.empty() && !Changes->Unplaced.empty())
    return failure(formatted("{}; the best layout has {}", Changes->WhyNoEdits,
                             listing(Changes->Unplaced)));
  size_t OfLayout = Changes->Changes.size();
  JobOptions Given = addNodeChanges(*Changes);

  std::vector<const SourceFile *> Scripts = Sources.opened();
  std::erase_if(Scripts, [&](const SourceFile *Read) {
    return formatOf(Read->path()) || Read->path().ends_with(".py");
  });
  Expected<std::vector<Edit>> Edits =
      placeChanges(Changes->Changes, File, Scripts);
  if (!Edits)
    return Edits.takeError();
  if (mayBeManifest(File) && Original.Loc.File == &File) {
    std::vector<Edit> Copies =
        repeatInCopies(ArrayRef(*Edits).take_front(OfLayout), Original.Loc);
    Edits->insert(Edits->begin(), Copies.begin(), Copies.end());
    OfLayout += Copies.size();
  }
  dropNeedless(*Edits, OfLayout, Given);
  if (llvm::Error Failure = verify(*Edits, Given, *Changes, Goal))
    return Failure;
  if (llvm::Error Failure = verifyNodeEdits(*Edits, OfLayout, Given))
    return Failure;
  std::string Diff;
  for (const FileEdits &Each : llvm::cantFail(groupEdits(*Edits))) {
    if (llvm::Error Failure = refuseIfShared(*Each.File, File, Sources))
      return Failure;
    Diff += Each.diff();
  }
  return Diff;
}
