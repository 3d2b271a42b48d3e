//===- Lightning.cpp - A program's Trainer or Fabric ----------------------===//
//
// Mirrors lightning/fabric/fabric.py and lightning/pytorch/trainer/trainer.py
// of Lightning 2.6.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Entry/Lightning/Lightning.h"
#include "Frontend/Entry/EntryScript.h"
#include "llvm/ADT/StringSwitch.h"

using namespace meshc;
using namespace meshc::entry;

bool entry::namesLightning(const Expr &E, StringRef Names) {
  return E.names("lightning", Names) || E.names("pytorch_lightning", Names) ||
         E.names("lightning_fabric", Names);
}

StrategyKind entry::kindOfStrategy(const Expr *Strategy, Tracer &T) {
  if (!Strategy || Strategy->is(Expr::None))
    return StrategyKind::Auto;
  std::string Name = T.stringOf(*Strategy).value_or("");
  auto Is = [&](StringRef Prefix, StringRef Class) {
    return Name.starts_with(Prefix) || callsLightning(*Strategy, Class);
  };
  return Name == "auto" ? StrategyKind::Auto
         : Is("ddp", "DDPStrategy") && !mentions(Name, "sharded")
             ? StrategyKind::Ddp
         : Is("fsdp", "FSDPStrategy")           ? StrategyKind::Fsdp
         : Is("deepspeed", "DeepSpeedStrategy") ? StrategyKind::DeepSpeed
                                                : StrategyKind::Other;
}

Lightning::Lightning(Runtime &Host, const SourceFile &Entry)
    : Host(Host), T(Host.T), Entry(Entry) {}

const Expr *Lightning::forEach(const Expr *Value,
                               function_ref<const Expr *(const Expr *)> Use) {
  if (!Value || Value->alternatives().size() == 1)
    return Use(Value);
  return T.choose(Value->Items[0], (*Value)[0].Loc, [&](bool Holds) {
    return forEach(Value->Items[Holds ? 1 : 2], Use);
  });
}

/// The session that \p Object is, or is the strategy of.
Lightning::Session *Lightning::sessionOf(const Expr &Object) {
  auto Found = Sessions.find(
      Object.is(Expr::Attribute, "strategy") ? Object.Items[0] : &Object);
  return Found == Sessions.end() ? nullptr : &Found->second;
}

const Expr *Lightning::attributeOf(const Expr &Read) {
  Location Loc = Read.Loc;
  StringRef Name = Read.Text;
  const Session *S = sessionOf(Read[0]);
  if (!S && isOneOf(Name, "global_rank local_rank global_step current_epoch"))
    S = Attached.lookup(Read.Items[0]);
  if (!S)
    return nullptr;
  // These count the turns of a loop that is not in the trace.
  if (isOneOf(Name, "global_step current_epoch"))
    return T.make(Expr::Element, Loc, "", {&Read});
  // Trainer's property broadcasts the folder of rank 0.
  if (Name == "log_dir" && !S->IsFabric && S->IsRunning)
    Collectives[T.invoke(&Read, {}, Loc)] = "broadcast_object_list";

  bool IsAlone = S->IsParallel.is(false);
  if (Name == "is_global_zero")
    return IsAlone ? T.truth(true) : Host.isFirst(symbol::Rank, Loc);
  StringRef Symbol = llvm::StringSwitch<StringRef>(Name)
                         .Case("global_rank", symbol::Rank)
                         .Case("local_rank", symbol::LocalRank)
                         .Case("node_rank", symbol::Node)
                         .Case("world_size", symbol::WorldSize)
                         .Default("");
  return Symbol.empty() ? nullptr
         : IsAlone      ? T.truth(Name == "world_size")
                        : Host.symbol(Symbol, Loc);
}

// lightning/fabric/strategies/ddp.py, fsdp.py and deepspeed.py
const Expr *Lightning::wrap(const Session &S, const Expr *Model, Location Loc) {
  return forEach(S.Strategy, [&](const Expr *Strategy) {
    auto Named = [&](StringRef Key, const Expr *Value) {
      return T.make(Expr::Keyword, Loc, Key, {Value});
    };
    auto Call = [&](StringRef Path, Arguments Given) {
      return T.invoke(T.make(Expr::Global, Loc, Path), std::move(Given), Loc);
    };
    StrategyKind Kind = kindOfStrategy(Strategy, T);
    if (Kind == StrategyKind::Other)
      return T.make(Expr::Unknown, Loc, "", {Model});
    if (Kind == StrategyKind::DeepSpeed)
      return Call(
          "deepspeed.initialize",
          {Named("model", Model), Named("config", T.make(Expr::Unknown, Loc))});

    Arguments Given{Model};
    for (StringRef Key :
         words("sharding_strategy process_group device_mesh broadcast_buffers"))
      if (const Expr *Value = Strategy && Strategy->is(Expr::Call)
                                  ? givenArgument(*Strategy, ByKeyword, Key)
                                  : nullptr)
        Given.push_back(Named(
            Key, forEach(Value, [&](const Expr *Each) {
              std::optional<std::string> Member = T.stringOf(*Each);
              return Member
                         ? T.make(Expr::Global, Each->Loc,
                                  "torch.distributed.fsdp.ShardingStrategy." +
                                      StringRef(*Member).upper())
                         : Each;
            })));
    const Expr *Outer = Call(Kind == StrategyKind::Fsdp
                                 ? "torch.distributed.fsdp." + Fsdp1.str()
                                 : "torch.nn.parallel." + Ddp.str(),
                             std::move(Given));
    Wrapped.insert(Outer);
    return Outer;
  });
}

/// `fabric.setup(model, *optimizers)`
const Expr *Lightning::setUp(const Session &S, const Expr &Call) {
  const Expr *Model = Call.argument(0, "module");
  if (!Model || llvm::any_of(Call.Items, [](const Expr *Given) {
        return Given->is(Expr::Keyword, "* **");
      }))
    return nullptr;
  Arguments All{wrap(S, Model, Call.Loc)};
  for (const Expr *Given : llvm::drop_begin(Call.Items, 2))
    if (Call.callee() == "setup" && !Given->is(Expr::Keyword))
      All.push_back(Given);
  if (All.size() == 1)
    return All[0];
  if (const Expr *Scheduler = givenArgument(Call, ByKeyword, "scheduler"))
    All.push_back(Scheduler);
  return T.make(Expr::Sequence, Call.Loc, "", std::move(All));
}

void Lightning::noteCollective(const Expr &Call, const Expr &Object) {
  StringRef Name = Call.callee(), Kind;
  auto IsOnAll = [&](size_t Position, StringRef Key) {
    const Expr *Group = Call.argument(Position, Key);
    return !Group || isDefaultGroup(*Group);
  };
  const Session *S = sessionOf(Object);
  if (S) {
    // Under DDP, saving and loading need the other ranks only for a barrier.
    Kind = llvm::StringSwitch<StringRef>(Name)
               .Cases("barrier", "save", "load", "barrier")
               .Case("save_checkpoint", Object.is(Expr::Call) ? "barrier" : "")
               .Case("broadcast", "broadcast_object_list")
               .Cases("all_reduce", "reduce",
                      IsOnAll(1, "group") ? "all_reduce" : "")
               .Case("reduce_boolean_decision", "all_reduce")
               .Cases("rank_zero_first", "fit", "validate", "test", "predict",
                      Name)
               .Default("");
  } else if (S = Attached.lookup(&Object); S && isOneOf(Name, "log log_dict")) {
    const Expr *Syncs = Call.argument(ByKeyword, "sync_dist"),
               *IsAlone = Call.argument(ByKeyword, "rank_zero_only");
    if (Syncs && Host.truthOf(*Syncs) == true &&
        (!IsAlone || Host.truthOf(*IsAlone) == false) &&
        IsOnAll(ByKeyword, "sync_dist_group"))
      Kind = "log";
  }
  if (Name == "all_gather" && IsOnAll(1, "group"))
    Kind = Name;
  if (S && S->IsRunning && !Kind.empty())
    Collectives[&Call] = Kind;
}

const Expr *Lightning::callMethod(Session &S, const Expr &Call) {
  StringRef Name = Call.callee();
  if (!S.IsFabric) {
    if (isOneOf(Name, "fit validate test predict"))
      runTrainer(S, Call);
    return nullptr;
  }
  if (Name == "launch" && Call.Items.size() > 1) {
    Arguments Given = Call.Items;
    const Expr *Function =
        Given[1]->is(Expr::Keyword, "function") ? Given[1]->Items[0] : Given[1];
    Given.erase(Given.begin());
    Given[0] = S.Made;
    return T.invoke(Function, std::move(Given), Call.Loc);
  }
  if (!S.IsRunning)
    return nullptr;
  if (isOneOf(Name, "setup setup_module"))
    return setUp(S, Call);
  const Expr *Model = Call.argument(0, "module"),
             *Limit = givenArgument(Call, 3, "max_norm");
  if (Name == "clip_gradients" && Model && Limit)
    forEach(Model, [&](const Expr *Each) {
      return Each->calls("torch", Fsdp1)
                 ? T.invoke(T.attribute(Each, "clip_grad_norm_", Call.Loc),
                            {Limit}, Call.Loc)
                 : nullptr;
    });
  return nullptr;
}

const Expr *Lightning::resultOf(const Expr &E) {
  if (E.is(Expr::Global))
    return namesLightning(E, "rank") && E.Text.ends_with(".rank_zero_only.rank")
               ? Host.symbol(symbol::Rank, E.Loc)
               : nullptr;
  constexpr size_t MaxSessions = 100;
  if (callsLightning(E, "Trainer Fabric from_argparse_args") &&
      Sessions.size() < MaxSessions)
    construct(E);
  else if (callsLightning(E, "LightningCLI"))
    runCli(E);
  if (Sessions.empty())
    return nullptr;
  if (E.is(Expr::Attribute))
    return attributeOf(E);
  // Fabric puts a module of its own around the wrapper.
  if (E.calls("", "isinstance") && E.Items.size() == 3 &&
      Wrapped.contains(E.Items[1]))
    return &E;
  if (!E[0].is(Expr::Attribute))
    return nullptr;
  const Expr &Object = E[0][0];
  Session *S = Object.is(Expr::Call) ? sessionOf(Object) : nullptr;
  const Expr *Result = S ? callMethod(*S, E) : nullptr;
  noteCollective(E, Object);
  return Result;
}
