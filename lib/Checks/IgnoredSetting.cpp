//===- IgnoredSetting.cpp - The ignored-setting rule ----------------------===//

#include "Checks/Checks.h"

using namespace meshc;

static void checkIgnoredSetting(Checker &C) {
  const Role &R = C.role();
  if (R.omits(Axis::Pp) && R.Pipeline.VirtualStages.exceeds(1))
    C.warning(formatted("{} virtual stages do nothing without a pipeline",
                        R.Pipeline.VirtualStages),
              {R.Pipeline.VirtualStages, R.degree(Axis::Pp)});
  if (R.uses(Axis::Ep) && R.Model.Experts.is(0))
    C.warning(formatted("the model has no experts for ep {} to split",
                        R.degree(Axis::Ep)),
              {R.degree(Axis::Ep), R.Model.Experts});
}

const RuleInfo rules::IgnoredSetting{
    .Summary = "A setting has no effect",
    .Explanation = R"(
The job runs, but without something that the config asks for. Examples are
virtual stages with no pipeline, expert parallelism on a dense model, the first
of two equal YAML keys, DeepSpeed's `offload_param` below ZeRO stage 3, and
torchtitan's mixed precision when nothing is sharded.
)",
    .Example = R"(
 [cluster]
 nodes = 2
 [mesh]
-pp = 1
+pp = 2
 virtual_stages = 2
)",
    .Run = checkIgnoredSetting,
    .YieldsTo = {{Rule::PipelineMicrobatches}, {Rule::ExpertsDivisibility}},
};
