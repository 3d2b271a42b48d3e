//===- Runtime.cpp - A program's libraries and its process ----------------===//

#include "Frontend/Entry/Runtime.h"
#include "Analysis/Placement.h"
#include "Engines/DeepSpeed.h"
#include "Frontend/Entry/Entry.h"
#include "Frontend/Entry/SettingsLibraries.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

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

Count entry::gpusOfRank(const Job &J) {
  const Launch &L = J.Launch;
  return L.Step.GpusPerTask.known() ? L.Step.GpusPerTask : visibleGpus(L);
}

static python::ImportPath importPathOf(const SourceFile &Entry,
                                       const ProgramStart &Start,
                                       SourceManager &Sources) {
  python::ImportPath Path(Entry, Start.Folder, Sources);
  Word Listed = Start.Variable("PYTHONPATH");
  for (StringRef Folder :
       llvm::split(Listed.Contents ? StringRef(*Listed) : "", ':'))
    if (!Folder.empty())
      Path.add(Folder);
  // `python -m` searches the working folder in place of the script's.
  Path.add(Start.Call.Path.ends_with(".py") || Start.Call.Path.empty()
               ? llvm::sys::path::parent_path(absolutePath(Entry.path()))
               : Start.Folder);
  return Path;
}

Runtime::Runtime(const SourceFile &Entry, const ProgramStart &Start,
                 Job Inferred, python::ModuleCache &Parsed, Diagnostics &Found)
    : Inferred(std::move(Inferred)),
      T(Calls, *this, Parsed, importPathOf(Entry, Start, Parsed.Sources)),
      In(T, Calls.Nodes, Start, Found),
      Samples(this->Inferred.trained().Cluster, gpusOfRank(this->Inferred)),
      Lightning(*this, Entry), Options(In) {
  if (Start.Program.isAssumed())
    In.assume(Start.Program.cause().Reason);
}

/// A library may call `main` by itself, through a decorator or as a launcher.
llvm::Error Runtime::run(const SourceFile &Entry) {
  return T.run(Entry, [&](const Expr *Module) {
    const Expr *Main = T.member(Module, "main");
    if (HasJoined || !Main || !Main->is(Expr::Definition) || T.hasCalled(Main))
      return;
    bool IsHandedOver = llvm::any_of(Calls.Events, [&](const Event &E) {
      return llvm::any_of(E.What->Items, [&](const Expr *Given) {
        return (Given->is(Expr::Keyword) ? Given->Items[0] : Given) == Main;
      });
    });
    if (IsHandedOver)
      T.invoke(Main, {T.make(Expr::Keyword, Main->Loc, "**", {Module})},
               Main->Loc);
    else if (!T.sourceOf(Main).Decorators.empty())
      T.invoke(Main, {}, Main->Loc);
  });
}

/// Once an assumed value has decided where the program goes, all that follows
/// rests on it.
void Runtime::noteAssumptionIn(const Expr &E) {
  if (E.has(Expr::IsAssumed) && In.assumptionAt(SIZE_MAX).empty())
    if (const Expr *Leaf = E.find([](const Expr &Part) {
          return Part.isLiteral() && Part.has(Expr::IsAssumed);
        }))
      In.assume(In.originOf(*Leaf).cause().Reason);
}

std::optional<Scalar> Runtime::valueOf(const Expr &E) {
  std::optional<Scalar> V = Samples.valueOf(E);
  if (V && V->string())
    noteAssumptionIn(E);
  return V;
}

std::optional<bool> Runtime::truthOf(const Expr &E) {
  std::optional<bool> Holds = Samples.truthOf(E);
  if (Holds)
    noteAssumptionIn(E);
  return Holds;
}

bool Runtime::isLibrary(StringRef Name) const { return isLibraryPackage(Name); }

bool entry::isLibraryPackage(StringRef Name) {
  return isOneOf(
      Name,
      "torch torchvision deepspeed accelerate transformers diffusers peft trl "
      "lightning pytorch_lightning lightning_fabric numpy wandb mlflow tqdm "
      "yaml "
      "omegaconf hydra fire click rich os sys json math time datetime logging "
      "argparse typing dataclasses functools itertools collections contextlib "
      "copy pathlib random re shutil warnings pprint gc pickle");
}

bool Runtime::isOfInterest(const Expr &Call) const {
  StringRef Name = Call[0].Text;
  if (Call[0].is(Expr::Global))
    return Name.starts_with("torch.distributed.") ||
           Name.starts_with("deepspeed.") ||
           Name.starts_with("torch.utils.data.") || Name.contains("seed") ||
           Name.contains("clip_grad");
  return Call[0].is(Expr::Attribute) &&
         (isAccelerator(Call[0][0]) ||
          isOneOf(Name, "add_argument backward state_dict set_epoch "
                        "clip_grad_norm_ barrier save_checkpoint"));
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

const Expr *Runtime::resultOf(const Expr &E) {
  if (const Expr *Result = Lightning.resultOf(E))
    return Result;
  if (E.is(Expr::Attribute))
    return attributeOf(E);
  // Accelerate's kinds are strings as well.
  if (E.is(Expr::Global))
    return E.Text.starts_with("accelerate.") &&
                   StringRef(E.Text).contains(".DistributedType.")
               ? T.make(Expr::String, E.Loc, lastPart(E.Text))
               : nullptr;
  if (!E.is(Expr::Call))
    return nullptr;
  if (constexpr size_t MaxEngines = 16;
      E.calls("", "deepspeed.initialize") && Engines.size() < MaxEngines)
    Engines.emplace_back(E, In, Calls.Events);
  if (const Expr *Result = Options.resultOf(E))
    return Result;
  if (const Expr *Result = readSettings(E, In))
    return Result;
  if (E.calls("", "isinstance hasattr") && E.Items.size() == 3)
    return askWrapping(E);
  if (E[0].is(Expr::Global)) {
    const Expr *Result = askHelper(E);
    return Result ? Result : callTorch(E);
  }
  if (E.receiverOf("is_world_process_zero is_local_process_zero"))
    return isFirst(E.callee() == "is_world_process_zero" ? symbol::Rank
                                                         : symbol::LocalRank,
                   E.Loc);
  if (python::isInstanceOfOwn(E[0]))
    return runForward(E);
  // These return the module itself, and a tensor with the same contents.
  return E.receiverOf(
      "to cuda to_empty train eval half bfloat16 float requires_grad_");
}

const Expr *Runtime::callDecorated(ArrayRef<const Expr *> Decorators,
                                   const Expr *Function, Arguments Given,
                                   Location Loc) {
  for (const Expr *Decorator : Decorators) {
    const Expr &Name = Decorator->is(Expr::Call) ? (*Decorator)[0] : *Decorator;
    if (isOneOf(lastPart(Name.Text), "rank_zero_only on_main_process"))
      return T.choose(isFirst(symbol::Rank, Decorator->Loc), Decorator->Loc,
                      [&](bool IsFirst) {
                        return IsFirst ? T.invoke(Function, Given, Loc)
                                       : T.make(Expr::None, Loc);
                      });
    if (!Given.empty())
      continue;
    if (lastPart(Name.Text) == "call_parse")
      return callWithFlags(Function, Loc, In);
    if (Decorator->calls("hydra", "main"))
      Given = {hydraConfig(*Decorator, In)};
    else if (Name.names("click", "command"))
      Given = Options.clickKeywords(Decorators);
    // Any other may supply the arguments too.
    else if (!Name.is(Expr::Global) ||
             !isLibrary(StringRef(Name.Text).split('.').first))
      Given = {T.make(Expr::Keyword, Loc, "**", {Decorator})};
  }
  return T.invoke(Function, std::move(Given), Loc);
}
