//===- LaunchFiles.h - The files that a launched program finds ------------===//

#ifndef MESHC_FRONTEND_SCRIPT_LAUNCHFILES_H
#define MESHC_FRONTEND_SCRIPT_LAUNCHFILES_H

#include "Frontend/Script/Launched.h"

namespace meshc {

/// The disk as one launch sees it, after the commands that come before it.
struct LaunchFiles {
  /// The file at \p Path, which the script may have written. One that is found
  /// only by the end of its path is an assumption.
  std::optional<shell::Text> read(StringRef Path);
  /// The Python file that runs. Assumed if only the end of its path fits.
  const Value<const SourceFile *> &program();
  /// The folder in which the program is started, if it is here.
  Word workingFolder() const;
  /// The folder at \p Path, unless the script may have changed it first.
  Word findFolder(StringRef Path) const;

  const Launched &By;
  ArrayRef<Launched> Earlier;
  /// The words, as paths, of the earlier commands that may change files.
  ArrayRef<std::string> TouchedPaths;
  const SourceFile &Script;
  SourceManager &Sources;
  /// The script's evaluator, whose state is replaced by that of the launch.
  shell::Evaluator &Shell;
  /// Unset until program() has looked for it.
  Value<const SourceFile *> Program = {};
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_LAUNCHFILES_H
