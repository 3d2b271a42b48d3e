//===- Session.h - Reads and checks files ---------------------------------===//

#ifndef MESHC_DRIVER_SESSION_H
#define MESHC_DRIVER_SESSION_H

#include "Frontend/Frontend.h"
#include "Report/CheckReport.h"
#include "Report/ShowReport.h"

#include <set>

namespace meshc {

struct CheckedFile {
  FileResult Result;
  std::vector<ShownJob> Jobs;
  /// What was found in reading it, before any job was checked.
  Findings OnReading;
};

/// Checks files on one thread.
class Session {
public:
  /// With \p FindsOwners, a config is checked as the files that name it use it.
  Session(SourceManager &Sources, JobOptions Options, bool FindsOwners = false)
      : IsGivenCheckpoint(!Options.Checkpoint.unset()), Sources(Sources),
        Reader(Sources, std::move(Options)), FindsOwners(FindsOwners) {}

  /// Fails if the file cannot be opened.
  Expected<CheckedFile> check(StringRef Path, bool IsNamed);

  SourceManager &sources() { return Sources; }

private:
  const CheckedFile &checkAlone(const SourceFile &File, bool IsNamed);
  std::vector<const SourceFile *> ownersOf(const SourceFile &Config);
  std::optional<Findings> checkAsLaunched(const SourceFile &Config);

  bool IsGivenCheckpoint;
  SourceManager &Sources;
  Frontend Reader;
  bool FindsOwners;
  /// A script is evaluated once, however many configs it names.
  std::map<const SourceFile *, CheckedFile> Scripts;
  CheckedFile LastConfig;
  /// The scripts and YAML files, by the folder in which they were looked for.
  llvm::StringMap<std::vector<std::string>> CandidatesIn;
};

/// Reports a fault in a file that several jobs share only once.
class RepeatFilter {
public:
  void apply(Diagnostics &Found) {
    std::erase_if(Found, [&](const Diagnostic &D) {
      return !Reported.emplace(D.Loc.File, D.Loc.Begin, D.Message).second;
    });
  }

private:
  std::set<std::tuple<const SourceFile *, size_t, std::string>> Reported;
};

} // namespace meshc

#endif // MESHC_DRIVER_SESSION_H
