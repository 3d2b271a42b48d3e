//===- ScriptMesh.h - The mesh that a script builds -----------------------===//

#ifndef MESHC_FRONTEND_ENTRY_READERS_SCRIPTMESH_H
#define MESHC_FRONTEND_ENTRY_READERS_SCRIPTMESH_H

#include "Frontend/Entry/EntryScript.h"

namespace meshc::entry {

class ScriptMesh {
public:
  /// Gives \p R the script's mesh, unless its framework has one.
  ScriptMesh(const EntryScript &Script, Role &R);

  /// The axes of a mesh, a part of it or a process group. Null stands for the
  /// default group. Nothing if meshc cannot tell.
  std::optional<Axes> axesOf(const Expr *Group) const;
  /// The role with this mesh, and with all that follows from it.
  const Role &inferred() const { return Inferred; }
  /// Whether every rank is known to be meant to read samples of its own.
  bool isOnlyData() const;

private:
  void lowerDeviceMesh(const Event &Call, Role &R);
  void lowerDefaultGroup(Role &R);
  std::optional<Axis> axisByUse() const;
  Count degreeOf(const Expr &Size, Axis A, Location Shape) const;

  const EntryScript &Script;
  const Expr *Made = nullptr;
  /// The script's names for the axes of Order.
  std::vector<std::string> Names;
  std::optional<Axes> Order;
  Role Inferred;
};

inline bool wrapsForData(const Expr &Call) {
  return Call.calls("torch", Ddp) || Call.calls("torch", Fsdp1) ||
         Call.calls("torch", "fully_shard");
}

/// The module, if \p Call is an all_reduce of the gradient of each parameter
/// that a loop over all of them yields.
const Expr *reducedModule(const Event &Call);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_READERS_SCRIPTMESH_H
