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

/// One run over some files. Its results point into files that it owns.
class Session {
public:
  /// With \p FindsScripts, a config is checked as the scripts around it launch
  /// it.
  explicit Session(JobOptions Options, bool FindsScripts = false)
      : IsGivenCheckpoint(!Options.Checkpoint.unset()),
        Reader(Sources, std::move(Options)), FindsScripts(FindsScripts) {}

  /// Fails if the file cannot be opened.
  Expected<CheckedFile> check(StringRef Path, bool IsNamed);

  SourceManager &sources() { return Sources; }

private:
  const CheckedFile &checkAlone(const SourceFile &File, bool IsNamed);
  ArrayRef<const SourceFile *> scriptsAround(const SourceFile &Config);
  std::optional<Findings> checkAsLaunched(const SourceFile &Config);

  bool IsGivenCheckpoint;
  SourceManager Sources;
  Frontend Reader;
  bool FindsScripts;
  /// A script is evaluated once, however many configs it names.
  std::map<const SourceFile *, CheckedFile> Scripts;
  CheckedFile LastConfig;
  /// By the folder in which they were looked for.
  llvm::StringMap<std::vector<const SourceFile *>> ScriptsIn;
  /// A fault in a file that several jobs share is reported once.
  std::set<std::tuple<const SourceFile *, size_t, std::string>> Reported;
};

} // namespace meshc

#endif // MESHC_DRIVER_SESSION_H
