//===- Values.h - A manifest's values, with their places ------------------===//

#ifndef MESHC_LAUNCH_MANIFESTS_VALUES_H
#define MESHC_LAUNCH_MANIFESTS_VALUES_H

#include "IR/Value.h"
#include "Shell/Evaluator.h"
#include "Syntax/Node.h"

namespace meshc::manifest {

/// The value at a dotted \p Path below \p N. Null if it, or \p N, is absent or
/// null.
const Node *at(const Node *N, StringRef Path);
/// The items of the list there.
ArrayRef<const Node *> itemsAt(const Node *N, StringRef Path);
/// The entries of the mapping there.
ArrayRef<Entry> entriesAt(const Node *N, StringRef Path);
/// The text of the scalar there, or nothing. `True` and `yes` read "true".
StringRef stringAt(const Node *N, StringRef Path);
/// The whole number there, which messages call \p Name, or else by its key.
Count countAt(const Node *N, StringRef Path, StringRef Name = "");
Count countIn(const Node &Scalar, StringRef Name);

/// Whether two values, which may be null, say the same.
bool isSameValue(const Node *First, const Node *Second);

/// The contents of \p Scalar, with the place of each character.
shell::Text textOf(const Node &Scalar);
/// \p Written with a hole for each `{{ ... }}`, which a template fills in.
shell::Text withoutTemplateFields(const shell::Text &Written,
                                  shell::Evaluator &Shell);

} // namespace meshc::manifest

#endif // MESHC_LAUNCH_MANIFESTS_VALUES_H
