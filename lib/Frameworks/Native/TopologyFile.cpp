//===- TopologyFile.cpp - Slurm's topology.yaml ---------------------------===//

#include "Frameworks/Native/Native.h"

#include "Support/PasteMarks.h"
#include "Syntax/Document.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

static size_t lineOf(const Location &Loc) { return Loc.position().Line; }

static llvm::Error failureAt(const Location &Loc, StringRef Message) {
  return failure(formatted("line {}: {}", lineOf(Loc), Message));
}

static Expected<ArrayRef<const Node *>> listAt(const Node &Table,
                                               StringRef Key) {
  const Node *List = Table.find(Key);
  if (!List || !List->is(Node::List))
    return failureAt(List ? List->Loc : Table.Loc,
                     formatted("{} must be a list", Key));
  return List->Items;
}

/// Each item of the list \p Key becomes the settings of a line of
/// topology.conf, whose keys differ only in their names.
static llvm::Error addElements(const Node &Table, StringRef Key,
                               std::vector<Topology::Line> &Lines) {
  static const std::map<StringRef, StringRef> Settings{{"switch", "SwitchName"},
                                                       {"block", "BlockName"},
                                                       {"children", "Switches"},
                                                       {"nodes", "Nodes"}};
  Expected<ArrayRef<const Node *>> Items = listAt(Table, Key);
  if (!Items)
    return Items.takeError();
  for (const Node *Item : *Items) {
    if (!Item->hasAny("switch block"))
      return failureAt(Item->Loc, "it has no switch or block");
    Lines.push_back({lineOf(Item->Loc)});
    for (const Entry &E : Item->Entries) {
      if (!Settings.contains(E.Key))
        return failureAt(
            E.KeyLoc,
            formatted("'{}' is not a key of a switch or a block", E.Key));
      if (!E.Value->isScalar())
        return failureAt(E.Value->Loc,
                         formatted("{} must be text, not {}", E.Key, *E.Value));
      if (!E.Value->is(Node::Null) && !E.Value->Text.empty())
        Lines.back().Settings.push_back(
            formatted("{}={}", Settings.at(E.Key), E.Value->Text));
    }
  }
  return llvm::Error::success();
}

/// Of the file's topologies, Slurm uses the default one, or else the first.
static Expected<Topology> readDefault(const Node &Root) {
  if (!Root.is(Node::List) || Root.Items.empty())
    return failureAt(Root.Loc, "topology.yaml must be a list of topologies");
  auto Default = llvm::find_if(Root.Items, [](const Node *Item) {
    const Node *IsDefault = Item->find("cluster_default");
    return IsDefault && IsDefault->Whole;
  });
  const Node &Chosen =
      Default == Root.Items.end() ? *Root.Items.front() : **Default;
  const Node *Tree = Chosen.find("tree"), *Block = Chosen.find("block");
  if (!Tree == !Block)
    return failureAt(Chosen.Loc,
                     "the default topology must have either a tree or a block; "
                     "for another, give the output of `scontrol show topology "
                     "NAME`");

  std::vector<Topology::Line> Lines;
  if (llvm::Error Failure = Tree ? addElements(*Tree, "switches", Lines)
                                 : addElements(*Block, "blocks", Lines))
    return Failure;
  if (Block && Block->find("block_sizes")) {
    Expected<ArrayRef<const Node *>> Sizes = listAt(*Block, "block_sizes");
    if (!Sizes)
      return Sizes.takeError();
    for (const Node *Size : *Sizes)
      Lines.push_back({lineOf(Size->Loc), {"BlockSizes=" + Size->Text}});
  }
  return Topology::of(Lines);
}

Expected<Topology> native::parseTopology(StringRef Text) {
  if (llvm::Error Pasted = refusePasteMarks(Text))
    return Pasted;
  // A line of topology.conf starts with a letter, and has no colon before its
  // first `=`.
  for (StringRef Line : llvm::split(Text, '\n')) {
    Line = Line.split('#').first.trim();
    if (Line.empty())
      continue;
    if (llvm::isAlpha(Line.front()) && !Line.split('=').first.contains(':'))
      break;
    SourceFile File("", Text);
    Document Doc({&File, 0, File.text().size()}, Format::Yaml,
                 Document::Tabs::WithinLines);
    if (const std::optional<Diagnostic> &Error = Doc.error())
      return failureAt(Error->Loc, Error->Message);
    return readDefault(*Doc.root());
  }
  return Topology::parse(Text);
}
