//===- TiedWeights.cpp - The tied-weights rule ----------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

static void checkTiedWeights(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp);
  const Flag &Synced = R.Gradients.SyncTied;
  if (Pp.is(1) || R.Model.Tied.is(false) || Synced.is(true) ||
      !C.needs(Lack::Other, Pp, R.Model.Tied, Synced))
    return;
  C.error(formatted("the embedding on stage 0 and the head on stage {} are "
                    "tied, but do not exchange gradients",
                    *Pp - 1),
          {Synced, R.Model.Tied, Pp})
      .Help = "sum that weight's gradient between the first and the last "
              "stage, or untie it";
}

const RuleInfo rules::TiedWeights{
    .Summary = "Tied weights on different stages are not synchronised",
    .Explanation = R"(
With a pipeline, the embedding is on the first stage and the output head on the
last. If they share a weight, each stage has a copy and sees only its own half
of the gradient. Unless the two halves are summed, the copies become two
different matrices.
)",
    .Example = R"(
 [mesh]
 pp = 2
 [model]
 tied = true
 [gradients]
-sync_tied = false
+sync_tied = true
)",
    .Run = checkTiedWeights,
};
