//===- Summary.cpp - A job's mesh in words --------------------------------===//

#include "Analysis/Summary.h"

#include "Analysis/Infer.h"
#include "Analysis/Placement.h"
#include "Support/Table.h"

using namespace meshc;

std::string meshc::spellProduct(const Job &J, ArrayRef<Axis> Over) {
  std::vector<std::string> Terms;
  for (Axis A : Over)
    if (J.uses(A))
      Terms.push_back(formatted("{} {}", A, J.degree(A)));
  return Terms.empty() ? "every degree is 1" : joined(Terms, " x ");
}

std::string meshc::spellGroup(const Layout &L, int64_t Rank, Axis A) {
  constexpr int64_t MaxListed = 8, Leading = 3;
  int64_t Size = L.degree(A);
  int64_t First = L.member(Rank, A, 0), Last = L.member(Rank, A, Size - 1);
  if (Size > 1 && Last - First + 1 == Size)
    return formatted("{}-{}", First, Last);
  if (Size <= MaxListed)
    return joined(L.group(Rank, A), ", ");
  std::string Text;
  for (int64_t I = 0; I < Leading; ++I)
    Text += formatted("{}, ", L.member(Rank, A, I));
  return formatted("{}..., {}", Text, Last);
}

std::string meshc::describeSize(const Job &J) {
  const Cluster &On = J.Cluster;
  std::string Text = "an unknown number of ranks";
  if (On.WorldSize.known())
    Text = counted(*On.WorldSize, "rank");
  else if (std::optional<int64_t> Unit = rankMultiple(J); Unit > 1)
    Text = formatted("a multiple of {} ranks", *Unit);
  if (On.Nodes.known())
    Text += " on " + counted(*On.Nodes, "node");
  if (On.RanksPerNode.known())
    Text += formatted(", {} to a node", On.RanksPerNode);
  else if (hasUnequalNodes(On))
    Text += " of unequal size";
  return On.Gpu.known() ? formatted("{} ({})", Text, On.Gpu) : Text;
}

static std::vector<std::string>
describeAxis(const Job &J, const std::optional<Layout> &L, Axis A) {
  std::vector<std::string> Row{toText(A), toText(J.degree(A)), "-", "-"};
  if (!L || L->degree(A) == 1)
    return Row;
  Row[2] = joined(
      llvm::map_range(L->dims(A), [](Layout::Dim D) { return D.Stride; }),
      ", ");
  if (std::optional<Partition> Nodes = Partition::intoNodes(J.Cluster);
      Nodes && Nodes->canPlace(*L, A)) {
    Layout::Spread Widest = Nodes->widestGroup(*L, A);
    Row[3] = formatted("{}{}", Widest.IsTypical ? "" : "up to ", Widest.Blocks);
  }
  return Row;
}

static std::string describeBatch(const Job &J) {
  const Batch &B = J.Batch;
  std::string Text = formatted("global batch {} =", B.Global);
  for (Axis A : B.CountedOver.Contents.value_or(Axes()))
    Text += formatted(" {} {} x", A, J.degree(A));
  Text += formatted(" micro {} x microbatches {}", B.Micro, B.Microbatches);
  return B.Accumulation.is(1)
             ? Text
             : formatted("{} x accumulation {}", Text, B.Accumulation);
}

std::vector<std::string> meshc::summarize(const Job &J) {
  std::vector<std::string> Lines{describeSize(J), ""};
  if (J.Mesh.Order.known()) {
    std::optional<Layout> L = llvm::expectedToStdOptional(Layout::of(J));
    Table Rows{{"axis", "degree", "stride", "nodes in a group"}};
    for (Axis A : *J.Mesh.Order)
      Rows.push_back(describeAxis(J, L, A));
    bool HasExpertMesh = J.uses(Axis::Ep) && !J.Mesh.ExpertOrder.empty();
    for (Axis A : HasExpertMesh ? J.Mesh.ExpertOrder : Axes())
      Rows.push_back(describeAxis(J, L, A));
    llvm::append_range(Lines, alignColumns(Rows));

    Lines.insert(Lines.end(), {"", "order, outermost first: " +
                                       joined(*J.Mesh.Order, ", ")});
    if (HasExpertMesh)
      Lines.push_back(formatted("experts cut {} again as {}",
                                joined(J.Mesh.ExpertsRecut, " x "),
                                joined(J.Mesh.ExpertOrder, ", ")));
  }
  if (J.Batch.Global.known() || J.Batch.Micro.known() ||
      J.Batch.Microbatches.known())
    Lines.push_back(describeBatch(J));
  return Lines;
}
