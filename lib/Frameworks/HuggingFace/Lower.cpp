//===- Lower.cpp - What the trainers lower alike --------------------------===//

#include "Engines/Fsdp.h"
#include "Engines/LayoutWriter.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;
using namespace meshc::hugging_face;

/// Whether \p Text gives \p Key a value, or if \p OnlyAsField, a default.
static bool assigns(StringRef Text, StringRef Key, bool OnlyAsField) {
  for (size_t At = Text.find(Key); At != StringRef::npos;
       At = Text.find(Key, At + 1)) {
    StringRef Before = lineBefore(Text, At),
              Rest = Text.substr(At + Key.size()).split('\n').first.ltrim();
    if (Rest.starts_with(":") && Before.trim().empty())
      Rest = Rest.substr(Rest.find('='));
    else if (OnlyAsField)
      continue;
    if (Rest.starts_with("=") && !Rest.starts_with("==") &&
        !Before.contains('#') &&
        (Before.empty() || StringRef(" \t.(,").contains(Before.back())))
      return true;
  }
  return false;
}

/// The body of the subclass of TrainingArguments in \p Module, if it has one.
static StringRef argumentsClassIn(StringRef Module) {
  StringRef Body = Module.split("TrainingArguments):").second;
  for (size_t At = Body.find('\n'); At != StringRef::npos;
       At = Body.find('\n', At + 1))
    if (StringRef Line = Body.substr(At + 1);
        !Line.empty() && (isInName(Line[0]) || Line[0] == '@'))
      return Body.take_front(At);
  return Body;
}

bool hugging_face::setsInProgram(const Invocation *Call, StringRef Key) {
  const SourceFile *Program = Call ? Call->programFile() : nullptr;
  if (!Program || Key.empty())
    return false;
  return assigns(Program->text(), Key, /*OnlyAsField=*/false) ||
         llvm::any_of(Call->imports(), [&](const SourceFile *Module) {
           return assigns(argumentsClassIn(Module->text()), Key,
                          /*OnlyAsField=*/true);
         });
}

// accelerate/parallelism_config.py: _get_mesh
Role hugging_face::replicatedRole() {
  Role R = roleWithStockLoop();
  R.Mesh.Order = Value<Axes>::fixed(
      {Axis::DpReplicate, Axis::DpShard, Axis::Cp, Axis::Tp});
  for (Axis A : {Axis::DpShard, Axis::Cp, Axis::Tp})
    R.degree(A) = Count::fixed(1);
  R.Mesh.Zero = Count::fixed(0);
  R.Mesh.Overlapped = Value<Axes>::fixed({Axis::Dp});
  R.Batch.Accumulation = Count::fixed(1);
  R.Memory.FusesLoss = R.Memory.FusesLayers = Flag::fixed(false);
  // Accelerate leaves DDP's gradient_as_bucket_view off.
  R.Memory.CopiesGradients = Flag::fixed(true);
  return R;
}

void hugging_face::shardBy(Count Stage, Role &R) {
  if (!Stage.is(0) && R.degree(Axis::DpReplicate).unset())
    std::swap(R.degree(Axis::DpReplicate), R.degree(Axis::DpShard));
  R.Mesh.Zero = std::move(Stage);
  R.Memory.CopiesGradients = {};
}

void hugging_face::saveThroughEngine(Word Tracker, Role &R) {
  R.Checkpoint.Tracker = std::move(Tracker);
  R.Checkpoint.TakesStepFolder = Flag::fixed(false);
  R.Checkpoint.Writes =
      Value<CheckpointFormat>::fixed(CheckpointFormat::DeepSpeed);
}

void hugging_face::attachEngine(Settings &S, ConfigFiles &Files,
                                const Node &Named, Role &R,
                                const Flag &ViaPlugin) {
  Role Engine = Files.lowerPart(deepspeed::Descriptor, Named);
  const Node *Root =
      Named.is(Node::Map) ? &Named : Files.peek(Named.Text, Format::Json);
  // accelerate/utils/dataclasses.py: DeepSpeedPlugin.__post_init__. The
  // autotuner adds the section.
  if (*ViaPlugin && Root && !Root->hasAny("zero_optimization autotuning"))
    S.report(Rule::ConfigConflict, Severity::Error, atValue(Named),
             "Hugging Face refuses a DeepSpeed config without "
             "zero_optimization",
             {ViaPlugin.From})
        .Notes.push_back({Root->Loc, "this is the config"});
  shardBy(Engine.Mesh.Zero, R);
  deepspeed::embed(Engine, R);
  saveThroughEngine(Engine.Checkpoint.Tracker, R);
  if (Engine.degree(Axis::Tp).exceeds(1))
    R.degree(Axis::Tp) = Engine.degree(Axis::Tp);

  R.Extras.at(deepspeed::key::Enabled) = {true,
                                          {Origin::Written, "", "", Named.Loc}};
  for (auto [Omits, Key] :
       {std::pair{key::OmitsClipping, "gradient_clipping"},
        {key::OmitsAccumulation, "gradient_accumulation_steps"}})
    R.Extras.at(Omits) =
        Root ? Flag{!Root->find(Key), {Origin::Written, "", "", Root->Loc}}
             : Flag::unknown(Engine.Mesh.Zero.From.Reason);
}

static void lowerNamedModel(const Settings &S, ConfigFiles &Files,
                            StringRef Key, Role &R) {
  for (StringRef Other : words("config_name config_overrides model_config "
                               "overrides_of_model_config base_model_config"))
    if (const Node *N = S.root().find(Other), *Own = S.root().find(Key);
        N && !(N->Text.empty() && N->Entries.empty()) && !N->is(Node::Null) &&
        !(Own && Own->Text == N->Text))
      return giveUpOnShape(formatted("{} may change the model's shape", Other),
                           R.Model);
  Word Name = modelNameAt(S, Key);
  if (std::optional<int64_t> Bits =
          quantisedBits(Name, lookUpModel(Name, Files, R.Model)))
    R.Extras.at(key::WeightBits) = Count::fixed(*Bits);
}

Job hugging_face::lowerTraining(Settings &S, ConfigFiles &Files,
                                StringRef ModelKey) {
  Job J = Files.Launcher ? *Files.Launcher : Job::of(replicatedRole());
  Role &R = J.trained();
  R.Model = {};
  R.Memory.TrainsAll = {};
  lowerNamedModel(S, Files, ModelKey, R);
  // transformers 5.27 has a second name for the setting.
  R.Training.Recompute = recomputeIf(S.isOn(
      S.node("activation_checkpointing").known() ? "activation_checkpointing"
                                                 : "gradient_checkpointing"));
  R.Gradients.MaxNorm = orStock(S.number("max_grad_norm"), 1.0, Files.Call);
  R.Gradients.NormOver = roleWithStockLoop().Gradients.NormOver;
  R.Gradients.Clipped = clipsAt(R.Gradients.MaxNorm);
  for (FlagKey Half : {key::Bf16, key::Fp16})
    if (Flag On = R.Extras.at(Half) =
            orStock(S.flag(Half.Name), false, Files.Call);
        On.is(true))
      R.Training.Precision = {Half.Name.str(), On.From};

  // transformers/trainer.py: train. `true` means the newest in output_dir.
  Checkpoint &C = R.Checkpoint;
  C.Resume = S.word("resume_from_checkpoint");
  C.Save = S.word("output_dir");
  C.StepPrefix = Word::fixed("checkpoint-");
  if (StringRef(toText(C.Resume)).equals_insensitive("true"))
    C.Resume = C.Save;
  else if (StringRef(toText(C.Resume)).equals_insensitive("false"))
    C.Resume = {};
  C.StopsIfAbsent = C.LoadsOptimizer = C.CountsSteps = Flag::fixed(true);
  C.TakesStepFolder.infer(Flag::fixed(true));
  C.Writes.infer(Value<CheckpointFormat>::fixed(CheckpointFormat::Trainer));
  return J;
}

void hugging_face::lowerMemory(const Settings &S, bool Upcasts, Role &R) {
  Memory &M = R.Memory;
  const Memory Before = M;
  bool HasEngine = R.isOn(deepspeed::key::Enabled);
  // accelerate/accelerator.py: prepare_model. FSDP gathers weights in 16 bits.
  lowerState(HasEngine                       ? WeightStorage::MasterCopy
             : Upcasts || !R.Mesh.Zero.is(0) ? WeightStorage::Cast
                                             : WeightStorage::Plain,
             R);
  if (!HasEngine && R.Mesh.Zero.is(2))
    M.Weights.Contents = 2;
  // DeepSpeed or the launcher may have moved some of the state off the GPU.
  for (auto State : {&Memory::Weights, &Memory::Gradients, &Memory::Optimizer})
    if ((Before.*State).From.Kind == Origin::Unknown)
      M.*State = Before.*State;

  fsdp::lowerShardingStrategy(S.root(), M);
  for (StringRef Key : {"rl", "stage"})
    if (const Node *Kind = S.root().find(Key);
        Kind && isOneOf(Kind->Text, "dpo ipo kto ppo grpo gdpo"))
      M.Undescribed = Word::fixed("the reference model");
  lowerSavings(S.root(), M);
  if (const Count &Bits = R.Extras[key::WeightBits]; Bits.known()) {
    trainOnlySome("the model is quantised", M);
    M.Weights = M.Weights.map([&](double) { return double(*Bits) / 8; });
  }
  auto IsOn = [&](StringRef Path) {
    const Node *N = S.root().find(Path);
    return N && N->Whole != 0;
  };
  if (IsOn("fsdp_config.activation_checkpointing") ||
      IsOn("fsdp_config.fsdp_activation_checkpointing") ||
      R.isOn(key::WrapperRecomputes))
    R.Training.Recompute = Value<Recompute>::fixed(Recompute::Full);
  if (!R.Loss.EqualTokens.is(true) && !S.isOn("sample_packing").is(true))
    assumeLongestSamples(M);
}

bool hugging_face::writeTraining(LayoutWriter &W, StringRef MicroKey) {
  bool HasConfig = W.R.Extras[key::OmitsClipping].known();
  if (!W.keeps({&Tuning::Pp, &Tuning::Ep}) || W.To.SequenceParallel ||
      W.To.Recompute == Recompute::Selective ||
      (!W.keeps({&Tuning::Zero}) && (!HasConfig || W.To.Zero == 0)))
    return false;
  W.set(MicroKey, W.To.Micro);
  W.set("gradient_accumulation_steps", W.To.Microbatches, 1);
  if (W.changesRecompute() &&
      W.R.Training.Recompute.From.Name.starts_with("disable"))
    W.toggle("disable_gradient_checkpointing",
             W.To.Recompute == Recompute::None);
  else if (W.changesRecompute())
    W.toggle(W.R.Training.Recompute.From.Name == "activation_checkpointing"
                 ? "activation_checkpointing"
                 : "gradient_checkpointing",
             W.To.Recompute == Recompute::Full);
  deepspeed::writeBatch(W);
  if (!W.keeps({&Tuning::Zero}))
    W.set("zero_optimization.stage", W.To.Zero);
  return true;
}
