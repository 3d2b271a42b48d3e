//===- FolderWalk.h - Finds the files to check ----------------------------===//

#ifndef MESHC_WORKSPACE_FOLDERWALK_H
#define MESHC_WORKSPACE_FOLDERWALK_H

#include "Support/Source.h"

#include <system_error>

namespace meshc {

struct FoundPath {
  std::string Path;
  /// Whether the user chose it, not a folder that has it.
  bool IsNamed = false;
  /// Set for a folder that cannot be listed.
  std::error_code Failure;
  /// Whether the walk came to it through a folder with a name like `archive`.
  bool IsArchived = false;
};

/// \p Paths without repeats, each folder replaced by the configs and scripts
/// below it in sorted order. Hidden folders, installed packages and links to
/// folders are not entered, and what a .gitignore lists is left out unless git
/// tracks it. If \p Sources shows a commit, \p Committed has the absolute paths
/// of its files, which git may have ceased to track.
std::vector<FoundPath> findFiles(ArrayRef<std::string> Paths,
                                 const SourceManager &Sources,
                                 ArrayRef<std::string> Committed = {});

/// Like findFiles, but with Python files too, and each as if the user had named
/// it.
std::vector<FoundPath> findFilesAsAHook(ArrayRef<std::string> Paths,
                                        const SourceManager &Sources);

std::vector<std::string> findScriptsAndYaml(const std::string &Folder,
                                            bool Recurses,
                                            const SourceManager &Sources);

/// The absolute paths of the Python files in the absolute \p Folder.
std::vector<std::string> findPython(const std::string &Folder, bool Recurses,
                                    const SourceManager &Sources);

} // namespace meshc

#endif // MESHC_WORKSPACE_FOLDERWALK_H
