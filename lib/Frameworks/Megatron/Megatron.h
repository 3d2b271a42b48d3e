//===- Megatron.h - Megatron-LM's flags -----------------------------------===//
//
// Mirrors NVIDIA/Megatron-LM from core 0.4 to d98e8a64dd (0.20). Upstream paths
// in this folder are under megatron/.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_MEGATRON_MEGATRON_H
#define MESHC_FRAMEWORKS_MEGATRON_MEGATRON_H

#include "Frameworks/Framework.h"

namespace meshc::megatron {

using coerced::Natural;
using coerced::Real;
using coerced::Size;
constexpr Type Switch = Type::flag();

extern const Framework Descriptor;

const Schema &keys();
Job lower(Settings &S, ConfigFiles &Files);

/// Whether \p Line has flags that only Megatron and its forks have.
bool isMegatronCommand(const CommandLine &Line);

/// For a program of the user's own that is built on Megatron's parser.
Binding bindOwnProgram(const CommandLine &Line);

/// Lowers the flags that Megatron-DeepSpeed shares. Each flag that has a type
/// is also among the job's extras, under its own name.
Job lowerSharedFlags(Settings &S, const Schema &Keys);

/// The model beyond its main sizes.
void lowerBlocks(const Settings &S, Model &M);
/// The precision, the optimizer and what is computed again.
void lowerMemory(const Settings &S, Job &J);
/// Takes out of the memory whatever the flags may save.
void lowerWhatIsTrained(const Settings &S, Job &J);

/// Whether a switch is known to be on, or known to be off.
inline bool isOn(const Job &J, const std::string &Name) {
  return J.Extras.flag(Name).is(true);
}
inline bool isOff(const Job &J, const std::string &Name) {
  return J.Extras.flag(Name).is(false);
}
bool usesFsdp(const Job &J);

/// The pipeline stages that each rank holds.
Count virtualStages(const Job &J);
/// Says which layers each stage gets.
void lowerStages(Job &J);

bool writeLayout(LayoutWriter &R);
/// tp, pp, the batch and what is computed again.
void writeSharedFlags(LayoutWriter &R);

void checkStages(Checker &C);
void checkInterleaving(Checker &C);
void checkFeatures(Checker &C);
void checkHeadSize(Checker &C);

/// The part that forks share, and the rest.
Checkpoint lowerSharedCheckpoint(const Settings &S, const Job &J);
void completeCheckpoint(const Settings &S, Job &J);

} // namespace meshc::megatron

#endif // MESHC_FRAMEWORKS_MEGATRON_MEGATRON_H
