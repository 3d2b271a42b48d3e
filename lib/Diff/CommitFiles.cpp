//===- CommitFiles.cpp - The file system as of a commit -------------------===//

#include "Diff/CommitFiles.h"

#include "Support/Paths.h"
#include "Support/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA1.h"
#include "llvm/Support/SHA256.h"

#include <filesystem>

using namespace meshc;
using llvm::ErrorOr;
using llvm::Twine;
using llvm::sys::fs::file_type;
namespace path = llvm::sys::path;
namespace vfs = llvm::vfs;

namespace {
class BlobFile : public vfs::File {
public:
  BlobFile(vfs::Status Found, std::string Bytes)
      : Found(std::move(Found)), Bytes(std::move(Bytes)) {}

  ErrorOr<vfs::Status> status() override { return Found; }
  std::error_code close() override { return {}; }
  ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
  getBuffer(const Twine &Name, int64_t Size, bool, bool) override {
    return llvm::MemoryBuffer::getMemBufferCopy(
        StringRef(Bytes).take_front(Size), Name);
  }

private:
  vfs::Status Found;
  std::string Bytes;
};

class ListedEntries : public vfs::detail::DirIterImpl {
public:
  explicit ListedEntries(std::vector<vfs::directory_entry> Entries)
      : Rest(std::move(Entries)) {
    takeEntry();
  }

  std::error_code increment() override {
    takeEntry();
    return {};
  }

private:
  void takeEntry() {
    CurrentEntry = Next < Rest.size() ? Rest[Next++] : vfs::directory_entry();
  }

  std::vector<vfs::directory_entry> Rest;
  size_t Next = 0;
};
} // namespace

static std::string childOf(StringRef Folder, StringRef Name) {
  return (Folder.rtrim('/') + "/" + Name).str();
}

CommitFiles::CommitFiles(meshc::FileSystem Disk, Git Repository,
                         const Listing &Files)
    : ProxyFileSystem(std::move(Disk)), Repository(std::move(Repository)) {
  Entries.try_emplace(this->Repository.root());
  for (const auto &[Path, Object] : Files.Committed) {
    Entry &File = add(Path);
    File.Type =
        Object.IsLink ? file_type::symlink_file : file_type::regular_file;
    File.Object = Object;
  }
  // A submodule is listed as one path, and stays.
  for (const std::string &Path : Files.Added)
    if (llvm::sys::fs::get_file_type(Path, /*Follow=*/false) !=
        file_type::directory_file)
      Added.insert(Path);
  llvm::SmallString<128> Real;
  WorkingFolder = llvm::sys::fs::real_path(".", Real) ? absolutePath(".")
                                                      : Real.str().str();
}

CommitFiles::Entry &CommitFiles::add(StringRef Path) {
  if (StringRef Folder = path::parent_path(Path);
      !Entries.count(Path) && !Folder.empty())
    add(Folder).Names.push_back(path::filename(Path).str());
  return Entries[Path];
}

template <typename Hash> static std::string digestOf(StringRef Bytes) {
  return llvm::toHex(Hash::hash(llvm::arrayRefFromStringRef(Bytes)),
                     /*LowerCase=*/true);
}

static bool isContentsOf(const Blob &Object, StringRef Bytes) {
  constexpr size_t Sha1Digits = 40;
  std::string Stored = formatted("blob {}", Bytes.size()) + '\0' + Bytes.str();
  return Object.Id == (Object.Id.size() == Sha1Digits
                           ? digestOf<llvm::SHA1>(Stored)
                           : digestOf<llvm::SHA256>(Stored));
}

/// Most files have not changed, and hashing one is quicker than starting git.
std::optional<std::string> CommitFiles::contentsOf(StringRef Path,
                                                   const Blob &Object) {
  SourceManager Disk(&getUnderlyingFS());
  auto Mapped = Disk.map(Path, SourceManager::MaxFileSize);
  StringRef Now = Mapped ? Mapped->getBuffer() : "";
  // Of a larger file meshc reads only the start, to tell that it is data.
  if (Now.size() == Object.Size
          ? isContentsOf(Object, Now)
          : Mapped && Disk.status(Path).getSize() == Object.Size)
    return Now.str();

  Expected<std::string> Bytes = Repository.read(Object);
  if (!Bytes) {
    std::string Why = toString(Bytes.takeError());
    std::lock_guard Guard(Lock);
    if (FirstFailure.empty())
      FirstFailure = formatted("git cannot read the old {}: {}",
                               relativePath(Path, WorkingFolder), Why);
    return std::nullopt;
  }
  // Git LFS commits only a pointer to the contents.
  if (isLfsPointer(*Bytes) &&
      StringRef(*Bytes).contains(digestOf<llvm::SHA256>(Now)))
    return Now.str();
  return std::move(*Bytes);
}

const std::string &CommitFiles::targetOf(const std::string &Path) {
  std::lock_guard Guard(Lock);
  auto [Place, IsNew] = Targets.try_emplace(Path);
  std::string &Target = Place->second;
  if (!IsNew || Added.contains(Path))
    return Target;
  std::error_code IsNoLink;
  if (auto Found = Entries.find(Path); Found == Entries.end())
    Target = std::filesystem::read_symlink(Path, IsNoLink).string();
  else if (const Blob &Object = Found->second.Object; Object.IsLink)
    Target = contentsOf(Path, Object).value_or("");
  return Target;
}

std::string CommitFiles::resolveFrom(std::string Folder, StringRef Path,
                                     int &LinksLeft) {
  if (Path.starts_with("/"))
    Folder = "/";
  for (StringRef Name : llvm::split(Path, '/')) {
    if (Name.empty() || Name == "." || Name == "..") {
      Folder = absolutePath(Name, Folder);
      continue;
    }
    std::string Next = childOf(Folder, Name);
    const std::string &Target = targetOf(Next);
    Folder = !Target.empty() && LinksLeft-- > 0
                 ? resolveFrom(Folder, Target, LinksLeft)
                 : Next;
  }
  return Folder;
}

/// \p Path as an absolute one, with its links followed as they were.
std::string CommitFiles::resolve(const Twine &Path) {
  // As in Linux, which so ends a cycle.
  int LinksLeft = 40;
  return Path.str().empty() ? ""
                            : resolveFrom(WorkingFolder, Path.str(), LinksLeft);
}

ErrorOr<vfs::Status> CommitFiles::status(const Twine &Path) {
  std::string Real = resolve(Path);
  if (auto Found = Entries.find(Real); Found != Entries.end()) {
    const Entry &E = Found->second;
    return vfs::Status(Path, E.Identity, {}, /*User=*/0, /*Group=*/0,
                       E.Object.Size, E.Type, llvm::sys::fs::all_read);
  }
  if (Added.contains(Real))
    return std::errc::no_such_file_or_directory;
  return ProxyFileSystem::status(Real);
}

ErrorOr<std::unique_ptr<vfs::File>>
CommitFiles::openFileForRead(const Twine &Path) {
  ErrorOr<vfs::Status> Status = status(Path);
  if (!Status)
    return Status.getError();
  std::string Real = resolve(Path);
  auto Found = Entries.find(Real);
  if (Found == Entries.end())
    return ProxyFileSystem::openFileForRead(Real);
  std::optional<std::string> Bytes =
      Status->isRegularFile() ? contentsOf(Real, Found->second.Object)
                              : std::nullopt;
  if (!Bytes)
    return std::errc::io_error;
  return std::make_unique<BlobFile>(*Status, std::move(*Bytes));
}

vfs::directory_iterator CommitFiles::dir_begin(const Twine &Folder,
                                               std::error_code &Failure) {
  std::string Real = resolve(Folder), Given = Folder.str();
  std::vector<vfs::directory_entry> All;
  SourceManager Disk(&getUnderlyingFS());
  const SourceManager::Listing &OnDisk = Disk.list(Real);
  Failure = OnDisk.Failure;
  for (const vfs::directory_entry &Next : OnDisk.Entries)
    if (!Entries.count(Next.path()) && !Added.contains(Next.path()))
      All.emplace_back(childOf(Given, path::filename(Next.path())),
                       Next.type());
  if (auto Found = Entries.find(Real); Found != Entries.end()) {
    if (Found->second.Type != file_type::directory_file) {
      Failure = std::make_error_code(std::errc::not_a_directory);
      return {};
    }
    Failure.clear();
    for (const std::string &Name : Found->second.Names)
      All.emplace_back(childOf(Given, Name),
                       Entries.find(childOf(Real, Name))->second.Type);
  }
  return {std::make_shared<ListedEntries>(std::move(All))};
}

llvm::Error CommitFiles::takeFailure() {
  std::lock_guard Guard(Lock);
  return FirstFailure.empty() ? llvm::Error::success()
                              : failure(std::exchange(FirstFailure, ""));
}
