//===- TorchPipeline.cpp - PyTorch's pipeline schedules -------------------===//

#include "Engines/TorchPipeline.h"

#include "Support/Arithmetic.h"

using namespace meshc;

// PyTorch's torch/distributed/pipelining/schedules.py.
static constexpr PipelineSchedule Schedules[] = {
    {"1F1B", Schedule::OneFOneB, 1, 1, PipelineSchedule::OnePerStage},
    {"GPipe", Schedule::GPipe, 1, 1},
    {"Interleaved1F1B", Schedule::OneFOneB, 2, MaxCount,
     PipelineSchedule::EqualRounds},
    {"LoopedBFS", Schedule::GPipe, 2, MaxCount},
    {"InterleavedZeroBubble", Schedule::ZeroBubble, 2, MaxCount,
     PipelineSchedule::EqualRounds},
    {"ZBVZeroBubble", Schedule::ZeroBubble, 2, 2},
    {"DualPipeV", Schedule::ZeroBubble, 2, 2, PipelineSchedule::OnePerStage},
};

ArrayRef<PipelineSchedule> meshc::allSchedules() { return Schedules; }

const PipelineSchedule *meshc::findSchedule(const Word &Name) {
  for (const PipelineSchedule &S : Schedules)
    if (Name.known() && S.Name.equals_insensitive(*Name))
      return &S;
  return nullptr;
}

MicrobatchLimits meshc::limitsOfSchedule(const Word &Name, const Role &R) {
  MicrobatchLimits Limits{Name};
  const PipelineSchedule *Known = findSchedule(Name);
  int64_t Pp = *R.degree(Axis::Pp);
  if (Known && Known->Microbatches == PipelineSchedule::OnePerStage)
    Limits.Minimum = Pp * Known->MinStages;
  if (Known && Known->Microbatches == PipelineSchedule::EqualRounds)
    Limits.MultipleOf = std::max<int64_t>(1, *R.Batch.Microbatches / Pp);
  return Limits;
}
