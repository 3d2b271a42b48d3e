//===- GradientReduction.cpp - The gradient-reduction rule ----------------===//

#include "Analysis/Summary.h"
#include "Checks/Checks.h"

using namespace meshc;

static void checkGradientReduction(Checker &C) {
  const Role &R = C.role();
  if (R.Program.BypassesWrapper.is(true) && !R.Cluster.WorldSize.is(1))
    C.error("the loss comes from a forward pass that goes around DDP, so the "
            "gradients are never reduced and the ranks drift apart",
            {R.Program.BypassesWrapper, severalRanks(R)})
        .Help = "call the wrapped model, and not its .module";
  const Value<Axes> &Reduced = R.Gradients.ReduceOver;
  Axes Wanted;
  llvm::copy_if(Axes{Axis::Dp, Axis::Cp}, std::back_inserter(Wanted),
                [&](Axis A) { return !R.omits(A); });

  for (Axis A : MainAxes) {
    if (R.omits(A) || !C.needs(Lack::Other, Reduced))
      continue;
    bool HoldsCopies = llvm::is_contained(Wanted, A);
    auto Times = llvm::count(*Reduced, A);
    if (Times == (HoldsCopies ? 1 : 0) || !C.needs(Lack::Other, R.degree(A)))
      continue;
    std::string Over = spellProduct(R, A);
    C.error(!HoldsCopies ? formatted("gradients are reduced over {}, whose "
                                     "ranks hold different weights",
                                     Over)
            : Times == 0 ? formatted("gradients are not reduced over {}, so "
                                     "the copies of each weight drift apart",
                                     Over)
                         : formatted("gradients are reduced {} times over {}",
                                     Times, Over),
            {Reduced, R.degree(A)})
        .Help = Wanted.empty()
                    ? "this mesh needs no reduction"
                    : formatted("reduce once over {}, and over nothing else",
                                listing(Wanted));
  }
}

const RuleInfo rules::GradientReduction{
    .Summary = "Gradients are reduced over the wrong axes",
    .Explanation = R"(
Ranks along dp and cp hold the same weights and see different tokens, so their
gradients must be reduced, once. Without that the copies drift apart; a second
reduction wastes the traffic and, if it sums, scales the gradient. Ranks along
tp, pp and ep hold different weights, and reducing over them mixes unrelated
gradients.

DDP reduces gradients only after a forward pass of its own. A program that
computes its loss from `model.module`, or from the model as it was before it was
wrapped, trains a separate model on each rank.
)",
    .Example = R"(
 [cluster]
 nodes = 2
 gpus_per_node = 8
 [mesh]
 cp = 2
 [gradients]
-reduce_over = ["dp"]
+reduce_over = ["dp", "cp"]
)",
    .Run = checkGradientReduction,
};
