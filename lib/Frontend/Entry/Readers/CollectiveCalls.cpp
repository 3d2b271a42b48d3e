//===- CollectiveCalls.cpp - The calls that need other ranks --------------===//

#include "Frontend/Entry/Readers/CollectiveCalls.h"
#include "llvm/ADT/StringSwitch.h"

using namespace meshc;
using namespace meshc::entry;

/// Whether every rank of the job must make \p Call, whatever the model is.
static bool isPlainCollective(const Expr &Call) {
  // Each with the position of its `group` argument.
  static constexpr std::pair<StringLiteral, size_t> Collectives[] = {
      {"barrier monitored_barrier", 0},
      {"all_reduce broadcast broadcast_object_list all_to_all", 2},
      {"all_gather all_gather_object", 2},
      {"all_gather_single all_gather_into_tensor", 2},
      {"reduce gather scatter gather_object scatter_object_list", 3},
      {"reduce_scatter reduce_scatter_single reduce_scatter_tensor", 3},
      {"gather_single", 3},
      {"all_to_all_single", 4}};
  for (auto [Names, Position] : Collectives)
    if (Call.calls("torch.distributed", Names) ||
        Call.calls("deepspeed.comm", Names)) {
      const Expr *Group = Call.argument(Position, "group");
      return !Group || isDefaultGroup(*Group);
    }
  if (const Expr *Object =
          Call.receiverOf("wait_for_everyone gather gather_for_metrics reduce "
                          "pad_across_processes "
                          "main_process_first local_main_process_first"))
    return isAccelerator(*Object);
  if (Call.calls("accelerate.utils",
                 "gather gather_object broadcast broadcast_object_list "
                 "reduce wait_for_everyone"))
    return true;
  if (isDistributedHelper(Call) && Call.Items.size() == 1)
    return isOneOf(Call.callee(), "barrier synchronize");
  // torch/distributed/checkpoint/state_dict_saver.py
  if (Call.calls("torch.distributed.checkpoint",
                 "save async_save save_state_dict load load_state_dict") ||
      Call.calls("torch.distributed._shard.checkpoint",
                 "save_state_dict load_state_dict"))
    return !Call.argument(ByKeyword, "no_dist") &&
           !givenArgument(Call, ByKeyword, "process_group");
  return Call.calls("torch.distributed",
                    "init_device_mesh new_group new_subgroups") &&
         !Call.argument(ByKeyword, "use_local_synchronization");
}

static StringRef kindOf(const Expr &Call) {
  return llvm::StringSwitch<StringRef>(Call.callee())
      .Cases("wait_for_everyone", "synchronize", "barrier")
      .Case("all_gather_into_tensor", "all_gather_single")
      .Case("reduce_scatter_tensor", "reduce_scatter_single")
      // Ranks may meet in different calls of a collective, but not of this.
      .Case("new_group", Call.Loc.text())
      .Default(Call.callee());
}

/// Whether the constructor of \p Model is seen to give it buffers.
static bool hasBuffers(const Expr &Model, const EntryScript &Script) {
  return llvm::any_of(Script.events(), [&](const Event &E) {
    StringRef Name = E.What->callee();
    return (Name.starts_with("BatchNorm") || Name == "register_buffer") &&
           (Model.contains(*E.What) ||
            E.findGuard([&](const Guard &G) { return G.Subject == &Model; })) &&
           !Script.shownBy(E).isAssumed();
  });
}

/// Whether the last forward pass through \p W before \p E recorded gradients.
/// After any other, DDP broadcasts no buffers.
static bool followsTraining(const Event &E, const Wrapper &W,
                            const TrainingLoop &Loop) {
  for (const Event &Earlier : llvm::reverse(Loop.Script.before(E)))
    if (Loop.Models.forwardThrough(*Earlier.What) == &W)
      return !isWithoutGradient(Earlier);
  return true;
}

static bool asksForWholeState(const Expr &Call) {
  const Expr *Options = Call.argument(ByKeyword, "options");
  const Expr *Whole = Options && Options->is(Expr::Call)
                          ? Options->argument(0, "full_state_dict")
                          : nullptr;
  return Whole && Whole->is(Expr::Number, "1");
}

/// Whether a method of \p W, or a function that takes it, needs the other
/// ranks.
static bool hidesCollective(const Event &E, const Wrapper &W) {
  const Expr &Call = *E.What;
  StringRef Name = Call.callee();
  if (isOneOf(Name,
              "get_model_state_dict get_optimizer_state_dict get_state_dict"))
    return W.shardsWeights() && (W.Type != Wrapper::Fsdp2 || W.IsConfigured ||
                                 asksForWholeState(Call));
  // DeepSpeed's runtime/engine.py
  if (W.Type == Wrapper::DeepSpeed)
    return isOneOf(Name, "save_checkpoint load_checkpoint") ||
           (W.shardsWeights() &&
            isOneOf(Name,
                    "save_16bit_model _zero3_consolidated_16bit_state_dict"));
  // torch/distributed/fsdp/_state_dict_utils.py. A local state needs no other
  // rank.
  bool IsLocal = E.findGuard([](const Guard &G) {
    return G.Type == Guard::With && G.Subject->find([](const Expr &Part) {
      return Part.names("torch", "LOCAL_STATE_DICT");
    });
  });
  return W.Type == Wrapper::Fsdp1 && W.shardsWeights() && !IsLocal &&
         isOneOf(Name, "state_dict summon_full_params optim_state_dict "
                       "full_optim_state_dict "
                       "sharded_optim_state_dict clip_grad_norm_");
}

/// Whether \p E is a method of a Hugging Face model that needs the weights of
/// the layers which \p W shards. They are called on the bare model too.
static bool gathersLayers(const Event &E, const Wrapper &W) {
  const Expr &Call = *E.What;
  if (!W.shardsWeights() || E.findGuard([](const Guard &G) {
        return G.Type == Guard::With &&
               mentions(G.Subject->callee().lower(),
                        "summon gatheredparameters unwrap");
      }))
    return false;
  // FSDP 1 gathers its root only in a call of the wrapper itself.
  bool HasUnits = W.Type == Wrapper::Fsdp1 &&
                  (W.IsConfigured ||
                   givenArgument(*W.At->What, ByKeyword, "auto_wrap_policy"));
  return Call.callee() == "generate"
             ? HasUnits || W.Type == Wrapper::DeepSpeed
             : HasUnits && !givenArgument(Call, 2, "state_dict");
}

/// Under `Join`, a rank that is done answers the others' collectives.
static bool isJoined(const Event &E) {
  return E.findGuard([](const Guard &G) {
    return G.Type == Guard::With &&
           isOneOf(G.Subject->callee(), "join Join join_uneven_inputs");
  });
}

/// torchmetrics' metric.py: `compute` gathers the states of all ranks, and
/// keeps the result until the next update.
static bool computesMetric(const Event &E, const EntryScript &Script) {
  const Expr *Metric = E.What->receiverOf("compute");
  auto IsCached = [&] {
    for (const Event &Earlier : llvm::reverse(Script.before(E)))
      if (const Expr &Call = *Earlier.What;
          Call.is(Expr::Call) &&
          (Call.Items[0] == Metric ||
           Call.receiverOf("compute update forward reset") == Metric))
        return Call.callee() == "compute" && !areExclusive(E, Earlier);
    return false;
  };
  return Metric && Metric->is(Expr::Call) &&
         (*Metric)[0].Text.starts_with("torchmetrics.") &&
         Script.tracer().membersOf(Metric).empty() &&
         !Metric->find([](const Expr &Part) {
           return Part.is(Expr::Keyword,
                          "** sync_on_compute process_group "
                          "dist_sync_fn distributed_available_fn");
         }) &&
         !IsCached();
}

static std::optional<Collective> hiddenIn(const Event &E,
                                          const TrainingLoop &Loop) {
  const Expr &Call = *E.What;
  const EntryScript &Script = Loop.Script;
  auto Because = [&](StringRef Kind,
                     const Wrapper &W) -> std::optional<Collective> {
    if (W.At > &E || areExclusive(E, *W.At) ||
        (W.Type == Wrapper::Ddp && isJoined(E)))
      return std::nullopt;
    // A wrapper over some of the ranks may need only those.
    bool HasGroup = llvm::any_of(
        words("process_group device_mesh mesh mpu"), [&](StringRef Key) {
          return givenArgument(*W.At->What, ByKeyword, Key);
        });
    return Collective{&E, Kind, !HasGroup, {W.Stage, {Script.shownBy(*W.At)}}};
  };
  auto First =
      [&](function_ref<bool(const Wrapper &)> Test) -> const Wrapper * {
    const auto *Found = llvm::find_if(Loop.Models.all(), Test);
    return Found == Loop.Models.all().end() ? nullptr : Found;
  };

  if (const Wrapper *W = Loop.Models.forwardThrough(Call)) {
    const Expr *Broadcasts =
        W->At->What->argument(ByKeyword, "broadcast_buffers");
    if (W->shardsWeights())
      return Because("forward", *W);
    return W->Type == Wrapper::Ddp &&
                   (!Broadcasts || Script.truthOf(*Broadcasts) == true) &&
                   Script.absentFrom(E.Within) != 0 &&
                   followsTraining(E, *W, Loop) && hasBuffers(*W->Inner, Script)
               ? Because(BufferBroadcast, *W)
               : std::nullopt;
  }
  if (const Expr *Loss = backwardFrom(Call)) {
    const Expr *Forward = Loop.Models.findForward(*Loss);
    return Forward ? Because("backward", *Loop.Models.runBy(*Forward))
                   : std::nullopt;
  }
  if (const Wrapper *W = Loop.Models.find(Call); W && W->Type == Wrapper::Ddp)
    return Because(Ddp, *W);
  if (Call.receiverOf("consolidate_state_dict"))
    return Collective{&E, Call.callee(), false};

  const Expr *Object = Call[0].is(Expr::Attribute) ? Call[0].Items[0] : nullptr;
  const Wrapper *W = nullptr;
  // Accelerate's accelerator.py. Under DDP the main process may save alone.
  if (Object && isAccelerator(*Object) &&
      isOneOf(Call.callee(), "save_state load_state"))
    W = First([](const Wrapper &Each) {
      return Each.IsConfigured &&
             (Each.Type == Wrapper::DeepSpeed || Each.shardsWeights());
    });
  if (Call.receiverOf("full_tensor"))
    W = First([](const Wrapper &Each) { return Each.Type == Wrapper::Fsdp2; });
  if (const Expr *Enabled = Call.argument(ByKeyword, "enabled");
      Call.calls("deepspeed", "GatheredParameters") &&
      (!Enabled || Script.truthOf(*Enabled) == true))
    W = First([](const Wrapper &Each) {
      return Each.Type == Wrapper::DeepSpeed && Each.shardsWeights();
    });
  if (W)
    return Because(Call.callee(), *W);
  if (Call.receiverOf("generate save_pretrained")) {
    W = Loop.Models.findAround(*Object);
    return W && gathersLayers(E, *W) ? Because(Call.callee(), *W)
                                     : std::nullopt;
  }

  bool TakesModel = Call[0].Text.starts_with("torch.distributed.") ||
                    Call[0].Text.starts_with("deepspeed.") ||
                    (Object && isAccelerator(*Object));
  const Expr *Model = TakesModel ? Call.argument(0, "model") : Object;
  if (!Model && TakesModel)
    Model = Call.argument(0, "module");
  for (const Expr *Each :
       Model ? Model->alternatives() : SmallVector<const Expr *, 2>())
    if (W = Loop.Models.find(*Each); W && hidesCollective(E, *W))
      return Because(Call.callee(), *W);
  return std::nullopt;
}

std::vector<Collective> entry::collectivesOf(const TrainingLoop &Loop) {
  const EntryScript &Script = Loop.Script;
  std::vector<Collective> All;
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    if (!Call.is(Expr::Call))
      continue;
    if (Call.calls("torch", "destroy_process_group") &&
        Call.Items.size() == 1 &&
        !E.findGuard([](const Guard &G) { return G.Type == Guard::Branch; }))
      break;
    // transformers' trainer.py: save_model gathers the shards.
    bool IsTrainers = Call[0].is(Expr::Attribute) &&
                      Call[0][0].callee().ends_with("Trainer") &&
                      Call.callee() == "save_model" &&
                      Script.role().Mesh.Zero.is(3);
    if (StringRef Kind = Script.lightning().collectiveIn(Call); !Kind.empty())
      All.push_back({&E, Kind});
    else if (isPlainCollective(Call) || IsTrainers || computesMetric(E, Script))
      All.push_back({&E, kindOf(Call)});
    else if (std::optional<Collective> Hidden = hiddenIn(E, Loop))
      All.push_back(std::move(*Hidden));
  }
  return All;
}
