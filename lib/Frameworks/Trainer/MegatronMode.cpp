//===- MegatronMode.cpp - LLaMA-Factory on Megatron Core ------------------===//

#include "Frameworks/Trainer/MegatronMode.h"

#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"

using namespace meshc;
namespace core = meshc::megatron_core::key;
namespace mode = meshc::hugging_face::megatron_mode;

constexpr FlagKey UsesBridge{"use_megatron_bridge"};

static const KeyMap &spellings() {
  static constexpr KeyMap::Rename Renames[] = {
      {core::MicroBatchSize, "per_device_train_batch_size"},
      {core::SeqLength, "cutoff_len"},
      {core::NumVirtualStagesPerPipelineRank,
       "virtual_pipeline_model_parallel_size"}};
  static const KeyMap Map{hugging_face::Trainer.Keys, "", Renames};
  return Map;
}

ArrayRef<Key> mode::keys() {
  // clang-format off
  static constexpr Key All[] = {
      {"", "expert_tensor_parallel_size virtual_pipeline_model_parallel_size "
       "recompute_num_layers sequence_parallel pipeline_model_parallel_layout "
       "recompute_granularity recompute_method use_mca use_megatron_bridge"},
      {"", "account_for_embedding_in_pipeline_split account_for_loss_in_pipeline_split "
       "use_distributed_optimizer overlap_grad_reduce", coerced::Switch}};
  // clang-format on
  return All;
}

void mode::bind(const Invocation &Call, Binding &Bound) {
  for (StringRef Name : words("USE_MCA USE_MEGATRON_BRIDGE"))
    if (std::optional<CommandLineFlag> Given =
            variableAsKey(Call, Name, Name.lower()))
      Bound.Overrides.push_back(*Given);
}

// llamafactory/extras/misc.py: is_env_enabled
static bool isEnabled(const Settings &S, StringRef Key) {
  return isOneOf(StringRef(toText(S.word(Key))).lower(), "true y 1");
}

bool mode::isChosen(const Settings &S) {
  return isEnabled(S, "use_mca") || isEnabled(S, UsesBridge.Name) ||
         S.root().hasAny("tensor_model_parallel_size "
                         "pipeline_model_parallel_size "
                         "expert_model_parallel_size");
}

/// A config by itself shows Megatron-Bridge by keys that only that mode has.
static bool usesBridge(const Settings &S) {
  return !isEnabled(S, "use_mca") &&
         (isEnabled(S, UsesBridge.Name) ||
          S.root().hasAny(
              "mixed_precision use_packed_sequences extra_config "
              "export_hf_on_finish megatron_pretrained_checkpoint"));
}

// llamafactory/hparams/megatron_bridge_args.py and parser.py, and
// train/megatron_bridge/config_builder.py: _compute_train_schedule
static void lowerBridge(Settings &S, Role &R) {
  R.Extras.at(UsesBridge) = Flag::fixed(true);
  const Count &Ep = R.degree(Axis::Ep), Steps = R.Batch.Microbatches;
  if (!Ep.is(1)) {
    R.degree(Axis::Etp) = Count::fixed(1);
    R.Batch.Microbatches =
        quotientOf(Steps, Ep, "gradient_accumulation_steps / ep");
  }
  if (Steps.known() && Ep.known() && *Steps % *Ep != 0)
    S.report(Rule::BatchDivisibility, Severity::Error,
             Steps.From.Loc ? Steps.From : Ep.From,
             formatted("LLaMA-Factory divides the batch by ep {}, so "
                       "gradient_accumulation_steps must be a multiple of "
                       "that, not {}",
                       Ep, Steps),
             {Ep.From, Steps.From});
  if (const Flag &On = R.Mesh.SequenceParallel;
      On.is(true) && R.omits(Axis::Tp))
    S.report(Rule::IncompatibleFeatures, Severity::Error, On.From,
             "sequence_parallel needs tp above 1", {R.degree(Axis::Tp).From});
  if (Value<const Node *> Engine = S.node("deepspeed"); Engine.known())
    S.report(Rule::IncompatibleFeatures, Severity::Error, Engine.From,
             "DeepSpeed cannot be combined with Megatron-Bridge");
}

// mcore_adapter/training_args.py and models/model_config.py
static void lowerAdapter(Settings &S, Role &R) {
  if (R.uses(Axis::Tp) && R.uses(Axis::Ep))
    R.Mesh.SequenceParallel = R.Extras.at(core::SequenceParallel) =
        Flag::fixed(true);
  if (Value<const Node *> Engine = S.node("deepspeed"); Engine.known())
    S.report(Rule::IgnoredSetting, Severity::Warning, Engine.From,
             "deepspeed has no effect under USE_MCA");
}

Job mode::lower(Settings &S, ConfigFiles &Files) {
  Model Shape;
  lookUpModel(modelNameAt(S, "model_name_or_path"), Files, Shape);
  Role R = megatron_core::lowerTransformerConfig({S, spellings()}, Shape);
  // Other programs with Trainer's flags give this key a number or a name.
  R.Mesh.SequenceParallel = R.Extras.at(core::SequenceParallel) =
      S.isOn("sequence_parallel");
  R.Batch.Micro = R.Batch.Micro.orDefault(8);
  R.Batch.Microbatches = S.count("gradient_accumulation_steps").orDefault(1);
  // cutoff_len is only the longest that a sample may be.
  R.Extras.at(core::PadsSequences) = Flag::fixed(true);
  bool IsBridge = usesBridge(S);
  IsBridge ? lowerBridge(S, R) : lowerAdapter(S, R);
  if (S.root().hasAny("additional_configs extra_config"))
    R.Mesh.Order = Value<Axes>::unknown(
        "meshc does not read the further settings that the config names");

  R.Mesh.Zero =
      S.flag("use_distributed_optimizer").orDefault(IsBridge).map([](bool On) {
        return int64_t(On);
      });
  R.Mesh.Overlapped = overlapsOf(S, "overlap_grad_reduce", "tp_comm_overlap");
  R.Training.GradientPrecision = Word::fixed("fp32");
  lowerState(WeightStorage::MasterCopy, R);
  lowerSavings(S.root(), R.Memory);
  if (Word Kind = S.word("finetuning_type").orDefault("lora"); !Kind.is("full"))
    trainOnlySome(formatted("finetuning_type is {}", Kind), R.Memory);
  if (const Node *Stage = S.root().find("stage"); Stage && Stage->Text == "dpo")
    R.Memory.Undescribed = Word::fixed("the reference model");
  assumeLongestSamples(R.Memory);
  R.Gradients.MaxNorm = S.number("max_grad_norm").orDefault(1.0);
  R.Gradients.Clipped = clipsAt(R.Gradients.MaxNorm);
  return Job::of(std::move(R));
}

bool mode::writeLayout(LayoutWriter &W) {
  // Other settings may need the distributed optimizer, so it is never dropped.
  if (W.To.Zero < W.From.Zero || W.To.Zero > 1 ||
      !megatron_core::writeLayout(W, spellings()))
    return false;
  bool IsBridge = W.R.isOn(UsesBridge);
  W.leave(spellings()[core::GlobalBatchSize]);
  W.set("gradient_accumulation_steps",
        W.To.Microbatches * (IsBridge ? W.To.Ep : 1), 1);
  W.toggle("use_distributed_optimizer", W.To.Zero == 1, IsBridge);
  return true;
}

// llamafactory/hparams/parser.py: _validate_megatron_bridge_parallel_args
void mode::checkBridgeWorld(Checker &C) {
  const Count &Dp = C.role().degree(Axis::Dp), &Ep = C.role().degree(Axis::Ep);
  if (C.role().isOn(UsesBridge) && Ep.exceeds(1) && C.needs(Dp) &&
      *Dp % *Ep != 0)
    C.error(formatted("LLaMA-Factory counts ep as a further axis, so ep {} "
                      "must divide dp {}",
                      Ep, Dp),
            {Ep, Dp});
}
