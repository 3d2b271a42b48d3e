//===- Project.h - A repository's meshc.toml ------------------------------===//

#ifndef MESHC_FRONTEND_PROJECT_H
#define MESHC_FRONTEND_PROJECT_H

#include "Config/Validation.h"

namespace meshc {

constexpr StringLiteral ProjectFileName = "meshc.toml";

bool isProjectFile(const SourceFile &File);

struct Project {
  meshc::Cluster Cluster;
  meshc::Launch Launch;
  /// The pinned versions, by the framework's name.
  llvm::StringMap<Pin> Pins;
  /// Nothing for a rule that is off.
  std::map<Rule, std::optional<Severity>> Levels;
  /// As a path from the working folder, or empty.
  std::string Baseline;
  /// What is wrong with the file itself.
  Diagnostics Found;

  /// The patterns are from here.
  std::string Folder;
  /// The files to leave out, or in an override the files that it is for.
  std::vector<std::string> Patterns;
  std::vector<Project> Overrides;

  bool matches(StringRef Path) const;
};

const Schema &projectKeys();

/// Finds and reads each meshc.toml once. Threads may share it.
class ProjectFinder {
public:
  explicit ProjectFinder(SourceManager &Sources) : Sources(Sources) {}

  /// The one in the folder of \p Path or the nearest above, or an empty one,
  /// with its overrides for that path.
  const Project &nearest(StringRef Path);

private:
  const Project &inOrAbove(StringRef Folder);

  SourceManager &Sources;
  std::mutex Lock;
  /// The first is the empty one.
  std::deque<Project> Projects{1};
  llvm::StringMap<const Project *> ByFolder, ByFile;
};

} // namespace meshc

#endif // MESHC_FRONTEND_PROJECT_H
