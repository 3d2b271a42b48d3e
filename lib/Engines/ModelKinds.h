//===- ModelKinds.h - The blocks of well-known models ---------------------===//

#ifndef MESHC_ENGINES_MODELKINDS_H
#define MESHC_ENGINES_MODELKINDS_H

#include "Support/LLVM.h"

namespace meshc {

/// A family of models in transformers.
struct ModelKind {
  /// The model_type in its config.json.
  StringLiteral Type;
  /// What the names of its classes start with.
  StringLiteral Prefix;
  /// Its modules whose names end in Layer or Block, the one to wrap first.
  StringLiteral Blocks;
  /// What the hub's names of its published models start with.
  StringLiteral HubNames = "";
};

/// Each returns null for a model that meshc does not know.
const ModelKind *modelKindOfType(StringRef Type);
/// \p Class is a name such as `LlamaForCausalLM`.
const ModelKind *modelKindOfClass(StringRef Class);
const ModelKind *modelKindInHub(StringRef Name);

/// Whether \p Class is named as a model's repeated part is. Only of such a
/// class does a ModelKind tell whether the model has it.
inline bool isNamedAsBlock(StringRef Class) {
  return Class.ends_with("Layer") || Class.ends_with("Block");
}

} // namespace meshc

#endif // MESHC_ENGINES_MODELKINDS_H
