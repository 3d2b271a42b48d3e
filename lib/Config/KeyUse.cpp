//===- KeyUse.cpp - A key as a config uses it -----------------------------===//

#include "Config/KeyUse.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

void KeyUse::distrust(StringRef Meant, const Node &Root,
                      Validation &Result) const {
  if (!Meant.empty() && !Root.find(Meant))
    Result.Unreadable[Meant] = formatted("{} is not read", path());
}

bool KeyUse::predatesSection() const {
  const Node &N = *Written->Value;
  return Field && Field->isSection() && Field->Since != Always &&
         N.isScalar() && !N.is(Node::Null) && !isPlaceholder(N);
}

static void collectUses(const Node &Table, StringRef Section,
                        const Schema &Keys, std::vector<KeyUse> &Uses) {
  for (const Entry &E : Table.Entries) {
    std::string Path = joinPath(Section, E.Key);
    bool IsName = !E.Key.empty() && !StringRef(E.Key).contains('.');
    const Schema::Field *Field = IsName ? Keys.find(Path) : nullptr;
    Uses.push_back({Section.str(), Path, &Table, &E, Field});
    if (!Field || !Field->isSection())
      continue;
    collectUses(*E.Value, Path, Keys, Uses);
    for (const Node *Item : E.Value->Items)
      collectUses(*Item, Path, Keys, Uses);
  }
}

std::vector<KeyUse> meshc::usesIn(const Node &Root, const Schema &Keys) {
  std::vector<KeyUse> Uses;
  Uses.reserve(Root.Entries.size());
  collectUses(Root, "", Keys, Uses);
  return Uses;
}

/// Whether \p Text is a word such as `TODO` or `YOUR_NODES`.
static bool asksToBeFilled(StringRef Text) {
  return !Text.contains('/') && Text.upper() == Text &&
         mentions(Text.lower(), "todo tbd fixme xx xxx your fill filled change "
                                "changeme replace placeholder");
}

bool meshc::isPlaceholder(const Node &N) {
  StringRef Text = N.Text;
  return N.is(Node::Placeholder) ||
         (N.is(Node::String) &&
          (Text.starts_with("$") || Text.starts_with("{{") ||
           Text.starts_with("<") || Text == "???" || asksToBeFilled(Text)));
}

bool meshc::isBlankForNumber(const Node &N) {
  // YAML reads `{name}` as a table, and `[NAME]` as a list.
  StringRef Text = N.is(Node::String) ? StringRef(N.Text) : N.Loc.text();
  return ((N.is(Node::String) || N.Entries.size() == 1 || N.is(Node::List)) &&
          isBlank(Text, N.Loc)) ||
         (N.is(Node::String) && Text.contains('_') && llvm::isAlpha(Text[0]) &&
          Text.upper() == Text && !isVariable(Text, N.Loc));
}
