//===- Workspace.h - Checks files in their context ------------------------===//

#ifndef MESHC_WORKSPACE_WORKSPACE_H
#define MESHC_WORKSPACE_WORKSPACE_H

#include "Workspace/FolderWalk.h"
#include "Workspace/ReferenceIndex.h"
#include "Workspace/Session.h"

namespace meshc {

/// A script knows the cluster and the overrides, so its view of a config is
/// better than the config's own.
class Workspace {
public:
  Workspace(SourceManager &Sources, const JobOptions &Options)
      : Alone(Sources, Options), Owners(Sources),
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

  const Outline &outlineOf(const SourceFile &File, bool IsNamed);
  void confirm(const SourceFile &Config, Diagnostics &Found);
  const Findings *findAsLaunched(const SourceFile &File);

  Session Alone;
  ReferenceIndex Owners;
  bool IsGivenCheckpoint;

  std::mutex OutlinesLock, OwnersLock;
  std::map<std::pair<const SourceFile *, bool>, Outline> Outlines;
  /// The uses of all the owners of a key together.
  std::map<std::pair<std::string, std::string>, ByFile> UsesByKey;
};

} // namespace meshc

#endif // MESHC_WORKSPACE_WORKSPACE_H
