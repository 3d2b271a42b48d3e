//===- CostText.cpp - Estimates and plans, as text ------------------------===//

#include "Analysis/Summary.h"
#include "Report/CostReport.h"
#include "Support/Table.h"

#include <cmath>

using namespace meshc;

static std::string percent(double Share) {
  return rounded(100 * Share, 1) + "%";
}
static std::string seconds(double Time) {
  return rounded(Time, Time < 1 ? 3 : 2) + " s";
}
static std::string inGiB(double Size) { return rounded(Size / GiB, 1); }

/// The GPU's memory is the space between the two bars.
static std::string barOf(const Bytes &Size, double Capacity) {
  constexpr double Width = 20;
  std::string Bar;
  for (auto [Upto, Mark] : {std::pair{Size.state(), '#'},
                            {Size.allocated(), '='},
                            {Size.needed(), '-'},
                            {Capacity, ' '}})
    Bar.resize(
        std::max(Bar.size(),
                 size_t(std::round(Width * std::min(1.0, Upto / Capacity)))),
        Mark);
  return formatted("|{}{} {}%", Bar, Size.needed() > Capacity ? ">" : "|",
                   rounded(100 * Size.needed() / Capacity, 0));
}

static std::string verdictOf(const Role &R, const Estimate &E) {
  if (E.Capacity == 0)
    return "; " + explainUnknownGpu(R.Cluster, "gpu_memory_gib");
  bool IsOver = E.needed() > E.Capacity;
  StringRef Verdict =
      !E.Fits                 ? (IsOver           ? "it may not fit"
                                 : R.Name.empty() ? "what is counted fits"
                                                  : "that leaves out the other roles")
      : *E.Fits               ? "it fits"
      : E.peak() > E.Capacity ? "it does not fit"
                              : "too little headroom";
  return formatted(" of {}: {}", spellBytes(E.Capacity), Verdict);
}

static void printStages(const Estimate &E, raw_ostream &OS) {
  Table Rows{{"stage", "layers", "parameters", "weights", "gradients",
              "optimizer", "activations", "buffers", "total"}};
  for (const auto &[Holds, Size] : E.Stages)
    Rows.push_back({toText(Holds.Index), rounded(Holds.Layers, 0),
                    grouped(Holds.parameters()), inGiB(Size.Weights),
                    inGiB(Size.Gradients), inGiB(Size.Optimizer),
                    inGiB(Size.Activations), inGiB(Size.Buffers),
                    inGiB(Size.allocated()),
                    E.Capacity > 0 ? barOf(Size, E.Capacity) : ""});
  printTable(E.Capacity > 0 ? "On each rank, in GiB (# state, = activations "
                              "and buffers, - headroom)"
                            : "On each rank, in GiB",
             Rows, OS);
}

static void printSpeed(const Speed &S, raw_ostream &OS) {
  Table Rows;
  auto Add = [&](const std::string &Name, double Time) {
    if (Time > 0)
      Rows.push_back({Name, seconds(Time), percent(Time / S.Step.total())});
  };
  Add("compute", S.Step.Compute);
  for (Axis A : {Axis::Tp, Axis::Cp, Axis::Ep, Axis::Pp, Axis::Dp})
    Add(formatted("{} traffic", A), S.Step.Traffic[A]);
  Add("bubble", S.Step.Bubble);
  Add("optimizer", S.Step.Optimizer);
  printTable(formatted("A step takes {}: {} tokens a second, MFU {}",
                       seconds(S.Step.total()), grouped(S.TokensPerSecond),
                       percent(S.Mfu)),
             Rows, OS);
}

static void printCaveats(const Role &R, ArrayRef<std::string> Uncounted,
                         raw_ostream &OS) {
  Table Left, Assumed;
  for (const std::string &What : Uncounted)
    Left.push_back({What});
  for (const Operand &Op : assumptionsOf(R))
    Assumed.push_back({Op.From.Reason});
  printTable("Not counted", Left, OS);
  printTable("This assumes", Assumed, OS);
}

static void printEstimate(const ShownJob &Shown, raw_ostream &OS) {
  const Job &J = Shown.Inferred;
  Estimate E = estimate(J.trained(), J.Roles);
  OS << printable(headlineOf(J)) << '\n';
  StringRef Floor = E.Uncounted.empty() ? "" : "at least ";
  Table Totals;
  if (E.Parameters > 0)
    Totals.push_back({"parameters", (E.CountsAllParameters ? "" : "at least ") +
                                        grouped(E.Parameters)});
  if (!E.Stages.empty())
    Totals.push_back(
        {"on the worst rank", formatted("{}{}{}", Floor, spellBytes(E.peak()),
                                        verdictOf(J.trained(), E))});
  if (E.RanksPerStage > 0)
    Totals.push_back({"over the cluster",
                      formatted("{}{}, of which {} is the model's state", Floor,
                                spellBytes(E.aggregate(&Bytes::allocated)),
                                spellBytes(E.aggregate(&Bytes::state)))});
  printTable("Size", Totals, OS);

  if (E.Stages.empty())
    OS << "\nThe memory is not known: " << printable(E.WhyNoStages) << '\n';
  else
    printStages(E, OS);
  if (E.Speed)
    printSpeed(*E.Speed, OS);
  else if (!E.Stages.empty())
    OS << "\nThe step time is not known: " << printable(E.WhyNoSpeed) << '\n';
  printCaveats(J.trained(), E.Uncounted, OS);
  if (reaches(Shown.Checked.Found, Severity::Warning))
    OS << "\n`meshc check` finds problems in this job.\n";
}

void meshc::printEstimateText(ArrayRef<ShownJob> Jobs, raw_ostream &OS) {
  llvm::interleave(
      Jobs, OS, [&](const ShownJob &Each) { printEstimate(Each, OS); }, "\n");
}

static std::vector<std::string> rowOf(std::string Name, const Candidate &C,
                                      StringRef Remark = "") {
  const Tuning &T = C.Tuning;
  std::vector<std::string> Row{std::move(Name)};
  for (int64_t Size :
       {T.Dp, T.Pp, T.Cp, T.Tp, T.Ep, T.Micro, T.VirtualStages, T.Zero})
    Row.push_back(toText(Size));
  Row.insert(Row.end(), {T.SequenceParallel ? "yes" : "no", toText(T.Recompute),
                         spellBytes(C.Estimate.peak()), seconds(C.seconds()),
                         percent(C.Estimate.Speed->Mfu), Remark.str()});
  return Row;
}

static void printShortfall(const Plan &P, raw_ostream &OS) {
  OS << "\nThere is no plan: " << printable(P.WhyNone) << ".\n";
  if (P.Nearest) {
    const Estimate &E = P.Nearest->Estimate;
    const Bytes &Size = E.worst(&Bytes::needed).Size;
    OS << formatted("The nearest is {} short on a GPU of {}: it needs {} for "
                    "the model's state, {} for "
                    "activations and buffers, and {} of headroom.\n",
                    spellBytes(Size.needed() - E.Capacity),
                    spellBytes(E.Capacity), spellBytes(Size.state()),
                    spellBytes(Size.Activations + Size.Buffers),
                    spellBytes(Size.Headroom));
  }
  if (P.EnoughNodes)
    OS << formatted("{} would do.\n", counted(*P.EnoughNodes, "node"));
  else if (P.Nearest)
    OS << "More nodes do not help, with the pins and the settings that meshc "
          "can change; sharding more of the state may.\n";
}

void meshc::printPlanText(const Job &J, const Plan &P, raw_ostream &OS) {
  OS << printable(headlineOf(J)) << '\n';
  if (!P.Obstacle.empty()) {
    OS << "\nThere is no plan: " << printable(P.Obstacle) << '\n';
    return;
  }
  Table Steps;
  for (const RecipeStep &Step : P.Steps)
    Steps.push_back({Step.Choice, Step.Reason});
  printTable("Recipe", Steps, OS);

  Table Rows{{"", "dp", "pp", "cp", "tp", "ep", "micro", "virtual", "zero",
              "sp", "recompute", "memory", "step", "MFU"}};
  for (const Candidate &C : P.Candidates)
    Rows.push_back(rowOf(toText(Rows.size()), C));
  if (P.RuleOfThumb)
    Rows.push_back(rowOf("recipe", *P.RuleOfThumb));
  if (P.Nearest)
    Rows.push_back(rowOf("nearest", *P.Nearest));
  if (P.Current)
    Rows.push_back(rowOf("current", *P.Current,
                         P.Current->Estimate.Fits == false ? "does not fit"
                         : P.CurrentHasFaults ? "fails `meshc check`"
                                              : ""));
  const Candidate *First = P.Candidates.empty()
                               ? (P.Nearest ? &*P.Nearest : nullptr)
                               : &P.Candidates.front();
  if (First)
    printTable(formatted("Of {} layouts for a global batch of {}",
                         grouped(double(P.Evaluated)),
                         First->Inferred.trained().Batch.Global),
               Rows, OS);
  if (P.Candidates.empty())
    printShortfall(P, OS);
  if (First)
    printCaveats(J.trained(), First->Estimate.Uncounted, OS);
}
