//===- Lower.cpp - What the trainers lower alike --------------------------===//

#include "Analysis/Infer.h"
#include "Engines/Fsdp.h"
#include "Engines/LayoutWriter.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;
using namespace meshc::hugging_face;

// accelerate/parallelism_config.py: _get_mesh
Job hugging_face::replicatedJob() {
  Job J = jobWithStockLoop();
  J.Mesh.Order = Value<Axes>::fixed(
      {Axis::DpReplicate, Axis::DpShard, Axis::Cp, Axis::Tp});
  for (Axis A : {Axis::DpShard, Axis::Cp, Axis::Tp})
    J.degree(A) = Count::fixed(1);
  J.Mesh.Zero = Count::fixed(0);
  J.Mesh.Overlapped = Value<Axes>::fixed({Axis::Dp});
  J.Batch.Accumulation = Count::fixed(1);
  J.Memory.FusesLoss = Flag::fixed(false);
  return J;
}

void hugging_face::shardBy(Count Stage, Job &J) {
  if (!Stage.is(0) && J.degree(Axis::DpReplicate).unset())
    std::swap(J.degree(Axis::DpReplicate), J.degree(Axis::DpShard));
  J.Mesh.Zero = std::move(Stage);
}

void hugging_face::saveThroughEngine(Word Tracker, Job &J) {
  J.Checkpoint.Tracker = std::move(Tracker);
  J.Checkpoint.TakesStepFolder = Flag::fixed(false);
  J.Checkpoint.Writes =
      Value<CheckpointFormat>::fixed(CheckpointFormat::DeepSpeed);
}

void hugging_face::attachEngine(Settings &S, ConfigFiles &Files,
                                const Node &Named, Job &J) {
  Job Engine = Files.lowerPart(deepspeed::Descriptor, Named);
  const Node *Root =
      Named.is(Node::Map) ? &Named : Files.peek(Named.Text, Format::Json);
  // accelerate/utils/dataclasses.py: DeepSpeedPlugin.__post_init__. The
  // autotuner adds the section.
  if (Root && !Root->hasAny("zero_optimization autotuning"))
    S.report(Rule::ConfigConflict, Severity::Error, atValue(Named),
             "Hugging Face refuses a DeepSpeed config without "
             "zero_optimization")
        .Notes.push_back({Root->Loc, "this is the config"});
  shardBy(Engine.Mesh.Zero, J);
  deepspeed::embed(Engine, J);
  saveThroughEngine(Engine.Checkpoint.Tracker, J);
  if (Engine.degree(Axis::Tp).exceeds(1))
    J.degree(Axis::Tp) = Engine.degree(Axis::Tp);

  J.Extras.at(deepspeed::key::Enabled) = {true,
                                          {Origin::Written, "", "", Named.Loc}};
  for (auto [Omits, Key] :
       {std::pair{key::OmitsClipping, "gradient_clipping"},
        {key::OmitsAccumulation, "gradient_accumulation_steps"}})
    J.Extras.at(Omits) =
        Root ? Flag{!Root->find(Key), {Origin::Written, "", "", Root->Loc}}
             : Flag::unknown(Engine.Mesh.Zero.From.Reason);
}

void hugging_face::lowerTraining(Settings &S, ConfigFiles &Files,
                                 StringRef ModelKey, Job &J) {
  J.Model = {};
  J.Memory.TrainsAll = {};
  const Node *Config = lookUpModel(S.word(ModelKey), Files, J.Model);
  if (const Node *Quantised =
          Config ? Config->find("quantization_config") : nullptr) {
    const Node *Bits = Quantised->find("bits");
    J.Extras.at(key::WeightBits) =
        Count::fixed(Bits ? std::clamp<int64_t>(Bits->Whole, 1, 8) : 4);
  }
  J.Training.Recompute = recomputeIf(S.isOn("gradient_checkpointing"));
  J.Gradients.MaxNorm = S.number("max_grad_norm").orDefault(1.0);
  J.Gradients.NormOver = jobWithStockLoop().Gradients.NormOver;
  J.Gradients.Clipped = clipsAt(J.Gradients.MaxNorm);
  for (FlagKey Half : {key::Bf16, key::Fp16})
    if (Flag On = J.Extras.at(Half) = S.flag(Half.Name).orDefault(false);
        On.is(true))
      J.Training.Precision = {Half.Name.str(), On.From};

  // transformers/trainer.py: train. `true` means the newest in output_dir.
  Checkpoint &C = J.Checkpoint;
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
}

void hugging_face::lowerMemory(const Settings &S, bool Upcasts, Job &J) {
  Memory &M = J.Memory;
  const Memory Before = M;
  bool HasEngine = J.Extras[deepspeed::key::Enabled].is(true);
  // accelerate/accelerator.py: prepare_model. FSDP gathers weights in 16 bits.
  lowerState(HasEngine                       ? WeightStorage::MasterCopy
             : Upcasts || !J.Mesh.Zero.is(0) ? WeightStorage::Cast
                                             : WeightStorage::Plain,
             J);
  if (!HasEngine && J.Mesh.Zero.is(2))
    M.Weights.Contents = 2;
  // The engine or the launcher may have moved some of it away.
  for (auto State : {&Memory::Weights, &Memory::Gradients, &Memory::Optimizer})
    if ((Before.*State).From.Kind == Origin::Unknown)
      M.*State = Before.*State;

  fsdp::lowerShardingStrategy(S.root(), M);
  for (StringRef Key : {"rl", "stage"})
    if (const Node *Kind = S.root().find(Key);
        Kind && isOneOf(Kind->Text, "dpo ipo kto ppo grpo gdpo"))
      M.Undescribed = Word::fixed("the reference model");
  lowerSavings(S.root(), M);
  if (const Count &Bits = J.Extras[key::WeightBits]; Bits.known()) {
    trainOnlySome("the model is quantised", M);
    M.Weights = M.Weights.map([&](double) { return double(*Bits) / 8; });
  }
  auto IsOn = [&](StringRef Path) {
    const Node *N = S.root().find(Path);
    return N && N->Whole != 0;
  };
  if (IsOn("fsdp_config.activation_checkpointing") ||
      IsOn("fsdp_config.fsdp_activation_checkpointing") ||
      J.Extras[key::WrapperRecomputes].is(true))
    J.Training.Recompute = Value<Recompute>::fixed(Recompute::Full);
  if (!J.Loss.EqualTokens.is(true) && !S.isOn("sample_packing").is(true))
    M.KeepsActivations.infer(
        Flag::assumed(true, "that some samples have the greatest length"));
}

bool hugging_face::writeTraining(LayoutWriter &R, StringRef MicroKey) {
  bool HasConfig = R.J.Extras[key::OmitsClipping].known();
  if (!R.keeps({&Tuning::Pp, &Tuning::Cp, &Tuning::Tp, &Tuning::Ep}) ||
      R.To.SequenceParallel || R.To.Recompute == Recompute::Selective ||
      (!R.keeps({&Tuning::Zero}) && (!HasConfig || R.To.Zero == 0)))
    return false;
  R.set(MicroKey, R.To.Micro);
  R.set("gradient_accumulation_steps", R.To.Microbatches, 1);
  if (R.changesRecompute() &&
      R.J.Training.Recompute.From.Name.starts_with("disable"))
    R.toggle("disable_gradient_checkpointing",
             R.To.Recompute == Recompute::None);
  else if (R.changesRecompute())
    R.toggle("gradient_checkpointing", R.To.Recompute == Recompute::Full);
  deepspeed::writeBatch(R);
  if (!R.keeps({&Tuning::Zero}))
    R.set("zero_optimization.stage", R.To.Zero);
  return true;
}
