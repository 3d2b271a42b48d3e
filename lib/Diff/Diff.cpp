//===- Diff.cpp - What a change does to each job --------------------------===//

#include "Diff/Diff.h"

#include "Diff/FileDiff.h"
#include "Diff/Renames.h"
#include "Support/Paths.h"
#include "Support/Threads.h"
#include "Workspace/FolderWalk.h"
#include "Workspace/ReferenceIndex.h"

using namespace meshc;

/// Files by their paths from the working folder, and whether each is named.
using PathSet = std::map<std::string, bool>;

namespace {
/// Finds the files to compare, and the old self of each.
struct Pairing {
  SourceManager &Before, &After;
  ArrayRef<std::string> Committed;

  PathSet walk(ArrayRef<std::string> Paths) const;
  bool isOnOneSide(StringRef Path) const {
    return Before.status(Path).exists() != After.status(Path).exists();
  }
  std::map<std::string, std::string> renamesIn(const std::string &Root) const;
  std::vector<FilePair> pair(const PathSet &Chosen,
                             const std::string &Root) const;
};
} // namespace

PathSet Pairing::walk(ArrayRef<std::string> Paths) const {
  PathSet All;
  for (SourceManager *Sources : {&Before, &After})
    for (const FoundPath &Next : findFiles(Paths, *Sources, Committed))
      if (Sources->status(Next.Path).isRegularFile())
        All[relativePath(Next.Path, ".")] |= Next.IsNamed;
  return All;
}

/// Maps each path of a renamed file to its other one.
std::map<std::string, std::string>
Pairing::renamesIn(const std::string &Root) const {
  std::vector<const SourceFile *> Gone, New;
  std::map<const SourceFile *, std::string> PathOf;
  for (const auto &[Path, _] : walk(Root)) {
    if (!isOnOneSide(Path))
      continue;
    bool IsNew = After.status(Path).exists();
    if (const SourceFile *File = (IsNew ? After : Before).tryOpen(Path);
        File && PathOf.try_emplace(File, Path).second)
      (IsNew ? New : Gone).push_back(File);
  }
  std::map<std::string, std::string> Partners;
  for (auto [Now, Old] : findRenames(Gone, New)) {
    Partners[PathOf[Now]] = PathOf[Old];
    Partners[PathOf[Old]] = PathOf[Now];
  }
  return Partners;
}

std::vector<FilePair> Pairing::pair(const PathSet &Chosen,
                                    const std::string &Root) const {
  std::map<std::string, std::string> Partners;
  if (llvm::any_of(llvm::make_first_range(Chosen),
                   [&](StringRef Path) { return isOnOneSide(Path); }))
    Partners = renamesIn(Root);

  std::map<std::string, FilePair> ByPath;
  for (const auto &[Path, IsNamed] : Chosen) {
    std::string Old = Path, Now = Path;
    if (Partners.contains(Path))
      (After.status(Path).exists() ? Old : Now) = Partners[Path];
    // A file keeps the name by which it is first opened, so no thread may
    // choose it.
    ByPath[Now] = {Old, Now, Before.tryOpen(Old), After.tryOpen(Now), IsNamed};
  }
  auto Pairs = llvm::make_second_range(ByPath);
  return {Pairs.begin(), Pairs.end()};
}

/// Adds the files that may use a named one, and returns the named ones.
static std::vector<const SourceFile *> addOwners(PathSet &Chosen,
                                                 SourceManager &Sources) {
  std::vector<const SourceFile *> Named;
  for (const auto &[Path, IsNamed] : Chosen)
    if (const SourceFile *File = IsNamed ? Sources.tryOpen(Path) : nullptr)
      Named.push_back(File);
  ReferenceIndex Index(Sources);
  for (const SourceFile *File : Named)
    for (const SourceFile *Owner : Index.ownersOf(*File))
      Chosen.try_emplace(relativePath(Owner->path(), "."), false);
  return Named;
}

DiffResult meshc::compareJobs(SourceManager &Before, SourceManager &After,
                              ArrayRef<std::string> Committed,
                              ArrayRef<std::string> Paths,
                              const std::string &Root,
                              const JobOptions &Options) {
  Pairing Files{Before, After, Committed};
  const PathSet Asked = Files.walk(Paths);
  PathSet Chosen = Asked;
  std::vector<const SourceFile *> Named = addOwners(Chosen, After);
  std::vector<FilePair> Pairs = Files.pair(Chosen, Root);

  Snapshot Old(Before, Options), New(After, Options);
  std::vector<FileDiff> Diffs(Pairs.size());
  forEachInParallel(Pairs.size(), /*PerThread=*/16, [&](size_t I) {
    if (!New.Reader.projectOf(Pairs[I].Path).matches(Pairs[I].Path))
      Diffs[I] = compareFile(Pairs[I], Old, New);
  });

  // A script knows the cluster and the overrides, so it speaks for its configs.
  std::set<const SourceFile *> SpokenFor;
  for (auto [Pair, Diff] : llvm::zip(Pairs, Diffs)) {
    if (!Asked.contains(Pair.Path) && !Asked.contains(Pair.OldPath) &&
        llvm::none_of(Named, [&Used = Diff.Used](const SourceFile *File) {
          return Used.contains(File);
        }))
      Diff = {};
    SpokenFor.insert(Diff.SpeaksFor.begin(), Diff.SpeaksFor.end());
  }

  DiffResult Result;
  for (auto [Pair, Diff] : llvm::zip(Pairs, Diffs)) {
    if (SpokenFor.contains(Pair.After ? Pair.After : Pair.Before))
      continue;
    llvm::append_range(Result.Jobs, Diff.Jobs);
    if (Diff.IsPartial)
      Result.PartlyCompared.push_back(Pair.Path);
  }
  return Result;
}
