//===- DeepSpeed.cpp - DeepSpeed's launcher -------------------------------===//

#include "Launch/Hosts.h"
#include "Launch/Launcher.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>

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

namespace {
/// The slots that a filter names on each host. None stands for all of them.
using SlotsByHost = std::map<std::string, std::set<int64_t>>;
} // namespace

/// Reads "a:0,1@b".
static std::optional<SlotsByHost> parseFilter(StringRef Filter) {
  SlotsByHost Named;
  for (StringRef Item : llvm::split(Filter, '@')) {
    auto [Host, List] = Item.split(':');
    std::set<int64_t> &Slots = Named[Host.str()];
    if (!Item.contains(':'))
      continue;
    for (StringRef Slot : llvm::split(List, ',')) {
      int64_t Number = 0;
      if (Slot.trim().getAsInteger(10, Number))
        return std::nullopt;
      Slots.insert(Number);
    }
  }
  return Named;
}

/// Reports the first host or slot of \p Named that \p File lacks. It is no
/// error, since some releases do not hold --include against the file.
static void reportMissing(const Word &Filter, const SlotsByHost &Named,
                          const std::map<std::string, int64_t> &File,
                          Diagnostics &Found) {
  for (const auto &[Host, Slots] : Named) {
    auto Listed = File.find(Host);
    if (Listed != File.end() &&
        (Slots.empty() || *Slots.rbegin() < Listed->second))
      continue;
    Found.push_back(
        {Rule::GpuVisibility, Severity::Warning, Filter.From.Loc,
         Listed == File.end()
             ? formatted("{} names the host {}, which the host file lacks",
                         Filter.From.Name, Host)
             : formatted("{} names GPU {} of {}, but the host file gives it {}",
                         Filter.From.Name, *Slots.rbegin(), Host,
                         counted(Listed->second, "slot"))});
    return;
  }
}

/// What --include or --exclude leaves of the hosts in \p File.
static Hosts applyFilter(const Word &Filter, bool Includes,
                         const Value<HostList> &File, Diagnostics &Found) {
  Count Unknown = Count::unknown(
      Filter.known()
          ? formatted("the hosts and slots that {} leaves are not known",
                      Filter.From.Name)
          : Filter.From.Reason.str());
  std::optional<SlotsByHost> Named =
      Filter.known() ? parseFilter(*Filter) : std::nullopt;
  std::map<std::string, int64_t> Left;
  if (File.known() && File->totalSlots() > 0)
    for (const HostList::Host &Next : File->expand())
      Left[Next.Name] = Next.Slots;
  if (!Named || (!Includes && Left.empty()))
    return {Unknown, Unknown};
  if (!Left.empty() && Filter.From.Loc && !Filter.From.isAssumed())
    reportMissing(Filter, *Named, Left, Found);

  std::vector<int64_t> Used;
  for (const auto &[Host, Slots] : *Named)
    if (Includes)
      Used.push_back(Slots.empty() ? Left[Host] : std::ssize(Slots));
    else
      Left[Host] = Slots.empty() ? 0 : Left[Host] - std::ssize(Slots);
  if (!Includes)
    llvm::copy_if(llvm::make_second_range(Left), std::back_inserter(Used),
                  [](int64_t Slots) { return Slots > 0; });
  if (Used.empty())
    return {Unknown, Unknown};
  return {{Used.size(), Filter.From},
          llvm::all_equal(Used) && Used[0] > 0 ? Count{Used[0], Filter.From}
                                               : Unknown};
}

/// A filter goes with no other option that chooses GPUs.
static void reportConflict(const LauncherOptions &Options, StringRef Name,
                           Diagnostics &Found) {
  Word Filter = Options.word(Name);
  for (StringRef Other : words("exclude num-gpus num-nodes")) {
    Word Given = Options.word(Other);
    if (Other == Name || !Filter.known() || !Given.known() || Given->empty() ||
        Given->starts_with("-") || !Given.From.Use)
      continue;
    Diagnostic &D = Found.emplace_back(
        Diagnostic{Rule::BrokenCommand, Severity::Error, Given.From.Use,
                   formatted("deepspeed refuses {} beside {}", Given.From.Name,
                             Filter.From.Name)});
    noteAssumption(Filter.From, D);
    noteAssumption(Given.From, D);
    return;
  }
}

static Count nodesWithoutHostFile(const LauncherCall &Call) {
  if (Call.Resources.Nodes.is(1))
    return Call.Resources.Nodes;
  if (Call.Options.find("num-gpus"))
    return Count::assumed(
        1,
        "that there is no /job/hostfile, so that deepspeed stays on one node");
  return Count::unknown(
      "deepspeed takes its nodes from /job/hostfile (--nodes)");
}

// DeepSpeed's launcher/runner.py
static Agent readDeepSpeed(LauncherCall &Call) {
  const LauncherOptions &Options = Call.Options;
  Call.Resources.reportUnsetVariables(Options, Call.Shell.state(), Call.Found);
  auto Filters = [&](StringRef Name) {
    return Options.find(Name) && !Options.word(Name).is("");
  };
  const Option *File = Options.find("hostfile");
  Hosts Listed = File ? countHostFile(File->Value, Call.Shell) : Hosts();
  if (StringRef Name = Filters("include") ? "include" : "exclude";
      Filters(Name)) {
    reportConflict(Options, Name, Call.Found);
    Listed = applyFilter(Options.word(Name), Name == "include", Listed.Names,
                         Call.Found);
  } else if (!File) {
    Listed.Nodes = nodesWithoutHostFile(Call);
  }

  Count Nodes = Options.count("num-nodes"), Workers = Options.count("num-gpus");
  return {.Launcher = Word::fixed("deepspeed"),
          .Nodes = Nodes.unset() ? Listed.Nodes : Nodes,
          .Workers = Workers.unset() ? Listed.Slots : Workers,
          .Hosts = Listed.Names,
          .StartsOtherNodes = Flag::fixed(true),
          .RankFlag = Options.find("no-local-rank")
                          ? Word()
                          : Word::fixed("--local_rank")};
}

const Launcher launchers::DeepSpeed{.Name = "deepspeed",
                                    .Programs =
                                        "deepspeed deepspeed.launcher.runner",
                                    .Syntax = DeepSpeedSyntax,
                                    .ReadAgent = readDeepSpeed};
