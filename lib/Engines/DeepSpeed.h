//===- DeepSpeed.h - DeepSpeed's engine -----------------------------------===//
//
// Upstream paths are under deepspeed/ in deepspeedai/DeepSpeed.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_ENGINES_DEEPSPEED_H
#define MESHC_ENGINES_DEEPSPEED_H

#include "Engines/Engine.h"

namespace meshc::deepspeed {

/// What DeepSpeed's own config says, where a framework has settings of its own
/// that must agree with it.
namespace key {
constexpr FlagKey Enabled{"deepspeed.enabled"}, Bf16{"deepspeed.bf16"},
    Fp16{"deepspeed.fp16"};
constexpr CountKey GlobalBatch{"deepspeed.global_batch"},
    MicroBatch{"deepspeed.micro_batch"}, Microbatches{"deepspeed.microbatches"};
constexpr WordKey Clipping{"deepspeed.clipping"};
/// The ranks in a group of hpZ's second copy, and in one of MiCS.
constexpr CountKey HpzSize{"deepspeed.hpz"}, MicsSize{"deepspeed.mics"};
} // namespace key

extern const Engine Rules;

/// Has \p R run on the DeepSpeed config that was lowered to \p Config.
void embed(const Role &Config, Role &R);

/// Reports a ZeRO stage that the pipeline engine refuses, if the job has one.
/// \p Because says why the job uses that engine.
Diagnostic *reportPipelineStage(Checker &C, ArrayRef<Operand> Because);

} // namespace meshc::deepspeed

#endif // MESHC_ENGINES_DEEPSPEED_H
