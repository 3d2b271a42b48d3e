//===- RankSamples.h - A few ranks that stand for all ---------------------===//

#ifndef MESHC_FRONTEND_ENTRY_RUNTIME_RANKSAMPLES_H
#define MESHC_FRONTEND_ENTRY_RUNTIME_RANKSAMPLES_H

#include "IR/Job.h"
#include "Python/Evaluator.h"

namespace meshc::entry {

/// The names of the symbols in a trace.
namespace symbol {
constexpr StringLiteral Rank = "rank", LocalRank = "local rank", Node = "node",
                        WorldSize = "world size",
                        RanksPerNode = "ranks per node", Nodes = "nodes",
                        DataRank = "data-parallel rank", Gpus = "GPUs";
} // namespace symbol

/// Enough of a job's ranks to tell what a test on the rank does, so that the
/// cost does not depend on the world size. Where the job's size is not known,
/// they come from a small job and from a large one.
class RankSamples {
public:
  struct Sample {
    int64_t Rank, LocalRank, WorldSize;
    python::Evaluator Values;
  };

  /// \p Gpus is how many a rank sees.
  RankSamples(const Cluster &On, const Count &Gpus);

  /// A set of them fits into a mask of 32 bits.
  llvm::MutableArrayRef<Sample> all() { return Samples; }
  /// The value, or the truth, that \p E has on every rank.
  std::optional<python::Scalar> valueOf(const python::Expr &E);
  std::optional<bool> truthOf(const python::Expr &E);

private:
  void addJob(int64_t Nodes, int64_t PerNode, const Count &Gpus);

  std::vector<Sample> Samples;
};

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_RUNTIME_RANKSAMPLES_H
