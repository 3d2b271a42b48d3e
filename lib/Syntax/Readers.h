//===- Readers.h - The reader of each format ------------------------------===//
//
// Each returns the root, or null after Document::fail. The text is valid UTF-8.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_SYNTAX_READERS_H
#define MESHC_SYNTAX_READERS_H

#include "Syntax/Document.h"

namespace meshc {

const Node *readToml(Document &Doc);
const Node *readYaml(Document &Doc);
const Node *readJson(Document &Doc);

} // namespace meshc

#endif // MESHC_SYNTAX_READERS_H
