//===- Overrides.cpp - Hydra's command line -------------------------------===//

#include "Frameworks/NeMo/NeMo.h"

using namespace meshc;

void nemo::addOverrides(const Invocation &Call, const Schema &Keys,
                        Binding &Bound) {
  bool Sweeps = CommandLine(Call).hasAny("-m --multirun");
  for (CommandLineFlag &Flag : assignmentsOf(Call)) {
    Argument &Given = Flag.Values.front();
    const Schema::Field *Field = Keys.find(Flag.Name);
    std::string Doubt;
    // It picks a file of a config group, or merges a table.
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

void nemo::reportAbsentKeys(const Node &Root, Binding &Bound) {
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
