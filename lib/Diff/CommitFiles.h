//===- CommitFiles.h - The file system as of a commit ---------------------===//

#ifndef MESHC_DIFF_COMMITFILES_H
#define MESHC_DIFF_COMMITFILES_H

#include "Git/Git.h"
#include "Support/FileSystem.h"

#include "llvm/ADT/StringSet.h"

#include <mutex>

namespace meshc {

/// The disk as it would be with a commit checked out. What git does not manage
/// is as it is now: ignored files, submodules and all outside the work tree.
/// Threads may share it.
class CommitFiles : public llvm::vfs::ProxyFileSystem {
public:
  CommitFiles(meshc::FileSystem Disk, Git Repository, const Listing &Files);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;
  llvm::vfs::directory_iterator dir_begin(const llvm::Twine &Folder,
                                          std::error_code &Failure) override;

  /// Fails if git could not give a file that was asked for. To a reader, that
  /// file seemed to be missing.
  llvm::Error takeFailure();

private:
  struct Entry {
    llvm::sys::fs::file_type Type = llvm::sys::fs::file_type::directory_file;
    llvm::sys::fs::UniqueID Identity = llvm::vfs::getNextVirtualUniqueID();
    Blob Object = {};
    /// The names in a folder.
    std::vector<std::string> Names = {};
  };

  Entry &add(StringRef Path);
  std::string resolve(const llvm::Twine &Path);
  std::string resolveFrom(std::string Folder, StringRef Path, int &LinksLeft);
  const std::string &targetOf(const std::string &Path);
  std::optional<std::string> contentsOf(StringRef Path, const Blob &Object);

  Git Repository;
  /// The commit's files and folders, by their absolute paths.
  llvm::StringMap<Entry> Entries;
  llvm::StringSet<> Added;
  std::string WorkingFolder;

  std::recursive_mutex Lock;
  /// What each path that was asked about links to. Empty if it is no link.
  llvm::StringMap<std::string> Targets;
  std::string FirstFailure;
};

} // namespace meshc

#endif // MESHC_DIFF_COMMITFILES_H
