//===- Sharded.cpp - A workload under one tuning --------------------------===//

#include "Analysis/Cost/Sharded.h"

using namespace meshc;

/// Calls \p Take with the layers of each virtual stage, in the model's order.
template <typename Function>
static void dealLayers(const Workload &W, int64_t Chunks, Function Take) {
  if (std::ssize(W.StageLayers) == Chunks) {
    llvm::for_each(W.StageLayers, Take);
    return;
  }
  int64_t Left = W.Model.Layers,
          Weight = Left + W.EmbeddingLayers + W.HeadLayers;
  int64_t Each = Weight / Chunks, Spare = Weight % Chunks;
  int64_t FirstSpare = W.SparesGoFirst ? 0 : (Chunks - Spare + 1) / 2;
  // The last stage has the head, and so is the last to get a spare layer.
  if (FirstSpare + Spare == Chunks)
    FirstSpare = 0;
  for (int64_t I = 0; I < Chunks; ++I) {
    int64_t Share = Each + (FirstSpare <= I && I < FirstSpare + Spare) -
                    (I == 0 ? W.EmbeddingLayers : 0);
    Share = I + 1 == Chunks ? Left : std::clamp<int64_t>(Share, 0, Left);
    Take(Share);
    Left -= Share;
  }
}

static void fillStages(Sharded &S) {
  const Architecture &A = S.W.Model;
  S.Stages.resize(S.T.Pp);
  int64_t Rank = 0, Dealt = 0, WithExperts = 0;
  dealLayers(S.W, S.T.Pp * S.T.VirtualStages, [&](int64_t Layers) {
    Stage &Next = S.Stages[Rank];
    Next.Index = Rank;
    Dealt += Layers;
    Next.Layers += static_cast<double>(Layers);
    Next.ExpertLayers -= static_cast<double>(WithExperts);
    WithExperts = A.expertLayers(Dealt);
    Next.ExpertLayers += static_cast<double>(WithExperts);
    Rank = Rank + 1 == S.T.Pp ? 0 : Rank + 1;
  });
  for (Stage &Each : S.Stages) {
    Each.DenseParameters =
        (Each.Layers - Each.ExpertLayers) * S.Held.PlainLayer +
        Each.ExpertLayers * S.Held.ExpertLayer;
    Each.RoutedParameters = Each.ExpertLayers * S.Held.Routed;
  }
  S.Stages.front().DenseParameters += S.Held.Vocabulary + S.Held.Positions;
  // Tied weights are held twice, unless one rank has both ends.
  Stage &Last = S.Stages.back();
  Last.HasHead = true;
  Last.DenseParameters +=
      S.Held.FinalNorm + (A.Tied && S.T.Pp == 1 ? 0 : S.Held.Vocabulary);
}

/// What a layer's norms keep besides, where they are written out in PyTorch's
/// operations: each has a 32-bit copy of its input, and its result before the
/// scaling. A LayerNorm is always one kernel.
static double unfusedNormBytes(const Sharded &S) {
  const Architecture &A = S.W.Model;
  if (S.W.FusesLayers || A.has(Part::NormBias))
    return 0;
  constexpr double CopyBytes = 4;
  double Further =
      S.Tokens * S.Held.NormedWidth +
      (A.has(Part::SandwichNorms) ? 2 * S.OuterTokens * A.Hidden : 0);
  return 2 * S.OuterTokens * A.Hidden * CopyBytes +
         Further * (CopyBytes + S.W.ElementBytes);
}

static void sizeActivations(Sharded &S) {
  const Architecture &A = S.W.Model;
  double Bytes = S.W.ElementBytes;
  // The input and the output of each of the two norms, and a byte for each
  // dropout mask.
  double Common =
      S.OuterTokens * (Bytes * (4 * A.Hidden + 2 * (A.QueryRank + A.KvRank)) +
                       (S.W.Dropout ? 2 * A.Hidden : 0)) +
      S.Tokens * Bytes * S.Held.AttentionWidth + unfusedNormBytes(S);
  // An unfused gate also keeps the result of its activation function.
  double PerUnit = S.Tokens / S.Tp * Bytes *
                   (A.Matrices + (A.Matrices == 3 && !S.W.FusesLayers));
  S.PlainActivations = Common + PerUnit * A.Ffn;
  // Each token is copied to its experts, and each of their answers is kept.
  double Dispatched = 2 * S.hiddenBytes(S.Tokens / S.Tp * S.Etp * A.TopK);
  S.ExpertActivations =
      Common + PerUnit * (A.TopK * A.ExpertFfn + A.SharedFfn) + Dispatched;
  S.Scores = S.W.Flash ? 0 : A.Heads / S.Tp * S.Tokens * S.W.Sequence;
}

Sharded::Sharded(const Workload &W, const Tuning &T)
    : W(W), T(T), Held(sliceOf(W.Model, T.Tp, T.Ep, W.etp(T))),
      Tp(static_cast<double>(T.Tp)), Etp(static_cast<double>(W.etp(T))) {
  auto Ranks = static_cast<double>(W.ranksPerStage(T));
  DenseCopies = Ranks / Tp;
  RoutedCopies = std::max(1.0, Ranks / (static_cast<double>(T.Ep) * Etp));
  Tokens =
      W.Sequence * static_cast<double>(T.Micro) / static_cast<double>(T.Cp);
  OuterTokens = T.SequenceParallel ? Tokens / Tp : Tokens;
  fillStages(*this);
  sizeActivations(*this);
}

double Sharded::recomputedShare(const Stage &S) const {
  if (T.Recompute != Recompute::Full)
    return T.Recompute == Recompute::Selective ? W.SelectiveShare : 0;
  auto Limit = static_cast<double>(W.RecomputedLayers * T.VirtualStages);
  return Limit < S.Layers ? Limit / S.Layers : 1;
}

double Sharded::shards(double Copies) const {
  return std::clamp(Copies / static_cast<double>(T.Replicas), 1.0,
                    static_cast<double>(W.MaxShards));
}

double Sharded::owned(const Stage &S, int64_t Level) const {
  if (T.Zero < Level)
    return S.parameters();
  return S.DenseParameters / shards(DenseCopies) +
         S.RoutedParameters / shards(RoutedCopies);
}
