//===- Node.h - One located tree for TOML, YAML and JSON ------------------===//

#ifndef MESHC_SYNTAX_NODE_H
#define MESHC_SYNTAX_NODE_H

#include "Support/Source.h"

namespace meshc {

struct Node;

struct Entry {
  /// How a key came into a config that Hydra has composed.
  enum Source {
    /// It is set as a key that the framework is expected to have.
    Expected,
    /// A file of the user's brings it, so that it may be new.
    Declared,
    /// A `+` brings it, so that it must be new.
    Appended,
    /// A `++` brings it, whether or not it is new.
    Forced,
    /// It is a default, from the framework's own files.
    Default
  };

  std::string Key;
  Location KeyLoc;
  const Node *Value = nullptr;
  Source From = Expected;
};

/// Scalars are typed as the format's usual Python reader types them. A YAML
/// alias shares its anchor's node, so the tree is a graph without cycles.
struct Node {
  enum Kind {
    Null,
    Bool,
    Integer,
    Float,
    String,
    /// A bare word that a template leaves for something else to replace.
    Placeholder,
    List,
    Map
  };

  Kind Type = Null;
  Location Loc;
  /// A string's contents, or the spelling of any other scalar.
  std::string Text;
  bool Quoted = false;
  /// The value of a Bool or an Integer. An integer beyond this type saturates.
  int64_t Whole = 0;
  /// The value of an Integer or a Float.
  double Real = 0;
  std::vector<const Node *> Items;
  /// A table's entries in the file's order, with distinct keys.
  std::vector<Entry> Entries;
  /// If a script computed it: what it assumes, or why it is a placeholder.
  std::string Doubt;

  bool is(Kind K) const { return Type == K; }
  bool isScalar() const { return Type != List && Type != Map; }
  /// Whether it is a scalar that says what \p Earlier does.
  bool repeats(const Node &Earlier) const {
    return isScalar() && Earlier.isScalar() && Text == Earlier.Text;
  }

  void setInteger(int64_t Number) {
    Type = Integer;
    Whole = Number;
    Real = static_cast<double>(Number);
  }

  /// The entry at a dotted path such as "mesh.tp", or null.
  const Entry *findEntry(StringRef Path) const;
  const Node *find(StringRef Path) const;
  /// Whether any of the space-separated \p Paths exists.
  bool hasAny(StringRef Paths) const;
};

/// The node as a message names it: `"8"`, `0.5`, `a list`.
std::string toText(const Node &N);

} // namespace meshc

#endif // MESHC_SYNTAX_NODE_H
