//===- OutputFile.cpp - Writes a file, or leaves it as it was -------------===//

#include "Support/OutputFile.h"

#include "Support/Paths.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

using namespace meshc;
namespace fs = llvm::sys::fs;

bool meshc::isReadOnly(StringRef Path) {
  fs::file_status Status;
  return !fs::status(Path, Status) &&
         (!(Status.permissions() & fs::all_write) || !fs::can_write(Path));
}

static std::error_code flush(llvm::raw_fd_ostream &OS, int FD) {
  OS.flush();
  std::error_code Failure = OS.error();
  OS.clear_error();
  // A network file system may say only now that the disk or the quota is full.
  if (!Failure && fsync(FD) != 0 && errno != EINVAL)
    Failure = {errno, std::generic_category()};
  return Failure;
}

/// Gives \p Path, which is open as \p FD, the permissions \p Wanted, less what
/// would show it to more people than \p MadeFrom are shown to.
static std::error_code restrictTo(int FD, StringRef Path, fs::perms Wanted,
                                  ArrayRef<const SourceFile *> MadeFrom) {
  fs::file_status Own;
  if (std::error_code Failure = fs::status(FD, Own))
    return Failure;
  auto Obey = [&](StringRef Source, fs::perms Others, fs::perms Group) {
    fs::file_status Status;
    if (fs::status(Source, Status) || (Status.permissions() & Others))
      return;
    Wanted &= ~fs::others_all;
    if (!(Status.permissions() & Group) || Status.getGroup() != Own.getGroup())
      Wanted &= ~fs::group_all;
  };
  std::string Whole = absolutePath(Path);
  for (const SourceFile *File : MadeFrom) {
    std::string Source = absolutePath(File->path());
    Obey(Source, fs::others_read, fs::group_read);
    // The folders above both files guard both.
    for (StringRef Folder = llvm::sys::path::parent_path(Source);
         !Folder.empty() && !Whole.starts_with(Folder.str() + "/");
         Folder = llvm::sys::path::parent_path(Folder))
      Obey(Folder, fs::others_exe, fs::group_exe);
  }
  return Wanted == Own.permissions() ? std::error_code()
                                     : fs::setPermissions(FD, Wanted);
}

/// Writes into the file itself. What lies beyond its old end goes first, so
/// that a full disk stops the write before anything is lost.
static std::error_code overwrite(StringRef Path, const fs::file_status &Old,
                                 StringRef Contents, OutputMode Mode) {
  int FD = -1;
  if (std::error_code Failure =
          fs::openFileForWrite(Path, FD, fs::CD_OpenExisting))
    return Failure;
  llvm::raw_fd_ostream OS(FD, /*shouldClose=*/true);
  if (!is_regular_file(Old)) {
    OS << Contents;
    return flush(OS, FD);
  }
  if (std::error_code Failure =
          restrictTo(FD, Path, Old.permissions(), Mode.MadeFrom))
    return Failure;
  OS.seek(Old.getSize());
  OS << Contents.substr(Old.getSize());
  if (std::error_code Failure = flush(OS, FD)) {
    std::error_code Undone = fs::resize_file(FD, Old.getSize());
    return Undone ? Undone : Failure;
  }
  OS.seek(0);
  OS << Contents.take_front(Old.getSize());
  std::error_code Failure = flush(OS, FD);
  return Failure ? Failure : fs::resize_file(FD, Contents.size());
}

static llvm::Error replace(StringRef Path, StringRef Contents,
                           OutputMode Mode) {
  if (isReadOnly(Path))
    return failure("it is read-only");
  fs::file_status Old;
  bool Exists = !fs::status(Path, Old);
  // A rename would replace a device, part a file from its other names, or make
  // it ours.
  if (Exists && (!is_regular_file(Old) || Old.getLinkCount() > 1 ||
                 Old.getUser() != geteuid()))
    return llvm::errorCodeToError(overwrite(Path, Old, Contents, Mode));

  llvm::SmallString<128> Target;
  if (fs::real_path(Path, Target))
    Target = Path;
  Expected<fs::TempFile> Temporary = fs::TempFile::create(
      Target + ".%%%%%%.tmp", fs::owner_read | fs::owner_write);
  if (!Temporary)
    return Temporary.takeError();
  if (Exists && fchown(Temporary->FD, Old.getUser(), Old.getGroup()) != 0)
    return joinErrors(Temporary->discard(), llvm::errorCodeToError(overwrite(
                                                Path, Old, Contents, Mode)));

  fs::perms Usual =
      (Mode.IsExecutable ? fs::all_all : fs::all_read | fs::all_write) &
      ~fs::perms(fs::getUmask());
  std::error_code Failure = restrictTo(
      Temporary->FD, Target, Exists ? Old.permissions() : Usual, Mode.MadeFrom);
  llvm::raw_fd_ostream OS(Temporary->FD, /*shouldClose=*/false);
  if (!Failure) {
    OS << Contents;
    Failure = flush(OS, Temporary->FD);
  }
  if (Failure)
    return joinErrors(llvm::errorCodeToError(Failure), Temporary->discard());
  return Temporary->keep(Target);
}

llvm::Error meshc::writeFile(StringRef Path, StringRef Contents,
                             OutputMode Mode) {
  if (llvm::Error Failure = replace(Path, Contents, Mode))
    return failure(
        formatted("cannot write {}: {}", Path, toString(std::move(Failure))));
  return llvm::Error::success();
}
