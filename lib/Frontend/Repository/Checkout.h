//===- Checkout.h - Reads a repository's copy of a framework --------------===//

#ifndef MESHC_FRONTEND_REPOSITORY_CHECKOUT_H
#define MESHC_FRONTEND_REPOSITORY_CHECKOUT_H

#include "Frameworks/Framework.h"

namespace meshc {

/// Reads the copy of a framework whose package is in \p Root. Null if there
/// is none.
std::shared_ptr<const Checkout> readCheckout(StringRef Root,
                                             const SourceLayout &Layout,
                                             SourceManager &Sources);

} // namespace meshc

#endif // MESHC_FRONTEND_REPOSITORY_CHECKOUT_H
