//===- MachineProbes.h - What a script asks of its machine ----------------===//

#ifndef MESHC_FRONTEND_SCRIPT_MACHINEPROBES_H
#define MESHC_FRONTEND_SCRIPT_MACHINEPROBES_H

#include "Launch/Scheduler.h"
#include "Shell/Evaluator.h"

namespace meshc {

/// What \p C prints, if it is a command with which scripts learn about their
/// machines. \p InTask says that a step has started it.
std::optional<shell::Text> probeMachine(const shell::Command &C,
                                        const Allocation &Resources,
                                        bool InTask, shell::Evaluator &Shell);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_MACHINEPROBES_H
