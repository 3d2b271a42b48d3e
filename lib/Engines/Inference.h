//===- Inference.h - The engines that generate: vLLM and SGLang -----------===//

#ifndef MESHC_ENGINES_INFERENCE_H
#define MESHC_ENGINES_INFERENCE_H

#include "Engines/Engine.h"

namespace meshc::inference {

extern const Engine Rules;

/// A role that fills the GPUs of \p On with copies of \p Served, each split
/// over \p Tp consecutive ranks.
Role makeRole(StringRef Name, const Cluster &On, const Count &Tp,
              const Model &Served);

} // namespace meshc::inference

#endif // MESHC_ENGINES_INFERENCE_H
