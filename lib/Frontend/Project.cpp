//===- Project.cpp - A repository's meshc.toml ----------------------------===//

#include "Frontend/Project.h"

#include "Analysis/Merge.h"
#include "Frameworks/Native/Native.h"
#include "Frameworks/Registry.h"
#include "Support/Glob.h"
#include "Support/Paths.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace path = llvm::sys::path;

bool meshc::isProjectFile(const SourceFile &File) {
  return path::filename(File.path()) == ProjectFileName;
}

/// The keys that the top level and an override share, and \p Own.
static Schema keysWith(ArrayRef<Key> Own) {
  std::vector<Key> Named;
  for (const Framework *F : allFrameworks())
    Named.push_back({"frameworks", F->Name, Type::string()});
  for (StringRef Name : Spelling<Rule>::Names)
    Named.push_back({"rules", Name, Type::choice("off remark warning error")});
  return Schema({.Name = "meshc", .IsClosed = true},
                {native::sharedKeys(), Named, Own});
}

const Schema &meshc::projectKeys() {
  static const Schema Keys =
      keysWith({{"", "exclude overrides"}, {"", "baseline", Type::string()}});
  return Keys;
}

/// \p PatternsKey names its list of files.
static Project readTable(Settings &S, StringRef PatternsKey,
                         SourceManager &Sources) {
  Project P{native::lowerCluster(S, Sources), native::lowerLaunch(S)};
  P.Folder = path::parent_path(absolutePath(S.root().Loc.File->path())).str();
  Words Patterns = S.list(PatternsKey);
  if (Patterns.known() && llvm::any_of(*Patterns, [](StringRef Next) {
        return Next.starts_with("!");
      }))
    S.report(Rule::InvalidValue, Severity::Error, Patterns.From,
             "a pattern cannot start with !");
  else if (Patterns.known())
    P.Patterns = *Patterns;
  for (StringRef Name : Spelling<Rule>::Names)
    if (Word Level = S.word(joinPath("rules", Name)); Level.known())
      P.Levels[*fromName<Rule>(Name)] = fromName<Severity>(*Level);
  for (const Framework *F : allFrameworks()) {
    Word Label = S.word(joinPath("frameworks", F->Name));
    if (!Label.known())
      continue;
    if (Expected<Version> At = F->Keys().parseVersion(*Label))
      P.Pins[F->Name] = {Label, *At};
    else
      S.report(Rule::InvalidValue, Severity::Error, Label.From,
               toString(At.takeError()));
  }
  return P;
}

static Project readProject(const SourceFile &File, SourceManager &Sources) {
  Document Doc(File, Format::Toml);
  if (const std::optional<Diagnostic> &Error = Doc.error())
    return {.Found = {*Error}};

  Findings Out;
  Settings S(*Doc.root(), projectKeys(), {}, Out);
  Project P = readTable(S, "exclude", Sources);
  if (Word Baseline = S.word("baseline"); Baseline.known())
    P.Baseline = native::pathOf(Baseline);
  if (const Node *List = Doc.root()->find("overrides")) {
    static const Schema OverrideKeys = keysWith({{"", "files"}});
    if (!List->is(Node::List) || llvm::any_of(List->Items, [](const Node *N) {
          return !N->find("files");
        }))
      S.report(
          Rule::InvalidValue, Severity::Error, atValue(*List),
          "each override must be an [[overrides]] table with a list of files");
    else
      for (const Node *Item : List->Items) {
        Settings Own(*Item, OverrideKeys, {}, Out);
        P.Overrides.push_back(readTable(Own, "files", Sources));
      }
  }
  P.Found = std::move(Out.Found);
  return P;
}

bool Project::matches(StringRef Path) const {
  return !Patterns.empty() && isCoveredBy(Patterns, relativePath(Path, Folder));
}

static Project openProject(StringRef Path, SourceManager &Sources) {
  Expected<const SourceFile &> File = Sources.open(Path);
  if (File)
    return readProject(*File, Sources);
  return {
      .Found = {{Rule::Syntax,
                 Severity::Error,
                 {&Sources.add(Path, "")},
                 "this file cannot be read: " + toString(File.takeError())}}};
}

const Project &ProjectFinder::inOrAbove(StringRef Folder) {
  SmallVector<StringRef> Passed;
  const Project *Found = nullptr;
  for (; !Found && !Folder.empty(); Folder = path::parent_path(Folder)) {
    Found = ByFolder.lookup(Folder);
    llvm::SmallString<128> Candidate = Folder;
    path::append(Candidate, ProjectFileName);
    if (!Found && Sources.status(Candidate).exists())
      Found =
          &Projects.emplace_back(openProject(shortPath(Candidate), Sources));
    Passed.push_back(Folder);
  }
  if (!Found)
    Found = &Projects.front();
  for (StringRef Below : Passed)
    ByFolder[Below] = Found;
  return *Found;
}

const Project &ProjectFinder::nearest(StringRef Path) {
  std::lock_guard Guard(Lock);
  if (const Project *Known = ByFile.lookup(Path))
    return *Known;
  const Project &Shared = inOrAbove(path::parent_path(absolutePath(Path)));
  if (llvm::none_of(Shared.Overrides,
                    [&](const Project &Over) { return Over.matches(Path); }))
    return *(ByFile[Path] = &Shared);
  Project &Own = Projects.emplace_back(Shared);
  for (const Project &Over : Shared.Overrides) {
    if (!Over.matches(Path))
      continue;
    Own.Cluster = mergeOver(Own.Cluster, Over.Cluster);
    Own.Launch = mergeOver(Own.Launch, Over.Launch);
    for (const auto &Pinned : Over.Pins)
      Own.Pins[Pinned.first()] = Pinned.second;
    for (const auto &[Id, Level] : Over.Levels)
      Own.Levels[Id] = Level;
  }
  return *(ByFile[Path] = &Own);
}
