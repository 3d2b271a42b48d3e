//===- OpenRlhf.cpp - OpenRLHF's trainer for Ray --------------------------===//
//
// Mirrors openrlhf/cli/train_ppo_ray.py of OpenRLHF/OpenRLHF, from 0.5 to 0.11.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Remedy.h"
#include "Engines/FlagRules.h"
#include "Engines/Inference.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/Ray.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Framework.h"

using namespace meshc;
using namespace meshc::coerced;

constexpr Version Dotted{0, 10, 2};
static constexpr Key renamed(StringRef Old, StringRef New) {
  return {"", Old, {}, Always, {0, 10, 1}, New};
}

// Forks are common and add flags, so only those that meshc reads are here.
// clang-format off
static constexpr Key Flags[] = {
    {"--actor", "num_nodes num_gpus_per_node", Size, Dotted},
    {"--ref", "num_nodes num_gpus_per_node", Natural, Dotted},
    {"--critic", "num_nodes num_gpus_per_node", Natural, Dotted},
    {"--reward", "num_nodes num_gpus_per_node", Natural, Dotted},
    {"--vllm", "num_engines", Natural, Dotted},
    {"--vllm", "tensor_parallel_size", Size, Dotted},
    {"--rollout", "batch_size micro_batch_size n_samples_per_prompt", Size, Dotted},
    {"--train", "batch_size micro_batch_size", Size, Dotted},
    {"--train", "async_enable colocate_actor_ref colocate_all "
     "colocate_critic_reward dynamic_batch_enable", Type::flag(), Dotted},
    {"--train", "agent_func_path", {}, Dotted},
    {"--ds", "ring_attn_size tensor_parallel_size", Size, Dotted},
    {"--ds", "zero_stage", Type::integer(0, 3).taking(Type::Coerced), Dotted},
    {"--actor", "model_name_or_path", {}, Dotted},
    {"--reward", "remote_url", {}, Dotted},
    {"--algo.advantage", "estimator", {}, Dotted},
    {"--algo.kl", "init_coef", Real, Dotted},
    renamed("--actor_num_nodes", "--actor.num_nodes"),
    renamed("--actor_num_gpus_per_node", "--actor.num_gpus_per_node"),
    renamed("--ref_num_nodes", "--ref.num_nodes"),
    renamed("--ref_num_gpus_per_node", "--ref.num_gpus_per_node"),
    renamed("--critic_num_nodes", "--critic.num_nodes"),
    renamed("--critic_num_gpus_per_node", "--critic.num_gpus_per_node"),
    renamed("--reward_num_nodes", "--reward.num_nodes"),
    renamed("--reward_num_gpus_per_node", "--reward.num_gpus_per_node"),
    renamed("--vllm_num_engines", "--vllm.num_engines"),
    renamed("--vllm_tensor_parallel_size", "--vllm.tensor_parallel_size"),
    renamed("--rollout_batch_size", "--rollout.batch_size"),
    renamed("--micro_rollout_batch_size", "--rollout.micro_batch_size"),
    renamed("--n_samples_per_prompt", "--rollout.n_samples_per_prompt"),
    renamed("--train_batch_size", "--train.batch_size"),
    renamed("--micro_train_batch_size", "--train.micro_batch_size"),
    renamed("--async_train", "--train.async_enable"),
    renamed("--colocate_actor_ref", "--train.colocate_actor_ref"),
    renamed("--colocate_all_models", "--train.colocate_all"),
    renamed("--colocate_critic_reward", "--train.colocate_critic_reward"),
    renamed("--use_dynamic_batch", "--train.dynamic_batch_enable"),
    renamed("--agent_func_path", "--train.agent_func_path"),
    renamed("--ring_attn_size", "--ds.ring_attn_size"),
    renamed("--ds_tensor_parallel_size", "--ds.tensor_parallel_size"),
    renamed("--zero_stage", "--ds.zero_stage"),
    renamed("--pretrain", "--actor.model_name_or_path"),
    renamed("--remote_rm_url", "--reward.remote_url"),
    renamed("--advantage_estimator", "--algo.advantage.estimator"),
    renamed("--init_kl_coef", "--algo.kl.init_coef"),
    {"", "--reward_pretrain", {}, Always, {0, 10, 1}, "--reward.model_name_or_path"},
    {"--reward", "model_name_or_path", {}, Dotted},
    // These are only held against one another.
    {"--algo", "dynamic_filtering_enable", Type::flag(), Dotted},
    {"--data", "max_images_per_prompt", Natural, Dotted},
    {"--ds", "packing_samples", Type::flag(), Dotted},
    {"--eval", "dataset", {}, Dotted},
    {"--rollout", "vllm_generate_batch_size", Natural, Dotted},
    {"--train", "partial_rollout_enable", Type::flag(), Dotted},
    {"--vllm", "enable_sleep", Type::flag(), Dotted},
    renamed("--dynamic_filtering", "--algo.dynamic_filtering_enable"),
    renamed("--max_images_per_prompt", "--data.max_images_per_prompt"),
    renamed("--packing_samples", "--ds.packing_samples"),
    renamed("--eval_dataset", "--eval.dataset"),
    renamed("--vllm_generate_batch_size", "--rollout.vllm_generate_batch_size"),
    renamed("--partial_rollout", "--train.partial_rollout_enable"),
    renamed("--vllm_enable_sleep", "--vllm.enable_sleep"),
};

static constexpr FlagRule Assertions[] = {
    {"--ds.packing_samples", FlagRule::Needs, "--vllm.num_engines"},
    {"--data.max_images_per_prompt", FlagRule::Excludes, "--ds.packing_samples"},
    // Unless all roles share their GPUs, OpenRLHF turns the sleeping off.
    {"--vllm.enable_sleep --train.colocate_all", FlagRule::Excludes, "--train.async_enable"},
    {"--train.partial_rollout_enable", FlagRule::Needs, "--train.async_enable"},
    {"--eval.dataset", FlagRule::Needs, "--reward.remote_url --train.agent_func_path"},
    {"--algo.dynamic_filtering_enable", FlagRule::Needs, "--reward.remote_url --train.agent_func_path"},
};
// clang-format on

static const Schema &keys() {
  static constexpr NamedVersion Releases[] = {{"0.11", {0, 11}}};
  static const Schema All({.Name = "openrlhf",
                           .Releases = Releases,
                           .IsExtended = everyConfig,
                           .NamesWholePaths = true},
                          {Flags});
  return All;
}

constexpr CountKey Prompts{"openrlhf.prompts"}, Repeats{"openrlhf.repeats"},
    ScoringMicro{"openrlhf.scoring_micro"};
constexpr FlagKey ByTokens{"openrlhf.by_tokens"};

static std::optional<Binding> bind(const Invocation &Call) {
  if (Call.Path != "openrlhf.cli.train_ppo_ray" &&
      Call.Program != "train_ppo_ray.py")
    return std::nullopt;
  CommandLine Line(Call, keys);
  return Binding{std::nullopt, std::move(Line.Flags), Line.Unseen};
}

// utils/deepspeed/deepspeed.py: setup_distributed
static Role deepSpeedRole(const Settings &S, StringRef Name, StringRef Section,
                          RoleKind Kind, unsigned Pool) {
  // People write 0 for a role that the job does not have.
  auto SizeOf = [&](StringRef Key) {
    Count Size = S.count(joinPath(Section, Key));
    return Size.is(0) ? Count::unknown(Size.From.Name + " is 0") : Size;
  };
  Role R = roleWithStockLoop();
  R.Name = Name;
  R.Kind = Kind;
  R.Pool = Pool;
  R.Cluster = {.Nodes = SizeOf("num_nodes").orDefault(1),
               .GpusPerNode = SizeOf("num_gpus_per_node").orDefault(8),
               .RanksPerNode = Count::unknown(
                   "OpenRLHF lets Ray place ranks in any order")};
  R.Mesh.Order = Value<Axes>::fixed({Axis::Dp, Axis::Cp, Axis::Tp});
  R.degree(Axis::Cp) = S.count("--ds.ring_attn_size").orDefault(1);
  R.degree(Axis::Tp) = S.count("--ds.tensor_parallel_size").orDefault(1);
  R.Mesh.Zero = S.count("--ds.zero_stage").orDefault(2);
  if (Kind != RoleKind::Trains)
    return R;
  R.Extras.at(ByTokens) = S.isOn("--train.dynamic_batch_enable");
  R.Batch.Global = S.count("--train.batch_size").orDefault(128);
  R.Batch.Micro = S.count("--train.micro_batch_size").orDefault(1);
  R.Batch.Accumulation = Count::fixed(1);
  return R;
}

/// Reports two roles that \p Switch puts on the same GPUs, but that ask for
/// different ones.
static void requireSameSize(Settings &S, const Flag &Switch, const Role &First,
                            const Role &Second) {
  for (Count Cluster::*Size : {&Cluster::Nodes, &Cluster::GpusPerNode}) {
    const Count &One = First.Cluster.*Size, &Other = Second.Cluster.*Size;
    if (!Switch.is(true) || !One.known() || !Other.known() || *One == *Other)
      continue;
    reportRefusal(
        S, Rule::ConfigConflict, One.From.Loc ? One.From : Other.From,
        formatted("{} is {} and {} is {}, but {} needs them equal, so the "
                  "job refuses to start",
                  One.From.Name, One, Other.From.Name, Other, Switch.From.Name),
        {One.From, Other.From, Switch.From});
    return;
  }
}

static Count gpusOf(const Role &R) {
  return productOf({R.Cluster.Nodes, R.Cluster.GpusPerNode}, "");
}

static void addRollout(Settings &S, const Flag &AllShare, Job &J) {
  Count Engines = S.count("--vllm.num_engines"),
        Tp = S.count("--vllm.tensor_parallel_size").orDefault(1);
  if (Engines.unset() || Engines.is(0))
    return;
  const Role &Actor = J.trained();
  Count Gpus = productOf({Engines, Tp}, "engines x tp"),
        OfActor = gpusOf(Actor);
  bool Shares = AllShare.is(true) && !S.isOn("--train.async_enable").is(true);
  if (Shares && Gpus.known() && OfActor.known() && *Gpus != *OfActor)
    reportRefusal(S, Rule::ConfigConflict, Engines.From,
                  formatted("{} x tp {} take {}, but {} needs them to take the "
                            "actor's {}, so the job refuses to start",
                            counted(*Engines, "engine"), Tp,
                            counted(*Gpus, "GPU"), AllShare.From.Name, OfActor),
                  {Tp.From, OfActor.From, AllShare.From});
  Role R = inference::makeRole("rollout", {.WorldSize = Gpus}, Tp, Actor.Model);
  R.Pool = Shares ? 0 : 4;
  J.Roles.push_back(std::move(R));
}

static void reportRefusals(Settings &S, const Word &Estimator,
                           const Role &Actor) {
  constexpr StringRef Refuses = "so the job refuses to start";
  Provenance Upstream = runsUpstream(S);
  reportFlagRules(S, Assertions, Refuses, Upstream);

  // Forks of the older releases do add that name.
  if (Estimator.is("grpo") && S.root().find("--algo"))
    S.report(Rule::InvalidValue, Severity::Warning, Estimator.From,
             "OpenRLHF has no estimator 'grpo', so it refuses to start")
        .Help = "its name for GRPO is group_norm";

  const Count &Each = Actor.Extras[Repeats], &Step = Actor.Extras[Prompts];
  auto NeedsGroups = [&](const Provenance &Setting, StringRef Name) {
    if (Each.is(1))
      reportRefusal(
          S, Rule::ConfigConflict, Setting,
          formatted("{} compares the samples of a prompt, and needs {} "
                    "above 1, {}",
                    Name, Each.From.Name, Refuses),
          {Each.From});
  };
  if (isOneOf(toText(Estimator), "rloo reinforce_baseline group_norm dr_grpo"))
    NeedsGroups(Estimator.From, *Estimator);
  else if (Flag Filters = S.isOn("--algo.dynamic_filtering_enable");
           Filters.is(true))
    NeedsGroups(Filters.From, Filters.From.Name);

  if (Count Images = S.count("--data.max_images_per_prompt");
      Images.exceeds(0) && Estimator.is("gae"))
    reportRefusal(
        S, Rule::IncompatibleFeatures, Images.From,
        formatted("OpenRLHF has no critic for images, which the estimator "
                  "gae needs, {}",
                  Refuses),
        {Estimator.From, Upstream});
  Count Drawn = S.count("--rollout.vllm_generate_batch_size");
  Flag Overlaps = S.isOn("--train.async_enable"),
       Tests = S.release().since({0, 10, 1});
  if (*Tests && Step.known() && Drawn.exceeds(*Step) && Overlaps.is(false))
    reportRefusal(S, Rule::ConfigConflict, Drawn.From,
                  formatted("generating for {} in a rollout of {} needs {}, {}",
                            counted(*Drawn, "prompt"), Step, Overlaps.From.Name,
                            Refuses),
                  {Step.From, Overlaps.From, Tests.From, Upstream});
}

static Job lower(Settings &S, ConfigFiles &Files) {
  Role Actor = deepSpeedRole(S, "actor", "--actor", RoleKind::Trains, 0);
  lookUpModel(modelNameAt(S, S.root().find("--pretrain")
                                 ? "--pretrain"
                                 : "--actor.model_name_or_path"),
              Files, Actor.Model);
  Actor.Extras.at(Prompts) = S.count("--rollout.batch_size").orDefault(1024);
  Actor.Extras.at(Repeats) =
      S.count("--rollout.n_samples_per_prompt").orDefault(1);
  Actor.Extras.at(ScoringMicro) =
      S.count("--rollout.micro_batch_size").orDefault(1);
  Actor.Training.Precision = Word::fixed("bf16");
  Actor.Training.Optimizer = Word::fixed("adam");
  lowerState(WeightStorage::MasterCopy, Actor);
  lowerSavings(S.root(), Actor.Memory);
  Job J = Job::of(Actor);

  Flag AllShare = S.isOn("--train.colocate_all"),
       RefShares =
           AllShare.is(true) ? AllShare : S.isOn("--train.colocate_actor_ref"),
       RewardShares = S.isOn("--train.colocate_critic_reward");
  // Where it is not known whether roles share GPUs, they are taken to.
  if (S.number("--algo.kl.init_coef").orDefault(0.01).exceeds(0)) {
    J.Roles.push_back(deepSpeedRole(S, "reference", "--ref", RoleKind::Scores,
                                    RefShares.is(false) ? 1 : 0));
    requireSameSize(S, RefShares, Actor, J.Roles.back());
  }
  Word Estimator = S.word("--algo.advantage.estimator").orDefault("gae");
  bool HasCritic = Estimator.is("gae"),
       HavePool = AllShare.is(false) || (HasCritic && RewardShares.is(true));
  Role Reward = deepSpeedRole(S, "reward model", "--reward", RoleKind::Scores,
                              !HavePool                              ? 0
                              : HasCritic && !RewardShares.is(false) ? 2
                                                                     : 3);
  if (HasCritic) {
    J.Roles.push_back(deepSpeedRole(S, "critic", "--critic", RoleKind::Trains,
                                    HavePool ? 2 : 0));
    requireSameSize(S, RewardShares, J.Roles.back(), Reward);
  }
  if (S.node("--reward.model_name_or_path").known() &&
      S.node("--reward.remote_url").unset() &&
      S.node("--train.agent_func_path").unset())
    J.Roles.push_back(Reward);
  for (const Role &R : J.Roles)
    if (Count Own = gpusOf(R), Shared = gpusOf(Actor);
        AllShare.is(true) && R.Pool == 0 && R.Name != "reference" &&
        Shared.known() && Own.exceeds(*Shared))
      S.report(Rule::ConfigConflict, Severity::Error, AllShare.From,
               formatted("{} puts the {}'s {} ranks on the actor's {}, so the "
                         "job fails when it starts them",
                         AllShare.From.Name, R.Name, Own,
                         counted(*Shared, "GPU")),
               {Own.From, Shared.From});
  addRollout(S, AllShare, J);
  reportRefusals(S, Estimator, Actor);
  return J;
}

static void checkBatches(Checker &C) {
  const Role &R = C.role();
  const Count &Global = R.Batch.Global, &Micro = R.Extras[ScoringMicro];
  Count Replicas = ray::sureReplicas(R),
        Unit = productOf({Replicas, R.Batch.Micro}, ""),
        Samples = productOf({R.Extras[Prompts], R.Extras[Repeats]}, "");
  if (R.isOff(ByTokens) && C.needs(Global, Unit) && *Global % *Unit != 0) {
    Diagnostic &D =
        C.error(formatted("the batch of {} is not a multiple of dp x micro = "
                          "{}, so DeepSpeed fails after the models have loaded",
                          Global, Unit),
                {Global, Unit, R.Extras[ByTokens]});
    D.Help = useOneOf({tryNearest(C, Global, *Unit)});
  }
  if (R.Name != "actor" || !C.needs(Samples, Micro, Replicas, Global))
    return;
  if (Flag Tests = C.job().Framework.since({0, 8});
      *Tests && *Samples / *Micro < *Replicas)
    C.error(formatted("a rollout's {} make {} of {}, fewer than the {} data "
                      "ranks, so the job refuses to start",
                      counted(*Samples, "sample"),
                      counted(*Samples / *Micro, "microbatch"), Micro,
                      Replicas),
            {Samples, Micro, Replicas, Tests});
  // trainer/ppo_utils/replay_buffer.py: setup_dynamic_batch
  else if (R.isOn(ByTokens) && *Samples < *Global)
    C.warning(formatted("a rollout's {} are fewer than the batch of {}, so the "
                        "job never updates the model",
                        counted(*Samples, "sample"), Global),
              {Global, Samples, R.Extras[ByTokens]});
}

static constexpr SourceLayout Source{
    .Folders = "OpenRLHF openrlhf src train third_party/OpenRLHF",
    .Parsers = "openrlhf/cli/train_ppo_ray.py",
    .Rules = "openrlhf/cli/train_ppo_ray.py"};

static constexpr const Engine *Engines[] = {&inference::Rules, &ray::Rules};
static constexpr Check OwnChecks[] = {
    {Rule::BatchDivisibility, checkBatches, ray::BadWorld}};

const Framework openrlhf::Descriptor{
    .Name = "openrlhf",
    .Keys = keys,
    .Source = &Source,
    .Bind = bind,
    .ScriptSignature = "train_ppo_ray",
    .Lower = lower,
    .Engines = Engines,
    .IsRayDriver = true,
    .OwnChecks = OwnChecks,
    .OutOfScope = ray::OwnRules,
};
