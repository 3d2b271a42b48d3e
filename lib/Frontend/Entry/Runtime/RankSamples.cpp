//===- RankSamples.cpp - A few ranks that stand for all -------------------===//

#include "Frontend/Entry/Runtime/RankSamples.h"
#include "Support/Arithmetic.h"
#include <set>

using namespace meshc;
using namespace meshc::entry;
using python::Expr;
using python::Scalar;

void RankSamples::addJob(int64_t Nodes, int64_t PerNode, const Count &Gpus) {
  int64_t World = Nodes * PerNode;
  for (int64_t Rank :
       std::set<int64_t>{0, 1, 2, 3, PerNode - 1, PerNode, World - 1}) {
    if (Rank >= World)
      break;
    int64_t Node = Rank / PerNode;
    Samples.push_back(
        {Rank, Rank % PerNode, World,
         python::Evaluator({{symbol::Rank, Rank},
                            {symbol::LocalRank, Rank % PerNode},
                            {symbol::Node, Node},
                            {symbol::DataRank, Rank},
                            {symbol::WorldSize, World},
                            {symbol::RanksPerNode, PerNode},
                            {symbol::Nodes, Nodes},
                            {symbol::Gpus, Gpus.Contents.value_or(PerNode)}})});
  }
}

RankSamples::RankSamples(const Cluster &On, const Count &Gpus) {
  auto Positive = [](const Count &N, int64_t Fallback) {
    return N.exceeds(0) && *N <= MaxCount ? *N : Fallback;
  };
  int64_t World = Positive(On.WorldSize, 0);
  if (int64_t PerNode = Positive(On.RanksPerNode, World); World > 0) {
    PerNode = World % PerNode == 0 ? PerNode : World;
    addJob(World / PerNode, PerNode, Gpus);
    return;
  }
  int64_t Few = Positive(On.GpusPerNode, 2);
  addJob(Positive(On.Nodes, Few == 1 ? 2 : 1), Few, Gpus);
  addJob(Positive(On.Nodes, 125), Positive(On.GpusPerNode, 8), Gpus);
}

template <typename Ask>
static auto agreedAnswer(llvm::MutableArrayRef<RankSamples::Sample> Samples,
                         const Expr &E, Ask Of) {
  auto First = (Samples[0].Values.*Of)(E);
  if (First && E.has(Expr::HasSymbol))
    for (RankSamples::Sample &Other : Samples.drop_front())
      if ((Other.Values.*Of)(E) != First)
        return decltype(First)();
  return First;
}

std::optional<Scalar> RankSamples::valueOf(const Expr &E) {
  return agreedAnswer(Samples, E, &python::Evaluator::valueOf);
}

std::optional<bool> RankSamples::truthOf(const Expr &E) {
  return agreedAnswer(Samples, E, &python::Evaluator::truthOf);
}
