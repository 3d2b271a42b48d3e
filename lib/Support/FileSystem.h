//===- FileSystem.h - The disk, and edits that lie over it ----------------===//

#ifndef MESHC_SUPPORT_FILESYSTEM_H
#define MESHC_SUPPORT_FILESYSTEM_H

#include "Support/LLVM.h"

#include "llvm/Support/VirtualFileSystem.h"

#include <map>

namespace meshc {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

/// New contents for some files, by path.
using Rewritten = std::map<std::string, std::string>;

/// The real file system. Unlike LLVM's, it shows a link as a link in a folder's
/// listing, and where the link cannot be followed.
FileSystem disk();

/// \p Base with \p Texts in place of its own files, under every path that leads
/// to them. A file that \p Base lacks can be opened, but is in no listing.
FileSystem withEdits(FileSystem Base, const Rewritten &Texts);

} // namespace meshc

#endif // MESHC_SUPPORT_FILESYSTEM_H
