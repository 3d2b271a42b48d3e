//===- Native.cpp - meshc's own job file ----------------------------------===//

#include "Frameworks/Native/Native.h"

#include "Analysis/Remedy.h"
#include "Engines/LayoutWriter.h"
#include "Engines/Transformer.h"

using namespace meshc;

// clang-format off
static constexpr Key SharedKeys[] = {
    {"", "version", Type::count()},
    {"cluster", "nodes", Type::count()},
    {"cluster", "gpus_per_node fast_domain", Type::integer(1, MaxDomainSize)},
    {"cluster", "gpu hostfile topology", Type::string()},
    {"cluster", "gpu_memory_gib gpu_tflops hbm_gb_per_s fabric_gb_per_s network_gb_per_s",
     Type::number(1, MaxCount)},
    {"cluster", "hosts"},

    {"launch", "setup env slurm mounts"},
    {"launch", "cpus_per_gpu memory_per_gpu_gib", Type::integer(1, MaxDomainSize)},
    {"launch", "bind_cpus bind_near_gpu label_output", Type::flag()},
    {"launch", "image master_suffix flight_recorder", Type::string()},
    {"launch", "container", Type::choice("pyxis apptainer")},

    {"launch.pbs", "mpi", Type::choice("openmpi pals")},
    {"launch.pbs", "queue account", Type::string()},
    {"launch.pbs", "resources chunk options mpi_options"},

    {"launch.kubernetes", "name namespace queue service_account priority_class workdir "
     "fabric_label", Type::string()},
    {"launch.kubernetes", "host_network ipc_lock", Type::flag()},
    {"launch.kubernetes", "resources node_selector labels annotations tolerations secrets "
     "pull_secrets claims"},
};

static constexpr Key JobKeys[] = {
    {"mesh", "dp pp cp tp ep virtual_stages", Type::count()},
    {"mesh", "order overlap"},
    {"mesh", "zero", Type::integer(0, 3)},
    {"mesh", "sequence_parallel", Type::flag()},
    {"mesh", "schedule", Type::choice("1f1b gpipe")},

    {"batch", "global micro microbatches sequence", Type::count()},
    {"batch", "split_over"},

    {"model", "config preset", Type::string()},
    {"model", "layers hidden heads kv_heads ffn vocab top_k expert_ffn head_size "
     "positions shared_ffn expert_period query_rank kv_rank rope_size value_size",
     Type::count()},
    {"model", "experts dense_layers", Type::count(0)},
    {"model", "parts"},
    {"model", "gated tied", Type::flag()},

    {"training", "precision", Type::choice("bf16 fp16 fp32 fp8")},
    {"training", "gradient_precision", Type::choice("bf16 fp16 fp32")},
    {"training", "optimizer", Type::choice("adam adamw sgd")},
    {"training", "recompute", Type::choice("none selective full")},
    {"training", "flash_attention dropout fused_layers fused_loss master_weights "
     "gradient_copy", Type::flag()},
    {"training", "selective_share", Type::number(0, 1)},
    {"training", "replica_init", Type::choice("same per-rank")},

    {"gradients", "max_norm", Type::number(0).taking(Type::Unquoted)},
    {"gradients", "norm_over reduce_over"},
    {"gradients", "sync_tied", Type::flag()},

    {"loss", "normalize", Type::choice("tokens ranks")},
    {"loss", "equal_tokens", Type::flag()},

    {"checkpoint", "resume", Type::string()},
    {"checkpoint", "format", Type::choice("sharded reshardable")},
    {"checkpoint.saved_mesh", "dp pp cp tp ep", Type::count()},

    {"launch", "command"},
};
// clang-format on

ArrayRef<Key> native::sharedKeys() { return SharedKeys; }

static const Schema &keys() {
  static const Schema Keys({.Name = "native", .IsClosed = true},
                           {SharedKeys, JobKeys});
  return Keys;
}

static bool recognizes(const Node &Root) {
  const Node *Mesh = Root.find("mesh");
  if (!Mesh || !Root.hasAny("cluster batch model launch"))
    return false;
  // Service meshes and finite elements use the same tables for other things.
  return (Mesh->is(Node::Map) && Mesh->Entries.empty()) ||
         Root.hasAny("mesh.dp mesh.pp mesh.cp mesh.tp mesh.ep mesh.zero "
                     "cluster.nodes cluster.gpus_per_node batch.global "
                     "batch.micro batch.microbatches model.heads model.preset "
                     "launch.command");
}

static std::optional<Consequence> severityOf(Deviation::Kind What,
                                             const Document &) {
  if (What == Deviation::ByteOrderMark || What == Deviation::Utf16 ||
      What == Deviation::ReturnsAlone)
    return std::nullopt;
  return Consequence{Severity::Error, "a job file cannot have that"};
}

static std::vector<Divisibility> constraints(const Role &R) {
  std::vector<Divisibility> Constraints = attentionConstraints(R);
  const Count &KvHeads = R.Model.KvHeads, &Tp = R.degree(Axis::Tp);
  if (KvHeads.known() && Tp.known() && *Tp % *KvHeads == 0)
    Constraints.back().Workaround =
        "the training loop must keep copies of each";

  Axes SplitsSequence{Axis::Cp};
  if (R.Mesh.SequenceParallel.is(true))
    SplitsSequence.push_back(Axis::Tp);
  Constraints.push_back(sequenceConstraint(R, SplitsSequence));
  Constraints.push_back(expertConstraint(R));
  return Constraints;
}

static void checkLayersFillStages(Checker &C) {
  const Role &R = C.role();
  Count Stages = productOf({R.degree(Axis::Pp), R.Pipeline.VirtualStages},
                           "pp x virtual_stages");
  if (Stages.is(1) || !C.needs(Stages) ||
      !C.needs(Lack::Model, R.Model.Layers) || *R.Model.Layers >= *Stages)
    return;
  Diagnostic &D =
      C.error(formatted("{} cannot fill {}", counted(*R.Model.Layers, "layer"),
                        counted(*Stages, "pipeline stage")),
              {Stages, R.Model.Layers});
  D.Help = useOneOf(
      {tryNearest(C, R.Pipeline.VirtualStages), tryOtherDegrees(C, Axis::Pp)});
}

static bool writeLayout(LayoutWriter &W) {
  const Tuning &To = W.To;
  for (auto [Key, Size] : {std::pair{"cluster.nodes", &W.R.Cluster.Nodes},
                           {"cluster.gpus_per_node", &W.R.Cluster.GpusPerNode}})
    if (Size->known())
      W.update(Key, **Size);
  W.update("mesh.dp", To.Dp);
  for (Axis A : ArrayRef(MainAxes).drop_front())
    W.set(joinPath("mesh", nameOf(A)), To.degree(A), 1);
  W.set("mesh.virtual_stages", To.VirtualStages, 1);
  W.set("mesh.zero", To.Zero, 0);
  W.toggle("mesh.sequence_parallel", To.SequenceParallel);
  W.set("batch.global", W.globalBatch());
  W.set("batch.micro", To.Micro);
  W.update("batch.microbatches", To.Microbatches);
  W.choose("training.recompute", nameOf(To.Recompute), "none");
  return true;
}

static constexpr Format Formats[] = {Format::Toml, Format::Yaml};
static constexpr StringLiteral SignatureKeys[] = {"[mesh tp",
                                                  "[mesh dp",
                                                  "[mesh pp",
                                                  "[mesh [cluster",
                                                  "[mesh [batch",
                                                  "[cluster nodes",
                                                  "mesh tp",
                                                  "mesh dp",
                                                  "mesh pp",
                                                  "cluster gpus_per_node",
                                                  "[cluster gpus_per_node"};
static constexpr Check OwnChecks[] = {
    {Rule::LayersDivisibility, checkLayersFillStages}};

const Framework native::Descriptor{
    .Name = "native",
    .Keys = keys,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .SeverityOf = severityOf,
    .Lower = lower,
    .Constraints = constraints,
    .Microbatches = interleavedLimits,
    .WriteLayout = writeLayout,
    .OwnChecks = OwnChecks,
};
