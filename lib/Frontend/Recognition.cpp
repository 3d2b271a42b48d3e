//===- Recognition.cpp - Which framework a config is for ------------------===//

#include "Frontend/Recognition.h"

#include "Frameworks/Registry.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace meshc;

static bool reads(const Framework &F, Format Language) {
  return F.Recognizes && llvm::is_contained(F.Formats, Language);
}

const Framework *meshc::likelyOwner(Format Language,
                                    function_ref<bool(StringRef)> HasKey) {
  for (const Framework *F : allFrameworks())
    for (StringRef Signature : F->SignatureKeys)
      if (reads(*F, Language) && llvm::all_of(words(Signature), HasKey))
        return F;
  return nullptr;
}

const Framework *meshc::ownerOfSeveral(Format Language,
                                       const llvm::StringSet<> &Keys) {
  for (const Framework *F : allFrameworks())
    if (reads(*F, Language) &&
        llvm::count_if(F->Keys().find("")->Children, [&](StringRef Key) {
          return Key.count('_') > 1 && Keys.contains(Key);
        }) > 1)
      return F;
  return nullptr;
}

/// \p Root with its misspelt keys spelled as \p F has them.
static Node respelled(Node Root, const Framework &F) {
  constexpr size_t MaxKeys = 64;
  for (Entry &E : llvm::MutableArrayRef(Root.Entries).take_front(MaxKeys))
    E.Key = F.Keys().nearestKey("", E.Key).value_or(E.Key).str();
  return Root;
}

const Framework *meshc::recognize(const Document &Doc,
                                  const Framework *Preferred, bool IsNamed) {
  const Node &Root = *Doc.root();
  auto Claims = [&](const Framework *F) {
    return F && reads(*F, Doc.format()) && F->Recognizes(Root);
  };
  if (Claims(Preferred))
    return Preferred;
  for (const Framework *F : allFrameworks())
    if (!F->IsFallback && Claims(F))
      return F;

  for (const Framework *F : allFrameworks())
    if (reads(*F, Doc.format()) && F->Recognizes(respelled(Root, *F)))
      return F;

  // A hook passes --framework along with unrelated files, so some key must fit.
  bool Fits = IsNamed && Preferred && reads(*Preferred, Doc.format()) &&
              llvm::any_of(Root.Entries, [&](const Entry &E) {
                const Schema::Field *Field = Preferred->Keys().find(E.Key);
                return Field && E.Key != "version";
              });
  return Fits ? Preferred : nullptr;
}

/// How much of each end of a JSON file is searched.
constexpr size_t JsonEndSize = 2 << 10;
/// A shorter file is never taken for data. In a longer config, the keys
/// outweigh the numbers.
constexpr size_t SmallJson = 1 << 10;

static bool isMostlyNumbers(StringRef Text) {
  // A sample tells as much, and a repository may hold thousands of such files.
  constexpr size_t Stride = 5;
  int DigitsOverLetters = 0;
  for (size_t I = 0; I < Text.size(); I += Stride)
    DigitsOverLetters += llvm::isDigit(Text[I]) - llvm::isAlpha(Text[I]);
  return DigitsOverLetters > 0;
}

bool meshc::looksLikeData(StringRef Text, Format Language) {
  constexpr size_t LargeSize = 256 << 10, LargeJson = 32 << 10;
  if (Language != Format::Json)
    return Text.size() > LargeSize &&
           !likelyOwner(Language,
                        [&](StringRef Key) { return Text.contains(Key); });
  if (Text.size() <= SmallJson)
    return false;
  std::string Ends =
      (Text.take_front(JsonEndSize) + Text.take_back(JsonEndSize)).str();
  return (Text.size() > LargeJson || isMostlyNumbers(Ends)) &&
         !likelyOwner(Language, [&](std::string_view Key) {
           return Ends.find(Key) != Ends.npos;
         });
}

bool meshc::looksLikeData(StringRef Path, const SourceManager &Sources) {
  uint64_t Size = Sources.status(Path).getSize();
  if (formatOf(Path) != Format::Json || Size <= SmallJson ||
      Size > SourceManager::MaxFileSize)
    return false;
  std::unique_ptr<llvm::MemoryBuffer> Bytes = Sources.map(Path, Size);
  // In UTF-16, which is full of NULs, no key would be found.
  return Bytes && !Bytes->getBuffer().take_front(JsonEndSize).contains('\0') &&
         looksLikeData(Bytes->getBuffer(), Format::Json);
}
