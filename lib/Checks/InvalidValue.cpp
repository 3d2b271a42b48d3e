//===- InvalidValue.cpp - The invalid-value rule --------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::InvalidValue{
    .Summary = "A value has the wrong type or is out of range",
    .Explanation = R"(
The framework would refuse the value or do harm with it: a degree of 0, a
number in quotes, a name that is not among the choices, a clipping limit that
zeroes every gradient. PyYAML reads `1e-5` as a string, so nanotron needs
`1.0e-5`. A quoted `"false"` is a warning where Python would take it for true.

Only Hugging Face's Trainer and Accelerate replace `"auto"` in a DeepSpeed
config. A program that calls `deepspeed.initialize` itself must fill in the
batch, `gradient_clipping` and `steps_per_print`, and the parameters of the
optimizer and the scheduler unless it brings its own.

The checks that need the value are skipped until it is mended.
)",
    .Example = R"(
 [cluster]
 nodes = 2
 [mesh]
-tp = "8"
+tp = 8
)",
};
