//===- LayoutTrial.cpp - Reads a job under other layouts ------------------===//

#include "Driver/LayoutTrial.h"

#include "Analysis/Infer.h"
#include "Driver/PatchScope.h"
#include "Support/Arithmetic.h"

using namespace meshc;

std::optional<Patch> LayoutTrial::patchFor(const Tuning &To) const {
  const Framework &F = frameworkOf(Original);
  LayoutWriter W{Original.trained(), From, To, &F};
  if (!F.WriteLayout || !F.WriteLayout(W))
    return std::nullopt;
  return Patch{std::move(W.Changes), Original.Framework.Newest};
}

bool LayoutTrial::isPossible() const {
  return frameworkOf(Original).WriteLayout &&
         Original.trained().Training.Recompute.known();
}

/// A new degree may need a variable that the script had no reason to export.
static void exportNeeded(Job &Stated, Patch &Changes) {
  const Framework &F = frameworkOf(Stated);
  if (!F.Variables || !Stated.Launch.IsScripted.is(true))
    return;
  for (const VariableNeed &Need : F.Variables(infer(Stated).trained()))
    if (!Need.IsForbidden && Stated.Launch.variable(Need.Name.str()).unset()) {
      Stated.Launch.Env[Need.Name.str()] = Word::fixed(Need.Text.str());
      Changes.Changes.push_back(
          {exportAtTop(*Stated.Loc.File, Need.Name, Need.Text)});
    }
}

std::optional<TrialJob> LayoutTrial::readWith(Patch *Changes,
                                              JobOptions Given) const {
  Given.Patch = Changes;
  Expected<const SourceFile &> Opened = Sources.open(File.path());
  if (llvm::errorToBool(Opened.takeError()))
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
    return failure("the edited files would no longer hold the job");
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
  std::optional<ScriptReader> Readers[2];
  for (size_t I : {0, 1}) {
    Expected<Input> In = readEdited(I == 0 ? Edits.take_front(First) : Edits,
                                    Given, Snapshots[I]);
    if (!In)
      return In.takeError();
    const SourceFile &Script = llvm::cantFail(Snapshots[I]->open(File.path()));
    Readers[I]
        .emplace(Script, readSubmission(Script, Given.Cluster), Given.Cluster,
                 *Snapshots[I])
        .read(Given.Script);
  }
  return refuseIfArgumentsFollow(Readers[0]->launches(),
                                 Readers[1]->launches());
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
  Role New = infer(After->Jobs[Index]).trained();
  if (Tuning::of(New) != Goal.Tuning ||
      New.Cluster.Nodes.Contents !=
          Goal.Inferred.trained().Cluster.Nodes.Contents)
    return failure(Changes.Unplaced.empty()
                       ? "the edited files would not give that layout"
                       : "meshc finds no place to write " +
                             listing(Changes.Unplaced));
  for (auto [Old, Now] : llvm::zip(Before->Jobs, After->Jobs))
    if (Old.Loc != Before->Jobs[Index].Loc &&
        Tuning::of(infer(Old).trained()) != Tuning::of(infer(Now).trained()))
      return failure(formatted("it would also change the job at {}", Old.Loc));
  Diagnostics Faults =
      newFaults(findingsOf({After->Jobs[Index], After->Findings.Found}),
                findingsOf({Before->Jobs[Index], Before->Findings.Found}));
  if (!Faults.empty())
    return failure(formatted("in the edited files, {}", Faults[0].Message));
  return llvm::Error::success();
}

Expected<std::string> LayoutTrial::diffTo(const Candidate &Goal) const {
  Tuning To = Goal.Tuning;
  To.Microbatches *= std::exchange(To.Accumulation, 1);
  std::optional<Patch> Changes = patchFor(To);
  assert(Changes && "a candidate has been spelled before");
  readWith(&*Changes, Options);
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
