//===- Fields.h - The list of a job's values ------------------------------===//
//
// Whatever treats all values alike walks this one list, such as the IR's text
// form, the verifier, `meshc show` and the trial edits behind suggestions.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_IR_FIELDS_H
#define MESHC_IR_FIELDS_H

#include "IR/Job.h"

namespace meshc {

/// Calls \p Visit(Section, Key, Value) on each Value that every role has.
template <typename RoleT, typename Visitor>
void forEachField(RoleT &R, Visitor Visit) {
  auto VisitDegrees = [&](StringRef Section, auto &Degrees) {
    for (size_t I = 0; I < NumAxes; ++I)
      Visit(Section, Spelling<Axis>::Names[I], Degrees.Slots[I]);
  };

  Visit("cluster", "nodes", R.Cluster.Nodes);
  Visit("cluster", "gpus_per_node", R.Cluster.GpusPerNode);
  Visit("cluster", "fast_domain", R.Cluster.FastDomain);
  Visit("cluster", "segment", R.Cluster.Segment);
  Visit("cluster", "gpu", R.Cluster.Gpu);
  Visit("cluster", "gpu_memory_gib", R.Cluster.GpuMemoryGiB);
  Visit("cluster", "gpu_tflops", R.Cluster.GpuTflops);
  Visit("cluster", "hbm_gb_per_s", R.Cluster.HbmBandwidth);
  Visit("cluster", "fabric_gb_per_s", R.Cluster.FabricBandwidth);
  Visit("cluster", "network_gb_per_s", R.Cluster.NetworkBandwidth);
  Visit("cluster", "hosts", R.Cluster.Hosts);
  Visit("cluster", "topology", R.Cluster.Topology);
  Visit("cluster", "ranks_per_node", R.Cluster.RanksPerNode);
  Visit("cluster", "world_size", R.Cluster.WorldSize);

  VisitDegrees("mesh", R.Mesh.Degrees);
  Visit("mesh", "order", R.Mesh.Order);
  Visit("mesh", "zero", R.Mesh.Zero);
  Visit("mesh", "sequence_parallel", R.Mesh.SequenceParallel);
  Visit("mesh", "overlap", R.Mesh.Overlapped);
  Visit("mesh", "shrinks_to_fit", R.Mesh.ShrinksToFit);

  Visit("pipeline", "schedule", R.Pipeline.Kind);
  Visit("pipeline", "virtual_stages", R.Pipeline.VirtualStages);
  Visit("pipeline", "stage_layers", R.Pipeline.StageLayers);
  Visit("pipeline", "embedding_layers", R.Pipeline.EmbeddingLayers);
  Visit("pipeline", "head_layers", R.Pipeline.HeadLayers);
  Visit("pipeline", "spares_go_first", R.Pipeline.SparesGoFirst);

  Visit("batch", "global", R.Batch.Global);
  Visit("batch", "micro", R.Batch.Micro);
  Visit("batch", "microbatches", R.Batch.Microbatches);
  Visit("batch", "accumulation", R.Batch.Accumulation);
  Visit("batch", "local", R.Batch.Local);
  Visit("batch", "sequence", R.Batch.Sequence);
  Visit("batch", "split_over", R.Batch.SplitOver);
  Visit("batch", "counted_over", R.Batch.CountedOver);

  Visit("model", "family", R.Model.Family);
  Visit("model", "layers", R.Model.Layers);
  Visit("model", "hidden", R.Model.Hidden);
  Visit("model", "heads", R.Model.Heads);
  Visit("model", "kv_heads", R.Model.KvHeads);
  Visit("model", "ffn", R.Model.Ffn);
  Visit("model", "vocab", R.Model.Vocab);
  Visit("model", "gated", R.Model.Gated);
  Visit("model", "tied", R.Model.Tied);
  Visit("model", "experts", R.Model.Experts);
  Visit("model", "top_k", R.Model.TopK);
  Visit("model", "expert_ffn", R.Model.ExpertFfn);
  Visit("model", "head_size", R.Model.HeadSize);
  Visit("model", "positions", R.Model.Positions);
  Visit("model", "shared_ffn", R.Model.SharedFfn);
  Visit("model", "dense_layers", R.Model.DenseLayers);
  Visit("model", "expert_period", R.Model.ExpertPeriod);
  Visit("model", "query_rank", R.Model.QueryRank);
  Visit("model", "kv_rank", R.Model.KvRank);
  Visit("model", "rope_size", R.Model.RopeSize);
  Visit("model", "value_size", R.Model.ValueSize);
  Visit("model", "parts", R.Model.Parts);
  Visit("model", "undescribed", R.Model.Undescribed);
  Visit("model", "vocab_multiple", R.Model.VocabMultiple);

  Visit("training", "precision", R.Training.Precision);
  Visit("training", "gradient_precision", R.Training.GradientPrecision);
  Visit("training", "optimizer", R.Training.Optimizer);
  Visit("training", "recompute", R.Training.Recompute);
  Visit("training", "selective_share", R.Training.SelectiveShare);
  Visit("training", "recomputed_layers", R.Training.RecomputedLayers);
  Visit("training", "flash_attention", R.Training.FlashAttention);
  Visit("training", "dropout", R.Training.Dropout);
  Visit("training", "replicas_start_equal", R.Training.ReplicasStartEqual);

  Visit("memory", "weights", R.Memory.Weights);
  Visit("memory", "gradients", R.Memory.Gradients);
  Visit("memory", "optimizer", R.Memory.Optimizer);
  Visit("memory", "trains_all", R.Memory.TrainsAll);
  Visit("memory", "keeps_activations", R.Memory.KeepsActivations);
  Visit("memory", "fuses_loss", R.Memory.FusesLoss);
  Visit("memory", "fuses_layers", R.Memory.FusesLayers);
  Visit("memory", "copies_gradients", R.Memory.CopiesGradients);
  Visit("memory", "keeps_gathered", R.Memory.KeepsGathered);
  Visit("memory", "slack", R.Memory.Slack);
  Visit("memory", "shards_by_node", R.Memory.ShardsByNode);
  Visit("memory", "shard_ranks", R.Memory.ShardRanks);
  Visit("memory", "shard_groups", R.Memory.ShardGroups);
  Visit("memory", "undescribed", R.Memory.Undescribed);

  Visit("gradients", "clipped", R.Gradients.Clipped);
  Visit("gradients", "max_norm", R.Gradients.MaxNorm);
  Visit("gradients", "norm_over", R.Gradients.NormOver);
  Visit("gradients", "reduce_over", R.Gradients.ReduceOver);
  Visit("gradients", "sync_tied", R.Gradients.SyncTied);
  Visit("gradients", "clipped_when", R.Gradients.ClippedWhen);

  Visit("loss", "weights_tokens", R.Loss.WeightsTokens);
  Visit("loss", "equal_tokens", R.Loss.EqualTokens);

  Visit("checkpoint", "resume", R.Checkpoint.Resume);
  Visit("checkpoint", "save", R.Checkpoint.Save);
  Visit("checkpoint", "fallback", R.Checkpoint.Fallback);
  Visit("checkpoint", "fallback_is_whole", R.Checkpoint.FallbackIsWhole);
  Visit("checkpoint", "step_prefix", R.Checkpoint.StepPrefix);
  Visit("checkpoint", "tracker", R.Checkpoint.Tracker);
  Visit("checkpoint", "step", R.Checkpoint.Step);
  Visit("checkpoint", "takes_step_folder", R.Checkpoint.TakesStepFolder);
  Visit("checkpoint", "stops_if_absent", R.Checkpoint.StopsIfAbsent);
  Visit("checkpoint", "loads_optimizer", R.Checkpoint.LoadsOptimizer);
  Visit("checkpoint", "loads_position", R.Checkpoint.LoadsPosition);
  Visit("checkpoint", "writes", R.Checkpoint.Writes);
  Visit("checkpoint", "counts_steps", R.Checkpoint.CountsSteps);
  Visit("checkpoint", "needs_all_shards", R.Checkpoint.NeedsAllShards);

  Visit("saved", "format", R.Saved.Format);
  Visit("saved", "zero", R.Saved.Zero);
  Visit("saved", "virtual_stages", R.Saved.VirtualStages);
  Visit("saved", "global_batch", R.Saved.GlobalBatch);
  Visit("saved", "has_optimizer", R.Saved.HasOptimizer);
  Visit("saved", "missing_weights", R.Saved.MissingWeights);
  Visit("saved", "missing_optimizer", R.Saved.MissingOptimizer);
  Visit("saved", "absence", R.Saved.Absence);
  Visit("saved", "saver", R.Saved.Saver);
  VisitDegrees("saved_mesh", R.Saved.Degrees);
  Visit("saved_model", "layers", R.Saved.Shape.Layers);
  Visit("saved_model", "hidden", R.Saved.Shape.Hidden);
  Visit("saved_model", "heads", R.Saved.Shape.Heads);
  Visit("saved_model", "kv_heads", R.Saved.Shape.KvHeads);
  Visit("saved_model", "ffn", R.Saved.Shape.Ffn);
  Visit("saved_model", "experts", R.Saved.Shape.Experts);
  Visit("saved_model", "expert_ffn", R.Saved.Shape.ExpertFfn);

  Visit("program", "wrapper", R.Program.Wrapper);
  Visit("program", "device", R.Program.Device);
  Visit("program", "lone_call", R.Program.LoneCall);
  Visit("program", "rank_test", R.Program.RankTest);
  Visit("program", "skipped_call", R.Program.SkippedCall);
  Visit("program", "data_test", R.Program.DataTest);
  Visit("program", "bypasses_wrapper", R.Program.BypassesWrapper);
  Visit("program", "repeats", R.Program.Repeats);
  Visit("program", "takes_local_rank", R.Program.TakesLocalRank);
  Visit("program", "world_size", R.Program.WorldSize);
  Visit("program", "spawned_ranks", R.Program.SpawnedRanks);
  Visit("program", "loads_onto_one_gpu", R.Program.LoadsOntoOneGpu);
  Visit("program", "device_map", R.Program.DeviceMap);
}

template <typename LaunchT, typename Visitor>
void forEachLaunchField(LaunchT &L, Visitor Visit) {
  Visit("launch", "command", L.Command);
  Visit("launch", "setup", L.Setup);
  Visit("launch", "image", L.Container.Image);
  Visit("launch", "container", L.Container.Runtime);
  Visit("launch", "mounts", L.Container.Mounts);
  forEachRequestField(Visit, L.Request);
  Visit("launch", "is_scripted", L.IsScripted);
  Visit("launch", "scheduler", L.Scheduler);
  Visit("launch", "allocated_nodes", L.AllocatedNodes);
  Visit("launch", "allocated_gpus", L.AllocatedGpus);
  Visit("launch", "env_is_whole", L.EnvIsWhole);
  Visit("launch", "rank_is_batch_shells", L.RankExpandedBeforeLaunch);
  Visit("launch", "picks_gpu_by_local_rank", L.PicksGpuByLocalRank);
  Visit("launch", "swaps_ranks", L.SwapsRanks);
  Visit("launch", "program_is_one_rank", L.ProgramIsOneRank);
  Visit("launch", "has_default_shared_memory", L.HasDefaultSharedMemory);

  Visit("step", "launcher", L.Step.Launcher);
  Visit("step", "nodes", L.Step.Nodes);
  Visit("step", "tasks", L.Step.Tasks);
  Visit("step", "tasks_per_node", L.Step.TasksPerNode);
  Visit("step", "slots", L.Step.Slots);
  Visit("step", "hosts", L.Step.Hosts);
  Visit("step", "gpus_per_node", L.Step.GpusPerNode);
  Visit("step", "gpus_per_task", L.Step.GpusPerTask);
  Visit("step", "cpus", L.Step.Cpus);
  Visit("step", "round_robin", L.Step.RoundRobin);
  Visit("step", "may_be_uneven", L.Step.MayBeUneven);
  Visit("step", "in_background", L.Step.InBackground);
  Visit("step", "in_container", L.Step.InContainer);
  Visit("step", "tasks_with_this_command", L.Step.TasksWithThisCommand);
  Visit("step", "may_be_separate_runs", L.Step.MayBeSeparateRuns);
  Visit("step", "expects_agent", L.Step.ExpectsAgent);

  Visit("agent", "launcher", L.Agent.Launcher);
  Visit("agent", "nodes", L.Agent.Nodes);
  Visit("agent", "workers", L.Agent.Workers);
  Visit("agent", "rank_flag", L.Agent.RankFlag);
  Visit("agent", "hosts", L.Agent.Hosts);
  Visit("agent", "starts_other_nodes", L.Agent.StartsOtherNodes);
  Visit("agent", "is_standalone", L.Agent.IsStandalone);
  Visit("agent", "needs_node_rank", L.Agent.NeedsNodeRank);
  Visit("agent", "sorts_hosts_by_name", L.Agent.SortsHostsByName);
  Visit("agent", "node_rank", L.Agent.NodeRank);
  Visit("agent", "node_rank_is_batch_shells",
        L.Agent.NodeRankExpandedBeforeLaunch);
  Visit("agent", "first_node_rank", L.Agent.FirstNodeRank);
  Visit("agent", "node_rank_repeats", L.Agent.NodeRankRepeats);
  Visit("agent", "master", L.Agent.Master);
  Visit("agent", "master_is_a_host", L.Agent.MasterIsAHost);
  Visit("agent", "master_is_launch_node", L.Agent.MasterIsLaunchNode);
  Visit("agent", "meeting_point_varies", L.Agent.MeetingPointVaries);

  Visit("ray", "nodes", L.Ray.Nodes);
  Visit("ray", "gpus_per_node", L.Ray.GpusPerNode);
  Visit("ray", "cpus_per_node", L.Ray.CpusPerNode);
  Visit("ray", "working_folder", L.Ray.WorkingFolder);
}

/// The same for a job: its framework, its trained role and its launch.
template <typename JobT, typename Visitor>
void forEachJobField(JobT &J, Visitor Visit) {
  Visit("framework", "version", J.Framework.Label);
  forEachField(J.trained(), Visit);
  forEachLaunchField(J.Launch, Visit);
}

/// Calls \p Visit(Section, Map) on each map of Values with free keys.
template <typename RoleT, typename Visitor>
void forEachTable(RoleT &R, Visitor Visit) {
  Visit("extra_counts", std::get<0>(R.Extras.Tables));
  Visit("extra_flags", std::get<1>(R.Extras.Tables));
  Visit("extra_words", std::get<2>(R.Extras.Tables));
}

template <typename JobT, typename Visitor>
void forEachJobTable(JobT &J, Visitor Visit) {
  Visit("env", J.Launch.Env);
  Visit("extra_env", J.Launch.Implied);
  Visit("slurm", J.Launch.SchedulerOptions);
  forEachRequestTable(Visit, J.Launch.Request);
}

/// Turns a visitor of values into one of tables.
template <typename Visitor> auto eachEntry(Visitor &Visit) {
  return [&](StringRef Section, auto &Table) {
    for (auto &[Key, V] : Table)
      Visit(Section, Key, V);
  };
}

/// Calls \p Visit(Section, Key, Value) on every Value of a role.
template <typename RoleT, typename Visitor>
void forEachValue(RoleT &R, Visitor Visit) {
  forEachField(R, Visit);
  forEachTable(R, eachEntry(Visit));
}

/// The same for a job and all its roles.
template <typename JobT, typename Visitor>
void forEachJobValue(JobT &J, Visitor Visit) {
  forEachJobField(J, Visit);
  forEachJobTable(J, eachEntry(Visit));
  forEachTable(J.trained(), eachEntry(Visit));
  for (auto &R : llvm::drop_begin(J.Roles))
    forEachValue(R, Visit);
}

} // namespace meshc

#endif // MESHC_IR_FIELDS_H
