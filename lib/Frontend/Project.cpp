//===- Project.cpp - A repository's meshc.toml ----------------------------===//

#include "Frontend/Project.h"

#include "Frameworks/Native/Native.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static const Schema &projectKeys() {
  static const Schema Keys = [] {
    std::vector<Key> Versions;
    for (const Framework *F : allFrameworks())
      Versions.push_back({"frameworks", F->Name, Type::string()});
    return Schema({.Name = "meshc", .IsClosed = true},
                  {native::sharedKeys(), Versions});
  }();
  return Keys;
}

static Project readProject(const SourceFile &File) {
  Document Doc(File, Format::Toml);
  if (const std::optional<Diagnostic> &Error = Doc.error())
    return {.Found = {*Error}};

  Findings Out;
  Settings S(*Doc.root(), projectKeys(), std::nullopt, Out);
  Project P{native::lowerCluster(S)};
  for (const Framework *F : allFrameworks()) {
    Word Label = S.word(joinPath("frameworks", F->Name));
    if (!Label.known())
      continue;
    if (Expected<Version> At = F->Keys().parseVersion(*Label))
      P.Pins[F->Name] = {Label, *At};
    else
      S.report(Rule::InvalidValue, Severity::Error, Label.From.Loc,
               toString(At.takeError()));
  }
  P.Found = std::move(Out.Found);
  return P;
}

/// \p Absolute as the user would name it from the working folder.
static StringRef shortened(StringRef Absolute) {
  llvm::SmallString<128> Here;
  StringRef Below = Absolute;
  return !fs::current_path(Here) && Below.consume_front(Here) &&
                 Below.consume_front("/")
             ? Below
             : Absolute;
}

const Project &ProjectFinder::inOrAbove(StringRef Folder) {
  if (Folder.empty())
    return Projects.front();
  if (const Project *Known = ByFolder.lookup(Folder))
    return *Known;

  llvm::SmallString<128> Candidate = Folder;
  path::append(Candidate, ProjectFileName);
  const Project *Found = nullptr;
  if (!fs::exists(Candidate))
    Found = &inOrAbove(path::parent_path(Folder));
  else if (Expected<const SourceFile &> File =
               Sources.open(shortened(Candidate)))
    Found = &Projects.emplace_back(readProject(*File));
  else
    Found = &Projects.emplace_back(
        Project{.Found = {{Rule::Syntax,
                           Severity::Error,
                           {&Sources.add(shortened(Candidate), "")},
                           "this file cannot be read: " +
                               toString(File.takeError())}}});
  return *(ByFolder[Folder] = Found);
}

const Project &ProjectFinder::nearest(StringRef Path) {
  llvm::SmallString<128> Absolute = Path;
  if (fs::make_absolute(Absolute))
    return Projects.front();
  path::remove_dots(Absolute, /*remove_dot_dot=*/true);
  return inOrAbove(path::parent_path(Absolute));
}

Cluster meshc::overlay(const Cluster &Base, Cluster Over) {
  auto Inherit = [](auto &Value, const auto &From) {
    if (Value.unset() && (!From.unset() || Value.From.Name.empty()))
      Value = From;
  };
  // A host list is a number of nodes too, so the two are replaced together. A
  // smaller job keeps the first hosts.
  if (Over.Hosts.unset()) {
    if (Over.Nodes.unset())
      Over.Hosts = Base.Hosts;
    else if (Over.Nodes.known() && Base.Hosts.known() &&
             Base.Hosts->size() >= *Over.Nodes)
      Over.Hosts = Base.Hosts.map(
          [&](const HostList &All) { return All.takeFront(*Over.Nodes); });
    Inherit(Over.Nodes, Base.Nodes);
  }
  Inherit(Over.GpusPerNode, Base.GpusPerNode);
  Inherit(Over.FastDomain, Base.FastDomain);
  Inherit(Over.Gpu, Base.Gpu);
  Inherit(Over.GpuMemoryGiB, Base.GpuMemoryGiB);
  return Over;
}
