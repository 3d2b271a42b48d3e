//===- Memory.cpp - The bytes on a rank -----------------------------------===//

#include "Analysis/Cost/Memory.h"

using namespace meshc;

/// CUDA's context, the libraries' workspaces and NCCL's buffers.
constexpr double RuntimeBytes = 2 * GiB;
/// For each attention score: the softmax, the dropout's mask and its output.
constexpr double ScoreBytes = 5;
/// Bytes for each logit. A plain loss has a 16-bit copy, and three of 32 bits.
constexpr double FusedLogitBytes = 4, PlainLogitBytes = 14;

/// The microbatches whose activations \p S holds at once.
static double inFlight(const Sharded &On, const Stage &S) {
  int64_t Pp = On.T.Pp, Virtual = On.T.VirtualStages, All = On.T.Microbatches;
  int64_t Chunks = Pp == 1                             ? 1
                   : On.W.Kind == Schedule::GPipe      ? All * Virtual
                   : On.W.Kind == Schedule::ZeroBubble ? Pp * Virtual
                   : Virtual == 1
                       ? Pp - S.Index
                       : 2 * (Pp - S.Index - 1) + (Virtual - 1) * Pp + 1;
  return static_cast<double>(std::min(Chunks, All * Virtual)) /
         static_cast<double>(Virtual);
}

static double logits(const Sharded &On, const Stage &S) {
  return S.HasHead ? On.Tokens * On.Held.Vocabulary / On.W.Model.Hidden : 0;
}

/// The activations of all of \p S's layers for one microbatch, with none
/// dropped.
static double wholeLayers(const Sharded &On, const Stage &S) {
  bool DropsScores = On.T.Recompute == Recompute::Selective;
  return (S.Layers - S.ExpertLayers) * On.PlainActivations +
         S.ExpertLayers * On.ExpertActivations +
         (DropsScores ? 0 : S.Layers * ScoreBytes * On.Scores);
}

/// Those of the layer that is being computed again.
static double recomputed(const Sharded &On, const Stage &S) {
  return (On.recomputedShare(S) > 0 && S.Layers > 0
              ? wholeLayers(On, S) / S.Layers
              : 0) +
         (On.T.Recompute == Recompute::Selective ? ScoreBytes * On.Scores : 0);
}

static double activations(const Sharded &On, const Stage &S) {
  double Again = On.recomputedShare(S), Live = recomputed(On, S);
  double Inputs = S.Layers * On.hiddenBytes(On.OuterTokens);
  double Kept =
      inFlight(On, S) * ((1 - Again) * wholeLayers(On, S) + Again * Inputs);
  if (!S.HasHead)
    return Kept + Live;

  double Logits = logits(On, S);
  double Head = Logits * (On.W.FusesLoss ? FusedLogitBytes : PlainLogitBytes) +
                2 * On.hiddenBytes(On.OuterTokens);
  double Waiting = On.W.Kind == Schedule::GPipe ? inFlight(On, S) - 1 : 0;
  return Kept + Live + Head + Waiting * Logits * FusedLogitBytes;
}

/// The gradients that are being computed, as a count of numbers.
static double scratch(const Sharded &On, const Stage &S) {
  if (On.W.GradientBytes == 0)
    return 0;
  const Slice &Held = On.Held;
  // The experts' gradients need scratch space only if they have no whole copy.
  bool ScattersRouted = On.T.Zero >= 2 && On.RoutedCopies > 1;
  return (S.ExpertLayers > 0
              ? Held.ExpertLayer + (ScattersRouted ? Held.Routed : 0)
              : Held.PlainLayer) +
         (S.HasHead ? Held.Vocabulary : 0);
}

static double buffers(const Sharded &On, const Stage &S) {
  double Scratch = scratch(On, S);
  if (On.W.CopiesGradients && On.T.Zero == 0 && On.DenseCopies > 1)
    return On.W.ElementBytes * Scratch + On.W.GradientBytes * S.parameters();
  if (On.T.Zero < 3 || On.DenseCopies == 1)
    return On.W.ElementBytes * Scratch;
  // A stage that stays gathered adds up whole gradients too, and scatters them
  // after the last microbatch.
  if (On.W.KeepsGathered && On.T.Pp > 1)
    return On.W.ElementBytes * (Scratch + S.parameters()) +
           On.W.GradientBytes * (S.parameters() - On.owned(S, 2));
  // Otherwise weights are gathered for the layer in use and the next.
  double Layer = S.ExpertLayers > 0 ? On.Held.ExpertLayer + On.Held.Routed
                                    : On.Held.PlainLayer;
  return On.W.ElementBytes * (Scratch + 2 * Layer);
}

/// A loop of plain PyTorch peaks in its loss, before the backward pass has
/// recomputed a layer or, in a step's first microbatch, made any gradient. It
/// may also have dropped the 16-bit logits.
static double staggered(const Sharded &On, const Stage &S) {
  if (On.W.FusesLoss || !S.HasHead)
    return 0;
  bool Accumulates = On.T.Microbatches * On.T.Accumulation > 1;
  return recomputed(On, S) +
         On.W.ElementBytes * (scratch(On, S) + logits(On, S)) +
         (Accumulates ? 0 : On.W.GradientBytes * On.owned(S, 2));
}

Bytes meshc::bytesOf(const Sharded &On, const Stage &S) {
  double Activations = activations(On, S);
  // The copies that a plain loss makes are few and of one size, so they leave
  // no gaps.
  double Gapless = On.W.FusesLoss ? 0 : PlainLogitBytes * logits(On, S);
  return {.Weights = On.W.WeightBytes * On.owned(S, 3),
          .Gradients = On.W.GradientBytes * On.owned(S, 2),
          .Optimizer = On.W.OptimizerBytes * On.owned(S, 1),
          .Activations = Activations,
          .Buffers = buffers(On, S),
          .Headroom = RuntimeBytes + On.W.Slack * (Activations - Gapless),
          .Staggered = staggered(On, S)};
}

std::string meshc::spellBytes(double Size) {
  if (Size >= 1024 * GiB)
    return rounded(Size / (1024 * GiB), 2) + " TiB";
  return Size >= GiB ? rounded(Size / GiB, 1) + " GiB"
                     : rounded(Size / GiB * 1024, 0) + " MiB";
}
