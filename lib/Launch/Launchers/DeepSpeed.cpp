//===- DeepSpeed.cpp - DeepSpeed's launcher -------------------------------===//

#include "Launch/Hosts.h"
#include "Launch/Launcher.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using Option = LauncherOptions::Option;

// DeepSpeed 0.19's launcher/runner.py
static constexpr OptionSyntax DeepSpeedSyntax{
    .Switches = "bind-cores-to-rank elastic-training force-multi module "
                "no-local-rank no-python no-ssh no-ssh-check quiet save-pid",
    .TakeOne =
        "autotuning bind-core-list enable-each-rank-log exclude hostfile "
        "include launcher launcher-args log-level master-addr master-port "
        "max-elastic-nodes min-elastic-nodes node-rank num-gpus num-nodes "
        "ssh-port venv-script",
    .Aliases =
        "H:hostfile i:include e:exclude q:quiet num-accelerators:num-gpus"};

/// Reads "a:0,1@b:0,1".
static Hosts readInclusion(const Word &Filter) {
  if (!Filter.known())
    return {Count::unknown(Filter.From.Reason),
            Count::unknown(Filter.From.Reason)};
  std::vector<int64_t> Slots;
  for (StringRef Host : llvm::split(*Filter, '@'))
    Slots.push_back(Host.contains(':') ? llvm::count(Host, ',') + 1 : 0);
  return {{Slots.size(), Filter.From},
          llvm::all_equal(Slots) && Slots[0] > 0
              ? Count{Slots[0], Filter.From}
              : Count::unknown("the slots are not all listed")};
}

// DeepSpeed's launcher/runner.py
static Agent readDeepSpeed(LauncherCall &Call) {
  const LauncherOptions &Options = Call.Options;
  Hosts Listed;
  if (Options.find("include"))
    Listed = readInclusion(Options.word("include"));
  else if (Options.find("exclude"))
    Listed = {Count::unknown("some GPUs are excluded"),
              Count::unknown("some GPUs are excluded")};
  else if (const Option *File = Options.find("hostfile"))
    Listed = countHosts(readHostFile(File->Value, Call.Shell));
  else if (Call.Resources.Nodes.is(1))
    Listed.Nodes = Call.Resources.Nodes;
  else if (Options.find("num-gpus"))
    Listed.Nodes = Count::assumed(
        1,
        "that there is no /job/hostfile, so that deepspeed stays on one node");
  else
    Listed.Nodes = Count::unknown(
        "deepspeed takes its nodes from /job/hostfile (--nodes)");

  Count Nodes = Options.count("num-nodes"), Workers = Options.count("num-gpus");
  return {.Launcher = Word::fixed("deepspeed"),
          .Nodes = Nodes.unset() ? Listed.Nodes : Nodes,
          .Workers = Workers.unset() ? Listed.Slots : Workers,
          .Hosts = Listed.Names,
          .StartsOtherNodes = Flag::fixed(true)};
}

const Launcher launchers::DeepSpeed{.Name = "deepspeed",
                                    .Programs = "deepspeed",
                                    .Syntax = DeepSpeedSyntax,
                                    .ReadAgent = readDeepSpeed};
