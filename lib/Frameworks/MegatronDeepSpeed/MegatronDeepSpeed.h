//===- MegatronDeepSpeed.h - Its flags ------------------------------------===//
//
// Mirrors deepspeedai/Megatron-DeepSpeed at 4efb479d53.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_MEGATRONDEEPSPEED_MEGATRONDEEPSPEED_H
#define MESHC_FRAMEWORKS_MEGATRONDEEPSPEED_MEGATRONDEEPSPEED_H

#include "Frameworks/Framework.h"

namespace meshc::megatron_deepspeed {

const Schema &keys();

} // namespace meshc::megatron_deepspeed

#endif // MESHC_FRAMEWORKS_MEGATRONDEEPSPEED_MEGATRONDEEPSPEED_H
