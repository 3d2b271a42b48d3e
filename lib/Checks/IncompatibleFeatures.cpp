//===- IncompatibleFeatures.cpp - The incompatible-features rule ----------===//

#include "Checks/Checks.h"

using namespace meshc;

static void checkDeviceMap(Checker &C) {
  const Role &R = C.role();
  // A device_map is also how one process is given several GPUs.
  Count Ranks = R.Cluster.RanksPerNode.known()
                    ? Count()
                    : severalRanks(R).guessing("more than one rank");
  if (R.Program.DeviceMap.known() && !R.Cluster.RanksPerNode.is(1))
    C.warning(
         formatted("device_map=\"{}\" spreads the model over all the GPUs of "
                   "a node, in each of its ranks",
                   R.Program.DeviceMap),
         {R.Program.DeviceMap, Ranks})
        .Help = "leave device_map out, or name the rank's own GPU in it";
}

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
- Hugging Face: a model that is loaded with `device_map="auto"` and trained on
  several ranks of a node.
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
    .Run = checkDeviceMap,
};
