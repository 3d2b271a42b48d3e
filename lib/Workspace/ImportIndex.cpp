//===- ImportIndex.cpp - Which Python files import a file -----------------===//

#include "Workspace/ImportIndex.h"
#include "Frontend/Entry/Entry.h"
#include "Python/Imports.h"
#include "Support/Paths.h"
#include "Support/Threads.h"
#include "Workspace/FolderWalk.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace path = llvm::sys::path;

/// The dotted names that \p Text may import, where `from a import b` has `a.b`.
static std::vector<std::string> modulesNamedIn(StringRef Text) {
  std::vector<std::string> Names;
  for (auto [Module, Name] : python::skimImports(Text))
    Names.push_back(formatted("{}{}{}", Module,
                              Name.empty() || Module.ends_with(".") ? "" : ".",
                              Name));
  return Names;
}

namespace {
/// The Python files below a folder. A module is a path without `.py` or
/// `/__init__.py`.
struct ModuleTable {
  /// The position of each module's file among them.
  llvm::StringMap<size_t> Files;
  /// The folders that hold a module or a package of each name.
  llvm::StringMap<llvm::StringSet<>> Holders;

  void add(StringRef File, size_t Position, StringRef Top);
  std::vector<std::string> foldersFor(StringRef Name, StringRef Importer,
                                      bool AddsPaths) const;
};
} // namespace

void ModuleTable::add(StringRef File, size_t Position, StringRef Top) {
  StringRef Module = File.drop_back(StringRef(".py").size());
  Module.consume_back("/__init__");
  Files[Module] = Position;
  // The top folder may be a package itself.
  for (; Module.size() >= Top.size() && Module.size() > 1;
       Module = path::parent_path(Module))
    Holders[path::filename(Module)].insert(path::parent_path(Module));
}

/// Where \p Importer may find the top-level \p Name. If that is nowhere above
/// it, the program or its launch must have put some other folder on the path.
std::vector<std::string> ModuleTable::foldersFor(StringRef Name,
                                                 StringRef Importer,
                                                 bool AddsPaths) const {
  auto All = Holders.find(Name);
  if (All == Holders.end() || entry::isLibraryPackage(Name))
    return {};
  std::vector<std::string> Folders;
  for (StringRef Above = path::parent_path(Importer); !Above.empty();
       Above = path::parent_path(Above))
    for (const std::string &Folder : {Above.str(), Above.str() + "/src"})
      if (All->second.contains(Folder))
        Folders.push_back(Folder);
  if (Folders.empty() || AddsPaths)
    Folders.assign(All->second.keys().begin(), All->second.keys().end());
  return Folders;
}

const ImportIndex::Graph &ImportIndex::graphOf(const std::string &Top) {
  auto [Place, IsNew] = ByFolder.try_emplace(Top);
  if (!IsNew)
    return Place->second;
  std::vector<std::string> &Paths = Place->second.Paths;
  Paths = findPython(Top, /*Recurses=*/Sources.repositoryRoot(Top).has_value(),
                     Sources);
  llvm::sort(Paths);
  Place->second.Importers.resize(Paths.size());
  ModuleTable Modules;
  for (size_t I = 0; I < Paths.size(); ++I)
    Modules.add(Paths[I], I, Top);

  constexpr size_t FilesPerThread = 256;
  std::vector<std::pair<std::vector<std::string>, bool>> Read(Paths.size());
  forEachInParallel(Paths.size(), FilesPerThread, [&](size_t I) {
    SourceFile File = Sources.skim(Paths[I]);
    Read[I] = {modulesNamedIn(File.text()), File.text().contains("sys.path")};
  });
  for (size_t I = 0; I < Paths.size(); ++I) {
    const std::string &Path = Paths[I];
    const auto &[Names, AddsPaths] = Read[I];
    for (StringRef Name : Names) {
      StringRef Dotted = Name.ltrim('.'), Start = Path;
      for (size_t Dots = Name.size() - Dotted.size(); Dots > 0; --Dots)
        Start = path::parent_path(Start);
      for (std::string &Module :
           Name == Dotted
               ? Modules.foldersFor(Name.split('.').first, Path, AddsPaths)
               : std::vector{Start.str()})
        // Each package on the way is imported too.
        for (StringRef Part : llvm::split(Dotted, '.')) {
          Module += Part.empty() ? "" : "/" + Part.str();
          if (auto File = Modules.Files.find(Module);
              File != Modules.Files.end())
            if (auto &Known = Place->second.Importers[File->second];
                Known.empty() || Known.back() != I)
              Known.push_back(I);
        }
    }
  }
  return Place->second;
}

std::vector<StringRef> ImportIndex::importersOf(const SourceFile &File) {
  std::string Own = absolutePath(File.path()),
              Folder = path::parent_path(Own).str();
  const Graph &All = graphOf(Sources.repositoryRoot(Folder).value_or(Folder));
  auto Place = llvm::lower_bound(All.Paths, Own);
  if (Place == All.Paths.end() || *Place != Own)
    return {};
  std::vector<size_t> Reached{size_t(Place - All.Paths.begin())};
  std::vector<bool> IsReached(All.Paths.size());
  IsReached[Reached.front()] = true;
  std::vector<StringRef> Paths;
  for (size_t I = 0; I < Reached.size(); ++I)
    for (size_t Importer : All.Importers[Reached[I]])
      if (!IsReached[Importer]) {
        IsReached[Importer] = true;
        Reached.push_back(Importer);
        Paths.push_back(All.Paths[Importer]);
      }
  return Paths;
}
