//===- ReferenceIndex.cpp - Which files name a file -----------------------===//

#include "Workspace/ReferenceIndex.h"

#include "Support/Paths.h"
#include "Support/Threads.h"
#include "Syntax/Document.h"
#include "Workspace/FolderWalk.h"

#include "Frontend/Script/ScriptFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace path = llvm::sys::path;

/// No word has a space, so this key is free.
constexpr StringLiteral ByStem = "by stem";

/// The word that ends at \p End. That of `configs/zero-3.json` is `3.json`.
static StringRef wordBefore(StringRef Text, size_t End) {
  size_t Begin = End;
  while (Begin > 0 && isInDottedName(Text[Begin - 1]))
    --Begin;
  return Text.slice(Begin, End);
}

/// The keys under which a file with \p Text is listed, some more than once.
static std::vector<std::string> keysOf(StringRef Text) {
  std::vector<std::string> Keys{""};
  for (size_t Dash = Text.find('-', 1); Dash != StringRef::npos;
       Dash = Text.find('-', Dash + 2)) {
    StringRef Rest = Text.substr(Dash - 1);
    // Hydra chooses a config by a name without `.yaml`.
    if (Rest.substr(1).starts_with("--config-name") || Rest.starts_with(" -cn"))
      Keys.emplace_back(ByStem);
    else if (Rest.consume_front(" -m ") || Rest.consume_front(" --module "))
      Keys.push_back(
          "-m " + Rest.ltrim(" \t\r\n\\\"'").take_while(isInDottedName).str());
  }
  for (size_t Dot = Text.find('.'), End = 0; Dot != StringRef::npos;
       Dot = Text.find('.', End)) {
    End = Dot + Text.substr(Dot).take_while(isInDottedName).size();
    Keys.emplace_back(wordBefore(Text, End));
  }
  return Keys;
}

const ReferenceIndex::Index &
ReferenceIndex::indexOf(const std::string &Folder) {
  auto [Place, IsNew] = ByFolder.try_emplace(Folder);
  Index &New = Place->second;
  if (!IsNew)
    return New;
  New.Paths = findScriptsAndYaml(
      Folder, /*Recurses=*/Sources.repositoryRoot(Folder).has_value(), Sources);
  constexpr size_t FilesPerThread = 256;
  std::vector<std::vector<std::string>> Keys(New.Paths.size());
  forEachInParallel(Keys.size(), FilesPerThread, [&](size_t I) {
    Keys[I] = keysOf(Sources.skim(New.Paths[I]).text());
  });
  for (size_t I = 0; I < Keys.size(); ++I)
    for (StringRef Key : Keys[I])
      if (auto &Holders = New.Holders[Key];
          Holders.empty() || Holders.back() != I)
        Holders.push_back(I);
  return New;
}

std::vector<const SourceFile *>
ReferenceIndex::holdersOf(StringRef Key, const std::string &Folder) {
  const Index &All = indexOf(Folder);
  std::vector<const SourceFile *> Files;
  for (size_t I : All.Holders.lookup(Key))
    if (const SourceFile *File = Sources.tryOpen(All.Paths[I]))
      Files.push_back(File);
  return Files;
}

std::pair<std::string, std::string>
ReferenceIndex::keyOf(StringRef Path) const {
  std::string Folder = path::parent_path(absolutePath(Path)).str();
  return {Sources.repositoryRoot(Folder).value_or(Folder),
          path::filename(Path).str()};
}

std::vector<const SourceFile *>
ReferenceIndex::ownersOf(const SourceFile &File) {
  auto [Folder, Name] = keyOf(File.path());
  std::vector<const SourceFile *> Owners;
  StringRef Word = wordBefore(Name, Name.size());
  for (const SourceFile *Next :
       holdersOf(Word.contains('.') ? Word : "", Folder)) {
    bool IsYaml = !holdsCommands(*Next);
    if ((IsYaml && formatOf(Name) != Format::Json) ||
        !Next->text().contains(Name))
      continue;
    std::vector<const SourceFile *> Above =
        IsYaml ? ownersOf(*Next) : std::vector<const SourceFile *>();
    llvm::append_range(Owners, Above);
    if (Above.empty())
      Owners.push_back(Next);
  }
  if (StringRef Stem = Name; Stem.consume_back(".yaml"))
    for (const SourceFile *Next : holdersOf(ByStem, Folder))
      if (holdsCommands(*Next) && Next->text().contains(Stem) &&
          !llvm::is_contained(Owners, Next))
        Owners.push_back(Next);
  return Owners;
}

std::vector<const SourceFile *>
ReferenceIndex::launchersOf(StringRef Path, const std::string &Folder) {
  std::vector<const SourceFile *> Scripts =
      holdersOf(wordBefore(Path, Path.size()), Folder);
  Path.consume_back(".py");
  Path.consume_back("/__main__");
  std::string Module = path::filename(Path).str();
  llvm::append_range(Scripts, holdersOf("-m " + Module, Folder));
  while ((Path = path::parent_path(Path)).size() >= Folder.size() &&
         Path.size() > 1) {
    Module = formatted("{}.{}", path::filename(Path), Module);
    llvm::append_range(Scripts, holdersOf(Module, Folder));
  }
  std::erase_if(Scripts,
                [](const SourceFile *Each) { return !holdsCommands(*Each); });
  return Scripts;
}
