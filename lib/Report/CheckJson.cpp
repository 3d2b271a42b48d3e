//===- CheckJson.cpp - What `check` found, as JSON ------------------------===//

#include "Report/CheckReport.h"
#include "Report/Json.h"

using namespace meshc;
using llvm::json::OStream;

static void writeDiagnostic(OStream &Out, const Diagnostic &D) {
  Out.attribute("rule", nameOf(D.Id));
  Out.attribute("severity", nameOf(D.Level));
  Out.attribute("message", toJson(D.Message));
  writeLocation(Out, D.Loc);
  writeObjects(Out, "notes", D.Notes, [&](const Note &N) {
    Out.attribute("message", toJson(N.Message));
    writeLocation(Out, N.Loc);
  });
  Out.attribute("help", textOrNull(D.Help));
}

void meshc::printCheckJson(ArrayRef<FileResult> Files, raw_ostream &OS) {
  writeReport(OS, [&](OStream &Out) {
    Out.attributeArray("diagnostics", [&] {
      for (const FileResult &File : Files)
        for (const Diagnostic &D : File.Findings.Found)
          Out.object([&] { writeDiagnostic(Out, D); });
    });
    writeObjects(Out, "files", Files, [&](const FileResult &File) {
      Out.attribute("path", toJson(File.Path));
      Out.attribute("status", nameOf(File.Status));
      Out.attribute("reason", textOrNull(File.Reason));
      writeSkippedChecks(Out, File.Findings.Skipped);
    });
  });
}
