//===- Folder.h - The names in a checkpoint's folder ----------------------===//

#ifndef MESHC_FRONTEND_CHECKPOINT_FOLDER_H
#define MESHC_FRONTEND_CHECKPOINT_FOLDER_H

#include "Frontend/Checkpoint/Pickle.h"
#include "IR/Value.h"

#include <set>

namespace meshc::checkpoint {

using Numbers = SmallVector<int64_t, 4>;

class Folder {
public:
  Folder(std::string Path, const SourceManager &Sources)
      : Path(std::move(Path)), Sources(&Sources),
        Listed(&Sources.list(this->Path)) {}

  const std::string &path() const { return Path; }
  bool exists() const { return !Listed->Failure; }
  bool has(StringRef Name) const { return Listed->has(Name); }
  /// Whether it has one of the space-separated \p Wanted.
  bool hasAny(StringRef Wanted) const {
    return llvm::any_of(words(Wanted),
                        [&](StringRef Name) { return has(Name); });
  }
  std::string pathOf(StringRef Name) const { return Path + "/" + Name.str(); }
  Folder below(StringRef Name) const { return {pathOf(Name), *Sources}; }
  /// 0 if there is no such file.
  uint64_t sizeOf(StringRef Name) const;
  /// Empty unless it is a small file.
  std::string textOf(StringRef Name) const;
  /// The pickle in a file, from \p Offset on.
  Pickle unpickle(StringRef Name, uint64_t Offset = 0) const;
  /// The string at \p Key in a JSON file, or the strings of the table there.
  std::set<std::string> stringsIn(StringRef Name, StringRef Key) const;

  /// For each name that fits \p Pattern, in which `#` is a number, the numbers.
  /// They are sorted.
  std::vector<Numbers> match(StringRef Pattern) const;
  /// One more than the largest number at \p Place in those names, or 0.
  int64_t extent(StringRef Pattern, size_t Place = 0) const;

  /// A value that the checkpoint states.
  template <typename T> Value<T> states(T Contents) const {
    return Value<T>::derived(std::move(Contents), Path, {});
  }
  /// Unknown unless \p Number can be a degree.
  Count count(int64_t Number) const;
  Count count(const Pickle::Object &Number) const;
  /// Sets \p Missing, unless it is set, if the file \p Name is absent or empty.
  /// Returns whether it is there.
  bool require(StringRef Name, Word &Missing, uint64_t MinSize = 1) const;

private:
  std::string Path;
  const SourceManager *Sources;
  const SourceManager::Listing *Listed;
};

} // namespace meshc::checkpoint

#endif // MESHC_FRONTEND_CHECKPOINT_FOLDER_H
