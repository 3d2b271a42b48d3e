//===- Trainer.cpp - Trainer, LLaMA-Factory and TRL -----------------------===//

#include "Engines/ModelState.h"
#include "Engines/StockLoop.h"
#include "Frameworks/HuggingFace/HuggingFace.h"
#include "Frameworks/Trainer/MegatronMode.h"

using namespace meshc;
using namespace meshc::hugging_face;

// training_args.py of transformers 4.29 to 5.27, and LLaMA-Factory 0.9.5. Every
// program adds keys, so only those that meshc reads are here.
// clang-format off
static constexpr Key Keys[] = {
    {"", "per_device_train_batch_size gradient_accumulation_steps", Size},
    {"", "max_grad_norm", Real},
    {"", "bf16 fp16 average_tokens_across_devices save_only_model packing "
     "auto_find_batch_size load_best_model_at_end bf16_full_eval fp16_full_eval", Switch},
    {"", "deepspeed fsdp fsdp_config resume_from_checkpoint model_name_or_path "
     "output_dir max_length max_seq_length model_max_length cutoff_len optim "
     "gradient_checkpointing activation_checkpointing "
     "fsdp_transformer_layer_cls_to_wrap"},
    // LLaMA-Factory
    {"", "predict_with_generate pure_bf16 pissa_init use_unsloth use_galore "
     "use_apollo", Switch},
    {"", "finetuning_type disable_gradient_checkpointing"},
    {"", "tensor_model_parallel_size pipeline_model_parallel_size "
     "expert_model_parallel_size context_parallel_size micro_batch_size "
     "global_batch_size", Size},
};
// clang-format on

ArrayRef<Key> hugging_face::trainerKeys() { return Keys; }

/// The versions are those of transformers.
static constexpr NamedVersion Releases[] = {{"5.27", {5, 27, LastPatch}}};

static const Schema &keys() {
  static const Schema All({.Name = "trainer",
                           .Releases = Releases,
                           .IsExtended = everyConfig,
                           .Deferred = "auto"},
                          {Keys, megatron_mode::keys()});
  return All;
}

static bool isLlamaFactory(const Node &Root) {
  return Root.find("model_name_or_path") &&
         Root.hasAny("stage finetuning_type");
}

static bool isLlamaFactoryV1(const Node &Root) {
  const Node *Model = Root.find("model");
  return Model && Model->is(Node::String) && Root.find("train_dataset") &&
         Root.hasAny("dist_config micro_batch_size") && Root.find("cutoff_len");
}

static bool recognizes(const Node &Root) {
  const Node *Trains = Root.find("do_train"),
             *Micro = Root.find("per_device_train_batch_size");
  if (isLlamaFactory(Root))
    return Trains && Trains->Whole != 0;
  return isLlamaFactoryV1(Root) ||
         (Micro && Micro->isScalar() &&
          Root.hasAny("output_dir model_name_or_path"));
}

static std::optional<Binding> bind(const Invocation &Call) {
  CommandLine Line(Call);
  Binding Bound{Call.findConfig(recognizes), {}, Line.Unseen};
  bool HasFlags =
      Line.hasAny(
          "--per_device_train_batch_size --per-device-train-batch-size") ||
      (Line.hasAny("--output_dir") && Line.valueOf("--bf16 --fp16 --fsdp"));
  if (!Bound.Config &&
      (!HasFlags || StringRef(Call.Program).contains("no_trainer")))
    return std::nullopt;
  Bound.Overrides = Line.flagsAsKeys();
  if (Bound.Config)
    llvm::append_range(Bound.Overrides, assignmentsOf(Call));
  megatron_mode::bind(Call, Bound);
  return Bound;
}

/// Options such as "full_shard auto_wrap", as one string or a list.
static void lowerFsdp(const Node &Options, Role &R) {
  StringRef Text =
      Options.isScalar() ? StringRef(Options.Text) : Options.Loc.text();
  if (Options.is(Node::Placeholder))
    shardBy(Count::unknown(Options.Doubt), R);
  else if (!Text.empty() && !(Options.is(Node::Bool) && !Options.Whole) &&
           !Text.contains("no_shard"))
    shardBy(Count::fixed(
                Text.contains("grad_op") || Text.contains("zero2") ? 2 : 3),
            R);
}

// transformers/training_args.py: _process_fsdp_args. Version 4 wraps by class
// only under auto_wrap, and 5 always unless the config has another policy.
static void lowerWrapClasses(const Settings &S, const Node &Options,
                             ConfigFiles &Files, Role &R) {
  R.Extras.erase(key::WrapClasses);
  StringRef Text =
      Options.isScalar() ? StringRef(Options.Text) : Options.Loc.text();
  if (!Text.contains("auto_wrap") && !Text.equals_insensitive("true") &&
      !(Options.is(Node::Bool) && Options.Whole))
    return;
  Value<const Node *> Named = S.node("fsdp_config");
  const Node *Config = !Named.known() ? nullptr
                       : (*Named)->is(Node::Map)
                           ? *Named
                           : Files.peek((*Named)->Text, Format::Json);
  auto Find = [&](StringRef Key) -> const Node * {
    const Node *Plain = Config ? Config->find(Key) : nullptr;
    return Plain || !Config ? Plain : Config->find("fsdp_" + Key.str());
  };
  const Node *Policy = Find("auto_wrap_policy"), *Size = Find("min_num_params"),
             *Listed = Find("transformer_layer_cls_to_wrap");
  if ((!Named.unset() && !Config) || (Size && Size->Real > 0) ||
      (Policy && Policy->Text != "TRANSFORMER_BASED_WRAP"))
    return;
  Word Classes = S.word("fsdp_transformer_layer_cls_to_wrap");
  if (Listed) {
    std::vector<StringRef> Names;
    for (const Node *Item :
         Listed->isScalar() ? std::vector{Listed} : Listed->Items)
      if (Item->is(Node::String) && Item->Doubt.empty())
        Names.push_back(Item->Text);
    Classes = {joined(Names, ","), Named.From};
    Classes.From.Name = "transformer_layer_cls_to_wrap";
    Classes.From.Loc = Listed->Loc;
    Classes.From.Use = S.root().findEntry("fsdp_config")->KeyLoc;
  }
  if (Classes.known() && !Classes->empty())
    R.Extras.at(key::WrapClasses) = Classes;
}

// transformers/trainer.py: create_accelerator_and_postprocess, and
// llamafactory/hparams/parser.py
static void reportRefused(Settings &S, const Role &R) {
  auto Refuse = [&](const Provenance &Setting, StringRef With,
                    const Provenance &Other) {
    S.report(Rule::IncompatibleFeatures, Severity::Error, Setting,
             formatted("{} cannot be combined with {}", Setting.Name, With),
             {Other})
        .Notes.push_back({Other.Loc, "that is chosen here"});
  };
  if (S.flag("bf16").is(true) && S.flag("fp16").is(true))
    Refuse(S.flag("bf16").From, "fp16", S.flag("fp16").From);
  const Flag &Engine = R.Extras[deepspeed::key::Enabled];
  if (!Engine.is(true))
    return;
  if (Word Fsdp = S.word("fsdp"); StringRef(toText(Fsdp)).contains("shard"))
    Refuse(Fsdp.From, "DeepSpeed", Engine.From);
  auto Refuses = [&](StringRef Keys, bool Applies, StringRef With) {
    for (StringRef Key : words(Keys))
      if (Flag On = S.flag(Key); Applies && On.is(true))
        Refuse(On.From, With, Engine.From);
  };
  bool IsStage3 = R.Mesh.Zero.is(3), IsFactory = isLlamaFactory(S.root());
  Refuses("auto_find_batch_size", IsStage3, "ZeRO stage 3");
  Refuses("save_only_model", S.flag("load_best_model_at_end").is(true),
          "load_best_model_at_end under DeepSpeed");
  Refuses("predict_with_generate pure_bf16 pissa_init use_unsloth",
          IsFactory && IsStage3, "ZeRO stage 3");
  Refuses("use_galore use_apollo", IsFactory, "DeepSpeed");
}

static void lowerOwnMesh(Settings &S, Role &R) {
  if (S.root().hasAny("tensor_model_parallel_size pipeline_model_parallel_size "
                      "expert_model_parallel_size dist_config.cp_size") ||
      llvm::any_of(S.root().Entries, [](const Entry &E) {
        return namesADegree(E.Key) && E.Value->Whole > 1 &&
               !StringRef(E.Key).contains("vllm");
      })) {
    R.degree(Axis::Tp) = S.count("tensor_model_parallel_size");
    R.degree(Axis::Pp) = S.count("pipeline_model_parallel_size");
    R.degree(Axis::Cp) = S.count("context_parallel_size");
    R.degree(Axis::Ep) = S.count("expert_model_parallel_size");
    R.Mesh.Order = Value<Axes>::unknown("the program builds a mesh of its own");
  }
}

// llamafactory/model/adapter.py: init_adapter
static void lowerTrainerMemory(const Settings &S, Role &R) {
  bool IsFactory = isLlamaFactory(S.root());
  for (StringRef Key :
       words("cutoff_len max_length max_seq_length model_max_length"))
    if (Count Length = S.size(Key); R.Batch.Sequence.unset() && Length.known())
      R.Batch.Sequence = Length;
  R.Training.Optimizer = S.word("optim").orDefault("adamw_torch");
  if (IsFactory)
    R.Training.Recompute = recomputeIf(
        S.isOn("disable_gradient_checkpointing").map(std::logical_not()));
  lowerMemory(S, IsFactory && !S.flag("pure_bf16").is(true), R);

  Memory &M = R.Memory;
  if (StringRef(toText(S.word("fsdp"))).contains("offload"))
    M.Weights = M.Gradients = M.Optimizer =
        Value<double>::unknown("FSDP moves state off the GPU");
  Word Kind = S.word("finetuning_type").orDefault("lora");
  if (!IsFactory)
    M.TrainsAll = Flag::assumed(
        true, "that the program trains every weight, in at least 16 bits");
  else if (!Kind.is("full"))
    trainOnlySome(formatted("finetuning_type is {}", Kind), M);
}

// transformers/training_args.py has the setting from 4.46.2, and turns it on by
// default from 4.54.
static Flag averagesTokens(const Settings &S) {
  Flag Chosen = S.flag("average_tokens_across_devices");
  if (*S.release().since({4, 54}))
    return Chosen;
  return *S.release().since({4, 46, 2}) ? Chosen.orDefault(false)
                                        : Flag::fixed(false);
}

/// Whether \p Program takes the Trainer's settings for a loop of its own.
static bool hasOwnLoop(StringRef Program) {
  return Program.contains("HfDeepSpeedConfig(") ||
         (Program.contains(".backward(") && !Program.contains("Trainer"));
}

static Flag usesTrainer(const Invocation *Call) {
  Flag Uses =
      Flag::assumed(true, "that the program uses Hugging Face's Trainer");
  const SourceFile *Program = Call ? Call->programFile() : nullptr;
  Uses.From.IsGuess = Program && hasOwnLoop(Program->text());
  return Uses;
}

static Job lower(Settings &S, ConfigFiles &Files) {
  const Node &Root = S.root();
  if (isLlamaFactory(Root) && megatron_mode::isChosen(S))
    return megatron_mode::lower(S, Files);
  Job J = lowerTraining(S, Files, "model_name_or_path");
  Role &R = J.trained();
  bool IsV1 = isLlamaFactoryV1(Root), IsFactory = IsV1 || isLlamaFactory(Root);
  R.Extras.at(key::UsesTrainer) =
      IsFactory ? Flag::fixed(true) : usesTrainer(Files.Call);
  R.Checkpoint.StopsIfAbsent = R.Extras[key::UsesTrainer];
  // TRL's trainers turn bf16 on unless fp16 is.
  if (!IsFactory && S.flag("bf16").unset() && !S.flag("fp16").is(true))
    R.Extras.erase(key::Bf16);
  for (FlagKey Half : {key::Bf16, key::Fp16})
    if (Flag On = S.flag(Half.Name.str() + "_full_eval"); On.is(true))
      R.Extras.at(Half) = On;

  Batch &B = R.Batch;
  B.Micro =
      IsV1 ? S.count("micro_batch_size").orDefault(1)
           : orStock(S.count("per_device_train_batch_size"), 8, Files.Call);
  B.Global = IsV1 ? S.count("global_batch_size") : Count();
  B.Microbatches =
      B.Global.unset()
          ? orStock(S.count("gradient_accumulation_steps"), 1, Files.Call)
          : Count();
  const Node *Stage = Root.find("stage");
  // Preference training normalises in ways of its own.
  if (!Stage || Stage->Text == "sft")
    R.Loss = {.WeightsTokens = averagesTokens(S),
              .EqualTokens = S.flag("packing")};

  const Node *Engine =
      Root.find(IsV1 ? "dist_config.config_file" : "deepspeed");
  // Before 4.30, Trainer started DeepSpeed by itself. What extends it is
  // younger.
  if (Engine && !Engine->is(Node::Null) && !Engine->is(Node::Bool))
    attachEngine(S, Files, *Engine, R,
                 IsFactory || &S.keys() != &keys()
                     ? Flag::fixed(true)
                     : S.release().since({4, 30}));
  else if (const Node *Options = Root.find(IsV1 ? "dist_config.name" : "fsdp"))
    lowerFsdp(*Options, R);
  if (R.isOn(deepspeed::key::Enabled))
    R.Extras.erase(key::WrapClasses);
  else if (const Node *Options = Root.find("fsdp"))
    lowerWrapClasses(S, *Options, Files, R);
  lowerTrainerMemory(S, R);
  if (!Files.Launcher && R.Mesh.Zero.is(0) && R.Memory.Weights.known()) {
    R.Memory.Weights = Value<double>::assumed(
        *R.Memory.Weights, "that no launcher's config shards the model");
    R.Memory.Weights.From.IsGuess = !Files.Call;
  }
  // LLaMA-Factory's v1 trainer fills DeepSpeed's config in by itself.
  if (IsV1)
    R.Extras = {};
  lowerOwnMesh(S, R);
  reportRefused(S, R);
  if (IsFactory && !IsV1)
    J.Launch.Command =
        Words::fixed({"python", "-m", "llamafactory.launcher", S.fileName()});
  return J;
}

static constexpr FrameworkCommand Commands[] = {
    {"llamafactory-cli lmf", "train", expandLlamaFactory},
    {"trl", "sft dpo grpo kto reward rloo vllm-serve", expandTrl}};
static constexpr Format Formats[] = {Format::Yaml, Format::Json};
static constexpr StringLiteral SignatureKeys[] = {
    "per_device_train_batch_size output_dir",
    "model_name_or_path finetuning_type"};
static constexpr Cause BadMesh[] = {{Rule::WorldSize}};
static constexpr Check OwnChecks[] = {
    {Rule::WorldSize, megatron_mode::checkBridgeWorld, BadMesh}};

const Framework hugging_face::Trainer{
    .Name = "trainer",
    .Keys = keys,
    .Package = "transformers",
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .Bind = bind,
    .Commands = Commands,
    .Lower = lower,
    .Engines = TrainerEngines,
    .WriteLayout =
        [](LayoutWriter &W) {
          return megatron_core::runs(W.R)
                     ? megatron_mode::writeLayout(W)
                     : W.keeps({&Tuning::Cp, &Tuning::Tp}) &&
                           writeTraining(W, "per_device_train_batch_size");
        },
    .RunsUsersLoop = true,
    .OwnChecks = OwnChecks,
    .OutOfScope = LossRules,
};
