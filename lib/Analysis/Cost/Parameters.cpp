//===- Parameters.cpp - Counts a model's parameters -----------------------===//

#include "Analysis/Cost/Parameters.h"

#include <cmath>

using namespace meshc;

static double sizeOr(const Count &Size, double Otherwise) {
  return Size.known() ? static_cast<double>(*Size) : Otherwise;
}

/// The first value without which a layer has no size.
static std::optional<Provenance> findMissing(const Model &M) {
  if (M.Parts.From.Kind == Origin::Unknown)
    return M.Parts.From;
  bool HasExperts = M.Experts.exceeds(0);
  bool NeedsFfn = !HasExperts || M.ExpertFfn.unset() ||
                  M.DenseLayers.exceeds(0) || M.ExpertPeriod.exceeds(1);
  for (const Count *Needed : {&M.Layers, &M.Hidden, &M.Heads, &M.KvHeads,
                              NeedsFfn ? &M.Ffn : &M.ExpertFfn})
    if (!Needed->known())
      return Needed->From;
  for (const Count *Optional :
       {&M.Experts, &M.ExpertFfn, &M.HeadSize, &M.DenseLayers, &M.ExpertPeriod,
        &M.QueryRank, &M.KvRank, &M.RopeSize, &M.ValueSize})
    if (Optional->From.Kind == Origin::Unknown)
      return Optional->From;
  return std::nullopt;
}

static void nameUncounted(const Model &M, std::vector<std::string> &Uncounted) {
  if (!M.Vocab.known())
    Uncounted.emplace_back(
        "the embedding, the head and the logits, as the size "
        "of the vocabulary is not known (--vocab)");
  else
    lacks(M.Tied, "a separate output head", Uncounted);
  lacks(M.Gated, "a gate in the feed-forward block", Uncounted);
  if (!M.Positions.unset())
    lacks(M.Positions, "the position embedding", Uncounted);
  if (!M.SharedFfn.unset())
    lacks(M.SharedFfn, "the shared experts", Uncounted);
  if (M.Undescribed.known())
    Uncounted.push_back(*M.Undescribed);
}

Expected<Architecture> Architecture::of(const Model &M,
                                        std::vector<std::string> &Uncounted) {
  if (std::optional<Provenance> Missing = findMissing(M))
    return failure(Missing->Reason);
  double HeadSize =
      sizeOr(M.HeadSize, std::floor(sizeOr(M.Hidden, 0) / sizeOr(M.Heads, 1)));
  Architecture A{.Layers = *M.Layers,
                 .DenseLayers = M.DenseLayers.Contents.value_or(0),
                 .ExpertPeriod = M.ExpertPeriod.Contents.value_or(1),
                 .Hidden = sizeOr(M.Hidden, 0),
                 .Heads = sizeOr(M.Heads, 0),
                 .KvHeads = sizeOr(M.KvHeads, 0),
                 .Ffn = sizeOr(M.Ffn, 0),
                 .Vocab = sizeOr(M.Vocab, 0),
                 .Positions = sizeOr(M.Positions, 0),
                 .HeadSize = HeadSize,
                 .RopeSize = sizeOr(M.RopeSize, 0),
                 .ValueSize = sizeOr(M.ValueSize, HeadSize),
                 .QueryRank = sizeOr(M.QueryRank, 0),
                 .KvRank = sizeOr(M.KvRank, 0),
                 .Experts = sizeOr(M.Experts, 0),
                 .TopK = sizeOr(M.TopK, 1),
                 .ExpertFfn = sizeOr(M.ExpertFfn, sizeOr(M.Ffn, 0)),
                 .SharedFfn = sizeOr(M.SharedFfn, 0),
                 .Matrices = M.Gated.is(true) ? 3.0 : 2.0,
                 .VocabMultiple = sizeOr(M.VocabMultiple, 1),
                 .Tied = !M.Tied.is(false)};
  for (Part P : M.Parts.Contents.value_or(Parts()))
    A.PartBits |= 1U << static_cast<unsigned>(P);

  constexpr double MaxParameters = 1e15;
  if (A.Layers > MaxLayers || logicalParameters(A) > MaxParameters)
    return failure(formatted(
        "meshc estimates up to {} layers and 10^15 parameters", MaxLayers));
  nameUncounted(M, Uncounted);
  return A;
}

int64_t Architecture::expertLayers(int64_t Prefix) const {
  return Experts == 0 || Prefix <= DenseLayers
             ? 0
             : Prefix / ExpertPeriod - DenseLayers / ExpertPeriod;
}

/// The largest share, where \p Whole does not divide.
static double shareOf(double Whole, int64_t Ranks) {
  return std::ceil(Whole / static_cast<double>(Ranks));
}

/// The bias of the last matrix is added after the sum over tp, so it is whole.
static double feedForward(const Architecture &A, double Width, int64_t Tp) {
  double Share = shareOf(Width, Tp);
  double Biases = A.has(Part::FfnBias) && Width > 0
                      ? (A.Matrices - 1) * Share + A.Hidden
                      : 0;
  return A.Matrices * A.Hidden * Share + Biases;
}

Slice meshc::sliceOf(const Architecture &A, int64_t Tp, int64_t Ep, int64_t Etp,
                     bool Pads) {
  auto If = [&](Part P, double Size) { return A.has(P) ? Size : 0; };
  bool IsLatent = A.KvRank > 0;
  // With fewer key/value heads than ranks, each rank keeps a whole one.
  double Heads = shareOf(A.Heads, Tp),
         KvHeads = IsLatent ? Heads : shareOf(A.KvHeads, Tp);
  double Queries = Heads * (A.HeadSize + A.RopeSize),
         Keys = KvHeads * A.HeadSize;
  double Values = KvHeads * A.ValueSize, Output = Heads * A.ValueSize;

  // A latent projection goes down whole, through a norm, and up in slices.
  auto Projection = [&](double Rank, double Width) {
    return Rank > 0 ? Rank * (A.Hidden + 1 + Width) : A.Hidden * Width;
  };
  double Norm = A.Hidden + If(Part::NormBias, A.Hidden);
  double Common = Projection(A.QueryRank, Queries) +
                  Projection(A.KvRank, Keys + Values) +
                  A.Hidden * (A.RopeSize + Output) +
                  If(Part::QkvBias, Queries + Keys + Values) +
                  If(Part::OutputBias, A.Hidden) + If(Part::Sinks, Heads) +
                  If(Part::HeadNorms, 2 * A.HeadSize * Norm / A.Hidden) +
                  If(Part::WideNorms, Queries + Keys) + 2 * Norm +
                  If(Part::SandwichNorms, 2 * Norm);
  double Router = A.Experts * (A.Hidden + If(Part::RouterBias, 1));
  double Multiple = Pads ? A.VocabMultiple : 1;
  double KvWidth = Keys + KvHeads * A.RopeSize + Values;
  return {.PlainLayer = Common + feedForward(A, A.Ffn, Tp),
          .ExpertLayer = Common + Router + feedForward(A, A.SharedFfn, Tp) +
                         If(Part::SharedGate, A.Hidden),
          .Routed = shareOf(A.Experts, Ep) * feedForward(A, A.ExpertFfn, Etp),
          .Vocabulary = A.Hidden * shareOf(A.Vocab / Multiple, Tp) * Multiple,
          .Positions = A.Hidden * A.Positions,
          .FinalNorm = Norm,
          .AttentionWidth = Queries + KvWidth + Output,
          .KvWidth = KvWidth,
          .NormedWidth = If(Part::HeadNorms, Queries + Keys) +
                         If(Part::WideNorms, Queries + Keys)};
}

double meshc::logicalParameters(const Architecture &A) {
  Slice Whole = sliceOf(A, 1, 1, 1, /*Pads=*/false);
  auto WithExperts = static_cast<double>(A.expertLayers(A.Layers));
  return (static_cast<double>(A.Layers) - WithExperts) * Whole.PlainLayer +
         WithExperts * (Whole.ExpertLayer + Whole.Routed) +
         (A.Tied ? 1 : 2) * Whole.Vocabulary + Whole.Positions +
         Whole.FinalNorm;
}
