//===- Wrappers.h - What makes a model data-parallel ----------------------===//

#ifndef MESHC_FRONTEND_ENTRY_READERS_WRAPPERS_H
#define MESHC_FRONTEND_ENTRY_READERS_WRAPPERS_H

#include "Frontend/Entry/Readers/ScriptMesh.h"

namespace meshc::entry {

/// A model whose gradients something reduces over the ranks.
struct Wrapper {
  enum Kind { Ddp, Fsdp1, Fsdp2, DeepSpeed, Other };

  Kind Type;
  /// The call that wraps it.
  const Event *At;
  /// What the program holds afterwards, and what it held before.
  const Expr *Outer, *Inner;
  /// What it shards, as a ZeRO stage.
  Count Stage;
  /// Whether the job's config decides all this, as under Accelerate.
  bool IsConfigured = false;

  bool shardsWeights() const { return Stage.exceeds(Type == Fsdp1 ? 1 : 2); }
};

class Wrappers {
public:
  Wrappers(const EntryScript &Script, const ScriptMesh &Mesh);

  ArrayRef<Wrapper> all() const { return All; }
  /// The wrapper that \p Model is, or null.
  const Wrapper *find(const Expr &Model) const;
  /// The wrapper that \p Model is, or is the module of.
  const Wrapper *findAround(const Expr &Model) const;
  /// The wrapper that \p Model is, lies inside, or trains as an attribute.
  const Wrapper *findOverlapping(const Expr &Model) const;
  /// The wrapper through which \p Call is a forward pass, or null.
  const Wrapper *forwardThrough(const Expr &Call) const;
  /// The call in \p Loss that runs a wrapped model, or that is handed one and
  /// may run it. Null if there is none.
  const Expr *findForward(const Expr &Loss) const;
  /// The wrapper that such a call runs.
  const Wrapper *runBy(const Expr &Call) const;

private:
  void addPrepared(const Event &Prepare);

  const EntryScript &Script;
  std::vector<Wrapper> All;
  mutable llvm::DenseMap<const Expr *, const Expr *> Forwards;
};

/// Whether \p E happens where no gradient is recorded.
bool isWithoutGradient(const Event &E);
/// Whether the program is sure to freeze some weights of \p Model.
bool freezes(const EntryScript &Script, const Expr &Model);
/// What \p Call runs backward from, or null.
const Expr *backwardFrom(const Expr &Call);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_READERS_WRAPPERS_H
