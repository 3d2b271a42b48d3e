//===- OutputFile.cpp - Writing a file atomically -------------------------===//

#include "Support/OutputFile.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace meshc;
namespace fs = llvm::sys::fs;

static std::error_code writeAll(llvm::raw_fd_ostream &OS, StringRef Contents) {
  OS << Contents;
  OS.flush();
  std::error_code Failure = OS.error();
  OS.clear_error();
  return Failure;
}

static llvm::Error writeInPlace(StringRef Path, StringRef Contents) {
  std::error_code Failure;
  llvm::raw_fd_ostream OS(Path, Failure);
  return llvm::errorCodeToError(Failure ? Failure : writeAll(OS, Contents));
}

llvm::Error meshc::writeFile(StringRef Path, StringRef Contents,
                             bool IsExecutable) {
  fs::file_status Old;
  bool Exists = !fs::status(Path, Old);
  // A rename would replace a device or a pipe instead of writing to it.
  if (Exists && !is_regular_file(Old))
    return writeInPlace(Path, Contents);

  llvm::SmallString<128> Target;
  if (fs::real_path(Path, Target))
    Target = Path;
  Expected<fs::TempFile> Temporary = fs::TempFile::create(
      Target + ".%%%%%%.tmp",
      IsExecutable ? fs::all_all : fs::all_read | fs::all_write);
  if (!Temporary)
    return Temporary.takeError();

  llvm::raw_fd_ostream OS(Temporary->FD, /*shouldClose=*/false);
  std::error_code Failure = writeAll(OS, Contents);
  // A network file system may say only now that the disk or the quota is full.
  if (!Failure && fsync(Temporary->FD) != 0 && errno != EINVAL)
    Failure = {errno, std::generic_category()};
  if (!Failure && Exists)
    Failure = fs::setPermissions(Temporary->FD, Old.permissions());
  if (Failure)
    return joinErrors(llvm::errorCodeToError(Failure), Temporary->discard());
  return Temporary->keep(Target);
}
