//===- JobFile.cpp - Writes a job as a native file ------------------------===//

#include "Plan/JobFile.h"

#include "Analysis/Cost/Workload.h"
#include "Engines/Models.h"
#include "Frameworks/Native/Native.h"
#include "Frameworks/Registry.h"
#include "Support/JsonOutput.h"

using namespace meshc;

template <typename T> static std::string literal(const T &Scalar) {
  if constexpr (std::is_arithmetic_v<T>)
    return toText(Scalar);
  else
    return quoteForJson(toText(Scalar));
}

template <typename T> static std::string literal(const std::vector<T> &Items) {
  return formatted(
      "[{}]", joined(llvm::map_range(
                         Items, [](const T &Item) { return literal(Item); }),
                     ", "));
}

namespace {
class Writer {
public:
  explicit Writer(Format Language) : IsToml(Language == Format::Toml) {
    put("version", 1);
  }

  /// A section such as `launch.pbs` comes after the one that holds it.
  void section(StringRef Path) {
    bool IsInner = Path.contains('.');
    Indent = IsToml ? "" : IsInner ? "    " : "  ";
    if (!IsInner)
      Outer = IsToml ? "" : formatted("\n{}:\n", Path);
    Heading = IsToml    ? formatted("\n[{}]\n", Path)
              : IsInner ? formatted("  {}:\n", lastPart(Path))
                        : "";
  }

  template <typename T> void put(StringRef Key, const T &Contents) {
    line(Key, literal(Contents));
  }
  template <typename T> void put(StringRef Key, const Value<T> &V) {
    if (V.known())
      put(Key, *V);
  }
  void put(StringRef Key, const std::map<std::string, Word> &Table,
           StringRef ForEmpty) {
    std::vector<std::string> Pairs;
    for (const auto &[Name, V] : Table)
      Pairs.push_back(literal(Name) + equals() +
                      (!V.known()   ? "false"
                       : V->empty() ? ForEmpty.str()
                                    : literal(*V)));
    if (!Pairs.empty())
      line(Key, formatted("{{ {} }}", joined(Pairs, ", ")));
  }

  std::string Text;

private:
  std::string equals() const { return IsToml ? " = " : ": "; }
  /// A section with no keys is left out.
  void line(StringRef Key, StringRef Written) {
    Text +=
        formatted("{}{}{}{}{}{}\n", std::exchange(Outer, ""),
                  std::exchange(Heading, ""), Indent, Key, equals(), Written);
  }

  bool IsToml;
  /// The headings that are still to be written.
  std::string Outer, Heading;
  StringRef Indent;
};
} // namespace

static void writeCluster(const Cluster &On, Writer &Out) {
  Out.section("cluster");
  Out.put("nodes", On.Nodes);
  Out.put("gpus_per_node", On.RanksPerNode);
  if (On.FastDomain.stated())
    Out.put("fast_domain", On.FastDomain);
  Out.put("gpu", On.Gpu);
  Out.put("gpu_memory_gib", On.GpuMemoryGiB);
  Out.put("gpu_tflops", On.GpuTflops);
  Out.put("hbm_gb_per_s", On.HbmBandwidth);
  Out.put("fabric_gb_per_s", On.FabricBandwidth);
  Out.put("network_gb_per_s", On.NetworkBandwidth);
  Out.put("hosts", On.Hosts);
}

static void writeMesh(const Role &R, Writer &Out) {
  Out.section("mesh");
  for (Axis A : MainAxes)
    if (A != Axis::Ep || R.uses(A))
      Out.put(nameOf(A), R.degree(A));
  Axes Order;
  for (Axis A : R.Mesh.Order.Contents.value_or(Axes()))
    if (A != Axis::DpReplicate && A != Axis::Ep)
      Order.push_back(A == Axis::DpShard ? Axis::Dp : A);
  for (Axis A : {Axis::Cp, Axis::Pp})
    if (!llvm::is_contained(Order, A))
      Order.insert(llvm::find(Order, A == Axis::Cp ? Axis::Tp : Axis::Cp), A);
  if (R.Mesh.Order.known())
    Out.put("order", Order);
  Tuning T = Tuning::of(R);
  Out.put("zero", R.Mesh.Zero);
  Out.put("sequence_parallel", T.SequenceParallel);
  Out.put("overlap", R.Mesh.Overlapped.orDefault({}));
  if (R.Pipeline.Kind.is(Schedule::GPipe))
    Out.put("schedule", R.Pipeline.Kind);
  Out.put("virtual_stages", T.VirtualStages);
}

static void writeModel(const Model &M, Writer &Out) {
  Out.section("model");
  for (const Dimension &D : allDimensions())
    if ((M.*D.Field).exceeds(0) && !(M.*D.Field).From.IsGuess)
      Out.put(D.Key, M.*D.Field);
  Out.put("gated", M.Gated);
  Out.put("tied", M.Tied);
  if (M.Parts.known() && !M.Parts->empty())
    Out.put("parts", M.Parts);
}

static void writeTraining(const Role &R, Writer &Out) {
  const Training &T = R.Training;
  Out.section("training");
  if (isOneOf(toText(T.Precision), "bf16 fp16 fp32 fp8"))
    Out.put("precision", T.Precision);
  // 32-bit weights that are cast for each use take as much as these.
  if (R.Memory.Gradients.is(2) ||
      (R.Memory.Weights.is(4) && !T.Precision.is("fp32")))
    Out.put("gradient_precision",
            StringRef(T.Precision.is("fp16") ? "fp16" : "bf16"));
  if (R.Memory.Weights.is(2) &&
      R.Memory.Optimizer.is(T.Optimizer.is("sgd") ? 0 : 4))
    Out.put("master_weights", false);
  if (T.Optimizer.is("sgd"))
    Out.put("optimizer", T.Optimizer);
  Out.put("recompute", T.Recompute);
  Out.put("selective_share", T.SelectiveShare);
  Out.put("flash_attention", T.FlashAttention);
  Out.put("dropout", T.Dropout);
  Out.put("fused_loss", R.Memory.FusesLoss);
  Out.put("fused_layers", R.Memory.FusesLayers);
  Out.put("gradient_copy", R.Memory.CopiesGradients);
  Out.put("replica_init", T.ReplicasStartEqual.map([](bool Same) {
    return StringRef(Same ? "same" : "per-rank");
  }));
}

static void writeRequest(const Request &Asked, StringRef Section, Writer &Out) {
  forEachRequestField(
      [&](StringRef Own, StringRef Key, const auto &V) {
        if (Own == Section)
          Out.put(Key, V);
      },
      Asked);
  forEachRequestTable(
      [&](StringRef Path, const WordTable &Table) {
        if (sectionOf(Path) == Section)
          Out.put(lastPart(Path), Table, /*ForEmpty=*/"\"\"");
      },
      Asked);
}

/// What a job file declares of its own loop and its launch.
static void writeDeclarations(const Job &J, Writer &Out) {
  const Role &R = J.trained();
  Out.section("gradients");
  Out.put("max_norm", R.Gradients.MaxNorm);
  Out.put("norm_over", R.Gradients.NormOver);
  Out.put("reduce_over", R.Gradients.ReduceOver);
  Out.put("sync_tied", R.Gradients.SyncTied);
  Out.section("loss");
  Out.put("normalize", R.Loss.WeightsTokens.map([](bool Weights) {
    return StringRef(Weights ? "tokens" : "ranks");
  }));
  Out.put("equal_tokens", R.Loss.EqualTokens);
  const Launch &L = J.Launch;
  Out.section("launch");
  Out.put("command", L.Command);
  Out.put("setup", L.Setup);
  Out.put("env", L.Env, /*ForEmpty=*/"\"\"");
  Out.put("slurm", L.SchedulerOptions, /*ForEmpty=*/"true");
  Out.put("image", L.Container.Image);
  Out.put("container", L.Container.Runtime);
  Out.put("mounts", L.Container.Mounts);
  writeRequest(L.Request, "launch", Out);
  for (StringRef Section : {"launch.pbs", "launch.kubernetes"}) {
    Out.section(Section);
    writeRequest(L.Request, Section, Out);
  }
}

std::string meshc::jobFileOf(const Job &J, Format Language) {
  const Role &R = J.trained();
  Writer Out(Language);
  writeCluster(R.Cluster, Out);
  writeMesh(R, Out);
  Out.section("batch");
  Out.put("global", R.Batch.Global);
  Out.put("micro", R.Batch.Micro);
  Out.put("sequence", R.Batch.Sequence);
  Out.put("split_over", R.Batch.SplitOver);
  writeModel(R.Model, Out);
  writeTraining(R, Out);
  // Another framework's command would run that framework's own config.
  if (&frameworkOf(J) == &native::Descriptor)
    writeDeclarations(J, Out);
  return Out.Text;
}
