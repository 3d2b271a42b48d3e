//===- ExpertsDivisibility.cpp - The experts-divisibility rule ------------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::ExpertsDivisibility{
    .Summary = "The experts do not split over ep",
    .Explanation = R"(
Expert parallelism gives each rank a whole number of experts. Some frameworks
do not check this at start-up, and fail only once the model is built or run.
)",
    .Example = R"(
 [mesh]
 dp = 24
-ep = 6
+ep = 4
 [model]
 experts = 64
)",
};
