//===- DeepSpeed.h - DeepSpeed's JSON configs -----------------------------===//
//
// Mirrors deepspeedai/DeepSpeed from 0.7.0 to 0.20.4. Upstream paths in this
// folder are under deepspeed/.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_DEEPSPEED_DEEPSPEED_H
#define MESHC_FRAMEWORKS_DEEPSPEED_DEEPSPEED_H

#include "Engines/DeepSpeed.h"
#include "Frameworks/Framework.h"

namespace meshc::deepspeed {

/// Framework::Engines, for a framework that may run on DeepSpeed.
inline constexpr const Engine *Engines[] = {&Rules};

const Schema &keys();
Job lower(Settings &S, ConfigFiles &Files);

/// Keeps the batch in the config of a job's engine in step with the job's.
void writeBatch(LayoutWriter &W);

} // namespace meshc::deepspeed

#endif // MESHC_FRAMEWORKS_DEEPSPEED_DEEPSPEED_H
