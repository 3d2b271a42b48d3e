//===- Repository.cpp - Which code a repository runs ----------------------===//

#include "Frontend/Repository/Repository.h"
#include "Frontend/Places.h"
#include "Frontend/Repository/Checkout.h"
#include "Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;

namespace path = llvm::sys::path;

const std::vector<std::string> &
Repository::foldersAbove(const SourceFile &File) {
  std::vector<std::string> &Folders =
      Ancestors[path::parent_path(absolutePath(File.path())).str()];
  if (Folders.empty())
    Folders = foldersAround(File, Sources);
  return Folders;
}

std::shared_ptr<const Checkout>
Repository::checkoutFor(const Framework &F, const SourceFile &From) {
  if (!F.Source)
    return nullptr;
  std::lock_guard Guard(Lock);
  for (const std::string &Folder : foldersAbove(From)) {
    auto [Place, IsNew] = Checkouts.try_emplace({F.Source, Folder});
    std::shared_ptr<const Checkout> &Found = Place->second;
    if (IsNew) {
      Found = readCheckout(Folder, *F.Source, Sources);
      for (StringRef Below : words(F.Source->Folders))
        if (std::string Root = absolutePath(Below, Folder);
            !Found && Sources.status(Root).isDirectory())
          Found = readCheckout(Root, *F.Source, Sources);
    }
    if (Found)
      return Found;
  }
  return nullptr;
}

/// The version in `NAME==1.2` or `NAME[extra]~=1.2`, or in a lock file's table
/// for the package. Empty if \p Text has none.
static StringRef versionIn(StringRef Text, StringRef Package) {
  auto IsOfName = [](char C) {
    return llvm::isAlnum(C) || C == '-' || C == '_';
  };
  for (size_t At = Text.find_insensitive(Package); At != StringRef::npos;
       At = Text.find_insensitive(Package, At + 1)) {
    StringRef Before = Text.take_front(At),
              Rest = Text.substr(At + Package.size());
    if (Before.substr(Before.rfind('\n') + 1).contains('#') ||
        (!Before.empty() && IsOfName(Before.back())))
      continue;
    if (Rest.starts_with("["))
      Rest = Rest.split(']').second;
    Rest = Rest.consume_front("\"") ? Rest.ltrim() : Rest.ltrim(' ');
    for (StringRef Operator : {"==", "~=", "version = \""})
      if (Rest.consume_front(Operator))
        return Rest.ltrim(' ')
            .take_while([](char C) { return llvm::isDigit(C) || C == '.'; })
            .rtrim('.');
  }
  return "";
}

static std::optional<Pin> readRequirement(const Framework &F, StringRef Folder,
                                          const SourceManager &Sources) {
  for (StringRef Name :
       words("uv.lock poetry.lock requirements.txt environment.yml "
             "environment.yaml pyproject.toml setup.py")) {
    std::string Path = shortPath(absolutePath(Name, Folder));
    std::unique_ptr<llvm::MemoryBuffer> Bytes =
        Sources.map(Path, SourceManager::MaxFileSize);
    if (!Bytes)
      continue;
    // `pip freeze` spells a name with underscores, and PowerShell saves UTF-16.
    std::string Contents =
        hyphenated(SourceFile(Path, Bytes->getBuffer()).text());
    StringRef Text =
        versionIn(Contents, F.Package.empty() ? F.Name : F.Package);
    if (std::optional<Version> At =
            Text.empty()
                ? std::nullopt
                : llvm::expectedToStdOptional(F.Keys().parseVersion(Text)))
      return Pin{
          Word::assumed(Text.str(), formatted("which {} asks for", Path)), *At};
  }
  return std::nullopt;
}

std::optional<Pin> Repository::requirementFor(const Framework &F,
                                              const SourceFile &From) {
  if (F.Keys().Releases.empty())
    return std::nullopt;
  std::lock_guard Guard(Lock);
  for (const std::string &Folder : foldersAbove(From)) {
    auto [Place, IsNew] = Requirements.try_emplace({&F, Folder});
    if (IsNew)
      Place->second = readRequirement(F, Folder, Sources);
    if (Place->second)
      return Place->second;
  }
  return std::nullopt;
}
