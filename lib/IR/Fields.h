//===- Fields.h - The list of a job's values ------------------------------===//
//
// This one list drives the IR's text form, the verifier, `meshc show` and the
// trial edits behind suggestions.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_IR_FIELDS_H
#define MESHC_IR_FIELDS_H

#include "IR/Job.h"

namespace meshc {

/// Calls \p Visit(Section, Key, Value) on each Value that every job has.
template <typename JobT, typename Visitor>
void forEachField(JobT &J, Visitor Visit) {
  auto VisitDegrees = [&](StringRef Section, auto &Degrees) {
    for (size_t I = 0; I < NumAxes; ++I)
      Visit(Section, Spelling<Axis>::Names[I], Degrees.Slots[I]);
  };

  Visit("framework", "version", J.Framework.Label);

  Visit("cluster", "nodes", J.Cluster.Nodes);
  Visit("cluster", "gpus_per_node", J.Cluster.GpusPerNode);
  Visit("cluster", "fast_domain", J.Cluster.FastDomain);
  Visit("cluster", "gpu", J.Cluster.Gpu);
  Visit("cluster", "gpu_memory_gib", J.Cluster.GpuMemoryGiB);
  Visit("cluster", "gpu_tflops", J.Cluster.GpuTflops);
  Visit("cluster", "hbm_gb_per_s", J.Cluster.HbmBandwidth);
  Visit("cluster", "fabric_gb_per_s", J.Cluster.FabricBandwidth);
  Visit("cluster", "network_gb_per_s", J.Cluster.NetworkBandwidth);
  Visit("cluster", "hosts", J.Cluster.Hosts);
  Visit("cluster", "topology", J.Cluster.Topology);
  Visit("cluster", "ranks_per_node", J.Cluster.RanksPerNode);
  Visit("cluster", "world_size", J.Cluster.WorldSize);

  VisitDegrees("mesh", J.Mesh.Degrees);
  Visit("mesh", "order", J.Mesh.Order);
  Visit("mesh", "zero", J.Mesh.Zero);
  Visit("mesh", "sequence_parallel", J.Mesh.SequenceParallel);
  Visit("mesh", "overlap", J.Mesh.Overlapped);
  Visit("mesh", "shrinks_to_fit", J.Mesh.ShrinksToFit);

  Visit("pipeline", "schedule", J.Pipeline.Kind);
  Visit("pipeline", "virtual_stages", J.Pipeline.VirtualStages);
  Visit("pipeline", "stage_layers", J.Pipeline.StageLayers);
  Visit("pipeline", "embedding_layers", J.Pipeline.EmbeddingLayers);
  Visit("pipeline", "head_layers", J.Pipeline.HeadLayers);
  Visit("pipeline", "spares_go_first", J.Pipeline.SparesGoFirst);

  Visit("batch", "global", J.Batch.Global);
  Visit("batch", "micro", J.Batch.Micro);
  Visit("batch", "microbatches", J.Batch.Microbatches);
  Visit("batch", "accumulation", J.Batch.Accumulation);
  Visit("batch", "local", J.Batch.Local);
  Visit("batch", "sequence", J.Batch.Sequence);
  Visit("batch", "split_over", J.Batch.SplitOver);
  Visit("batch", "counted_over", J.Batch.CountedOver);

  Visit("model", "family", J.Model.Family);
  Visit("model", "layers", J.Model.Layers);
  Visit("model", "hidden", J.Model.Hidden);
  Visit("model", "heads", J.Model.Heads);
  Visit("model", "kv_heads", J.Model.KvHeads);
  Visit("model", "ffn", J.Model.Ffn);
  Visit("model", "vocab", J.Model.Vocab);
  Visit("model", "gated", J.Model.Gated);
  Visit("model", "tied", J.Model.Tied);
  Visit("model", "experts", J.Model.Experts);
  Visit("model", "top_k", J.Model.TopK);
  Visit("model", "expert_ffn", J.Model.ExpertFfn);
  Visit("model", "head_size", J.Model.HeadSize);
  Visit("model", "positions", J.Model.Positions);
  Visit("model", "shared_ffn", J.Model.SharedFfn);
  Visit("model", "dense_layers", J.Model.DenseLayers);
  Visit("model", "expert_period", J.Model.ExpertPeriod);
  Visit("model", "query_rank", J.Model.QueryRank);
  Visit("model", "kv_rank", J.Model.KvRank);
  Visit("model", "rope_size", J.Model.RopeSize);
  Visit("model", "value_size", J.Model.ValueSize);
  Visit("model", "parts", J.Model.Parts);
  Visit("model", "undescribed", J.Model.Undescribed);
  Visit("model", "vocab_multiple", J.Model.VocabMultiple);

  Visit("training", "precision", J.Training.Precision);
  Visit("training", "gradient_precision", J.Training.GradientPrecision);
  Visit("training", "optimizer", J.Training.Optimizer);
  Visit("training", "recompute", J.Training.Recompute);
  Visit("training", "selective_share", J.Training.SelectiveShare);
  Visit("training", "recomputed_layers", J.Training.RecomputedLayers);
  Visit("training", "flash_attention", J.Training.FlashAttention);
  Visit("training", "dropout", J.Training.Dropout);
  Visit("training", "replicas_start_equal", J.Training.ReplicasStartEqual);

  Visit("memory", "weights", J.Memory.Weights);
  Visit("memory", "gradients", J.Memory.Gradients);
  Visit("memory", "optimizer", J.Memory.Optimizer);
  Visit("memory", "trains_all", J.Memory.TrainsAll);
  Visit("memory", "keeps_activations", J.Memory.KeepsActivations);
  Visit("memory", "fuses_loss", J.Memory.FusesLoss);
  Visit("memory", "keeps_gathered", J.Memory.KeepsGathered);
  Visit("memory", "slack", J.Memory.Slack);
  Visit("memory", "shards_by_node", J.Memory.ShardsByNode);
  Visit("memory", "shard_ranks", J.Memory.ShardRanks);
  Visit("memory", "shard_groups", J.Memory.ShardGroups);
  Visit("memory", "undescribed", J.Memory.Undescribed);

  Visit("gradients", "clipped", J.Gradients.Clipped);
  Visit("gradients", "max_norm", J.Gradients.MaxNorm);
  Visit("gradients", "norm_over", J.Gradients.NormOver);
  Visit("gradients", "reduce_over", J.Gradients.ReduceOver);
  Visit("gradients", "sync_tied", J.Gradients.SyncTied);
  Visit("gradients", "clipped_when", J.Gradients.ClippedWhen);

  Visit("loss", "weights_tokens", J.Loss.WeightsTokens);
  Visit("loss", "equal_tokens", J.Loss.EqualTokens);

  Visit("checkpoint", "resume", J.Checkpoint.Resume);
  Visit("checkpoint", "save", J.Checkpoint.Save);
  Visit("checkpoint", "fallback", J.Checkpoint.Fallback);
  Visit("checkpoint", "fallback_is_whole", J.Checkpoint.FallbackIsWhole);
  Visit("checkpoint", "step_prefix", J.Checkpoint.StepPrefix);
  Visit("checkpoint", "tracker", J.Checkpoint.Tracker);
  Visit("checkpoint", "step", J.Checkpoint.Step);
  Visit("checkpoint", "takes_step_folder", J.Checkpoint.TakesStepFolder);
  Visit("checkpoint", "stops_if_absent", J.Checkpoint.StopsIfAbsent);
  Visit("checkpoint", "loads_optimizer", J.Checkpoint.LoadsOptimizer);
  Visit("checkpoint", "loads_position", J.Checkpoint.LoadsPosition);
  Visit("checkpoint", "writes", J.Checkpoint.Writes);
  Visit("checkpoint", "counts_steps", J.Checkpoint.CountsSteps);

  Visit("saved", "format", J.Saved.Format);
  Visit("saved", "zero", J.Saved.Zero);
  Visit("saved", "virtual_stages", J.Saved.VirtualStages);
  Visit("saved", "global_batch", J.Saved.GlobalBatch);
  Visit("saved", "has_optimizer", J.Saved.HasOptimizer);
  Visit("saved", "missing_weights", J.Saved.MissingWeights);
  Visit("saved", "missing_optimizer", J.Saved.MissingOptimizer);
  Visit("saved", "absence", J.Saved.Absence);
  VisitDegrees("saved_mesh", J.Saved.Degrees);

  Visit("program", "wrapper", J.Program.Wrapper);
  Visit("program", "device", J.Program.Device);
  Visit("program", "lone_call", J.Program.LoneCall);
  Visit("program", "rank_test", J.Program.RankTest);

  Visit("launch", "command", J.Launch.Command);
  Visit("launch", "setup", J.Launch.Setup);
  Visit("launch", "image", J.Launch.Container.Image);
  Visit("launch", "container", J.Launch.Container.Runtime);
  Visit("launch", "mounts", J.Launch.Container.Mounts);
  Visit("launch", "cpus_per_gpu", J.Launch.CpusPerGpu);
  Visit("launch", "memory_per_gpu_gib", J.Launch.MemoryPerGpuGiB);
  Visit("launch", "bind_cpus", J.Launch.BindsCpus);
  Visit("launch", "is_scripted", J.Launch.IsScripted);
  Visit("launch", "allocated_nodes", J.Launch.AllocatedNodes);
  Visit("launch", "allocated_tasks", J.Launch.AllocatedTasks);
  Visit("launch", "allocated_gpus", J.Launch.AllocatedGpus);
  Visit("launch", "env_is_whole", J.Launch.EnvIsWhole);
  Visit("launch", "rank_is_batch_shells", J.Launch.RankExpandedBeforeLaunch);
  Visit("launch", "picks_gpu_by_local_rank", J.Launch.PicksGpuByLocalRank);
  Visit("launch", "swaps_ranks", J.Launch.SwapsRanks);

  Visit("step", "launcher", J.Launch.Step.Launcher);
  Visit("step", "nodes", J.Launch.Step.Nodes);
  Visit("step", "tasks", J.Launch.Step.Tasks);
  Visit("step", "tasks_per_node", J.Launch.Step.TasksPerNode);
  Visit("step", "slots", J.Launch.Step.Slots);
  Visit("step", "hosts", J.Launch.Step.Hosts);
  Visit("step", "gpus_per_node", J.Launch.Step.GpusPerNode);
  Visit("step", "gpus_per_task", J.Launch.Step.GpusPerTask);
  Visit("step", "cpus", J.Launch.Step.Cpus);
  Visit("step", "round_robin", J.Launch.Step.RoundRobin);
  Visit("step", "may_be_uneven", J.Launch.Step.MayBeUneven);
  Visit("step", "in_background", J.Launch.Step.InBackground);
  Visit("step", "in_container", J.Launch.Step.InContainer);

  Visit("agent", "launcher", J.Launch.Agent.Launcher);
  Visit("agent", "nodes", J.Launch.Agent.Nodes);
  Visit("agent", "workers", J.Launch.Agent.Workers);
  Visit("agent", "hosts", J.Launch.Agent.Hosts);
  Visit("agent", "starts_other_nodes", J.Launch.Agent.StartsOtherNodes);
  Visit("agent", "is_standalone", J.Launch.Agent.IsStandalone);
  Visit("agent", "needs_node_rank", J.Launch.Agent.NeedsNodeRank);
  Visit("agent", "sorts_hosts_by_name", J.Launch.Agent.SortsHostsByName);
  Visit("agent", "node_rank", J.Launch.Agent.NodeRank);
  Visit("agent", "node_rank_is_batch_shells",
        J.Launch.Agent.NodeRankExpandedBeforeLaunch);
  Visit("agent", "first_node_rank", J.Launch.Agent.FirstNodeRank);
  Visit("agent", "master", J.Launch.Agent.Master);
  Visit("agent", "master_is_a_host", J.Launch.Agent.MasterIsAHost);
  Visit("agent", "meeting_point_varies", J.Launch.Agent.MeetingPointVaries);
}

/// Calls \p Visit(Section, Map) on each map of Values with free keys.
template <typename JobT, typename Visitor>
void forEachTable(JobT &J, Visitor Visit) {
  Visit("env", J.Launch.Env);
  Visit("extra_env", J.Launch.Implied);
  Visit("slurm", J.Launch.Slurm);
  Visit("extra_counts", std::get<0>(J.Extras.Tables));
  Visit("extra_flags", std::get<1>(J.Extras.Tables));
  Visit("extra_words", std::get<2>(J.Extras.Tables));
}

/// Calls \p Visit(Section, Key, Value) on every Value.
template <typename JobT, typename Visitor>
void forEachValue(JobT &J, Visitor Visit) {
  forEachField(J, Visit);
  forEachTable(J, [&](StringRef Section, auto &Table) {
    for (auto &[Key, V] : Table)
      Visit(Section, Key, V);
  });
}

} // namespace meshc

#endif // MESHC_IR_FIELDS_H
