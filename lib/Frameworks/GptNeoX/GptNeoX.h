//===- GptNeoX.h - GPT-NeoX's YAML configs --------------------------------===//
//
// Mirrors EleutherAI/gpt-neox from v2.0 to ea7aefd8. Upstream paths in this
// folder are under megatron/. Versions are the dates of its commits.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_GPTNEOX_GPTNEOX_H
#define MESHC_FRAMEWORKS_GPTNEOX_GPTNEOX_H

#include "Frameworks/Framework.h"

namespace meshc::gpt_neox {

/// The extras that GPT-NeoX's rules read.
namespace key {
constexpr FlagKey UsesAttention{"has_attention"};
constexpr CountKey PipeSize{"pipe"};
} // namespace key

const Schema &keys();
Job lower(Settings &S, ConfigFiles &Files);

} // namespace meshc::gpt_neox

#endif // MESHC_FRAMEWORKS_GPTNEOX_GPTNEOX_H
