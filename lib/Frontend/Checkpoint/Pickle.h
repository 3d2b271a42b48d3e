//===- Pickle.h - A pickle as inert data ----------------------------------===//

#ifndef MESHC_FRONTEND_CHECKPOINT_PICKLE_H
#define MESHC_FRONTEND_CHECKPOINT_PICKLE_H

#include "Support/LLVM.h"

#include "llvm/Support/MemoryBuffer.h"

#include <deque>

namespace meshc::checkpoint {

/// The numbers, strings and containers in a pickle. An opcode that would
/// import or call something only makes an empty record.
class Pickle {
public:
  struct Object {
    enum Kind { Other, None, Integer, String, List, Record };

    Kind Type = Other;
    int64_t Whole = 0;
    StringRef Text = {};
    /// The items. A record, which is a dictionary or an instance, has keys and
    /// values by turns.
    SmallVector<Object *, 0> Items = {};
    /// The record that holds an instance's attributes.
    const Object *State = nullptr;

    /// The value at a dotted path. An absent one is Other.
    const Object &operator[](StringRef Path) const;
    std::vector<std::pair<const Object *, const Object *>> entries() const;
    bool exists() const { return Type != Other; }
  };

  static constexpr uint64_t MaxBytes = 64 << 20;

  /// Reads a plain pickle, or the one in an archive of torch.save, from
  /// \p Offset on. If that fails, the root is Other.
  explicit Pickle(std::unique_ptr<llvm::MemoryBuffer> Contents,
                  uint64_t Offset = 0);

  const Object &root() const { return *Root; }
  static std::string whyUnread(StringRef Path);

private:
  std::unique_ptr<llvm::MemoryBuffer> Bytes;
  std::deque<Object> Objects{1};
  const Object *Root = &Objects.front();
};

} // namespace meshc::checkpoint

#endif // MESHC_FRONTEND_CHECKPOINT_PICKLE_H
