//===- FolderWalk.cpp - Finds the files to check --------------------------===//

#include "Driver/FolderWalk.h"

#include "Support/Glob.h"
#include "Support/Paths.h"
#include "Syntax/Document.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace {
/// A line of a .gitignore, and the absolute folder that has it.
struct IgnoreRule {
  std::string Folder, Pattern;
  bool Readmits;
};
using IgnoreRules = std::vector<IgnoreRule>;

struct Wanted {
  bool Subfolders = true;
  bool Python = false;
};
} // namespace

static void readIgnoreFile(StringRef Folder, StringRef Name,
                           IgnoreRules &Rules) {
  SourceManager Sources;
  Expected<const SourceFile &> File = Sources.open(absolutePath(Name, Folder));
  if (llvm::errorToBool(File.takeError()))
    return;
  for (StringRef Line : llvm::split(File->text(), '\n')) {
    Line = Line.rtrim(" \r");
    if (Line.empty() || Line.starts_with("#"))
      continue;
    bool Readmits = Line.consume_front("!");
    Rules.push_back({Folder.str(), Line.str(), Readmits});
  }
}

/// Those of the folders above \p Folder in its repository.
static IgnoreRules rulesAbove(StringRef Folder) {
  IgnoreRules Rules;
  std::string Whole = absolutePath(Folder);
  std::optional<std::string> Root = repositoryRoot(Whole);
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

static void walk(const std::string &Folder, bool IsNamed, IgnoreRules Rules,
                 std::vector<FoundPath> &Found, Wanted Takes) {
  std::vector<std::pair<std::string, fs::file_type>> Entries;
  std::error_code Failure;
  for (fs::directory_iterator It(Folder, Failure, /*follow_symlinks=*/false),
       End;
       !Failure && It != End; It.increment(Failure))
    Entries.emplace_back(path::remove_leading_dotslash(It->path()), It->type());
  if (Failure)
    Found.push_back({Folder, IsNamed, Failure});

  llvm::sort(Entries);
  std::string Whole = absolutePath(Folder);
  readIgnoreFile(Whole, ".gitignore", Rules);
  for (const auto &[Path, Type] : Entries) {
    StringRef Name = path::filename(Path);
    bool IsFolder = Type == fs::file_type::directory_file;
    bool IsWanted = IsFolder ? Takes.Subfolders && !Name.starts_with(".") &&
                                   !isOneOf(Name, "node_modules site-packages")
                             : formatOf(Name) || hasScriptExtension(Name) ||
                                   (Takes.Python && Name.ends_with(".py"));
    if (!IsWanted || isIgnored(Rules, absolutePath(Name, Whole), IsFolder))
      continue;
    if (IsFolder)
      walk(Path, /*IsNamed=*/false, Rules, Found, Takes);
    else
      Found.push_back({Path});
  }
}

static std::vector<FoundPath> walkAll(ArrayRef<std::string> Paths,
                                      Wanted Takes) {
  std::vector<FoundPath> Found;
  for (const std::string &Path : Paths) {
    if (fs::is_directory(Path))
      walk(Path, /*IsNamed=*/true, rulesAbove(Path), Found, Takes);
    else
      Found.push_back({Path, /*IsNamed=*/true});
  }
  llvm::StringSet<> Seen;
  std::erase_if(Found, [&](const FoundPath &Next) {
    return !Seen.insert(path::remove_leading_dotslash(Next.Path)).second;
  });
  return Found;
}

std::vector<FoundPath> meshc::findFiles(ArrayRef<std::string> Paths) {
  return walkAll(Paths, {});
}

std::vector<FoundPath> meshc::findFilesAsAHook(ArrayRef<std::string> Paths) {
  std::vector<FoundPath> Found = walkAll(Paths, {.Python = true});
  for (FoundPath &Next : Found)
    Next.IsNamed = true;
  return Found;
}

std::vector<std::string> meshc::findScriptsAndYaml(const std::string &Folder,
                                                   bool Recurses) {
  std::vector<FoundPath> Found;
  walk(Folder, /*IsNamed=*/false, rulesAbove(Folder), Found,
       {.Subfolders = Recurses});
  std::vector<std::string> Paths;
  for (const FoundPath &Next : Found)
    if (hasScriptExtension(Next.Path) || formatOf(Next.Path) == Format::Yaml)
      Paths.push_back(shortPath(Next.Path));
  return Paths;
}
