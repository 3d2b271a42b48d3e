//===- Expectations.h - Holds diagnostics against comments ----------------===//

#ifndef MESHC_MESH_OPT_EXPECTATIONS_H
#define MESHC_MESH_OPT_EXPECTATIONS_H

#include "Support/Diagnostic.h"

namespace meshc {

/// Compares \p Found with the comments of \p File, and prints each difference.
/// Returns whether there was none. The comments are
///
///   # expected-error @+1 {{part of the message [rule]}}
///
/// or -warning, -remark, -note and -help. `@+N` or `@-N` gives the line, which
/// is otherwise the comment's own. Every error, warning and remark must be
/// expected. Notes and help need not be; they count as being on the line of
/// their diagnostic if they have none of their own.
bool verifyDiagnostics(const SourceFile &File, ArrayRef<Diagnostic> Found,
                       raw_ostream &Err);

} // namespace meshc

#endif // MESHC_MESH_OPT_EXPECTATIONS_H
