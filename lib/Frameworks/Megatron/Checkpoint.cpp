//===- Checkpoint.cpp - How Megatron resumes ------------------------------===//
//
// Mirrors training/checkpointing.py: load_checkpoint.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/Common.h"
#include "Frameworks/Megatron/Megatron.h"

using namespace meshc;

Checkpoint megatron::lowerSharedCheckpoint(const Settings &S, const Job &J) {
  const Flag &Finetunes = J.Extras.flag("--finetune");
  return {.Resume = S.word("--load"),
          .Save = S.word("--save"),
          .Tracker = Word::fixed("latest_checkpointed_iteration.txt"),
          .StopsIfAbsent = J.Extras.flag("--exit-on-missing-checkpoint"),
          .LoadsOptimizer =
              unless(Finetunes.is(false) ? J.Extras.flag("--no-load-optim")
                                         : Finetunes),
          .LoadsPosition = unless(Finetunes),
          .Writes =
              Value<CheckpointFormat>::fixed(CheckpointFormat::MegatronTorch)};
}

static Value<CheckpointFormat> writtenFormat(const Settings &S, const Job &J) {
  const Word &Format = J.Extras.word("format");
  if (Format.is("torch"))
    return {CheckpointFormat::MegatronTorch, Format.From};
  if (!Format.is("torch_dist"))
    return {};
  Flag ByRank = S.release().since({0, 15});
  if (!*ByRank)
    ByRank = S.flag("--no-ckpt-fully-parallel-save").orDefault(false);
  if (!J.Mesh.Zero.is(1) ||
      S.root().find("--dist-ckpt-optim-fully-reshardable"))
    ByRank = Flag::fixed(false);
  return ByRank.map([](bool Is) {
    return Is ? CheckpointFormat::MegatronDistByRank
              : CheckpointFormat::MegatronDist;
  });
}

void megatron::completeCheckpoint(const Settings &S, Job &J) {
  Checkpoint &C = J.Checkpoint;
  C.Writes = writtenFormat(S, J);
  C.Fallback = S.word("--pretrained-checkpoint");
  if (C.Resume.unset() && !C.Fallback.unset()) {
    C.Resume = std::exchange(C.Fallback, {});
    C.LoadsOptimizer = C.LoadsPosition = Flag::fixed(false);
  }
  if (Word Step = S.word("--ckpt-step"); !Step.is("0"))
    C.Step = Step.map(
        [](StringRef Number) { return formatted("iter_{:0>7}", Number); });
  if (J.Extras.flag("trains").is(false))
    C.LoadsOptimizer = C.LoadsPosition = Flag::fixed(false);
  if (!C.Resume.unset() &&
      S.root().hasAny(
          "--use-mp-args-from-checkpoint-args --non-persistent-ckpt-type"))
    C.Resume = Word::unknown(
        "Megatron chooses the checkpoint or the mesh at run time");
}
