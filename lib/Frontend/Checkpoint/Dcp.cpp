//===- Dcp.cpp - PyTorch's distributed checkpoint -------------------------===//

#include "Frontend/Checkpoint/Formats.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"

using namespace meshc;
using namespace meshc::checkpoint;

// torch/distributed/checkpoint/filesystem.py: _StorageInfo
void checkpoint::requireShards(const Folder &Step,
                               const Pickle::Object &Metadata, Word &Missing) {
  if (!Metadata.exists() && Step.has(".metadata"))
    Missing.infer(Word::unknown(Pickle::whyUnread(Step.pathOf(".metadata"))));
  std::map<StringRef, uint64_t> Sizes;
  for (auto [Item, Place] : Metadata["storage_data"].entries()) {
    uint64_t &Size = Sizes[(*Place)["relative_path"].Text];
    Size =
        std::max(Size, llvm::SaturatingAdd<uint64_t>((*Place)["offset"].Whole,
                                                     (*Place)["length"].Whole));
  }
  for (auto [Name, Size] : Sizes)
    if (!Step.require(Name, Missing, Size))
      return;
}

/// A DCP checkpoint holds no mesh, but torchtitan's data loader keeps a key for
/// each dp rank.
bool checkpoint::readDcp(const Folder &Step, Saved &Into) {
  if (!Step.has(".metadata") && Step.extent("__#_#.distcp") == 0)
    return false;
  Into.Format = Step.states(CheckpointFormat::Dcp);
  // Saved without collectives, each rank has metadata of its own. Rank 0's
  // stands for the rest, so that the cost does not grow with the world.
  bool IsByRank = !Step.has(".metadata") && Step.extent("__#.metadata") > 0;
  StringRef Index = IsByRank ? "__0.metadata" : ".metadata";
  if (!Step.require(Index, Into.MissingWeights))
    return true;
  if (IsByRank)
    for (const Numbers &Shard : Step.match("__#_#.distcp"))
      if (!Step.require(formatted("__{}.metadata", Shard[0]),
                        Into.MissingWeights))
        return true;
  Pickle Metadata = Step.unpickle(Index);
  const Pickle::Object &Keys = Metadata.root()["state_dict_metadata"];
  if (!Keys.exists()) {
    Into.Format = Into.Format.unknown(Pickle::whyUnread(Step.pathOf(Index)));
    return true;
  }
  requireShards(Step, Metadata.root(), Into.MissingWeights);
  bool HasState = false;
  llvm::StringSet<> Loaders;
  for (auto [Key, Item] : Keys.entries()) {
    StringRef Name = Key->Text;
    HasState |= Name.contains("optim") || Name.starts_with("train_state.");
    if (Name.consume_front("dataloader.dp_rank_"))
      Loaders.insert(Name.split('.').first);
  }
  Into.HasOptimizer = Step.states(HasState);
  if (!Loaders.empty() && !IsByRank)
    Into.Degrees[Axis::Dp] = Step.count(Loaders.size());
  return true;
}
