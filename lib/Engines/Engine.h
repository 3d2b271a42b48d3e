//===- Engine.h - A library that frameworks run on ------------------------===//

#ifndef MESHC_ENGINES_ENGINE_H
#define MESHC_ENGINES_ENGINE_H

#include "Analysis/Checker.h"

namespace meshc {

/// A dimension that must be a multiple of Factor times some degrees.
struct Divisibility {
  Rule Id;
  const Count *Dimension;
  /// What it counts, in the singular: "attention head".
  StringRef Unit;
  Axes Over;
  int64_t Factor = 1;
  Flag Applies = Flag::fixed(true);
  /// Set if the job can live with the split failing: what it must then do.
  StringRef Workaround = {};
};

/// The numbers of microbatches that a job's pipeline schedule takes.
struct MicrobatchLimits {
  /// The schedule, in the framework's words.
  Word Schedule;
  int64_t Minimum = 1;
  int64_t MultipleOf = 1;
};

/// The rules of a library such as Megatron Core or DeepSpeed, which hold under
/// any framework that embeds it. They read the IR and canonical keys alone.
struct Engine {
  std::vector<Divisibility> (*Constraints)(const Role &) = nullptr;
  ArrayRef<Check> Checks = {};
  /// Whether a role runs on it. Null if its rules are harmless for any other.
  bool (*Runs)(const Role &) = nullptr;
};

} // namespace meshc

#endif // MESHC_ENGINES_ENGINE_H
