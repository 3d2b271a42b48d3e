//===- DataSharding.cpp - The data-sharding rule --------------------------===//

#include "Analysis/Summary.h"
#include "Checks/Checks.h"

using namespace meshc;

static void checkDataSharding(Checker &C) {
  const Role &R = C.role();
  const Value<Axes> &Split = R.Batch.SplitOver;
  for (Axis A : {Axis::Tp, Axis::Cp, Axis::Pp, Axis::Dp}) {
    if (R.omits(A) || !C.needs(Split) ||
        llvm::is_contained(*Split, A) == (A == Axis::Dp) ||
        !C.needs(R.degree(A)))
      continue;
    C.error(formatted("the ranks along {} {}", spellProduct(R, A),
                      A == Axis::Dp ? "all read the same samples"
                                    : "compute one forward pass together, but "
                                      "read different samples"),
            {Split, R.degree(A)})
        .Help = "split the samples by the dp coordinate alone";
    return;
  }
}

const RuleInfo rules::DataSharding{
    .Summary = "The samples are split over the wrong axes",
    .Explanation = R"(
Ranks along tp, pp and cp work together on the same samples. A sampler that
splits the data over all ranks feeds them different ones, and the job trains on
nonsense while its loss looks plausible. A sampler that does not split over dp
makes every replica repeat the same work.
)",
    .Example = R"(
 [mesh]
 dp = 4
 tp = 2
 [batch]
-split_over = ["dp", "tp"]
+split_over = ["dp"]
)",
    .Run = checkDataSharding,
};
