//===- Swift.h - ms-swift's commands and settings -------------------------===//
//
// Mirrors modelscope/ms-swift from 3.0 to 4.5. Upstream paths in this folder
// are under swift/.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_SWIFT_SWIFT_H
#define MESHC_FRAMEWORKS_SWIFT_SWIFT_H

#include "Frameworks/Framework.h"

namespace meshc::ms_swift {

/// The key under which bind records `swift` or `megatron`.
constexpr StringLiteral CommandKey = "command";

const Schema &keys();

/// The agent that `swift sft` and `megatron sft` start.
std::vector<shell::Text> expand(ArrayRef<shell::Text> Command,
                                const shell::State &Shell);
std::optional<Binding> bind(const Invocation &Call);
/// Takes the job's size from the `ENV` table of a config.
void lowerEnvironment(const Settings &S, Job &J);

/// \name The back end of `swift`
/// @{
/// Writes out the DeepSpeed config that a name such as `zero2` stands for.
void expandEngineName(Preparation &P);
Job lowerTransformers(Settings &S, ConfigFiles &Files);
bool writeTransformers(LayoutWriter &W);
void checkSequenceRing(Checker &C);
void checkDeviceMap(Checker &C);
/// @}

/// \name The back end of `megatron`
/// @{
Job lowerMegatron(Settings &S, ConfigFiles &Files);
bool writeMegatron(LayoutWriter &W);
/// @}

/// \name What `rlhf` adds to either
/// @{
void lowerRlhf(const Settings &S, Job &J);
void checkGenerationBatch(Checker &C);
void checkEvaluationBatch(Checker &C);
/// @}

} // namespace meshc::ms_swift

#endif // MESHC_FRAMEWORKS_SWIFT_SWIFT_H
