//===- Composer.h - Merges the files of Hydra's defaults lists ------------===//

#ifndef MESHC_CONFIG_HYDRA_COMPOSER_H
#define MESHC_CONFIG_HYDRA_COMPOSER_H

#include "Config/Hydra/Hydra.h"
#include "Config/Hydra/Override.h"

namespace meshc::hydra {

class Composer {
public:
  Composer(Preparation &P, const Application &App) : P(P), App(App) {}

  /// Merges \p Primary, a config in \p Folder, with all that it lists. Takes
  /// out of \p Overrides those that choose a file of a config group.
  Node *compose(const Node &Primary, StringRef Folder,
                std::vector<Override> &Overrides);
  /// \p Base with \p Value merged in at \p Path. New keys count as \p From.
  Node *mergeAt(const Node *Base, StringRef Path, Location KeyLoc,
                const Node &Value, Entry::Source From);

  /// The framework's own configs that are listed, but not in the repository.
  ArrayRef<std::string> absentConfigs() const { return Absent; }
  /// Why a file may be missing from the result. Empty if none is.
  StringRef gap() const { return Gap; }

private:
  /// A config with the place that it takes in the result.
  struct Piece {
    const Node *Root;
    /// Its config group, and the dotted path that its keys go under.
    std::string Group, Package;
    bool IsFrameworks = false;
  };
  struct Choice {
    const Node *Option;
    bool IsUsed = false;
  };

  void addSearchPath(const Node &Paths);
  /// Adds \p Config and all that it lists to Pieces, the last one first.
  void collect(const Piece &Config, unsigned Depth);
  void collectGroup(const Piece &Parent, const Entry &Listed, unsigned Depth);
  /// \p Name is relative to the group of \p Parent, and may have a package.
  void collectFile(const Piece &Parent, StringRef Name,
                   StringRef DefaultPackage, bool IsOptional, unsigned Depth);
  std::optional<Piece> find(StringRef Path);
  const Node *merge(const Node *Base, const Node &Over, Entry::Source From);

  Preparation &P;
  const Application &App;
  std::vector<std::string> Folders;
  /// The option for each config group, by the key that overrides it.
  llvm::StringMap<Choice> Choices;
  std::vector<Piece> Pieces;
  std::vector<std::string> Absent;
  std::string Gap;
  /// Files may list each other, and aliases make a small file a large tree.
  unsigned FilesLeft = 500, KeysLeft = 200000;
};

} // namespace meshc::hydra

#endif // MESHC_CONFIG_HYDRA_COMPOSER_H
