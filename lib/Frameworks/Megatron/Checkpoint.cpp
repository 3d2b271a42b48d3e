//===- Checkpoint.cpp - How Megatron resumes ------------------------------===//
//
// Mirrors training/checkpointing.py: load_checkpoint.
//
//===----------------------------------------------------------------------===//

#include "Engines/StockLoop.h"
#include "Frameworks/Megatron/Megatron.h"

using namespace meshc;
using namespace meshc::megatron;

Checkpoint megatron::lowerSharedCheckpoint(const Settings &S, const Role &R) {
  const Flag &Finetunes = R.Extras[key::Finetune];
  return {.Resume = S.word("--load"),
          .Save = S.word("--save"),
          .Tracker = Word::fixed("latest_checkpointed_iteration.txt"),
          .StopsIfAbsent = R.Extras[key::ExitOnMissingCheckpoint],
          .LoadsOptimizer = unless(
              Finetunes.is(false) ? R.Extras[key::NoLoadOptim] : Finetunes),
          .LoadsPosition = unless(Finetunes),
          .Writes =
              Value<CheckpointFormat>::fixed(CheckpointFormat::MegatronTorch)};
}

static Value<CheckpointFormat> writtenFormat(const Settings &S, const Role &R) {
  const Word &Format = R.Extras[key::CkptFormat];
  if (Format.is("torch"))
    return {CheckpointFormat::MegatronTorch, Format.From};
  if (!Format.is("torch_dist"))
    return {};
  Flag ByRank = S.release().since({0, 15});
  if (!*ByRank)
    ByRank = S.flag("--no-ckpt-fully-parallel-save").orDefault(false);
  if (!R.Mesh.Zero.is(1) ||
      S.root().find("--dist-ckpt-optim-fully-reshardable"))
    ByRank = Flag::fixed(false);
  return ByRank.map([](bool Is) {
    return Is ? CheckpointFormat::MegatronDistByRank
              : CheckpointFormat::MegatronDist;
  });
}

void megatron::completeCheckpoint(const Settings &S, Role &R) {
  Checkpoint &C = R.Checkpoint;
  C.Writes = writtenFormat(S, R);
  C.Fallback = S.word("--pretrained-checkpoint");
  if (C.Resume.unset() && !C.Fallback.unset()) {
    C.Resume = std::exchange(C.Fallback, {});
    C.LoadsOptimizer = C.LoadsPosition = Flag::fixed(false);
  }
  if (Word Step = S.word("--ckpt-step"); !Step.is("0"))
    C.Step = Step.map(
        [](StringRef Number) { return formatted("iter_{:0>7}", Number); });
  if (R.isOn(key::OnlyInfers))
    C.LoadsOptimizer = C.LoadsPosition = Flag::fixed(false);
  if (!C.Resume.unset() &&
      S.root().hasAny(
          "--use-mp-args-from-checkpoint-args --non-persistent-ckpt-type"))
    C.Resume = Word::unknown(
        "Megatron chooses the checkpoint or the mesh at run time");
}
