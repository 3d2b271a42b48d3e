//===- Emit.cpp - Writes launch scripts -----------------------------------===//

#include "Emit/Emit.h"

#include "Analysis/HostOrder.h"
#include "Analysis/Placement.h"
#include "Emit/Script.h"

#include "llvm/Support/Path.h"

using namespace meshc;

ArrayRef<Launcher> meshc::allLaunchers() {
  static constexpr Launcher All[] = {
      {"slurm", writeSlurmScript},
      {"srun", writeSrunScript},
      {"openmpi", writeOpenMpiScript, /*TakesUnequalNodes=*/true},
      {"mpich", writeMpichScript, /*TakesUnequalNodes=*/true},
      {"torchrun", writeTorchrunScript},
      {"kubernetes", writeKubernetesJob},
  };
  return All;
}

const Launcher *meshc::launcherOf(StringRef Text) {
  for (const Launcher &Next : allLaunchers())
    if (Text.contains(formatted("# {}{} from ", ScriptSignature, Next.Name)))
      return &Next;
  return nullptr;
}

/// Each rank would start a whole node's worth of ranks again.
static llvm::Error refuseLaunchers(ArrayRef<std::string> Command) {
  const auto *Flag = llvm::find(Command, "-m");
  StringRef Module = Command.end() - Flag > 1 ? StringRef(Flag[1]) : "";
  for (StringRef Word : {StringRef(Command[0]), Module})
    if (isLauncher(llvm::sys::path::filename(Word)))
      return failure(formatted("the script starts the ranks itself, so the "
                               "command is one rank's, without {}",
                               Word));
  return llvm::Error::success();
}

Expected<Recipe> meshc::recipeOf(const Job &J) {
  const Launch &L = J.Launch;
  if (!L.Command.known())
    return failure("the job names no command; give one after --");
  if (llvm::Error Failure = refuseLaunchers(*L.Command))
    return Failure;

  // No -u: `module` and `conda activate` read unset variables.
  Recipe R{.Body = "set -eo pipefail\n"};
  for (const std::string &Line :
       L.Setup.Contents.value_or(std::vector<std::string>()))
    R.Body += Line + "\n";
  for (const auto &[Name, Text] : L.Env)
    R.Body += formatted("export {}={}\n", Name, quoteForBash(*Text));
  std::vector<std::string> Call{LaunchFunction.str()};
  llvm::append_range(Call, llvm::map_range(*L.Command, quoteForBash));
  Call.emplace_back("\"$@\"");
  R.Body += wrapWords(Call, "", " \\");
  return R;
}

Expected<Emitted> meshc::emitScript(Job J, const Recipe &Runs,
                                    const Launcher &With) {
  const Cluster &On = J.Cluster;
  if (hasUnequalNodes(On) && !With.TakesUnequalNodes)
    return failure("the hosts have unequal slots, which only --launcher "
                   "openmpi and mpich can fill");
  for (const Count *Needed : {&On.Nodes, &On.RanksPerNode})
    if (!Needed->known() && !hasUnequalNodes(On))
      return failure(Needed->From.Reason);
  if (On.Hosts.From.Kind == Origin::Unknown)
    return failure(On.Hosts.From.Reason);
  if (On.Topology.From.Kind == Origin::Unknown)
    return failure(On.Topology.From.Reason);
  for (const auto &[_, Value] : J.Launch.Implied)
    if (!Value.known())
      return failure(Value.From.Reason);
  // A script's own command says what the mesh is, whether or not we can tell.
  if (Runs.IsCarried)
    orderHosts(J);
  else if (llvm::Error Failure = Layout::of(J).takeError())
    return Failure;

  Script S(J, Runs, With);
  if (llvm::Error Failure = With.Write(S))
    return Failure;
  return std::move(S).finish();
}
