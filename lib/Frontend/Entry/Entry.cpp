//===- Entry.cpp - Lowers what an entry script proves ---------------------===//

#include "Frontend/Entry/Entry.h"

#include "Analysis/Infer.h"
#include "Frameworks/PyTorch/PyTorch.h"
#include "Frameworks/Registry.h"

using namespace meshc;
using namespace meshc::entry;

constexpr StringLiteral Starters =
    "init_process_group init_device_mesh init_distributed Accelerator";

bool entry::mayBeEntryScript(const SourceFile &File) {
  return llvm::any_of(words(Starters), [&](StringRef Name) {
    return File.text().contains(Name);
  });
}

std::optional<Diagnostic> entry::judgeEncoding(const SourceFile &File) {
  if (File.encoding() != SourceFile::Encoding::Utf16)
    return std::nullopt;
  return Diagnostic{Rule::Syntax,
                    Severity::Error,
                    {&File, 0, 1},
                    "the script is saved as UTF-16, which Python cannot read"};
}

/// Whether \p Call combines a value across ranks, to judge by its name.
static bool combinesRanks(const Expr &Call) {
  return !Call.calls("", "functools.reduce") &&
         (Call.callee().contains("reduce") ||
          Call.callee().contains("all_gather") ||
          Call.callee() == "full_tensor" ||
          (Call.callee().starts_with("gather") && Call[0].is(Expr::Attribute) &&
           isAccelerator(Call[0][0])));
}

const Expr *entry::combinedTensor(const Event &E) {
  return combinesRanks(*E.What) ? E.What->argument(0, "tensor") : nullptr;
}

bool entry::isCombined(const Expr &Value, ArrayRef<Event> Earlier) {
  return Value.find(combinesRanks) ||
         llvm::any_of(Earlier, [&](const Event &E) {
           const Expr *Tensor = combinedTensor(E);
           return Tensor && Value.contains(*Tensor);
         });
}

/// The index in a device such as `torch.device("cuda", i)` or `f"cuda:{i}"`.
static const Expr &indexOf(const Expr &Device) {
  if (Device.calls("torch", "device") && Device.Items.size() > 1 &&
      !Device[1].is(Expr::String, "cpu meta"))
    return indexOf(*Device.Items.back());
  bool IsSpelled = Device.is(Expr::Operator, "f") && Device[0].Text == "cuda:";
  return IsSpelled || Device.is(Expr::Keyword, "index") ? *Device.Items.back()
                                                        : Device;
}

static const Expr *deviceOf(const Expr &Call) {
  if (Call.calls("torch", "set_device set_device_index") ||
      Call.receiverOf("to cuda"))
    return Call.argument(0, "device");
  const Expr *List =
      Call.calls("torch", Ddp) ? Call.argument(1, "device_ids") : nullptr;
  return List && List->is(Expr::Sequence) && List->Items.size() == 1
             ? List->Items[0]
             : nullptr;
}

static void lowerDevice(const EntryScript &Script, Role &R) {
  // A script that may take either rank knows when the global one will do.
  auto Weight = [](const Value<RankKind> &Choice) {
    return Choice.unset()               ? 0
           : Choice.is(RankKind::Local) ? 2
           : Choice.From.isAssumed()    ? 1
                                        : 3;
  };
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    // The script then numbers the GPUs in its own way.
    if (Call.is(Expr::Operator) && Call[0].is(Expr::Index) &&
        Call[0][1].Text == "CUDA_VISIBLE_DEVICES")
      return;
    const Expr *Device = deviceOf(Call);
    if (std::optional<RankKind> Kind =
            Device ? Script.rankIn(indexOf(*Device)) : std::nullopt)
      if (Value<RankKind> Choice{Kind, Script.shownBy(E)};
          Weight(Choice) > Weight(R.Program.Device))
        R.Program.Device = Choice;
  }
}

/// Whether tp or pp splits \p Module, which a teacher beside it may escape.
static bool isSplit(const EntryScript &Script, const Expr *Module) {
  return Module &&
         llvm::any_of(
             Script.callsOf("torch", "parallelize_module PipelineStage"),
             [&](const Event *E) {
               const Expr *Part = E->What->argument(0, "module");
               return Module->contains(*E->What) ||
                      (Part && Part->contains(underlying(*Module)));
             });
}

static bool isData(Axis A) {
  return A != Axis::Tp && A != Axis::Pp && A != Axis::Ep;
}

/// The script may reduce elsewhere too, so a missing axis proves nothing.
static void lowerReduction(const EntryScript &Script, const ScriptMesh &Mesh,
                           Role &R) {
  std::optional<Axes> All = Mesh.axesOf(nullptr);
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    std::optional<Axes> Over;
    if (reducedModule(E)) {
      Over = Mesh.axesOf(Call.argument(2, "group"));
    } else if (wrapsForData(Call)) {
      const Expr *Group = nullptr;
      for (StringRef Key : words("process_group device_mesh mesh"))
        Group = Group ? Group : Call.argument(ByKeyword, Key);
      Over = Mesh.axesOf(Group);
      if (Over && !llvm::all_of(*Over, isData) &&
          !isSplit(Script, Call.argument(0, "module")))
        continue;
    }
    if (!Over || !All)
      continue;
    Axes Reduced{Axis::Dp, Axis::Cp};
    llvm::copy_if(*Over, std::back_inserter(Reduced), std::not_fn(isData));
    if (Reduced.size() > 2) {
      R.Gradients.ReduceOver = {Reduced, Script.shownBy(E)};
      return;
    }
    if (llvm::count_if(*All, isData) == llvm::count_if(*Over, isData))
      R.Gradients.ReduceOver = {Reduced, Script.shownBy(E)};
    if (!reducedModule(E) && Call.calls("torch", Ddp) &&
        Call.Items.size() > 1 && !Call.argument(ByKeyword, "init_sync"))
      R.Training.ReplicasStartEqual = Flag::fixed(true);
  }
}

/// Whether ranks that read different samples may yet bring them together.
static bool sharesSamples(const Event &E) {
  const Expr &Call = *E.What;
  const Expr *Layout =
      Call.is(Expr::Call) ? Call.argument(ByKeyword, "input_layouts") : nullptr;
  bool TakesBatch =
      isForeignCall(Call) && llvm::any_of(Call.Items, [](const Expr *Given) {
        while (Given->is(Expr::Index) || Given->is(Expr::Keyword))
          Given = Given->Items[0];
        return Given->is(Expr::Element);
      });
  return TakesBatch || Call.callee().contains("broadcast") ||
         Call.callee().contains("gather") ||
         Call.callee().contains("scatter") ||
         Call.callee().contains("all_to_all") ||
         Call.callee() == "from_local" ||
         Call.callee() == "distribute_tensor" ||
         (Layout && Layout->find([](const Expr &Part) {
           return Part.callee() == "Shard" && Part.Items.back()->Text != "1";
         }));
}

static void lowerSampler(const EntryScript &Script, const ScriptMesh &Mesh,
                         Role &R) {
  std::optional<Axes> All = Mesh.axesOf(nullptr);
  if (!All)
    return;
  for (const Event *E : Script.callsOf("torch", "DistributedSampler")) {
    const Expr *Rank = E->What->argument(2, "rank");
    const Expr *Part = Rank ? Rank->receiverOf("get_local_rank") : nullptr;
    bool IsGlobal = !Rank || Rank->is(Expr::None) ||
                    Script.rankIn(*Rank) == RankKind::Global;
    if (IsGlobal && llvm::is_contained(*All, Axis::Tp) &&
        llvm::none_of(Script.events(), sharesSamples)) {
      R.Batch.SplitOver = {Axes{Axis::Dp, Axis::Tp}, Script.shownBy(*E)};
      return;
    }
    if (std::optional<Axes> Over = IsGlobal ? All
                                   : Part && Rank->Items.size() == 1
                                       ? Mesh.axesOf(Part)
                                       : std::nullopt;
        Over == Axes{Axis::Dp} ||
        Over == Axes{Axis::DpReplicate, Axis::DpShard})
      R.Batch.SplitOver = {Axes{Axis::Dp}, Script.shownBy(*E)};
  }
}

Expected<bool> entry::lower(const SourceFile &File, CommandLine Line, Job &J) {
  Role &R = J.trained();
  EntryScript Script(std::move(Line), infer(J));
  if (llvm::Error Failure = Script.read(File))
    return Failure;
  Job Before = J;
  bool HasOwnMesh = !R.Mesh.Order.known();
  if (frameworkOf(J).IsFallback)
    pytorch::leaveToTheProgram(
        formatted("meshc could not work these out from {}", File.path()), R);
  ScriptMesh Mesh(Script, R);
  lowerClipping(Script, Mesh, R);
  lowerDevice(Script, R);
  lowerCollectives(Script, R);
  if (HasOwnMesh) {
    lowerReduction(Script, Mesh, R);
    lowerSampler(Script, Mesh, R);
    lowerLoss(Script, R);
  }
  bool Joins = llvm::any_of(Script.events(), [](const Event &E) {
    return isOneOf(E.What->callee(), Starters);
  });
  if (!Script.isExhausted())
    return Joins;
  J = std::move(Before);
  return llvm::make_error<PastLimit>("it is too much to follow");
}
