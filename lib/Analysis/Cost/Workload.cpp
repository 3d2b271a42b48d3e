//===- Workload.cpp - A job as plain numbers ------------------------------===//

#include "Analysis/Cost/Workload.h"

using namespace meshc;

/// Memory.Slack, unless the framework is known to need more.
constexpr double UsualSlack = 0.25;

static int64_t replicasOf(const Role &R) {
  const Count &Replicate = R.degree(Axis::DpReplicate);
  if (R.Mesh.Zero.is(0))
    return 1;
  if (R.Memory.ShardGroups.known())
    return *R.Memory.ShardGroups;
  // Replicas that fill the mesh beside no shards are plain dp.
  return Replicate.known() && (Replicate.stated() || R.uses(Axis::DpShard))
             ? *Replicate
             : 1;
}

Tuning Tuning::of(const Role &R) {
  auto AtLeastOne = [](const Count &Size) { return Size.Contents.value_or(1); };
  return {.Dp = AtLeastOne(R.degree(Axis::Dp)),
          .Pp = AtLeastOne(R.degree(Axis::Pp)),
          .Cp = AtLeastOne(R.degree(Axis::Cp)),
          .Tp = AtLeastOne(R.degree(Axis::Tp)),
          .Ep = AtLeastOne(R.degree(Axis::Ep)),
          .VirtualStages =
              R.uses(Axis::Pp) ? AtLeastOne(R.Pipeline.VirtualStages) : 1,
          .Micro = AtLeastOne(R.Batch.Micro),
          .Microbatches = AtLeastOne(R.Batch.Microbatches),
          .Accumulation = AtLeastOne(R.Batch.Accumulation),
          .Zero = R.Mesh.Zero.Contents.value_or(3),
          .Replicas = replicasOf(R),
          .SequenceParallel = R.uses(Axis::Tp) &&
                              !R.Mesh.SequenceParallel.is(false) &&
                              !R.Mesh.SequenceParallel.unset(),
          .Recompute = R.Training.Recompute.Contents.value_or(Recompute::Full)};
}

int64_t Tuning::degree(Axis A) const {
  const int64_t Degrees[] = {Dp, Pp, Cp, Tp, Ep};
  assert(llvm::is_contained(MainAxes, A) && "a tuning has only the main axes");
  return Degrees[static_cast<size_t>(A)];
}

static void readMesh(const Role &R, Workload &W) {
  const Mesh &M = R.Mesh;
  for (Axis A : llvm::reverse(*M.Order))
    if (A != Axis::DpReplicate)
      W.Order.push_back(A == Axis::DpShard ? Axis::Dp : A);
  W.MaxShards = (R.Memory.ShardsByNode.is(true) ? R.Cluster.RanksPerNode
                                                : R.Memory.ShardRanks)
                    .Contents.value_or(W.MaxShards);

  const Count &Etp = R.degree(Axis::Etp);
  if (M.EtpFollowsTp)
    W.EtpAlone = W.EtpWithEp = Etp.stated() ? *Etp : 0;
  else if (!llvm::is_contained(M.ExpertsRecut, Axis::Tp))
    W.EtpWithEp = 0;
  else
    W.EtpWithEp = Etp.Contents.value_or(1);

  Axes Overlapped = M.Overlapped.Contents.value_or(Axes());
  W.OverlapsTp = llvm::is_contained(Overlapped, Axis::Tp);
  W.OverlapsDp = llvm::is_contained(Overlapped, Axis::Dp);
}

static void readPipeline(const Pipeline &P, Workload &W) {
  W.Kind = P.Kind.Contents.value_or(Schedule::OneFOneB);
  W.StageLayers = P.StageLayers.Contents.value_or(W.StageLayers);
  W.EmbeddingLayers = P.EmbeddingLayers.Contents.value_or(0);
  W.HeadLayers = P.HeadLayers.Contents.value_or(0);
  W.SparesGoFirst = P.SparesGoFirst.is(true);
}

static void readTraining(const Role &R, Workload &W,
                         std::vector<std::string> &Uncounted) {
  const Memory &M = R.Memory;
  auto Bytes = [&](const Value<double> &Each, StringRef What) {
    return lacks(Each, What, Uncounted) ? 0 : *Each;
  };
  W.WeightBytes = Bytes(M.Weights, "the weights");
  W.GradientBytes = Bytes(M.Gradients, "the gradients");
  W.OptimizerBytes = Bytes(M.Optimizer, "the optimizer state");
  if (M.Undescribed.known())
    Uncounted.push_back(*M.Undescribed);
  W.FusesLoss = !M.FusesLoss.is(false);
  W.FusesLayers = !M.FusesLayers.is(false);
  W.CopiesGradients = M.CopiesGradients.is(true);
  W.KeepsGathered = M.KeepsGathered.is(true);
  W.Slack = M.Slack.Contents.value_or(UsualSlack);

  const Training &T = R.Training;
  W.ElementBytes = T.Precision.is("fp32") ? 4 : 2;
  W.UsesFp8 = T.Precision.is("fp8") && W.Card.HasFp8;
  W.Flash = !T.FlashAttention.is(false);
  W.Dropout = T.Dropout.is(true);
  W.SelectiveShare = T.SelectiveShare.Contents.value_or(0);
  W.RecomputedLayers = T.RecomputedLayers.Contents.value_or(W.RecomputedLayers);
}

Expected<Workload> Workload::of(const Role &R,
                                std::vector<std::string> &Uncounted) {
  Expected<Architecture> Shape = Architecture::of(R.Model, Uncounted);
  if (!Shape)
    return Shape.takeError();
  if (!R.Mesh.Order.known())
    return failure(R.Mesh.Order.From.Reason);
  Workload W{.Model = *Shape,
             .Card = gpuOf(R.Cluster),
             .FastDomain = R.Cluster.FastDomain.Contents.value_or(0),
             .Sequence =
                 static_cast<double>(R.Batch.Sequence.Contents.value_or(0))};
  readMesh(R, W);
  readPipeline(R.Pipeline, W);
  readTraining(R, W, Uncounted);
  return W;
}

int64_t Workload::etp(const Tuning &T) const {
  int64_t Stated = T.Ep > 1 ? EtpWithEp : EtpAlone;
  return Stated > 0 ? Stated : T.Tp;
}

int64_t Workload::ranksPerStage(const Tuning &T) const {
  return T.Dp * T.Cp * T.Tp * (epAddsRanks() ? T.Ep : 1);
}
