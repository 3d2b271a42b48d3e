//===- Native.h - meshc's own job file ------------------------------------===//

#ifndef MESHC_FRAMEWORKS_NATIVE_NATIVE_H
#define MESHC_FRAMEWORKS_NATIVE_NATIVE_H

#include "Frameworks/Framework.h"

namespace meshc::native {

extern const Framework Descriptor;

/// `version` and `[cluster]`, which meshc.toml shares with the job file.
ArrayRef<Key> sharedKeys();
Cluster lowerCluster(Settings &S);

Job lower(Settings &S, SourceManager &Sources);
Launch lowerLaunch(Settings &S);

} // namespace meshc::native

#endif // MESHC_FRAMEWORKS_NATIVE_NATIVE_H
