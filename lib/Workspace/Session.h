//===- Session.h - Reads and checks files ---------------------------------===//

#ifndef MESHC_WORKSPACE_SESSION_H
#define MESHC_WORKSPACE_SESSION_H

#include "Frontend/Frontend.h"
#include "Report/CheckReport.h"
#include "Report/ShowReport.h"

#include "llvm/ADT/StringSet.h"

namespace meshc {

struct CheckedFile {
  FileResult Result;
  std::vector<ShownJob> Jobs;
  /// What was found in reading it, before any job was checked.
  Findings OnReading;
};

/// Checks each file by itself. Threads may share it.
class Session {
public:
  Session(SourceManager &Sources, JobOptions Options)
      : Sources(Sources), Reader(Sources, std::move(Options)) {}

  /// Fails if the file cannot be opened.
  Expected<CheckedFile> check(StringRef Path, bool IsNamed);

  /// \name The steps of check
  /// @{
  CheckedFile read(const SourceFile &File, bool IsNamed);
  /// Applies comments and levels to the findings, and puts them in order.
  /// \p Archived has the paths of the files whose jobs are retired.
  void finish(const SourceFile &File, bool HasJobs, FileResult &Result,
              const llvm::StringSet<> &Archived = {});
  /// @}

  SourceManager &sources() { return Sources; }

  bool isExcluded(StringRef Path) {
    return Reader.projectOf(Path).matches(Path);
  }
  /// The result for a file that SourceManager::open failed on.
  FileResult explainUnopened(StringRef Path, llvm::Error Failure);

private:
  SourceManager &Sources;
  Frontend Reader;
};

} // namespace meshc

#endif // MESHC_WORKSPACE_SESSION_H
