//===- SequenceDivisibility.cpp - The sequence-divisibility rule ----------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::SequenceDivisibility{
    .Summary = "The sequence does not split over cp and tp",
    .Explanation = R"(
Context parallelism cuts each sequence into cp equal parts, and sequence
parallelism cuts those into tp parts again.

| Framework | The length must be a multiple of |
|---|---|
| native | cp, times tp with `sequence_parallel` |
| Megatron | 2 x cp if cp is above 1; cp x tp with `--sequence-parallel` |
| torchtitan | 2 x tp x cp, even when cp is 1 |
| nanotron | tp for Llama with `REDUCE_SCATTER`; 2 x cp with ring attention |
)",
    .Example = R"(
 [mesh]
 tp = 4
 sequence_parallel = true
 [batch]
-sequence = 2050
+sequence = 2048
)",
};
