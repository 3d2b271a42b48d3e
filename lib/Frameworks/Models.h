//===- Models.h - Model shapes that meshc can look up ---------------------===//

#ifndef MESHC_FRAMEWORKS_MODELS_H
#define MESHC_FRAMEWORKS_MODELS_H

#include "Frameworks/Framework.h"

namespace meshc {

/// A transformer with a gated feed-forward block. 0 stands for "has none".
struct Shape {
  int64_t Layers, Hidden, Heads, KvHeads, Ffn, Vocab;
  bool Tied = false;
  int64_t Experts = 0, TopK = 0, ExpertFfn = 0;
};

struct Preset {
  StringLiteral Name;
  Shape Dimensions;
};

/// Published models, by the names that `model.preset` takes.
ArrayRef<Preset> allPresets();
const Shape *findPreset(StringRef Name);

/// Fills the unset values of \p M, as derived from the settings in \p ChosenBy.
void applyShape(const Shape &From, StringRef Label, ArrayRef<Operand> ChosenBy,
                Model &M);

/// Fills the unset values of \p M from a Hugging Face config.json.
void applyHuggingFaceConfig(const Node &Config, Model &M);

/// The same for a model that \p Name gives as a folder, or by its name in the
/// local cache of the Hugging Face hub. Gives up if it is in neither place.
void lookUpModel(const Word &Name, Workspace &Files, Model &M);

/// Makes the unset values of \p M unknown.
void giveUpOnShape(StringRef Reason, Model &M);

} // namespace meshc

#endif // MESHC_FRAMEWORKS_MODELS_H
