//===- Composer.cpp - Merges the files of Hydra's defaults lists ----------===//
//
// Mirrors hydra/_internal/defaults_list.py and hydra/core/default_element.py of
// Hydra 1.3.
//
//===----------------------------------------------------------------------===//

#include "Config/Hydra/Composer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::hydra;
namespace path = llvm::sys::path;

static std::string dotted(StringRef Group) {
  return llvm::join(llvm::split(Group.trim('/'), '/'), ".");
}

/// \p Name as a path from the root of the search path.
static std::string pathIn(StringRef Group, StringRef Name) {
  llvm::SmallString<64> Path(Name.starts_with("/") ? "" : Group);
  path::append(Path, Name.ltrim('/'));
  path::remove_dots(Path, /*remove_dot_dot=*/true);
  return Path.str().str();
}

/// The package \p Name, which is relative to \p Parent unless it says not.
static std::string packageIn(StringRef Parent, StringRef Name) {
  if (Name.consume_front("_global_"))
    return Name.ltrim('.').str();
  return Name.empty() || Name == "_here_" ? Parent.str()
                                          : joinPath(Parent, Name);
}

/// The name in a `# @package NAME` among the comments that start the file.
static StringRef packageHeader(const Node &Root) {
  for (StringRef Line : llvm::split(Root.Loc.File->text(), '\n')) {
    Line = Line.trim();
    if (!Line.empty() && !Line.consume_front("#"))
      break;
    if (Line = Line.ltrim(); Line.consume_front("@package"))
      return Line.trim();
  }
  return "";
}

/// The key by which an override names `group@package`, as \p Group lists it
/// under \p Package.
static std::string keyOfGroup(StringRef Group, StringRef Package,
                              StringRef Listed) {
  auto [Name, Own] = Listed.split('@');
  std::string Path = pathIn(Group, Name),
              Final =
                  packageIn(Package, Own.empty() ? dotted(Name) : Own.str());
  return Final == dotted(Path) ? Path : formatted("{}@{}", Path, Final);
}

void Composer::addSearchPath(const Node &Paths) {
  for (const Node *Item : Paths.Items) {
    StringRef Text = Item->Text;
    Text.consume_front("file://");
    std::string Folder = Text.consume_front("pkg://")
                             ? llvm::join(llvm::split(Text, '.'), "/")
                             : Text.str();
    bool IsOwn = !App.OwnFolder.empty() &&
                 StringRef(Folder).rtrim('/').ends_with(App.OwnFolder);
    Folders.push_back(IsOwn ? App.ownFolderIn(P.Around) : Folder);
  }
}

std::optional<Composer::Piece> Composer::find(StringRef Path) {
  std::string Own = App.ownFolderIn(P.Around);
  for (const std::string &Folder : Folders)
    if (const Node *Root =
            Folder.empty() ? nullptr
                           : P.Files.peek(fileOf(Folder, Path), Format::Yaml))
      return Piece{Root, path::parent_path(Path).str(), "", Folder == Own};
  return std::nullopt;
}

void Composer::collectFile(const Piece &Parent, StringRef Name,
                           StringRef DefaultPackage, bool IsOptional,
                           unsigned Depth) {
  auto [Relative, Package] = Name.split('@');
  std::string Path = pathIn(Parent.Group, Relative);
  if (Path.starts_with("hydra/"))
    return;
  if (FilesLeft == 0 || Depth > Document::MaxDepth) {
    Gap = "Hydra's defaults lists form a circle, or name too many files";
    return;
  }
  --FilesLeft;
  std::optional<Piece> Found = find(Path);
  if (!Found) {
    if (StringRef Stem = path::stem(Path); isOneOf(Stem, App.OwnConfigs))
      Absent.push_back(Stem.str());
    else if (!IsOptional)
      Gap = formatted("Hydra adds {}, which meshc cannot read here", Path);
    return;
  }
  StringRef Header = packageHeader(*Found->Root);
  Found->Package = !Package.empty() ? packageIn(Parent.Package, Package)
                   : Header.empty() || Header == "_group_"
                       ? packageIn(Parent.Package, DefaultPackage)
                       : packageIn("", Header);
  if (!Found->IsFrameworks)
    P.Files.include(*Found->Root);
  collect(*Found, Depth + 1);
}

void Composer::collectGroup(const Piece &Parent, const Entry &Listed,
                            unsigned Depth) {
  StringRef Key = Listed.Key;
  bool IsOptional = Key.consume_front("optional ");
  Choice &Chosen = Choices[keyOfGroup(Parent.Group, Parent.Package, Key)];
  Chosen.IsUsed = true;
  const Node *Options = Chosen.Option;
  auto [Group, Package] = Key.split('@');
  for (const Node *Option :
       llvm::reverse(Options->is(Node::List) ? ArrayRef(Options->Items)
                                             : ArrayRef(Options))) {
    if (Option->is(Node::Null))
      continue;
    // An option may be named after that of another group.
    std::string Name = Option->Text;
    auto [Before, Rest] = StringRef(Option->Text).split("${");
    auto [Other, After] = Rest.split('}');
    if (const Node *Named = Choices.lookup(Other).Option;
        Named && !Rest.empty())
      Name = formatted("{}{}{}", Before, Named->Text, After);
    collectFile(Parent, formatted("{}/{}@{}", Group, Name, Package),
                dotted(Group), IsOptional, Depth);
  }
}

void Composer::collect(const Piece &Config, unsigned Depth) {
  const Node *List = Config.Root->find("defaults");
  ArrayRef<const Node *> Items =
      List ? ArrayRef(List->Items) : ArrayRef<const Node *>();
  // The first choice to be seen wins, so an override comes before its group.
  for (const Node *Item : llvm::reverse(Items))
    for (const Entry &E : Item->Entries) {
      StringRef Key = E.Key;
      Key.consume_front("override ");
      Key.consume_front("optional ");
      Choices.try_emplace(keyOfGroup(Config.Group, Config.Package, Key),
                          Choice{E.Value});
    }

  auto IsSelf = [](const Node *Item) { return Item->Text == "_self_"; };
  if (llvm::none_of(Items, IsSelf))
    Pieces.push_back(Config);
  for (const Node *Item : llvm::reverse(Items)) {
    if (IsSelf(Item))
      Pieces.push_back(Config);
    else if (Item->isScalar())
      collectFile(
          Config, Item->Text,
          dotted(path::parent_path(StringRef(Item->Text).split('@').first)),
          /*IsOptional=*/false, Depth);
    for (const Entry &E : Item->Entries)
      if (!E.Key.starts_with("override "))
        collectGroup(Config, E, Depth);
  }
}

const Node *Composer::merge(const Node *Base, const Node &Over,
                            Entry::Source From) {
  if (!Over.is(Node::Map))
    return &Over;
  Node *Table = Base && Base->is(Node::Map) ? P.Doc.copy(*Base)
                                            : P.Doc.create(Node::Map, Over.Loc);
  llvm::StringMap<size_t> Places;
  for (size_t I = 0; I < Table->Entries.size(); ++I)
    Places[Table->Entries[I].Key] = I;
  for (const Entry &New : Over.Entries) {
    if (KeysLeft == 0) {
      Gap = "the composed config is too large";
      break;
    }
    --KeysLeft;
    auto Place = Places.find(New.Key);
    if (Place == Places.end()) {
      Table->Entries.push_back(
          {New.Key, New.KeyLoc, merge(nullptr, *New.Value, From), From});
      continue;
    }
    Entry &Old = Table->Entries[Place->second];
    // OmegaConf's mark of a missing value overwrites nothing.
    if (New.Value->Text == "???")
      continue;
    Old.Value = merge(Old.Value, *New.Value, From);
    if (New.Value->is(Node::Map))
      continue;
    Old.KeyLoc = New.KeyLoc;
    if (Old.From == Entry::Default || From == Entry::Default)
      Old.From = From == Entry::Default ? From : Entry::Declared;
  }
  return Table;
}

Node *Composer::mergeAt(const Node *Base, StringRef Path, Location KeyLoc,
                        const Node &Value, Entry::Source From) {
  SmallVector<StringRef> Keys;
  Path.split(Keys, '.', Document::MaxDepth, /*KeepEmpty=*/false);
  const Node *Nested = &Value;
  for (StringRef Key : llvm::reverse(Keys)) {
    Node *Table = P.Doc.create(Node::Map, KeyLoc);
    Table->Entries.push_back({Key.str(), KeyLoc, Nested});
    Nested = Table;
  }
  return P.Doc.copy(*merge(Base, *Nested, From));
}

Node *Composer::compose(const Node &Primary, StringRef Folder,
                        std::vector<Override> &Overrides) {
  Folders = {Folder.str()};
  const Node *SearchPath = Primary.find("hydra.searchpath");
  for (const Override &Next : Overrides) {
    if (Next.Key == "hydra.searchpath")
      SearchPath = Next.Value;
    else if (Next.Does == Override::Set || Next.Does == Override::Delete)
      Choices[Next.Key] = {Next.Value};
  }
  if (SearchPath)
    addSearchPath(*SearchPath);

  Piece Top{&Primary};
  // `+group=option` goes to the end of the defaults list.
  for (const Override &Next : llvm::reverse(Overrides))
    if (Next.Does == Override::Append && Next.Value->is(Node::String) &&
        !StringRef(Next.Key).split('@').first.contains('.') &&
        find(formatted("{}/{}", StringRef(Next.Key).split('@').first,
                       Next.Value->Text))) {
      Choices[keyOfGroup("", "", Next.Key)] = {Next.Value};
      collectGroup(Top, {Next.Key}, 0);
    }
  collect(Top, 0);
  std::erase_if(Overrides, [&](const Override &Next) {
    return Next.Key.starts_with("hydra.") || Next.Key.starts_with("hydra/") ||
           Choices.lookup(Next.Key).IsUsed;
  });
  // The framework's absent configs have groups too, which are named as keys.
  for (StringRef Group : words(App.OwnGroups))
    if (Choice Chosen = Choices.lookup(Group); Chosen.Option && !Chosen.IsUsed)
      Overrides.push_back(
          {Override::Set, Group.str(), Chosen.Option->Loc, Chosen.Option});

  Node *Root = P.Doc.create(Node::Map, Primary.Loc);
  for (const Piece &Next : llvm::reverse(Pieces)) {
    Node Own = *Next.Root;
    std::erase_if(Own.Entries, [](const Entry &E) {
      return isOneOf(E.Key, "defaults hydra");
    });
    Root = mergeAt(Root, Next.Package, Own.Loc, Own,
                   Next.IsFrameworks ? Entry::Default : Entry::Declared);
  }
  return Root;
}
