//===- Baseline.cpp - Findings that are already known ---------------------===//

#include "Driver/Baseline.h"

#include "Report/Json.h"
#include "Support/OutputFile.h"
#include "Support/Paths.h"
#include "Syntax/Document.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace meshc;

constexpr StringLiteral FieldNames[] = {"file", "rule", "message", "source"};

static std::string asText(StringRef Bytes) {
  return toJson(Bytes).getAsString()->str();
}

std::string Baseline::entryFor(StringRef File) const {
  return asText(
      relativePath(File, llvm::sys::path::parent_path(absolutePath(Path))));
}

Baseline::Fingerprint Baseline::fingerprintOf(const FileResult &File,
                                              const Diagnostic &D) const {
  constexpr size_t MaxKept = 200;
  // Indentation, a continuation and a comment say nothing about the finding.
  StringRef Line =
      D.Loc.File->lineAt(D.Loc.Begin).split(" #").first.trim(" \t\r\\");
  return {entryFor(File.Path), toText(D.Id), asText(D.Message),
          asText(Line.take_front(MaxKept))};
}

llvm::Error Baseline::read() {
  constexpr uint64_t MaxSize = 64 << 20;
  SourceManager Sources;
  Expected<const SourceFile &> File = Sources.open(Path, MaxSize);
  if (!File)
    return failure(
        formatted("cannot open the baseline {}: {} (--write-baseline makes it)",
                  Path, toString(File.takeError())));
  Document Doc(*File, Format::Json);
  if (const std::optional<Diagnostic> &Error = Doc.error())
    return failure(formatted("{}: {}", Error->Loc, Error->Message));
  const Node *Version = Doc.root()->find("version"),
             *List = Doc.root()->find("findings");
  if (!Version || Version->Whole != 1 || !List || !List->is(Node::List))
    return failure(formatted("{} is no baseline of version 1", Path));
  for (const Node *Item : List->Items) {
    Fingerprint Next;
    for (auto [Name, Field] : llvm::zip(FieldNames, Next)) {
      if (!Item->find(Name))
        return failure(
            formatted("{}: this finding has no \"{}\"", Item->Loc, Name));
      Field = Item->find(Name)->Text;
    }
    Known.insert(Next);
  }
  return llvm::Error::success();
}

void Baseline::hideIn(std::vector<FileResult> &Files) const {
  std::multiset<Fingerprint> Left = Known;
  for (FileResult &File : Files)
    File.InBaseline =
        int64_t(std::erase_if(File.Findings.Found, [&](const Diagnostic &D) {
          return !Left.extract(fingerprintOf(File, D)).empty();
        }));
}

void Baseline::record(ArrayRef<FileResult> Files) {
  std::multiset<Fingerprint> Now;
  llvm::StringSet<> Seen;
  for (const FileResult &File : Files) {
    Seen.insert(entryFor(File.Path));
    for (const Diagnostic &D : File.Findings.Found)
      Now.insert(fingerprintOf(File, D));
  }
  std::string Folder = llvm::sys::path::parent_path(absolutePath(Path)).str();
  std::erase_if(Known, [&](const Fingerprint &Old) {
    return Seen.contains(Old[0]) ||
           !llvm::sys::fs::exists(absolutePath(Old[0], Folder));
  });
  Known.merge(Now);
}

llvm::Error Baseline::write() const {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  writeReport(OS, [&](llvm::json::OStream &Out) {
    Out.attributeArray("findings", [&] {
      for (const Fingerprint &Next : Known)
        Out.object([&] {
          for (auto [Name, Field] : llvm::zip(FieldNames, Next))
            Out.attribute(Name, Field);
        });
    });
  });
  if (llvm::Error Failure = writeFile(Path, Text))
    return failure(
        formatted("cannot write {}: {}", Path, toString(std::move(Failure))));
  return llvm::Error::success();
}
