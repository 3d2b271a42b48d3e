//===- Paths.h - Paths and folders ----------------------------------------===//

#ifndef MESHC_SUPPORT_PATHS_H
#define MESHC_SUPPORT_PATHS_H

#include "Support/Text.h"

namespace meshc {

/// \p Path from \p Base, or else from the working folder, without dots.
std::string absolutePath(StringRef Path, StringRef Base = "");
/// \p Absolute as the user would name it from the working folder.
std::string shortPath(StringRef Absolute);
/// \p Path as seen from \p Folder, with `..` where it lies outside.
std::string relativePath(StringRef Path, StringRef Folder);

enum class Format { Toml, Yaml, Json };

template <> struct Spelling<Format> {
  static constexpr StringLiteral Names[] = {"TOML", "YAML", "JSON"};
};

/// The format that the extension of \p Path names, in either case.
std::optional<Format> formatOf(StringRef Path);
bool hasScriptExtension(StringRef Path);

} // namespace meshc

#endif // MESHC_SUPPORT_PATHS_H
