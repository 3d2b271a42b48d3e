//===- IncompatibleFeatures.cpp - The incompatible-features rule ----------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::IncompatibleFeatures{
    .Summary = "The framework cannot combine two features",
    .Explanation = R"(
The framework supports each feature, but stops when they meet.

- Megatron: the pairs of flags that it refuses at start-up or at the first step.
- torchtitan: plain DDP with tp or pp; asynchronous tp without compilation; pp
  or cp with a model that lacks them; an expert tensor degree other than 1 or
  tp; DualPipeV with ep and activation checkpointing.
- nanotron: ZeRO with fp32 gradient accumulation; asynchronous tp without
  `REDUCE_SCATTER`; cp from fresh weights; any ep above 1.
- DeepSpeed: summed gradients at ZeRO stage 3; partial optimizer offload below
  it.
)",
    .Example = R"(
 [model]
 name = "llama3"
 flavor = "8B"
 [parallelism]
-data_parallel_replicate_degree = 4
-data_parallel_shard_degree = 1
+data_parallel_shard_degree = 4
 tensor_parallel_degree = 2
)",
};
