//===- FolderWalk.h - Finds the files to check ----------------------------===//

#ifndef MESHC_DRIVER_FOLDERWALK_H
#define MESHC_DRIVER_FOLDERWALK_H

#include "Support/LLVM.h"

#include <system_error>

namespace meshc {

struct FoundPath {
  std::string Path;
  /// Whether the user chose it, not a folder that has it.
  bool IsNamed = false;
  /// Set for a folder that cannot be listed.
  std::error_code Failure;
};

/// \p Paths without repeats, each folder replaced by the configs and scripts
/// below it in sorted order. Hidden folders, installed packages and links to
/// folders are not entered, and what a .gitignore lists is left out.
std::vector<FoundPath> findFiles(ArrayRef<std::string> Paths);

/// The same with Python files, and each as if it were named.
std::vector<FoundPath> findFilesAsAHook(ArrayRef<std::string> Paths);

std::vector<std::string> findScriptsAndYaml(const std::string &Folder,
                                            bool Recurses);

} // namespace meshc

#endif // MESHC_DRIVER_FOLDERWALK_H
