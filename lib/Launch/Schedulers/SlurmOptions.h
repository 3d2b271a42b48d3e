//===- SlurmOptions.h - The options of sbatch and srun --------------------===//

#ifndef MESHC_LAUNCH_SCHEDULERS_SLURMOPTIONS_H
#define MESHC_LAUNCH_SCHEDULERS_SLURMOPTIONS_H

#include "Launch/LauncherOptions.h"

namespace meshc {

extern const OptionSyntax SlurmSyntax;

/// Reports the options that \p Program, which is sbatch or srun, refuses.
void reportRefusedOptions(StringRef Program, const LauncherOptions &Options,
                          Diagnostics &Found);

/// The options in the #SBATCH lines of \p Script, for each component of the
/// job. Only a heterogeneous job has several, and a script without such lines
/// none.
std::vector<LauncherOptions> readDirectives(const shell::Text &Script,
                                            Diagnostics &Found);

} // namespace meshc

#endif // MESHC_LAUNCH_SCHEDULERS_SLURMOPTIONS_H
