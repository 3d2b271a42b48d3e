//===- Workspace.cpp - Checks files in their context ----------------------===//

#include "Workspace/Workspace.h"

#include "Frontend/Entry/Entry.h"
#include "Frontend/Recognition.h"
#include "Support/Paths.h"
#include "Support/Threads.h"
#include "Syntax/Document.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace meshc;

using Files = llvm::SmallPtrSet<const SourceFile *, 4>;

static bool isPython(const SourceFile *File) {
  return File && File->path().ends_with(".py");
}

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
  std::pair Key(&File, IsNamed && !holdsCommands(File));
  if (std::lock_guard Guard(OutlinesLock); Outlines.contains(Key))
    return Outlines.at(Key);

  CheckedFile Checked = Alone.read(File, IsNamed);
  for (auto &[J, Found] : Checked.Jobs)
    for (const SourceFile *Config : J.GuessedConfigs)
      // A script might lead back to this one.
      if (Config && !holdsCommands(*Config)) {
        confirm(*Config, Found.Found);
        confirm(*Config, Checked.Result.Findings.Found);
      }
  Outline New{std::move(Checked.Result), std::move(Checked.OnReading),
              !Checked.Jobs.empty()};
  New.IsLaunchable = New.HasJobs && frameworkOf(Checked.Jobs[0].Inferred).Bind;
  for (const auto &[J, Found] : Checked.Jobs) {
    Files Used{J.Loc.File};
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
  // What is wrong between a program and its inputs is found in reading it.
  for (const Diagnostic &D : New.OnReading.Found)
    if (Files Named = filesOf(D); llvm::any_of(Named, isPython))
      for (const SourceFile *Other : Named)
        if (Other && Other != &File)
          New.Uses[Other].Found.push_back(D);
  for (auto &[Used, Into] : New.Uses)
    for (const SkippedCheck &Gap : New.OnReading.Skipped)
      if (Gap.UnreadModule == Used)
        Into.Skipped.push_back(Gap);
  std::lock_guard Guard(OutlinesLock);
  return Outlines.try_emplace(Key, std::move(New)).first->second;
}

/// What concerns \p File in the jobs that use it. Null if there is none.
const Findings *Workspace::findAsLaunched(const SourceFile &File) {
  auto Key = Owners.keyOf(File.path());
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

/// Its Entry is null if the file at \p Path is only a module.
Workspace::Program Workspace::programAt(StringRef Path,
                                        const std::string &Folder) {
  Program Found{Alone.sources().tryOpen(shortPath(Path)),
                Owners.launchersOf(Path, Folder)};
  std::erase_if(Found.Scripts, [&](const SourceFile *Script) {
    return Alone.isExcluded(Script->path());
  });
  return Found.Entry && (!Found.Scripts.empty() ||
                         entry::mayBeEntryScript(*Found.Entry))
             ? Found
             : Program();
}

/// The programs among \p File and the Python files that may import it.
std::vector<const Workspace::Program *>
Workspace::programsAround(const SourceFile &File) {
  std::string Folder = Owners.keyOf(File.path()).first,
              Own = absolutePath(File.path());
  std::lock_guard Guard(OwnersLock);
  std::vector<StringRef> Paths = Imports.importersOf(File);
  Paths.push_back(Own);
  llvm::StringMap<Program> &Known = Programs[Folder];
  std::vector<const Program *> Found;
  for (StringRef Path : Paths) {
    auto [Place, IsNew] = Known.try_emplace(Path);
    if (IsNew)
      Place->second = programAt(Path, Folder);
    if (Place->second.Entry)
      Found.push_back(&Place->second);
  }
  return Found;
}

/// What concerns the Python \p File in the jobs that use it, if there are any.
/// A program that no script starts is a job by itself. If \p File \p HasJobs of
/// its own, only those that import it count.
std::optional<Findings> Workspace::findAsImported(const SourceFile &File,
                                                  bool HasJobs) {
  std::optional<Findings> All;
  Files Asked{&File};
  auto UsesOf = [&](const SourceFile *Owner) -> const ByFile & {
    return outlineOf(*Owner, /*IsNamed=*/false).Uses;
  };
  auto Ask = [&](const SourceFile *Owner) {
    if (Asked.insert(Owner).second && UsesOf(Owner).contains(&File))
      (All ? *All : All.emplace()).append(UsesOf(Owner).at(&File));
  };
  for (const Program *Next : programsAround(File)) {
    if (HasJobs && Next->Entry == &File)
      continue;
    bool IsLaunched = false;
    for (const SourceFile *Script : Next->Scripts) {
      Ask(Script);
      IsLaunched |= UsesOf(Script).contains(Next->Entry);
    }
    if (!IsLaunched && !Alone.isExcluded(Next->Entry->path()))
      Ask(Next->Entry);
  }
  // A module has no part in what else a job leaves unchecked.
  if (All)
    std::erase_if(All->Skipped, [&](const SkippedCheck &Gap) {
      return Gap.UnreadModule != &File;
    });
  return All;
}

/// Whether \p File may be a config that means something only through a command.
/// Searching the repository for every other YAML file would be slow.
static bool mayBePartOfConfig(const SourceFile &File) {
  return formatOf(File.path()) == Format::Yaml &&
         llvm::any_of(
             words("defaults: @package batch_size"),
             [&](StringRef Sign) { return File.text().contains(Sign); });
}

/// A script that submits \p Batch may override the size in its header. What is
/// wrong only at a size that no such script uses becomes a remark.
void Workspace::allowForSubmitters(const SourceFile &Batch,
                                   Diagnostics &Found) {
  auto RestsOnSize = [](const Diagnostic &D) {
    return D.Level > Severity::Remark &&
           (D.Id == Rule::WorldSize || D.Id == Rule::BatchDivisibility ||
            D.Id == Rule::ProcessCount);
  };
  const Findings *AsSubmitted =
      llvm::any_of(Found, RestsOnSize) ? findAsLaunched(Batch) : nullptr;
  if (!AsSubmitted)
    return;
  for (Diagnostic &D : llvm::make_filter_range(Found, RestsOnSize))
    if (auto IsSameRule = [&](const auto &Other) { return Other.Id == D.Id; };
        llvm::none_of(AsSubmitted->Found, IsSameRule) &&
        llvm::none_of(AsSubmitted->Skipped, IsSameRule)) {
      D.Level = Severity::Remark;
      D.Notes.push_back(
          {{}, "the scripts that start this one give it another size"});
    }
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
  if (!Found.IsNamed && looksLikeData(Found.Path, Alone.sources()))
    return {Found.Path, FileStatus::Skipped, SkippedAsData.str()};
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
  if (isShellScript(*File))
    allowForSubmitters(*File, Result.Findings.Found);
  // A folder's walk meets the scripts that source a fragment by itself.
  bool MayHaveOwners =
      holdsCommands(*File)
          ? Found.IsNamed && !Own.HasJobs
          : Own.IsLaunchable || (Found.IsNamed && mayBePartOfConfig(*File));
  if (const Findings *AsLaunched =
          MayHaveOwners ? findAsLaunched(*File) : nullptr) {
    Result.Findings = Own.OnReading;
    Result.Findings.append(*AsLaunched);
    if (Result.Status == FileStatus::Skipped && !isShellScript(*File)) {
      Result.Status = FileStatus::Checked;
      Result.Reason.clear();
    }
  }
  if (std::optional<Findings> AsImported =
          isPython(&*File) && Result.Status != FileStatus::Unreadable
              ? findAsImported(*File, Own.HasJobs)
              : std::nullopt) {
    Result.Findings.append(*AsImported);
    if (Result.Status == FileStatus::Skipped) {
      Result.Status = FileStatus::Checked;
      Result.Reason.clear();
    }
  }
  Alone.finish(*File, Own.HasJobs, Result, Archived);
  return Result;
}

std::vector<FileResult> Workspace::checkAll(ArrayRef<FoundPath> Paths) {
  // The order of the threads must not decide what a file is called, so they
  // only look the files up.
  constexpr size_t LookUpsPerThread = 256;
  forEachInParallel(Paths.size(), LookUpsPerThread,
                    [&](size_t I) { Alone.sources().status(Paths[I].Path); });
  for (const FoundPath &Next : Paths)
    Alone.sources().reserveName(Next.Path);
  for (const FoundPath &Next : Paths)
    if (Next.IsArchived)
      Archived.insert(Next.Path);

  // One module may be reached from many scripts.
  llvm::SetVector<const SourceFile *> Launchers;
  for (const FoundPath &Next : Paths)
    if (Next.Path.ends_with(".py") && !Alone.isExcluded(Next.Path))
      if (const SourceFile *File = Alone.sources().tryOpen(Next.Path))
        for (const Program *Each : programsAround(*File))
          Launchers.insert(Each->Scripts.begin(), Each->Scripts.end());

  constexpr size_t FilesPerThread = 16;
  forEachInParallel(Launchers.size(), FilesPerThread, [&](size_t I) {
    outlineOf(*Launchers[I], /*IsNamed=*/false);
  });
  std::vector<FileResult> Results(Paths.size());
  // Scripts go first, or the configs would wait for them one by one.
  std::vector<size_t> Order;
  for (bool TakesScripts : {true, false})
    for (size_t I = 0; I < Paths.size(); ++I)
      if (hasScriptExtension(Paths[I].Path) == TakesScripts)
        Order.push_back(I);
  // Every config waits for the index of who names it. Among many files, one
  // thread builds that while the first scripts wait for the framework's source.
  constexpr size_t ManyFiles = 256;
  forEachInParallel(1 + Order.size(), FilesPerThread, [&](size_t I) {
    if (I > 0) {
      Results[Order[I - 1]] = check(Paths[Order[I - 1]]);
    } else if (Order.size() >= ManyFiles) {
      std::lock_guard Guard(OwnersLock);
      Owners.prepareFor(Paths[Order.back()].Path);
    }
  });
  return Results;
}
