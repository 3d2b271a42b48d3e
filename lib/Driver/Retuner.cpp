//===- Retuner.cpp - Reads a job under other tunings ----------------------===//

#include "Driver/Retuner.h"

#include "Analysis/Infer.h"

using namespace meshc;

std::optional<Patch> Retuner::patchFor(const Tuning &To) const {
  const Framework &F = frameworkOf(Original);
  Retuning R{Original, From, To, &F};
  if (!F.Retune || !F.Retune(R))
    return std::nullopt;
  return Patch{std::move(R.Changes), Original.Framework.Newest};
}

bool Retuner::isPossible() const {
  return frameworkOf(Original).Retune &&
         fromName<Recompute>(toText(Original.Training.Recompute));
}

/// A new degree may need a variable that the script had no reason to export.
static void exportNeeded(Job &Stated, Patch &Changes) {
  const Framework &F = frameworkOf(Stated);
  if (!F.Variables || !Stated.Launch.IsScripted.is(true))
    return;
  for (const VariableNeed &Need : F.Variables(infer(Stated)))
    if (!Need.IsForbidden && Stated.Launch.variable(Need.Name.str()).unset()) {
      Stated.Launch.Env[Need.Name.str()] = Word::fixed(Need.Text.str());
      Changes.Edits.push_back(
          exportAtTop(*Stated.Loc.File, Need.Name, Need.Text));
    }
}

std::optional<Retuned> Retuner::readWith(Patch *Changes, JobOptions Given,
                                         SourceManager &Files) const {
  Given.Patch = Changes;
  Expected<const SourceFile &> Opened = Files.open(File.path());
  if (llvm::errorToBool(Opened.takeError()))
    return std::nullopt;
  Input In = Frontend(Files, std::move(Given)).read(*Opened, /*IsNamed=*/true);
  if (Index >= In.Jobs.size())
    return std::nullopt;
  if (Changes)
    exportNeeded(In.Jobs[Index], *Changes);
  return Retuned{std::move(In.Jobs[Index]), std::move(In.Findings.Found)};
}

std::optional<Retuned> Retuner::read(const Tuning *To,
                                     std::optional<int64_t> Nodes) const {
  std::optional<Patch> Changes = To ? patchFor(*To) : std::nullopt;
  if (To && !Changes)
    return std::nullopt;
  JobOptions Given = Options;
  if (Nodes) {
    Given.Cluster.Nodes = Count::fixed(*Nodes);
    Given.Cluster.Hosts = {};
  }
  return readWith(Changes ? &*Changes : nullptr, std::move(Given), Sources);
}

Expected<std::string> Retuner::tryDiff(Patch Changes,
                                       const Candidate &Goal) const {
  std::optional<Retuned> Before = readWith(nullptr, Options, Sources);
  readWith(&Changes, Options, Sources);
  Expected<std::vector<FileEdits>> Files = groupEdits(Changes.Edits);
  if (!Files)
    return Files.takeError();

  SourceManager Patched;
  std::string Diff;
  for (const FileEdits &Each : *Files) {
    Patched.pretend(Each.File->path(), Each.apply());
    Diff += Each.diff();
  }
  std::optional<Retuned> After = readWith(nullptr, Options, Patched);
  if (!Before || !After || Tuning::of(infer(After->Stated)) != Goal.Tuning)
    return failure(Changes.Unplaced.empty()
                       ? "the edited files would not give that layout"
                       : "meshc finds no place to write " +
                             listing(Changes.Unplaced));
  Diagnostics Faults = newFaults(findingsOf(*After), findingsOf(*Before));
  if (!Faults.empty())
    return failure(formatted("in the edited files, {}", Faults[0].Message));
  return Diff;
}

Expected<std::string> Retuner::diffTo(const Candidate &Goal) const {
  Tuning To = Goal.Tuning;
  To.Microbatches *= std::exchange(To.Accumulation, 1);
  std::optional<Patch> Changes = patchFor(To);
  assert(Changes && "a candidate has been spelled before");
  Expected<std::string> Diff = tryDiff(*Changes, Goal);
  if (Diff)
    return Diff;
  // A variable may hold the values of several settings.
  llvm::consumeError(Diff.takeError());
  Changes->KeepsVariables = true;
  return tryDiff(*Changes, Goal);
}
