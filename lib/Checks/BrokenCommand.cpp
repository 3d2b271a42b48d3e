//===- BrokenCommand.cpp - The broken-command rule ------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::BrokenCommand{
    .Summary = "A command is cut short, or sbatch ignores a directive",
    .Explanation = R"(
A backslash continues a line only if it is the last character. If a space or a
comment follows it, or if it is missing, the program starts without the rest of
its flags. A `#` in a string of flags starts no comment: the program gets it as
an argument or, if `eval` or `bash -c` runs the string, none of the flags below.
`NAME = value` runs a command called `NAME`, and sets nothing. `python`
finds `torch.distributed.launch` only after `-m`, and has no module `torchrun`.

sbatch reads `#SBATCH` only at the start of a line, and only before the first
command, even if that is just `set -e`. It expands no variables in these lines.
It also runs a copy of the script, so `$0` does not lead to the script's folder.
That is a remark if the directives have a blank and ask for no nodes, tasks or GPUs.
An ignored directive is a remark unless it sets the size of the job. Variables
in the directives of a template are not reported.

sbatch, srun and torchrun accept an abbreviated option only if it is
unambiguous.
)",
    .Example = R"(
 #!/bin/bash
-torchrun --nproc-per-node=8 train.py
+torchrun --nproc-per-node=8 train.py \
   --steps 1000
)",
};
