//===- Source.cpp - Source files and locations ----------------------------===//

#include "Support/Source.h"

#include "Support/Text.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace meshc;

SourceFile::SourceFile(std::string Path, StringRef Bytes)
    : Path(std::move(Path)) {
  ArrayRef<char> Raw(Bytes.data(), Bytes.size());
  if (llvm::hasUTF16ByteOrderMark(Raw) &&
      llvm::convertUTF16ToUTF8String(Raw, Text)) {
    SavedAs = Encoding::Utf16;
  } else {
    if (Bytes.consume_front("\xEF\xBB\xBF"))
      SavedAs = Encoding::Utf8WithMark;
    Text = Bytes;
  }
  if (!text().contains('\n') && text().rtrim().contains('\r')) {
    std::replace(Text.begin(), Text.end(), '\r', '\n');
    SavedAs = Encoding::ReturnsAlone;
  }

  LineStarts.push_back(0);
  for (size_t Break = Text.find('\n'); Break != std::string::npos;
       Break = Text.find('\n', Break + 1))
    LineStarts.push_back(Break + 1);
}

unsigned SourceFile::lineOf(size_t Offset) const {
  return llvm::upper_bound(LineStarts, Offset) - LineStarts.begin();
}

Position SourceFile::positionOf(size_t Offset) const {
  unsigned Line = lineOf(Offset);
  size_t Before = codePoints(text().slice(LineStarts[Line - 1], Offset));
  return {Line, static_cast<unsigned>(Before + 1)};
}

StringRef SourceFile::lineAt(size_t Offset) const {
  size_t Start = LineStarts[lineOf(Offset) - 1];
  return text().substr(Start).split('\n').first.rtrim('\r');
}

std::string meshc::toText(const Location &Loc) {
  Position Where = Loc.position();
  return formatted("{}:{}:{}", Loc.File->path(), Where.Line, Where.Column);
}

char PastLimit::ID;

PastLimit::PastLimit(StringRef Message)
    : ErrorInfo(Message, llvm::inconvertibleErrorCode()) {}

llvm::Error PastLimit::ofSize(uint64_t MaxSize) {
  return llvm::make_error<PastLimit>(
      formatted("it is larger than {} MiB", MaxSize >> 20));
}

Expected<const SourceFile &> SourceManager::open(StringRef Path,
                                                 uint64_t MaxSize) {
  std::lock_guard Guard(Lock);
  if (const SourceFile *Known = ByPath.lookup(Path))
    return *Known;

  llvm::sys::fs::file_status Status;
  if (std::error_code Failure = llvm::sys::fs::status(Path, Status))
    return llvm::errorCodeToError(Failure);
  if (is_directory(Status))
    return failure("it is a folder, not a file");
  // Reading a pipe or a device might never end.
  if (!is_regular_file(Status))
    return failure("it is not a regular file");
  if (Status.getSize() > MaxSize)
    return PastLimit::ofSize(MaxSize);

  const SourceFile *&Same = ByIdentity[{Status.getUniqueID().getDevice(),
                                        Status.getUniqueID().getFile()}];
  if (Same)
    return *Same;
  auto Buffer = llvm::MemoryBuffer::getFile(Path);
  if (!Buffer)
    return llvm::errorCodeToError(Buffer.getError());
  return *(Same = &add(Path, (*Buffer)->getBuffer()));
}

const SourceFile &SourceManager::add(StringRef Path, StringRef Bytes) {
  std::lock_guard Guard(Lock);
  const SourceFile &File = Files.emplace_back(Path.str(), Bytes);
  ByPath[Path] = &File;
  return File;
}

const SourceFile &SourceManager::openStart(StringRef Path, uint64_t Size) {
  auto Buffer = llvm::MemoryBuffer::getFileSlice(Path, Size, /*Offset=*/0);
  std::lock_guard Guard(Lock);
  return Files.emplace_back(Path.str(), Buffer ? (*Buffer)->getBuffer() : "");
}

std::vector<const SourceFile *> SourceManager::opened() {
  std::lock_guard Guard(Lock);
  std::vector<const SourceFile *> All;
  for (const auto &[_, File] : ByIdentity)
    if (File)
      All.push_back(File);
  return All;
}

void SourceManager::pretend(StringRef Path, StringRef Bytes) {
  std::lock_guard Guard(Lock);
  const SourceFile &File = add(Path, Bytes);
  if (llvm::sys::fs::UniqueID Id; !llvm::sys::fs::getUniqueID(Path, Id))
    ByIdentity[{Id.getDevice(), Id.getFile()}] = &File;
}
