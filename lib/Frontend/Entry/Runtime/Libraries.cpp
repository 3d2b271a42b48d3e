//===- Libraries.cpp - What PyTorch and its kin return --------------------===//

#include "Engines/DeepSpeed.h"
#include "Frontend/Entry/Runtime/Runtime.h"
#include "llvm/ADT/StringSwitch.h"

using namespace meshc;
using namespace meshc::entry;

bool entry::isAccelerator(const Expr &E) {
  return E.calls("accelerate", "Accelerator PartialState AcceleratorState") ||
         (E.is(Expr::Attribute, "state") && isAccelerator(E[0])) ||
         E.is(Expr::Attribute, "accelerator");
}

bool entry::hasPlugin(const Expr &Accelerator) {
  return llvm::any_of(words("fsdp_plugin deepspeed_plugin deepspeed_plugins"),
                      [&](StringRef Key) {
                        const Expr *Plugin =
                            Accelerator.argument(ByKeyword, Key);
                        return Plugin && Plugin->Loc && !Plugin->is(Expr::None);
                      });
}

bool entry::isDefaultGroup(const Expr &Group) {
  return Group.is(Expr::None) || Group.names("torch", "WORLD") ||
         Group.calls("torch", "_get_default_group");
}

bool entry::isDistributedHelper(const Expr &Call) {
  StringRef Module = StringRef(Call[0].Text).rsplit('.').first;
  return Call[0].is(Expr::Global) && !Module.starts_with("torch") &&
         isOneOf(lastPart(Module), "dist distributed comm dist_utils runner");
}

bool entry::isObjectOf(const Expr &Object, StringRef Package, StringRef Names,
                       Tracer &T) {
  return Object.calls(Package, Names) ||
         (python::isInstanceOfOwn(Object) &&
          llvm::any_of(T.classesOf(&Object), [&](const Expr *Class) {
            return Class->names(Package, Names);
          }));
}

const Expr *Runtime::isFirst(StringRef Symbol, Location Loc) {
  return T.make(Expr::Operator, Loc,
                "==", {symbol(Symbol, Loc), T.truth(false)});
}

/// The attribute \p Name of an Accelerator, or of the Trainer's arguments.
const Expr *Runtime::askAccelerate(StringRef Name, Location Loc) {
  if (Name == "process_index" || Name == "local_process_index")
    return symbol(Name == "process_index" ? symbol::Rank : symbol::LocalRank,
                  Loc);
  if (Name == "num_processes" || Name == "world_size")
    return symbol(symbol::WorldSize, Loc);
  if (Name == "is_main_process" || Name == "is_local_main_process")
    return isFirst(Name == "is_main_process" ? symbol::Rank : symbol::LocalRank,
                   Loc);
  return nullptr;
}

const Expr *Runtime::attributeOf(const Expr &Read) {
  const Expr &Object = Read[0];
  if (isAccelerator(Object)) {
    // A plugin in the program beats the launcher's config.
    const Expr &Made = Object.is(Expr::Attribute, "state") ? Object[0] : Object;
    const Role &R = Inferred.trained();
    if (Read.Text != "distributed_type" || !Made.is(Expr::Call) ||
        hasPlugin(Made) || R.Cluster.WorldSize.is(1))
      return askAccelerate(Read.Text, Read.Loc);
    StringRef Kind = R.Program.Wrapper.known()         ? "FSDP"
                     : R.isOn(deepspeed::key::Enabled) ? "DEEPSPEED"
                     : R.Mesh.Zero.is(0)               ? "MULTI_GPU"
                                                       : "";
    return Kind.empty() ? nullptr : T.make(Expr::String, Read.Loc, Kind);
  }
  if (isOneOf(Read.Text,
              "local_rank process_index local_process_index world_size") &&
      isObjectOf(Object, "transformers",
                 "TrainingArguments Seq2SeqTrainingArguments", T))
    return askAccelerate(Read.Text == "local_rank" ? "local_process_index"
                                                   : Read.Text,
                         Read.Loc);
  if (Read.Text == "sampler" && Object.calls("torch", "DataLoader"))
    return Object.argument(3, "sampler");
  return nullptr;
}

/// `isinstance(model, DDP)`, `hasattr(model, "module")` and their like.
const Expr *Runtime::askWrapping(const Expr &Call) {
  const Expr &Model = Call[1], &Asked = Call[2];
  bool IsWrapped = Model.calls("torch", Ddp) || Model.calls("torch", Fsdp1);
  bool IsBare = python::isInstanceOfOwn(Model)
                    ? !isObjectOf(Model, "torch", Ddp, T) &&
                          !isObjectOf(Model, "torch", Fsdp1, T)
                    : !IsWrapped && Model.is(Expr::Call) &&
                          Model[0].is(Expr::Global) &&
                          (Model[0].Text.starts_with("torch.nn.") ||
                           Model.callee() == "from_pretrained") &&
                          Model.callee() != "DataParallel";
  if (!IsWrapped && !IsBare)
    return nullptr;
  if (Call.callee() == "hasattr")
    return Asked.is(Expr::String, "module no_sync") ? T.truth(IsWrapped)
           : Asked.is(Expr::String, "clip_grad_norm_")
               ? T.truth(Model.callee() == Fsdp1)
               : nullptr;
  bool Holds = false;
  for (const Expr *Class :
       Asked.is(Expr::Sequence) ? Asked.Items : Arguments{&Asked}) {
    if (!Class->names(
            "torch",
            "DistributedDataParallel FullyShardedDataParallel DataParallel"))
      return nullptr;
    Holds |= Model.callee() == lastPart(Class->Text);
  }
  return T.truth(Holds);
}

/// Many libraries have helpers for the rank, and give them the same names.
const Expr *Runtime::askHelper(const Expr &Call) {
  Location Loc = Call.Loc;
  if (Call.callee() == "get_data_parallel_rank")
    return symbol(symbol::DataRank, Loc);
  if (Call.Items.size() != 1 || !isDistributedHelper(Call))
    return nullptr;
  if (Call.callee() == "get_dist_info")
    return T.make(Expr::Sequence, Loc, "",
                  {symbol(symbol::Rank, Loc), symbol(symbol::WorldSize, Loc)});
  if (Call.callee() == "is_main_process")
    return isFirst(symbol::Rank, Loc);
  StringRef Name = llvm::StringSwitch<StringRef>(Call.callee())
                       .Cases("get_rank", "get_global_rank", symbol::Rank)
                       .Case("get_local_rank", symbol::LocalRank)
                       .Case("get_world_size", symbol::WorldSize)
                       .Default("");
  return Name.empty() ? nullptr : symbol(Name, Loc);
}

const Expr *Runtime::callTorch(const Expr &Call) {
  Location Loc = Call.Loc;
  const Expr *Group = Call.argument(0, "group");
  bool AsksWorld = (Call[0].Text.starts_with("torch.distributed.") ||
                    Call[0].Text.starts_with("deepspeed.comm.")) &&
                   (!Group || isDefaultGroup(*Group));
  if (AsksWorld && isOneOf(Call.callee(), "get_rank get_world_size"))
    return symbol(
        Call.callee() == "get_rank" ? symbol::Rank : symbol::WorldSize, Loc);
  if (AsksWorld && Call.callee() == "is_initialized")
    return HasJoined && !HasLeft ? T.truth(true) : nullptr;
  if (Call.calls("torch.distributed", "get_node_local_rank") &&
      !symbolOfVariable("LOCAL_RANK").empty())
    return symbol(symbol::LocalRank, Loc);
  if (Call.calls("", "torch.cuda.is_available torch.distributed.is_available "
                     "torch.distributed.is_nccl_available"))
    return T.truth(true);
  if (Call.calls("torch", "is_torchelastic_launched") &&
      Inferred.Launch.Agent.Launcher.is("torchrun"))
    return T.truth(true);
  // The job runs on GPUs. Other devices have their own branches, much alike.
  if (mentions(Call.callee(), "available") &&
      mentions(Call[0].Text, "xpu npu mlu musa hpu xla tpu mps"))
    return T.truth(false);
  if (Call.calls("torch", "device_count"))
    return symbol(symbol::Gpus, Loc);
  HasJoined |=
      Call.calls("torch", "fully_shard") || Call.callee() == "init_dist";
  if (Call.calls(
          "torch",
          "compile convert_sync_batchnorm fully_shard parallelize_module"))
    return Call.argument(0, Call.callee() == "compile" ? "model" : "module");
  if (Call.calls("torch.multiprocessing", "spawn start_processes Process") ||
      Call.calls("multiprocessing", "Process"))
    return spawn(Call);

  if (Call.calls("torch", "init_process_group")) {
    JoinedAs = Call.argument(4, "rank");
    JoinedAs = JoinedAs ? JoinedAs : T.environmentVariable("RANK");
    if (Spawn)
      joinSpawned(Call);
  }
  HasJoined |= Call.calls("torch", "init_process_group init_device_mesh") ||
               Call.calls("torch", Ddp) || Call.calls("torch", Fsdp1) ||
               Call.calls("deepspeed", "init_distributed initialize") ||
               Call.calls("accelerate", "Accelerator PartialState");
  HasLeft |= Call.calls("torch", "destroy_process_group") && !T.within();
  return nullptr;
}

/// Most modules only compute, and are not worth following. One that holds a
/// wrapped model, or is given one, is a part of the training loop.
const Expr *Runtime::runForward(const Expr &Call) {
  const Expr *Module = Call.Items[0];
  Arguments Given(Call.Items.begin() + 1, Call.Items.end()), Near = Given;
  for (StringRef Name : T.membersOf(Module))
    Near.push_back(T.member(Module, Name));
  bool HasWrapper = llvm::any_of(Near, [](const Expr *Part) {
    return llvm::any_of(Part->alternatives(), [](const Expr *Each) {
      return Each->calls("torch", Ddp) || Each->calls("torch", Fsdp1);
    });
  });
  return HasWrapper ? T.invoke(T.attribute(Module, "forward", Call.Loc),
                               std::move(Given), Call.Loc)
                    : nullptr;
}
