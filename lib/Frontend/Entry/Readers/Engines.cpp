//===- Engines.cpp - Lowers the configs of a program's engines ------------===//

#include "Frontend/Entry/Readers/Engines.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frontend/Entry/Readers/ScriptMesh.h"
#include "IR/Fields.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace meshc;
using namespace meshc::entry;

/// Gives the node of \p Leaf the value that the job gives to its expression.
static void compute(const EngineConfig::Leaf &Leaf, const EntryScript &Script) {
  Node &N = *Leaf.Place;
  Value<Scalar> V = Script.valueOf(*Leaf.Value);
  // A parser of flags or of YAML may well make a number of such a string.
  double Number = 0;
  bool MayBeNumber =
      V.known() && V->string() && llvm::to_float(*V->string(), Number) &&
      (V.From.Name.starts_with("-") || N.Loc.text().find_first_of("'\"") != 0);
  if (!V.known() || MayBeNumber) {
    N.Doubt = formatted("meshc cannot compute {} at {}", Leaf.Key, Leaf.KeyLoc);
    return;
  }
  N.Doubt = V.From.isAssumed() ? V.From.cause().Reason : "";
  N.Text = toText(*V);
  N.Quoted = V->string();
  N.Type = V->string() ? Node::String : V->number() ? Node::Float : Node::Null;
  if (!V->number())
    return;
  N.Real = *V->number();
  if (std::abs(N.Real) < 0x1p62 && N.Real == std::floor(N.Real))
    N.setInteger(int64_t(N.Real));
  // A trace does not tell True and False from 1 and 0.
  const Schema::Field *Field = deepspeed::keys().find(Leaf.Key);
  if ((N.Real == 0 || N.Real == 1) &&
      (!Field || Field->Holds.What == Type::Bool ||
       Field->Holds.What == Type::Any)) {
    N.Type = Node::Bool;
    N.Text = toText(N.Real == 1);
  }
}

/// What it takes for \p Engine to get the config that meshc has seen.
static Provenance groundsOf(const EngineConfig &Engine,
                            const EntryScript &Script) {
  const Event &Start = *Script.eventOf(Engine.Call);
  Provenance From = Script.shownBy(Start);
  if (Word Path = Engine.Path ? Script.wordOf(*Engine.Path) : Word();
      Path.From.isAssumed())
    From.Inputs.push_back({Path.From.cause()});
  auto IsConfig = [&](const Expr *Given) {
    return llvm::is_contained(
        Engine.Tables, Given->is(Expr::Keyword) ? Given->Items[0] : Given);
  };
  for (const Event &E : Script.before(Start)) {
    const Expr &Call = *E.What;
    if (!Call.is(Expr::Call) || python::isInstanceOfOwn(Call) ||
        llvm::none_of(llvm::drop_begin(Call.Items), IsConfig))
      continue;
    bool OnlyReads =
        Call[0].is(Expr::Global)
            ? !isForeignCall(Call) ||
                  Script.isLibrary(StringRef(Call[0].Text).split('.').first)
            : mentions(Call.callee(), "info debug log print format dump from");
    if (!OnlyReads) {
      From.Inputs.push_back(
          {{Origin::Assumed, "", "that this call leaves the config as it is",
            Call.Loc}});
      break;
    }
  }
  return From;
}

static bool trains(const EngineConfig &Engine) {
  return givenArgument(Engine.Call, 2, "optimizer") ||
         givenArgument(Engine.Call, 3, "model_parameters") ||
         (Engine.Root && Engine.Root->find("optimizer"));
}

/// Hugging Face replaces "auto" before it calls DeepSpeed. DeepSpeed itself
/// takes the word for the default in the sections that pydantic reads, such as
/// zero_optimization and fp16 (runtime/config_utils.py), and elsewhere computes
/// with it.
static void reportUnfilled(const EngineConfig &Engine, Diagnostics &Found) {
  const Node &Root = *Engine.Root;
  std::vector<std::pair<StringRef, const Node *>> Unfilled;
  auto Search = [&](StringRef Keys) {
    for (StringRef Key : words(Keys))
      if (const Node *N = Root.find(Key);
          N && N->is(Node::String) && N->Text == "auto")
        Unfilled.emplace_back(Key, N);
  };
  if (Root.find("autotuning"))
    return;
  // runtime/config.py: _batch_assertion
  if (!Root.find("elasticity"))
    Search("train_batch_size train_micro_batch_size_per_gpu "
           "gradient_accumulation_steps");
  // runtime/engine.py: step, _configure_optimizer and _configure_lr_scheduler.
  // What the program brings takes the place of the config's section.
  if (trains(Engine))
    Search("gradient_clipping steps_per_print");
  if (!givenArgument(Engine.Call, 2, "optimizer"))
    Search("optimizer.params.lr optimizer.params.betas optimizer.params.eps "
           "optimizer.params.weight_decay");
  if (trains(Engine) && !givenArgument(Engine.Call, 5, "lr_scheduler"))
    Search("scheduler.params.warmup_min_lr scheduler.params.warmup_max_lr "
           "scheduler.params.warmup_num_steps "
           "scheduler.params.total_num_steps");
  if (Unfilled.empty())
    return;
  auto [Key, First] = Unfilled.front();
  Diagnostic D{
      Rule::InvalidValue,
      Severity::Error,
      First->Loc,
      formatted("{} is \"auto\", and nothing fills it in", Key),
      {{Engine.Call.Loc, "the program hands the config to DeepSpeed here"}},
      "give the value; only Hugging Face's Trainer and Accelerate replace "
      "\"auto\""};
  for (auto [Other, N] : llvm::drop_begin(Unfilled))
    D.Notes.push_back({N->Loc, formatted("{} is \"auto\" too", Other)});
  noteAssumption(atValue(*First), D);
  Found.push_back(std::move(D));
}

/// Whether DeepSpeed is told that some of the ranks share a copy of the model.
static bool splitsModel(const Expr &Call, const EntryScript &Script) {
  return givenArgument(Call, 7, "mpu") ||
         givenArgument(Call, 11, "mesh_param") ||
         llvm::any_of(Script.events(), [&](const Event &E) {
           return E.What->receiverOf("train_batch") ||
                  isObjectOf(*E.What, "deepspeed",
                             "PipelineModule DualPipeVModule LayerSpec",
                             Script.tracer());
         });
}

/// Whether the program may do so without telling DeepSpeed.
static bool hasOwnGroups(const EntryScript &Script) {
  return llvm::any_of(Script.events(), [](const Event &E) {
    StringRef Name = E.What->callee();
    return isOneOf(Name, "init_device_mesh DeviceMesh new_group new_subgroups "
                         "split_group tp_model_init") ||
           (isForeignCall(*E.What) && mentions(Name, "parallel"));
  });
}

/// Whether something else than an engine of the program's may train the model.
static bool hasOtherTrainer(const EntryScript &Script) {
  return llvm::any_of(Script.events(), [&](const Event &E) {
    const Expr *By = E.What->receiverOf("prepare");
    return wrapsForData(*E.What) || (By && isAccelerator(*By)) ||
           (E.What->callee().ends_with("Trainer") &&
            llvm::any_of(Script.tracer().classesOf(E.What),
                         [](const Expr *Class) {
                           return Class->Text.ends_with("Trainer") &&
                                  Class->is(Expr::Global);
                         })) ||
           (isForeignCall(*E.What) && E.What->callee().ends_with("Trainer"));
  });
}

/// Has \p R train as \p Config says, whatever its flags seemed to say.
static void adopt(const Role &Config, Role &R) {
  R.Mesh.Zero = Config.Mesh.Zero;
  Count Sequence = R.Batch.Sequence;
  R.Batch = Config.Batch;
  R.Batch.Sequence = std::move(Sequence);
  R.Gradients = Config.Gradients;
  R.Training.Precision = Config.Training.Precision;
  R.Training.ReplicasStartEqual = Config.Training.ReplicasStartEqual;
  R.Extras = Config.Extras;
  // The flags may have shown that only a part of the model is trained.
  for (auto State : {&Memory::Weights, &Memory::Gradients, &Memory::Optimizer})
    if ((R.Memory.*State).known())
      R.Memory.*State = Config.Memory.*State;
  R.Memory.ShardRanks = Config.Memory.ShardRanks;
}

static Role lowerConfig(EngineConfig &Engine, const EntryScript &Script,
                        Findings &Out) {
  for (const EngineConfig::Leaf &Leaf : Engine.Leaves)
    compute(Leaf, Script);
  Findings Own;
  Role Config = Script.start().LowerEngine(
      *Engine.Root,
      Engine.IsOpen ? formatted("meshc has not seen all of the config at {}",
                                Engine.Call.Loc)
                    : "",
      Own);
  reportUnfilled(Engine, Own.Found);
  std::erase_if(Own.Found, [&](const Diagnostic &D) {
    return llvm::any_of(Engine.Leaves, [&](const EngineConfig::Leaf &Leaf) {
      return Leaf.MayBeAbsent && Leaf.KeyLoc == D.Loc;
    });
  });

  Provenance Grounds = groundsOf(Engine, Script);
  for (Diagnostic &D : Own.Found)
    noteAssumption(Grounds, D);
  forEachValue(Config, [&](StringRef, StringRef, auto &V) {
    if (V.From.Kind == Origin::Written)
      llvm::append_range(V.From.Inputs, Grounds.Inputs);
  });
  Out.append(Own);
  Engine.Stage = Config.Mesh.Zero;
  return Config;
}

void entry::lowerEngines(const EntryScript &Script, Job &J, Findings &Out) {
  Role &R = J.trained();
  std::deque<EngineConfig> &All = Script.engines();
  for (EngineConfig &Engine : All) {
    if (!Script.eventOf(Engine.Call))
      continue;
    bool IsTheJobs = (All.size() == 1 ||
                      (trains(Engine) && llvm::count_if(All, trains) == 1)) &&
                     !hasOtherTrainer(Script);
    bool Splits = splitsModel(Engine.Call, Script);
    if (Engine.Root) {
      Role Config = lowerConfig(Engine, Script, Out);
      // A file that the command line names has been lowered already.
      bool IsNew = !llvm::is_contained(J.Configs, Engine.Root->Loc);
      if (IsNew)
        J.Configs.push_back(Engine.Root->Loc);
      if (IsTheJobs && (IsNew || !Engine.Path ||
                        J.Framework.Name != deepspeed::Descriptor.Name)) {
        adopt(Config, R);
        if (hasOwnGroups(Script))
          R.Batch.CountedOver = Value<Axes>::unknown(
              "the program makes process groups of its own");
        else
          R.Mesh = Config.Mesh;
      }
    }
    if (IsTheJobs && Splits) {
      constexpr const char *Reason = "the program splits its model over ranks";
      R.Mesh.Order = R.Batch.CountedOver = Value<Axes>::unknown(Reason);
      std::ranges::fill(R.Mesh.Degrees.Slots, Count::unknown(Reason));
    }
  }
}

Count entry::stageOfEngine(const Expr &Call, const EntryScript &Script,
                           const Role &R) {
  for (const EngineConfig &Engine : Script.engines())
    if (&Engine.Call == &Call && !Engine.Stage.unset())
      return Engine.Stage;
  return R.Mesh.Zero;
}
