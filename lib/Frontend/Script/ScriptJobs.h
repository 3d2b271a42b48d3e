//===- ScriptJobs.h - Makes jobs of a script's launches -------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_SCRIPTJOBS_H
#define MESHC_FRONTEND_SCRIPT_SCRIPTJOBS_H

#include "Frontend/Context.h"

namespace meshc {

/// Joins each program that \p File launches with the config that it names.
Input readScript(const SourceFile &File, ReadContext &Context);

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_SCRIPTJOBS_H
