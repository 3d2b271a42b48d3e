//===- ReferenceIndex.cpp - Which files name a file -----------------------===//

#include "Workspace/ReferenceIndex.h"

#include "Support/Paths.h"
#include "Syntax/Document.h"
#include "Workspace/FolderWalk.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace path = llvm::sys::path;

/// No word has a space, so this key is free.
constexpr StringLiteral ByStem = "by stem";

static bool isInWord(char C) {
  return llvm::isAlnum(C) || C == '_' || C == '.';
}

/// The word that ends at \p End. That of `configs/zero-3.json` is `3.json`.
static StringRef wordBefore(StringRef Text, size_t End) {
  size_t Begin = End;
  while (Begin > 0 && isInWord(Text[Begin - 1]))
    --Begin;
  return Text.slice(Begin, End);
}

/// Whether \p Text chooses a config as Hydra does, by a name without `.yaml`.
static bool namesConfigsByStem(StringRef Text) {
  return Text.contains("--config-name") || Text.contains(" -cn");
}

const ReferenceIndex::Index &
ReferenceIndex::indexOf(const std::string &Folder) {
  auto [Place, IsNew] = ByFolder.try_emplace(Folder);
  if (!IsNew)
    return Place->second;
  for (const std::string &Path : findScriptsAndYaml(
           Folder, /*Recurses=*/Sources.repositoryRoot(Folder).has_value(),
           Sources)) {
    Expected<const SourceFile &> File = Sources.open(Path);
    if (llvm::errorToBool(File.takeError()))
      continue;
    Place->second[""].push_back(&*File);
    StringRef Text = File->text();
    if (namesConfigsByStem(Text))
      Place->second[ByStem].push_back(&*File);
    for (StringRef Flag : {" -m ", " --module "})
      for (StringRef After : llvm::drop_begin(llvm::split(Text, Flag)))
        Place
            ->second["-m " +
                     After.ltrim(" \t\r\n\\\"'").take_while(isInWord).str()]
            .push_back(&*File);
    for (size_t Dot = Text.find('.'), End = 0; Dot != StringRef::npos;
         Dot = Text.find('.', End)) {
      End = Dot + Text.substr(Dot).take_while(isInWord).size();
      auto &Holders = Place->second[wordBefore(Text, End)];
      if (Holders.empty() || Holders.back() != &*File)
        Holders.push_back(&*File);
    }
  }
  return Place->second;
}

std::pair<std::string, std::string>
ReferenceIndex::keyOf(const SourceFile &File) const {
  std::string Folder = path::parent_path(absolutePath(File.path())).str();
  return {Sources.repositoryRoot(Folder).value_or(Folder),
          path::filename(File.path()).str()};
}

std::vector<const SourceFile *>
ReferenceIndex::ownersOf(const SourceFile &File) {
  auto [Folder, Name] = keyOf(File);
  std::vector<const SourceFile *> Owners;
  StringRef Word = wordBefore(Name, Name.size());
  for (const SourceFile *Next :
       indexOf(Folder).lookup(Word.contains('.') ? Word : "")) {
    bool IsYaml = formatOf(Next->path()).has_value();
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
    for (const SourceFile *Next : indexOf(Folder).lookup(ByStem))
      if (!formatOf(Next->path()) && Next->text().contains(Stem) &&
          !llvm::is_contained(Owners, Next))
        Owners.push_back(Next);
  return Owners;
}

std::vector<const SourceFile *>
ReferenceIndex::launchersOf(StringRef Path, const std::string &Folder) {
  const Index &Words = indexOf(Folder);
  std::vector<const SourceFile *> Scripts;
  llvm::append_range(Scripts, Words.lookup(wordBefore(Path, Path.size())));
  Path.consume_back(".py");
  Path.consume_back("/__main__");
  std::string Module = path::filename(Path).str();
  llvm::append_range(Scripts, Words.lookup("-m " + Module));
  while ((Path = path::parent_path(Path)).size() >= Folder.size() &&
         Path.size() > 1) {
    Module = formatted("{}.{}", path::filename(Path), Module);
    llvm::append_range(Scripts, Words.lookup(Module));
  }
  std::erase_if(Scripts, [](const SourceFile *Each) {
    return formatOf(Each->path()).has_value();
  });
  return Scripts;
}
