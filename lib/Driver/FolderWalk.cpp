//===- FolderWalk.cpp - Finds the files to check --------------------------===//

#include "Driver/FolderWalk.h"

#include "Support/Paths.h"
#include "Syntax/Document.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static void walk(const std::string &Folder, bool IsNamed,
                 std::vector<FoundPath> &Found, bool Recurses = true) {
  std::vector<std::pair<std::string, fs::file_type>> Entries;
  std::error_code Failure;
  for (fs::directory_iterator It(Folder, Failure, /*follow_symlinks=*/false),
       End;
       !Failure && It != End; It.increment(Failure))
    Entries.emplace_back(path::remove_leading_dotslash(It->path()), It->type());
  if (Failure)
    Found.push_back({Folder, IsNamed, Failure});

  llvm::sort(Entries);
  for (const auto &[Path, Type] : Entries) {
    StringRef Name = path::filename(Path);
    if (Type != fs::file_type::directory_file) {
      if (formatOf(Name) || hasScriptExtension(Name))
        Found.push_back({Path});
    } else if (Recurses && !Name.starts_with(".") && Name != "node_modules" &&
               Name != "site-packages") {
      walk(Path, /*IsNamed=*/false, Found);
    }
  }
}

std::vector<FoundPath> meshc::findFiles(ArrayRef<std::string> Paths) {
  std::vector<FoundPath> Found;
  for (const std::string &Path : Paths) {
    if (fs::is_directory(Path))
      walk(Path, /*IsNamed=*/true, Found);
    else
      Found.push_back({Path, /*IsNamed=*/true});
  }
  llvm::StringSet<> Seen;
  std::erase_if(Found, [&](const FoundPath &Next) {
    return !Seen.insert(path::remove_leading_dotslash(Next.Path)).second;
  });
  return Found;
}

std::vector<std::string> meshc::findScripts(const std::string &Folder,
                                            bool Recurses) {
  std::vector<FoundPath> Found;
  walk(Folder, /*IsNamed=*/false, Found, Recurses);
  std::vector<std::string> Scripts;
  for (FoundPath &Next : Found)
    if (hasScriptExtension(Next.Path))
      Scripts.push_back(std::move(Next.Path));
  return Scripts;
}
