//===- Overlay.h - Settings that inherit from others ----------------------===//

#ifndef MESHC_ANALYSIS_OVERLAY_H
#define MESHC_ANALYSIS_OVERLAY_H

#include "IR/Job.h"

namespace meshc {

/// \p Base with what \p Over states put in its place.
Cluster overlay(const Cluster &Base, Cluster Over);
Launch overlay(const Launch &Base, Launch Over);

} // namespace meshc

#endif // MESHC_ANALYSIS_OVERLAY_H
