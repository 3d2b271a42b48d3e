//===- Axis.h - The axes of a device mesh ---------------------------------===//

#ifndef MESHC_IR_AXIS_H
#define MESHC_IR_AXIS_H

#include "Support/Text.h"

#include <array>

namespace meshc {

enum class Axis {
  /// Ranks that read different samples. A mesh holds this or its two parts.
  Dp,
  Pp,
  Cp,
  Tp,
  Ep,
  DpReplicate,
  DpShard,
  /// The expert mesh's own axes: copies of an expert, and slices of one.
  Edp,
  Etp
};

template <> struct Spelling<Axis> {
  static constexpr StringLiteral Names[] = {
      "dp", "pp", "cp", "tp", "ep", "dp_replicate", "dp_shard", "edp", "etp"};
};

constexpr size_t NumAxes = std::size(Spelling<Axis>::Names);

/// The axes for which every job has a degree.
constexpr Axis MainAxes[] = {Axis::Dp, Axis::Pp, Axis::Cp, Axis::Tp, Axis::Ep};

using Axes = std::vector<Axis>;

template <typename T> struct PerAxis {
  std::array<T, NumAxes> Slots;

  T &operator[](Axis A) { return Slots[static_cast<size_t>(A)]; }
  const T &operator[](Axis A) const { return Slots[static_cast<size_t>(A)]; }
};

} // namespace meshc

#endif // MESHC_IR_AXIS_H
