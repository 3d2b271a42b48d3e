//===- Registry.h - The table of frameworks -------------------------------===//

#ifndef MESHC_FRAMEWORKS_REGISTRY_H
#define MESHC_FRAMEWORKS_REGISTRY_H

#include "Frameworks/Framework.h"

namespace meshc {

ArrayRef<const Framework *> allFrameworks();
std::vector<StringRef> frameworkNames();
const Framework *findFramework(StringRef Name);
const Framework &frameworkOf(const Job &J);

} // namespace meshc

#endif // MESHC_FRAMEWORKS_REGISTRY_H
