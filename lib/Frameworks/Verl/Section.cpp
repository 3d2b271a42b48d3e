//===- Section.cpp - One section of verl's settings -----------------------===//

#include "Frameworks/Verl/Section.h"

using namespace meshc;

/// Whether the user sets a key \p Name at any depth of \p Table.
static bool setsBelow(const Node &Table, StringRef Name) {
  return llvm::any_of(Table.Entries, [&](const Entry &E) {
    return (E.Key == Name && E.From != Entry::Default) ||
           setsBelow(*E.Value, Name);
  });
}

Count verl::Section::count(StringRef Name) const {
  const Entry *Own = S.root().findEntry(joinPath(Path, Name));
  bool IsMoved =
      Own && Own->From != Entry::Default && Own->Value->is(Node::Null) &&
      llvm::any_of(S.root().Entries, [&](const Entry &E) {
        return !keys().find(E.Key) && setsBelow(*E.Value, lastPart(Name));
      });
  return IsMoved
             ? Count::unknown(formatted("a fork's own section gives {}", Name))
             : S.count(joinPath(Path, Name));
}

Node verl::Section::written() const {
  const Node *Table = S.root().find(Path);
  Node Own = Table ? *Table : Node{Node::Map};
  std::erase_if(Own.Entries, [](const Entry &E) {
    return E.From == Entry::Default || E.Value->is(Node::Map);
  });
  return Own;
}

bool verl::Section::sets(StringRef Words) const {
  return llvm::any_of(written().Entries, [&](const Entry &E) {
    return mentions(E.Key, Words) && !keys().find(joinPath(Path, E.Key));
  });
}
