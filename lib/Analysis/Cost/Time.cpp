//===- Time.cpp - The seconds in a step -----------------------------------===//

#include "Analysis/Cost/Time.h"

#include <cmath>
#include <numeric>

using namespace meshc;

// The constants of the model. docs/estimating.md says which runs set them.

/// A layer's matrix products, and flash attention, against the best product.
constexpr double MatmulEfficiency = 0.9, AttentionEfficiency = 0.6;
constexpr double Fp8Speedup = 2;
/// The bytes that a pass moves through memory: for each byte of activations
/// that it keeps, and for each attention score.
constexpr double ActivationTraffic = 6, ScoreTraffic = 4;
constexpr double LinkEfficiency = 0.8;
/// The time to start a collective, and for its ranks to meet.
constexpr double CollectiveSeconds = 230e-6;

namespace {
/// The ranks of a process group, and how many of them share a fast domain.
struct Group {
  double Size = 1, Near = 1;

  Group operator*(const Group &Other) const {
    return {Size * Other.Size, Near * Other.Near};
  }
};

/// The time of one microbatch, forward and backward.
struct Work {
  double Compute = 0, Tp = 0, Cp = 0, Ep = 0;

  double total() const { return Compute + Tp + Cp + Ep; }
  void add(double Times, const Work &More) {
    Compute += Times * More.Compute;
    Tp += Times * More.Tp;
    Cp += Times * More.Cp;
    Ep += Times * More.Ep;
  }
};

class Timer {
public:
  explicit Timer(const Sharded &On);
  StepTime step() const;

private:
  Group groupAt(int64_t Stride, int64_t Size) const;
  double fabric(const Group &G) const;
  double bandwidth(const Group &G) const;
  double ring(double Size, const Group &G) const;
  double allToAll(double Size, const Group &G) const;

  Work layer(bool HasExperts, bool IsRecomputed) const;
  double head() const;
  double handOver() const;
  double dataTraffic(const Stage &S, double Microbatch) const;

  const Sharded &On;
  const Workload &W;
  const Tuning &T;
  /// FLOP/s of a matrix product in 16 or 32 bits, and bytes a second.
  double Rate, Hbm, Network;
  PerAxis<Group> Groups;
};
} // namespace

/// The weights that a token is multiplied by in a layer.
static double activeWeights(const Architecture &A, bool HasExperts) {
  Slice Whole = sliceOf(A, 1, 1, 1);
  return HasExperts ? Whole.ExpertLayer + Whole.Routed / A.Experts * A.TopK
                    : Whole.PlainLayer;
}

/// The FLOPs of attention in a token's forward pass through a layer, with every
/// position in view.
static double attentionFlops(const Workload &W) {
  const Architecture &A = W.Model;
  return 2 * W.Sequence * A.Heads * (A.HeadSize + A.RopeSize + A.ValueSize);
}

Timer::Timer(const Sharded &On)
    : On(On), W(On.W), T(On.T),
      // TF32 runs at half the rate of 16 bits.
      Rate(W.Card.BestTflops * 1e12 * 2 / W.ElementBytes),
      Hbm(W.Card.Hbm * 1e9), Network(W.Card.Network * 1e9 * LinkEfficiency) {
  int64_t Stride = 1;
  for (Axis A : W.Order) {
    Groups[A] = groupAt(Stride, T.degree(A));
    Stride *= T.degree(A);
  }
  int64_t Etp = W.etp(T);
  if (W.epAddsRanks()) {
    Groups[Axis::Edp] = Groups[Axis::Dp] * Groups[Axis::Cp];
    return;
  }
  Groups[Axis::Ep] = groupAt(Etp, T.Ep);
  Groups[Axis::Edp] = T.Ep == 1 && Etp == T.Tp
                          ? Groups[Axis::Dp] * Groups[Axis::Cp]
                          : groupAt(Etp * T.Ep, std::llround(On.RoutedCopies));
}

Group Timer::groupAt(int64_t Stride, int64_t Size) const {
  int64_t Near = std::clamp<int64_t>(W.FastDomain / Stride, 1, Size);
  // Groups that do not tile a domain straddle two.
  if (Near == Size && W.FastDomain % (Stride * Size) != 0 &&
      W.ranksPerStage(T) * T.Pp > W.FastDomain)
    Near = (Size + 1) / 2;
  return {static_cast<double>(Size), static_cast<double>(Near)};
}

double Timer::fabric(const Group &G) const {
  double Direct = W.Card.FabricPerPeer * (G.Near - 1);
  return (Direct > 0 ? std::min(Direct, W.Card.Fabric) : W.Card.Fabric) * 1e9 *
         LinkEfficiency;
}

/// The ranks in a domain share out the traffic that leaves it.
double Timer::bandwidth(const Group &G) const {
  return G.Near == G.Size ? fabric(G) : std::min(fabric(G), Network * G.Near);
}

/// An all-gather or a reduce-scatter of a buffer of \p Size bytes.
double Timer::ring(double Size, const Group &G) const {
  return G.Size == 1 || Size == 0
             ? 0
             : CollectiveSeconds + Size * (G.Size - 1) / G.Size / bandwidth(G);
}

double Timer::allToAll(double Size, const Group &G) const {
  return G.Size == 1
             ? 0
             : CollectiveSeconds + Size / G.Size *
                                       std::max((G.Near - 1) / fabric(G),
                                                (G.Size - G.Near) / Network);
}

/// A backward pass has twice the products of a forward one, and the same
/// collectives.
Work Timer::layer(bool HasExperts, bool IsRecomputed) const {
  double Forwards = IsRecomputed ? 2 : 1, Tokens = On.Tokens / On.Tp;
  double Products = 2 * Tokens * activeWeights(W.Model, HasExperts) /
                    (Rate * MatmulEfficiency * (W.UsesFp8 ? Fp8Speedup : 1));
  double Weights =
      HasExperts ? On.Held.ExpertLayer + On.Held.Routed : On.Held.PlainLayer;
  double Moves = (ActivationTraffic * (HasExperts ? On.ExpertActivations
                                                  : On.PlainActivations) +
                  W.ElementBytes * Weights) /
                 Hbm;

  // Flash attention skips the masked half, and computes its scores again.
  double Attention =
      Tokens * attentionFlops(W) / Rate /
          (W.Flash ? 2 * AttentionEfficiency : MatmulEfficiency) +
      ScoreTraffic * On.Scores / Hbm;
  double AttentionPasses =
      Forwards + (W.Flash                                                ? 2.5
                  : T.Recompute == Recompute::Selective && !IsRecomputed ? 3
                                                                         : 2);

  double Tp = 4 * ring(On.hiddenBytes(On.Tokens), Groups[Axis::Tp]);
  // Keys and values go round behind the attention, and their gradients too.
  const Group &Cp = Groups[Axis::Cp];
  double Round = (Cp.Size - 1) * On.Tokens * On.Held.KvWidth * W.ElementBytes /
                 bandwidth(Cp);
  double Routed = On.hiddenBytes(Tokens * W.Model.TopK);
  return {
      .Compute =
          (Forwards + 2) * (Products + Moves) + AttentionPasses * Attention,
      .Tp = W.OverlapsTp
                ? std::max(0.0, (Forwards + 1) * Tp - (Forwards + 2) * Products)
                : (Forwards + 1) * Tp,
      .Cp = (Forwards + 2) * std::max(0.0, Round - Attention) +
            (Forwards + 1) * (Cp.Size - 1) * CollectiveSeconds,
      .Ep = HasExperts ? (Forwards + 1) * 2 * allToAll(Routed, Groups[Axis::Ep])
                       : 0};
}

double Timer::head() const {
  double Logits = On.Tokens * On.Held.Vocabulary / W.Model.Hidden;
  return 3 * (2 * On.Tokens * On.Held.Vocabulary / (Rate * MatmulEfficiency) +
              ActivationTraffic * 4 * Logits / Hbm);
}

/// Each tp rank passes its share of a microbatch on, and its gradient back.
double Timer::handOver() const {
  const Group &Pp = Groups[Axis::Pp];
  double Link = Pp.Near == Pp.Size ? fabric(Pp) : Network;
  return T.Pp == 1 ? 0
                   : 2 * static_cast<double>(T.VirtualStages) *
                         (CollectiveSeconds +
                          On.hiddenBytes(On.Tokens / On.Tp) / Link);
}

double Timer::dataTraffic(const Stage &S, double Microbatch) const {
  Group Dense = Groups[Axis::Dp] * Groups[Axis::Cp] *
                (W.epAddsRanks() ? Groups[Axis::Ep] : Group());
  auto Pass = [&](double BytesEach) {
    return ring(BytesEach * S.DenseParameters, Dense) +
           ring(BytesEach * S.RoutedParameters, Groups[Axis::Edp]);
  };
  double Reduce = Pass(W.GradientBytes), Gather = Pass(W.ElementBytes);
  auto Exposed = [&](double Seconds, bool Overlaps) {
    return Overlaps ? std::max(0.0, Seconds - Microbatch) : Seconds;
  };
  // Sharded gradients are reduced after each microbatch, behind the next.
  auto Microbatches = static_cast<double>(T.Microbatches * T.Accumulation);
  if (T.Zero == 3 && !(W.KeepsGathered && T.Pp > 1))
    return Microbatches * Exposed(Reduce + 2 * Gather, true);
  if (T.Zero == 2)
    return (Microbatches - 1) * Exposed(Reduce, true) +
           Exposed(Reduce + Gather, W.OverlapsDp);
  return Exposed(Reduce + (T.Zero == 0 ? Reduce : Gather), W.OverlapsDp);
}

StepTime Timer::step() const {
  bool HasExperts = W.Model.Experts > 0,
       Recomputes = T.Recompute != Recompute::None;
  const Work Plain = layer(false, false),
             PlainTwice = Recomputes ? layer(false, true) : Work(),
             Expert = HasExperts ? layer(true, false) : Work(),
             ExpertTwice =
                 HasExperts && Recomputes ? layer(true, true) : Work();
  double Head = head(), HandOver = handOver(), OnePass = 0;
  Work Slowest;
  const Stage *Largest = On.Stages.begin();
  for (const Stage &S : On.Stages) {
    double Again = On.recomputedShare(S),
           PlainLayers = S.Layers - S.ExpertLayers;
    Work Own{.Compute = S.HasHead ? Head : 0};
    Own.add(PlainLayers * (1 - Again), Plain);
    Own.add(PlainLayers * Again, PlainTwice);
    Own.add(S.ExpertLayers * (1 - Again), Expert);
    Own.add(S.ExpertLayers * Again, ExpertTwice);
    OnePass += Own.total() + HandOver;
    Slowest = Own.total() > Slowest.total() ? Own : Slowest;
    Largest = S.parameters() > Largest->parameters() ? &S : Largest;
  }

  auto Microbatches = static_cast<double>(T.Microbatches * T.Accumulation);
  StepTime Step{.Compute = Microbatches * Slowest.Compute};
  Step.Traffic[Axis::Tp] = Microbatches * Slowest.Tp;
  Step.Traffic[Axis::Cp] = Microbatches * Slowest.Cp;
  Step.Traffic[Axis::Ep] = Microbatches * Slowest.Ep;
  Step.Traffic[Axis::Pp] = Microbatches * HandOver;
  if (W.Model.Tied && T.Pp > 1)
    Step.Traffic[Axis::Pp] += W.GradientBytes * On.Held.Vocabulary / Network;
  Step.Traffic[Axis::Dp] = dataTraffic(*Largest, Slowest.total());
  // The slowest stage waits while one microbatch passes through the others.
  if (W.Kind != Schedule::ZeroBubble)
    Step.Bubble = std::max(0.0, OnePass - Slowest.total() - HandOver) *
                  static_cast<double>(T.Accumulation) /
                  static_cast<double>(T.VirtualStages);
  // The optimizer reads and writes its state, reads the gradient and writes the
  // weight.
  Step.Optimizer = On.owned(*Largest, 1) *
                   (2 * W.OptimizerBytes + W.GradientBytes + W.WeightBytes) /
                   Hbm;
  return Step;
}

double StepTime::total() const {
  return std::accumulate(Traffic.Slots.begin(), Traffic.Slots.end(),
                         Compute + Bubble + Optimizer);
}

StepTime meshc::timeOf(const Sharded &On) { return Timer(On).step(); }

double meshc::modelFlops(const Workload &W) {
  const Architecture &A = W.Model;
  auto Layers = static_cast<double>(A.Layers),
       WithExperts = static_cast<double>(A.expertLayers(A.Layers));
  double Weights = (Layers - WithExperts) * activeWeights(A, false) +
                   A.Vocab * A.Hidden +
                   (WithExperts > 0 ? WithExperts * activeWeights(A, true) : 0);
  return 3 * (2 * Weights + Layers * attentionFlops(W) / 2);
}
