//===- Emit.cpp - Writes launch scripts -----------------------------------===//

#include "Emit/Emit.h"

#include "Analysis/Layout.h"

using namespace meshc;

ArrayRef<Launcher> meshc::allLaunchers() {
  static constexpr Launcher All[] = {
      {"srun", writeSrunScript},
      {"openmpi", writeOpenMpiScript},
  };
  return All;
}

Expected<std::string> meshc::emitScript(const Job &J, const Launcher &With) {
  for (const Count *Needed : {&J.Cluster.Nodes, &J.Cluster.RanksPerNode})
    if (!Needed->known())
      return failure(Needed->From.Reason);
  if (llvm::Error Failure = Layout::of(J).takeError())
    return Failure;
  if (!J.Launch.Command.known())
    return failure("the job names no command; give one after --");

  std::string Script;
  llvm::raw_string_ostream OS(Script);
  With.Write(J, OS);
  return Script;
}
