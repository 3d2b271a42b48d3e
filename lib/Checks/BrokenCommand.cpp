//===- BrokenCommand.cpp - The broken-command rule ------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::BrokenCommand{
    .Summary = "A command is cut short, or sbatch ignores a directive",
    .Explanation = R"(
A backslash continues a line only if it is the last character. After a blank, a
comment or a missing backslash, the program starts without the rest of its
flags.

sbatch reads `#SBATCH` lines only at the start of a line, and only before the
first command, even `set -e`. It expands no variables in them. It also runs a
copy of the script, so `$0` does not lead to the script's folder. Ignored
directives are a remark unless one of them sizes the job, and variables in a
template's directives are not reported.

sbatch, srun and torchrun take the start of an option's name only if no other
name starts so.
)",
    .Example = R"(
 #!/bin/bash
-torchrun --nproc-per-node=8 train.py
+torchrun --nproc-per-node=8 train.py \
   --steps 1000
)",
};
