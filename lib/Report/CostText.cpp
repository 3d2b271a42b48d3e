//===- CostText.cpp - Estimates and plans, as text ------------------------===//

#include "Analysis/Summary.h"
#include "Report/ChoicesReport.h"
#include "Report/CostReport.h"
#include "Report/Fit.h"
#include "Support/Table.h"

#include <cmath>

using namespace meshc;

constexpr StringLiteral UnvalidatedHeading =
    "The step time is less certain, as it was not validated on real runs with";

static std::string percent(double Share) {
  return rounded(100 * Share, 1) + "%";
}
static std::string seconds(double Time) {
  return rounded(Time, Time < 1 ? 3 : 2) + " s";
}
static std::string seconds(Range Time) {
  int Digits = Time.Low < 1 ? 2 : Time.Low < 10 ? 1 : 0;
  return formatted("{} to {} s", rounded(Time.Low, Digits),
                   rounded(Time.High, Digits));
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
  Fit Verdict = fitOf(E, E.peak(), E.needed());
  return formatted(" of {}: {}", spellBytes(E.Capacity),
                   Verdict == Fit::AsFarAsCounted && !R.Name.empty()
                       ? "that leaves out the other roles"
                       : nameOf(Verdict));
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

static void printUnvalidated(const Speed &S, raw_ostream &OS) {
  Table Rows;
  for (StringRef What : S.Unvalidated)
    Rows.push_back({What.str()});
  printTable(UnvalidatedHeading, Rows, OS);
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
  Add("pipeline bubble", S.Step.Bubble);
  Add("optimizer", S.Step.Optimizer);
  printTable(
      formatted("A step takes {} (likely {}): {} tokens a second, MFU {}",
                seconds(S.Step.total()), seconds(S.Likely),
                grouped(S.TokensPerSecond), percent(S.Mfu)),
      Rows, OS);
  printUnvalidated(S, OS);
}

static void printCaveats(const Role &R, ArrayRef<std::string> Uncounted,
                         raw_ostream &OS) {
  Table Left, Assumed;
  for (const std::string &What : Uncounted)
    Left.push_back({What});
  for (const Operand &Op : assumptionsOf(R, Figure::Time))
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
  if (T.Replicas > 1)
    Row.back() += formatted(" in {} replicas", T.Replicas);
  Row.insert(Row.end(), {T.SequenceParallel ? "yes" : "no", toText(T.Recompute),
                         spellBytes(C.Estimate.peak()), seconds(C.seconds()),
                         seconds(C.Estimate.Speed->Likely),
                         percent(C.Estimate.Speed->Mfu), Remark.str()});
  return Row;
}

/// Says which of the layouts lie outside what was validated, and how.
static void printUnvalidated(const Plan &P, raw_ostream &OS) {
  std::map<StringRef, std::vector<std::string>> Having;
  auto Add = [&](const std::string &Name, const Candidate &C) {
    for (StringRef What : C.Estimate.Speed->Unvalidated)
      Having[What].push_back(Name);
  };
  for (size_t I = 0; I < P.Candidates.size(); ++I)
    Add(toText(I + 1), P.Candidates[I]);
  if (P.RuleOfThumb)
    Add("recipe", *P.RuleOfThumb);
  if (P.Current)
    Add("current", *P.Current);
  Table Rows;
  for (const auto &[What, Names] : Having)
    Rows.push_back(
        {formatted("{} ({} {})", What, Names.size() > 1 ? "rows" : "row",
                   listing(Names))});
  printTable(UnvalidatedHeading, Rows, OS);
}

static void printShortfall(const Plan &P, raw_ostream &OS) {
  OS << "\nThere is no plan: " << printable(P.WhyNone) << ".\n";
  if (P.Nearest) {
    const Estimate &E = P.Nearest->Estimate;
    const Bytes &Size = E.worst(&Bytes::needed).Size;
    OS << formatted(
        "The nearest layout needs {} more than the GPU's {}: {} for "
        "the model's state, {} for activations and buffers, and {} "
        "of headroom.\n",
        spellBytes(Size.needed() - E.Capacity), spellBytes(E.Capacity),
        spellBytes(Size.state()), spellBytes(Size.Activations + Size.Buffers),
        spellBytes(Size.Headroom));
  }
  if (P.EnoughNodes)
    OS << formatted("There is a plan with --nodes {}.\n", *P.EnoughNodes);
  else if (P.Nearest && !P.GaveUp)
    OS << "More nodes would not help, given your options and the settings that "
          "meshc can change. A higher ZeRO stage may.\n";
}

/// What keeps the job from running as it is. Empty if nothing does.
static StringRef faultOfCurrent(const Plan &P) {
  const Estimate &E = P.Current->Estimate;
  if (E.needed() > E.Capacity)
    return nameOf(fitOf(E, E.peak(), E.needed()));
  return P.CurrentHasFaults ? "it fails `meshc check`" : "";
}

void meshc::printPlanNotes(const Job &J, const Plan &P, raw_ostream &OS) {
  if (!P.Candidates.empty()) {
    const Candidate &Best = P.Candidates.front();
    OS << formatted("The best layout takes about {} a step, at {} tokens a "
                    "second.\n",
                    seconds(Best.seconds()), grouped(Best.tokensPerSecond()));
    if (P.Current)
      OS << formatted(
          "The current layout takes about {}, at {}{}{}.\n",
          seconds(P.Current->seconds()), grouped(P.Current->tokensPerSecond()),
          faultOfCurrent(P).empty() ? "" : ", but ", faultOfCurrent(P));
    printUnvalidated(*Best.Estimate.Speed, OS);
    printCaveats(J.trained(), Best.Estimate.Uncounted, OS);
  }
  printChoices(J, P, OS);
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
  printTable("Recipe: the simplest layout that fits", Steps, OS);

  Table Rows{{"", "dp", "pp", "cp", "tp", "ep", "micro", "virtual", "zero",
              "sp", "recompute", "memory", "step", "likely", "MFU"}};
  for (const Candidate &C : P.Candidates)
    Rows.push_back(rowOf(toText(Rows.size()), C));
  if (P.RuleOfThumb)
    Rows.push_back(rowOf("recipe", *P.RuleOfThumb));
  if (P.Nearest)
    Rows.push_back(rowOf("nearest", *P.Nearest));
  if (P.Current)
    Rows.push_back(rowOf("current", *P.Current, faultOfCurrent(P)));
  const Candidate *First = P.Candidates.empty()
                               ? (P.Nearest ? &*P.Nearest : nullptr)
                               : &P.Candidates.front();
  if (First) {
    printTable(formatted("The {} of {} layouts, for a global batch of {}",
                         P.Candidates.empty() ? "nearest" : "best",
                         grouped(double(P.Evaluated)),
                         First->Inferred.trained().Batch.Global),
               Rows, OS);
    OS << "  (micro: micro-batch size; virtual: virtual stages; sp: sequence "
          "parallelism; memory: the peak on the worst rank)\n";
  }
  if (!std::ranges::is_sorted(P.Candidates, {}, &Candidate::seconds))
    OS << "\nWhere two times are too close to tell apart, the simpler or "
          "better validated layout comes first.\n";
  printUnvalidated(P, OS);
  if (P.Candidates.empty())
    printShortfall(P, OS);
  printChoices(J, P, OS);
  if (First)
    printCaveats(J.trained(), First->Estimate.Uncounted, OS);
}
