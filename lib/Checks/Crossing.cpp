//===- Crossing.cpp - Groups that leave a fast domain ---------------------===//

#include "Checks/Crossing.h"

#include "Analysis/Summary.h"

using namespace meshc;

std::optional<Layout> meshc::layoutToPlace(Checker &C, Axis A) {
  const Job &J = C.job();
  if (J.omits(A) || !C.needs(J.degree(A), J.Cluster.FastDomain))
    return std::nullopt;
  // The smallest world can show a crossing, but cannot rule one out.
  C.needs(J.Cluster.WorldSize);
  Expected<Layout> L = Layout::smallest(J);
  if (L)
    return std::move(*L);
  C.skip(toString(L.takeError()));
  return std::nullopt;
}

StringRef meshc::domainNoun(const Job &J) {
  return J.Cluster.FastDomain.Contents == J.Cluster.RanksPerNode.Contents
             ? "node"
             : "fast domain";
}

Diagnostic *meshc::reportCrossing(Checker &C, Severity Level, Axis A,
                                  StringRef Adjective) {
  std::optional<Layout> L = layoutToPlace(C, A);
  if (!L)
    return nullptr;
  const Job &J = C.job();
  const Count &Domain = J.Cluster.FastDomain;
  Layout::Spread Widest = L->widestGroup(A, *Domain);
  if (Widest.Blocks == 1)
    return nullptr;

  std::vector<Operand> Operands{J.degree(A)};
  if (L->dims(A).front().Stride > 1 &&
      J.Mesh.Order.From.Kind == Origin::Written)
    Operands.push_back(J.Mesh.Order);
  StringRef Noun = domainNoun(J);
  Diagnostic &D = C.report(Level,
                           formatted("{} {} group spans {}",
                                     Widest.IsTypical ? "each" : "some",
                                     Adjective, counted(Widest.Blocks, Noun)),
                           Operands);

  std::vector<Operand> Sources = leavesOf({Domain});
  D.Notes.push_back(
      {Sources.empty() ? Location() : Sources.back().From.Loc,
       formatted("a {0} has {1}, so ranks {2} are on {0}s {3} {4} {5}", Noun,
                 counted(*Domain, "GPU") +
                     (J.Launch.AllocatedGpus.exceeds(*Domain) ? " in use" : ""),
                 spellGroup(*L, Widest.FirstRank, A),
                 Widest.FirstRank / *Domain, Widest.Blocks == 2 ? "and" : "to",
                 Widest.LastRank / *Domain)});
  return &D;
}
