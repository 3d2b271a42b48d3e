//===- Session.cpp - Reads and checks files -------------------------------===//

#include "Workspace/Session.h"

#include "Analysis/Infer.h"
#include "Checks/Checks.h"
#include "Support/PasteMarks.h"
#include "Support/Secrets.h"
#include "Workspace/MergeConflicts.h"
#include "Workspace/Repeats.h"
#include "Workspace/Suppressions.h"

using namespace meshc;

CheckedFile Session::read(const SourceFile &File, bool IsNamed) {
  Input In = Reader.read(File, IsNamed);
  CheckedFile Checked{
      {File.path().str(), In.Status, In.Reason, IsNamed, In.Findings},
      {},
      In.Findings};
  Checked.Result.IsProjectFile = isProjectFile(File);
  Checked.Jobs.reserve(In.Jobs.size());
  for (const Job &Stated : In.Jobs) {
    ShownJob &J = Checked.Jobs.emplace_back(ShownJob{infer(Stated)});
    J.Checked = checkJob(Stated, J.Inferred);
    for (Diagnostic &D : J.Checked.Found)
      D.JobFile = &File;
    Checked.Result.Findings.append(J.Checked);
  }
  return Checked;
}

/// A warning asks for a change, which nobody makes to a job that is retired.
static void allowForArchive(Diagnostic &D) {
  D.Level = Severity::Remark;
  D.Notes.push_back({{},
                     "this is only a remark because the job is in a folder "
                     "of old files; check it by name to get a warning"});
}

static void applyLevels(const Project &Settings,
                        function_ref<bool(const Diagnostic &)> IsArchived,
                        Findings &All) {
  auto IsOff = [&](const auto &Item) {
    return Settings.Levels.contains(Item.Id) && !Settings.Levels.at(Item.Id);
  };
  std::erase_if(All.Found, IsOff);
  std::erase_if(All.Skipped, IsOff);
  for (Diagnostic &D : All.Found)
    if (Settings.Levels.contains(D.Id))
      D.Level = *Settings.Levels.at(D.Id);
    else if (D.Level == Severity::Warning && IsArchived(D))
      allowForArchive(D);
}

static auto placeOf(const Diagnostic &D) {
  return std::tuple(D.Loc.File->path(), D.Loc.Begin, D.Id,
                    StringRef(D.Message));
}

/// Keeps only the most severe findings, since printing one takes time in
/// proportion to the length of its line.
static void limit(Findings &All) {
  constexpr size_t MaxFindings = 1000;
  if (All.Found.size() <= MaxFindings)
    return;
  llvm::sort(All.Found, [](const Diagnostic &Left, const Diagnostic &Right) {
    return std::pair(Right.Level, placeOf(Left)) <
           std::pair(Left.Level, placeOf(Right));
  });
  All.Skipped.push_back(
      {All.Found[MaxFindings].Id,
       formatted("it has more than {} findings", MaxFindings)});
  All.Found.resize(MaxFindings);
}

/// A message may quote a value without the name that marks it as a secret.
static void redact(Diagnostic &D) {
  std::vector<Secret> Nearby = findSecrets(D.Loc.File->lineAt(D.Loc.Begin));
  D.Message = redacted(D.Message, Nearby);
  D.Help = redacted(D.Help, Nearby);
  for (Note &N : D.Notes)
    N.Message = redacted(N.Message, Nearby);
}

/// A line with such a character looks right, so \p D alone would be a riddle.
static void notePasteMark(Diagnostic &D) {
  if (D.Id != Rule::InvalidValue && D.Id != Rule::UnknownKey &&
      D.Id != Rule::Syntax)
    return;
  if (std::optional<PasteMark> Mark = findPasteMarkNear(D.Loc);
      Mark && Mark->What != PasteMark::Fence && D.Help.empty())
    D.Notes.push_back({Mark->Loc, formatted("this is {}", Mark->Name)});
}

/// A script that is fine alone may fail with the values that \p Checked gives.
static void noteCaller(const SourceFile &Checked, Diagnostic &D) {
  if (!pointsInto(D, &Checked) && !isProjectFile(*D.Loc.File))
    D.Notes.push_back(
        {{}, "this is part of the job in " + Checked.path().str()});
}

void Session::finish(const SourceFile &File, bool HasJobs, FileResult &Result,
                     const llvm::StringSet<> &Archived) {
  Findings &All = Result.Findings;
  // A value from --args or --env is written in no file.
  for (Diagnostic &D : All.Found)
    if (!D.Loc)
      D.Loc = {&File};
  bool MayBeJob = HasJobs || Result.Status == FileStatus::Unreadable;
  reportMergeConflicts(MayBeJob ? &File : nullptr, All);
  // A fragment's comments may serve the script that sources it.
  applySuppressions(All, HasJobs ? &File : nullptr);
  // A current config may be at fault only in the jobs of retired scripts.
  auto IsArchived = [&](const Diagnostic &D) {
    return Archived.contains(Result.Path) ||
           (D.JobFile && D.JobFile != &File &&
            Archived.contains(D.JobFile->path()));
  };
  applyLevels(Reader.projectOf(File.path()), IsArchived, All);
  RepeatFilter(RepeatFilter::OnceForEachJobFile).apply(All.Found);
  limit(All);
  if (HasJobs)
    for (Diagnostic &D : All.Found)
      noteCaller(File, D);
  llvm::for_each(All.Found, notePasteMark);
  llvm::for_each(All.Found, redact);
  for (SkippedCheck &Check : All.Skipped)
    Check.Reason = redacted(Check.Reason);
  Result.Reason = redacted(Result.Reason);
  llvm::sort(All.Found, [](const Diagnostic &Left, const Diagnostic &Right) {
    return placeOf(Left) < placeOf(Right);
  });
  std::vector<SkippedCheck> Gaps = All.Skipped;
  std::erase_if(Gaps, [](const SkippedCheck &Check) {
    return Check.Lacks != Lack::Understanding;
  });
  if (!Gaps.empty()) {
    Result.Status = FileStatus::Partial;
    Result.Reason = describeSkipped(Gaps, /*MaxShown=*/3);
  }
}

FileResult Session::explainUnopened(StringRef Path, llvm::Error Failure) {
  bool CannotBeOpened = !Failure.isA<PastLimit>();
  Input In = Reader.explainUnopened(Path, std::move(Failure));
  FileResult Result{Path.str(), In.Status,   In.Reason,
                    false,      In.Findings, CannotBeOpened};
  if (!In.Findings.Found.empty())
    finish(*In.Findings.Found[0].Loc.File, /*HasJobs=*/false, Result);
  return Result;
}

Expected<CheckedFile> Session::check(StringRef Path, bool IsNamed) {
  Expected<const SourceFile &> File = Sources.open(Path);
  if (!File)
    return File.takeError();
  CheckedFile Checked = read(*File, IsNamed);
  Checked.Result.Path = Path;
  finish(*File, !Checked.Jobs.empty(), Checked.Result);
  foldByCause(Checked.Result.Findings.Found);
  return Checked;
}
