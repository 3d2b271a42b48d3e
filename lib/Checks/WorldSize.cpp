//===- WorldSize.cpp - The world-size rule --------------------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Placement.h"
#include "Analysis/Remedy.h"
#include "Analysis/Summary.h"
#include "Checks/Checks.h"
#include "Checks/Resizing.h"
#include "Support/Edits.h"

#include <numeric>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace meshc;

static std::vector<Operand> degreesOf(const Role &R, ArrayRef<Axis> Over) {
  std::vector<Operand> Degrees;
  for (Axis A : Over)
    if (R.uses(A))
      Degrees.push_back(R.degree(A));
  return Degrees;
}

/// Whether the degrees of \p Over are known, but for one that fills the mesh.
static bool needsDegrees(Checker &C, ArrayRef<Axis> Over) {
  bool MayFill = true;
  for (Axis A : Over)
    if (!(C.stated().degree(A).unset() && std::exchange(MayFill, false)) &&
        !C.needs(C.role().degree(A)))
      return false;
  return true;
}

static std::string otherDegrees(Checker &C, int64_t Product, int64_t World) {
  const Role &R = C.role();
  for (Axis A : {Axis::DpShard, Axis::Dp, Axis::DpReplicate, Axis::Pp, Axis::Cp,
                 Axis::Tp}) {
    const Count &Degree = R.degree(A);
    bool IsData = A == Axis::Dp || A == Axis::DpShard;
    if (!Degree.stated() || !(IsData || R.uses(A)) ||
        World % (Product / *Degree) != 0)
      continue;
    int64_t Room = World / (Product / *Degree);
    std::string Cure = meshMissesWorld(R) ? tryChanges(C, {{&Degree, Room}})
                                          : tryOtherDegrees(C, A, Room);
    if (!Cure.empty())
      return Cure;
  }
  return "";
}

static void checkFilledNodes(Checker &C) {
  const Cluster &On = C.role().Cluster;
  if (hasUnequalNodes(On))
    return;
  if (On.Nodes.stated() && *On.WorldSize % *On.Nodes != 0) {
    Diagnostic &D = C.error(formatted("{} do not divide among {} nodes",
                                      counted(*On.WorldSize, "rank"), On.Nodes),
                            {On.WorldSize, On.Nodes});
    D.Help = useOneOf({tryNearest(C, On.Nodes)});
  } else if (C.stated().Cluster.Nodes.unset() && On.GpusPerNode.known() &&
             !On.Nodes.known()) {
    C.warning(formatted("{} do not fill a whole number of {}-GPU nodes",
                        counted(*On.WorldSize, "rank"), On.GpusPerNode),
              {On.WorldSize, On.GpusPerNode})
        .Help =
        "change a degree, or give --nodes to put fewer ranks on each node";
  }
}

static void checkExpertMesh(Checker &C) {
  const Role &R = C.role();
  const Mesh &M = R.Mesh;
  if ((R.omits(Axis::Ep) && !R.degree(Axis::Etp).stated()) ||
      M.ExpertOrder.empty() || !needsDegrees(C, M.ExpertOrder))
    return;
  Count Ranks = degreeProduct(R, M.ExpertsRecut);
  if (!C.needs(Ranks) || *Ranks % knownProduct(R, M.ExpertOrder) == 0)
    return;
  std::vector<Operand> Operands = degreesOf(R, M.ExpertOrder);
  Operands.push_back(Ranks);
  Diagnostic &D = C.error(
      formatted("{} does not divide {} = {}, the ranks that share the experts",
                spellProduct(R, M.ExpertOrder), Ranks.From.Reason, Ranks),
      Operands);
  D.Help = useOneOf({tryOtherDegrees(C, Axis::Ep, *Ranks)});
}

/// Whether a comment in the paragraph that ends with the line of \p Setting
/// asks the reader to change the number of nodes.
static bool invitesMoreNodes(const Location &Setting) {
  static const llvm::Regex Invitation(
      "#.*(change|adjust|modify|edit|replace|increase).*node",
      llvm::Regex::IgnoreCase);
  constexpr int MaxLines = 6;
  Location Line = wholeLine(*Setting.File, Setting.Begin);
  for (int I = 0; I < MaxLines && !Line.text().trim().empty(); ++I) {
    if (Invitation.match(Line.text()))
      return true;
    if (Line.Begin == 0)
      break;
    Line = wholeLine(*Line.File, Line.Begin - 1);
  }
  return false;
}

/// Whether a comment in \p Script submits it with other than its own \p Nodes.
static bool showsResizing(const SourceFile &Script, const Count &Nodes) {
  static const llvm::Regex Usage(
      "^ *#.*sbatch (.* )?(--nodes[= ]|-N ?)([^ \n]+)", llvm::Regex::Newline);
  SmallVector<StringRef> Parts;
  return llvm::any_of(leavesOf({Nodes}),
                      [&](const Operand &Source) {
                        return Source.From.Loc.File == &Script;
                      }) &&
         Usage.match(Script.text(), &Parts) && Parts.back() != toText(Nodes);
}

/// Whether the branch that holds \p Launch is followed by an `else` that
/// calls srun.
static bool hasSrunInOtherBranch(const Location &Launch) {
  bool InOther = false;
  for (StringRef Line :
       llvm::split(Launch.File->text().substr(Launch.Begin), '\n')) {
    Line = Line.trim();
    if (Line == "fi" || Line.starts_with("if "))
      break;
    if (InOther && Line.starts_with("srun "))
      return true;
    InOther |= Line == "else";
  }
  return false;
}

/// What the user may be expected to raise, so that the job has the \p Product
/// of its degrees: the one GPU of a config that no launch is seen to use, the
/// nodes that a comment gives to sbatch, or the one node of an example that
/// says so or of a script's interactive branch. Empty if nothing is.
static std::string placeholderOf(const Checker &C, int64_t Product) {
  const Job &J = C.job();
  const Cluster &On = C.role().Cluster;
  if (frameworkOf(J).HasPlaceholderSize && !J.Launch.IsScripted.is(true) &&
      On.WorldSize.is(1) && On.GpusPerNode.From.Loc.File == J.Loc.File)
    return formatted("that no override raises {}", On.GpusPerNode.From.Name);
  if (J.Launch.Scheduler.is(SchedulerKind::Slurm) &&
      showsResizing(*J.Loc.File, On.Nodes))
    return "that sbatch is given no --nodes, though a comment shows it so";
  if (!On.Nodes.is(1) || Product % *On.WorldSize != 0 ||
      C.role().degree(Axis::Tp).exceeds(*On.WorldSize))
    return "";
  if (On.Nodes.From.Loc && invitesMoreNodes(On.Nodes.From.Loc))
    return "that the job stays on one node, though a comment says to change "
           "that";
  if (J.Launch.Agent.Launcher.known() && J.Launch.Step.Launcher.unset() &&
      hasSrunInOtherBranch(J.Loc))
    return "that the script takes this branch, and not the one with srun";
  return "";
}

static void reportMisfit(Checker &C, int64_t Product,
                         std::vector<Operand> Operands) {
  const Role &R = C.role();
  const Cluster &On = R.Cluster;
  bool IsExact = meshMissesWorld(R),
       HasNodes = On.Nodes.known() && On.GpusPerNode.known();
  bool MayShrink = Product > *On.WorldSize && R.Mesh.ShrinksToFit.known();
  bool Shrinks = MayShrink && *R.Mesh.ShrinksToFit;
  Operands.push_back(On.WorldSize);
  if (std::string Kept = placeholderOf(C, Product); !Kept.empty())
    Operands.push_back(Flag::fixed(true).guessing(Kept));
  if (MayShrink)
    Operands.push_back(R.Mesh.ShrinksToFit);
  Diagnostic &D = C.report(
      Shrinks ? Severity::Warning : Severity::Error,
      formatted("the mesh needs {}{} ({}), but the {} has {}{}{}",
                IsExact ? "" : "a multiple of ", counted(Product, "rank"),
                spellProduct(R, *R.Mesh.Order),
                C.job().Launch.IsScripted.is(true) ? "launch" : "cluster",
                On.WorldSize,
                HasNodes ? formatted(" ({} x {})", counted(*On.Nodes, "node"),
                                     counted(*On.GpusPerNode, "GPU"))
                         : "",
                Shrinks ? ", so the parallel sizes are silently lowered" : ""),
      Operands);
  D.Help = useOneOf(
      {otherDegrees(C, Product, *On.WorldSize),
       !HasNodes ? ""
       : IsExact ? tryChanges(C, {{&On.Nodes, Product / *On.GpusPerNode}})
                 : tryNearest(C, On.Nodes,
                              Product / std::gcd(Product, *On.GpusPerNode)),
       tryNearlyAllNodes(C)});
}

static void checkWorldSize(Checker &C) {
  const Role &R = C.role();
  const Cluster &On = R.Cluster;
  if (!C.needs(R.Mesh.Order))
    return;
  const Axes &Order = *R.Mesh.Order;
  std::vector<Operand> Operands = degreesOf(R, Order);
  int64_t Product = knownProduct(R, Order);
  // No unknown degree makes up for known ones that do not divide the world.
  bool Misfits = On.WorldSize.known() && *On.WorldSize % Product != 0;
  if (!needsDegrees(C, Order) && !Misfits)
    return;
  if (Product > MaxCount || On.WorldSize.exceeds(MaxCount)) {
    Operands.push_back(On.WorldSize);
    C.error(formatted(
                "the job has more than {} ranks, which no launcher can number",
                MaxCount),
            Operands);
    return;
  }
  if (!C.needs(On.WorldSize))
    return;

  int64_t World = *On.WorldSize;
  if (World % Product == 0 && !meshMissesWorld(R)) {
    checkFilledNodes(C);
    checkExpertMesh(C);
    return;
  }
  reportMisfit(C, Product, std::move(Operands));
}

const RuleInfo rules::WorldSize{
    .Summary = "The parallel sizes do not fit the world size",
    .Explanation = R"(
The parallel sizes, or degrees, of data (dp), pipeline (pp), context (cp) and
tensor (tp) parallelism must multiply to the world size, which is nodes x GPUs
per node. If the framework derives one of them, usually dp, the product of the
others must divide the world size. Otherwise the job stops at start-up, or hangs
while it waits for ranks that do not exist.

The finding is only a remark if more nodes would do and the script shows that
one node is not its real size: a comment says to change it, or an `else` branch
launches with srun. It is also a remark if a comment shows the script being
submitted with `sbatch --nodes` and another number.

After a node is lost, the help also offers the most nodes on which the model can
stay split as it is, with the nearest global batch, and says what becomes of the
checkpoint. `meshc plan` lists further choices.

Except in nanotron, expert parallelism (ep) adds no ranks. It regroups the ranks
of one pipeline stage, so ep must divide their number.
)",
    .Example = R"(
 [cluster]
 nodes = 64
 gpus_per_node = 8
 [mesh]
-dp = 15
+dp = 16
 pp = 4
 tp = 8
)",
    .Run = checkWorldSize,
};
