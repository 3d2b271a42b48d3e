//===- Parameters.h - Counts a model's parameters -------------------------===//

#ifndef MESHC_ANALYSIS_COST_PARAMETERS_H
#define MESHC_ANALYSIS_COST_PARAMETERS_H

#include "IR/Model.h"

namespace meshc {

/// A model as plain numbers. Sizes are doubles, which hold every real count
/// exactly and cannot overflow.
struct Architecture {
  /// Far beyond any model. It bounds the work of an estimate.
  static constexpr int64_t MaxLayers = 4096;

  int64_t Layers, DenseLayers, ExpertPeriod;
  double Hidden, Heads, KvHeads, Ffn, Vocab, Positions;
  double HeadSize, RopeSize, ValueSize, QueryRank, KvRank;
  double Experts, TopK, ExpertFfn, SharedFfn;
  /// The matrices in a feed-forward block: 3 if it is gated, or else 2.
  double Matrices;
  double VocabMultiple;
  bool Tied;
  uint32_t PartBits = 0;

  /// Fails without the size of a layer. Any other value that is not known is
  /// taken at its least, and named in \p Uncounted.
  static Expected<Architecture> of(const Model &M,
                                   std::vector<std::string> &Uncounted);

  bool has(Part P) const {
    return (PartBits >> static_cast<unsigned>(P) & 1) != 0;
  }
  /// How many of the first \p Prefix layers have experts.
  int64_t expertLayers(int64_t Prefix) const;
};

/// The parameters of each piece of a model that one rank holds.
struct Slice {
  /// A layer without experts, and one with them but for its routed ones.
  double PlainLayer, ExpertLayer;
  double Routed;
  /// The vocabulary's matrix, as the embedding or as the head.
  double Vocabulary;
  double Positions, FinalNorm;
  /// The numbers that attention keeps for each token: queries, keys, values and
  /// its output, and of those the keys and values.
  double AttentionWidth, KvWidth;
  /// The numbers of each token that go through a norm of queries or keys.
  double NormedWidth;
};

/// The whole model, if every degree is 1 and \p Pads is false.
Slice sliceOf(const Architecture &A, int64_t Tp, int64_t Ep, int64_t Etp,
              bool Pads = true);

/// Each element once, without padding.
double logicalParameters(const Architecture &A);

/// Whether \p V is not known. If so, \p Uncounted gets \p What, and why.
template <typename T>
bool lacks(const Value<T> &V, StringRef What,
           std::vector<std::string> &Uncounted) {
  if (!V.known())
    Uncounted.push_back(formatted("{}, as {}", What, V.From.Reason));
  return !V.known();
}

} // namespace meshc

#endif // MESHC_ANALYSIS_COST_PARAMETERS_H
