//===- InternedString.cpp - Text that is free to copy ---------------------===//

#include "Support/InternedString.h"

#include "llvm/Support/StringSaver.h"

#include <forward_list>
#include <mutex>

using namespace meshc;

namespace {
struct Pool {
  llvm::BumpPtrAllocator Memory;
  llvm::UniqueStringSaver Saver{Memory};
};
} // namespace

/// Each thread fills a pool of its own, so none waits. Its results outlive the
/// thread, so the pool must too.
static Pool &newPool() {
  static std::mutex Lock;
  static std::forward_list<Pool> All;
  std::lock_guard Guard(Lock);
  return All.emplace_front();
}

StringRef InternedString::keep(const llvm::Twine &Text) {
  thread_local Pool &Own = newPool();
  return Own.Saver.save(Text);
}
