//===- Lightning.h - A program's Trainer or Fabric ------------------------===//

#ifndef MESHC_FRONTEND_ENTRY_LIGHTNING_LIGHTNING_H
#define MESHC_FRONTEND_ENTRY_LIGHTNING_LIGHTNING_H

#include "Frontend/Entry/Runtime/ProgramStart.h"
#include "IR/Job.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace meshc::entry {

class EntryScript;
class Runtime;

/// Does for a trace what PyTorch Lightning does for a program. It calls the
/// program's hooks, and spells its wrappers as the calls of PyTorch that they
/// make, so that the readers need not know them.
class Lightning {
public:
  /// \p Entry is the script that the job starts.
  Lightning(Runtime &Host, const SourceFile &Entry);

  /// Takes note of \p E, and returns its result if Lightning decides that.
  const Expr *resultOf(const Expr &E);
  /// The kind of collective that \p Call is, or nothing.
  StringRef collectiveIn(const Expr &Call) const {
    return Collectives.lookup(&Call);
  }
  /// Whether a Trainer runs the training step inside its wrapper.
  bool runsSteps() const { return Main && !Main->IsFabric; }
  /// Whether Lightning has started the ranks of a node by itself.
  bool hasStartedRanks() const { return Starter == "lightning"; }

  void lower(const EntryScript &Script, Job &J) const;

private:
  /// One Trainer or one Fabric.
  struct Session {
    const Expr *Made;
    bool IsFabric;
    const Expr *Strategy = nullptr;
    Count Devices = {}, Nodes = {};
    /// Whether it joins a process group.
    Flag IsParallel = {};
    bool UsesGpus = false;
    /// Whether it has joined by now.
    bool IsRunning = false;
    /// The module that it ran last.
    const Expr *Module = nullptr;
  };

  // Lightning.cpp
  Session *sessionOf(const Expr &Object);
  const Expr *attributeOf(const Expr &Read);
  const Expr *wrap(const Session &S, const Expr *Model, Location Loc);
  const Expr *setUp(const Session &S, const Expr &Call);
  void noteCollective(const Expr &Call, const Expr &Object);
  const Expr *callMethod(Session &S, const Expr &Call);
  /// Uses each thing that \p Value may be, under the tests that lead to it.
  const Expr *forEach(const Expr *Value,
                      function_ref<const Expr *(const Expr *)> Use);

  // LightningHooks.cpp
  void runTrainer(Session &S, const Expr &Call);
  void runCli(const Expr &Call);
  void lowerMonitor(const EntryScript &Script, Role &R) const;

  // LightningRanks.cpp
  const Expr *settingOf(const Session &S, StringRef Name) const;
  Count sizeOf(const Expr &E, StringRef Name) const;
  Count devicesOf(const Session &S) const;
  void construct(const Expr &Call);
  bool changesSlurmVariables() const;
  StringRef starterOf(const Session &S) const;
  void start(Session &S);
  void lowerLaunch(const EntryScript &Script, Role &R) const;

  Runtime &Host;
  Tracer &T;
  const SourceFile &Entry;
  std::map<const Expr *, Session> Sessions;
  /// The session that gives the job its ranks.
  const Session *Main = nullptr;
  /// See lightning::key::Starter.
  StringRef Starter;
  /// The session of each module and callback that a Trainer has been given.
  llvm::DenseMap<const Expr *, Session *> Attached;
  llvm::DenseMap<const Expr *, StringRef> Collectives;
  /// What `setup` has returned.
  llvm::SmallPtrSet<const Expr *, 4> Wrapped;
  bool IsInHook = false;
};

/// Whether \p E is one of \p Names, from any of Lightning's packages.
bool namesLightning(const Expr &E, StringRef Names);
inline bool callsLightning(const Expr &E, StringRef Names) {
  return E.is(Expr::Call) && namesLightning(E[0], Names);
}

enum class StrategyKind { Auto, Ddp, Fsdp, DeepSpeed, Other };

/// What a `strategy` argument, which may be null, asks for.
StrategyKind kindOfStrategy(const Expr *Strategy, Tracer &T);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_LIGHTNING_LIGHTNING_H
