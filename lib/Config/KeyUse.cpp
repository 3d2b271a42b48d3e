//===- KeyUse.cpp - A key as a config uses it -----------------------------===//

#include "Config/KeyUse.h"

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
    Uses.push_back({Section.str(), &Table, &E, Field});
    if (!Field || !Field->isSection())
      continue;
    collectUses(*E.Value, Path, Keys, Uses);
    for (const Node *Item : E.Value->Items)
      collectUses(*Item, Path, Keys, Uses);
  }
}

std::vector<KeyUse> meshc::usesIn(const Node &Root, const Schema &Keys) {
  std::vector<KeyUse> Uses;
  collectUses(Root, "", Keys, Uses);
  return Uses;
}

bool meshc::isPlaceholder(const Node &N) {
  StringRef Text = N.Text;
  return N.is(Node::Placeholder) ||
         (N.is(Node::String) &&
          (Text.starts_with("$") || Text.starts_with("{{") ||
           Text.starts_with("<") || Text == "???"));
}
