//===- Git.h - Asks git about a repository --------------------------------===//
//
// A repository's config can name programs for git to run. None of the commands
// here compares or converts a file of the work tree, so none runs a filter, and
// hooks, the file-system monitor and fetching are turned off.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_GIT_GIT_H
#define MESHC_GIT_GIT_H

#include "Support/Text.h"

#include <map>

namespace meshc {

/// A file or a link in a commit.
struct Blob {
  std::string Id;
  uint64_t Size = 0;
  bool IsLink = false;
};

/// How a commit and the work tree differ in the files that they have. The paths
/// are absolute.
struct Listing {
  /// The commit's files, without those that a sparse checkout leaves out.
  std::map<std::string, Blob> Committed;
  /// The work tree's files that the commit lacks, without the ignored ones.
  std::vector<std::string> Added;
};

/// The repository around the working folder.
class Git {
public:
  static Expected<Git> open();
  /// The absolute paths of the files that the repository at \p Root tracks.
  /// None if git cannot say.
  static std::vector<std::string> listTracked(StringRef Root);

  /// The top of the work tree, without links in its path.
  const std::string &root() const { return Root; }
  /// The same as a path from the working folder.
  const std::string &pathToRoot() const { return PathToRoot; }

  /// The id of the commit that \p Revision names. It is empty for the HEAD of a
  /// branch that has no commit yet.
  std::optional<std::string> findCommit(StringRef Revision) const;
  Expected<Listing> list(StringRef Commit, bool AddsUntracked) const;
  Expected<std::string> read(const Blob &File) const;

private:
  std::string Root, PathToRoot;
};

} // namespace meshc

#endif // MESHC_GIT_GIT_H
