//===- ReferenceIndex.h - Which files name a file -------------------------===//

#ifndef MESHC_WORKSPACE_REFERENCEINDEX_H
#define MESHC_WORKSPACE_REFERENCEINDEX_H

#include "Support/Source.h"

namespace meshc {

/// Finds the scripts and YAML files that name a file: in its repository, or
/// else in its own folder.
class ReferenceIndex {
public:
  explicit ReferenceIndex(SourceManager &Sources) : Sources(Sources) {}

  /// Files that have the same key have the same owners.
  std::pair<std::string, std::string> keyOf(StringRef Path) const;
  /// Searches around the file at \p Path now, ahead of the first question.
  void prepareFor(StringRef Path) { indexOf(keyOf(Path).first); }
  /// A YAML file may name a JSON one, and be named by a script in turn.
  std::vector<const SourceFile *> ownersOf(const SourceFile &File);
  /// The scripts that may run the Python file at the absolute \p Path, as a
  /// file or as a module. \p Folder is that of a key.
  std::vector<const SourceFile *> launchersOf(StringRef Path,
                                              const std::string &Folder);

private:
  struct Index {
    std::vector<std::string> Paths;
    /// The paths in which each word with a dot stands, and under "" all. A
    /// further key holds those that name configs without their extension. Under
    /// "-m NAME" are those that run that module.
    llvm::StringMap<SmallVector<size_t, 1>> Holders;
  };

  const Index &indexOf(const std::string &Folder);
  /// Opens the files that the index of \p Folder has under \p Key.
  std::vector<const SourceFile *> holdersOf(StringRef Key,
                                            const std::string &Folder);

  SourceManager &Sources;
  llvm::StringMap<Index> ByFolder;
};

} // namespace meshc

#endif // MESHC_WORKSPACE_REFERENCEINDEX_H
