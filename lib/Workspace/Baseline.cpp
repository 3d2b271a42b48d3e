//===- Baseline.cpp - Findings that are already known ---------------------===//

#include "Workspace/Baseline.h"

#include "Report/Json.h"
#include "Support/OutputFile.h"
#include "Support/Paths.h"
#include "Syntax/Document.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace meshc;

constexpr int64_t BaselineVersion = 2;

static std::string asText(StringRef Bytes) {
  return toJson(Bytes).getAsString()->str();
}

/// The part of a line that counts, which version 1 stored as it is.
/// Indentation, a continuation and a comment say nothing about the finding.
static std::string essenceOf(StringRef Line) {
  constexpr size_t MaxKept = 200;
  return asText(Line.split(" #").first.trim(" \t\r\\").take_front(MaxKept));
}

/// A secret stays out of it, or one could try passwords against the digest.
static std::string digestOf(StringRef Essence) {
  constexpr size_t Length = 16;
  std::string Safe = redacted(Essence);
  std::erase(Safe, '*');
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(Safe)),
                     /*LowerCase=*/true)
      .substr(0, Length);
}

std::string Baseline::folder() const {
  return llvm::sys::path::parent_path(absolutePath(Path)).str();
}

/// A link to a folder leads to the same name as the folder, unless that lies
/// outside the baseline's own and so may differ from machine to machine.
std::string Baseline::nameOf(StringRef File) const {
  namespace path = llvm::sys::path;
  llvm::vfs::FileSystem &Files = *Sources.fileSystem();
  llvm::SmallString<128> Top, Real;
  if (!Files.getRealPath(folder(), Top) &&
      !Files.getRealPath(path::parent_path(absolutePath(File)), Real)) {
    path::append(Real, path::filename(File));
    if (std::string Name = relativePath(Real, Top); !Name.starts_with("../"))
      return asText(Name);
  }
  return asText(relativePath(File, folder()));
}

Baseline::Entry Baseline::entryFor(const FileResult &Checked,
                                   const Diagnostic &D) const {
  Entry New{nameOf(D.JobFile ? D.JobFile->path() : StringRef(Checked.Path)),
            nameOf(D.Loc.File->path()), toText(D.Id),
            digestOf(essenceOf(D.Loc.File->lineAt(D.Loc.Begin))), D.Numbers};
  llvm::sort(New.Numbers);
  return New;
}

/// \p Found has this rule and line, and was met in checking \p Checked.
bool Baseline::Entry::hides(const Entry &Found, StringRef Checked) const {
  if (!File.empty() && File != Found.File)
    return false;
  // A later release may cite more of the settings, or fewer.
  if (Job == Found.Job)
    return std::ranges::includes(Numbers, Found.Numbers) ||
           std::ranges::includes(Found.Numbers, Numbers);
  // A hook may pass a file by itself that was recorded as a part of some job.
  return Job == Checked || File == Found.Job;
}

llvm::Error Baseline::read() {
  constexpr uint64_t MaxSize = 64 << 20;
  // Another run may have written the file since the snapshot was taken.
  SourceManager Now(Sources.fileSystem());
  Expected<const SourceFile &> File = Now.open(Path, MaxSize);
  if (!File)
    return failure(
        formatted("cannot open the baseline {}: {} (--write-baseline makes it)",
                  Path, toString(File.takeError())));
  Document Doc(*File, Format::Json);
  if (const std::optional<Diagnostic> &Error = Doc.error())
    return failure(formatted("{}: {}", Error->Loc, Error->Message));
  const Node *Version = Doc.root()->find("version"),
             *List = Doc.root()->find("findings");
  if (!Version || Version->Whole < 1 || Version->Whole > BaselineVersion ||
      !List || !List->is(Node::List))
    return failure(formatted("{} is not a baseline of version 1 to {}", Path,
                             BaselineVersion));
  bool IsFirstVersion = Version->Whole == 1;
  for (const Node *Item : List->Items) {
    for (StringRef Name :
         words(IsFirstVersion ? "file rule source" : "job rule line"))
      if (!Item->find(Name))
        return failure(
            formatted("{}: this finding has no \"{}\"", Item->Loc, Name));
    auto Field = [&](StringRef Name) {
      const Node *Given = Item->find(Name);
      return Given ? Given->Text : "";
    };
    Entry Next =
        IsFirstVersion
            ? Entry{Field("file"), "", Field("rule"), digestOf(Field("source"))}
            : Entry{Field("job"), Field("file"), Field("rule"), Field("line")};
    if (const Node *Numbers = Item->find("numbers"))
      for (const Node *Number : Numbers->Items)
        Next.Numbers.push_back(Number->Whole);
    llvm::sort(Next.Numbers);
    for (std::string *Name : {&Next.Job, &Next.File})
      if (!Name->empty())
        *Name = nameOf(absolutePath(*Name, folder()));
    Known.insert(std::move(Next));
  }
  return llvm::Error::success();
}

void Baseline::hideIn(std::vector<FileResult> &Files) const {
  std::map<std::pair<StringRef, StringRef>, std::vector<const Entry *>> ByLine;
  for (const Entry &Next : Known)
    ByLine[{Next.Rule, Next.Line}].push_back(&Next);
  for (FileResult &File : Files) {
    std::string Checked = nameOf(File.Path);
    // An entry hides one finding of each job, so a second copy of it is new.
    std::set<std::pair<const Entry *, std::string>> Used;
    File.InBaseline =
        int64_t(std::erase_if(File.Findings.Found, [&](const Diagnostic &D) {
          Entry Found = entryFor(File, D);
          auto Alike = ByLine.find({Found.Rule, Found.Line});
          return Alike != ByLine.end() &&
                 llvm::any_of(Alike->second, [&](const Entry *Old) {
                   return Old->hides(Found, Checked) &&
                          Used.emplace(Old, Found.Job).second;
                 });
        }));
  }
}

void Baseline::record(ArrayRef<FileResult> Files,
                      ArrayRef<std::string> Walked) {
  llvm::StringMap<const FileResult *> Read;
  for (const FileResult &File : Files)
    if (File.Status == FileStatus::Checked ||
        File.Status == FileStatus::Partial)
      Read[nameOf(File.Path)] = &File;
  // Only a check that has run to its end shows that a finding is gone.
  std::erase_if(Known, [&](const Entry &Old) {
    if (const FileResult *File = Read.lookup(Old.Job))
      return llvm::none_of(File->Findings.Skipped, [&](const SkippedCheck &S) {
        return S.Id == Rule::NotRead || toText(S.Id) == Old.Rule;
      });
    std::string Job = absolutePath(Old.Job, folder());
    return !Sources.status(Job).exists() &&
           llvm::any_of(Walked, [&](StringRef Folder) {
             return !StringRef(relativePath(Job, absolutePath(Folder)))
                         .starts_with("../");
           });
  });
  // Several files may lead to the same finding of one job.
  for (const FileResult &File : Files) {
    std::multiset<Entry> Found;
    for (const Diagnostic &D : File.Findings.Found)
      Found.insert(entryFor(File, D));
    for (const Entry &Next : Found)
      if (Known.count(Next) < Found.count(Next))
        Known.insert(Next);
  }
}

llvm::Error Baseline::write() const {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  printJson(OS, [&](llvm::json::OStream &Out) {
    Out.object([&] {
      Out.attribute("version", BaselineVersion);
      Out.attributeArray("findings", [&] {
        for (const Entry &Next : Known)
          Out.object([&] {
            Out.attribute("job", Next.Job);
            if (!Next.File.empty())
              Out.attribute("file", Next.File);
            Out.attribute("rule", Next.Rule);
            Out.attribute("line", Next.Line);
            Out.attributeBegin("numbers");
            Out.rawValue(toText(Next.Numbers));
            Out.attributeEnd();
          });
      });
    });
  });
  return writeFile(Path, Text);
}

llvm::Error Baseline::update(ArrayRef<FileResult> Files,
                             ArrayRef<std::string> Walked) {
  // The lock is on the folder, because each write replaces the file.
  int Lock = ::open(folder().c_str(), O_RDONLY | O_DIRECTORY);
  auto Unlock = llvm::make_scope_exit([&] { ::close(Lock); });
  // Some cluster file systems have no locks, and a single run needs none.
  ::flock(Lock, LOCK_EX);
  // The snapshot may be older than what another run has written.
  if (Sources.fileSystem()->status(Path))
    if (llvm::Error Failure = read())
      return Failure;
  record(Files, Walked);
  return write();
}
