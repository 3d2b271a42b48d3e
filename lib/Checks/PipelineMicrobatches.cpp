//===- PipelineMicrobatches.cpp - The pipeline-microbatches rule ----------===//

#include "Analysis/Remedy.h"
#include "Checks/BatchEquation.h"
#include "Checks/Checks.h"

using namespace meshc;

static void checkPipelineMicrobatches(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp), &Microbatches = R.Batch.Microbatches;
  const Framework &F = frameworkOf(C.job());
  if (Pp.is(1) || !F.Microbatches ||
      !C.needs(Pp, Microbatches, R.Pipeline.Kind))
    return;
  MicrobatchLimits Limits = F.Microbatches(R);
  bool IsTooFew = *Microbatches < Limits.Minimum;
  if (!IsTooFew && *Microbatches % Limits.MultipleOf == 0)
    return;

  Diagnostic &D = C.error(
      formatted(
          "{} on {} pipeline ranks needs {} {} microbatches, but a step has {}",
          Limits.Schedule, Pp, IsTooFew ? "at least" : "a multiple of",
          IsTooFew ? Limits.Minimum : Limits.MultipleOf, Microbatches),
      {Microbatches, Pp, Limits.Schedule});
  D.Help = useOneOf({tryMicrobatches(C, Limits.Minimum)});
}

const RuleInfo rules::PipelineMicrobatches{
    .Summary = "The pipeline schedule refuses the number of microbatches",
    .Explanation = R"(
Some schedules work only for some numbers m of microbatches. With any other,
the job fails at start-up or hangs in its first step.

| Framework | Schedule | Needs |
|---|---|---|
| native | `virtual_stages` above 1 | m a multiple of pp |
| Megatron | Virtual stages | m a multiple of pp, unless the group size is set |
| torchtitan | 1F1B, DualPipeV | m at least the number of stages |
| torchtitan | Interleaved1F1B, InterleavedZeroBubble | m a multiple of max(1, m div pp) |
| nanotron | 1f1b | m at least pp - 1 |
)",
    .Example = R"(
 [mesh]
 pp = 4
 virtual_stages = 2
 [batch]
 micro = 1
-microbatches = 30
+microbatches = 32
)",
    .Run = checkPipelineMicrobatches,
};
