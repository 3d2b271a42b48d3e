//===- CheckSarif.cpp - Findings as SARIF 2.1.0 ---------------------------===//

#include "Checks/Checks.h"
#include "Report/CheckReport.h"
#include "Report/Json.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using llvm::json::Array;
using llvm::json::Object;

static std::string uriOf(StringRef Path) {
  std::string Uri = Path.starts_with("/") ? "file://" : "";
  for (char C : Path)
    Uri += llvm::isAlnum(C) || StringRef("-._~/").contains(C)
               ? std::string(1, C)
               : "%" + llvm::toHex(StringRef(&C, 1));
  return Uri;
}

static Object textOf(StringRef Text) { return Object{{"text", toJson(Text)}}; }

/// \p Loc may be nowhere, for the whole of a file.
static Object locationOf(StringRef Path, const Location &Loc) {
  Object Physical{{"artifactLocation", Object{{"uri", uriOf(Path)}}}};
  if (Loc) {
    Position Begin = Loc.position(),
             End = Loc.File->positionOf(std::max(Loc.Begin, Loc.End));
    Physical["region"] = Object{{"startLine", Begin.Line},
                                {"startColumn", Begin.Column},
                                {"endLine", End.Line},
                                {"endColumn", End.Column}};
  }
  return Object{{"physicalLocation", std::move(Physical)}};
}

static Object resultOf(const Diagnostic &D) {
  Array Related;
  std::string Message = D.Message;
  for (const Note &N : D.Notes) {
    // GitHub rejects a whole upload for one related location without a place.
    if (!N.Loc) {
      Message += "\n" + toText(N);
      continue;
    }
    Object Place = locationOf(N.Loc.File->path(), N.Loc);
    Place["id"] = Related.size();
    Place["message"] = textOf(N.Message);
    Related.push_back(std::move(Place));
  }
  return Object{
      {"ruleId", nameOf(D.Id)},
      {"ruleIndex", static_cast<int>(D.Id)},
      {"level", D.Level == Severity::Remark ? "note" : nameOf(D.Level)},
      {"message",
       textOf(D.Help.empty() ? Message : Message + "\nhelp: " + D.Help)},
      {"locations", Array{locationOf(D.Loc.File->path(), D.Loc)}},
      {"relatedLocations", std::move(Related)}};
}

void meshc::printCheckSarif(ArrayRef<FileResult> Files, StringRef Version,
                            raw_ostream &OS) {
  Array Rules, Results, Notices;
  for (const RuleEntry &Entry : allRules())
    Rules.push_back(
        Object{{"id", nameOf(Entry.Id)},
               {"shortDescription", textOf(Entry.Info.Summary)},
               {"help", Object{{"text", Entry.Info.Explanation.trim()},
                               {"markdown", Entry.Info.Explanation.trim()}}}});
  bool Succeeded = true;
  for (const FileResult &File : Files) {
    for (const Diagnostic &D : File.Findings.Found)
      Results.push_back(resultOf(D));
    if (File.Status == FileStatus::Partial ||
        File.Status == FileStatus::Unreadable)
      Notices.push_back(Object{
          {"level", File.Status == FileStatus::Partial ? "note" : "warning"},
          {"message", textOf(formatted("{}: {}", File.Status, File.Reason))},
          {"locations", Array{locationOf(File.Path, {})}}});
    Succeeded &= !(File.CannotBeOpened && File.IsNamed);
  }
  Object Run{{"tool", Object{{"driver", Object{{"name", "meshc"},
                                               {"version", Version},
                                               {"rules", std::move(Rules)}}}}},
             {"columnKind", "unicodeCodePoints"},
             {"invocations", Array{Object{{"executionSuccessful", Succeeded},
                                          {"toolExecutionNotifications",
                                           std::move(Notices)}}}},
             {"results", std::move(Results)}};
  printJson(OS, [&](llvm::json::OStream &Out) {
    Out.value(
        Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Array{std::move(Run)}}});
  });
}
