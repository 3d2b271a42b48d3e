//===- Modules.h - Finds and parses a program's modules -------------------===//

#ifndef MESHC_PYTHON_MODULES_H
#define MESHC_PYTHON_MODULES_H

#include "Python/Ast.h"
#include "llvm/ADT/StringSet.h"
#include <map>

namespace meshc::python {

struct ParsedModule {
  Arena Nodes;
  Block Body;
  /// The attributes, keys and global names that it counts up or down, as in
  /// `self.step += 1`.
  llvm::StringSet<> Counters;
};

/// Parses each file once. Threads may share it.
class ModuleCache {
public:
  explicit ModuleCache(SourceManager &Sources) : Sources(Sources) {}

  Expected<const ParsedModule &> parse(const SourceFile &File);

  SourceManager &Sources;

private:
  std::mutex Lock;
  std::map<const SourceFile *, ParsedModule> Parsed;
};

/// Where the imports of one program are looked for. A module is named by its
/// absolute path without an extension.
class ImportPath {
public:
  /// Searches the folder of \p Entry. After it come the folders above it in its
  /// repository, each with its `src`, since a project is mostly installed, and
  /// then \p WorkingFolder.
  ImportPath(const SourceFile &Entry, std::string WorkingFolder,
             SourceManager &Sources);

  /// Searches a folder first, as an entry of sys.path or PYTHONPATH asks.
  void add(StringRef Written);
  /// The module or package that has the top-level \p Name, or nothing.
  std::string find(StringRef Name);
  bool exists(StringRef Module) const;
  /// Null for a package without an `__init__.py`.
  const SourceFile *open(StringRef Module) const;
  /// The modules here that \p File imports by their full names.
  std::vector<const SourceFile *> importsOf(const SourceFile &File);

private:
  /// Whether \p Path is in the repository, and no installed package.
  bool isOwn(StringRef Path) const;
  std::string fileOf(StringRef Module) const;

  SourceManager &Sources;
  std::string WorkingFolder;
  /// Empty outside a repository.
  std::string Root;
  std::vector<std::string> Folders;
  llvm::StringMap<std::string> Found;
};

} // namespace meshc::python

#endif // MESHC_PYTHON_MODULES_H
