//===- Workspace.h - Checks files in their context ------------------------===//

#ifndef MESHC_WORKSPACE_WORKSPACE_H
#define MESHC_WORKSPACE_WORKSPACE_H

#include "Workspace/FolderWalk.h"
#include "Workspace/ImportIndex.h"
#include "Workspace/ReferenceIndex.h"
#include "Workspace/Session.h"

namespace meshc {

/// A script knows the cluster and the overrides, so its view of a config is
/// better than the config's own. A Python module has no view of its own at all.
class Workspace {
public:
  Workspace(SourceManager &Sources, const JobOptions &Options)
      : Alone(Sources, Options), Owners(Sources), Imports(Sources),
        IsGivenCheckpoint(!Options.Checkpoint.unset()) {}

  FileResult check(const FoundPath &Found);
  /// Checks the files in parallel, on every core.
  std::vector<FileResult> checkAll(ArrayRef<FoundPath> Paths);

private:
  using ByFile = std::map<const SourceFile *, Findings>;

  /// What is kept of a file that has been read. Its jobs would take too much
  /// room.
  struct Outline {
    FileResult Result;
    Findings OnReading;
    bool HasJobs = false;
    /// Whether its framework can be started with it.
    bool IsLaunchable = false;
    /// What concerns each file that its jobs use.
    ByFile Uses;
  };

  /// A Python file that may be run, and the scripts that may run it.
  struct Program {
    const SourceFile *Entry = nullptr;
    std::vector<const SourceFile *> Scripts;
  };

  Program programAt(StringRef Path, const std::string &Folder);
  std::vector<const Program *> programsAround(const SourceFile &File);
  const Outline &outlineOf(const SourceFile &File, bool IsNamed);
  void confirm(const SourceFile &Config, Diagnostics &Found);
  const Findings *findAsLaunched(const SourceFile &File);
  void allowForSubmitters(const SourceFile &Batch, Diagnostics &Found);
  std::optional<Findings> findAsImported(const SourceFile &File, bool HasJobs);

  Session Alone;
  ReferenceIndex Owners;
  ImportIndex Imports;
  bool IsGivenCheckpoint;
  /// The paths of checkAll that are archived.
  llvm::StringSet<> Archived;

  std::mutex OutlinesLock, OwnersLock;
  std::map<std::pair<const SourceFile *, bool>, Outline> Outlines;
  /// By repository and absolute path. Modules have their importers in common.
  llvm::StringMap<llvm::StringMap<Program>> Programs;
  /// The uses of all the owners of a key together.
  std::map<std::pair<std::string, std::string>, ByFile> UsesByKey;
};

} // namespace meshc

#endif // MESHC_WORKSPACE_WORKSPACE_H
