//===- Nanotron.h - nanotron's YAML configs -------------------------------===//
//
// Mirrors huggingface/nanotron from v0.4 to 2411b022 (April 2026). Upstream
// paths in this folder are under src/nanotron/. Versions are the dates of
// upstream's commits, since its last release is from 2024.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_NANOTRON_NANOTRON_H
#define MESHC_FRAMEWORKS_NANOTRON_NANOTRON_H

#include "Frameworks/Framework.h"

namespace meshc::nanotron {

/// 7bc99232, which changed how gradients are reduced and checkpoints resumed.
constexpr Version June2025{2025, 6, 23};
/// bc921993, which brought context parallelism.
constexpr Version March2025{2025, 3, 21};

/// The extras that nanotron's rules read.
namespace key {
constexpr WordKey TpMode{"tp_mode"}, Attention{"attention"};
constexpr FlagKey AsyncTp{"async_tp"}, Fp32Accumulation{"fp32_accumulation"};
} // namespace key

const Schema &keys();
Job lower(Settings &S, ConfigFiles &Files);

} // namespace meshc::nanotron

#endif // MESHC_FRAMEWORKS_NANOTRON_NANOTRON_H
