//===- Rewrite.h - Edits a script around its launch -----------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_REWRITE_H
#define MESHC_FRONTEND_SCRIPT_REWRITE_H

#include "IR/Recipe.h"
#include "Shell/Ast.h"

namespace meshc {

/// The variables that say who a rank is. An emitted script sets them itself.
bool isRankVariable(StringRef Name);

/// The expansions in the words and assignments of \p Command.
std::vector<Location> expansionsOf(const shell::Statement &Command);

/// A script's text, and the simple commands in it.
class Rewriter {
public:
  explicit Rewriter(const SourceFile &File);
  Rewriter(const Rewriter &) = delete;
  Rewriter &operator=(const Rewriter &) = delete;

  /// Null unless \p Span is that of a command of this script.
  const shell::Statement *commandAt(Location Span) const;

  /// Fills in the body and the uses of Slurm. \p Launch becomes \p Call, and
  /// the assignments that served only the old launcher go. \p Outlives says
  /// whether a variable matters even if nothing in the script reads it.
  llvm::Error rewrite(const shell::Statement &Launch, StringRef Call,
                      function_ref<bool(StringRef)> Outlives,
                      Recipe &Into) const;

private:
  const SourceFile &File;
  shell::Statement Program;
  std::map<std::pair<size_t, size_t>, const shell::Statement *> BySpan;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_REWRITE_H
