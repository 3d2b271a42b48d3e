//===- Verl.cpp - Reads verl's FSDP checkpoints ---------------------------===//

#include "Frontend/Checkpoint/Formats.h"

using namespace meshc;

// verl/utils/checkpoint/fsdp_checkpoint_manager.py
bool checkpoint::readVerl(const Folder &Step, Saved &Into) {
  Folder Actor = Step.below("actor");
  std::vector<Numbers> Shards = Actor.match("model_world_size_#_rank_#.pt");
  if (Shards.empty())
    return false;
  int64_t World = Shards.front()[0];
  // A folder that runs of two sizes have written to serves either.
  if (World != Shards.back()[0]) {
    Into.Format = Value<CheckpointFormat>::unknown(
        Actor.path() + " has the shards of several world sizes");
    return true;
  }
  Into.Format = Actor.states(CheckpointFormat::VerlFsdp);
  Into.Degrees[Axis::Dp] = Actor.count(World);
  for (int64_t Rank = 0; Rank < World && Into.MissingWeights.unset(); ++Rank)
    if (std::string Name =
            formatted("model_world_size_{}_rank_{}.pt", World, Rank);
        !Actor.has(Name))
      Actor.require(Name, Into.MissingWeights);
  return true;
}
