//===- Emit.cpp - Writes launch scripts -----------------------------------===//

#include "Emit/Emit.h"

#include "Analysis/Layout.h"
#include "Frameworks/Framework.h"

#include "llvm/Support/Path.h"

using namespace meshc;

ArrayRef<Launcher> meshc::allLaunchers() {
  static constexpr Launcher All[] = {
      {"srun", writeSrunScript},
      {"openmpi", writeOpenMpiScript},
  };
  return All;
}

Expected<std::string> meshc::emitScript(const Job &J, const Launcher &With) {
  if (J.Launch.IsScripted.is(true))
    return failure("emit takes a config, and this is a launch script already");
  for (const Count *Needed : {&J.Cluster.Nodes, &J.Cluster.RanksPerNode})
    if (!Needed->known())
      return failure(Needed->From.Reason);
  if (llvm::Error Failure = Layout::of(J).takeError())
    return Failure;
  if (!J.Launch.Command.known())
    return failure("the job names no command; give one after --");

  const std::vector<std::string> &Command = *J.Launch.Command;
  auto Flag = llvm::find(Command, "-m");
  StringRef Module = Command.end() - Flag > 1 ? StringRef(Flag[1]) : "";
  // Each rank would start a whole node's worth of ranks again.
  for (StringRef Word : {StringRef(Command[0]), Module})
    if (llvm::is_contained(
            words("torchrun torch.distributed.run torch.distributed.launch "
                  "deepspeed accelerate mpirun mpiexec srun"),
            llvm::sys::path::filename(Word)))
      return failure(formatted("the script starts the ranks itself, so the "
                               "command is one rank's, without {}",
                               Word));

  std::string Script;
  llvm::raw_string_ostream OS(Script);
  Job Complete = J;
  if (const Framework &F = frameworkOf(J); F.Variables)
    for (const VariableNeed &Need : F.Variables(J))
      if (!Need.IsForbidden)
        Complete.Launch.Env.try_emplace(Need.Name.str(),
                                        Word::fixed(Need.Text.str()));
  With.Write(Complete, OS);
  return Script;
}
