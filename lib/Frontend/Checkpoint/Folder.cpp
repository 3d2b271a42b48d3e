//===- Folder.cpp - The names in a checkpoint's folder --------------------===//

#include "Frontend/Checkpoint/Folder.h"

#include "Support/Arithmetic.h"
#include "Syntax/Document.h"

#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::checkpoint;

uint64_t Folder::sizeOf(StringRef Name) const {
  llvm::vfs::Status Status = Sources->status(pathOf(Name));
  return Status.isSymlink() ? 0 : Status.getSize();
}

std::string Folder::textOf(StringRef Name) const {
  auto Bytes = Sources->map(pathOf(Name), SourceManager::MaxFileSize + 1);
  if (!Bytes || Bytes->getBufferSize() > SourceManager::MaxFileSize)
    return "";
  return SourceFile("", Bytes->getBuffer()).text().trim().str();
}

// The file is mapped, so the tensors behind the pickle are not read.
Pickle Folder::unpickle(StringRef Name, uint64_t Offset) const {
  return Pickle(
      Sources->map(pathOf(Name), llvm::SaturatingAdd(Offset, Pickle::MaxBytes)),
      Offset);
}

std::set<std::string> Folder::stringsIn(StringRef Name, StringRef Key) const {
  SourceFile File(pathOf(Name), textOf(Name));
  Document Doc(File, Format::Json);
  const Node *Found = Doc.root() ? Doc.root()->find(Key) : nullptr;
  std::set<std::string> Strings;
  if (Found && Found->is(Node::String))
    Strings.insert(Found->Text);
  for (const Entry &E : Found ? ArrayRef(Found->Entries) : ArrayRef<Entry>())
    Strings.insert(E.Value->Text);
  return Strings;
}

static std::optional<Numbers> numbersIn(StringRef Name, StringRef Pattern) {
  for (Numbers Found;;) {
    size_t Mark = Pattern.find('#');
    if (Mark == StringRef::npos)
      return Name == Pattern ? std::optional(Found) : std::nullopt;
    uint64_t Number = 0;
    if (!Name.consume_front(Pattern.take_front(Mark)) ||
        Name.consumeInteger(10, Number) || Number >= MaxCount)
      return std::nullopt;
    Found.push_back(static_cast<int64_t>(Number));
    Pattern = Pattern.drop_front(Mark + 1);
  }
}

std::vector<Numbers> Folder::match(StringRef Pattern) const {
  std::vector<Numbers> All;
  for (const llvm::vfs::directory_entry &Next : Listed->Entries)
    if (std::optional<Numbers> Found =
            numbersIn(llvm::sys::path::filename(Next.path()), Pattern))
      All.push_back(std::move(*Found));
  llvm::sort(All);
  return All;
}

int64_t Folder::extent(StringRef Pattern, size_t Place) const {
  int64_t Extent = 0;
  for (const Numbers &Found : match(Pattern))
    Extent = std::max(Extent, Found[Place] + 1);
  return Extent;
}

Count Folder::count(int64_t Number) const {
  return Number >= 1 && Number <= MaxCount
             ? states(Number)
             : Count::unknown(
                   formatted("{} does not state all its degrees", Path));
}

Count Folder::count(const Pickle::Object &Number) const {
  return count(Number.Whole);
}

bool Folder::require(StringRef Name, Word &Missing, uint64_t MinSize) const {
  if (sizeOf(Name) >= MinSize)
    return true;
  if (!Missing.known())
    Missing = states(formatted(
        "{} is {}", pathOf(Name),
        Sources->status(pathOf(Name)).exists() ? "cut short" : "missing"));
  return false;
}
