//===- Session.cpp - Reads and checks files -------------------------------===//

#include "Driver/Session.h"

#include "Checks/Checks.h"

using namespace meshc;

Expected<CheckedFile> Session::check(StringRef Path, bool IsNamed) {
  Expected<const SourceFile &> File = Sources.open(Path);
  if (File)
    return check(*File, IsNamed);
  std::error_code Failure;
  std::string Message;
  llvm::handleAllErrors(File.takeError(), [&](const llvm::ErrorInfoBase &Info) {
    Failure = Info.convertToErrorCode();
    Message = Info.message();
  });
  if (Failure != std::errc::file_too_large)
    return failure(Message);
  return CheckedFile{
      {Path.str(), FileStatus::Skipped,
       formatted("it is larger than {} MiB", SourceManager::MaxFileSize >> 20),
       IsNamed}};
}

CheckedFile Session::check(const SourceFile &File, bool IsNamed) {
  Input In = Reader.read(File, IsNamed);
  Findings &All = In.Findings;
  if (In.Job) {
    Findings Checked = checkJob(*In.Job);
    llvm::append_range(All.Found, Checked.Found);
    llvm::append_range(All.Skipped, Checked.Skipped);
  }
  if (!All.Skipped.empty()) {
    In.Status = FileStatus::Partial;
    In.Reason = describeSkipped(All.Skipped);
  }

  std::erase_if(All.Found, [&](const Diagnostic &D) {
    return !Reported.emplace(D.Loc.File, D.Loc.Begin, D.Message).second;
  });
  auto Place = [](const Diagnostic &D) {
    return std::tuple(D.Loc.File->path(), D.Loc.Begin, D.Id,
                      StringRef(D.Message));
  };
  llvm::sort(All.Found, [&](const Diagnostic &Left, const Diagnostic &Right) {
    return Place(Left) < Place(Right);
  });
  return {{File.path().str(), In.Status, In.Reason, IsNamed, std::move(All)},
          std::move(In.Job)};
}
