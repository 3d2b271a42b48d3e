//===- Settings.cpp - Settings that verl refuses or never reads -----------===//

#include "Config/KeyUse.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Frameworks/Verl/Verl.h"

#include "llvm/Support/Regex.h"

using namespace meshc;
using namespace meshc::verl;

/// The level of a finding that rests on meshc's table of keys. Most users run a
/// fork, so only a pin makes that table certain.
static Severity levelByTable(const Settings &S) {
  const Release &R = S.release();
  return R.isPinned() && !R.Source && R.Newest <= keys().newestVersion()
             ? Severity::Error
             : Severity::Warning;
}

// utils/config.py: omega_conf_to_dataclass
static void reportNewField(Settings &S, const KeyUse &U) {
  StringRef Name = U.Written->Key, Section = U.Section;
  const Checkout *Source = S.release().Source.get();
  if (U.Field || S.isExtended() || Name == "_target_" ||
      !Section.consume_front("actor_rollout_ref.") ||
      !isOneOf(Section, "actor actor.optim actor.fsdp_config actor.megatron "
                        "model rollout"))
    return;
  ArrayRef<StringRef> Fields = keys().find(U.Section)->Children;
  std::optional<StringRef> Near = nearMiss(Name, Fields);
  // Validation has reported a slip of one letter.
  if (Near && Name.edit_distance(*Near) == 1)
    return;
  for (StringRef Field : Fields)
    if (!Near && Name.starts_with(Field) && Name.size() <= Field.size() + 3)
      Near = Field;
  if (Source ? !U.Table->find("_target_") || Source->mentions(Name)
             : !*S.release().since({0, 6}) ||
                   (!Near && levelByTable(S) != Severity::Error))
    return;
  S.report(
       Rule::UnknownKey, levelByTable(S), atKey(*U.Written),
       formatted("Hydra adds {}, but verl makes a dataclass of the section, "
                 "which has no such field and stops the job",
                 U.path()))
      .Help =
      Near ? formatted("did you mean '{}'?", joinPath(U.Section, *Near)) : "";
}

/// Does for verl's absent configs what the composer does for present ones.
static void reportOverride(Settings &S, const KeyUse &U, const Word &Engine) {
  const Entry &E = *U.Written;
  if (!U.Field || S.isExtended() || S.release().Source)
    return;
  if (E.From == Entry::Appended && E.Value->isScalar() &&
      !mayBeAppended(U.path()) && U.Field->existsIn(S.release().Newest))
    S.report(Rule::UnknownKey, levelByTable(S), atKey(E),
             formatted("Hydra cannot add {}, which verl's config has already",
                       U.path()),
             {S.release().since(U.Field->Since).From})
        .Help = "remove the +, or write ++";
  bool IsForMegatron = E.Key == "megatron",
       IsForFsdp = isOneOf(E.Key, "fsdp fsdp_config grad_clip "
                                  "ulysses_sequence_parallel_size") &&
                   !StringRef(U.Section).contains("fsdp");
  if (E.From == Entry::Expected && Engine.is(IsForFsdp ? "megatron" : "dp") &&
      (IsForMegatron || IsForFsdp))
    S.report(Rule::UnknownKey, levelByTable(S), atKey(E),
             formatted("Hydra cannot override {}, which only verl's {} config "
                       "has",
                       U.path(), IsForFsdp ? "FSDP" : "Megatron"),
             {Engine.From})
        .Help = IsForFsdp ? "" : "add --config-name ppo_megatron_trainer";
}

static void reportDanglingReference(Settings &S, const KeyUse &U) {
  static const llvm::Regex Reference("\\$\\{([A-Za-z_][A-Za-z0-9_.]*)}");
  const Node &N = *U.Written->Value;
  SmallVector<StringRef> Match;
  if (!N.is(Node::Placeholder) || !N.Doubt.empty() ||
      !Reference.match(N.Text, &Match) || S.root().find(Match[1]) ||
      keys().find(Match[1]))
    return;
  S.report(Rule::InvalidValue, levelByTable(S), atValue(N),
           formatted("the config has no {}, so the job fails when it reads {}",
                     Match[1], U.path()))
      .Help = Match[1].contains('.')
                  ? ""
                  : "use double quotes if the shell is to expand it";
}

static void reportChoice(Settings &S, StringRef Path, StringRef Choices,
                         StringRef When) {
  Word Given = S.word(Path);
  if (!Given.known() || isOneOf(*Given, Choices) || S.isExtended())
    return;
  std::optional<StringRef> Near =
      nearMiss(StringRef(*Given).lower(), words(Choices));
  // New algorithms have names such as gspo, a letter away from an old one's.
  if (std::string Lower = StringRef(*Given).lower();
      Near && Path.starts_with("algorithm.") && Near->size() <= 4 &&
      Near->size() == Lower.size() && !S.release().Source &&
      !std::ranges::is_permutation(Lower, *Near))
    Near.reset();
  if (const Checkout *Source = S.release().Source.get();
      Source ? !Near || Source->mentions('"' + *Given) ||
                   Source->mentions('\'' + *Given)
             : !Near && levelByTable(S) != Severity::Error)
    return;
  S.report(Rule::InvalidValue, levelByTable(S), Given.From,
           formatted("verl has no {} '{}', so the job fails {}",
                     Path.substr(Path.starts_with("actor_rollout_ref.")
                                     ? Path.find('.') + 1
                                     : 0),
                     Given, When))
      .Help = Near ? formatted("did you mean '{}'?", *Near)
                   : "use " + listing(words(Choices), "or");
}

static void reportChoices(Settings &S) {
  constexpr StringLiteral AtStart = "when it starts";
  reportChoice(
      S, "algorithm.adv_estimator",
      "gae grpo gdpo gpg grpo_passk grpo_vectorized opo remax rloo "
      "rloo_vectorized reinforce_plus_plus reinforce_plus_plus_baseline "
      "optimal_token_baseline tir_optimal_token_baseline",
      "in its first step");
  reportChoice(S, "actor_rollout_ref.actor.loss_agg_mode",
               "token-mean token-sum seq-mean-token-sum seq-mean-token-mean "
               "seq-mean-token-sum-norm",
               AtStart);
  reportChoice(S, "actor_rollout_ref.actor.strategy",
               "fsdp fsdp2 fsdp_turbo megatron mindspeed mindspeed_llm "
               "mindspeed_megatron mindspeed_fsdp automodel torchtitan veomni",
               AtStart);
  reportChoice(S, "trainer.v1.trainer_mode",
               "sync colocate_async separate_async", AtStart);
  if (*S.release().since({0, 3}))
    reportChoice(S, "trainer.resume_mode", "auto disable resume_path",
                 "after its workers have started");
  Flag OnlyServers = has(S, trait::OnlyServers);
  reportChoice(S, "actor_rollout_ref.rollout.name",
               *OnlyServers && !OnlyServers.From.IsGuess
                   ? "vllm sglang trtllm"
                   : "vllm sglang trtllm sglang_async hf",
               AtStart);
  if (Word Mode = S.word("actor_rollout_ref.rollout.mode");
      Mode.is("sync") && *OnlyServers)
    S.report(Rule::InvalidValue, Severity::Error, Mode.From,
             "from 0.7 on, verl has no synchronous rollout, so the workers "
             "fail when they start",
             {OnlyServers.From})
        .Help = "remove the setting";
  Word Name = S.word("actor_rollout_ref.rollout.name");
  // The repository's own config says whether there is a default, if it was
  // read.
  if (Flag IsRequired =
          S.root().find("actor_rollout_ref.rollout.name") && S.release().Source
              ? has(S, trait::Upstream)
              : S.release().since({0, 6});
      Name.unset() && *IsRequired)
    S.report(Rule::InvalidValue, Severity::Error, Name.From,
             "actor_rollout_ref.rollout.name is not set and has no default, so "
             "the workers fail when they start",
             {IsRequired.From, has(S, trait::Upstream).From})
        .Help = "set it to vllm or sglang";
}

// trainer/ppo/v1/trainer_base.py: _load_checkpoint
static void reportResume(Settings &S) {
  Word Mode = S.word("trainer.resume_mode"),
       Path = S.word("trainer.resume_from_path");
  if (Path.known() && isBlank(*Path, Path.From.Loc) && Mode.is("resume_path"))
    return;
  StringRef Step =
      Path.known() ? StringRef(*Path).rsplit("global_step_").second : "";
  if (unsigned Number = 0; Mode.is("resume_path") &&
                           Path.From.Kind != Origin::Unknown &&
                           Step.getAsInteger(10, Number))
    S.report(Rule::InvalidValue, Severity::Error,
             Path.known() ? Path.From : Mode.From,
             "trainer.resume_from_path must end in global_step_N, so the job "
             "fails after its workers have started",
             {Path.From, has(S, trait::Upstream).From});
  else if (Path.From.Loc && Path.known() && !Step.empty() &&
           Mode.orDefault("auto").is("auto"))
    S.report(Rule::IgnoredSetting, Severity::Warning, Path.From,
             "verl reads trainer.resume_from_path only under "
             "trainer.resume_mode=resume_path",
             {Mode.From});
}

// trainer/ppo/v1/trainer_separate_async.py
static void reportSeparateRollout(Settings &S, const Role &Actor) {
  Word Mode = S.word("trainer.v1.trainer_mode");
  if (!Mode.is("separate_async"))
    return;
  auto Refuse = [&](const Provenance &Setting, const std::string &Need) {
    S.report(
        Rule::ConfigConflict, Severity::Error,
        Setting.Loc ? Setting : Mode.From,
        formatted("separate_async needs {}, so verl refuses to start", Need),
        {Mode.From, Setting});
  };
  const Count &Prompts = Actor.Extras[key::Prompts];
  Count Nodes = S.count("actor_rollout_ref.rollout.nnodes").orDefault(0),
        Cycle =
            productOf({S.count("trainer.v1.separate_async.parameter_sync_step")
                           .orDefault(4),
                       Actor.Extras[key::MiniBatch]},
                      "");
  Word Backend = S.word("actor_rollout_ref.rollout.checkpoint_engine.backend")
                     .orDefault("naive");
  if (Nodes.is(0))
    Refuse(Nodes.From, Nodes.From.Name + " above 0");
  else if (Backend.is("naive"))
    Refuse(Backend.From, "another " + Backend.From.Name + ", such as nccl");
  else if (Flag Tests = has(S, trait::TestsCycle);
           *Tests && Prompts.known() && Cycle.known() && *Prompts != *Cycle)
    Refuse(Count::derived(*Cycle, "", {Prompts, Cycle, Tests}).From,
           formatted("a step of parameter_sync_step x ppo_mini_batch_size = {} "
                     "prompts, not {}",
                     Cycle, Prompts));
}

// experimental/fully_async_policy/fully_async_rollouter.py
static void reportStreamedBatch(Settings &S, const Invocation *Call) {
  if (Count Prompts = S.count("data.train_batch_size");
      Call && StringRef(Call->Path).contains("fully_async_policy") &&
      Prompts.exceeds(0))
    S.report(Rule::ConfigConflict, Severity::Error, Prompts.From,
             "the fully asynchronous driver streams its prompts, and refuses "
             "to start unless data.train_batch_size is 0",
             {has(S, trait::Upstream).From});
}

// trainer/main_ppo.py: from 0.9 on, nothing calls migrate_legacy_reward_impl.
static void reportOldReward(Settings &S) {
  const Checkout *Source = S.release().Source.get();
  Flag IsUnread = has(S, trait::Pads);
  if (!*IsUnread || S.isExtended() ||
      (Source && Source->mentions("migrate_legacy_reward_impl(")))
    return;
  for (auto [Old, New] :
       {std::pair{"custom_reward_function.path",
                  "reward.custom_reward_function.path"},
        {"reward_model.reward_manager", "reward.reward_manager.name"},
        {"reward_model.enable", "reward.reward_model.enable"}})
    if (const Entry *E = S.root().findEntry(Old);
        E && E->From != Entry::Default && !E->Value->is(Node::Null) &&
        !isOneOf(StringRef(E->Value->Text).lower(), "false naive") &&
        !S.word(New).From.Loc)
      S.report(Rule::IgnoredSetting, Severity::Warning,
               {Origin::Written, Old, "", E->KeyLoc},
               formatted("from 0.9 on, verl accepts {} and never reads it, so "
                         "the job trains on another reward",
                         Old),
               {IsUnread.From})
          .Help = formatted("use {}", New);
}

// workers/engine/megatron/transformer_impl.py: _init_device_mesh
static void reportOtherMeshes(Settings &S, const Job &J) {
  const Role &Actor = J.trained();
  const Flag &IsOld = Actor.Extras[trait::OldWorkers.Key];
  if (!megatron_core::runs(Actor) || *IsOld)
    return;
  for (const Role &R : J.Roles)
    for (auto [A, Key] : {std::pair{Axis::Tp, "tensor_model_parallel_size"},
                          {Axis::Pp, "pipeline_model_parallel_size"},
                          {Axis::Cp, "context_parallel_size"}}) {
      Count Own = R.Name == "critic"
                      ? S.count(joinPath("critic.megatron", Key)).orDefault(1)
                  : R.Name == "reference"
                      ? S.count(joinPath("actor_rollout_ref.ref.megatron", Key))
                      : Count();
      if (!Own.known() || !Actor.degree(A).known() || *Own == *Actor.degree(A))
        continue;
      S.report(Rule::ConfigConflict, Severity::Warning,
               Own.From.Loc ? Own.From : Actor.degree(A).From,
               formatted("the {} has {} {} and the actor {}, but they share "
                         "processes, in which Megatron builds only one mesh",
                         R.Name, A, Own, Actor.degree(A)),
               {IsOld.From})
          .Help = formatted("use {}={}", Own.From.Name, Actor.degree(A));
      break;
    }
}

static void reportCritic(Settings &S, const Job &J) {
  if (llvm::none_of(J.Roles, [](const Role &R) { return R.Name == "critic"; }))
    return;
  const Flag &IsV1 = J.trained().Extras[trait::Pads.Key];
  if (Count Ulysses = S.count("critic.ulysses_sequence_parallel_size");
      Ulysses.exceeds(1) && IsV1.is(true))
    S.report(Rule::IgnoredSetting, Severity::Warning, Ulysses.From,
             "from 0.9 on, verl accepts critic.ulysses_sequence_parallel_size "
             "and never reads it",
             {IsV1.From})
        .Help = "use critic.fsdp.ulysses_sequence_parallel_size";
  Word Path = S.word("critic.model.path").orDefault("deepseek-llm");
  if (Flag Starts = has(S, trait::StartsCritic);
      *Starts && Path.From.Kind == Origin::Default &&
      StringRef(*Path).contains("deepseek-llm"))
    S.report(Rule::InvalidValue, Severity::Warning, Path.From,
             "the job has a critic, but critic.model.path does not follow the "
             "actor's, so verl looks for its example model when it starts",
             {Starts.From})
        .Help = "set it, or choose an algorithm.adv_estimator without a critic";
}

/// Whether a teacher gives the signal, in place of the advantage.
static bool distils(const Settings &S) {
  const Entry *Switch = S.root().findEntry("distillation.enabled");
  return Switch && Switch->From != Entry::Default;
}

static void reportSampling(Settings &S, const Role &Actor) {
  const Count &Repeats = Actor.Extras[key::Repeats];
  const Flag &Upstream = Actor.Extras[trait::Upstream.Key];
  if (Word Estimator = S.word("algorithm.adv_estimator");
      Estimator.is("grpo") && Repeats.is(1) && Actor.isOn(key::Trains) &&
      !Upstream.From.isAssumed() && !distils(S))
    S.report(Rule::ConfigConflict, Severity::Remark,
             Repeats.From.Loc ? Repeats.From : Estimator.From,
             "GRPO compares the samples of a prompt, but each has only one, so "
             "the advantage is the raw reward",
             {Repeats.From})
        .Help = "raise actor_rollout_ref.rollout.n";
  Value<double> Temperature = S.number("actor_rollout_ref.rollout.temperature");
  if (Flag Samples = S.flag("actor_rollout_ref.rollout.val_kwargs.do_sample");
      Samples.is(true) && Temperature.is(0))
    S.report(Rule::ConfigConflict, Severity::Error, Temperature.From,
             "val_kwargs.do_sample needs a temperature above 0, so verl "
             "refuses to start",
             {Samples.From, Upstream.From});
}

// workers/rollout/vllm_rollout/vllm_rollout_spmd.py
static void reportPrefill(Settings &S, const Role &Actor) {
  auto Key = [](StringRef Name) {
    return joinPath("actor_rollout_ref.rollout", Name);
  };
  const Count &Response = Actor.Extras[key::ResponseLength];
  Count Budget = S.count(Key("max_num_batched_tokens")).orDefault(8192),
        Longest = S.size(Key("max_model_len"));
  if (Longest.unset())
    Longest = Actor.Batch.Sequence;
  Flag Tests = has(S, trait::TestsPrefill),
       Chunks = S.flag(Key("enable_chunked_prefill"))
                    .orDefault(!megatron_core::runs(Actor));
  if (*Tests && Chunks.is(true) && Budget.known() && Longest.exceeds(*Budget) &&
      S.word(Key("name")).orDefault("vllm").is("vllm") &&
      S.word(Key("mode")).orDefault("sync").is("sync"))
    S.report(Rule::ConfigConflict, Severity::Error,
             Budget.From.Loc ? Budget.From : Response.From,
             formatted("vLLM batches at most {}, but a sample may have {}, so "
                       "this verl's workers fail when they start",
                       counted(*Budget, "token"), Longest),
             {Budget.From, Longest.From, Chunks.From, Tests.From})
        .Help = formatted("use {}={}", Budget.From.Name, Longest);
}

// The same file, and vllm_async_server.py: _validate_configs
static void reportPositions(Settings &S, const Role &Actor) {
  const Count &Positions = Actor.Extras[key::Positions],
              &Scaled = Actor.Extras[key::ScaledPositions],
              &Sample = Actor.Batch.Sequence;
  Count Longest = S.size("actor_rollout_ref.rollout.max_model_len");
  Flag TestsModel = has(S, trait::TestsModelLength),
       TestsSample = has(S, trait::TestsSampleLength);
  auto Refuse = [&](const Provenance &Setting, const std::string &What,
                    const Count &Length, const Count &Limit,
                    const Flag &Tests) {
    S.report(Rule::ConfigConflict, Severity::Error, Setting,
             formatted("{}, but the model has {} positions, so the workers "
                       "fail when they start",
                       What, Limit),
             {Length.From, Tests.From})
        .Notes.push_back({Limit.From.Loc, "the model's config has them here"});
  };
  // In the releases without verl's test, the inference engine has its own.
  if (Scaled.known() && Longest.exceeds(*Scaled))
    TestsModel.From.IsGuess = false;
  if (*TestsModel && Positions.known() && Longest.exceeds(*Positions))
    Refuse(Longest.From, formatted("max_model_len is {}", Longest), Longest,
           Positions, TestsModel);
  else if (*TestsSample && Scaled.known() && Sample.exceeds(*Scaled) &&
           !S.word("actor_rollout_ref.rollout.mode").is("async"))
    Refuse(Actor.Extras[key::ResponseLength].From,
           formatted("a sample may have {}", counted(*Sample, "token")), Sample,
           Scaled, TestsSample);
}

// single_controller/base/worker.py: _setup_env_cuda_visible_devices
static void reportDeviceVariables(Settings &S, const Invocation &Call) {
  auto IsSet = [](const Word &V) { return V.known() && !V->empty(); };
  Word Rocr = Call.Variable("ROCR_VISIBLE_DEVICES"),
       Hip = Call.Variable("HIP_VISIBLE_DEVICES"),
       Other = IsSet(Hip) ? Hip : Call.Variable("CUDA_VISIBLE_DEVICES");
  Flag Tests = has(S, trait::TestsRocr);
  // So many releases have the test that a warning is due without a pin.
  Tests.From.IsGuess = false;
  if (*Tests && IsSet(Rocr) && IsSet(Other))
    S.report(Rule::GpuVisibility, Severity::Warning, Rocr.From,
             formatted("ROCR_VISIBLE_DEVICES is set together with {}, so "
                       "verl's workers fail if they inherit both",
                       Other.From.Name),
             {Other.From, Tests.From})
        .Help = "unset ROCR_VISIBLE_DEVICES before Ray starts";
}

void verl::reportSettings(Settings &S, const Invocation *Call, const Job &J) {
  Word Engine = engineOf(S);
  for (const KeyUse &U : usesIn(S.root(), keys())) {
    if (U.Written->From == Entry::Default)
      continue;
    if (U.Written->From == Entry::Appended || U.Written->From == Entry::Forced)
      reportNewField(S, U);
    reportOverride(S, U, Engine);
    if (Engine.From.Kind != Origin::Unknown && !S.isExtended())
      reportDanglingReference(S, U);
  }
  if (Word Strategy = S.word("actor_rollout_ref.actor.strategy");
      Strategy.is("megatron") && Engine.is("dp") &&
      !S.root().find("actor_rollout_ref.actor.megatron"))
    S.report(Rule::ConfigConflict, Severity::Error, Strategy.From,
             "the strategy is megatron, but the config is verl's for FSDP, so "
             "the workers fail when they start",
             {has(S, trait::Upstream).From})
        .Help = "add --config-name ppo_megatron_trainer";
  reportChoices(S);
  reportResume(S);
  reportSeparateRollout(S, J.trained());
  reportStreamedBatch(S, Call);
  reportOldReward(S);
  reportOtherMeshes(S, J);
  reportCritic(S, J);
  reportSampling(S, J.trained());
  reportPrefill(S, J.trained());
  reportPositions(S, J.trained());
  if (Call)
    reportDeviceVariables(S, *Call);
}
