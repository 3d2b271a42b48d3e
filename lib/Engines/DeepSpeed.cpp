//===- DeepSpeed.cpp - DeepSpeed's engine ---------------------------------===//

#include "Engines/DeepSpeed.h"

#include "Analysis/Remedy.h"

using namespace meshc;
using namespace meshc::deepspeed;

void deepspeed::embed(const Role &Config, Role &R) {
  R.Memory.Weights = Config.Memory.Weights;
  R.Memory.Gradients = Config.Memory.Gradients;
  R.Memory.Optimizer = Config.Memory.Optimizer;
  R.Memory.ShardRanks = Config.Memory.ShardRanks;
  R.Memory.Undescribed = Config.Memory.Undescribed;
  R.Checkpoint.NeedsAllShards = Config.Checkpoint.NeedsAllShards;
  R.Extras.at(key::GlobalBatch) = Config.Batch.Global;
  R.Extras.at(key::MicroBatch) = Config.Batch.Micro;
  R.Extras.at(key::Microbatches) = Config.Batch.Microbatches;
  R.Extras.at(key::Clipping) =
      Config.Gradients.MaxNorm.map([](double Limit) { return toText(Limit); });
  for (FlagKey Precision : {key::Bf16, key::Fp16})
    R.Extras.at(Precision) = Config.Extras[Precision];
  for (CountKey Size : {key::HpzSize, key::MicsSize})
    if (Config.Extras[Size].exceeds(1))
      R.Extras.at(Size) = Config.Extras[Size];
}

// runtime/pipe/engine.py
Diagnostic *deepspeed::reportPipelineStage(Checker &C,
                                           ArrayRef<Operand> Because) {
  const Count &Zero = C.role().Mesh.Zero;
  if (!Zero.exceeds(1))
    return nullptr;
  std::vector<Operand> Operands{Zero};
  llvm::append_range(Operands, Because);
  return &C.error(
      formatted("DeepSpeed's pipeline cannot be combined with ZeRO stage {}",
                Zero),
      Operands);
}

// utils/groups.py: _create_zero_param_parallel_group, and
// runtime/zero/mics_utils.py: _generate_mics_config
static void checkShardGroups(Checker &C) {
  const Role &R = C.role();
  const Count &World = R.Cluster.WorldSize, &Hpz = R.Extras[key::HpzSize];
  for (const Count *Size : {&Hpz, &R.Extras[key::MicsSize]}) {
    if (Size->unset() || !C.needs(R.Mesh.Zero) || !R.Mesh.Zero.is(3) ||
        !Size->exceeds(1) || !C.needs(World))
      continue;
    // An hpZ group larger than the world is cut down to it.
    if (*World % **Size == 0 || (Size == &Hpz && *Hpz > *World))
      continue;
    Diagnostic &D = C.error(formatted("{} do not divide into groups of {}",
                                      counted(*World, "rank"), *Size),
                            {*Size, World});
    D.Help = useOneOf({tryNearest(C, *Size)});
  }
}

static constexpr Check Checks[] = {{Rule::WorldSize, checkShardGroups}};

const Engine deepspeed::Rules{.Checks = Checks};
