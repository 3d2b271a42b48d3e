//===- Lower.cpp - Lowers verl's settings to roles ------------------------===//

#include "Config/Hydra/Override.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/Ray.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Verl/Section.h"
#include "Frameworks/Verl/Servers.h"

using namespace meshc;
using namespace meshc::verl;
namespace core = meshc::megatron_core::key;

#define MEGATRON "actor_rollout_ref.actor.megatron."
#define TRANSFORMER MEGATRON "override_transformer_config."
static constexpr KeyMap::Rename Renames[] = {
    {core::NumVirtualStagesPerPipelineRank,
     MEGATRON "virtual_pipeline_model_parallel_size"},
    {core::DecoderFirstPipelineNumLayers,
     TRANSFORMER "num_layers_in_first_pipeline_stage"},
    {core::DecoderLastPipelineNumLayers,
     TRANSFORMER "num_layers_in_last_pipeline_stage"},
    {core::AccountForEmbeddingInPipelineSplit,
     TRANSFORMER "account_for_embedding_in_pipeline_split"},
    {core::AccountForLossInPipelineSplit,
     TRANSFORMER "account_for_loss_in_pipeline_split"},
    {core::PipelineModelParallelLayout,
     TRANSFORMER "pipeline_model_parallel_layout"},
    {core::RecomputeGranularity, TRANSFORMER "recompute_granularity"},
    {core::RecomputeMethod, TRANSFORMER "recompute_method"},
    {core::RecomputeNumLayers, TRANSFORMER "recompute_num_layers"},
};
constexpr KeyMap Spellings{keys, MEGATRON, Renames};
constexpr StringLiteral TransformerConfig =
    MEGATRON "override_transformer_config";
#undef TRANSFORMER
#undef MEGATRON

Word verl::engineOf(const Settings &S) {
  const Node &Root = S.root();
  if (const Entry *Named = Root.findEntry("model_engine"))
    return Named->Value->is(Node::String)
               ? Word{Named->Value->Text, Named->From == Entry::Default
                                              ? Provenance{Origin::Default}
                                              : atValue(*Named->Value)}
               : Word::unknown("meshc cannot read model_engine");
  Word Strategy = S.word("actor_rollout_ref.actor.strategy");
  if (Root.find("actor_rollout_ref.actor.megatron") && !Strategy.is("fsdp") &&
      !Strategy.is("fsdp2"))
    return Word::fixed("megatron");
  return Root.hasAny(
             "actor_rollout_ref.actor.fsdp_config "
             "actor_rollout_ref.actor.ulysses_sequence_parallel_size") ||
                 Strategy.is("fsdp") || Strategy.is("fsdp2")
             ? Word::fixed("dp")
             : Word::unknown(Strategy.From.Reason);
}

/// Returns the model's config.json, if that is here.
static const Node *lowerModel(const Section &Of, ConfigFiles &Files, Model &M) {
  Word Name = modelNameAt(Of.S, joinPath(Of.Path, "path"));
  if (Name.From.Kind != Origin::Default &&
      !(Of / "override_config").sets("layers heads experts"))
    return lookUpModel(Name, Files, M);
  giveUpOnShape(formatted("{} does not give the shape", Name.From.Name), M);
  return nullptr;
}

// workers/rollout/utils.py: get_max_position_embeddings
static void lowerPositions(const Section &Of, const Node &Config, Role &R) {
  for (StringRef Table : words("override_config override_config.model_config"))
    for (StringRef Key : words("max_position_embeddings rope_scaling"))
      if (Of.S.root().find(joinPath((Of / Table).Path, Key)))
        return;
  const Node *Rows = Config.find("max_position_embeddings"),
             *Factor = Config.find("rope_scaling.factor");
  Rows = Rows ? Rows : Config.find("text_config.max_position_embeddings");
  if (!Rows || !Rows->is(Node::Integer))
    return;
  Count Positions{Rows->Whole,
                  {Origin::Written, "max_position_embeddings", "", Rows->Loc}};
  R.Extras.at(key::Positions) = Positions;
  if (!Factor)
    R.Extras.at(key::ScaledPositions) = Positions;
  else if (double Scaled = Rows->Real * Factor->Real;
           Scaled >= 1 && Scaled <= double(MaxCount))
    R.Extras.at(key::ScaledPositions) = {int64_t(Scaled), Positions.From};
}

/// Reads the keys of \p Of that start with \p Prefix, as `ppo_` or `log_prob_`.
static void lowerPass(const Section &Of, const std::string &Prefix,
                      const Pass &P, const Flag &IsDynamic, const Count &Budget,
                      Role &R) {
  R.Extras.at(P.IsDynamic) = IsDynamic;
  R.Extras.at(P.Micro) = Of.count(Prefix + "micro_batch_size_per_gpu");
  R.Extras.at(P.TotalMicro) = Of.count(Prefix + "micro_batch_size");
  R.Extras.at(P.Budget) =
      following(Of.count(Prefix + "max_token_len_per_gpu"), Budget);
}

static void lowerScoring(const Section &Of, const Role &Actor, Role &R) {
  lowerPass(Of, "log_prob_", Scoring,
            following(Of.flag("log_prob_use_dynamic_bsz"),
                      Actor.Extras[Update.IsDynamic]),
            Actor.Extras[Update.Budget], R);
}

static void lowerUpdate(const Section &Of, const Count &MiniBatch,
                        const Flag &IsDynamic, int64_t Budget, Role &R) {
  R.Extras.at(key::MiniBatch) = MiniBatch;
  lowerPass(Of, "ppo_", Update, IsDynamic,
            Of.count("ppo_max_token_len_per_gpu").orDefault(Budget), R);
  R.Extras.at(core::PacksMicrobatches) = IsDynamic;
  R.Batch.Global =
      productOf({MiniBatch, R.Extras[key::Repeats]}, "mini-batch x n");
  R.Batch.Accumulation = Count::fixed(1);
  R.Batch.Micro = IsDynamic.is(false)
                      ? R.Extras[Update.Micro]
                      : Count::unknown("microbatches are cut by tokens");
}

static Role fsdpRole(const Section &Fsdp, const Count &Ulysses) {
  Role R = roleWithStockLoop();
  Count OfEngine = Fsdp.count("ulysses_sequence_parallel_size");
  R.degree(Axis::Cp) = Ulysses.is(1) && OfEngine.exceeds(1) &&
                               has(Fsdp.S, trait::OldWorkers).is(false)
                           ? OfEngine
                           : Ulysses;
  R.Mesh.Order = Value<Axes>::fixed({Axis::Dp, Axis::Cp});
  R.Mesh.Zero = Count::fixed(3);
  R.Extras.at(key::FsdpSize) = Fsdp.count("fsdp_size");
  if (R.Extras[key::FsdpSize].exceeds(0))
    R.Memory.ShardRanks = R.Extras[key::FsdpSize];
  return R;
}

static Role megatronRole(const Section &Megatron, const Model &Shape) {
  const Settings &S = Megatron.S;
  Role R = megatron_core::lowerTransformerConfig({S, Spellings}, Shape);
  R.Extras.at(core::PadsSequences) = Flag::fixed(true);
  R.Mesh.SequenceParallel = R.Extras.at(core::SequenceParallel) =
      Megatron.flag("sequence_parallel").orDefault(true);
  R.Mesh.Zero = Megatron.flag("use_distributed_optimizer")
                    .orDefault(true)
                    .map([](bool On) { return int64_t(On); });
  if (Section{S, TransformerConfig.str()}.sets("layer layers"))
    R.Extras.at(core::OwnStages) =
        Word::fixed(lastPart(TransformerConfig).str());
  return R;
}

static Role actorRole(const Section &All, const Word &Engine,
                      const Model &Shape) {
  Section Actor = All / "actor";
  if (Engine.is("megatron"))
    return megatronRole(Actor / "megatron", Shape);
  Role R = roleWithStockLoop();
  if (Engine.is("dp")) {
    R = fsdpRole(Actor / "fsdp_config",
                 Actor.count("ulysses_sequence_parallel_size").orDefault(1));
    R.Training.Recompute = recomputeIf(
        (All / "model").flag("enable_gradient_checkpointing").orDefault(true));
  } else {
    R.Mesh.Order = Value<Axes>::unknown(
        Engine.known()
            ? formatted("meshc does not lay out verl's {} engine", Engine)
            : Engine.From.Reason.str());
    for (Axis A : MainAxes)
      R.degree(A) = Count::unknown(R.Mesh.Order.From.Reason);
  }
  R.Model = Shape;
  return R;
}

static void lowerMemory(const Section &All, const Word &Engine, Role &R) {
  R.Training.Precision = Word::fixed("bf16");
  R.Training.GradientPrecision = Word::fixed("fp32");
  R.Training.Optimizer = Word::fixed("adam");
  lowerState(Engine.is("dp") ? WeightStorage::Cast : WeightStorage::MasterCopy,
             R);
  for (StringRef Name : words("model actor actor.fsdp_config actor.megatron"))
    lowerSavings((All / Name).written(), R.Memory);
  if ((All / "model.lora").count("rank").exceeds(0) ||
      !(All / "actor.optim.override_optimizer_config")
           .written()
           .Entries.empty() ||
      (All / "actor.fsdp_config").word("model_dtype").From.Loc)
    trainOnlySome("verl may keep less than Adam's state in 32 bits", R.Memory);
  R.Memory.KeepsActivations =
      Flag::fixed(true).guessing("that samples reach the longest length");
  const Count &Prompt = R.Extras[key::PromptLength],
              &Response = R.Extras[key::ResponseLength];
  if (Prompt.known() && Response.known())
    R.Batch.Sequence = Count::derived(*Prompt + *Response, "prompt + response",
                                      {Prompt, Response});
}

// trainer/ppo/v1/trainer_base.py: _load_checkpoint
static Checkpoint lowerCheckpoint(const Section &Trainer, const Word &Engine) {
  Checkpoint C;
  Word Folder = Trainer.word("default_local_dir"),
       Project = Trainer.word("project_name").orDefault("verl_examples"),
       Name = Trainer.word("experiment_name").orDefault("gsm8k"),
       Mode = Trainer.word("resume_mode").orDefault("auto");
  if (Folder.unset() && Project.known() && Name.known())
    Folder = Folder.orDefault(formatted("checkpoints/{}/{}", Project, Name));
  C.Save = Folder;
  if (Mode.is("auto")) {
    C.Resume = Folder;
    C.Tracker = Word::fixed("latest_checkpointed_iteration.txt");
  } else if (Mode.is("resume_path")) {
    C.Resume = Trainer.word("resume_from_path");
    C.TakesStepFolder = C.StopsIfAbsent = Flag::fixed(true);
  }
  C.LoadsOptimizer = C.LoadsPosition = Flag::fixed(true);
  if (Engine.is("dp"))
    C.Writes = Value<CheckpointFormat>::fixed(CheckpointFormat::VerlFsdp);
  return C;
}

/// Whether a key that upstream lacks may say how often a prompt is sampled.
static bool repeatsInOwnWay(const Section &Top) {
  for (StringRef Path :
       words("data algorithm env env.rollout actor_rollout_ref.rollout"))
    for (Node Own = (Top / Path).written(); const Entry &E : Own.Entries)
      if (!keys().find(joinPath(Path, E.Key)) && !mentions(E.Key, "val") &&
          (isOneOf(E.Key, "n group_size") ||
           (mentions(E.Key, "n num") &&
            mentions(E.Key,
                     "agent agents repeat repeats sample samples votes"))))
        return true;
  return false;
}

/// The settings that belong to no one role.
static Extras lowerStep(const Section &Top, const Invocation *Call) {
  Extras Step;
  const Settings &S = Top.S;
  Section Data = Top / "data";
  for (const Trait &T :
       {trait::Upstream, trait::StockTrainer, trait::TestsShare,
        trait::OldWorkers, trait::Pads, trait::TestsSamples,
        trait::TestsMicrobatches, trait::TestsMiniBatch, trait::TestsMicroKeys,
        trait::TestsPadding, trait::TestsBudget, trait::OnlyServers})
    Step.at(T.Key) = has(S, T);
  if (Word Workers = Top.word("trainer.use_legacy_worker_impl");
      Workers.is("disable"))
    Step.at(trait::OldWorkers.Key) = {false, Workers.From};
  if (Flag V1 = Top.flag("trainer.use_v1"); V1.is(false))
    Step.at(trait::Pads.Key) = V1;
  // The trainers of other drivers derive from the old one.
  if (S.isExtended())
    Step.at(trait::Pads.Key).Contents = false;

  // The asynchronous drivers have no step of a fixed number of prompts.
  if (!S.root().find("async_training"))
    Step.at(key::Prompts) =
        Data.count("train_batch_size").is(0)
            ? Count::unknown("data.train_batch_size is 0")
            : Data.count("train_batch_size").orDefault(1024);
  if (!Top.flag("algorithm.filter_groups.enable").is(true) &&
      Top.word("trainer.v1.trainer_mode").orDefault("sync").is("sync") &&
      !S.isExtended())
    Step.at(key::Drawn) = Data.count("gen_batch_size");
  Section Rollout = Top / "actor_rollout_ref.rollout";
  if (has(S, trait::RepeatsFirst).is(false) &&
      !Rollout.word("mode").is("async") &&
      !S.root().find("data.gen_batch_size") &&
      (!Call || Call->Variable("VERL_AUTO_PADDING").unset()))
    Step.at(trait::DealsPrompts.Key) = has(S, trait::DealsPrompts);
  Step.at(key::Repeats) =
      repeatsInOwnWay(Top)
          ? Count::unknown("a fork's own key may repeat the prompts")
          : Rollout.count("n").orDefault(1);
  Step.at(key::PromptLength) = Data.count("max_prompt_length").orDefault(512);
  Step.at(key::ResponseLength) =
      following(Rollout.size("response_length"),
                Data.count("max_response_length").orDefault(512));
  // A run of no epochs is another way to ask only for validation.
  Value<const Node *> Epochs = S.node("trainer.total_epochs");
  Step.at(key::Trains) = Epochs.known() && (*Epochs)->Text == "0"
                             ? Flag{false, Epochs.From}
                             : unless(Top.flag("trainer.val_only"));
  Step.at(key::RemovesPadding) =
      orDefaultBy(Top.flag("actor_rollout_ref.model.use_remove_padding"),
                  S.release().since({0, 7}), true, false);
  return Step;
}

static void lowerRay(const Section &Top, Role &R) {
  constexpr Trait TakesThreeCpus{
      {""},
      Trait::Workers,
      "max_colocate_count=3|max_colocate_count: int = 3",
      {0, 7}};
  constexpr Trait CountsGpus{
      {""}, Trait::Workers, "Total available GPUs", {0, 3}};
  R.Extras.at(ray::key::CpusPerGpu) =
      has(Top.S, TakesThreeCpus).map([](bool Three) -> int64_t {
        return Three ? 3 : 1;
      });
  R.Extras.at(ray::key::CountsGpus) = has(Top.S, CountsGpus);
  R.Extras.at(ray::key::NeedsWholeNodes) = Flag::fixed(true);
  R.Extras.at(ray::key::OwnCpus) = following(
      Top.size("ray_kwargs.ray_init.num_cpus"), Top.size("ray_init.num_cpus"));
}

/// A role in the processes of \p Actor. Megatron has one mesh in a process, so
/// only under FSDP does such a role have its own.
static Role besideActor(StringRef Name, const Role &Actor, const Section &Fsdp,
                        const Count &Ulysses) {
  Role R = roleWithStockLoop();
  if (Actor.Mesh.Order.known() && !megatron_core::runs(Actor))
    R = fsdpRole(Fsdp, Ulysses);
  else
    R.Mesh = Actor.Mesh;
  R.Name = Name;
  R.Cluster = Actor.Cluster;
  return R;
}

// trainer/ppo/utils.py: need_reference_policy and need_critic
Job verl::lower(Settings &S, ConfigFiles &Files) {
  Section Top{S, ""}, All = Top / "actor_rollout_ref",
                      Trainer = Top / "trainer";
  Word Engine = engineOf(S);
  Model Shape;
  const Node *Config = lowerModel(All / "model", Files, Shape);
  Role Actor = actorRole(All, Engine, Shape);
  if (Config)
    lowerPositions(All / "model", *Config, Actor);
  Actor.Name = "actor";
  Actor.Cluster = {.Nodes = Trainer.count("nnodes").orDefault(1),
                   .GpusPerNode =
                       Trainer.count("n_gpus_per_node").orDefault(8)};
  Extras Step = lowerStep(Top, Files.Call);
  Actor.Extras.add(Step);
  lowerUpdate(All / "actor",
              All.count("actor.ppo_mini_batch_size").orDefault(256),
              All.flag("actor.use_dynamic_bsz").orDefault(false), 16384, Actor);
  lowerScoring(All / "rollout", Actor, Actor);
  lowerMemory(All, Engine, Actor);
  lowerRay(Top, Actor);
  Actor.Checkpoint = lowerCheckpoint(Trainer, Engine);
  if (Trainer.count("save_freq").exceeds(0))
    Actor.Extras.at(ray::key::SavesTo) = Actor.Checkpoint.Save;
  Job J = Job::of(Actor);

  if (All.flag("actor.use_kl_loss").is(true) ||
      Top.flag("algorithm.use_kl_in_reward").is(true)) {
    Role &R = J.Roles.emplace_back(besideActor(
        "reference", Actor, All / "ref.fsdp_config",
        following(
            All.count("ref.ulysses_sequence_parallel_size"),
            All.count("actor.ulysses_sequence_parallel_size").orDefault(1))));
    R.Kind = RoleKind::Scores;
    if (!megatron_core::runs(Actor))
      R.Model = Actor.Model;
    lowerScoring(All / "ref", Actor, R);
  }
  Section Critic = Top / "critic";
  if (following(
          Critic.flag("enable"),
          wordIs(Top.word("algorithm.adv_estimator").orDefault("gae"), "gae"))
          .is(true)) {
    Role &R = J.Roles.emplace_back(besideActor(
        "critic", Actor,
        Critic / (S.root().find("critic.fsdp") ? "fsdp" : "model.fsdp_config"),
        // The V1 trainer reads only the engine's own key.
        Actor.isOn(trait::Pads.Key) &&
                !Actor.Extras[trait::Pads.Key].From.IsGuess
            ? Count::fixed(1)
            : Critic.count("ulysses_sequence_parallel_size").orDefault(1)));
    if (!megatron_core::runs(Actor))
      lowerModel(Critic / "model", Files, R.Model);
    R.Extras.at(key::Repeats) = Actor.Extras[key::Repeats];
    lowerUpdate(Critic,
                following(Critic.count("ppo_mini_batch_size"),
                          Actor.Extras[key::MiniBatch]),
                following(Critic.flag("use_dynamic_bsz"),
                          Actor.Extras[Update.IsDynamic]),
                32768, R);
  }
  addServers(S, Files, J);
  for (Role &R : llvm::drop_begin(J.Roles))
    R.Extras.add(Step);
  reportSettings(S, Files.Call, J);
  return J;
}
