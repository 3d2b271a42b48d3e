//===- Clipping.cpp - How a script clips its gradients --------------------===//

#include "Frontend/Entry/Entry.h"

#include "Analysis/Infer.h"

using namespace meshc;
using namespace meshc::entry;

/// The module of which \p Parameters are all the parameters, or all that train.
static const Expr *ownerOf(const Expr *Parameters) {
  while (Parameters) {
    const Expr &E = *Parameters;
    if (E.calls("", "list tuple filter"))
      Parameters = E.Items.back();
    else if (E.is(Expr::Comprehension) && E.Items[0] == E.Items[1])
      Parameters = E.Items[2];
    else
      break;
  }
  if (!Parameters)
    return nullptr;
  const Expr &E = *Parameters;
  bool IsNamed = E.is(Expr::Comprehension) && E[0].is(Expr::Index) &&
                 E[0].Items[0] == E.Items[1];
  const Expr *Owner = IsNamed ? E[2].receiverOf("named_parameters")
                              : E.receiverOf("parameters");
  if (Owner && Owner->receiverOf("unwrap_model"))
    Owner = Owner->argument(0, "model");
  return Owner ? &underlying(*Owner) : nullptr;
}

static bool isPrepared(const Expr &Module) {
  const Expr *By = (Module.is(Expr::Index) ? Module[0] : Module)
                       .receiverOf("prepare prepare_model");
  return By && isAccelerator(*By) && !By->argument(ByKeyword, "fsdp_plugin");
}

static bool isEngine(const Expr &E) {
  return E.is(Expr::Index) && E[0].calls("deepspeed", "initialize") &&
         E[1].is(Expr::Number, "0");
}

/// A script that asks how its model is wrapped knows the difference.
static bool isDeliberate(const Event &Clip) {
  return Clip.findGuard([](const Guard &G) {
    if (G.Type == Guard::With)
      return G.Subject->callee() == "summon_full_params";
    return G.Type == Guard::Branch && G.Subject->find([](const Expr &E) {
      return E.calls("", "isinstance hasattr") ||
             ((E.is(Expr::Attribute) || E.is(Expr::Global) ||
               E.is(Expr::String)) &&
              (StringRef(E.Text).contains_insensitive("fsdp") ||
               E.Text == "distributed_type"));
    });
  });
}

namespace {
class ClipReader {
public:
  ClipReader(const EntryScript &Script, const ScriptMesh &Mesh, Role &R)
      : Script(Script), Mesh(Mesh), R(R) {}

  void run();

private:
  const Event *findCall(StringRef Names, const Expr &Module) const;
  Count stageOf(const Expr &Wrapper) const;
  bool isFlatSharded(const Expr &Module);
  bool isSubset(const Expr &Parameters) const;
  std::optional<ClipTime> wrongTime(const Event &Clip,
                                    const Expr &Module) const;
  void record(const Event &Clip, const Axes &Missed);
  void readTorchCall(const Event &Clip);
  void readMethod(const Event &Clip, const Expr &Object);
  void readScaling(const Event &Scale);

  const EntryScript &Script;
  const ScriptMesh &Mesh;
  Role &R;
  bool HasFault = false;
  /// A clip that meshc cannot judge.
  Location Unclear;
};
} // namespace

/// A call that takes \p Module first, and that the job is sure to make.
const Event *ClipReader::findCall(StringRef Names, const Expr &Module) const {
  for (const Event *E : Script.callsOf("torch", Names))
    if (const Expr *First = E->What->argument(0, "submodule");
        First && &underlying(*First) == &Module &&
        !Script.shownBy(*E).isAssumed())
      return E;
  return nullptr;
}

/// What a wrapper shards, as a ZeRO stage.
Count ClipReader::stageOf(const Expr &Wrapper) const {
  Location Name = Wrapper.Loc;
  Name.End = Name.Begin + Name.text().split('(').first.size();
  Provenance From{Origin::Written, "the model's wrapper", "", Name};
  if (Wrapper.calls("torch", Ddp) || Wrapper.calls("torch", "fully_shard"))
    return {Wrapper.calls("torch", Ddp) ? 0 : 3, From};

  const Expr *Strategy = Wrapper.argument(2, "sharding_strategy");
  auto Is = [&](StringRef Names) {
    return Strategy && Strategy->names("torch", Names);
  };
  const Expr *Group = Wrapper.argument(1, "process_group");
  std::optional<Axes> Over =
      Mesh.axesOf(Group ? Group : Wrapper.argument(ByKeyword, "device_mesh"));
  Role Now = infer(R);
  bool IsHybrid = Is("HYBRID_SHARD _HYBRID_SHARD_ZERO2");
  bool Shards =
      Over && !Over->empty() &&
      (IsHybrid && Over->size() == 1 ? Now.Cluster.RanksPerNode.exceeds(1)
                                     : !Now.omits(Over->back()));
  if (Is("NO_SHARD"))
    return {0, From};
  if (Shards &&
      (!Strategy || Strategy->is(Expr::None) || Is("FULL_SHARD HYBRID_SHARD")))
    return {3, From};
  if (Shards && Is("SHARD_GRAD_OP _HYBRID_SHARD_ZERO2"))
    return {2, From};
  return Count::unknown("meshc cannot tell what FSDP shards");
}

/// Whether \p Module is under FSDP 1, whose gradients are plain local tensors.
bool ClipReader::isFlatSharded(const Expr &Module) {
  if (isPrepared(Module))
    return R.Program.Wrapper.is(FsdpVersion::One);
  if (!Module.calls("torch", Fsdp1))
    return false;
  R.Mesh.Zero = stageOf(Module);
  return true;
}

/// Accelerate takes the global route only for exactly one model's parameters.
bool ClipReader::isSubset(const Expr &Parameters) const {
  if (Parameters.is(Expr::Operator, "+") ||
      Parameters.calls("itertools", "chain"))
    return llvm::count_if(Parameters.Items, [](const Expr *Part) {
             return ownerOf(Part) && isPrepared(*ownerOf(Part));
           }) > 1;
  const Expr *Owner = ownerOf(&Parameters);
  if (Owner && Owner->is(Expr::Attribute) && Owner->Text != "module")
    return isPrepared((*Owner)[0]);
  bool KeepsTrainable =
      (Parameters.is(Expr::Comprehension) || Parameters.calls("", "filter")) &&
      Parameters.Loc.text().contains("requires_grad");
  if (!Owner || !isPrepared(*Owner) || !KeepsTrainable)
    return false;
  const Expr &Prepare = Owner->is(Expr::Index) ? (*Owner)[0] : *Owner;
  return llvm::any_of(Script.events(), [&](const Event &E) {
    const Expr &Freeze = *E.What;
    return (Freeze.receiverOf("requires_grad_") ||
            (Freeze.is(Expr::Operator) &&
             Freeze[0].is(Expr::Attribute, "requires_grad"))) &&
           Script.truthOf(*Freeze.Items.back(), {}) == false &&
           Prepare.Items.size() > 1 && Freeze[0].contains(Prepare[1]) &&
           !Script.shownBy(E).isAssumed();
  });
}

std::optional<ClipTime> ClipReader::wrongTime(const Event &Clip,
                                              const Expr &Module) const {
  for (const Event &Earlier : llvm::reverse(Script.before(Clip)))
    if (const Expr *Engine = Earlier.What->receiverOf("backward step");
        Engine && isEngine(*Engine)) {
      const Expr *Own = (*Engine)[0].argument(1, "model");
      if (Earlier.What->callee() == "backward" &&
          (&Module == Engine || (Own && &underlying(*Own) == &Module)))
        return ClipTime::Released;
      break;
    }

  auto IsUnsynced = [&](const Guard &G) {
    return G.Type == Guard::With && G.Subject->receiverOf("no_sync") == &Module;
  };
  if (const Guard *Nearest = Clip.findGuard([&](const Guard &G) {
        return G.Type != Guard::With || IsUnsynced(G);
      });
      Nearest && IsUnsynced(*Nearest))
    return ClipTime::Unreduced;
  // A clip in a loop that the reduction is not in is one for each sample.
  const Guard *Loop =
      Clip.findGuard([](const Guard &G) { return G.Type == Guard::Loop; });
  for (const Event &Later : ArrayRef(&Clip, Script.events().end())) {
    if (Later.What->receiverOf("backward step") || Module.calls("torch", Ddp))
      break;
    if (const Expr *Reduced = reducedModule(Later);
        Reduced && &underlying(*Reduced) == &Module &&
        Mesh.axesOf(Later.What->argument(2, "group")) == Axes{Axis::Dp} &&
        (!Loop || Later.findGuard([&](const Guard &G) { return &G == Loop; })))
      return ClipTime::Unreduced;
  }
  return std::nullopt;
}

void ClipReader::record(const Event &Clip, const Axes &Missed) {
  Axes Summed;
  llvm::copy_if(MainAxes, std::back_inserter(Summed),
                [&](Axis A) { return !llvm::is_contained(Missed, A); });
  R.Gradients.Clipped = Flag::fixed(true);
  R.Gradients.NormOver = {Summed, Script.shownBy(Clip)};
  HasFault = !Missed.empty();
}

void ClipReader::readTorchCall(const Event &Clip) {
  const Expr *Module = ownerOf(Clip.What->argument(0, "parameters"));
  const Expr *Limit = Clip.What->argument(1, "max_norm");
  // Such a limit is a way to get the norm without clipping.
  constexpr double NeverReached = 1e6;
  if (Value<Scalar> Size = Limit ? Script.valueOf(*Limit) : Value<Scalar>();
      Size.known() && Size->number() && *Size->number() >= NeverReached)
    return;
  bool HasAlternative = Script.shownBy(Clip).isAssumed() &&
                        llvm::any_of(Script.events(), [](const Event &E) {
                          return E.What->receiverOf("clip_grad_norm_");
                        });
  if (!Module || !Limit || HasAlternative || isDeliberate(Clip)) {
    Unclear = Clip.What->Loc;
    return;
  }
  if (std::optional<ClipTime> When = wrongTime(Clip, *Module)) {
    R.Gradients.ClippedWhen = {When, Script.shownBy(Clip)};
    HasFault = true;
    return;
  }
  Axes Missed;
  bool IsFlat = isFlatSharded(*Module);
  if (IsFlat)
    Missed.push_back(Axis::Dp);
  if (findCall("PipelineStage", *Module) ||
      Module->receiverOf("get_stage_module") ||
      (Module->is(Expr::Attribute, "submod") &&
       (*Module)[0].calls("torch", "PipelineStage")))
    Missed.push_back(Axis::Pp);

  // The norm of DTensors is global. Weights that are split by hand look whole.
  Role Now = infer(R);
  const Event *Sharded = findCall("fully_shard", *Module);
  bool IsReplicated = Module->calls("torch", Ddp) ||
                      llvm::any_of(Script.before(Clip), reducedModule);
  if (Sharded || Module->calls("torch", Ddp))
    R.Mesh.Zero = stageOf(Sharded ? *Sharded->What : *Module);
  else if (!IsFlat && !isPrepared(*Module) &&
           (IsReplicated || Now.omits(Axis::Dp)))
    R.Mesh.Zero = Count::fixed(0);
  if (!Missed.empty() ||
      ((Sharded || IsReplicated || Now.omits(Axis::Dp)) &&
       Now.omits(Axis::Pp) &&
       (Now.omits(Axis::Tp) || findCall("parallelize_module", *Module))))
    record(Clip, Missed);
  else if (!isPrepared(*Module))
    Unclear = Clip.What->Loc;
}

void ClipReader::readMethod(const Event &Clip, const Expr &Object) {
  const Expr *Parameters = Clip.What->argument(0, "parameters");
  if (isAccelerator(Object)) {
    if (!R.Program.Wrapper.is(FsdpVersion::One) || !Parameters)
      return;
    if (isSubset(*Parameters))
      record(Clip, {Axis::Dp});
    else if (Parameters->receiverOf("parameters"))
      record(Clip, {});
  } else if (isFlatSharded(Object) && Mesh.axesOf(nullptr) == Axes{Axis::Dp}) {
    record(Clip, {});
  }
}

/// `p.grad.mul_(factor)`, or the same as an assignment.
void ClipReader::readScaling(const Event &Scale) {
  const Expr &E = *Scale.What;
  const Expr *Scaled =
      E.is(Expr::Operator) ? E.Items[0] : E.receiverOf("mul_ div_");
  auto IsGradient = [](const Expr &Part) {
    return Part.is(Expr::Attribute, "grad");
  };
  if (!Scaled || Scaled->is(Expr::Index) || !Scaled->find(IsGradient))
    return;
  const Expr &Factor = *E.Items.back();
  bool HasLocalNorm = Factor.find([&](const Expr &Norm) {
    return isOneOf(Norm.callee(), "norm vector_norm sum") &&
           Norm.find([&](const Expr &Part) {
             return Part.receiverOf("to_local") && IsGradient(Part[0][0]);
           });
  });
  // A function from another module may sum over the ranks.
  bool IsOpaque = Factor.find([&](const Expr &Part) {
    return isForeignCall(Part) && Part.find(IsGradient);
  });
  std::vector<const Event *> Sharded = Script.callsOf("torch", "fully_shard");
  if (!HasLocalNorm || IsOpaque || Sharded.empty() ||
      isCombined(Factor, Script.before(Scale)))
    return;
  R.Mesh.Zero = stageOf(*Sharded.back()->What);
  record(Scale, {Axis::Dp});
}

void ClipReader::run() {
  for (const Event &E : Script.events()) {
    if (E.What->calls("torch.nn.utils", "clip_grad_norm_ clip_grad_norm"))
      readTorchCall(E);
    else if (const Expr *Object = E.What->receiverOf("clip_grad_norm_"))
      readMethod(E, underlying(*Object));
    else
      readScaling(E);
    if (HasFault)
      return;
  }
  if (Unclear)
    R.Gradients.NormOver = Value<Axes>::unknown(
        formatted("meshc cannot tell what is clipped at {}", Unclear));
}

void entry::lowerClipping(const EntryScript &Script, const ScriptMesh &Mesh,
                          Role &R) {
  ClipReader(Script, Mesh, R).run();
}
