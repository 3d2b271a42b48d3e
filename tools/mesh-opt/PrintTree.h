//===- PrintTree.h - Prints a document, for tests -------------------------===//

#ifndef MESHC_MESH_OPT_PRINTTREE_H
#define MESHC_MESH_OPT_PRINTTREE_H

#include "Syntax/Document.h"

namespace meshc {

/// One line of JSON: {"error"}, or {"deviations", "root"}. Each node is
/// [kind, "line:column", the text of its range, its value].
void printTree(const Document &Doc, raw_ostream &OS);

} // namespace meshc

#endif // MESHC_MESH_OPT_PRINTTREE_H
