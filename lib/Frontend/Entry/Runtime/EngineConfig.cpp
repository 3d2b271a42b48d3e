//===- EngineConfig.cpp - What a program gives to DeepSpeed ---------------===//

#include "Frontend/Entry/Runtime/EngineConfig.h"
#include "Frontend/Entry/EntryScript.h"

using namespace meshc;
using namespace meshc::entry;

/// DeepSpeed's __init__.py: initialize
static const Expr *configOf(const Expr &Call, Tracer &T) {
  const Expr *Config = givenArgument(Call, 10, "config"),
             *Flags = givenArgument(Call, 0, "args");
  if (!Config)
    Config = givenArgument(Call, ByKeyword, "config_params");
  return Config || !Flags ? Config
                          : T.attribute(Flags, "deepspeed_config", Call.Loc);
}

/// Whether the program opens \p Path other than to read it.
static bool writes(StringRef Path, ArrayRef<Event> Earlier, Tracer &T) {
  return llvm::any_of(Earlier, [&](const Event &E) {
    const Expr &Call = *E.What;
    const Expr *File = Call.receiverOf("write_text write_bytes open");
    const Expr *Mode = File ? Call.argument(0, "mode") : nullptr;
    if (Call.calls("", "open")) {
      File = Call.argument(0, "file");
      Mode = Call.argument(1, "mode");
    }
    return File && Mode && !Mode->is(Expr::String, "r rb rt") &&
           T.stringOf(*File) == Path;
  });
}

EngineConfig::EngineConfig(const Expr &Call, Inputs &In,
                           ArrayRef<Event> Earlier)
    : Call(Call), In(In) {
  const Expr *Config = configOf(Call, In.T);
  if (!Config)
    return;
  if (std::optional<std::string> Name = In.T.stringOf(*Config)) {
    Path = Config;
    if (In.Start.Peek && !writes(*Name, Earlier, In.T))
      Root = In.Start.Peek(*Name, Format::Json);
  } else if (Config->is(Expr::Dict)) {
    for (const Event &E : Earlier)
      if (const Expr &Store = *E.What;
          Store.is(Expr::Operator) && Store[0].is(Expr::Index))
        Stores[{Store[0].Items[0], Store[0][1].Text}] = Store[0][1].Loc;
    Root = copy(*Config, "", Config->Loc);
  }
}

Location EngineConfig::locateKey(const Expr &Table, StringRef Key) const {
  if (auto Stored = Stores.find({&Table, Key});
      Stored != Stores.end() && Stored->second)
    return Stored->second;
  if (const Node *Loaded = In.sourceOf(Table))
    if (const Entry *Written = Loaded->findEntry(Key))
      return Written->KeyLoc;
  for (const Expr *Item : Table.Items) {
    const Expr &Name = Item->is(Expr::Operator, ":") ? (*Item)[0] : *Item;
    if (Name.Text == Key && Name.Loc)
      return Name.Loc;
  }
  return Table.Loc ? Table.Loc : Call.Loc;
}

const Node *EngineConfig::copy(const Expr &Table, StringRef Section,
                               Location Loc) {
  // A dictionary may hold itself.
  constexpr size_t MaxTables = 100, MaxNodes = 2000;
  Tables.push_back(&Table);
  IsOpen |= In.T.isOpen(&Table) || Nodes.size() > MaxNodes;
  Node &Made = Nodes.emplace_back(Node{Node::Map, Loc ? Loc : Call.Loc});
  if (Nodes.size() > MaxNodes)
    return &Made;
  for (StringRef Name : In.T.membersOf(&Table)) {
    Location KeyLoc = locateKey(Table, Name);
    const Expr *Value = In.T.attribute(&Table, Name, KeyLoc);
    std::string Key = joinPath(Section, Name);
    Entry &Next = Made.Entries.emplace_back(Entry{Name.str(), KeyLoc});
    if (Value->is(Expr::Dict) && Tables.size() < MaxTables) {
      Next.Value = copy(*Value, Key, Value->Loc);
      continue;
    }
    Node &Place = Nodes.emplace_back(
        Node{Node::Placeholder, Value->Loc ? Value->Loc : KeyLoc});
    Next.Value = &Place;
    // On a path that stores nothing, the value is what the table had before.
    bool MayBeAbsent = Value->find([&](const Expr &Part) {
      return Part.is(Expr::Attribute) && Part.Items[0] == &Table;
    });
    Leaves.push_back({&Place, Value, std::move(Key), KeyLoc, MayBeAbsent});
  }
  return &Made;
}
