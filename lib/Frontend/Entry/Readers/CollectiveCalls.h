//===- CollectiveCalls.h - The calls that need other ranks ----------------===//

#ifndef MESHC_FRONTEND_ENTRY_READERS_COLLECTIVECALLS_H
#define MESHC_FRONTEND_ENTRY_READERS_COLLECTIVECALLS_H

#include "Frontend/Entry/Readers/Readers.h"

namespace meshc::entry {

/// A call that returns only once other ranks have made it too.
struct Collective {
  const Event *At;
  /// Calls of one kind can meet each other.
  StringRef Kind;
  /// Whether it needs every rank, and not only the ranks of some group.
  bool NeedsAll = true;
  /// What else it rests on, such as the wrapper that hides it.
  std::vector<Operand> Because = {};
};

/// The program's collectives in order, until it leaves its process group. Many
/// are hidden in a wrapper, as a sharded `state_dict` is.
std::vector<Collective> collectivesOf(const TrainingLoop &Loop);

/// The forward pass of DDP, which broadcasts the buffers if there are any.
constexpr StringLiteral BufferBroadcast = "buffers";

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_READERS_COLLECTIVECALLS_H
