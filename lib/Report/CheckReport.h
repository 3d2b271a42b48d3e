//===- CheckReport.h - Prints what `check` found --------------------------===//

#ifndef MESHC_REPORT_CHECKREPORT_H
#define MESHC_REPORT_CHECKREPORT_H

#include "Analysis/Checker.h"

namespace meshc {

struct FileResult {
  std::string Path;
  FileStatus Status = FileStatus::Checked;
  /// Why Status is not Checked.
  std::string Reason;
  /// Whether the user chose this file, not a folder that has it.
  bool IsNamed = false;
  meshc::Findings Findings;
  bool CannotBeOpened = false;
  /// The findings that a baseline hides.
  int64_t InBaseline = 0;
  /// A meshc.toml is checked too, but the summary does not count it as a job.
  bool IsProjectFile = false;
};

/// Which files that were not fully checked get a line that says why.
enum class Detail { NoFiles, NamedFiles, AllFiles };

void printDiagnostic(const Diagnostic &D, raw_ostream &OS);
/// "path: partly checked: why".
void printStatus(const FileResult &File, raw_ostream &OS);
/// The errors and warnings, a line each, for the end of another report.
void printProblems(ArrayRef<Diagnostic> Found, raw_ostream &OS);
void printCheckText(ArrayRef<FileResult> Files, Detail Level, raw_ostream &OS);
void printCheckJson(ArrayRef<FileResult> Files, raw_ostream &OS);
void printCheckSarif(ArrayRef<FileResult> Files, StringRef Version,
                     raw_ostream &OS);
/// As the workflow commands that GitHub Actions turns into annotations.
void printCheckGitHub(ArrayRef<FileResult> Files, raw_ostream &OS);

/// "3 jobs checked, ...; 2 errors".
std::string summaryOf(ArrayRef<FileResult> Files);

/// Each reason once, up to \p MaxShown of them.
std::string describeSkipped(ArrayRef<SkippedCheck> Skipped,
                            size_t MaxShown = SIZE_MAX);

} // namespace meshc

#endif // MESHC_REPORT_CHECKREPORT_H
