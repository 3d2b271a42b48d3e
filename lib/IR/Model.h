//===- Model.h - The shape of a transformer -------------------------------===//

#ifndef MESHC_IR_MODEL_H
#define MESHC_IR_MODEL_H

#include "IR/Value.h"

namespace meshc {

/// A small tensor that some transformers have, and Llama has not.
enum class Part {
  QkvBias,
  OutputBias,
  FfnBias,
  NormBias,
  /// Norms of the queries and keys: shared by the heads, or over all of them.
  HeadNorms,
  WideNorms,
  /// A second norm around attention, and around the feed-forward block.
  SandwichNorms,
  /// A gate on the shared expert.
  SharedGate,
  RouterBias,
  /// One number for each attention head.
  Sinks
};

template <> struct Spelling<Part> {
  static constexpr StringLiteral Names[] = {
      "qkv-bias",    "output-bias", "ffn-bias",       "norm-bias",
      "head-norms",  "wide-norms",  "sandwich-norms", "shared-gate",
      "router-bias", "sinks"};
};

using Parts = std::vector<Part>;

struct Model {
  Word Family;
  Count Layers;
  Count Hidden;
  Count Heads;
  Count KvHeads;
  Count Ffn;
  Count Vocab;
  Flag Gated;
  Flag Tied;
  /// 0 for a dense model.
  Count Experts;
  Count TopK;
  Count ExpertFfn;

  /// \name Where these are unset, the model is like Llama or Mixtral
  /// @{
  /// The size of an attention head, not counting RopeSize.
  Count HeadSize;
  /// The rows of a learned position embedding.
  Count Positions;
  /// The width of the experts that every token visits.
  Count SharedFfn;
  /// After the first DenseLayers, every ExpertPeriod-th layer has experts.
  Count DenseLayers;
  Count ExpertPeriod;
  /// Low-rank sizes of multi-head latent attention (MLA).
  Count QueryRank;
  Count KvRank;
  Count RopeSize;
  Count ValueSize;
  /// Unknown if the model may be no plain transformer.
  Value<meshc::Parts> Parts;
  /// What it has besides, such as "the vision tower".
  Word Undescribed;
  /// Each tp rank's share of the vocabulary is padded to a multiple of this.
  Count VocabMultiple;
  /// @}
};

} // namespace meshc

#endif // MESHC_IR_MODEL_H
