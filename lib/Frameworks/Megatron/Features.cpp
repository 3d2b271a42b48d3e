//===- Features.cpp - Flags that exclude each other -----------------------===//
//
// training/arguments.py: validate_args.
//
//===----------------------------------------------------------------------===//

#include "Engines/Features.h"
#include "Frameworks/Megatron/Megatron.h"

using namespace meshc;
using namespace meshc::megatron;

bool megatron::usesFsdp(const Role &R) {
  return R.isOn(key::UseTorchFsdp2) || R.isOn(key::UseMegatronFsdp) ||
         R.isOn(key::UseCustomFsdp);
}

static void checkSharding(Features &F, const Role &R) {
  Condition Fsdp2 = F.flag(key::UseTorchFsdp2),
            OwnFsdp = F.flag(key::UseMegatronFsdp);
  for (const Condition &Other :
       {F.axis(Axis::Pp), F.axis(Axis::Ep),
        F.flag(key::UseDistributedOptimizer), F.flag(key::Fp16)})
    F.excludes(Fsdp2, Other);
  F.needs(Fsdp2, F.flag(key::UntieEmbeddingsAndOutputWeights));
  F.needs(Fsdp2, F.flag(key::NoGradientAccumulationFusion));
  F.needs(Fsdp2, F.choice(key::CkptFormat, "torch_dist torch_dcp"));

  Condition Dcp = F.choice(key::CkptFormat, "torch_dcp"),
            Dtensor = F.choice(key::CkptFormat, "fsdp_dtensor");
  F.needs(Dcp, Fsdp2);
  F.excludes(Dcp, F.axis(Axis::Tp));
  F.needs(OwnFsdp, Dtensor, {0, 15});
  F.needs(Dtensor, OwnFsdp);

  if (!usesFsdp(R) || R.isOn(key::UseTorchFsdp2))
    F.needs(F.flag(key::OverlapParamGather),
            F.flag(key::UseDistributedOptimizer));
  F.needs(F.flag(key::OverlapParamGather), F.flag(key::OverlapGradReduce));
}

void megatron::checkFeatures(Checker &C) {
  const Role &R = C.role();
  Features F(C);
  F.excludes(F.flag(key::Fp16), F.flag(key::Bf16));
  F.excludes(F.flag(key::MultiLatentAttention),
             F.flag(key::GroupQueryAttention), {0, 12});
  // With tp at 1, Megatron switches sequence parallelism off.
  F.needs(F.flag(key::TpCommOverlap), R.isOn(key::SequenceParallel)
                                          ? F.axis(Axis::Tp)
                                          : F.flag(key::SequenceParallel));
  checkSharding(F, R);
}
