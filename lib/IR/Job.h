//===- Job.h - The mesh IR ------------------------------------------------===//
//
// A job is plain data. It may describe a mesh that cannot exist, or no check
// could explain why; the invariants that code may rely on are in Verifier.h.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_IR_JOB_H
#define MESHC_IR_JOB_H

#include "IR/Axis.h"
#include "IR/Checkpoint.h"
#include "IR/Launch.h"
#include "IR/Model.h"
#include "IR/Release.h"
#include "Support/Topology.h"

#include <map>

namespace meshc {

struct Cluster {
  Count Nodes;
  Count GpusPerNode;
  /// GPUs on one fast fabric.
  Count FastDomain;
  /// The scheduler keeps each run of this many nodes in one block.
  Count Segment;
  Word Gpu;
  /// These override what is known of that GPU. Bandwidths are in GB/s, one way.
  Value<double> GpuMemoryGiB;
  Value<double> GpuTflops;
  Value<double> HbmBandwidth;
  Value<double> FabricBandwidth;
  Value<double> NetworkBandwidth;
  /// The hosts, in rank order. Their slots count only if GpusPerNode is not
  /// stated.
  Value<HostList> Hosts;
  Value<meshc::Topology> Topology;
  /// Fewer than the GPUs only if the whole job fits in part of a node.
  Count RanksPerNode;
  Count WorldSize;
};

struct Mesh {
  /// An unset degree is whatever the others leave.
  PerAxis<Count> Degrees;
  /// The axes that multiply to the world size, outermost first.
  Value<Axes> Order;
  /// The expert mesh cuts the ranks along ExpertsRecut again, into the axes of
  /// ExpertOrder. Both are empty where ep is an axis of Order.
  Axes ExpertOrder;
  Axes ExpertsRecut;
  /// What dp x cp shards: 0 nothing, 1 optimizer state, 2 also gradients, 3
  /// also weights.
  Count Zero;
  Flag SequenceParallel;
  /// The axes whose traffic goes on behind the computation.
  Value<Axes> Overlapped;
  /// Whether an unset etp equals tp.
  bool EtpFollowsTp = false;
  /// Whether the framework lowers tp and pp, unasked, to fit a small world.
  Flag ShrinksToFit;
};

enum class Schedule { GPipe, OneFOneB, ZeroBubble };

template <> struct Spelling<Schedule> {
  static constexpr StringLiteral Names[] = {"gpipe", "1f1b", "zero-bubble"};
};

struct Pipeline {
  Value<Schedule> Kind;
  /// Stages that one rank holds.
  Count VirtualStages;
  /// The layers of each stage, if the job spells them out.
  Value<std::vector<int64_t>> StageLayers;
  /// Without StageLayers, the layers are dealt evenly, with the embedding and
  /// the head counting as this many.
  Count EmbeddingLayers;
  Count HeadLayers;
  /// Whether spare layers go to the first stages, and not to the middle ones.
  Flag SparesGoFirst;
};

/// Global = dp x Micro x Microbatches x Accumulation, in samples.
struct Batch {
  Count Global;
  Count Micro;
  Count Microbatches;
  Count Accumulation;
  /// Micro x Microbatches, where a framework takes that as a setting.
  Count Local;
  Count Sequence;
  /// The axes whose ranks read different samples.
  Value<Axes> SplitOver;
  /// The axes that stand for dp in the equation above.
  Value<Axes> CountedOver;
};

/// Which activations are computed again in the backward pass.
enum class Recompute { None, Selective, Full };

template <> struct Spelling<Recompute> {
  static constexpr StringLiteral Names[] = {"none", "selective", "full"};
};

struct Training {
  Word Precision;
  Word GradientPrecision;
  Word Optimizer;
  Value<meshc::Recompute> Recompute;
  /// The share of each layer that "selective" computes again, beyond the
  /// attention scores.
  Value<double> SelectiveShare;
  /// The layers of each stage that "full" computes again, if not all.
  Count RecomputedLayers;
  Flag FlashAttention;
  Flag Dropout;
  /// Whether the copies of a shard start from the same weights.
  Flag ReplicasStartEqual;
};

/// What the framework keeps on a GPU.
struct Memory {
  /// Bytes for each parameter, before any sharding. One is unknown where it may
  /// be next to nothing, as under LoRA or offloading.
  Value<double> Weights;
  Value<double> Gradients;
  Value<double> Optimizer;
  /// Assumed, where the program may freeze or compress weights unseen.
  Flag TrainsAll;
  /// Assumed, where samples may be short or activations may leave the GPU.
  Flag KeepsActivations;
  /// Whether the loss works on the logits in place.
  Flag FusesLoss;
  /// Whether a norm and a gated activation are one kernel each, which keeps
  /// only its input.
  Flag FusesLayers;
  /// Whether replicas reduce a copy of their gradients, as in PyTorch's DDP.
  Flag CopiesGradients;
  /// Whether sharded weights stay gathered while a pipeline runs.
  Flag KeepsGathered;
  /// What the allocator needs beyond the activations, as a share of them.
  Value<double> Slack;
  /// Where the state is sharded over fewer ranks than hold it: over those of a
  /// node, over so many, or once in each of so many groups.
  Flag ShardsByNode;
  Count ShardRanks;
  Count ShardGroups;
  /// What it keeps besides, such as "the reference model".
  Word Undescribed;
};

/// The state of the gradients at a clip: averaged over the replicas, not yet,
/// or already taken off the parameters by the optimizer.
enum class ClipTime { Reduced, Unreduced, Released };

template <> struct Spelling<ClipTime> {
  static constexpr StringLiteral Names[] = {"reduced", "unreduced", "released"};
};

struct Gradients {
  Flag Clipped;
  Value<double> MaxNorm;
  /// The axes over which the squared norm is summed.
  Value<Axes> NormOver;
  /// An axis that is here twice is reduced twice.
  Value<Axes> ReduceOver;
  Flag SyncTied;
  Value<ClipTime> ClippedWhen;
};

struct Loss {
  /// False for a mean of per-rank, per-microbatch means.
  Flag WeightsTokens;
  Flag EqualTokens;
};

enum class RankKind { Global, Local };

template <> struct Spelling<RankKind> {
  static constexpr StringLiteral Names[] = {"rank", "local-rank"};
};

enum class FsdpVersion { One, Two };

template <> struct Spelling<FsdpVersion> {
  static constexpr StringLiteral Names[] = {"fsdp1", "fsdp2"};
};

/// What a program's loading of data makes the same: the batches of all ranks,
/// the samples that they shuffle each for itself, their random draws, or the
/// order of all epochs.
enum class Repetition { Batches, Samples, Draws, Order };

template <> struct Spelling<Repetition> {
  static constexpr StringLiteral Names[] = {"batches", "samples", "draws",
                                            "order"};
};

/// What only the entry script and its libraries decide.
struct Program {
  /// What a launcher's config wraps the model in.
  Value<FsdpVersion> Wrapper;
  /// The number by which a rank picks its GPU.
  Value<RankKind> Device;
  /// A call that needs every rank, and the test that keeps some from it.
  Word LoneCall;
  Word RankTest;
  /// Such a call, and a test on a rank's own batch or loss that may skip it.
  Word SkippedCall;
  Word DataTest;
  /// Whether the loss comes from a forward pass that goes around DDP.
  Flag BypassesWrapper;
  Value<Repetition> Repeats;
  /// A call that needs the global rank, and is given the local one.
  Word TakesLocalRank;
  /// The world size that it gives to init_process_group, if that is a constant.
  Count WorldSize;
  /// The ranks that each of its processes starts. It is unset if there are
  /// none.
  Count SpawnedRanks;
  /// Whether every rank loads a checkpoint onto the GPU that saved it.
  Flag LoadsOntoOneGpu;
  /// The `device_map` by which every rank spreads the model over all its GPUs.
  Word DeviceMap;
};

/// Names a value among a role's Extras. Each is declared once as a constant, so
/// a misspelt name or a wrong type does not compile.
template <typename T> struct ExtraKey {
  StringLiteral Name;
};
using CountKey = ExtraKey<int64_t>;
using FlagKey = ExtraKey<bool>;
using WordKey = ExtraKey<std::string>;

/// Settings that only the rules of a framework or of its engines read.
struct Extras {
  template <typename T> using Table = std::map<std::string, Value<T>>;
  std::tuple<Table<int64_t>, Table<bool>, Table<std::string>> Tables;

  /// An absent value is unset.
  template <typename T> const Value<T> &operator[](ExtraKey<T> Key) const {
    static const Value<T> Unset;
    const Table<T> &Values = std::get<Table<T>>(Tables);
    auto Found = Values.find(Key.Name.str());
    return Found == Values.end() ? Unset : Found->second;
  }
  /// The value, which is added if it is absent.
  template <typename T> Value<T> &at(ExtraKey<T> Key) {
    return std::get<Table<T>>(Tables)[Key.Name.str()];
  }
  template <typename T> void erase(ExtraKey<T> Key) {
    std::get<Table<T>>(Tables).erase(Key.Name.str());
  }
  /// Takes each value of \p Other, in place of any under the same key.
  void add(const Extras &Other) {
    auto Take = [&]<typename T>(const Table<T> &Values) {
      for (const auto &[Name, V] : Values)
        std::get<Table<T>>(Tables)[Name] = V;
    };
    std::apply([&](const auto &...Each) { (Take(Each), ...); }, Other.Tables);
  }
};

enum class RoleKind { Trains, Scores, Generates };

template <> struct Spelling<RoleKind> {
  static constexpr StringLiteral Names[] = {"trains", "scores", "generates"};
};

/// One model at work in a job, such as the actor, the reference or the rollout
/// engine of reinforcement learning. Plain training has one role.
struct Role {
  /// Empty if the role is the job's only one.
  std::string Name;
  RoleKind Kind = RoleKind::Trains;
  /// Roles with the same pool number run on the same GPUs. Each states its own
  /// size in Cluster, since frameworks give each role its own keys for that.
  unsigned Pool = 0;
  /// The library whose version decides the role's rules. A framework that
  /// embeds none may be its own engine.
  Release Engine;
  meshc::Cluster Cluster;
  meshc::Mesh Mesh;
  meshc::Pipeline Pipeline;
  meshc::Batch Batch;
  meshc::Model Model;
  meshc::Training Training;
  meshc::Memory Memory;
  meshc::Gradients Gradients;
  meshc::Loss Loss;
  meshc::Checkpoint Checkpoint;
  meshc::Saved Saved;
  meshc::Program Program;
  meshc::Extras Extras;

  Count &degree(Axis A) { return Mesh.Degrees[A]; }
  const Count &degree(Axis A) const { return Mesh.Degrees[A]; }
  /// Whether \p A is known to have more than one rank.
  bool uses(Axis A) const { return degree(A).exceeds(1); }
  /// Whether \p A is known to have one rank.
  bool omits(Axis A) const { return degree(A).is(1); }
  /// Whether a switch is known to be on, or known to be off.
  bool isOn(FlagKey Switch) const { return Extras[Switch].is(true); }
  bool isOff(FlagKey Switch) const { return Extras[Switch].is(false); }
};

struct Job {
  /// Where a finding goes when none of its operands is written in this file.
  Location Loc;
  /// The configs and the entry script that the file names, and the modules that
  /// the script imports.
  std::vector<Location> Configs;
  /// Those of the configs that were found only by the end of their path.
  std::vector<const SourceFile *> GuessedConfigs;
  Release Framework;
  meshc::Launch Launch;
  /// Never empty. The first is the role that the job trains.
  std::vector<Role> Roles{1};

  static Job of(Role Trained);

  /// The role whose ranks the launcher starts, and whose mesh and batch stand
  /// for the job's own.
  Role &trained() { return Roles.front(); }
  const Role &trained() const { return Roles.front(); }
  bool reads(const SourceFile *Config) const {
    return llvm::any_of(Configs,
                        [&](Location At) { return At.File == Config; });
  }
};

} // namespace meshc

#endif // MESHC_IR_JOB_H
