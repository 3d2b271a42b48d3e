//===- Wrappers.cpp - What makes a model data-parallel --------------------===//

#include "Frontend/Entry/Readers/Wrappers.h"
#include "Engines/DeepSpeed.h"
#include "Frontend/Entry/Readers/Engines.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::entry;

bool entry::isWithoutGradient(const Event &E) {
  return E.findGuard([](const Guard &G) {
    const Expr &Manager =
        G.Subject->is(Expr::Call) ? (*G.Subject)[0] : *G.Subject;
    return G.Type == Guard::With &&
           Manager.names("torch", "no_grad inference_mode set_grad_enabled");
  });
}

bool entry::freezes(const EntryScript &Script, const Expr &Model) {
  return llvm::any_of(Script.events(), [&](const Event &E) {
    const Expr &Freeze = *E.What;
    return (Freeze.receiverOf("requires_grad_") ||
            (Freeze.is(Expr::Operator) &&
             Freeze[0].is(Expr::Attribute, "requires_grad"))) &&
           Script.truthOf(*Freeze.Items.back()) == false &&
           Freeze[0].contains(Model) && !Script.shownBy(E).isAssumed();
  });
}

const Expr *entry::backwardFrom(const Expr &Call) {
  const Expr *Object = Call.receiverOf("backward");
  bool IsGiven = Call.Items.size() > 1 && !Call[1].is(Expr::Keyword);
  return (Object || Call.calls("torch", "backward")) && IsGiven ? Call.Items[1]
                                                                : Object;
}

static Provenance nameOfWrapper(const Expr &Call) {
  Location Name = Call.Loc;
  Name.End = Name.Begin + Name.text().split('(').first.size();
  return {Origin::Written, "the model's wrapper", "", Name};
}

/// What FSDP 1 shards when it is made by \p Call.
static Count stageOfFsdp1(const Expr &Call, const ScriptMesh &Mesh) {
  Provenance From = nameOfWrapper(Call);
  const Expr *Strategy = givenArgument(Call, 2, "sharding_strategy"),
             *Group = givenArgument(Call, 1, "process_group");
  if (!Group)
    Group = givenArgument(Call, ByKeyword, "device_mesh");
  int64_t Stage = Strategy ? 0 : 3;
  bool MayReplicate = false, IsHybrid = false;
  for (const Expr *Each :
       Strategy ? Strategy->alternatives() : SmallVector<const Expr *, 2>()) {
    bool KeepsWeights =
        Each->names("torch", "SHARD_GRAD_OP _HYBRID_SHARD_ZERO2");
    IsHybrid |= Each->names("torch", "HYBRID_SHARD _HYBRID_SHARD_ZERO2");
    MayReplicate |= !KeepsWeights && !Each->is(Expr::None) &&
                    !Each->names("torch", "FULL_SHARD HYBRID_SHARD");
    if (!Each->names("torch", "NO_SHARD"))
      Stage = std::max<int64_t>(Stage, KeepsWeights ? 2 : 3);
  }

  std::optional<Axes> Over = Mesh.axesOf(Group);
  const Role &R = Mesh.inferred();
  if (Stage == 0 ||
      (IsHybrid && !Group ? R.Cluster.RanksPerNode.is(1)
                          : Over && !Over->empty() && R.omits(Over->back())))
    return {0, From};
  if (MayReplicate || (Group && !Over)) {
    const Expr &Choice = MayReplicate ? *Strategy : *Group;
    From.Inputs.push_back(
        {{Origin::Assumed, "",
          formatted("that {} makes FSDP shard over several ranks",
                    quoted(Choice.Loc, "its setting")),
          Choice.Loc ? Choice.Loc : Call.Loc}});
  }
  return {Stage, From};
}

/// Accelerate wraps those of its arguments that are modules. The program shows
/// which those are, by calling them or asking for their parameters.
void Wrappers::addPrepared(const Event &Prepare) {
  const Expr &Call = *Prepare.What;
  const Role &R = Script.role();
  bool IsKnown = Call[0][0].is(Expr::Call) && !hasPlugin(Call[0][0]);
  Wrapper::Kind Type = !IsKnown                                 ? Wrapper::Other
                       : R.Program.Wrapper.is(FsdpVersion::One) ? Wrapper::Fsdp1
                       : R.Program.Wrapper.is(FsdpVersion::Two) ? Wrapper::Fsdp2
                       : R.isOn(deepspeed::key::Enabled) ? Wrapper::DeepSpeed
                       : R.Mesh.Zero.exceeds(0)          ? Wrapper::Other
                                                         : Wrapper::Ddp;
  for (const Event &E : Script.events()) {
    if (!E.What->is(Expr::Call))
      continue;
    const Expr *Used =
        E.What->receiverOf("parameters named_parameters train eval");
    while (Used && Used->is(Expr::Attribute))
      Used = Used->Items[0];
    Used = Used ? Used : E.What->Items[0];
    if (Used->receiverOf("unwrap_model") && Used->Items.size() > 1)
      Used = Used->Items[1];
    if (Used->is(Expr::Attribute, "module"))
      Used = Used->Items[0];
    size_t Position = 0;
    bool IsResult =
        Used == &Call || (Used->is(Expr::Index) && Used->Items[0] == &Call &&
                          llvm::to_integer((*Used)[1].Text, Position));
    if (const Expr *Inner =
            IsResult ? Call.argument(Position, "model") : nullptr;
        Inner && !find(*Used))
      All.push_back({Type, &Prepare, Used, Inner,
                     Type == Wrapper::Ddp ? Count::fixed(0)
                     : IsKnown            ? R.Mesh.Zero
                                          : Count(),
                     true});
  }
}

Wrappers::Wrappers(const EntryScript &Script, const ScriptMesh &Mesh)
    : Script(Script) {
  // A program that wraps each of its layers shows enough with the first and the
  // last.
  constexpr size_t MaxWrappers = 200;
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    if (All.size() >= MaxWrappers)
      All.pop_back();
    if (const Expr *By = Call.receiverOf("prepare prepare_model");
        By && isAccelerator(*By))
      addPrepared(E);
    const Expr *Inner = !Call.is(Expr::Call) ? nullptr
                        : Call.calls("deepspeed", "initialize")
                            ? Call.argument(1, "model")
                            : Call.argument(0, "module");
    if (!Inner)
      continue;
    if (Call.calls("torch", Ddp))
      All.push_back({Wrapper::Ddp, &E, &Call, Inner, {0, nameOfWrapper(Call)}});
    else if (Call.calls("torch", Fsdp1))
      All.push_back(
          {Wrapper::Fsdp1, &E, &Call, Inner, stageOfFsdp1(Call, Mesh)});
    else if (Call.calls("torch", "fully_shard"))
      All.push_back(
          {Wrapper::Fsdp2, &E, Inner, Inner, {3, nameOfWrapper(Call)}});
    else if (Call.calls("deepspeed", "initialize"))
      All.push_back({Wrapper::DeepSpeed, &E, &Call, Inner,
                     stageOfEngine(Call, Script, Mesh.inferred()), true});
  }
}

static bool mayBe(const Expr &Whole, const Expr &Model) {
  return &Whole == &Model || llvm::is_contained(Whole.alternatives(), &Model);
}

const Wrapper *Wrappers::find(const Expr &Model) const {
  // `deepspeed.initialize` returns the engine first.
  bool IsEngine = Model.is(Expr::Index) &&
                  Model[0].calls("deepspeed", "initialize") &&
                  Model[1].is(Expr::Number, "0");
  for (const Wrapper &W : llvm::reverse(All))
    if (mayBe(*W.Outer, IsEngine ? Model[0] : Model) ||
        (W.IsConfigured && W.Outer->isSame(Model)))
      return &W;
  return nullptr;
}

const Wrapper *Wrappers::findAround(const Expr &Model) const {
  if (const Wrapper *Own = find(Model))
    return Own;
  if (Model.is(Expr::Attribute, "module _fsdp_wrapped_module _orig_mod"))
    return findAround(Model[0]);
  if (const Expr *Given = Model.receiverOf("unwrap_model")
                              ? Model.argument(0, "model")
                              : nullptr)
    return find(*Given);
  for (const Wrapper &W : llvm::reverse(All))
    if (mayBe(*W.Inner, Model))
      return &W;
  return nullptr;
}

const Wrapper *Wrappers::findOverlapping(const Expr &Model) const {
  for (const Expr *Whole = &Model;; Whole = Whole->Items[0]) {
    if (const Wrapper *W = findAround(*Whole))
      return W;
    if (!Whole->is(Expr::Attribute) && !Whole->is(Expr::Index))
      break;
  }
  const Tracer &T = Script.tracer();
  for (StringRef Name : T.membersOf(&Model))
    if (const Wrapper *W = find(*T.member(&Model, Name));
        W && !freezes(Script, *W->Inner))
      return W;
  return nullptr;
}

const Wrapper *Wrappers::forwardThrough(const Expr &Call) const {
  if (!Call.is(Expr::Call))
    return nullptr;
  const Expr *Object = Call.receiverOf("forward");
  const Wrapper *W = find(Object ? *Object : Call[0]);
  return W && W->At->What->Serial < Call.Serial ? W : nullptr;
}

const Wrapper *Wrappers::runBy(const Expr &Call) const {
  if (const Wrapper *W = forwardThrough(Call);
      W || !Call.is(Expr::Call) || find(Call))
    return W;
  for (const Expr *Given : llvm::drop_begin(Call.Items))
    if (const Wrapper *W =
            find(Given->is(Expr::Keyword) ? (*Given)[0] : *Given);
        W && W->At->What->Serial < Call.Serial &&
        !Call.receiverOf("unwrap_model") &&
        !Call.calls("", "isinstance hasattr getattr"))
      return W;
  return nullptr;
}

const Expr *Wrappers::findForward(const Expr &Loss) const {
  auto [Known, IsNew] = Forwards.try_emplace(&Loss, nullptr);
  if (IsNew && !All.empty())
    Known->second = Loss.find(
        [&](const Expr &Part) { return Script.eventOf(Part) && runBy(Part); });
  return Known->second;
}
