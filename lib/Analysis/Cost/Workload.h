//===- Workload.h - A job as plain numbers --------------------------------===//
//
// The cost model reads no IR, so that a search can try a layout without
// copying a job.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_ANALYSIS_COST_WORKLOAD_H
#define MESHC_ANALYSIS_COST_WORKLOAD_H

#include "Analysis/Cost/Gpus.h"
#include "Analysis/Cost/Parameters.h"

namespace meshc {

/// What a user may change without changing what is trained.
struct Tuning {
  int64_t Dp = 1, Pp = 1, Cp = 1, Tp = 1, Ep = 1;
  int64_t VirtualStages = 1;
  int64_t Micro = 1, Microbatches = 1, Accumulation = 1;
  int64_t Zero = 0;
  /// The copies of what Zero shards. More than one is hybrid sharding.
  int64_t Replicas = 1;
  bool SequenceParallel = false;
  meshc::Recompute Recompute = Recompute::None;

  /// A value that is not known is taken at what needs the least memory.
  static Tuning of(const Role &R);

  int64_t degree(Axis A) const;
  auto operator<=>(const Tuning &) const = default;
};

/// Cost inputs that no layout changes. Unknown ones are 0.
struct Workload {
  Architecture Model;
  Gpu Card;
  int64_t FastDomain = 0;
  double Sequence = 0;

  /// The dense mesh, innermost first, with dp as one axis.
  SmallVector<Axis, 5> Order;
  /// The most ranks that share one copy of a sharded state.
  int64_t MaxShards = INT64_MAX;
  /// The experts' tensor degree without ep, and with it. 0 stands for tp.
  int64_t EtpAlone = 0, EtpWithEp = 1;
  bool OverlapsTp = false, OverlapsDp = false;

  Schedule Kind = Schedule::OneFOneB;
  std::vector<int64_t> StageLayers;
  int64_t EmbeddingLayers = 0, HeadLayers = 0;
  bool SparesGoFirst = false;

  /// The bytes of state for each parameter.
  double WeightBytes = 0, GradientBytes = 0, OptimizerBytes = 0;
  /// The bytes of one number in the computation.
  double ElementBytes = 2;
  bool UsesFp8 = false, Flash = true, Dropout = false;
  bool FusesLoss = true, FusesLayers = true;
  bool CopiesGradients = false, KeepsGathered = false;
  double SelectiveShare = 0;
  int64_t RecomputedLayers = Architecture::MaxLayers;
  double Slack = 0;

  /// Fails without the size of a layer. \p Uncounted gets what is left out.
  static Expected<Workload> of(const Role &R,
                               std::vector<std::string> &Uncounted);

  int64_t etp(const Tuning &T) const;
  /// Whether ep multiplies the world, instead of cutting it again.
  bool epAddsRanks() const { return llvm::is_contained(Order, Axis::Ep); }
  int64_t ranksPerStage(const Tuning &T) const;
};

} // namespace meshc

#endif // MESHC_ANALYSIS_COST_WORKLOAD_H
