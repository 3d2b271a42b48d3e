//===- CheckGitHub.cpp - Findings as annotations --------------------------===//

#include "Report/CheckReport.h"

using namespace meshc;

/// Escapes text for a workflow command, in which a comma or a colon would also
/// end a property.
static std::string escapedForCommand(StringRef Text, bool IsProperty = false) {
  std::string Result;
  for (char C : printable(Text))
    Result += C == '%'                 ? "%25"
              : C == ',' && IsProperty ? "%2C"
              : C == ':' && IsProperty ? "%3A"
                                       : std::string(1, C);
  return Result;
}

void meshc::printCheckGitHub(ArrayRef<FileResult> Files, raw_ostream &OS) {
  for (const FileResult &File : Files) {
    for (const Diagnostic &D : File.Findings.Found) {
      Position At = D.Loc.position();
      OS << formatted(
          "::{} file={},line={},col={},title=meshc ({})::{}",
          D.Level == Severity::Remark ? "notice" : nameOf(D.Level),
          escapedForCommand(D.Loc.File->path(), /*IsProperty=*/true), At.Line,
          At.Column, D.Id, escapedForCommand(D.Message));
      for (const Note &N : D.Notes)
        OS << "%0A" << escapedForCommand(toText(N));
      OS << (D.Help.empty() ? "" : "%0Ahelp: " + escapedForCommand(D.Help))
         << '\n';
    }
    if (File.Status == FileStatus::Unreadable && File.Findings.Found.empty())
      OS << formatted("::notice file={},title=meshc::unreadable: {}\n",
                      escapedForCommand(File.Path, /*IsProperty=*/true),
                      escapedForCommand(File.Reason));
  }
  OS << summaryOf(Files) << '\n';
}
