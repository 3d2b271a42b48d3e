//===- Hydra.cpp - Hydra's command line and defaults ----------------------===//

#include "Config/Hydra/Hydra.h"

#include "llvm/Support/Path.h"

using namespace meshc;

/// Adds the overrides in \p Call: `key=value`, `+key=value` and `~key`.
static void addOverrides(const Invocation &Call, const Schema &Keys,
                         Binding &Bound) {
  bool Sweeps = CommandLine(Call).hasAny("-m --multirun");
  for (CommandLineFlag &Flag : assignmentsOf(Call)) {
    Argument &Given = Flag.Values.front();
    const Schema::Field *Field = Keys.find(Flag.Name);
    std::string Doubt;
    // An override of a section picks a file of a config group, or merges a
    // table.
    if (Field && Field->isSection())
      Doubt = Bound.Unseen.Anything =
          formatted("an override changes all of {}", Flag.Name);
    else if (Sweeps && Given.Text.find_first_of(",(") != std::string::npos)
      Doubt = formatted("Hydra sweeps over {}", Flag.Name);
    if (!Doubt.empty())
      Given.From = {Origin::Unknown, "", Doubt, Given.From.Loc};
    Bound.Overrides.push_back(std::move(Flag));
  }
  for (const Argument &Word : Call.Arguments)
    if (StringRef Name = StringRef(Word.Text).split('=').first;
        Name.consume_front("~") && Keys.find(Name))
      Bound.Overrides.push_back(
          {Name.str(), Word.From.Loc, {{"null", Word.From}}, Word.From});
}

/// Hydra adds a key only if the override starts with `+`.
static void reportAbsentKeys(const Node &Root, Binding &Bound) {
  if (Root.find("defaults"))
    return;
  for (const CommandLineFlag &Flag : Bound.Overrides)
    if (const Node *Table = Root.find(sectionOf(Flag.Name));
        Table && Table->is(Node::Map) && !Root.findEntry(Flag.Name) &&
        Flag.Loc && Flag.Loc.text().starts_with(Flag.Name))
      Bound.Found.push_back(
          {Rule::UnknownKey,
           Severity::Error,
           Flag.Loc,
           formatted("Hydra cannot override {}, which the config lacks",
                     Flag.Name),
           {{Table->Loc, "it would be in this table"}},
           formatted("write +{} to add it", Flag.Name)});
}

Binding hydra::bind(const Invocation &Call, const Schema &Keys,
                    bool (*Recognizes)(const Node &)) {
  CommandLine Line(Call);
  Binding Bound{Line.valueOf("--config-name -cn"), {}, Line.Unseen};
  addOverrides(Call, Keys, Bound);
  if (Bound.Config) {
    std::optional<Argument> Folder = Line.valueOf("--config-path -cp");
    std::string &Path = Bound.Config->Text;
    Path = formatted("{}/{}{}", Folder ? Folder->Text : "conf", Path,
                     formatOf(Path) ? "" : ".yaml");
    // Hydra starts from the program's folder.
    if (StringRef Home = llvm::sys::path::parent_path(Call.Path);
        !Home.empty() && !Path.starts_with("/"))
      Path = formatted("{}/{}", Home, Path);
    if (const Node *Root = Call.Peek(Path); Root && Recognizes(*Root)) {
      reportAbsentKeys(*Root, Bound);
      return Bound;
    }
  }
  Bound.Config.reset();
  Bound.Unseen.Anything = "the program's own config is not here";
  return Bound;
}

void hydra::prepare(Preparation &P, const Schema &Keys) {
  if (const Node *Parts = P.Doc.root()->find("defaults"))
    for (const Node *Part : Parts->Items)
      if (Part->Text != "_self_" &&
          (Part->Entries.empty() ||
           !Part->Entries[0].Key.starts_with("optional")))
        P.Unseen.Anything = "Hydra adds the files in `defaults`";
  interpolate(P.Doc, Keys);
}

// OmegaConf refuses a repeated key.
std::optional<Consequence> hydra::severityOf(Deviation::Kind What,
                                             const Document &Doc) {
  return What == Deviation::DuplicateKey
             ? Consequence{Severity::Error, "Hydra refuses a repeated key"}
             : severityInPython(What, Doc);
}
