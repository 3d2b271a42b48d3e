//===- Hydra.cpp - Loads a config as Hydra does ---------------------------===//

#include "Config/Hydra/Hydra.h"

#include "Config/ForkFlags.h"
#include "Config/Hydra/Composer.h"
#include "Config/KeyUse.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::hydra;
namespace path = llvm::sys::path;

std::string Application::ownFolderIn(const LoadContext &Around) const {
  return Around.Source && !OwnFolder.empty()
             ? absolutePath(OwnFolder, Around.Source->Root)
             : "";
}

std::string hydra::fileOf(StringRef Folder, StringRef Name) {
  return formatted("{}/{}{}", Folder, Name, formatOf(Name) ? "" : ".yaml");
}

/// The string that the `@hydra.main` of \p Program, or NeMo's `@hydra_runner`,
/// has for \p Parameter.
static std::string argumentOfDecorator(const SourceFile &Program,
                                       StringRef Parameter) {
  for (StringRef Line : llvm::split(Program.text(), '\n')) {
    if (!Line.ltrim(' ').starts_with("@hydra"))
      continue;
    StringRef Arguments =
        StringRef(Line.begin(), Program.text().end() - Line.begin())
            .split(')')
            .first;
    if (StringRef Value = Arguments.split(Parameter).second.ltrim(' ');
        Value.consume_front("=") && Value.ltrim(' ').find_first_of("\"'") == 0)
      return Value.ltrim(' ')
          .drop_front()
          .take_until([](char C) { return C == '"' || C == '\''; })
          .str();
  }
  return "";
}

ConfigName hydra::primaryConfigOf(const Invocation &Call) {
  CommandLine Line(Call);
  const SourceFile *Program = Call.programFile();
  auto Read = [&](StringRef Options, StringRef Parameter) {
    return Line.valueOf(Options).value_or(
        Argument{Program ? argumentOfDecorator(*Program, Parameter) : "",
                 {Origin::Written}});
  };
  Argument Folder = Read("--config-path -cp", "config_path"),
           Name = Read("--config-name -cn", "config_name");
  // Hydra starts from the program's folder.
  std::string Home = path::parent_path(Program ? absolutePath(Program->path())
                                       : Call.Path.ends_with(".py") ? Call.Path
                                                                    : "")
                         .str();
  if (Folder.Text.empty() && !Program)
    Folder.Text = "conf";
  if (!Home.empty() && !Folder.Text.empty() && !Folder.Text.starts_with("/") &&
      Folder.known())
    Folder.Text = formatted("{}/{}", Home, Folder.Text);
  return {Folder.Text, Name.Text, Name.From};
}

Binding hydra::bind(const Invocation &Call) {
  Binding Bound{.Unseen = CommandLine(Call).Unseen, .Call = &Call};
  ConfigName Primary = primaryConfigOf(Call);
  if (std::string Path = fileOf(Primary.Folder, Primary.Name);
      !Primary.Name.empty() && Call.Peek(Path))
    Bound.Config = Argument{Path, Primary.From};
  return Bound;
}

/// The nearest table above \p Path that \p Root has, and its path.
static std::pair<const Node *, StringRef> tableAbove(const Node &Root,
                                                     StringRef Path) {
  for (Path = sectionOf(Path); !Path.empty(); Path = sectionOf(Path))
    if (const Node *Found = Root.find(Path))
      return {Found, Path};
  return {&Root, ""};
}

/// The shortest start of \p Path that \p Root lacks, or else all of it.
static StringRef firstAbsent(const Node &Root, StringRef Path) {
  return Path.take_front(
      Path.find('.', tableAbove(Root, Path).second.size() + 1));
}

static std::optional<StringRef> nearestSibling(const Node &Root,
                                               StringRef Path) {
  auto [Table, Section] = tableAbove(Root, Path);
  std::vector<StringRef> Siblings;
  for (const Entry &E : Table->Entries)
    Siblings.push_back(E.Key);
  return Section == sectionOf(Path) ? nearMiss(lastPart(Path), Siblings)
                                    : std::nullopt;
}

/// Where a reader would look for \p Table. Its own place may be that of a file
/// which only fills one of its sections.
static Location placeOf(const Node &Table) {
  for (const Entry &E : Table.Entries)
    if (!E.Value->is(Node::Map))
      return E.KeyLoc;
  return Table.Loc;
}

/// \p Root is the \p Composed config with the earlier overrides.
// hydra/_internal/config_loader_impl.py: _apply_overrides_to_config
static std::optional<Diagnostic> judge(const Override &O, const Node &Root,
                                       const Node &Composed) {
  const Node *Old = Root.find(O.Key);
  auto Refuse = [&](StringRef Message, std::string Help) {
    return Diagnostic{
        Rule::UnknownKey, Severity::Error, O.KeyLoc, Message.str(), {},
        std::move(Help)};
  };
  if (O.Does == Override::Append && Old && !Old->is(Node::Null) &&
      !isPlaceholder(*Old) && O.Value->isScalar() &&
      !(O.Value->is(Node::Placeholder) && !Old->isScalar()))
    return Refuse(
        formatted("Hydra cannot add {}, which the config has already", O.Key),
        "remove the +, or write ++");
  auto [Table, Section] = tableAbove(Root, O.Key);
  if (Old || !Table->is(Node::Map) || O.Does == Override::Append ||
      O.Does == Override::Force)
    return std::nullopt;
  if (O.Does == Override::Delete)
    return Refuse(
        formatted("Hydra cannot delete {}, which the config lacks", O.Key), "");

  std::optional<StringRef> Near = nearestSibling(Composed, O.Key);
  Diagnostic D = Refuse(
      formatted("Hydra cannot override {}, which the config lacks", O.Key),
      Near ? formatted("did you mean '{}'?", joinPath(Section, *Near))
           : formatted("write +{} to add it", O.Key));
  // In Root, an earlier override has moved its key to the command line.
  auto [Written, _] = tableAbove(Composed, O.Key);
  D.Notes.push_back({placeOf(*Written), "it would be in this table"});
  return D;
}

std::vector<std::string> hydra::compose(Preparation &P, const Application &App,
                                        StringRef OwnConfig) {
  Node *Primary = P.Doc.copy(*P.Doc.root());
  std::string Folder =
      path::parent_path(absolutePath(Primary->Loc.File->path())).str();
  bool HasPrimary = !Primary->Entries.empty() || !OwnConfig.empty();
  if (!OwnConfig.empty()) {
    Node *List = P.Doc.create(Node::List, Primary->Loc),
         *Name = P.Doc.create(Node::String, Primary->Loc);
    Name->Text = OwnConfig;
    List->Items = {Name};
    Primary->Entries.push_back({"defaults", Primary->Loc, List});
    Folder = App.ownFolderIn(P.Around);
  }
  std::vector<Override> Overrides =
      P.Call ? readOverrides(P, HasPrimary) : std::vector<Override>();
  Composer Files(P, App);
  Node *Root = Files.compose(*Primary, Folder, Overrides);
  std::vector<std::string> Absent = Files.absentConfigs().vec();
  // Whether the document has every key that the program will get.
  bool IsWhole = HasPrimary && Files.gap().empty() && Absent.empty();

  const Node *Composed = Root;
  size_t Earlier = P.Found.size();
  for (const Override &O : Overrides) {
    const Node *Value = O.Value;
    if (std::optional<Diagnostic> Refusal =
            IsWhole && !P.Unseen.mayHide("+" + O.Key)
                ? judge(O, *Root, *Composed)
                : std::nullopt) {
      noteAssumption(primaryConfigOf(*P.Call).From, *Refusal);
      if (P.Around.Source)
        noteAssumption(P.Around.Pinned->Label.From, *Refusal);
      StringRef Lacking = firstAbsent(*Composed, O.Key);
      // The overrides of one absent table are one mistake.
      Refusal->Cause = Lacking;
      P.Found.push_back(std::move(*Refusal));
      // A slip, or the wrong config, leaves defaults that were not meant.
      if (O.Does == Override::Set &&
          (Lacking != O.Key || nearestSibling(*Composed, O.Key)))
        P.Unseen.Anything = "Hydra refuses an override";
    }
    // Without the files, a section's name may be that of a config group. In a
    // fork's config, it may hold a plain value.
    const Node *Old = Composed->find(O.Key);
    if (const Schema::Field *Field = App.Keys().find(O.Key);
        Field && Field->isSection() && Value->isScalar() &&
        !Value->is(Node::Null) && !(Old && Old->isScalar())) {
      P.Unseen.Anything = formatted("an override changes all of {}", O.Key);
      Node *Unknown = P.Doc.create(Node::Placeholder, Value->Loc);
      Unknown->Doubt = P.Unseen.Anything;
      Value = Unknown;
    }
    // Only where the schema stands for the configs can it tell what they have.
    bool IsForSchema = !Absent.empty() && Files.gap().empty();
    Root = Files.mergeAt(Root, O.Key, O.KeyLoc, *Value,
                         O.Does == Override::Append  ? Entry::Appended
                         : O.Does == Override::Force ? Entry::Forced
                         : IsForSchema               ? Entry::Expected
                                                     : Entry::Declared);
  }
  if (groupLackingSettings(P.Found, Earlier) && P.Around.Source)
    P.Around.Pinned->Label.From.IsGuess = true;
  if (!Files.gap().empty())
    P.Unseen.Anything = Files.gap();
  P.Doc.setRoot(Root);
  return Absent;
}

// OmegaConf refuses a repeated key.
std::optional<Consequence> hydra::severityOf(Deviation::Kind What,
                                             const Document &Doc) {
  return What == Deviation::DuplicateKey
             ? Consequence{Severity::Error, "Hydra refuses a repeated key"}
             : severityInPython(What, Doc);
}
