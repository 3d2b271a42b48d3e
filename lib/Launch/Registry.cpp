//===- Registry.cpp - The tables of schedulers and launchers --------------===//

#include "Launch/Launcher.h"

using namespace meshc;

static constexpr const Scheduler *Schedulers[] = {&Sbatch};

ArrayRef<const Launcher *> meshc::allLaunchers() {
  using namespace launchers;
  static constexpr const Launcher *All[] = {
      &Srun,      &Mpirun,      &Mpiexec,
      &Torchrun,  &TorchLaunch, &FaultTolerantTorchrun,
      &DeepSpeed, &Accelerate,  &AccelerateLaunch};
  return All;
}

const Launcher *meshc::findLauncher(StringRef Program) {
  for (const Launcher *Next : allLaunchers())
    if (isOneOf(Program, Next->Programs))
      return Next;
  return nullptr;
}

const Scheduler *meshc::findScheduler(StringRef Program) {
  for (const Scheduler *Next : Schedulers)
    if (Next->Program == Program)
      return Next;
  return nullptr;
}

Submission meshc::readSubmission(const SourceFile &File, const Cluster &Given) {
  Submission Read;
  for (const Scheduler *Next : Schedulers)
    if (!Read.Resources.By)
      Read = Next->Read(shell::Text::of(File), Given, {});
  return Read;
}
