//===- Lower.cpp - Lowers the job file to IR ------------------------------===//

#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Native/Native.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using namespace meshc;

constexpr Axis DenseAxes[] = {Axis::Dp, Axis::Pp, Axis::Cp, Axis::Tp};

/// A list of names from \p Allowed.
template <SpelledEnum E>
static Value<std::vector<E>> lowerNames(Settings &S, StringRef Path,
                                        ArrayRef<E> Allowed) {
  Words Names = S.list(Path);
  if (!Names.known())
    return {std::nullopt, Names.From};
  std::vector<E> Result;
  for (const Node *Item : (*S.node(Path))->Items) {
    std::optional<E> Named = fromName<E>(Item->Text);
    if (!Named || !llvm::is_contained(Allowed, *Named))
      return S.reject<std::vector<E>>(
          {Origin::Written, Names.From.Name, "", Item->Loc},
          formatted("each item of {} must be {}, not {}", Path,
                    listing(Allowed, "or"), *Item));
    Result.push_back(*Named);
  }
  return {Result, Names.From};
}

static Value<Axes> lowerOrder(Settings &S, const Mesh &M) {
  Value<Axes> Order = lowerNames<Axis>(S, "mesh.order", DenseAxes)
                          .orDefault(ArrayRef(DenseAxes));
  if (!Order.known())
    return Order;
  Axes Complete = *Order;
  for (Axis A : llvm::reverse(DenseAxes)) {
    size_t Times = llvm::count(*Order, A);
    if (Times > 1)
      return S.reject<Axes>(Order.From,
                            formatted("mesh.order names {} twice", A));
    if (Times == 0 && (M.Degrees[A].unset() || M.Degrees[A].exceeds(1)))
      return S.reject<Axes>(Order.From,
                            formatted("mesh.order leaves out {}", A));
    // Where an axis of one rank stands makes no difference.
    if (Times == 0)
      Complete.insert(Complete.begin(), A);
  }
  return {Complete, Order.From};
}

static void lowerDegrees(Settings &S, StringRef Section,
                         PerAxis<Count> &Degrees) {
  for (Axis A : MainAxes) {
    Count Degree = S.count(joinPath(Section, nameOf(A)));
    Degrees[A] = A == Axis::Dp ? Degree : Degree.orDefault(1);
  }
}

static void lowerMesh(Settings &S, Role &R) {
  lowerDegrees(S, "mesh", R.Mesh.Degrees);
  R.Mesh.Order = lowerOrder(S, R.Mesh);
  R.Mesh.ExpertOrder = {Axis::Edp, Axis::Ep};
  R.Mesh.ExpertsRecut = {Axis::Dp, Axis::Cp, Axis::Tp};
  R.Mesh.Zero = S.count("mesh.zero").orDefault(0);
  R.Mesh.SequenceParallel = S.flag("mesh.sequence_parallel").orDefault(false);
  R.Mesh.Overlapped = lowerNames<Axis>(S, "mesh.overlap", {Axis::Dp, Axis::Tp})
                          .orDefault({Axis::Dp});
  R.Pipeline.Kind =
      S.word("mesh.schedule").orDefault("1f1b").map([](StringRef Name) {
        return Name == "gpipe" ? Schedule::GPipe : Schedule::OneFOneB;
      });
  R.Pipeline.VirtualStages = S.count("mesh.virtual_stages").orDefault(1);
}

static void lowerPreset(Settings &S, const Word &Name, Model &M) {
  if (const Shape *Found = findPreset(*Name)) {
    applyShape(*Found, *Name, {Name}, M);
    return;
  }
  S.report(Rule::InvalidValue, Severity::Error, Name.From,
           formatted("there is no preset \"{}\"", Name))
      .Help = "the presets are " + listing(presetNames());
  giveUpOnShape("preset is invalid", M);
}

static void lowerModelConfig(Settings &S, const Word &Named,
                             SourceManager &Sources, Model &M) {
  llvm::SmallString<128> Path(native::pathOf(Named));
  if (formatOf(Path) != Format::Json)
    llvm::sys::path::append(Path, "config.json");

  Expected<const SourceFile &> File = Sources.open(Path);
  if (!File) {
    giveUpOnShape(formatted("{} cannot be read: {}", Path.str(),
                            toString(File.takeError())),
                  M);
    return;
  }
  if (std::optional<Diagnostic> Error = readModelConfig(*File, M)) {
    S.report(Error->Id, Error->Level, {.Loc = Error->Loc}, Error->Message);
    giveUpOnShape(formatted("{} has a syntax error", Path.str()), M);
  }
}

static Model lowerModel(Settings &S, SourceManager &Sources) {
  Model M{.Gated = S.flag("model.gated"),
          .Tied = S.flag("model.tied"),
          .Parts = lowerNames<Part>(
              S, "model.parts", partsIn(joined(Spelling<Part>::Names, " ")))};
  for (const Dimension &D : allDimensions())
    M.*D.Field = S.count(joinPath("model", D.Key));

  Word Config = S.word("model.config"), Name = S.word("model.preset");
  if (Config.known() && Name.known()) {
    S.report(Rule::ConfigConflict, Severity::Error, Name.From,
             "model.preset and model.config both give the model's shape")
        .Notes.push_back({Config.From.Loc, "config is set here"});
    giveUpOnShape("the model is given twice", M);
  } else if (Config.known()) {
    lowerModelConfig(S, Config, Sources, M);
  } else if (Name.known()) {
    lowerPreset(S, Name, M);
  }
  return M;
}

static Value<Axes> lowerNormOver(Settings &S) {
  Word Scope = S.word("gradients.norm_over");
  if (!Scope.known() || (*S.node("gradients.norm_over"))->is(Node::List))
    return lowerNames<Axis>(S, "gradients.norm_over", MainAxes);
  if (Scope.is("global") || Scope.is("rank"))
    return {Scope.is("global") ? Axes(ArrayRef(MainAxes)) : Axes(), Scope.From};
  return S.reject<Axes>(
      Scope.From,
      formatted("gradients.norm_over must be \"global\", \"rank\" or a "
                "list of axes, not {}",
                **S.node("gradients.norm_over")));
}

static void lowerCheckpoint(Settings &S, Role &R) {
  R.Checkpoint.Resume = S.word("checkpoint.resume");
  R.Checkpoint.Writes = R.Saved.Format =
      S.word("checkpoint.format").map([](StringRef Name) {
        return *fromName<CheckpointFormat>(Name);
      });
  if (S.node("checkpoint.saved_mesh").unset())
    return;
  if (R.Saved.Format.unset())
    R.Saved.Format =
        Value<CheckpointFormat>::unknown(notSet("checkpoint.format"));
  lowerDegrees(S, "checkpoint.saved_mesh", R.Saved.Degrees);
  for (Axis A : MainAxes)
    if (R.Saved.Degrees[A].unset())
      R.Saved.Degrees[A] =
          Count::unknown(notSet(formatted("saved_mesh.{}", A)));
  for (Count &Degree : R.Saved.Degrees.Slots)
    if (!Degree.From.Name.empty())
      Degree.From.Name = "saved_mesh." + Degree.From.Name;
}

Job native::lower(Settings &S, ConfigFiles &Files) {
  SourceManager &Sources = Files.sources();
  Job J;
  Role &R = J.trained();
  R.Cluster = lowerCluster(S, Sources);
  lowerMesh(S, R);
  R.Batch = {.Global = S.count("batch.global"),
             .Micro = S.count("batch.micro"),
             .Microbatches = S.count("batch.microbatches"),
             .Accumulation = Count::fixed(1),
             .Sequence = S.count("batch.sequence"),
             .SplitOver = lowerNames<Axis>(S, "batch.split_over", MainAxes)};
  R.Model = lowerModel(S, Sources);
  R.Training = {
      .Precision = S.word("training.precision").orDefault("bf16"),
      .GradientPrecision =
          S.word("training.gradient_precision").orDefault("fp32"),
      .Optimizer = S.word("training.optimizer").orDefault("adam"),
      .Recompute =
          asEnum<Recompute>(S.word("training.recompute").orDefault("none")),
      .SelectiveShare = S.number("training.selective_share"),
      .FlashAttention = S.flag("training.flash_attention").orDefault(true),
      .Dropout = S.flag("training.dropout"),
      .ReplicasStartEqual = wordIs(S.word("training.replica_init"), "same")};
  R.Memory.FusesLoss = S.flag("training.fused_loss");
  R.Memory.FusesLayers = S.flag("training.fused_layers");
  R.Memory.CopiesGradients = S.flag("training.gradient_copy");
  lowerState(S.flag("training.master_weights").is(false)
                 ? WeightStorage::Plain
                 : WeightStorage::MasterCopy,
             R);

  Value<double> MaxNorm = S.number("gradients.max_norm");
  R.Gradients = {.Clipped = clipsAt(MaxNorm),
                 .MaxNorm = MaxNorm,
                 .NormOver = lowerNormOver(S),
                 .ReduceOver =
                     lowerNames<Axis>(S, "gradients.reduce_over", MainAxes),
                 .SyncTied = S.flag("gradients.sync_tied")};
  R.Loss = {.WeightsTokens = wordIs(S.word("loss.normalize"), "tokens"),
            .EqualTokens = S.flag("loss.equal_tokens")};
  lowerCheckpoint(S, R);
  J.Launch = lowerLaunch(S);
  J.Launch.Command = lowerCommand(S);
  return J;
}
