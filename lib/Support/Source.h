//===- Source.h - Source files and locations ------------------------------===//

#ifndef MESHC_SUPPORT_SOURCE_H
#define MESHC_SUPPORT_SOURCE_H

#include "Support/LLVM.h"

#include "llvm/ADT/StringMap.h"

#include <deque>
#include <map>
#include <mutex>

namespace meshc {

/// Both count from 1. Columns count code points.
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

/// Owns the files that locations point into. Threads may share it.
class SourceManager {
public:
  /// Far above any config, and below the data sets that sit beside them.
  static constexpr uint64_t MaxFileSize = 4 << 20;

  /// Reads a regular file, once. Fails with PastLimit past \p MaxSize.
  Expected<const SourceFile &> open(StringRef Path,
                                    uint64_t MaxSize = MaxFileSize);
  const SourceFile &add(StringRef Path, StringRef Bytes);
  /// Has every path to the file at \p Path give \p Bytes from now on.
  void pretend(StringRef Path, StringRef Bytes);

  /// The first \p Size bytes of a file that is too large to open.
  const SourceFile &openStart(StringRef Path, uint64_t Size);
  /// Those that have been read from the disk.
  std::vector<const SourceFile *> opened();

private:
  std::recursive_mutex Lock;
  std::deque<SourceFile> Files;
  llvm::StringMap<const SourceFile *> ByPath;
  /// By device and inode, so that two paths to a file give one SourceFile.
  std::map<std::pair<uint64_t, uint64_t>, const SourceFile *> ByIdentity;
};

} // namespace meshc

#endif // MESHC_SUPPORT_SOURCE_H
