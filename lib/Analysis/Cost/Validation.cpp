//===- Validation.cpp - How far a step time can be trusted ----------------===//
//
// The limits and the ranges are those of the runs in docs/estimating.md.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Cost/Validation.h"

using namespace meshc;

/// Measured over estimated time, from the first to the ninth decile, rounded
/// outwards.
constexpr Range DenseRange{0.85, 1.15}, ExpertRange{0.75, 1.25};
/// The same for the runs that a job file cannot fully describe, which are the
/// best guide to what the model has not seen.
constexpr Range UnvalidatedRange{0.75, 2};

SmallVector<StringRef> meshc::findUnvalidated(const Workload &W,
                                              const Tuning &T) {
  SmallVector<StringRef> Found;
  auto Note = [&](bool Holds, StringRef What) {
    if (Holds)
      Found.push_back(What);
  };
  constexpr StringLiteral Cards[] = {"A100", "A800", "H100",  "H800", "H200",
                                     "B200", "B300", "GB200", "GB300"};
  Note(!llvm::is_contained(Cards, W.Card.Name), "this kind of GPU");
  Note(W.ElementBytes > 2, "fp32 precision");
  Note(!W.FusesLayers, "layers without fused kernels");
  Note(W.Sequence > 131072, "sequences of over 131,072 tokens");

  int64_t PerStage = W.ranksPerStage(T);
  Note(PerStage * T.Pp > 16384, "over 16,384 GPUs");
  Note(T.Tp > std::min<int64_t>(8, W.FastDomain),
       T.Tp > 8 ? "tp above 8" : "tp across fast domains");
  Note(T.Cp > 16 || (T.Cp > 1 && W.Sequence < 4096 * static_cast<double>(T.Cp)),
       T.Cp > 16 ? "cp above 16"
                 : "cp that leaves a rank under 4,096 tokens of a sequence");
  Note(T.Pp > 64 || (T.Pp > 1 && W.Kind != Schedule::OneFOneB),
       T.Pp > 64 ? "pp above 64" : "a pipeline schedule other than 1F1B");
  if (W.Model.Experts > 0) {
    Note(T.Ep < 4 || T.Ep > 64, T.Ep < 4 ? "ep below 4" : "ep above 64");
    Note(W.etp(T) > 1, "experts that are split by tp");
    Note(T.Zero >= 2, "experts under ZeRO-2, ZeRO-3 or FSDP");
    Note(T.Recompute == Recompute::Full, "experts with full recomputation");
  }

  int64_t Copies = PerStage / T.Tp;
  int64_t Shards = std::min(Copies / T.Replicas, W.MaxShards);
  Note(T.Zero > 0 && Shards < Copies, "hybrid sharding");
  if (T.Zero >= 2 && Shards > 1) {
    Note(Shards > 512, "ZeRO-2, ZeRO-3 or FSDP over more than 512 ranks");
    Note(T.Pp > 1, "ZeRO-2, ZeRO-3 or FSDP in a pipeline");
  }
  return Found;
}

Range meshc::likelyRange(const Workload &W, const Tuning &T, double Seconds) {
  Range Factors = !findUnvalidated(W, T).empty() ? UnvalidatedRange
                  : W.Model.Experts > 0          ? ExpertRange
                                                 : DenseRange;
  return {Factors.Low * Seconds, Factors.High * Seconds};
}
