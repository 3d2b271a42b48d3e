//===- Places.cpp - Finds the files that a job names ----------------------===//

#include "Frontend/Places.h"

#include "Support/Paths.h"

#include "llvm/Support/Path.h"

using namespace meshc;

/// Each place that \p Path may stand for, the likeliest first.
static std::vector<std::string> placesOf(const SourceFile &Owner,
                                         StringRef Path,
                                         const SourceManager &Sources) {
  namespace path = llvm::sys::path;
  std::vector<std::string> Places{
      path::parent_path(absolutePath(Owner.path())).str()};
  std::string Root = Sources.repositoryRoot(Places[0]).value_or(Places[0]);
  while (Places.back().size() > Root.size())
    Places.push_back(path::parent_path(Places.back()).str());
  Places.push_back(absolutePath("."));
  for (std::string &Base : Places)
    Base = shortPath(absolutePath(Path, Base));
  Places.erase(std::unique(Places.begin(), Places.end()), Places.end());
  return Places;
}

Word meshc::folderBeside(const SourceFile &Owner, StringRef Path,
                         const SourceManager &Sources) {
  for (const std::string &Place : placesOf(Owner, Path, Sources))
    if (!Path.empty() && Sources.status(Place).isDirectory())
      return Word::fixed(Place);
  return Word::unknown(formatted("{} is not here", Path));
}

bool meshc::isBinary(const SourceFile &File) {
  return File.lineAt(0).contains('\0');
}

Expected<const SourceFile *> meshc::openBeside(const SourceFile &Owner,
                                               StringRef Path,
                                               SourceManager &Sources) {
  for (const std::string &Place : placesOf(Owner, Path, Sources)) {
    Expected<const SourceFile &> Opened = Sources.open(Place);
    if (Opened && !isBinary(*Opened))
      return &*Opened;
    constexpr uint64_t Sampled = 4096;
    if (Opened.errorIsA<PastLimit>() &&
        !isBinary(Sources.openStart(Place, Sampled)))
      return failure(formatted("{}: {}", Place, toString(Opened.takeError())));
    llvm::consumeError(Opened.takeError());
  }
  return nullptr;
}
