//===- Session.cpp - Reads and checks files -------------------------------===//

#include "Driver/Session.h"

#include "Analysis/Infer.h"
#include "Checks/Checks.h"
#include "Driver/FolderWalk.h"
#include "Support/Paths.h"

#include "llvm/Support/Path.h"

using namespace meshc;

static void append(Findings &Into, const Findings &More) {
  llvm::append_range(Into.Found, More.Found);
  llvm::append_range(Into.Skipped, More.Skipped);
}

const CheckedFile &Session::checkAlone(const SourceFile &File, bool IsNamed) {
  if (auto Known = Scripts.find(&File); Known != Scripts.end())
    return Known->second;
  Input In = Reader.read(File, IsNamed);
  CheckedFile &Checked = isShellScript(File) ? Scripts[&File] : LastConfig;
  Checked = {{File.path().str(), In.Status, In.Reason, IsNamed, In.Findings},
             {},
             In.Findings};
  for (const Job &Stated : In.Jobs) {
    Checked.Jobs.push_back({infer(Stated), checkJob(Stated)});
    append(Checked.Result.Findings, Checked.Jobs.back().Checked);
  }
  return Checked;
}

/// Those of the repository, or else those in the config's own folder.
ArrayRef<const SourceFile *> Session::scriptsAround(const SourceFile &Config) {
  std::string Folder =
      llvm::sys::path::parent_path(absolutePath(Config.path())).str();
  std::optional<std::string> Root = repositoryRoot(Folder);
  auto [Place, IsNew] = ScriptsIn.try_emplace(Root.value_or(Folder));
  if (IsNew)
    for (const std::string &Path :
         findScripts(Root.value_or(Folder), /*Recurses=*/Root.has_value())) {
      if (Expected<const SourceFile &> Script = Sources.open(shortPath(Path)))
        Place->second.push_back(&*Script);
      else
        llvm::consumeError(Script.takeError());
    }
  return Place->second;
}

/// What concerns \p Config in the jobs that use it. Nothing if there is none.
std::optional<Findings> Session::checkAsLaunched(const SourceFile &Config) {
  auto Concerns = [&](const Diagnostic &D) {
    return (D.Id == Rule::CheckpointMesh && IsGivenCheckpoint) ||
           D.Loc.File == &Config || llvm::any_of(D.Notes, [&](const Note &N) {
             return N.Loc.File == &Config;
           });
  };
  std::optional<Findings> All;
  for (const SourceFile *Script : scriptsAround(Config)) {
    if (!Script->text().contains(llvm::sys::path::filename(Config.path())))
      continue;
    for (const ShownJob &Each : checkAlone(*Script, /*IsNamed=*/false).Jobs) {
      if (!Each.Inferred.reads(&Config))
        continue;
      if (!All)
        All.emplace();
      llvm::copy_if(Each.Checked.Found, std::back_inserter(All->Found),
                    Concerns);
      llvm::append_range(All->Skipped, Each.Checked.Skipped);
    }
  }
  return All;
}

/// A file that is too large to be a config is skipped, not unreadable.
static Expected<CheckedFile> explainUnopened(llvm::Error Failure,
                                             StringRef Path, bool IsNamed) {
  if (llvm::Error Other = llvm::handleErrors(
          std::move(Failure), [](std::unique_ptr<llvm::ECError> Info) {
            return Info->convertToErrorCode() == std::errc::file_too_large
                       ? llvm::Error(llvm::Error::success())
                       : llvm::Error(std::move(Info));
          }))
    return Other;
  return CheckedFile{
      {Path.str(), FileStatus::Skipped,
       formatted("it is larger than {} MiB", SourceManager::MaxFileSize >> 20),
       IsNamed}};
}

Expected<CheckedFile> Session::check(StringRef Path, bool IsNamed) {
  Expected<const SourceFile &> File = Sources.open(Path);
  if (!File)
    return explainUnopened(File.takeError(), Path, IsNamed);
  CheckedFile Checked = checkAlone(*File, IsNamed);
  FileResult &Result = Checked.Result;
  Result.Path = Path;
  Result.IsNamed = IsNamed;

  // A script knows the cluster and the overrides, so its view is the better
  // one.
  Findings &All = Result.Findings;
  if (FindsScripts && !Checked.Jobs.empty() && !isShellScript(*File) &&
      frameworkOf(Checked.Jobs[0].Inferred).Bind)
    if (std::optional<Findings> AsLaunched = checkAsLaunched(*File)) {
      All = Checked.OnReading;
      append(All, *AsLaunched);
    }
  if (!All.Skipped.empty()) {
    Result.Status = FileStatus::Partial;
    Result.Reason = describeSkipped(All.Skipped);
  }

  std::erase_if(All.Found, [&](const Diagnostic &D) {
    return !Reported.emplace(D.Loc.File, D.Loc.Begin, D.Message).second;
  });
  auto Place = [](const Diagnostic &D) {
    return std::tuple(D.Loc.File->path(), D.Loc.Begin, D.Id,
                      StringRef(D.Message));
  };
  llvm::sort(All.Found, [&](const Diagnostic &Left, const Diagnostic &Right) {
    return Place(Left) < Place(Right);
  });
  return Checked;
}
