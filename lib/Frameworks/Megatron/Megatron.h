//===- Megatron.h - Megatron-LM's flags -----------------------------------===//
//
// Mirrors NVIDIA/Megatron-LM from core 0.4 to 0.21. Upstream paths in this
// folder are under megatron/.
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
constexpr WordKey Ramp{"rampup_batch_size"};
/// A fork's own flag that its test of MaxConnections depends on.
constexpr WordKey OwnConnections{"own_connections"};
} // namespace key

inline constexpr SourceLayout Source{
    .Folders = "Megatron-LM Megatron-DeepSpeed megatron-lm src/Megatron-LM "
               "third_party/Megatron-LM 3rdparty/Megatron-LM",
    .Parsers = "megatron/training/arguments.py megatron/arguments.py",
    .VersionFile = "megatron/core/package_info.py",
    .Unversioned = "older than 0.1",
    .Rules = "megatron/initialize.py megatron/training/initialize.py "
             "megatron/core/model_parallel_config.py "
             "megatron/core/transformer/transformer_config.py "
             "megatron/core/transformer/moe/moe_layer.py:num_experts",
    .MainCall = "pretrain(",
    .StockProgram = "pretrain_gpt.py",
    .Extender = "extra_args_provider",
    .Lenience = "ignore_unknown_args",
    // DeepSpeed's __init__.py
    .LibraryCall = "add_config_arguments",
    .LibraryFlags = "--deepspeed --deepspeed_config --deepspeed_mpi "
                    "--deepscale --deepscale_config",
    .Texts = "pretrain_gpt.py"};

const Schema &keys();
/// Today's flags without their releases, for a framework that takes them all
/// but has releases of its own.
std::vector<Key> undatedFlags();
constexpr KeyMap Spellings{keys, "--"};

Job lower(Settings &S, ConfigFiles &Files);

/// Whether \p Line has flags that only Megatron and its forks have.
bool isMegatronCommand(const CommandLine &Line);

/// Binds a program of the user's own that is built on Megatron's parser.
Binding bindOwnProgram(const CommandLine &Line);

/// Lowers the flags that Megatron-DeepSpeed shares.
Role lowerSharedFlags(const SettingsView &V);

/// Makes unknown what a flag that upstream lacks may change.
void lowerForkFlags(const Settings &S, Role &R);
/// Checks each step of --rampup-batch-size.
void checkRamp(Checker &C);
/// The key/value heads, the experts and the layers of a hybrid.
void lowerModel(Settings &S, Role &R);
/// The model beyond its main sizes.
void lowerBlocks(const Settings &S, Model &M);
/// The precision, the optimizer and what is computed again.
void lowerMemory(const Settings &S, Role &R);
/// Takes out of the memory whatever the flags may save, or a program that does
/// not train. \p Call may be null.
void lowerWhatIsTrained(const Settings &S, const Invocation *Call, Role &R);

/// What Megatron's parser requires of the environment.
std::vector<VariableNeed> neededVariables(const Role &R);

bool usesFsdp(const Role &R);
/// Whether the new layout differs only in dp, tp, pp and the batch, which old
/// releases and forks can spell too.
bool changesOnlySizes(const LayoutWriter &W);

} // namespace meshc::megatron

#endif // MESHC_FRAMEWORKS_MEGATRON_MEGATRON_H
