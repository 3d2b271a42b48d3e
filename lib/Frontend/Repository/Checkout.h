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

/// Whether \p Program imports a package that rewrites \p Source as it loads, as
/// MindSpeed does for Ascend. The copy then does not show what will run. Its
/// stock program stands in for a \p Program that is null.
bool isPatchedBy(const SourceFile *Program, const Checkout &Source,
                 const SourceLayout &Layout, SourceManager &Sources);

/// Whether \p Program lies beside \p Source, and neither adds a flag to its
/// parser nor takes one away.
bool leavesFlagsTo(const SourceFile &Program, const Checkout &Source,
                   const SourceLayout &Layout);

} // namespace meshc

#endif // MESHC_FRONTEND_REPOSITORY_CHECKOUT_H
