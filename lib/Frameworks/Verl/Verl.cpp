//===- Verl.cpp - Recognises verl, and checks its meshes ------------------===//

#include "Frameworks/Verl/Verl.h"

#include "Analysis/Remedy.h"
#include "Config/Hydra/Hydra.h"
#include "Config/Hydra/Override.h"
#include "Engines/Inference.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/Ray.h"
#include "Engines/Transformer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace meshc;
using namespace meshc::verl;

static constexpr hydra::Application App{.Keys = keys,
                                        .OwnFolder = "verl/trainer/config",
                                        .OwnConfigs =
                                            "ppo_trainer ppo_megatron_trainer",
                                        .OwnGroups = "model_engine"};

static constexpr SourceLayout Source{
    .Folders = "verl src third_party/verl 3rdparty/verl external/verl",
    .VersionFile = "verl/version/version",
    .Texts = "verl/trainer/main_ppo.py verl/utils/config.py "
             "verl/trainer/ppo/ray_trainer.py verl/trainer/ppo/core_algos.py "
             "verl/trainer/ppo/v1/trainer_separate_async.py "
             "verl/workers/fsdp_workers.py verl/utils/seqlen_balancing.py "
             "verl/workers/config/actor.py verl/workers/config/rollout.py "
             "verl/workers/config/model.py verl/workers/config/engine.py "
             "verl/workers/config/optimizer.py "
             "verl/single_controller/ray/base.py "
             "verl/single_controller/base/worker.py "
             "verl/workers/rollout/vllm_rollout/vllm_async_server.py "
             "verl/workers/rollout/vllm_rollout/vllm_rollout_spmd.py"};

/// Whether \p R has \p T, whichever program runs on it.
static Flag releaseHas(const Release &R, const Trait &T) {
  if (!R.Source) {
    Flag IsGone =
        T.Until == StillCurrent ? Flag::fixed(false) : R.since(T.Until);
    return *IsGone ? IsGone.map(std::logical_not()) : R.since(T.Since);
  }
  bool Holds = T.Texts.empty() ||
               llvm::any_of(llvm::split(T.Texts, '|'), [&](StringRef Text) {
                 return R.Source->mentions(Text);
               });
  if (T.Of == Trait::Validation && R.Source->mentions("validate_config("))
    Holds &= R.Source->mentions("self._validate_config(") ||
             R.Source->mentions("  validate_config(");
  if (!R.Label.From.isAssumed())
    return Flag::fixed(Holds);
  Flag Assumed = Flag::assumed(Holds, R.Label.From.Reason);
  Assumed.From.IsGuess = R.Label.From.IsGuess;
  return Assumed;
}

/// Whether \p Driver takes the actor's worker from verl, and has none of its
/// own.
static bool startsStockWorkers(const SourceFile *Driver) {
  if (!Driver)
    return false;
  static const llvm::Regex StockImport(
      "^from verl\\.workers\\.(fsdp|megatron|engine)_workers import "),
      Name("[A-Za-z0-9_.]*Worker($|[^A-Za-z0-9_])");
  llvm::StringSet<> Stock, Others;
  for (StringRef Line : llvm::split(Driver->text(), '\n')) {
    Line = Line.ltrim();
    bool IsStock = Line.contains("Worker") && StockImport.match(Line),
         Binds = Line.starts_with("from ") || Line.starts_with("class ");
    for (SmallVector<StringRef> Match;
         Line.contains("Worker") && Name.match(Line, &Match);
         Line = Line.substr(Match[0].end() - Line.begin())) {
      if (Binds && !IsStock)
        return false;
      (IsStock ? Stock : Others).insert(Match[0].drop_back(Match[1].size()));
    }
  }
  return Stock.contains("ActorRolloutRefWorker") &&
         llvm::all_of(Others.keys(),
                      [&](StringRef Used) { return Stock.contains(Used); });
}

Flag verl::has(const Settings &S, const Trait &T) {
  const Release &R = S.release();
  Flag Holds = releaseHas(R, T);
  if (S.isExtended() && !Holds.From.IsGuess &&
      !(T.Of == Trait::Workers && startsStockWorkers(S.program()))) {
    Holds = Flag::assumed(*Holds, "that this program keeps verl's own rules");
    Holds.From.IsGuess = T.Of != Trait::Workers;
  } else if (R.ForkKey.known() && !Holds.From.isAssumed()) {
    Holds = Flag::assumed(
        *Holds, formatted("that the fork which has {} keeps verl's own rules",
                          R.ForkKey));
  }
  return Holds;
}

static bool isStockDriver(const Invocation &Call) {
  return Call.Path == "verl.trainer.main_ppo" ||
         StringRef(Call.Path).ends_with("verl/trainer/main_ppo.py");
}

/// The config of verl's own that \p Call starts from. Empty if it has another.
static std::string ownConfigOf(const Invocation &Call) {
  hydra::ConfigName Primary = hydra::primaryConfigOf(Call);
  CommandLine Line(Call);
  std::optional<Argument> Folder = Line.valueOf("--config-path -cp");
  bool IsOwnFolder =
      StringRef(Primary.Folder).rtrim('/').ends_with(App.OwnFolder) ||
      (isStockDriver(Call) &&
       (!Folder ||
        isOneOf(StringRef(Folder->Text).rtrim('/'), "config ./config")));
  StringRef Name = isStockDriver(Call) && !Line.hasAny("--config-name -cn") &&
                           Primary.Name.empty()
                       ? "ppo_trainer"
                       : llvm::sys::path::stem(Primary.Name);
  return IsOwnFolder && isOneOf(Name, App.OwnConfigs) ? Name.str() : "";
}

static std::optional<Binding> bind(const Invocation &Call) {
  bool SetsActor = hydra::overridesUnder(Call, "actor_rollout_ref.");
  // Programs that only generate or score take the trainer's keys too.
  if (!isStockDriver(Call) &&
      (!SetsActor || mentions(Call.Program, "generation generate eval infer "
                                            "inference server test")))
    return std::nullopt;
  Binding Bound = hydra::bind(Call);
  Bound.IsExtended = !isStockDriver(Call);
  if (!ownConfigOf(Call).empty()) {
    Bound.Config.reset();
    if (!SetsActor)
      Bound.Unseen.Anything =
          "the script leaves the settings to its caller (--args)";
  } else if (!Bound.Config) {
    Bound.Unseen.Anything = "the program's own config is not here";
  }
  return Bound;
}

static void prepare(Preparation &P) {
  std::vector<std::string> AbsentConfigs =
      hydra::compose(P, App, P.Call ? ownConfigOf(*P.Call) : "");
  // What the absent config would have said, and the schema cannot.
  if (!AbsentConfigs.empty() && !P.Doc.root()->find("model_engine")) {
    Node *Root = P.Doc.copy(*P.Doc.root()),
         *Name = P.Doc.create(Node::String, Root->Loc);
    Name->Text = AbsentConfigs[0] == "ppo_trainer" ? "dp" : "megatron";
    Root->Entries.push_back({"model_engine", Root->Loc, Name, Entry::Default});
    P.Doc.setRoot(Root);
  }
  hydra::interpolate(P.Doc, keys());
}

// models/transformers/monkey_patch.py: apply_monkey_patch
static std::vector<Divisibility> constraints(const Role &R) {
  // Only a role on FSDP has that key, and only there is cp Ulysses.
  if (R.Extras[key::FsdpSize].From.Name.empty())
    return {};
  return repeatedHeadConstraints(R, Axis::Cp);
}

// workers/engine/fsdp/utils.py: create_device_mesh
static void checkShardGroups(Checker &C) {
  const Role &R = C.role();
  const Count &Size = R.Extras[key::FsdpSize], &World = R.Cluster.WorldSize;
  if (!Size.known() || *Size < 0 || !World.exceeds(*Size) ||
      (*Size > 0 && *World % *Size == 0))
    return;
  Diagnostic &D = C.error(formatted("{} do not form FSDP groups of {}, so the "
                                    "workers fail when they start",
                                    counted(*World, "rank"), Size),
                          {Size, World});
  D.Help = useOneOf({tryChanges(C, {{&Size, -1}})});
}

// workers/engine_workers.py: init_model, and workers/rollout/replica.py
static void checkServers(Checker &C) {
  const Role &R = C.role();
  const Cluster &On = R.Cluster;
  const Count &Tp = R.degree(Axis::Tp), &Dp = R.Extras[key::ServerDp];
  Count Size = Dp.is(1) ? Tp : productOf({Tp, Dp}, "tp x data_parallel_size");
  if (R.Kind != RoleKind::Generates || !C.needs(Size))
    return;
  const Flag &ByNode = R.Extras[trait::OnlyServers.Key];
  if (ByNode.is(true) && On.GpusPerNode.known() &&
      Size.exceeds(*On.GpusPerNode) && *Size % *On.GpusPerNode != 0)
    C.error(formatted("a server of {} is larger than a node of {}, but is no "
                      "whole number of nodes",
                      counted(*Size, "GPU"), On.GpusPerNode),
            {Size, On.GpusPerNode, R.Extras[trait::Upstream.Key]});
  else if (Dp.exceeds(1) && C.needs(On.WorldSize) && *On.WorldSize % *Size != 0)
    C.error(formatted("{} do not form servers of {} = {}, so the workers fail "
                      "when they start",
                      counted(*On.WorldSize, "GPU"), Size.From.Reason, Size),
            {Size, On.WorldSize});
}

// workers/config/rollout.py, and FSDPActorConfig.validate in actor.py
static void checkFeatures(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.Extras[key::ServerPp], &Ep = R.Extras[key::ServerEp];
  const Flag &Upstream = R.Extras[trait::Upstream.Key];
  Count Size = productOf({R.degree(Axis::Tp), R.Extras[key::ServerDp]}, "");
  if (Pp.exceeds(1))
    C.error("verl has no pipeline for its servers, so the workers fail when "
            "they start",
            {Pp, Upstream});
  else if (Ep.exceeds(1) && Size.known() && *Ep != *Size)
    C.error(formatted("{} must be 1 or all {} GPUs of a server, so the workers "
                      "fail when they start",
                      Ep.From.Name, Size),
            {Ep, Size, Upstream});
  const Flag &Packs = R.Extras[key::RemovesPadding];
  if (R.Name == "actor" && !megatron_core::runs(R) && R.uses(Axis::Cp) &&
      Packs.is(false) && R.isOn(trait::TestsPadding.Key))
    C.error(formatted("Ulysses sequence parallelism needs {}=True, so verl "
                      "refuses to start",
                      Packs.From.Name),
            {R.degree(Axis::Cp), Packs, R.Extras[trait::TestsPadding.Key]});
}

static constexpr Format Formats[] = {Format::Yaml};
static constexpr const Engine *Engines[] = {&megatron_core::Rules,
                                            &inference::Rules, &ray::Rules};
static constexpr Check OwnChecks[] = {
    {Rule::WorldSize, checkShardGroups, ray::BadWorld},
    {Rule::WorldSize, checkServers, ray::BadWorld},
    {Rule::BatchDivisibility, checkBatches, ray::BadWorld},
    {Rule::InvalidValue, checkMicroKeys},
    {Rule::ConfigConflict, checkBudgets},
    {Rule::ConfigConflict, checkFeatures, ray::BadWorld},
};

const Framework verl::Descriptor{
    .Name = "verl",
    .Keys = keys,
    .Source = &Source,
    .Formats = Formats,
    .SeverityOf = hydra::severityOf,
    .Bind = bind,
    .ScriptSignature = "actor_rollout_ref. verl.trainer.main_ppo",
    .Prepare = prepare,
    .Lower = lower,
    .Engines = Engines,
    .Constraints = constraints,
    .IsRayDriver = true,
    .OwnChecks = OwnChecks,
    .OutOfScope = ray::OwnRules,
};
