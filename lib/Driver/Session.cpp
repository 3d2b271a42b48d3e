//===- Session.cpp - Reads and checks files -------------------------------===//

#include "Driver/Session.h"

#include "Analysis/Infer.h"
#include "Checks/Checks.h"
#include "Driver/FolderWalk.h"
#include "Driver/Suppressions.h"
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

/// The files that mention \p Config: of the repository, or else of its own
/// folder. A YAML file may name a JSON one, and be named by a script in turn.
std::vector<const SourceFile *> Session::ownersOf(const SourceFile &Config) {
  std::string Folder =
      llvm::sys::path::parent_path(absolutePath(Config.path())).str();
  std::optional<std::string> Root = repositoryRoot(Folder);
  auto [Place, IsNew] = CandidatesIn.try_emplace(Root.value_or(Folder));
  if (IsNew)
    Place->second = findScriptsAndYaml(Root.value_or(Folder),
                                       /*Recurses=*/Root.has_value());

  std::vector<const SourceFile *> Owners;
  for (const std::string &Path : Place->second) {
    bool IsYaml = formatOf(Path).has_value();
    if (IsYaml && formatOf(Config.path()) != Format::Json)
      continue;
    Expected<const SourceFile &> File = Sources.open(Path);
    if (llvm::errorToBool(File.takeError()) ||
        !File->text().contains(llvm::sys::path::filename(Config.path())))
      continue;
    std::vector<const SourceFile *> Above =
        IsYaml ? ownersOf(*File) : std::vector<const SourceFile *>();
    llvm::append_range(Owners, Above);
    if (Above.empty())
      Owners.push_back(&*File);
  }
  return Owners;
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
  for (const SourceFile *Owner : ownersOf(Config)) {
    if (Owner == &Config || Reader.projectOf(*Owner).matches(Owner->path()))
      continue;
    for (const ShownJob &Each : checkAlone(*Owner, /*IsNamed=*/false).Jobs) {
      if (!Each.Inferred.reads(&Config) &&
          llvm::none_of(Each.Checked.Found, Concerns))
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

static void applyLevels(const Project &Settings, Findings &All) {
  auto IsOff = [&](const auto &Item) {
    return Settings.Levels.contains(Item.Id) && !Settings.Levels.at(Item.Id);
  };
  std::erase_if(All.Found, IsOff);
  std::erase_if(All.Skipped, IsOff);
  for (Diagnostic &D : All.Found)
    if (Settings.Levels.contains(D.Id))
      D.Level = *Settings.Levels.at(D.Id);
}

Expected<CheckedFile> Session::check(StringRef Path, bool IsNamed) {
  Expected<const SourceFile &> File = Sources.open(Path);
  if (!File)
    return explainUnopened(File.takeError(), Path, IsNamed);
  const Project &Settings = Reader.projectOf(*File);
  if (FindsOwners && Settings.matches(Path))
    return CheckedFile{
        {Path.str(), FileStatus::Skipped, "meshc.toml excludes it", IsNamed}};
  CheckedFile Checked = checkAlone(*File, IsNamed);
  FileResult &Result = Checked.Result;
  Result.Path = Path;
  Result.IsNamed = IsNamed;

  // A script knows the cluster and the overrides, so its view is the better
  // one.
  Findings &All = Result.Findings;
  // A folder's walk meets the scripts that source a fragment by itself.
  bool HasOwners =
      isShellScript(*File)
          ? IsNamed && Checked.Jobs.empty()
          : !Checked.Jobs.empty() && frameworkOf(Checked.Jobs[0].Inferred).Bind;
  if (FindsOwners && HasOwners)
    if (std::optional<Findings> AsLaunched = checkAsLaunched(*File)) {
      All = Checked.OnReading;
      append(All, *AsLaunched);
    }
  // A fragment's comments may serve the script that sources it.
  applySuppressions(All, Checked.Jobs.empty() ? nullptr : &*File);
  applyLevels(Settings, All);
  if (!All.Skipped.empty()) {
    Result.Status = FileStatus::Partial;
    Result.Reason = describeSkipped(All.Skipped);
  }

  RepeatFilter().apply(All.Found);
  auto Place = [](const Diagnostic &D) {
    return std::tuple(D.Loc.File->path(), D.Loc.Begin, D.Id,
                      StringRef(D.Message));
  };
  llvm::sort(All.Found, [&](const Diagnostic &Left, const Diagnostic &Right) {
    return Place(Left) < Place(Right);
  });
  return Checked;
}
