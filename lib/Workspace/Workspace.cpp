//===- Workspace.cpp - Checks files in their context ----------------------===//

#include "Workspace/Workspace.h"

#include "Support/Paths.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/Parallel.h"

using namespace meshc;

using Files = llvm::SmallPtrSet<const SourceFile *, 4>;

static Files filesOf(const Diagnostic &D) {
  Files Named{D.Loc.File};
  for (const Note &N : D.Notes)
    Named.insert(N.Loc.File);
  return Named;
}

/// A fault that \p Config has by itself too is there whether or not the script
/// means that file, so it rests on no assumption.
void Workspace::confirm(const SourceFile &Config, Diagnostics &Found) {
  for (const Diagnostic &Own :
       outlineOf(Config, /*IsNamed=*/false).Result.Findings.Found)
    for (Diagnostic &D : Found)
      if (D.Loc == Own.Loc && D.Message == Own.Message && D.Level < Own.Level)
        D = Own;
}

const Workspace::Outline &Workspace::outlineOf(const SourceFile &File,
                                               bool IsNamed) {
  std::pair Key(&File, IsNamed && !isShellScript(File));
  if (std::lock_guard Guard(OutlinesLock); Outlines.contains(Key))
    return Outlines.at(Key);

  CheckedFile Checked = Alone.read(File, IsNamed);
  for (auto &[J, Found] : Checked.Jobs)
    for (const SourceFile *Config : J.GuessedConfigs)
      // A script might lead back to this one.
      if (Config && !isShellScript(*Config)) {
        confirm(*Config, Found.Found);
        confirm(*Config, Checked.Result.Findings.Found);
      }
  Outline New{std::move(Checked.Result), std::move(Checked.OnReading),
              !Checked.Jobs.empty()};
  New.IsLaunchable = New.HasJobs && frameworkOf(Checked.Jobs[0].Inferred).Bind;
  for (const auto &[J, Found] : Checked.Jobs) {
    Files Used;
    for (const Location &Config : J.Configs)
      Used.insert(Config.File);
    for (const Diagnostic &D : Found.Found)
      llvm::set_union(Used, filesOf(D));
    for (const SourceFile *Other : Used) {
      if (!Other || Other == &File)
        continue;
      Findings &Into = New.Uses[Other];
      llvm::copy_if(Found.Found, std::back_inserter(Into.Found),
                    [&](const Diagnostic &D) {
                      return filesOf(D).contains(Other) ||
                             (D.Id == Rule::CheckpointMesh &&
                              IsGivenCheckpoint);
                    });
      llvm::append_range(Into.Skipped, Found.Skipped);
    }
  }
  std::lock_guard Guard(OutlinesLock);
  return Outlines.try_emplace(Key, std::move(New)).first->second;
}

/// What concerns \p File in the jobs that use it. Null if there is none.
const Findings *Workspace::findAsLaunched(const SourceFile &File) {
  auto Key = Owners.keyOf(File);
  std::lock_guard Guard(OwnersLock);
  auto [Place, IsNew] = UsesByKey.try_emplace(Key);
  ByFile &Uses = Place->second;
  if (IsNew)
    for (const SourceFile *Owner : Owners.ownersOf(File))
      if (!Alone.isExcluded(Owner->path()))
        for (const auto &[Used, Found] :
             outlineOf(*Owner, /*IsNamed=*/false).Uses)
          Uses[Used].append(Found);
  return Uses.contains(&File) ? &Uses.at(&File) : nullptr;
}

FileResult Workspace::check(const FoundPath &Found) {
  if (Found.Failure)
    return {.Path = Found.Path,
            .Status = FileStatus::Unreadable,
            .Reason = Found.Failure.message(),
            .IsNamed = Found.IsNamed,
            .CannotBeOpened = true};
  if (Alone.isExcluded(Found.Path))
    return {Found.Path, FileStatus::Skipped, "meshc.toml excludes it",
            Found.IsNamed};
  Expected<const SourceFile &> File = Alone.sources().open(Found.Path);
  if (!File) {
    FileResult Result = Alone.explainUnopened(Found.Path, File.takeError());
    Result.IsNamed = Found.IsNamed;
    // The driver reports a named file that cannot be opened as bad usage.
    if (Result.IsNamed && Result.CannotBeOpened)
      Result.Findings = {};
    return Result;
  }

  const Outline &Own = outlineOf(*File, Found.IsNamed);
  FileResult Result = Own.Result;
  Result.Path = Found.Path;
  Result.IsNamed = Found.IsNamed;
  // A folder's walk meets the scripts that source a fragment by itself.
  bool MayHaveOwners =
      isShellScript(*File) ? Found.IsNamed && !Own.HasJobs : Own.IsLaunchable;
  if (const Findings *AsLaunched =
          MayHaveOwners ? findAsLaunched(*File) : nullptr) {
    Result.Findings = Own.OnReading;
    Result.Findings.append(*AsLaunched);
  }
  Alone.finish(*File, Own.HasJobs, Result);
  return Result;
}

std::vector<FileResult> Workspace::checkAll(ArrayRef<FoundPath> Paths) {
  // A file keeps the name by which it is first opened, so no thread may choose
  // it.
  for (const FoundPath &Next : Paths)
    llvm::consumeError(Alone.sources().open(Next.Path).takeError());

  // Fewer are not worth a thread.
  constexpr size_t FilesPerThread = 16;
  llvm::parallel::strategy = {.ThreadsRequested =
                                  unsigned(1 + Paths.size() / FilesPerThread),
                              .Limit = true};
  std::vector<FileResult> Results(Paths.size());
  // Scripts go first, or the configs would wait for them one by one.
  for (bool TakesScripts : {true, false})
    llvm::parallelFor(0, Paths.size(), [&](size_t I) {
      if (hasScriptExtension(Paths[I].Path) == TakesScripts)
        Results[I] = check(Paths[I]);
    });
  return Results;
}
