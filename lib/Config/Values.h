//===- Values.h - Holds a config's values to their types ------------------===//

#ifndef MESHC_CONFIG_VALUES_H
#define MESHC_CONFIG_VALUES_H

#include "Config/KeyUse.h"

namespace meshc {

/// Reports the value of \p U, a key that \p Keys has, if the framework would
/// refuse or misread it. Such a value, or a blank, is unreadable in \p Result.
void checkValue(const KeyUse &U, const Schema &Keys, const LoadContext &Around,
                Validation &Result, Diagnostics &Found);

} // namespace meshc

#endif // MESHC_CONFIG_VALUES_H
