//===- Source.cpp - Source files and locations ----------------------------===//

#include "Support/Source.h"

#include "Support/Text.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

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

const llvm::ErrorOr<llvm::vfs::Status> &
SourceManager::lookUp(StringRef Path) const {
  {
    std::lock_guard Guard(Lock);
    if (auto Known = Statuses.find(Path); Known != Statuses.end())
      return Known->second;
  }
  llvm::ErrorOr<llvm::vfs::Status> Status = Base->status(Path);
  std::lock_guard Guard(Lock);
  return Statuses.try_emplace(Path, std::move(Status)).first->second;
}

Expected<const SourceFile &> SourceManager::open(StringRef Path,
                                                 uint64_t MaxSize) {
  if (std::lock_guard Guard(Lock);
      const SourceFile *Known = ByPath.lookup(Path))
    return *Known;

  const llvm::ErrorOr<llvm::vfs::Status> &Status = lookUp(Path);
  if (!Status)
    return llvm::errorCodeToError(Status.getError());
  if (Status->isDirectory())
    return failure("it is a folder, not a file");
  if (Status->isSymlink())
    return failure("it is a link that cannot be followed");
  // Reading a pipe or a device might never end.
  if (!Status->isRegularFile())
    return failure("it is not a regular file");
  if (Status->getSize() > MaxSize)
    return PastLimit::ofSize(MaxSize);

  StringRef Name;
  {
    std::lock_guard Guard(Lock);
    if (const SourceFile *Same = ByIdentity[Status->getUniqueID()])
      return *Same;
    Name = ReservedNames.try_emplace(Status->getUniqueID(), Path).first->second;
  }
  auto Buffer = Base->getBufferForFile(Path, /*FileSize=*/-1,
                                       /*RequiresNullTerminator=*/false);
  if (!Buffer)
    return llvm::errorCodeToError(Buffer.getError());
  SourceFile Read(Name.str(), (*Buffer)->getBuffer());

  // Another thread may have read it meanwhile.
  std::lock_guard Guard(Lock);
  const SourceFile *&Same = ByIdentity[Status->getUniqueID()];
  if (!Same)
    Same = ByPath[Name] = &Files.emplace_back(std::move(Read));
  return *Same;
}

const SourceFile *SourceManager::tryOpen(StringRef Path) {
  Expected<const SourceFile &> File = open(Path);
  return llvm::errorToBool(File.takeError()) ? nullptr : &*File;
}

void SourceManager::reserveName(StringRef Path) {
  if (const llvm::ErrorOr<llvm::vfs::Status> &Status = lookUp(Path)) {
    std::lock_guard Guard(Lock);
    ReservedNames.try_emplace(Status->getUniqueID(), Path);
  }
}

const SourceFile &SourceManager::add(StringRef Path, StringRef Bytes) {
  std::lock_guard Guard(Lock);
  const SourceFile &File = Files.emplace_back(Path.str(), Bytes);
  ByPath[Path] = &File;
  return File;
}

const SourceFile &SourceManager::openStart(StringRef Path, uint64_t Size) {
  auto Buffer = map(Path, Size);
  std::lock_guard Guard(Lock);
  return Files.emplace_back(Path.str(),
                            Buffer ? Buffer->getBuffer().take_front(Size) : "");
}

std::unique_ptr<llvm::MemoryBuffer> SourceManager::map(StringRef Path,
                                                       uint64_t Size) const {
  llvm::vfs::Status Status = status(Path);
  if (!Status.isRegularFile())
    return nullptr;
  auto Buffer =
      Base->getBufferForFile(Path, int64_t(std::min(Size, Status.getSize())),
                             /*RequiresNullTerminator=*/false);
  return Buffer ? std::move(*Buffer) : nullptr;
}

SourceFile SourceManager::skim(StringRef Path) const {
  if (std::lock_guard Guard(Lock);
      const SourceFile *Known = ByPath.lookup(Path))
    return {"", Known->text()};
  llvm::ErrorOr<llvm::vfs::Status> Status = Base->status(Path);
  if (!Status || !Status->isRegularFile() || Status->getSize() > MaxFileSize)
    return {"", ""};
  auto Buffer = Base->getBufferForFile(Path, int64_t(Status->getSize()),
                                       /*RequiresNullTerminator=*/false);
  return {"", Buffer ? (*Buffer)->getBuffer() : ""};
}

std::vector<const SourceFile *> SourceManager::opened() {
  std::lock_guard Guard(Lock);
  std::vector<const SourceFile *> All;
  for (const auto &[_, File] : ByIdentity)
    if (File)
      All.push_back(File);
  return All;
}

llvm::vfs::Status SourceManager::status(StringRef Path) const {
  const llvm::ErrorOr<llvm::vfs::Status> &Found = lookUp(Path);
  return Found ? *Found
               : llvm::sys::fs::file_status(
                     llvm::sys::fs::file_type::file_not_found);
}

bool SourceManager::isSameFile(StringRef First, StringRef Second) const {
  llvm::vfs::Status Status = status(First);
  return Status.exists() && Status.equivalent(status(Second));
}

bool SourceManager::Listing::has(StringRef Name) const {
  return std::ranges::binary_search(
      Entries, Name, {}, [](const llvm::vfs::directory_entry &Next) {
        return llvm::sys::path::filename(Next.path());
      });
}

const SourceManager::Listing &SourceManager::list(StringRef Folder) const {
  if (std::lock_guard Guard(Lock); Listings.count(Folder))
    return Listings[Folder];
  Listing Read;
  for (llvm::vfs::directory_iterator It = Base->dir_begin(Folder, Read.Failure),
                                     End;
       !Read.Failure && It != End; It.increment(Read.Failure))
    Read.Entries.push_back(*It);
  std::ranges::sort(Read.Entries, {}, &llvm::vfs::directory_entry::path);
  std::lock_guard Guard(Lock);
  return Listings.try_emplace(Folder, std::move(Read)).first->second;
}

std::optional<std::string>
SourceManager::repositoryRoot(StringRef Folder) const {
  for (; !Folder.empty(); Folder = llvm::sys::path::parent_path(Folder))
    if (status(Folder.str() + "/.git").exists())
      return Folder.str();
  return std::nullopt;
}
