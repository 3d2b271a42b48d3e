//===- FolderWalk.cpp - Finds the files to check --------------------------===//

#include "Workspace/FolderWalk.h"

#include "Support/Glob.h"
#include "Support/Paths.h"
#include "Syntax/Document.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace path = llvm::sys::path;

namespace {
/// A line of a .gitignore, and the absolute folder that has it.
struct IgnoreRule {
  std::string Folder, Pattern;
  bool Readmits;
};
using IgnoreRules = std::vector<IgnoreRule>;

struct Walker {
  const SourceManager &Sources;
  bool TakesSubfolders = true;
  bool TakesPython = false;
  std::vector<FoundPath> Found = {};

  void readIgnoreFile(StringRef Folder, StringRef Name,
                      IgnoreRules &Rules) const;
  IgnoreRules rulesAbove(StringRef Folder) const;
  void walk(const std::string &Folder, bool IsNamed, IgnoreRules Rules);
  std::vector<FoundPath> walkAll(ArrayRef<std::string> Paths) &&;
};
} // namespace

void Walker::readIgnoreFile(StringRef Folder, StringRef Name,
                            IgnoreRules &Rules) const {
  auto Bytes =
      Sources.map(absolutePath(Name, Folder), SourceManager::MaxFileSize);
  SourceFile File("", Bytes ? Bytes->getBuffer() : "");
  for (StringRef Line : llvm::split(File.text(), '\n')) {
    Line = Line.rtrim(" \r");
    if (Line.empty() || Line.starts_with("#"))
      continue;
    bool Readmits = Line.consume_front("!");
    Rules.push_back({Folder.str(), Line.str(), Readmits});
  }
}

/// The ignore rules of the folders above \p Folder in its repository.
IgnoreRules Walker::rulesAbove(StringRef Folder) const {
  IgnoreRules Rules;
  std::string Whole = absolutePath(Folder);
  std::optional<std::string> Root = Sources.repositoryRoot(Whole);
  if (!Root)
    return Rules;
  readIgnoreFile(*Root, ".git/info/exclude", Rules);
  for (size_t End = Root->size(); End < Whole.size();
       End = Whole.find('/', End + 1))
    readIgnoreFile(Whole.substr(0, End), ".gitignore", Rules);
  return Rules;
}

/// The last rule that matches decides.
static bool isIgnored(const IgnoreRules &Rules, StringRef Absolute,
                      bool IsFolder) {
  for (const IgnoreRule &Next : llvm::reverse(Rules))
    if (matchesGlob(Next.Pattern, Absolute.drop_front(Next.Folder.size()),
                    IsFolder))
      return !Next.Readmits;
  return false;
}

void Walker::walk(const std::string &Folder, bool IsNamed, IgnoreRules Rules) {
  std::vector<std::pair<std::string, llvm::sys::fs::file_type>> Entries;
  std::error_code Failure;
  for (const llvm::vfs::directory_entry &Next : Sources.list(Folder, Failure))
    Entries.emplace_back(path::remove_leading_dotslash(Next.path()),
                         Next.type());
  if (Failure)
    Found.push_back({Folder, IsNamed, Failure});

  llvm::sort(Entries);
  std::string Whole = absolutePath(Folder);
  readIgnoreFile(Whole, ".gitignore", Rules);
  for (const auto &[Path, Type] : Entries) {
    StringRef Name = path::filename(Path);
    bool IsFolder = Type == llvm::sys::fs::file_type::directory_file;
    bool IsWanted = IsFolder ? TakesSubfolders && !Name.starts_with(".") &&
                                   !isOneOf(Name, "node_modules site-packages")
                             : formatOf(Name) || hasScriptExtension(Name) ||
                                   (TakesPython && Name.ends_with(".py"));
    if (!IsWanted || isIgnored(Rules, absolutePath(Name, Whole), IsFolder))
      continue;
    if (IsFolder)
      walk(Path, /*IsNamed=*/false, Rules);
    else
      Found.push_back({Path});
  }
}

std::vector<FoundPath> Walker::walkAll(ArrayRef<std::string> Paths) && {
  for (const std::string &Path : Paths) {
    if (Sources.status(Path).isDirectory())
      walk(Path, /*IsNamed=*/true, rulesAbove(Path));
    else
      Found.push_back({Path, /*IsNamed=*/true});
  }
  llvm::StringSet<> Seen;
  std::erase_if(Found, [&](const FoundPath &Next) {
    return !Seen.insert(path::remove_leading_dotslash(Next.Path)).second;
  });
  return std::move(Found);
}

std::vector<FoundPath> meshc::findFiles(ArrayRef<std::string> Paths,
                                        const SourceManager &Sources) {
  return Walker{Sources}.walkAll(Paths);
}

std::vector<FoundPath> meshc::findFilesAsAHook(ArrayRef<std::string> Paths,
                                               const SourceManager &Sources) {
  std::vector<FoundPath> Found =
      Walker{.Sources = Sources, .TakesPython = true}.walkAll(Paths);
  for (FoundPath &Next : Found)
    Next.IsNamed = true;
  return Found;
}

std::vector<std::string>
meshc::findScriptsAndYaml(const std::string &Folder, bool Recurses,
                          const SourceManager &Sources) {
  std::vector<std::string> Paths;
  for (const FoundPath &Next :
       Walker{.Sources = Sources, .TakesSubfolders = Recurses}.walkAll(Folder))
    if (hasScriptExtension(Next.Path) || formatOf(Next.Path) == Format::Yaml)
      Paths.push_back(shortPath(Next.Path));
  return Paths;
}

std::vector<std::string> meshc::findPython(const std::string &Folder,
                                           bool Recurses,
                                           const SourceManager &Sources) {
  std::vector<std::string> Paths;
  for (FoundPath &Next :
       Walker{Sources, Recurses, /*TakesPython=*/true}.walkAll(Folder))
    if (Next.Path.ends_with(".py"))
      Paths.push_back(std::move(Next.Path));
  return Paths;
}
