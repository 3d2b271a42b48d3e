//===- Survey.h - Checks files as the files around them use them ----------===//

#ifndef MESHC_DRIVER_SURVEY_H
#define MESHC_DRIVER_SURVEY_H

#include "Driver/FolderWalk.h"
#include "Driver/OwnerFinder.h"
#include "Driver/Session.h"

namespace meshc {

/// A script knows the cluster and the overrides, so its view of a config is
/// better than the config's own.
class Survey {
public:
  Survey(SourceManager &Sources, const JobOptions &Options)
      : Alone(Sources, Options), Owners(Sources),
        IsGivenCheckpoint(!Options.Checkpoint.unset()) {}

  FileResult check(const FoundPath &Found);
  /// On every core.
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
  const Findings *findAsLaunched(const SourceFile &File);

  Session Alone;
  OwnerFinder Owners;
  bool IsGivenCheckpoint;

  std::mutex OutlinesLock, OwnersLock;
  std::map<std::pair<const SourceFile *, bool>, Outline> Outlines;
  /// The uses of all the owners of a key together.
  std::map<std::pair<std::string, std::string>, ByFile> UsesByKey;
};

} // namespace meshc

#endif // MESHC_DRIVER_SURVEY_H
