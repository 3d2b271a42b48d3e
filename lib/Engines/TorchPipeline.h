//===- TorchPipeline.h - PyTorch's pipeline schedules ---------------------===//

#ifndef MESHC_ENGINES_TORCHPIPELINE_H
#define MESHC_ENGINES_TORCHPIPELINE_H

#include "Engines/Engine.h"

namespace meshc {

/// A schedule of torch.distributed.pipelining, as of PyTorch 2.13.
struct PipelineSchedule {
  enum Needs {
    AnyCount,
    /// At least one microbatch for each stage.
    OnePerStage,
    /// The microbatches go through in rounds of equal size.
    EqualRounds
  };

  StringLiteral Name;
  Schedule Kind;
  /// The stages that a rank holds.
  int64_t MinStages;
  int64_t MaxStages;
  Needs Microbatches = AnyCount;
};

ArrayRef<PipelineSchedule> allSchedules();
const PipelineSchedule *findSchedule(const Word &Name);

/// Framework::Microbatches under the schedule \p Name.
MicrobatchLimits limitsOfSchedule(const Word &Name, const Role &R);

} // namespace meshc

#endif // MESHC_ENGINES_TORCHPIPELINE_H
