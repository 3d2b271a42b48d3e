//===- Lowering.cpp - From settings to a job ------------------------------===//

#include "Frontend/Lowering.h"

#include "Analysis/Infer.h"
#include "Analysis/Merge.h"
#include "Frontend/Frontend.h"

using namespace meshc;

static void judgeDeviations(const Document &Doc, const Framework &F,
                            Diagnostics &Found) {
  std::map<Deviation::Kind, std::optional<Consequence>> Judged;
  for (const Deviation &D : Doc.deviations()) {
    auto [Place, IsFirst] = Judged.try_emplace(D.What);
    std::optional<Consequence> &Result = Place->second;
    if (IsFirst)
      Result = F.SeverityOf(D.What, Doc);
    bool IsDuplicate = D.What == Deviation::DuplicateKey;
    if (!Result || (!IsFirst && !IsDuplicate))
      continue;
    Found.push_back(
        {IsDuplicate && Result->Level < Severity::Error ? Rule::IgnoredSetting
                                                        : Rule::Syntax,
         Result->Level, D.Loc, formatted("{}; {}", D.Message, Result->Text)});
  }
}

Job Lowering::lower(const Framework &F, const Document &Doc,
                    const SourceFile &Owner, LoadContext Around,
                    ConfigFiles &Files, Findings &Out) {
  const Project &Nearest = projectOf(Owner.path());
  llvm::append_range(Out.Found, Nearest.Found);
  if (Options.Preferred == &F)
    Around.Pinned = Options.Pinned;
  if (!Around.Pinned && Nearest.Pins.count(F.Name))
    Around.Pinned = Nearest.Pins.lookup(F.Name);

  judgeDeviations(Doc, F, Out.Found);
  const Node *Table = F.Section.empty() ? nullptr : Doc.root()->find(F.Section);
  const Schema &Keys = F.keysFor(*Doc.root());
  // A pin is of the framework's usual schema.
  if (&Keys != &F.Keys())
    Around.Pinned.reset();
  Settings S(Table ? *Table : *Doc.root(), Keys, Around, Out);
  Job J = F.Lower(S, Files);
  J.Framework = S.release();
  if (Options.Model) {
    Model Own = std::exchange(J.Model, *Options.Model);
    J.Model.Family = Own.Family;
    J.Model.VocabMultiple = Own.VocabMultiple;
  }
  if (Options.Vocab.known())
    J.Model.Vocab = Options.Vocab;
  if (Options.Sequence.known())
    J.Batch.Sequence = Options.Sequence;
  return J;
}

Cluster Lowering::completeCluster(const Cluster &Stated,
                                  const SourceFile &Owner) {
  return mergeOver(mergeOver(projectOf(Owner.path()).Cluster, Stated),
                   Options.Cluster);
}

void Lowering::readCheckpoint(Job &J, checkpoint::Finder Find) {
  const Word &Given = Options.Checkpoint;
  if (Given.unset())
    return checkpoint::readNamed(J, Find, Sources);
  if (Sources.status(*Given).isDirectory())
    return checkpoint::readGiven(J, Given, Sources);

  // The other options describe the new job.
  Expected<const SourceFile &> File = Sources.open(*Given);
  Input Saver = File ? Frontend(Sources, {.Preferred = Options.Preferred})
                           .read(*File, /*IsNamed=*/true)
                     : Input{.Reason = toString(File.takeError())};
  if (Saver.Jobs.size() == 1)
    checkpoint::assumeSavedBy(J, Given, infer(Saver.Jobs[0]));
  else
    J.Saved = {Value<CheckpointFormat>::unknown(formatted(
        "{} holds {}", Given, counted(int64_t(Saver.Jobs.size()), "job")))};
}
