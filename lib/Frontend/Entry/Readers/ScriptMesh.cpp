//===- ScriptMesh.cpp - The mesh that a script builds ---------------------===//

#include "Frontend/Entry/Readers/ScriptMesh.h"

#include "Analysis/Infer.h"

#include <set>

using namespace meshc;
using namespace meshc::entry;

static std::optional<Axis> axisNamed(StringRef Name) {
  static constexpr std::pair<Axis, StringLiteral> Spellings[] = {
      {Axis::Dp, "dp data data_parallel batch"},
      {Axis::DpReplicate, "dp_replicate replicate replica ddp"},
      {Axis::DpShard, "dp_shard shard fsdp"},
      {Axis::Tp, "tp tensor tensor_parallel"},
      {Axis::Pp, "pp pipe pipeline pipeline_parallel"},
      {Axis::Cp, "cp context context_parallel"}};
  for (auto [A, All] : Spellings)
    if (isOneOf(Name.lower(), All))
      return A;
  return std::nullopt;
}

static bool isDataAxis(Axis A) {
  return A == Axis::Dp || A == Axis::DpReplicate || A == Axis::DpShard;
}

/// Makes the data axes dp alone, or its two parts. False if an axis repeats.
static bool settleDataAxes(Axes &Order) {
  if (llvm::count_if(Order, isDataAxis) == 1)
    *llvm::find_if(Order, isDataAxis) = Axis::Dp;
  else
    std::replace(Order.begin(), Order.end(), Axis::Dp,
                 llvm::is_contained(Order, Axis::DpShard) ? Axis::DpReplicate
                                                          : Axis::DpShard);
  return std::set(Order.begin(), Order.end()).size() == Order.size();
}

const Expr *entry::reducedModule(const Event &Call) {
  const Expr *Tensor = Call.What->calls("torch.distributed", "all_reduce")
                           ? Call.What->argument(0, "tensor")
                           : nullptr;
  if (Tensor && Tensor->is(Expr::Attribute, "data"))
    Tensor = Tensor->Items[0];
  if (!Tensor || !Tensor->is(Expr::Attribute, "grad"))
    return nullptr;
  bool IsNamed = (*Tensor)[0].is(Expr::Index);
  const Expr &Each = IsNamed ? (*Tensor)[0][0] : (*Tensor)[0];
  bool IsFiltered = Call.findGuard([&](const Guard &G) {
    const Expr *Test = G.Subject;
    while (Test->is(Expr::Operator, "not is"))
      Test = Test->Items[0];
    return G.Type == Guard::Branch && Test->contains(Each) &&
           !Test->is(Expr::Attribute, "grad requires_grad");
  });
  const Expr *Module =
      Each.is(Expr::Element) && !IsFiltered
          ? Each[0].receiverOf(IsNamed ? "named_parameters" : "parameters")
          : nullptr;
  // A part of the model, such as its norm, may be the same on all those ranks.
  bool IsPart =
      Module && (Module->is(Expr::Element) || Module->is(Expr::Index) ||
                 (Module->is(Expr::Attribute) && Module->Text != "module"));
  return IsPart ? nullptr : Module;
}

/// The axis of a mesh with one dimension, from what the script hands it to.
std::optional<Axis> ScriptMesh::axisByUse() const {
  std::set<Axis> Uses;
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    if (Call.calls("torch", "parallelize_module") &&
        Call.argument(1, "device_mesh") == Made)
      Uses.insert(Axis::Tp);
    if ((Call.calls("torch", "fully_shard") &&
         Call.argument(ByKeyword, "mesh") == Made) ||
        (Call.calls("torch", Fsdp1) &&
         Call.argument(ByKeyword, "device_mesh") == Made))
      Uses.insert(Axis::Dp);
  }
  return Uses.size() == 1 ? std::optional(*Uses.begin()) : std::nullopt;
}

Count ScriptMesh::degreeOf(const Expr &Size, Axis A, Location Shape) const {
  Value<Scalar> V = Script.valueOf(Size);
  if (!V.known())
    return Count::unknown(V.From.Reason);
  if (!V->number() || !(*V->number() >= 1 && *V->number() <= MaxCount))
    return Count::unknown(formatted("the mesh's {} is {}", A, V));
  Count Degree = V.map([](const Scalar &S) { return int64_t(*S.number()); });
  if (Script.isWorldSize(Size))
    return Count::derived(
        *Degree, "the world size",
        {Count{*Degree, {Origin::Written, toText(A), "", Shape}}, Degree});
  if (Degree.From.Kind == Origin::Written && Degree.From.Name.empty())
    Degree.From.Name = toText(A);
  return Degree;
}

void ScriptMesh::lowerDeviceMesh(const Event &Call, Role &R) {
  Made = Call.What;
  const Expr *Shape = Made->argument(1, "mesh_shape"),
             *Given = Made->argument(ByKeyword, "mesh_dim_names");
  if (!Shape || !Shape->is(Expr::Sequence))
    return;
  Axes Found;
  if (Given && Given->is(Expr::Sequence))
    for (const Expr *Name : Given->Items)
      if (std::optional<Axis> A =
              axisNamed(Names.emplace_back(toText(Script.wordOf(*Name)))))
        Found.push_back(*A);
  if (std::optional<Axis> A = axisByUse(); A && Found.empty())
    Found.push_back(*A);
  if (Found.size() != Shape->Items.size() || Names.size() > Found.size() ||
      !settleDataAxes(Found))
    return;

  Order = Found;
  R.Mesh.Degrees = {};
  R.Mesh.Order = {Found, Script.shownBy(Call)};
  R.Mesh.Order.From.Loc = (Given && Given->Loc ? Given : Shape)->Loc;
  std::optional<Axis> Fills;
  for (auto [A, Size] : llvm::zip(Found, Shape->Items)) {
    R.degree(A) = degreeOf(*Size, A, Shape->Loc);
    llvm::append_range(R.degree(A).From.Inputs, R.Mesh.Order.From.Inputs);
    if (Script.isWorldSize(Size->is(Expr::Operator, "//") ? (*Size)[0] : *Size))
      Fills = A;
  }
  // Left open, such a degree follows the others when a remedy changes them.
  const Count &World = Script.role().Cluster.WorldSize;
  int64_t Ranks = knownProduct(R, Found);
  if (Fills && (!World.known() || (Ranks == *World && isDataAxis(*Fills))))
    R.degree(*Fills) = {};
  else if (World.exceeds(Ranks))
    for (Axis A : Found)
      R.degree(A).From.Inputs.push_back(
          Flag::assumed(true, "that every rank is meant to be in the mesh"));
}

/// With no group of its own, a script has one axis, over all the ranks.
void ScriptMesh::lowerDefaultGroup(Role &R) {
  std::set<Axis> Uses;
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    if (Call.calls("torch", "DeviceMesh new_group new_subgroups split_group "
                            "parallelize_module"))
      return;
    bool IsStage = Call.calls("torch", "PipelineStage");
    if (!IsStage && !wrapsForData(Call) && !reducedModule(E))
      continue;
    for (StringRef Key : words("group process_group mesh device_mesh"))
      if (const Expr *Group = Call.argument(ByKeyword, Key);
          Group && !isDefaultGroup(*Group))
        return;
    if (const Expr *Group = Call.argument(reducedModule(E) ? 2
                                          : IsStage        ? 6
                                                           : 1,
                                          "group");
        Group && !isDefaultGroup(*Group) && !Call.calls("torch", Ddp))
      return;
    Uses.insert(IsStage ? Axis::Pp : Axis::Dp);
  }
  if (Uses.size() != 1)
    return;
  Order = Axes{*Uses.begin()};
  R.Mesh.Degrees = {};
  R.Mesh.Order = Value<Axes>::fixed(*Order);
}

ScriptMesh::ScriptMesh(const EntryScript &Script, Role &R) : Script(Script) {
  std::vector<const Event *> Meshes =
      Script.callsOf("torch", "init_device_mesh");
  if (R.Mesh.Order.known())
    Order = *R.Mesh.Order;
  else if (Meshes.empty())
    lowerDefaultGroup(R);
  else if (Meshes.size() == 1)
    lowerDeviceMesh(*Meshes[0], R);
  Inferred = infer(R);
}

bool ScriptMesh::isOnlyData() const {
  return Order && llvm::all_of(*Order, [&](Axis A) {
           return isDataAxis(A) || Inferred.omits(A);
         });
}

std::optional<Axes> ScriptMesh::axesOf(const Expr *Group) const {
  if (!Order || !Group || Group == Made || isDefaultGroup(*Group))
    return Order;
  const Expr *Key = Group->is(Expr::Index) ? Group->Items[1] : nullptr;
  const Expr *Whole = Key ? Group->Items[0] : Group->receiverOf("get_group");
  if (Whole && !Key)
    Key = Group->argument(0, "mesh_dim");
  std::optional<Axes> Outer = Whole ? axesOf(Whole) : std::nullopt;
  if (!Outer || !Key)
    return Outer;
  Axes Chosen;
  for (const Expr *Name :
       Key->is(Expr::Sequence) ? Key->Items : std::vector{Key}) {
    auto Found = llvm::find(Names, toText(Script.wordOf(*Name)));
    if (Found == Names.end())
      return std::nullopt;
    Chosen.push_back((*Order)[Found - Names.begin()]);
  }
  return Chosen;
}
