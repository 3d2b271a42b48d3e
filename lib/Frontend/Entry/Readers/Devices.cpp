//===- Devices.cpp - Which rank is which, and on which GPU ----------------===//

#include "Frontend/Entry/Readers/Readers.h"
#include "Support/Arithmetic.h"

using namespace meshc;
using namespace meshc::entry;

/// The index in a device such as `torch.device("cuda", i)` or `f"cuda:{i}"`.
static const Expr &indexOf(const Expr &Device) {
  if (Device.calls("torch", "device") && Device.Items.size() > 1 &&
      !Device[1].is(Expr::String, "cpu meta"))
    return indexOf(*Device.Items.back());
  const Expr *Pattern =
      Device.is(Expr::Operator, "f % +") && Device.Items.size() > 1
          ? Device.Items[Device.Items.size() - 2]
          : Device.receiverOf("format");
  bool IsSpelled = Pattern && (Pattern->Text.starts_with("cuda:") ||
                               Pattern->is(Expr::String, ":"));
  return IsSpelled || Device.is(Expr::Keyword, "index") ? *Device.Items.back()
                                                        : Device;
}

static const Expr *deviceOf(const Expr &Call) {
  if (Call.calls("torch", "set_device_index") ||
      Call.callee() == "set_device" || Call.receiverOf("to cuda"))
    return Call.argument(0, "device");
  if (Call.calls("torch", Fsdp1) || Call.calls("torch", "init_process_group"))
    return Call.argument(ByKeyword, "device_id");
  const Expr *List =
      Call.calls("torch", Ddp) ? Call.argument(1, "device_ids") : nullptr;
  return List && List->is(Expr::Sequence) && List->Items.size() == 1
             ? List->Items[0]
             : nullptr;
}

static bool setsVisibleGpus(const Event &E) {
  const Expr &Store = *E.What;
  return Store.is(Expr::Operator) && Store[0].is(Expr::Index) &&
         Store[0][1].Text == "CUDA_VISIBLE_DEVICES";
}

static void lowerDeviceChoice(const EntryScript &Script, Role &R) {
  std::vector<const Event *> Local, Global;
  for (const Event &E : Script.events())
    if (const Expr *Device = deviceOf(*E.What);
        Device && Device->has(Expr::HasSymbol))
      if (std::optional<RankKind> Kind = Script.rankIn(indexOf(*Device)))
        (Kind == RankKind::Local ? Local : Global).push_back(&E);
  // A program that may take either rank knows when the global one will do.
  constexpr size_t MaxCompared = 100;
  for (const Event *E : ArrayRef(Global).take_front(MaxCompared))
    if (llvm::none_of(
            ArrayRef(Local).take_front(MaxCompared),
            [&](const Event *Other) { return areExclusive(*E, *Other); })) {
      R.Program.Device = {RankKind::Global, Script.shownBy(*E)};
      return;
    }
  if (!Local.empty())
    R.Program.Device = {RankKind::Local, Script.shownBy(*Local[0])};
}

/// Both calls take a rank's number in the job, and the number of ranks.
static void lowerIdentity(const EntryScript &Script, Role &R) {
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    bool Joins = Call.calls("torch", "init_process_group");
    if (!Joins && !Call.calls("torch", "DistributedSampler"))
      continue;
    const Expr *Rank =
                   Joins ? Script.joinedAs() : givenArgument(Call, 2, "rank"),
               *World = Joins ? givenArgument(Call, 3, "world_size")
                              : givenArgument(Call, 1, "num_replicas");
    // With the ranks of one node for a world, each node is meant to be alone.
    bool CountsAll =
        !World || llvm::all_of(Script.samples(), [&](RankSamples::Sample &S) {
          return S.Values.valueOf(*World) == Scalar(double(S.WorldSize));
        });
    if (Rank && CountsAll && Script.rankIn(*Rank) == RankKind::Local &&
        R.Program.TakesLocalRank.unset())
      R.Program.TakesLocalRank = {Call.callee().str(), Script.shownBy(E)};
    if (Value<Scalar> Size = Joins && World && !World->has(Expr::HasSymbol)
                                 ? Script.valueOf(*World)
                                 : Value<Scalar>();
        Size.known() && Size->number() && *Size->number() >= 1 &&
        *Size->number() <= MaxCount) {
      // Behind an open test, or after another way to join, a group of one is
      // the way to run without others.
      if (Size.is(1.0) &&
          (Script.shownBy(E).isAssumed() ||
           Script.callsOf("torch", "init_process_group").front() != &E))
        continue;
      R.Program.WorldSize = {int64_t(*Size->number()), Script.shownBy(E)};
      if (Size.From.isAssumed())
        R.Program.WorldSize.From.Inputs.push_back(Size);
    }
  }
}

static bool mapsToFirstGpu(const Expr &Load, const EntryScript &Script) {
  const Expr *Place = givenArgument(Load, 1, "map_location");
  if (Place && Place->calls("torch", "device") && Place->Items.size() == 2)
    Place = Place->Items[1];
  return Place && Script.wordOf(*Place).is("cuda:0");
}

/// torch.load puts a tensor on the GPU from which it was saved.
static void lowerLoad(const TrainingLoop &Loop, Role &R) {
  const EntryScript &Script = Loop.Script;
  auto LacksPlace = [&](const Expr &Part) {
    const Event *Load =
        Part.calls("torch", "load") && Part[0].Text == "torch.load"
            ? Script.eventOf(Part)
            : nullptr;
    // What is unpickled from memory has no checkpoint's size.
    return Load &&
           (!givenArgument(Part, 1, "map_location") ||
            mapsToFirstGpu(Part, Script)) &&
           Script.absentFrom(Load->Within) == 0 && !dependsOnRank(Part) &&
           !Part.find([](const Expr &E) { return E.calls("io", "BytesIO"); });
  };
  for (const Event &E : Script.events()) {
    const Expr *State = E.What->receiverOf("load_state_dict")
                            ? E.What->argument(0, "state_dict")
                            : nullptr;
    const Expr *Load = State ? State->find(LacksPlace) : nullptr;
    // These keep only numbers.
    if (!Load || mentions((*E.What)[0].Loc.text(),
                          "scheduler scaler sampler loader dataloader"))
      continue;
    R.Program.LoadsOntoOneGpu = {true, Script.shownBy(*Script.eventOf(*Load))};
    if (!mapsToFirstGpu(*Load, Script))
      R.Program.LoadsOntoOneGpu.From.Inputs.push_back(
          Flag::assumed(true, "that the file was saved from a GPU"));
    return;
  }
}

/// `device_map="auto"` deals a model's layers over all the GPUs of a node.
static void lowerDeviceMap(const TrainingLoop &Loop, Role &R) {
  const EntryScript &Script = Loop.Script;
  for (const Event &E : Script.events()) {
    const Expr &Load = *E.What;
    // What holds no weights takes the argument too, and ignores it.
    const Expr *Map =
        Load.callee() == "from_pretrained" &&
                llvm::none_of(words("Tokenizer. Processor. Config."),
                              [&](StringRef Kind) {
                                return Load[0].Loc.text().contains(Kind);
                              })
            ? Load.argument(ByKeyword, "device_map")
            : nullptr;
    Word Choice = Map ? Script.wordOf(*Map) : Word();
    if (!Choice.known() || !isOneOf(*Choice, "auto balanced balanced_low_0") ||
        givenArgument(Load, ByKeyword, "max_memory") ||
        Script.absentFrom(E.Within) != 0)
      continue;
    bool IsWrapped = llvm::any_of(Loop.Models.all(), [&](const Wrapper &W) {
      return W.Inner->contains(Load);
    });
    bool IsTrained = llvm::any_of(Script.events(), [&](const Event &Other) {
      const Expr *Model = Other.What->callee().ends_with("Trainer")
                              ? Other.What->argument(ByKeyword, "model")
                              : nullptr;
      return (Model && Model->contains(Load)) ||
             (IsWrapped && backwardFrom(*Other.What));
    });
    if (IsTrained) {
      R.Program.DeviceMap = {*Choice, Script.shownBy(E)};
      return;
    }
  }
}

void entry::lowerDevices(const TrainingLoop &Loop, Role &R) {
  lowerIdentity(Loop.Script, R);
  // The program then numbers the GPUs in its own way.
  if (llvm::any_of(Loop.Script.events(), setsVisibleGpus))
    return;
  lowerDeviceChoice(Loop.Script, R);
  if (gpusOfRank(Loop.Script.job()).is(1))
    return;
  lowerLoad(Loop, R);
  lowerDeviceMap(Loop, R);
}
