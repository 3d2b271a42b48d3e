//===- Megatron.h - Megatron-LM's flags -----------------------------------===//
//
// Mirrors NVIDIA/Megatron-LM from core 0.4 to d98e8a64dd (0.20). Upstream paths
// in this folder are under megatron/.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_MEGATRON_MEGATRON_H
#define MESHC_FRAMEWORKS_MEGATRON_MEGATRON_H

#include "Engines/MegatronCore/MegatronCore.h"
#include "Frameworks/Framework.h"

namespace meshc::megatron {

using coerced::Natural;
using coerced::Real;
using coerced::Size;
constexpr Type Switch = Type::flag();

namespace key {
using namespace megatron_core::key;
#define KEY(Type, Constant, Name) constexpr Type##Key Constant{Name};
#include "Frameworks/Megatron/Keys.def"
} // namespace key

const Schema &keys();
constexpr KeyMap Spellings{keys, "--"};

Job lower(Settings &S, ConfigFiles &Files);

/// Whether \p Line has flags that only Megatron and its forks have.
bool isMegatronCommand(const CommandLine &Line);

/// Binds a program of the user's own that is built on Megatron's parser.
Binding bindOwnProgram(const CommandLine &Line);

/// Lowers the flags that Megatron-DeepSpeed shares.
Role lowerSharedFlags(const SettingsView &V);

/// The model beyond its main sizes.
void lowerBlocks(const Settings &S, Model &M);
/// The precision, the optimizer and what is computed again.
void lowerMemory(const Settings &S, Role &R);
/// Takes out of the memory whatever the flags may save.
void lowerWhatIsTrained(const Settings &S, Role &R);

bool usesFsdp(const Role &R);
/// Whether the new layout differs only in dp, tp, pp and the batch, which old
/// releases and forks can spell too.
bool changesOnlySizes(const LayoutWriter &W);

} // namespace meshc::megatron

#endif // MESHC_FRAMEWORKS_MEGATRON_MEGATRON_H
