//===- HubModels.h - The most trained open models -------------------------===//

#ifndef MESHC_ENGINES_HUBMODELS_H
#define MESHC_ENGINES_HUBMODELS_H

#include "Support/LLVM.h"

namespace meshc {

/// What the config.json of some models in the Hugging Face hub says.
struct HubModel {
  /// Their model_type, which is that of the language model if there are more.
  StringLiteral Type;
  /// Separated by spaces. Each `{a,b}` stands for either, as in bash.
  StringLiteral Names;
  int64_t Layers, Hidden, Heads, KvHeads, Ffn, Vocab;
  /// Further keys as `key=number`. A table that is there counts as 1.
  StringLiteral More = "";

  /// All of its keys as `key=number`.
  std::string assignments() const;
};

/// The model with the hub's name \p Name, such as `Qwen/Qwen3-8B`, or null.
const HubModel *findHubModel(StringRef Name);

/// The model after which the folder \p Path is named, or null. A mirror in the
/// hub, such as `unsloth/Qwen3-8B`, looks the same.
const HubModel *findNamesake(StringRef Path);

} // namespace meshc

#endif // MESHC_ENGINES_HUBMODELS_H
