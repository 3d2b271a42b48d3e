//===- Servers.cpp - The inference servers of a verl job ------------------===//

#include "Frameworks/Verl/Servers.h"

#include "Config/Hydra/Override.h"
#include "Engines/Inference.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/Models.h"
#include "Engines/Ray.h"
#include "Frameworks/Verl/Section.h"

using namespace meshc;
using namespace meshc::verl;

static Cluster poolOf(const Section &Size, const Count &Nodes,
                      const Count &GpusPerNode) {
  return {.Nodes = following(Size.size("nnodes"), Nodes),
          .GpusPerNode = following(Size.size("n_gpus_per_node"), GpusPerNode)};
}

static Role serverRole(StringRef Name, const Section &Of, const Cluster &On,
                       const Count &Tp, const Model &Served) {
  Role R = inference::makeRole(Name, On, Tp, Served);
  R.Extras.at(key::ServerDp) = Of.count("data_parallel_size").orDefault(1);
  R.Extras.at(key::ServerPp) = Of.count("pipeline_model_parallel_size");
  // TensorRT-LLM splits the experts within tp.
  if (!Of.word("name").is("trtllm"))
    R.Extras.at(key::ServerEp) = Of.size("expert_parallel_size");
  return R;
}

/// Another trainer need not start the servers that verl's own does, so a \p
/// Size that its \p Call leaves to the config may never be used.
static Count unlessIdle(const Settings &S, const Invocation *Call, Count Size,
                        StringRef Servers) {
  if (!S.isExtended() || !Call ||
      hydra::overridesUnder(*Call, Size.From.Name + "="))
    return Size;
  return Size.guessing(
      formatted("that this program starts {} as verl's own does", Servers));
}

static void addRollouts(const Section &Top, const Invocation *Call, Job &J) {
  Section Rollout = Top / "actor_rollout_ref.rollout";
  const Release &Of = Top.S.release();
  const Cluster Shared = J.trained().Cluster;
  Count Tp = Rollout.count("tensor_model_parallel_size");
  Tp = megatron_core::runs(J.trained())
           ? orDefaultBy<int64_t>(Tp, Of.since({0, 6}), 2, 1)
           : Tp.orDefault(2);
  Role R =
      serverRole("rollout", Rollout, Shared,
                 unlessIdle(Top.S, Call, Tp, "a rollout"), J.trained().Model);
  if (!Top.flag("actor_rollout_ref.hybrid_engine").is(false) &&
      !Top.S.root().find("rollout.nnodes")) {
    J.Roles.push_back(R);
    if (!Top.word("trainer.v1.trainer_mode").is("separate_async"))
      return;
    R.Name = "separate rollout";
    R.Cluster = poolOf(Rollout, {}, Shared.GpusPerNode);
  } else {
    Count Unknown = Count::unknown("the rollout's own GPUs are not given");
    R.Cluster = poolOf(Top / "rollout", Unknown, Unknown);
  }
  R.Pool = 1;
  J.Roles.push_back(R);
}

static void addRewardModel(const Section &Reward, ConfigFiles &Files, Job &J) {
  if (!Reward.flag("enable").is(true))
    return;
  Model Shape;
  lookUpModel(modelNameAt(Reward.S, joinPath(Reward.Path, "model_path")), Files,
              Shape);
  bool HasPool = Reward.flag("enable_resource_pool").is(true);
  Role R = serverRole(
      "reward model", Reward / "rollout",
      HasPool ? poolOf(Reward, {}, Count::fixed(8)) : J.trained().Cluster,
      (Reward / "rollout").count("tensor_model_parallel_size").orDefault(2),
      Shape);
  R.Pool = HasPool ? 2 : 0;
  J.Roles.push_back(std::move(R));
}

/// A size in the section `distillation`, whose keys the schema leaves open.
static Count distillationSize(const Settings &S, StringRef Key,
                              int64_t Default) {
  std::string Path = joinPath("distillation", Key);
  const Entry *E = S.root().findEntry(Path);
  if (!E)
    return S.unseen().Anything.empty() ? Count{Default, {Origin::Default, Path}}
                                       : Count::unknown(S.unseen().Anything);
  const Node &N = *E->Value;
  if (!N.is(Node::Integer) || N.Whole < 0 || N.Whole > MaxCount)
    return Count::unknown(formatted("{} is {}", Path, N));
  Count Size{N.Whole, E->From == Entry::Default ? Provenance{Origin::Default}
                                                : atValue(N)};
  Size.From.Name = Path;
  Size.From.Use = Size.From.Loc ? E->KeyLoc : Location();
  return Size;
}

// workers/config/distillation.py: _resolve_teacher_models
static void addTeacher(Settings &S, const Invocation *Call, Job &J) {
  const Node *Switch = S.root().find("distillation.enabled"),
             *Teachers = S.root().find("distillation.teacher_models");
  if (!Switch || (Switch->is(Node::Bool) && !Switch->Whole))
    return;
  Extras &OfActor = J.trained().Extras;
  // The first drafts of the feature, which forks keep, had other keys.
  if (!Switch->is(Node::Bool) || S.root().find("distillation.teacher_model")) {
    OfActor.at(ray::key::Unread) = Word::fixed("this job's distillation");
    return;
  }
  Cluster On{.Nodes = distillationSize(S, "nnodes", 0),
             .GpusPerNode =
                 unlessIdle(S, Call, distillationSize(S, "n_gpus_per_node", 8),
                            "teachers")};
  for (Count *Size : {&On.Nodes, &On.GpusPerNode})
    if (Size->is(0)) {
      S.report(Rule::InvalidValue, Severity::Error,
               Size->From.Loc ? Size->From : atValue(*Switch),
               formatted("the teachers need {} above 0, so verl refuses to "
                         "start",
                         Size->From.Name),
               {has(S, trait::StockTrainer).From});
      *Size = Count::unknown(Size->From.Name + " is 0");
    }
  Count Tp = distillationSize(
      S, "teacher_models.teacher_model.inference.tensor_model_parallel_size",
      2);
  if (Tp.is(0) ||
      (Teachers && llvm::any_of(Teachers->Entries, [](const Entry &E) {
         return E.Key != "teacher_model";
       })))
    Tp = Count::unknown("meshc does not lay out several teachers");
  Model Shape;
  giveUpOnShape("meshc does not look up a teacher's model", Shape);
  Role &R = J.Roles.emplace_back(inference::makeRole("teacher", On, Tp, Shape));
  R.Extras.at(key::ServerDp) = Count::fixed(1);
  R.Pool = 3;
}

void verl::addServers(Settings &S, ConfigFiles &Files, Job &J) {
  Section Top{S, ""};
  addRollouts(Top, Files.Call, J);
  addRewardModel(Top / "reward.reward_model", Files, J);
  addTeacher(S, Files.Call, J);
}
