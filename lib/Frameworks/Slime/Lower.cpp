//===- Lower.cpp - Lowers slime's flags to roles --------------------------===//

#include "Engines/Inference.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/Ray.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Slime/Slime.h"

using namespace meshc;
using namespace meshc::slime;
namespace core = meshc::megatron::key;

constexpr KeyMap Spellings{keys, "--"};

Count slime::sglangSize(const Settings &S, StringRef Short, StringRef Long) {
  return (S.node(Short).unset() ? S.count(Long) : S.count(Short)).orDefault(1);
}

// backends/megatron_utils/arguments.py: _hf_validate_args
static void compareWithCheckpoint(Settings &S, const Model &Own,
                                  const Model &Published, const Node *Config) {
  auto Compare = [&](const auto &Given, const auto &Wanted, StringRef What) {
    if (!Given.known() || !Wanted.known() || *Given == *Wanted)
      return;
    S.report(Rule::ConfigConflict, Severity::Error, Given.From,
             formatted("{} is {} here, but {} in the model of --hf-checkpoint, "
                       "so slime refuses to start",
                       What, Given, Wanted),
             {Wanted.From});
  };
  Compare(Own.Layers, Published.Layers, "the number of layers");
  Compare(Own.Hidden, Published.Hidden, "the hidden size");
  Compare(Own.Heads, Published.Heads, "the number of heads");
  if (Published.Experts.is(0))
    Compare(Own.Ffn, Published.Ffn, "the feed-forward size");
  if (!Config)
    return;
  if (const Node *Text = Config->find("text_config"))
    Config = Text;
  auto Number = [&](StringRef Key) {
    const Node *N = Config->find(Key);
    return N && (N->is(Node::Float) || N->is(Node::Integer))
               ? Value<double>::fixed(N->Real)
               : Value<double>();
  };
  Value<double> Base = Number("rope_parameters.rope_theta");
  Compare(S.number("--rotary-base").orDefault(10000),
          Base.known() ? Base : Number("rope_theta"), "--rotary-base");
  Compare(S.number("--norm-epsilon").orDefault(1e-5), Number("rms_norm_eps"),
          "--norm-epsilon");
  if (Config->find("tie_word_embeddings"))
    Compare(Own.Tied, Published.Tied, "the tying of the embeddings");
}

// backends/megatron_utils/arguments.py: _set_default_megatron_args
static Role megatronActor(Settings &S) {
  SettingsView V{S, Spellings};
  Role R = megatron::lowerSharedFlags(V);
  megatron::lowerModel(S, R);
  megatron_core::complete(V, megatron_core::unstatedRelease(), R);
  megatron::lowerBlocks(S, R.Model);
  // The model's flags often come from a program, and could hide another order.
  if (!R.Mesh.Order.known())
    R.Mesh.Order =
        Value<Axes>::assumed({Axis::Pp, Axis::Dp, Axis::Cp, Axis::Tp},
                             "that no unknown flag reorders the ranks");
  R.Mesh.Zero = Count::fixed(1);
  R.Extras.at(core::PadsSequences) = Flag::fixed(true);
  R.Extras.at(core::PacksMicrobatches) = S.flag("--use-dynamic-batch-size");
  R.Extras.at(core::EvalIters) = Count::fixed(0);
  R.Extras.at(core::OnlyInfers) = Flag::fixed(false);
  if (R.Extras[core::MoeTokenDispatcherType].is("allgather"))
    R.Extras.at(core::MoeTokenDispatcherType).Contents = "alltoall";
  // Its samples are as long as they turn out, whatever --seq-length says.
  R.Batch.Sequence = {};
  R.Checkpoint.Writes = {};
  if (R.isOff(core::Fp16))
    R.Training.Precision = Word{"bf16", R.Extras[core::Fp16].From};
  lowerState(WeightStorage::MasterCopy, R);
  megatron::lowerWhatIsTrained(S, /*Call=*/nullptr, R);
  return R;
}

static void lowerBatch(const Settings &S, Role &R) {
  SettingsView V{S, Spellings};
  for (CountKey Key : {key::Prompts, key::Steps, key::Oversampled})
    V.keep(Key, R);
  R.Extras.at(key::Repeats) = V[key::Repeats].orDefault(1);
  R.Extras.at(key::HostGpus) = V[key::HostGpus].orDefault(8);
  Batch &B = R.Batch;
  B.Micro = V[core::MicroBatchSize].orDefault(1);
  B.Global = R.Extras.at(core::GlobalBatchSize) = V[core::GlobalBatchSize];
  B.Accumulation = Count::fixed(1);
  const Count &Steps = R.Extras[key::Steps];
  Count Samples = productOf({V[key::Prompts], R.Extras[key::Repeats]}, "");
  if (B.Global.unset() && !Steps.unset())
    B.Global = Steps.known() && Samples.exceeds(*Steps - 1)
                   ? Count::derived(*Samples / *Steps, "samples / steps",
                                    {Samples, Steps})
                   : Count::unknown("the samples of a step are not known");
  B.Microbatches = B.Global.unset() ? Count::fixed(1) : Count();
}

// ray/placement_group.py: _get_placement_group_layout
static Role rolloutRole(const Settings &S, const Role &Actor,
                        const Model &Served) {
  bool Shares = S.isOn("--colocate").is(true);
  Count Gpus = S.count("--rollout-num-gpus"),
        Each = S.count("--rollout-num-gpus-per-engine").orDefault(1),
        Pp = sglangSize(S, "--sglang-pp-size",
                        "--sglang-pipeline-parallel-size");
  // Only from 0.3.1 on may colocated engines have other GPUs than the actor's.
  Flag MayDiffer = S.release().since({0, 3, 1});
  Cluster On = Shares && (!Gpus.known() || !*MayDiffer)
                   ? Actor.Cluster
                   : Cluster{.WorldSize = Gpus};
  if (Shares && On.WorldSize.known() && MayDiffer.From.isAssumed())
    On.WorldSize.From.assume(MayDiffer.From.Reason);
  if (!Shares && !S.isOn("--colocate").known())
    On.WorldSize = Count::unknown(S.isOn("--colocate").From.Reason);
  if (S.root().find("--sglang-config"))
    Each = Count::unknown("--sglang-config sizes the engines");
  if (S.root().find("--vllm-data-parallel-size"))
    Each = Count::unknown("a fork divides its vLLM engines into replicas");
  if (Count All = On.WorldSize.unset()
                      ? productOf({On.Nodes, On.GpusPerNode}, "")
                      : On.WorldSize;
      Each.known() && All.exceeds(*Each) && *All % *Each != 0)
    Each.From.assume("that no GPU is to stay without an engine");
  Role R = inference::makeRole(
      "rollout", On, Pp.is(1) ? Each : quotientOf(Each, Pp, "GPUs / pp"),
      Served);
  R.Mesh.Order = Value<Axes>::fixed({Axis::Dp, Axis::Pp, Axis::Tp});
  R.degree(Axis::Pp) = Pp;
  R.Pool = Shares ? 0 : 1;
  if (!S.isOn("--sglang-enable-dp-attention").is(false))
    R.Model.Heads = R.Model.KvHeads =
        Count::unknown("under dp attention, tp does not split the heads");
  return R;
}

Job slime::lower(Settings &S, ConfigFiles &Files) {
  Model Published;
  const Node *Config =
      lookUpModel(modelNameAt(S, "--hf-checkpoint"), Files, Published);
  bool Trains = !S.isOn("--debug-rollout-only").is(true),
       Generates =
           !S.root().hasAny("--debug-train-only --load-debug-rollout-data "
                            "--rollout-external-engine-addrs");
  reportRefusals(S, Trains, Generates);
  Role Actor = roleWithStockLoop();
  if (!Trains) {
    Actor.Mesh.Order = Value<Axes>::unknown("the job only generates");
    return Job::of(std::move(Actor));
  }
  if (S.word("--train-backend").is("fsdp")) {
    Actor.Mesh.Order = Value<Axes>::fixed({Axis::Dp, Axis::Cp});
    Actor.degree(Axis::Cp) = S.count("--context-parallel-size").orDefault(1);
    Actor.Mesh.Zero = Count::fixed(3);
    Actor.Model = Published;
  } else {
    Actor = megatronActor(S);
    compareWithCheckpoint(S, Actor.Model, Published, Config);
    Published = Actor.Model;
  }
  Actor.Name = "actor";
  Actor.Cluster = {.Nodes = S.count("--actor-num-nodes").orDefault(1),
                   .GpusPerNode =
                       S.count("--actor-num-gpus-per-node").orDefault(8)};
  Actor.Extras.at(ray::key::SavesTo) = S.word("--save");
  if (S.root().find("--megatron-config-path"))
    Actor.Extras.at(ray::key::Unread) =
        Word::fixed("the flags that --megatron-config-path gives to each role");
  lowerBatch(S, Actor);
  // ray/placement_group.py: only the product of the two sizes is asked of Ray.
  if (const Cluster &On = Actor.Cluster;
      On.Nodes.exceeds(1) && On.GpusPerNode.known() &&
      Actor.Extras[key::HostGpus].exceeds(*On.GpusPerNode))
    Actor.Cluster.RanksPerNode =
        Count::unknown("slime packs the actor's ranks onto larger hosts");
  Job J = Job::of(Actor);

  // The reference is a second set of weights in the actor's processes.
  if (S.isOn("--use-kl-loss").is(true) || S.number("--kl-coef").exceeds(0))
    J.Roles.push_back({.Name = "reference",
                       .Kind = RoleKind::Scores,
                       .Cluster = Actor.Cluster,
                       .Mesh = Actor.Mesh});
  if (S.word("--advantage-estimator").is("ppo")) {
    Role &R = J.Roles.emplace_back(Actor);
    R.Name = "critic";
    R.Memory = {};
    R.Checkpoint = {};
    R.Pool = *S.release().since({0, 3}) ? 0 : 2;
    if (Count Nodes = S.count("--critic-num-nodes"); R.Pool && !Nodes.unset())
      R.Cluster.Nodes = Nodes;
    if (Count Gpus = S.count("--critic-num-gpus-per-node");
        R.Pool && !Gpus.unset())
      R.Cluster.GpusPerNode = Gpus;
  }
  if (Generates && !S.count("--rollout-num-gpus").is(0))
    J.Roles.push_back(rolloutRole(S, Actor, Published));
  return J;
}
