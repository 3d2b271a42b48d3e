//===- CheckReport.h - Prints what `check` found --------------------------===//

#ifndef MESHC_REPORT_CHECKREPORT_H
#define MESHC_REPORT_CHECKREPORT_H

#include "Analysis/Checker.h"

namespace meshc {

struct FileResult {
  std::string Path;
  FileStatus Status = FileStatus::Checked;
  /// Why it is not Checked.
  std::string Reason;
  /// Whether the user chose this file, not a folder that has it.
  bool IsNamed = false;
  meshc::Findings Findings;
};

/// Which files that were not fully checked get a line that says why.
enum class Detail { NoFiles, NamedFiles, AllFiles };

void printDiagnostic(const Diagnostic &D, raw_ostream &OS);
/// "path: partly checked: why".
void printStatus(const FileResult &File, raw_ostream &OS);
void printCheckText(ArrayRef<FileResult> Files, Detail Level, raw_ostream &OS);
void printCheckJson(ArrayRef<FileResult> Files, raw_ostream &OS);

/// "why [rule, rule]; why [rule]".
std::string describeSkipped(ArrayRef<SkippedCheck> Skipped);

} // namespace meshc

#endif // MESHC_REPORT_CHECKREPORT_H
