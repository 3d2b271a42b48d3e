//===- ScriptRewriter.h - Edits a script around its launch ----------------===//

#ifndef MESHC_EMIT_RETARGET_SCRIPTREWRITER_H
#define MESHC_EMIT_RETARGET_SCRIPTREWRITER_H

#include "Emit/ScriptBody.h"
#include "Shell/Ast.h"

namespace meshc {

/// The variables that say who a rank is. An emitted script sets them itself.
bool isRankVariable(StringRef Name);

/// The expansions in the words and assignments of \p Command.
std::vector<Location> expansionsOf(const shell::Statement &Command);

/// A script's text, and the simple commands in it.
class ScriptRewriter {
public:
  explicit ScriptRewriter(const SourceFile &File);
  ScriptRewriter(const ScriptRewriter &) = delete;
  ScriptRewriter &operator=(const ScriptRewriter &) = delete;

  /// Null unless \p Span is that of a command of this script.
  const shell::Statement *commandAt(Location Span) const;

  /// Appends the script to the text of \p Into, and records its uses of Slurm
  /// and of its own path. \p Launch becomes \p Call, and the assignments that
  /// served only the old launcher go, unless they are among Into.Exports.
  llvm::Error rewrite(const shell::Statement &Launch, StringRef Call,
                      ScriptBody &Into) const;

private:
  const SourceFile &File;
  shell::Statement Program;
  std::map<std::pair<size_t, size_t>, const shell::Statement *> BySpan;
};

/// Has \p Script read `$mesh_source` wherever it reads its own path.
std::string redirectOwnPath(StringRef Script);

} // namespace meshc

#endif // MESHC_EMIT_RETARGET_SCRIPTREWRITER_H
