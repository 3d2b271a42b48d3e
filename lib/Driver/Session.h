//===- Session.h - Reads and checks files ---------------------------------===//

#ifndef MESHC_DRIVER_SESSION_H
#define MESHC_DRIVER_SESSION_H

#include "Frontend/Frontend.h"
#include "Report/CheckReport.h"

#include <set>

namespace meshc {

struct CheckedFile {
  FileResult Result;
  /// As it is stated.
  std::optional<meshc::Job> Job;
};

/// One run over some files. Its results point into files that it owns.
class Session {
public:
  explicit Session(JobOptions Options) : Reader(Sources, std::move(Options)) {}

  /// Fails if the file cannot be opened.
  Expected<CheckedFile> check(StringRef Path, bool IsNamed);
  CheckedFile check(const SourceFile &File, bool IsNamed);

  SourceManager &sources() { return Sources; }

private:
  SourceManager Sources;
  Frontend Reader;
  /// A fault in a file that several jobs share is reported once.
  std::set<std::tuple<const SourceFile *, size_t, std::string>> Reported;
};

} // namespace meshc

#endif // MESHC_DRIVER_SESSION_H
