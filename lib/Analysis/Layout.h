//===- Layout.h - Ranks, coordinates and groups ---------------------------===//

#ifndef MESHC_ANALYSIS_LAYOUT_H
#define MESHC_ANALYSIS_LAYOUT_H

#include "IR/Job.h"

namespace meshc {

/// Where each axis of a job lies among its ranks. Queries work from strides,
/// not from lists of ranks.
class Layout {
public:
  /// A run of an axis: Size ranks, Stride apart.
  struct Dim {
    int64_t Stride = 1;
    int64_t Size = 1;

    int64_t extent() const { return Stride * Size; }
  };
  /// Innermost first. An axis has several where it skips over another.
  using Dims = SmallVector<Dim, 2>;

  /// A group, and the number of blocks that its ranks lie in.
  struct Spread {
    int64_t FirstRank = 0;
    int64_t LastRank = 0;
    int64_t Blocks = 0;
    /// Whether every group of the axis touches as many.
    bool IsTypical = true;
  };

  /// Fails, with the reason, unless the mesh is known and can exist.
  static Expected<Layout> of(const Role &R);
  /// The layout in the smallest world that the known degrees allow. A group
  /// that crosses a boundary there crosses it in every larger world.
  static Expected<Layout> smallest(const Role &R);

  int64_t worldSize() const { return World; }
  /// The axes that it holds: the main ones, then any others.
  ArrayRef<Axis> axes() const { return Present; }
  const Dims &dims(Axis A) const { return AxisDims[A]; }
  int64_t degree(Axis A) const;

  int64_t coordinate(int64_t Rank, Axis A) const;
  /// The rank at \p Coordinate in the group of \p Rank along \p A.
  int64_t member(int64_t Rank, Axis A, int64_t Coordinate) const;
  std::vector<int64_t> group(int64_t Rank, Axis A) const;
  /// The groups along \p A, in the order of their first ranks.
  std::vector<std::vector<int64_t>> groups(Axis A) const;
  /// Whether moving along \p A can change the coordinate on \p B.
  bool overlaps(Axis A, Axis B) const;

  /// The first of the groups along \p A that touch the most blocks, when the
  /// ranks are cut into blocks (nodes, say) of \p BlockSize.
  Spread widestGroup(Axis A, int64_t BlockSize) const;

private:
  static Expected<Layout> build(const Role &R);
  void cutExpertMesh(const Role &R);
  Spread spreadFrom(int64_t FirstRank, Axis A, int64_t BlockSize) const;

  int64_t World = 1;
  Axes Present{std::begin(MainAxes), std::end(MainAxes)};
  PerAxis<Dims> AxisDims;
};

/// The number of ranks in the smallest layout, if there is one.
std::optional<int64_t> rankMultiple(const Role &R);

} // namespace meshc

#endif // MESHC_ANALYSIS_LAYOUT_H
