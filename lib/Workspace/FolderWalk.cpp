//===- FolderWalk.cpp - Finds the files to check --------------------------===//

#include "Workspace/FolderWalk.h"

#include "Git/Git.h"
#include "Support/Glob.h"
#include "Support/Paths.h"
#include "Support/Threads.h"
#include "Syntax/Document.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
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

/// A file that has been found, or a folder that is yet to be listed.
struct WalkEntry {
  FoundPath Found;
  /// Set for a folder: the rules of those above it.
  std::shared_ptr<const IgnoreRules> Rules = nullptr;
  /// Whether a rule lists it, or a folder above it.
  bool IsIgnored = false;
};

/// The files that git tracks, and the folders above them. No rule ignores
/// those, as after `git add -f`. It asks git once for each repository.
class TrackedPaths {
public:
  TrackedPaths(const SourceManager &Sources, ArrayRef<std::string> Committed)
      : Sources(Sources) {
    add(Committed);
  }
  bool contains(StringRef Path);

private:
  void add(ArrayRef<std::string> Files);

  const SourceManager &Sources;
  llvm::StringSet<> Roots, Paths;
};

struct Walker {
  const SourceManager &Sources;
  bool (*TakesFile)(StringRef Name);
  bool TakesSubfolders = true;
  ArrayRef<std::string> Committed = {};

  void readIgnoreFile(StringRef Folder, StringRef Name,
                      IgnoreRules &Rules) const;
  IgnoreRules rulesAbove(StringRef Folder) const;
  std::vector<WalkEntry> list(const WalkEntry &Folder) const;
  std::vector<FoundPath> walk(ArrayRef<std::string> Paths) const;
};
} // namespace

void TrackedPaths::add(ArrayRef<std::string> Files) {
  for (StringRef Next : Files)
    while (!Next.empty() && Paths.insert(Next).second)
      Next = path::parent_path(Next);
}

bool TrackedPaths::contains(StringRef Path) {
  std::string Whole = absolutePath(Path);
  if (std::optional<std::string> Root =
          Sources.repositoryRoot(path::parent_path(Whole));
      Root && Roots.insert(*Root).second)
    add(Git::listTracked(*Root));
  return Paths.contains(Whole);
}

void Walker::readIgnoreFile(StringRef Folder, StringRef Name,
                            IgnoreRules &Rules) const {
  SourceFile File = Sources.skim(absolutePath(Name, Folder));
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

/// `legacy` is not among these, since frameworks keep working code there.
static bool namesAnArchive(StringRef Folder) {
  return mentions(Folder.lower(),
                  "archive archived backup deprecated obsolete old");
}

std::vector<WalkEntry> Walker::list(const WalkEntry &Folder) const {
  const SourceManager::Listing &Listing = Sources.list(Folder.Found.Path);
  std::vector<WalkEntry> Entries;
  if (Listing.Failure)
    Entries.push_back(
        {{Folder.Found.Path, Folder.Found.IsNamed, Listing.Failure}});

  std::string Whole = absolutePath(Folder.Found.Path);
  std::shared_ptr<const IgnoreRules> Rules = Folder.Rules;
  if (Listing.has(".gitignore")) {
    IgnoreRules More = *Rules;
    readIgnoreFile(Whole, ".gitignore", More);
    Rules = std::make_shared<IgnoreRules>(std::move(More));
  }
  for (const llvm::vfs::directory_entry &Next : Listing.Entries) {
    StringRef Name = path::filename(Next.path());
    bool IsFolder = Next.type() == llvm::sys::fs::file_type::directory_file;
    bool IsWanted = IsFolder ? TakesSubfolders && !Name.starts_with(".") &&
                                   !isOneOf(Name, "node_modules site-packages")
                             : TakesFile(Name);
    if (!IsWanted)
      continue;
    FoundPath Found{.Path = path::remove_leading_dotslash(Next.path()).str(),
                    .IsArchived = Folder.Found.IsArchived ||
                                  (IsFolder && namesAnArchive(Name))};
    Entries.push_back(
        {std::move(Found), IsFolder ? Rules : nullptr,
         Folder.IsIgnored ||
             isIgnored(*Rules, Whole + "/" + Name.str(), IsFolder)});
  }
  return Entries;
}

/// Goes one level deeper at a time, and lists the folders of each in parallel.
std::vector<FoundPath> Walker::walk(ArrayRef<std::string> Paths) const {
  std::vector<WalkEntry> Entries;
  for (const std::string &Path : Paths)
    Entries.push_back({{Path, /*IsNamed=*/true},
                       Sources.status(Path).isDirectory()
                           ? std::make_shared<IgnoreRules>(rulesAbove(Path))
                           : nullptr});
  auto IsFolder = [](const WalkEntry &Next) { return Next.Rules != nullptr; };
  TrackedPaths Tracked(Sources, Committed);
  while (llvm::any_of(Entries, IsFolder)) {
    constexpr size_t EntriesPerThread = 64;
    std::vector<std::vector<WalkEntry>> Listings(Entries.size());
    forEachInParallel(Entries.size(), EntriesPerThread, [&](size_t I) {
      if (IsFolder(Entries[I]))
        Listings[I] = list(Entries[I]);
    });
    std::vector<WalkEntry> Deeper;
    for (auto [Next, Listing] : llvm::zip(Entries, Listings)) {
      if (!IsFolder(Next))
        Deeper.push_back(std::move(Next));
      for (WalkEntry &Below : Listing)
        if (!Below.IsIgnored || Tracked.contains(Below.Found.Path))
          Deeper.push_back(std::move(Below));
    }
    Entries = std::move(Deeper);
  }

  std::vector<FoundPath> Found;
  Found.reserve(Entries.size());
  // Only several paths can overlap.
  llvm::StringMap<size_t> Places;
  for (WalkEntry &Next : Entries) {
    size_t Place = Found.size();
    if (Paths.size() > 1)
      Place = Places
                  .try_emplace(path::remove_leading_dotslash(Next.Found.Path),
                               Place)
                  .first->second;
    if (Place == Found.size())
      Found.push_back(std::move(Next.Found));
    else
      Found[Place].IsArchived &= Next.Found.IsArchived;
  }
  return Found;
}

static bool isScriptOrConfig(StringRef Name) {
  return formatOf(Name) || hasScriptExtension(Name);
}

static bool isScriptOrYaml(StringRef Name) {
  return formatOf(Name) == Format::Yaml || hasScriptExtension(Name);
}

static bool hasPythonExtension(StringRef Name) { return Name.ends_with(".py"); }

std::vector<FoundPath> meshc::findFiles(ArrayRef<std::string> Paths,
                                        const SourceManager &Sources,
                                        ArrayRef<std::string> Committed) {
  return Walker{Sources, isScriptOrConfig, /*TakesSubfolders=*/true, Committed}
      .walk(Paths);
}

std::vector<FoundPath> meshc::findFilesAsAHook(ArrayRef<std::string> Paths,
                                               const SourceManager &Sources) {
  auto IsTaken = [](StringRef Name) {
    return hasPythonExtension(Name) || isScriptOrConfig(Name);
  };
  std::vector<FoundPath> Found = Walker{Sources, IsTaken}.walk(Paths);
  for (FoundPath &Next : Found) {
    Next.IsNamed = true;
    Next.IsArchived = false;
  }
  return Found;
}

std::vector<std::string>
meshc::findScriptsAndYaml(const std::string &Folder, bool Recurses,
                          const SourceManager &Sources) {
  std::vector<std::string> Paths;
  // Spelled as the user would, it shares the listings of the user's own walk.
  for (const FoundPath &Next :
       Walker{Sources, isScriptOrYaml, Recurses}.walk(shortPath(Folder)))
    if (!Next.Failure)
      Paths.push_back(shortPath(Next.Path));
  return Paths;
}

std::vector<std::string> meshc::findPython(const std::string &Folder,
                                           bool Recurses,
                                           const SourceManager &Sources) {
  std::vector<std::string> Paths;
  for (FoundPath &Next :
       Walker{Sources, hasPythonExtension, Recurses}.walk(Folder))
    if (!Next.Failure)
      Paths.push_back(std::move(Next.Path));
  return Paths;
}
