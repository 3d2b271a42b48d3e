//===- Repository.cpp - Which code a repository runs ----------------------===//

#include "Frontend/Repository/Repository.h"
#include "Frontend/Places.h"
#include "Frontend/Repository/Checkout.h"
#include "Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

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

/// Whether \p Folder may have any of the space-separated \p Paths. Most folders
/// have none, which one listing shows.
static bool mayHold(StringRef Folder, StringRef Paths,
                    const SourceManager &Sources) {
  const SourceManager::Listing &Here = Sources.list(shortPath(Folder));
  return Here.Failure == std::errc::permission_denied ||
         llvm::any_of(llvm::split(Paths, ' '), [&](StringRef Path) {
           return Here.has(Path.split('/').first);
         });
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
      if (llvm::any_of(
              std::array{F.Source->Parsers, F.Source->Schemas,
                         F.Source->VersionFile},
              [&](StringRef Paths) { return mayHold(Folder, Paths, Sources); }))
        Found = readCheckout(Folder, *F.Source, Sources);
      for (StringRef Below : words(F.Source->Folders))
        if (!Found && mayHold(Folder, Below, Sources))
          Found = readCheckout(absolutePath(Below, Folder), *F.Source, Sources);
    }
    if (Found)
      return Found;
  }
  return nullptr;
}

/// A dated line of prose is news, and says what was used at that time.
static bool hasDate(StringRef Line) {
  static const llvm::Regex Date("(^|[^0-9.=])20[0-9][0-9][-./][01]?[0-9]");
  return Date.match(Line);
}

/// The version in `NAME==1.2`, `NAME[extra]~=1.2`, conda's `NAME=1.2`, an
/// image's `/NAME:1.2` or the `NAME 1.2` of prose, or in a lock file's table
/// for the package. Empty if \p Text has none.
static StringRef versionIn(StringRef Text, StringRef Package) {
  auto IsOfName = [](char C) {
    return llvm::isAlnum(C) || C == '-' || C == '_';
  };
  for (size_t At = Text.find(Package); At != StringRef::npos;
       At = Text.find(Package, At + 1)) {
    StringRef Before = Text.take_front(At),
              Rest = Text.substr(At + Package.size());
    StringRef Lead = lineBefore(Text, At);
    if (Lead.contains('#') || (!Lead.empty() && IsOfName(Lead.back())))
      continue;
    if (Rest.starts_with("["))
      Rest = Rest.split(']').second;
    Rest = Rest.consume_front("\"") ? Rest.ltrim() : Rest.ltrim(' ');
    bool IsPinned = (Before.ends_with("/") && Rest.consume_front(":")) ||
                    llvm::any_of(std::array{"==", "~=", "=", "version = \""},
                                 [&](StringRef Operator) {
                                   return Rest.consume_front(Operator);
                                 });
    StringRef Number = leadingVersion(Rest.ltrim(' '));
    // Prose such as "PyTorch 1.8+" names only the oldest that will do.
    StringRef After = Rest.ltrim(' ').substr(Number.size());
    bool IsLowerBound =
        (After.consume_front("+") || After.consume_front(" or ")) &&
        (mentions(After.take_while(llvm::isAlpha),
                  "later newer higher above") ||
         After.take_while(llvm::isAlnum).empty());
    if (IsPinned ? !Number.empty()
                 : Number.contains('.') && Number.data()[-1] == ' ' &&
                       !hasDate(Lead) && !IsLowerBound)
      return Number;
  }
  return "";
}

/// The files in which a project says what it needs, the most exact first.
static constexpr StringLiteral RequirementFiles =
    "uv.lock poetry.lock requirements.txt environment.yml environment.yaml "
    "pyproject.toml setup.py Dockerfile install.sh INSTALL.md README.md "
    "readme.md";

/// The folders in which a project keeps several such files, under any name.
static constexpr StringLiteral SetupFolders =
    "requirements environments environment envs env setup";

static std::optional<Pin> readPin(const Framework &F, StringRef File,
                                  const SourceManager &Sources) {
  std::string Path = shortPath(File);
  std::string Contents = Sources.skim(Path).text().str();
  // `pip freeze` spells a name with underscores.
  for (char &C : Contents)
    C = C == '_' ? '-' : llvm::toLower(C);
  StringRef Text;
  for (StringRef Package : words(F.Package.empty() ? F.Name : F.Package))
    if (Text.empty())
      Text = versionIn(Contents, Package.lower());
  std::optional<Version> At =
      Text.empty() ? std::nullopt
                   : llvm::expectedToStdOptional(F.Keys().parseVersion(Text));
  if (!At)
    return std::nullopt;
  return Pin{Word::assumed(Text.str(), formatted("which {} asks for", Path)),
             *At};
}

/// The other lists of packages in \p Folder, such as `install_cuda.sh`, and
/// those in its SetupFolders, in order.
static std::vector<std::string> sideFilesOf(StringRef Folder,
                                            const SourceManager &Sources) {
  std::vector<std::string> Paths;
  for (const llvm::vfs::directory_entry &Next :
       Sources.list(shortPath(Folder)).Entries)
    if (StringRef Name = path::filename(Next.path());
        Name.ends_with(".sh")
            ? Name.starts_with("install") || Name.starts_with("setup")
            : Name.ends_with(".txt") && Name.starts_with("requirements"))
      Paths.push_back(absolutePath(Name, Folder));
  for (StringRef Name : words(SetupFolders))
    if (mayHold(Folder, Name, Sources))
      for (const llvm::vfs::directory_entry &Next :
           Sources.list(absolutePath(Name, Folder)).Entries)
        if (isOneOf(path::extension(Next.path()), ".txt .yml .yaml"))
          Paths.push_back(Next.path().str());
  llvm::sort(Paths);
  return Paths;
}

static std::optional<Pin> readRequirement(const Framework &F, StringRef Folder,
                                          const SourceManager &Sources) {
  for (StringRef Name : words(RequirementFiles))
    if (mayHold(Folder, Name, Sources))
      if (std::optional<Pin> Found =
              readPin(F, absolutePath(Name, Folder), Sources))
        return Found;
  return std::nullopt;
}

static std::optional<Pin> readSideRequirement(const Framework &F,
                                              StringRef Folder,
                                              const SourceManager &Sources) {
  // These are alternatives, and the newest is nearest to having no pin.
  std::optional<Pin> Newest;
  for (const std::string &Path : sideFilesOf(Folder, Sources))
    if (std::optional<Pin> Found = readPin(F, Path, Sources);
        Found && (!Newest || Newest->At < Found->At))
      Newest = std::move(Found);
  return Newest;
}

std::optional<Pin> Repository::requirementFor(const Framework &F,
                                              const SourceFile &From) {
  if (F.Keys().Releases.empty())
    return std::nullopt;
  std::lock_guard Guard(Lock);
  const auto &Folders = foldersAbove(From);
  // A side file may set up something else, such as an evaluation.
  for (bool IsSide : {false, true})
    for (const std::string &Folder : Folders) {
      auto [Place, IsNew] = Requirements.try_emplace({&F, Folder, IsSide});
      if (IsNew)
        Place->second = (IsSide ? readSideRequirement
                                : readRequirement)(F, Folder, Sources);
      if (Place->second)
        return Place->second;
    }
  return std::nullopt;
}

bool Repository::describesSetup(const SourceFile &From) const {
  return llvm::any_of(foldersAround(From, Sources), [&](StringRef Folder) {
    return mayHold(Folder, RequirementFiles, Sources);
  });
}
