//===- MachineProbes.cpp - What a script asks of its machine --------------===//

#include "Frontend/Script/MachineProbes.h"
#include "Launch/LauncherOptions.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Text;
using shell::Uncertainty;

constexpr int64_t MaxListedHosts = 4096;

std::optional<Text> meshc::probeMachine(const shell::Command &C,
                                        const Allocation &Resources,
                                        bool InTask, shell::Evaluator &Shell) {
  auto Lines = [&](const Count &Number, StringRef What,
                   StringRef Tag = {}) -> std::optional<Text> {
    if (!Number.known() || *Number > MaxListedHosts)
      return std::nullopt;
    // An uncertainty for each line is what tells two hosts apart.
    Text All;
    for (int64_t I = 0; I < *Number; ++I) {
      All += Text::hole(
          C.Loc,
          Shell.uncertainty({Uncertainty::Unknown,
                             formatted("{} is known only at run time", What),
                             Tag, true}));
      All += Text("\n", C.Loc);
    }
    return All;
  };
  std::string Whole =
      llvm::join(llvm::map_range(C.Words, std::mem_fn(&Text::str)), " ");
  StringRef Line = Whole;
  if (Line.starts_with("scontrol show hostname") &&
      (C.Words.size() == 3 || (C.Words.size() > 3 && !C.Words[3].known())))
    return Lines(Resources.Nodes, "a host's name", tags::SomeHost);
  // awk is how scripts pick one of the addresses that `hostname -I` prints.
  if (C.Words[0].str() == "hostname" ||
      (C.Words[0].str() == "awk" && C.Input && C.Input->size() == 2 &&
       C.Input->hasTag(InTask ? tags::OwnHost : tags::SomeHost)))
    return Lines(Count::fixed(1), "the host's name",
                 InTask ? tags::OwnHost : tags::SomeHost);
  if (C.Words[0].str() == "shuf" && InTask)
    return Lines(Count::fixed(1), "a random number", tags::TaskRandom);
  if (Line == "nvidia-smi -L" || Line == "nvidia-smi --list-gpus" ||
      (Line.starts_with("nvidia-smi --query-gpu") && Line.contains("noheader")))
    return Lines(Resources.GpusPerNode, "a GPU's name");
  return std::nullopt;
}
