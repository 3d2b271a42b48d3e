//===- PipelineBubble.cpp - The pipeline-bubble rule ----------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Checks/BatchEquation.h"
#include "Checks/Checks.h"

using namespace meshc;

static void checkPipelineBubble(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp), &Microbatches = R.Batch.Microbatches;
  const Count &Virtual = R.Pipeline.VirtualStages;
  if (Pp.is(1) || R.Pipeline.Kind.is(Schedule::ZeroBubble) ||
      !C.needs(Pp, Microbatches, R.Pipeline.Kind, Virtual))
    return;
  int64_t Idle = *Pp - 1, Busy = saturatingProduct(*Microbatches, *Virtual);
  if (Busy >= enoughMicrobatches(*Pp))
    return;

  Diagnostic &D = C.remark(
      formatted("with {} on {} pipeline ranks, {}% of each step is idle",
                counted(*Microbatches, "microbatch"), Pp,
                llvm::divideNearest(100 * Idle, Busy + Idle)),
      {Microbatches, Pp, Virtual});
  auto Enough = int64_t(llvm::divideCeil(enoughMicrobatches(*Pp), *Virtual));
  D.Help = formatted("{} microbatches bring that to a tenth", Enough);
  if (std::string Cure = tryMicrobatches(C, Enough); !Cure.empty())
    D.Help += "; use " + Cure;
}

const RuleInfo rules::PipelineBubble{
    .Summary = "The pipeline is idle for over a tenth of each step",
    .Explanation = R"(
A pipeline of pp ranks takes pp - 1 turns to fill and drain. With m
microbatches and v virtual stages, each rank is idle for (pp - 1) / (m v + pp -
1) of the step. That is over a tenth when m v is under 9 (pp - 1).

More and smaller microbatches, virtual stages or a shallower pipeline shrink
the bubble. Zero-bubble schedules fill it with other work, and get no remark.
)",
    .Example = R"(
 [mesh]
 pp = 4
 [batch]
 micro = 1
-microbatches = 8
+microbatches = 32
)",
    .Run = checkPipelineBubble,
    .YieldsTo = {{Rule::PipelineMicrobatches}},
};
