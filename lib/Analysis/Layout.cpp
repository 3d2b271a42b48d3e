//===- Layout.cpp - Ranks, coordinates and groups -------------------------===//

#include "Analysis/Layout.h"

#include "Analysis/Infer.h"
#include "Support/Arithmetic.h"

#include <numeric>

using namespace meshc;

/// Adds an outer run, joining it to the last if no other axis lies between.
static void extend(Layout::Dims &Dims, Layout::Dim Outer) {
  if (Outer.Size == 1)
    return;
  if (!Dims.empty() && Dims.back().extent() == Outer.Stride)
    Dims.back().Size *= Outer.Size;
  else
    Dims.push_back(Outer);
}

void Layout::cutExpertMesh(const Role &R) {
  Dims Left;
  for (Axis A : llvm::reverse(*R.Mesh.Order))
    if (llvm::is_contained(R.Mesh.ExpertsRecut, A))
      for (Dim D : AxisDims[A])
        extend(Left, D);

  // Each expert axis takes the innermost ranks that are left.
  for (Axis A : llvm::reverse(R.Mesh.ExpertOrder)) {
    int64_t Wanted = *R.degree(A);
    for (Dim &D : Left) {
      int64_t Taken = std::gcd(Wanted, D.Size);
      extend(AxisDims[A], {D.Stride, Taken});
      D = {D.Stride * Taken, D.Size / Taken};
      Wanted /= Taken;
    }
  }
}

Expected<Layout> Layout::build(const Role &R) {
  if (!R.Mesh.Order.known())
    return failure(R.Mesh.Order.From.Reason);
  Axes Used = *R.Mesh.Order;
  if (!R.omits(Axis::Ep))
    llvm::append_range(Used, llvm::reverse(R.Mesh.ExpertOrder));
  for (Axis A : Used)
    if (!R.degree(A).known())
      return failure(R.degree(A).From.Reason);
  if (knownProduct(R, *R.Mesh.Order) > MaxCount)
    return failure(formatted("the mesh has more than {} ranks", MaxCount));

  Layout L;
  for (Axis A : llvm::reverse(*R.Mesh.Order)) {
    Dim Run{L.World, *R.degree(A)};
    extend(L.AxisDims[A], Run);
    if (A == Axis::DpReplicate || A == Axis::DpShard)
      extend(L.AxisDims[Axis::Dp], Run);
    L.World = Run.extent();
  }
  if (!R.omits(Axis::Ep))
    L.cutExpertMesh(R);
  for (Axis A : Used)
    if (!llvm::is_contained(L.Present, A))
      L.Present.push_back(A);
  return L;
}

Expected<Layout> Layout::of(const Role &R) {
  if (meshMissesWorld(R))
    return failure("the mesh does not fit the cluster");
  return build(R);
}

Expected<Layout> Layout::smallest(const Role &R) {
  if (R.Cluster.WorldSize.known() || !R.Mesh.Order.known())
    return of(R);

  // Only the data axis can wait for the world size. It must make up whatever
  // the expert mesh needs beyond the other axes.
  Role Small = R;
  Axis Data =
      llvm::is_contained(*R.Mesh.Order, Axis::Dp) ? Axis::Dp : Axis::DpShard;
  int64_t Experts = R.uses(Axis::Ep) ? knownProduct(R, R.Mesh.ExpertOrder) : 1;
  int64_t Others = knownProduct(R, R.Mesh.ExpertsRecut);
  if (!R.degree(Data).known())
    Small.degree(Data) = Count::fixed(Experts / std::gcd(Experts, Others));
  Small.degree(Axis::Edp) = Count();
  return build(infer(std::move(Small)));
}

int64_t Layout::degree(Axis A) const {
  int64_t Degree = 1;
  for (Dim D : AxisDims[A])
    Degree *= D.Size;
  return Degree;
}

int64_t Layout::coordinate(int64_t Rank, Axis A) const {
  int64_t Coordinate = 0;
  for (Dim D : llvm::reverse(AxisDims[A]))
    Coordinate = Coordinate * D.Size + Rank / D.Stride % D.Size;
  return Coordinate;
}

int64_t Layout::member(int64_t Rank, Axis A, int64_t Coordinate) const {
  for (Dim D : AxisDims[A]) {
    Rank += (Coordinate % D.Size - Rank / D.Stride % D.Size) * D.Stride;
    Coordinate /= D.Size;
  }
  return Rank;
}

std::vector<int64_t> Layout::group(int64_t Rank, Axis A) const {
  std::vector<int64_t> Members;
  for (int64_t I = 0, Size = degree(A); I < Size; ++I)
    Members.push_back(member(Rank, A, I));
  return Members;
}

std::vector<std::vector<int64_t>> Layout::groups(Axis A) const {
  std::vector<std::vector<int64_t>> Groups;
  for (int64_t Rank = 0; Rank < World; ++Rank)
    if (coordinate(Rank, A) == 0)
      Groups.push_back(group(Rank, A));
  return Groups;
}

bool Layout::overlaps(Axis A, Axis B) const {
  for (Dim First : AxisDims[A])
    for (Dim Second : AxisDims[B])
      if (Second.Stride % First.extent() != 0 &&
          First.Stride % Second.extent() != 0)
        return true;
  return false;
}

Layout::Spread Layout::spreadFrom(int64_t FirstRank, Axis A,
                                  int64_t BlockSize) const {
  int64_t Size = degree(A);
  Spread Result{FirstRank, member(FirstRank, A, Size - 1)};
  Dim Inner = AxisDims[A].empty() ? Dim() : AxisDims[A].front();

  // A run with short steps touches every block between its ends, and one with
  // long steps a new block at each.
  int64_t PreviousBlock = -1;
  for (int64_t I = 0; I < Size; I += Inner.Size) {
    int64_t First = member(FirstRank, A, I);
    int64_t LastBlock = (First + Inner.extent() - Inner.Stride) / BlockSize;
    Result.Blocks += std::min(Inner.Size, LastBlock - First / BlockSize + 1) -
                     (First / BlockSize == PreviousBlock);
    PreviousBlock = LastBlock;
  }
  return Result;
}

Layout::Spread Layout::widestGroup(Axis A, int64_t BlockSize) const {
  // The runs between and beyond those of A lead from one group to the next.
  Dims Across;
  int64_t Stride = 1;
  for (Dim D : AxisDims[A]) {
    extend(Across, {Stride, D.Stride / Stride});
    Stride = D.extent();
  }
  extend(Across, {Stride, World / Stride});

  // Groups that start equally far into a block touch equally many, so one group
  // for each such offset is enough. Starts stay in rising order.
  std::vector<int64_t> Starts{0};
  std::vector<bool> Seen(BlockSize);
  Seen[0] = true;
  for (Dim D : Across) {
    size_t Earlier = Starts.size();
    for (int64_t I = 1; I < D.Size && I * D.Stride % BlockSize != 0 &&
                        std::ssize(Starts) < BlockSize;
         ++I)
      for (size_t S = 0; S < Earlier; ++S) {
        int64_t Start = Starts[S] + I * D.Stride;
        if (!Seen[Start % BlockSize])
          Starts.push_back(Start);
        Seen[Start % BlockSize] = true;
      }
  }

  Spread Widest = spreadFrom(0, A, BlockSize);
  for (int64_t Start : Starts) {
    Spread Next = spreadFrom(Start, A, BlockSize);
    if (Next.Blocks == Widest.Blocks)
      continue;
    if (Next.Blocks > Widest.Blocks)
      Widest = Next;
    Widest.IsTypical = false;
  }
  return Widest;
}

std::optional<int64_t> meshc::rankMultiple(const Role &R) {
  std::optional<Layout> L = llvm::expectedToStdOptional(Layout::smallest(R));
  return L ? std::optional(L->worldSize()) : std::nullopt;
}
