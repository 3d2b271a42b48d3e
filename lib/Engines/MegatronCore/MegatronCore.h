//===- MegatronCore.h - Megatron Core's engine ----------------------------===//
//
// Mirrors NVIDIA/Megatron-LM from core 0.4 to 0.21. Upstream paths in this
// folder are under megatron/.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_ENGINES_MEGATRONCORE_MEGATRONCORE_H
#define MESHC_ENGINES_MEGATRONCORE_MEGATRONCORE_H

#include "Config/KeyMap.h"
#include "Engines/Engine.h"
#include "Engines/LayoutWriter.h"

namespace meshc::megatron_core {

namespace key {
#define KEY(Type, Constant, Name) constexpr Type##Key Constant{Name};
#include "Engines/MegatronCore/Keys.def"
/// Set by a framework whose program may never take a training step.
constexpr FlagKey OnlyInfers{"only_infers"};
/// Set by a framework that pads its samples to whatever length the mesh needs.
constexpr FlagKey PadsSequences{"pads_sequences"};
/// Set where microbatches are cut by tokens, as many as the schedule needs.
constexpr FlagKey PacksMicrobatches{"packs_microbatches"};
/// A fork's setting by which it may deal the layers out in its own way.
constexpr WordKey OwnStages{"own_stages"};
} // namespace key

extern const Engine Rules;
/// Framework::Engines, for a framework that runs on Megatron Core.
inline constexpr const Engine *Engines[] = {&Rules};

/// Lowers tp, pp, the batch and the model's main sizes, which old forks read
/// too, and keeps every key among the job's extras.
Role lowerSizes(const SettingsView &V);
/// Lowers the rest of the mesh, the experts and the stages, as \p Of does. The
/// framework has filled in its own defaults by now.
void complete(const SettingsView &V, Release Of, Role &R);

/// Does both for a framework that fills Core's TransformerConfig itself, for a
/// model of the given \p Shape, and not through Megatron-LM's parser.
Role lowerTransformerConfig(const SettingsView &V, const Model &Shape);
/// The releases of Core that such frameworks have run on. A job does not tell
/// which it has.
Release unstatedRelease();
/// Whether \p R has been lowered by one of these.
inline bool runs(const Role &R) { return R.Engine.Name == "megatron"; }

/// Spells what lowerSizes reads, and what is computed again.
void writeSizes(LayoutWriter &W, const KeyMap &Map);
/// Spells all of a layout but the sharding. False if the keys cannot say it.
bool writeLayout(LayoutWriter &W, const KeyMap &Map);

/// The pipeline stages that each rank holds.
Count virtualStages(const Role &R);
/// Says which layers each stage gets.
void lowerStages(Role &R);

void checkStages(Checker &C);
void checkInterleaving(Checker &C);
void checkHeadSize(Checker &C);

} // namespace meshc::megatron_core

#endif // MESHC_ENGINES_MEGATRONCORE_MEGATRONCORE_H
