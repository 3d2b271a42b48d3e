//===- NotRead.cpp - The not-read rule ------------------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::NotRead{
    .Summary = "meshc could not read the whole job",
    .Explanation = R"(
meshc stopped at one of its limits in what seems to be a job, or could not open
the file. The part that it did not read may hold any fault, so the file does not
pass.

The limits lie far above what real jobs need, so the usual cause is a loop that
never ends. If the file is right as it is, put `# meshc: ignore-file[not-read]`
in it, or exclude it in `meshc.toml`.
)",
    .Example = R"(
 #!/bin/bash
 shard=0
-while ((shard < 8)); do DATA+=" data/$shard"; done
+while ((shard < 8)); do DATA+=" data/$shard"; shard=$((shard + 1)); done
 torchrun --standalone --nproc-per-node=8 train.py --data $DATA
)",
};
