//===- Baseline.h - Findings that are already known -----------------------===//

#ifndef MESHC_WORKSPACE_BASELINE_H
#define MESHC_WORKSPACE_BASELINE_H

#include "Report/CheckReport.h"

#include <set>

namespace meshc {

/// Knows a finding by its rule, its job, a digest of its line and the numbers
/// that it rests on. So it stays known when the line moves or the message is
/// reworded, and the file holds no text of the user's.
class Baseline {
public:
  Baseline(std::string Path, SourceManager &Sources)
      : Path(std::move(Path)), Sources(Sources) {}

  llvm::Error read();
  /// Takes the known findings out of \p Files, and counts them there.
  void hideIn(std::vector<FileResult> &Files) const;
  /// Reads the file, replaces what it says of \p Files and writes it, while
  /// other runs wait. Files that are gone from under \p Walked are forgotten.
  llvm::Error update(ArrayRef<FileResult> Files, ArrayRef<std::string> Walked);
  int64_t size() const { return std::ssize(Known); }

private:
  struct Entry {
    /// The script or config that has the job.
    std::string Job;
    /// The file that has the line. Empty if the entry comes from version 1.
    std::string File;
    std::string Rule;
    std::string Line;
    /// Sorted.
    std::vector<int64_t> Numbers;

    auto operator<=>(const Entry &) const = default;
    bool hides(const Entry &Found, StringRef Checked) const;
  };

  std::string folder() const;
  std::string nameOf(StringRef File) const;
  Entry entryFor(const FileResult &Checked, const Diagnostic &D) const;
  void record(ArrayRef<FileResult> Files, ArrayRef<std::string> Walked);
  llvm::Error write() const;

  std::string Path;
  SourceManager &Sources;
  std::multiset<Entry> Known;
};

} // namespace meshc

#endif // MESHC_WORKSPACE_BASELINE_H
