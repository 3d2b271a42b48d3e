//===- Source.h - Source files and locations ------------------------------===//

#ifndef MESHC_SUPPORT_SOURCE_H
#define MESHC_SUPPORT_SOURCE_H

#include "Support/FileSystem.h"

#include "llvm/ADT/StringMap.h"

#include <deque>
#include <mutex>

namespace meshc {

/// Lines and columns count from 1. Columns count code points.
struct Position {
  unsigned Line = 1;
  unsigned Column = 1;
};

class SourceFile {
public:
  enum class Encoding { Utf8, Utf8WithMark, Utf16, ReturnsAlone };

  /// Drops a byte-order mark, and converts UTF-16 and lines that end in a
  /// carriage return alone, so that text() is lines of UTF-8 if it is text.
  SourceFile(std::string Path, StringRef Bytes);

  StringRef path() const { return Path; }
  StringRef text() const { return Text; }
  Encoding encoding() const { return SavedAs; }

  unsigned lineOf(size_t Offset) const;
  Position positionOf(size_t Offset) const;
  /// The line that holds \p Offset, without its line break.
  StringRef lineAt(size_t Offset) const;

private:
  std::string Path;
  std::string Text;
  Encoding SavedAs = Encoding::Utf8;
  std::vector<size_t> LineStarts;
};

/// A byte range of a file, or nowhere.
struct Location {
  const SourceFile *File = nullptr;
  size_t Begin = 0;
  size_t End = 0;

  explicit operator bool() const { return File != nullptr; }
  bool operator==(const Location &) const = default;
  StringRef text() const { return File ? File->text().slice(Begin, End) : ""; }
  Position position() const { return File->positionOf(Begin); }
};

/// "path:line:column".
std::string toText(const Location &Loc);

/// The input may be sound, but it is more than meshc reads.
struct PastLimit : llvm::ErrorInfo<PastLimit, llvm::StringError> {
  static char ID;
  explicit PastLimit(StringRef Message);
  static llvm::Error ofSize(uint64_t MaxSize);
};

/// The one way to read files, and the owner of those that locations point into.
/// It reads each file and looks at each path once, so it is a snapshot. Threads
/// may share it.
class SourceManager {
public:
  /// Far above any config, and below the data sets that sit beside them.
  static constexpr uint64_t MaxFileSize = 4 << 20;

  explicit SourceManager(FileSystem Base = disk()) : Base(std::move(Base)) {}
  const FileSystem &fileSystem() const { return Base; }

  /// Reads a regular file. Fails with PastLimit past \p MaxSize.
  Expected<const SourceFile &> open(StringRef Path,
                                    uint64_t MaxSize = MaxFileSize);
  /// The same, or null whatever the reason.
  const SourceFile *tryOpen(StringRef Path);
  /// A file with several paths is known by the one that first opens it. This
  /// settles on \p Path without reading the file, unless it has a name already.
  void reserveName(StringRef Path);
  const SourceFile &add(StringRef Path, StringRef Bytes);

  /// The first \p Size bytes of a file that is too large to open.
  const SourceFile &openStart(StringRef Path, uint64_t Size);
  /// The first \p Size bytes of a regular file, mapped and not kept. Null if
  /// there is no such file.
  std::unique_ptr<llvm::MemoryBuffer> map(StringRef Path, uint64_t Size) const;
  /// A file that is to be searched once, and is not kept. It is empty if open()
  /// would fail.
  SourceFile skim(StringRef Path) const;
  /// The files that open() has read.
  std::vector<const SourceFile *> opened();

  /// Its type is `file_not_found` if there is nothing at \p Path, and
  /// `symlink_file` for a link that cannot be followed.
  llvm::vfs::Status status(StringRef Path) const;
  bool isSameFile(StringRef First, StringRef Second) const;
  struct Listing {
    /// By name, and as far as they could be read.
    std::vector<llvm::vfs::directory_entry> Entries;
    std::error_code Failure;

    bool has(StringRef Name) const;
  };
  const Listing &list(StringRef Folder) const;
  /// The nearest folder, from the absolute \p Folder up, that holds a .git.
  std::optional<std::string> repositoryRoot(StringRef Folder) const;

private:
  const llvm::ErrorOr<llvm::vfs::Status> &lookUp(StringRef Path) const;

  FileSystem Base;
  /// Guards the tables, and is never held while the disk is asked.
  mutable std::mutex Lock;
  mutable llvm::StringMap<llvm::ErrorOr<llvm::vfs::Status>> Statuses;
  mutable llvm::StringMap<Listing> Listings;
  std::deque<SourceFile> Files;
  llvm::StringMap<const SourceFile *> ByPath;
  /// The files by device and inode, so that two paths to a file give one
  /// SourceFile.
  std::map<llvm::sys::fs::UniqueID, const SourceFile *> ByIdentity;
  std::map<llvm::sys::fs::UniqueID, std::string> ReservedNames;
};

} // namespace meshc

#endif // MESHC_SUPPORT_SOURCE_H
