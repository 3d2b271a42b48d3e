//===- Baseline.h - Findings that are already known -----------------------===//

#ifndef MESHC_DRIVER_BASELINE_H
#define MESHC_DRIVER_BASELINE_H

#include "Report/CheckReport.h"

#include <set>

namespace meshc {

/// A finding is known by the file that was checked, its rule, its message and
/// the text of its line, so it stays known when the line moves.
class Baseline {
public:
  explicit Baseline(std::string Path) : Path(std::move(Path)) {}

  llvm::Error read();
  /// Takes the known findings out of \p Files, and counts them there.
  void hideIn(std::vector<FileResult> &Files) const;
  /// Replaces what it knows of \p Files, and forgets files that are gone.
  void record(ArrayRef<FileResult> Files);
  llvm::Error write() const;
  int64_t size() const { return std::ssize(Known); }

private:
  /// In the order of FieldNames.
  using Fingerprint = std::array<std::string, 4>;

  std::string entryFor(StringRef File) const;
  Fingerprint fingerprintOf(const FileResult &File, const Diagnostic &D) const;

  std::string Path;
  std::multiset<Fingerprint> Known;
};

} // namespace meshc

#endif // MESHC_DRIVER_BASELINE_H
