//===- YamlScalar.h - What a YAML scalar means ----------------------------===//
//
// Follows PyYAML, which the frameworks read their configs with.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_SYNTAX_YAMLSCALAR_H
#define MESHC_SYNTAX_YAMLSCALAR_H

#include "Syntax/Node.h"

namespace meshc {

/// The contents of a plain or quoted scalar, given as it is written. Nothing if
/// it has a bad escape.
std::optional<std::string> decodeFlowScalar(StringRef Written);

struct BlockScalar {
  std::string Contents;
  /// The length of the scalar as it is written.
  size_t Length = 0;
};

/// Reads the `|` or `>` scalar that starts \p Text, in a collection whose
/// entries are at column \p ParentIndent. Nothing if its header is bad.
std::optional<BlockScalar> decodeBlockScalar(StringRef Text, int ParentIndent);

/// \p Text, with each block scalar that states its indentation (`|2`) emptied
/// in place. LLVM counts that indentation from the margin, not from the parent.
std::string blankIndentedBlocks(StringRef Text);

/// Types an unquoted scalar by its text, as YAML 1.1 does: `no` is false, `010`
/// is 8, `1:30` is 90, and `1e-5` stays a string.
void resolvePlainScalar(Node &Scalar);

} // namespace meshc

#endif // MESHC_SYNTAX_YAMLSCALAR_H
