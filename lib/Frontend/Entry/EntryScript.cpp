//===- EntryScript.cpp - The Python program of a job ----------------------===//

#include "Frontend/Entry/EntryScript.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::entry;

std::string entry::toText(const Scalar &S) {
  return S.number()   ? meshc::toText(*S.number())
         : S.string() ? *S.string()
                      : "None";
}

bool entry::isAccelerator(const Expr &E) {
  return E.calls("accelerate", "Accelerator PartialState");
}

bool entry::isForeignCall(const Expr &E) {
  if (!E.is(Expr::Call) || !E[0].is(Expr::Global))
    return false;
  auto [Package, Rest] = StringRef(E[0].Text).split('.');
  return !Rest.empty() && Package != "torch" && Package != "math";
}

const Expr &entry::underlying(const Expr &E) {
  const Expr *Inner = E.receiverOf("to cuda train float half bfloat16 double "
                                   "contiguous view reshape flatten");
  if (E.calls("torch", "compile"))
    Inner = E.argument(0, "model");
  return Inner ? underlying(*Inner) : E;
}

static const Expr &withoutInt(const Expr &E) {
  return E.calls("", "int") && E.Items.size() == 2 ? withoutInt(E[1]) : E;
}

static bool asksWorld(const Expr &E, StringRef Function) {
  return E.calls("torch.distributed", Function) && E.Items.size() == 1;
}

static bool isTrue(const Scalar &S) {
  return S.number() ? *S.number() != 0 : S.string() && !S.string()->empty();
}

static Value<Scalar> notKnown(const Expr &E) {
  return Value<Scalar>::unknown(
      E.Loc ? formatted("meshc cannot compute the value at {}", E.Loc)
            : "meshc cannot compute a value of the entry script");
}

static Value<Scalar> truth(bool Holds, ArrayRef<Operand> Inputs = {}) {
  return Value<Scalar>::derived(double(Holds), "a test", Inputs);
}

llvm::Error EntryScript::read(const SourceFile &File) {
  return Calls.read(File, [this](const Expr &Test) { return decide(Test); });
}

std::vector<const Event *> EntryScript::callsOf(StringRef Package,
                                                StringRef Names) const {
  std::vector<const Event *> Found;
  for (const Event &E : events())
    if (E.What->calls(Package, Names))
      Found.push_back(&E);
  return Found;
}

/// The name of the inherited environment variable that \p E reads, if any.
StringRef EntryScript::variableIn(const Expr &E) const {
  bool Reads = (E.is(Expr::Index) && E[0].names("os", "environ")) ||
               (E.calls("", "os.getenv os.environ.get") && E.Items.size() > 1);
  if (!Reads || !E[1].is(Expr::String))
    return "";
  bool IsOverwritten = llvm::any_of(events(), [&](const Event &Earlier) {
    const Expr &Store = *Earlier.What;
    return Store.Serial < E.Serial &&
           (Store.calls("", "os.environ.update") ||
            (Store.is(Expr::Operator) && Store[0].is(Expr::Index) &&
             Store[0][0].names("os", "environ") &&
             Store[0][1].Text == E[1].Text));
  });
  return IsOverwritten ? "" : StringRef(E[1].Text);
}

/// Whether this job's launcher sets \p Variable to tell a rank who it is.
bool EntryScript::isSet(StringRef Variable) const {
  const Launch &L = Inferred.Launch;
  bool HasAgent = L.Agent.Launcher.known() || !L.IsScripted.is(true);
  if (Variable == "LOCAL_RANK")
    return HasAgent || L.PicksGpuByLocalRank.is(true);
  if (Variable == "RANK" || Variable == "WORLD_SIZE")
    return HasAgent ||
           (!L.variable(Variable.str()).unset() && L.SwapsRanks.unset() &&
            L.RankExpandedBeforeLaunch.unset());
  return L.Agent.Launcher.unset() && L.Step.Launcher.known() &&
         Variable.starts_with(L.Step.Launcher.is("srun") ? "SLURM_" : "OMPI_");
}

std::optional<RankKind> EntryScript::rankIn(const Expr &Wrapped) const {
  const Expr &E = withoutInt(Wrapped);
  if (asksWorld(E, "get_rank"))
    return RankKind::Global;
  if (E.is(Expr::Attribute, "process_index local_process_index") &&
      isAccelerator(E[0]))
    return E.Text == "process_index" ? RankKind::Global : RankKind::Local;
  if (E.calls("torch.distributed", "get_node_local_rank") &&
      isSet("LOCAL_RANK"))
    return RankKind::Local;
  if (isOption(E) && E.Text == "local_rank" &&
      Inferred.Launch.Agent.Launcher.is("deepspeed"))
    return RankKind::Local;
  StringRef Name = variableIn(E);
  if (!isSet(Name))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<RankKind>>(Name)
      .Cases("RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", RankKind::Global)
      .Cases("LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK",
             RankKind::Local)
      .Default(std::nullopt);
}

static bool isMainProcess(const Expr &E) {
  return E.is(Expr::Attribute, "is_main_process is_local_main_process") &&
         isAccelerator(E[0]);
}

bool EntryScript::dependsOnRank(const Expr &E) const {
  return E.find(
      [&](const Expr &Part) { return isMainProcess(Part) || rankIn(Part); });
}

bool EntryScript::isWorldSize(const Expr &Wrapped) const {
  const Expr &E = withoutInt(Wrapped);
  StringRef Name = variableIn(E);
  return asksWorld(E, "get_world_size") ||
         (E.is(Expr::Attribute, "num_processes") && isAccelerator(E[0])) ||
         (isSet(Name) &&
          isOneOf(Name, "WORLD_SIZE SLURM_NTASKS OMPI_COMM_WORLD_SIZE"));
}

std::vector<int64_t> EntryScript::sampleRanks() const {
  constexpr int64_t MaxLeading = 16;
  int64_t World = role().Cluster.WorldSize.Contents.value_or(2);
  std::vector<int64_t> Ranks;
  for (int64_t Rank = 0; Rank < std::min(World - 1, MaxLeading); ++Rank)
    Ranks.push_back(Rank);
  Ranks.push_back(World - 1);
  return Ranks;
}

Value<Scalar> EntryScript::rankValue(RankKind Kind,
                                     std::optional<int64_t> Rank) const {
  if (!Rank)
    return Value<Scalar>::unknown("it differs from rank to rank");
  const Count &PerNode = role().Cluster.RanksPerNode;
  return Value<Scalar>::fixed(double(
      Kind == RankKind::Local && PerNode.known() ? *Rank % *PerNode : *Rank));
}

static std::optional<double> arithmetic(StringRef Operator, double Left,
                                        double Right) {
  if (Right == 0 && (Operator.starts_with("/") || Operator == "%"))
    return std::nullopt;
  double Floor = Right == 0 ? 0 : std::floor(Left / Right);
  return llvm::StringSwitch<std::optional<double>>(Operator)
      .Case("+", Left + Right)
      .Case("-", Left - Right)
      .Case("*", Left * Right)
      .Case("/", Right == 0 ? 0 : Left / Right)
      .Case("//", Floor)
      .Case("%", Left - Floor * Right)
      .Case("<", Left < Right)
      .Case("<=", Left <= Right)
      .Case(">", Left > Right)
      .Case(">=", Left >= Right)
      .Default(std::nullopt);
}

Value<Scalar> EntryScript::operate(const Expr &E,
                                   std::optional<int64_t> Rank) const {
  Value<Scalar> Left = valueOf(E[0], Rank);
  if (E.is(Expr::Operator, "and or")) {
    bool Settles = E.Text == "or";
    if (Left.known() && isTrue(*Left) == Settles)
      return Left;
    Value<Scalar> Right = valueOf(E[1], Rank);
    if (!Right.known() || !Left.known())
      return notKnown(E);
    return Value<Scalar>::derived(*Right, "a test", {Right, Left});
  }
  if (!Left.known())
    return Left;
  if (E.Items.size() == 1)
    return E.Text == "not" ? truth(!isTrue(*Left), {Left})
           : E.Text == "-" && Left->number()
               ? Left.map([](const Scalar &S) { return Scalar(-*S.number()); })
               : notKnown(E);
  if (E.Text == "in" && E[1].names("os", "environ"))
    return Left->string() && isSet(*Left->string()) &&
                   isOneOf(*Left->string(), "RANK LOCAL_RANK WORLD_SIZE")
               ? truth(true)
               : notKnown(E);
  if (E.Text == "in" && E[1].is(Expr::Sequence)) {
    std::vector<Operand> Inputs{Left};
    for (const Expr *Item : E[1].Items) {
      Value<Scalar> Member = valueOf(*Item, Rank);
      Inputs.push_back(Member);
      if (!Member.known() || *Member == *Left)
        return Member.known() ? truth(true, Inputs) : Member;
    }
    return truth(false, Inputs);
  }

  Value<Scalar> Right = valueOf(E[1], Rank);
  if (!Right.known())
    return Right;
  if (E.is(Expr::Operator, "== != is"))
    return truth((*Left == *Right) == (E.Text != "!="), {Left, Right});
  if (Left->number() && Right->number())
    if (std::optional<double> Result =
            arithmetic(E.Text, *Left->number(), *Right->number()))
      return Value<Scalar>::derived(*Result, "the entry script", {Left, Right});
  return notKnown(E);
}

Value<Scalar> EntryScript::compute(const Expr &E,
                                   std::optional<int64_t> Rank) const {
  Provenance Here{Origin::Written, "", "", E.Loc};
  std::string Digits = E.Text;
  std::erase(Digits, '_');
  if (double Number = 0; E.is(Expr::Number) && llvm::to_float(Digits, Number))
    return {Number, Here};
  if (E.is(Expr::String) || E.is(Expr::None))
    return {E.is(Expr::None) ? Scalar() : Scalar(E.Text), Here};
  if (E.names("", "math.inf torch.inf numpy.inf") ||
      (E.calls("", "float") && E.Items.size() == 2 &&
       StringRef(E[1].Text).starts_with_insensitive("inf")))
    return {HUGE_VAL, Here};
  if (E.calls("", "torch.cuda.is_available torch.distributed.is_available"))
    return truth(true);
  if (asksWorld(E, "is_initialized") &&
      llvm::any_of(events(), [&](const Event &Earlier) {
        return Earlier.What->Serial < E.Serial &&
               Earlier.What->callee() == "init_process_group" &&
               !shownBy(Earlier).isAssumed();
      }))
    return truth(true);

  // A variable holds a string until int() has read it.
  bool IsText = !variableIn(E).empty();
  auto Spelled = [&](const Value<Scalar> &V) {
    return IsText ? V.map([](const Scalar &S) { return Scalar(toText(S)); })
                  : V;
  };
  if (std::optional<RankKind> Kind = rankIn(E))
    return Spelled(rankValue(*Kind, Rank));
  if (isWorldSize(E))
    return Spelled(role().Cluster.WorldSize.map(
        [](int64_t Size) { return Scalar(double(Size)); }));
  if (isMainProcess(E))
    return rankValue(E.Text == "is_main_process" ? RankKind::Global
                                                 : RankKind::Local,
                     Rank)
        .map([](const Scalar &S) { return Scalar(double(!isTrue(S))); });
  if (isOption(E))
    return optionValue(E);
  if (E.is(Expr::Choice)) {
    std::optional<bool> Holds = truthOf(E[0], Rank);
    return Holds ? valueOf(E[*Holds ? 1 : 2], Rank) : notKnown(E);
  }
  if (&withoutInt(E) != &E) {
    Value<Scalar> Inner = valueOf(E[1], Rank);
    return Inner.known() && Inner->number() ? Inner.map([](const Scalar &S) {
      return Scalar(std::trunc(*S.number()));
    })
                                            : notKnown(E);
  }
  return E.is(Expr::Operator) && !E.Items.empty() ? operate(E, Rank)
                                                  : notKnown(E);
}

Value<Scalar> EntryScript::valueOf(const Expr &E,
                                   std::optional<int64_t> Rank) const {
  if (auto Known = Computed.find({&E, Rank}); Known != Computed.end())
    return Known->second;
  // One option's default may be another, and so on.
  constexpr unsigned MaxDepth = 300;
  llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  Value<Scalar> Result = Depth > MaxDepth ? notKnown(E) : compute(E, Rank);
  // An expression that uses a value twice would double these at each level.
  constexpr size_t MaxInputs = 64;
  if (Result.From.Inputs.size() > MaxInputs)
    Result = notKnown(E);
  return Computed[{&E, Rank}] = Result;
}

Word EntryScript::wordOf(const Expr &E) const {
  Value<Scalar> V = valueOf(E);
  return V.known() && V->string()
             ? V.map([](const Scalar &S) { return *S.string(); })
             : Word::unknown(notKnown(E).From.Reason);
}

/// Whether \p Test is an `and` or `or` that is worth taking apart. Through
/// names, a short script can make one of exponential size.
static bool isCompound(const Expr &Test) {
  constexpr size_t MaxOperands = 32;
  SmallVector<const Expr *> Parts{&Test};
  for (size_t I = 0; I < Parts.size() && Parts.size() < MaxOperands; ++I)
    if (Parts[I]->is(Expr::Operator, "and or not"))
      llvm::append_range(Parts, Parts[I]->Items);
  return Test.is(Expr::Operator, "and or") && Parts.size() < MaxOperands;
}

std::optional<bool> EntryScript::truthOf(const Expr &E,
                                         std::optional<int64_t> Rank) const {
  if (E.is(Expr::Operator, "not")) {
    std::optional<bool> Inner = truthOf(E[0], Rank);
    return Inner ? std::optional(!*Inner) : std::nullopt;
  }
  if (isCompound(E)) {
    std::optional<bool> Left = truthOf(E[0], Rank), Right = truthOf(E[1], Rank);
    bool Settles = E.Text == "or";
    return Left == Settles || Right == Settles ? std::optional(Settles)
           : Left && Right                     ? Left
                                               : std::nullopt;
  }
  Value<Scalar> V = valueOf(E, Rank);
  return V.known() && !V.From.isAssumed() ? std::optional(isTrue(*V))
                                          : std::nullopt;
}

/// A test is settled if it comes out the same on every rank.
std::optional<bool> EntryScript::decide(const Expr &Test) const {
  std::optional<bool> First = truthOf(Test, 0);
  if (!First || !dependsOnRank(Test))
    return First;
  return llvm::all_of(
             sampleRanks(),
             [&](int64_t Rank) { return truthOf(Test, Rank) == First; })
             ? First
             : std::nullopt;
}

const Expr *EntryScript::doubtIn(const Expr &Test, bool Holds) const {
  if (Test.is(Expr::Operator, "not"))
    return doubtIn(Test[0], !Holds);
  auto IsElement = [](const Expr &E) { return E.is(Expr::Element); };
  if (isCompound(Test)) {
    const Expr *Left = doubtIn(Test[0], Holds),
               *Right = doubtIn(Test[1], Holds);
    bool NeedsBoth = Holds == (Test.Text == "and");
    return NeedsBoth && !Left ? Right : NeedsBoth || Right ? Left : nullptr;
  }
  // A test on what a loop yields, such as the step, holds at some turn.
  return truthOf(Test, 0) || Test.find(IsElement) ||
                 (Test.is(Expr::Attribute, "sync_gradients") &&
                  isAccelerator(Test[0]))
             ? nullptr
             : &Test;
}

Provenance EntryScript::shownBy(const Event &Evidence) const {
  const Guard *Open = Evidence.findGuard([&](const Guard &G) {
    return G.Type == Guard::Branch && doubtIn(*G.Subject, G.Holds);
  });
  Provenance From{Origin::Written, "", "", Evidence.What->Loc};
  if (Open)
    From.Inputs.push_back(
        {{Origin::Assumed, "", "that the job gets past this test", Open->Loc}});
  return From;
}
