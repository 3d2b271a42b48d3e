//===- Session.h - Reads and checks files ---------------------------------===//

#ifndef MESHC_WORKSPACE_SESSION_H
#define MESHC_WORKSPACE_SESSION_H

#include "Frontend/Frontend.h"
#include "Report/CheckReport.h"
#include "Report/ShowReport.h"

#include <map>
#include <set>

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
  void finish(const SourceFile &File, bool HasJobs, FileResult &Result,
              bool IsArchived = false);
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

/// Reports a fault in a file that several jobs share only once, or once for
/// each file that starts such jobs.
class RepeatFilter {
public:
  enum Scope { Once, OnceForEachJobFile };
  explicit RepeatFilter(Scope Kept) : Kept(Kept) {}

  /// Learns of findings that will be given to apply, which keeps the most
  /// severe of equal ones, and of those that launches with other numbers have
  /// at one place in a program.
  void foresee(const Diagnostics &Found);
  void apply(Diagnostics &Found);

private:
  Scope Kept;
  std::set<
      std::tuple<const SourceFile *, const SourceFile *, size_t, std::string>>
      Reported;
  /// The highest level that any job gives to a message at a place.
  std::map<std::tuple<const SourceFile *, size_t, std::string>, Severity>
      Highest;
  /// For each place and rule, the first file whose job had a finding there.
  std::map<std::tuple<const SourceFile *, size_t, Rule, Severity>,
           const SourceFile *>
      Owners;
  /// For each place in a program and rule, the level that is yet to be
  /// reported.
  std::map<std::tuple<const SourceFile *, size_t, Rule>,
           std::optional<Severity>>
      Gravest;
};

} // namespace meshc

#endif // MESHC_WORKSPACE_SESSION_H
