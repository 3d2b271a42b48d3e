//===- Launchers.h - mpirun, torchrun and deepspeed -----------------------===//
//
// Each function takes its launcher's options off the front of Words.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_LAUNCHERS_H
#define MESHC_FRONTEND_SCRIPT_LAUNCHERS_H

#include "Frontend/Script/Slurm.h"

namespace meshc {

extern const OptionSyntax MpiSyntax, TorchrunSyntax, DeepSpeedSyntax,
    AccelerateSyntax;

/// Reads mpirun's options, and gives the shell the variables that the ranks
/// get.
Step readMpirun(ArrayRef<shell::Text> &Words, const Allocation &Slurm,
                shell::Evaluator &Shell, Diagnostics &Found);

Agent readTorchrun(ArrayRef<shell::Text> &Words, const Step &InStep,
                   shell::Evaluator &Shell, Diagnostics &Found);
Agent readDeepSpeed(ArrayRef<shell::Text> &Words, const Allocation &Slurm,
                    shell::Evaluator &Shell);
/// Only what differs from node to node. Its config gives the rest.
Agent readAccelerate(ArrayRef<shell::Text> &Words, const Step &InStep,
                     Diagnostics &Found);
/// GPT-NeoX's deepy.py, which calls deepspeed.
Agent readDeepy(ArrayRef<shell::Text> Command, const Allocation &Slurm,
                shell::Evaluator &Shell);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_LAUNCHERS_H
