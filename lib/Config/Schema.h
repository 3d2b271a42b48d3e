//===- Schema.h - The keys that a config format has -----------------------===//

#ifndef MESHC_CONFIG_SCHEMA_H
#define MESHC_CONFIG_SCHEMA_H

#include "Support/Arithmetic.h"
#include "Support/Text.h"
#include "Support/Version.h"
#include "Syntax/Node.h"

#include "llvm/ADT/DenseMap.h"

#include <cmath>
#include <map>
#include <mutex>

namespace meshc {

/// What a key's value may be.
struct Type {
  enum Kind { Any, Bool, Integer, Number, String, Choice };
  /// What else the reading program takes for a number or a truth value.
  enum Leniency { Exact, Unquoted, WholeFloats, Coerced };

  Kind What = Any;
  double Min = -HUGE_VAL;
  double Max = HUGE_VAL;
  Leniency Takes = Exact;
  /// The values of a Choice, separated by spaces.
  StringRef Choices;
  bool IgnoresCase = false;
  /// Whether false stands for 0, as it does in Python's comparisons.
  bool TakesFalse = false;

  static constexpr Type flag() { return {Bool}; }
  static constexpr Type string() { return {String}; }
  static constexpr Type number(double Min = -HUGE_VAL, double Max = HUGE_VAL) {
    return {Number, Min, Max};
  }
  static constexpr Type integer(double Min = -HUGE_VAL, double Max = HUGE_VAL) {
    return {Integer, Min, Max};
  }
  static constexpr Type count(double Min = 1) { return integer(Min, MaxCount); }
  static constexpr Type choice(StringRef Choices, bool IgnoresCase = false) {
    return {.What = Choice, .Choices = Choices, .IgnoresCase = IgnoresCase};
  }
  constexpr Type orFalse() const {
    Type Lenient = *this;
    Lenient.TakesFalse = true;
    return Lenient;
  }
  constexpr Type taking(Leniency More) const {
    Type Lenient = *this;
    Lenient.Takes = More;
    return Lenient;
  }

  /// \p N as a value of this type: "2" becomes 2 where that is taken, and a
  /// choice gets its listed spelling. Nothing if \p N is no such value.
  std::optional<Node> convert(const Node &N) const;
};

/// As argparse, pydantic and OmegaConf take them: "8" will do for 8.
namespace coerced {
constexpr Type Size = Type::count().taking(Type::Coerced);
constexpr Type Natural = Type::count(0).taking(Type::Coerced);
constexpr Type Real = Type::number().taking(Type::Coerced);
constexpr Type Switch = Type::flag().taking(Type::Coerced);
} // namespace coerced

/// "a whole number of at least 1".
std::string describe(const Type &T, const Node &Refused);

constexpr Version Always;
/// Ends a series of releases, as in {0, 15, LastPatch}.
constexpr unsigned LastPatch = 99;
constexpr Version StillCurrent{9999};

/// Keys that share their place, a type and a lifetime.
struct Key {
  /// A dotted path, or several with spaces between them. It is empty for the
  /// top level. A list of tables counts as a table.
  StringRef Section;
  /// The keys' names, separated by spaces.
  StringRef Names;
  Type Holds = {};
  /// The first and last versions that have them.
  Version Since = Always;
  Version Last = StillCurrent;
  /// The key that took over with the same meaning and type, or, with a final
  /// dot, the section that they moved to.
  StringRef Successor = {};
};

struct NamedVersion {
  StringLiteral Name;
  Version At;
};

/// From this version on, unknown keys in and below this section stop the job.
struct Refusal {
  StringRef Section;
  Version Since = Always;
};

struct SchemaTraits {
  /// The program that reads the file.
  StringLiteral Name;
  /// Oldest first. A framework that is mostly used between its releases has
  /// dates for versions, such as {2025, 8, 22}.
  ArrayRef<NamedVersion> Releases = {};
  ArrayRef<Refusal> Refusals = {};
  /// Whether every version refuses an unknown key that is given as a flag.
  bool RefusesFlags = false;
  /// Nobody adds keys and nothing fills in templates, so whatever is not in the
  /// schema is a mistake.
  bool IsClosed = false;
  /// Whether a config goes with user code that adds keys of its own.
  bool (*IsExtended)(const Node &Root) = nullptr;
  /// Whether most users run a fork, so that only a pin rules its keys out.
  bool IsOftenForked = false;
  /// Whether users write a key with its whole path, as in an override.
  bool NamesWholePaths = false;
  /// A string that leaves the value to another program.
  StringRef Deferred = {};
  /// Whether the switch at a path is on unless the config turns it off.
  bool (*IsOnByDefault)(StringRef Path, const Node &Root) = nullptr;
  /// Whether Python's `if` gets the values of a section as they are written, so
  /// that "false" is true.
  bool (*TestsAsWritten)(StringRef Section, Version In) = nullptr;
};

class Schema : public SchemaTraits {
public:
  struct Field {
    Type Holds;
    Version Since = StillCurrent;
    Version Last = Always;
    StringRef Successor;
    /// The paths that name this one as their successor.
    SmallVector<StringRef, 0> Predecessors;
    /// The keys of a section.
    SmallVector<StringRef, 0> Children;

    bool isSection() const { return !Children.empty(); }
    bool existsIn(Version V) const { return Since <= V && V <= Last; }
  };

  /// The text in \p Tables must outlive it.
  Schema(SchemaTraits Traits, std::initializer_list<ArrayRef<Key>> Tables);
  Schema(const Schema &) = delete;
  Schema &operator=(const Schema &) = delete;

  /// The top level has the empty path.
  const Field *find(StringRef Path) const;
  /// The current paths, in any section, whose last part is \p Name.
  std::vector<std::string> pathsNamed(StringRef Name) const;
  /// The key of \p Section, in any version, that \p Name may be a slip for.
  std::optional<StringRef> nearestKey(StringRef Section, StringRef Name) const;
  /// The first version that refuses unknown keys in \p Section, if any does.
  std::optional<Version> refusesFrom(StringRef Section) const;

  /// Reads a version as a user pins it: "0.2.2", "main" or "2025-08-22".
  Expected<Version> parseVersion(StringRef Text) const;
  std::string versionName(Version V) const;
  Version newestVersion() const;

private:
  /// Like joinPath, but the schema keeps the result alive.
  StringRef keepPath(StringRef Section, StringRef Name);
  /// The field of \p Path, which from now on it shares with no other.
  Field &edit(StringRef Path);
  /// Makes \p Path and its sections exist, at least while \p From does.
  void widen(StringRef Path, const Key &From);
  /// Adds \p Leaf, a key of \p K, which is the tables' \p Row, to \p Section.
  /// Returns its path.
  StringRef add(StringRef Section, StringRef Leaf, const Key &K, unsigned Row);
  bool isDated() const;

  // A StringMap allocates each entry, which is slow for Megatron's flags.
  std::vector<Field> Fields;
  /// The first fields are the rows of the tables, each shared by its keys.
  unsigned Rows = 0;
  llvm::DenseMap<StringRef, unsigned> Places;
  std::deque<std::string> Paths;
  /// The answers of nearestKey, since a repository's files share their keys.
  mutable std::map<std::pair<const Field *, std::string>,
                   std::optional<StringRef>>
      Nearest;
  mutable std::mutex NearestLock;
};

/// An IsExtended for a schema that lists only some of the keys.
inline bool everyConfig(const Node &) { return true; }
/// A TestsAsWritten that holds for every section and version.
inline bool everySection(StringRef, Version) { return true; }

std::string joinPath(StringRef Section, StringRef Name);
StringRef sectionOf(StringRef Path);

} // namespace meshc

#endif // MESHC_CONFIG_SCHEMA_H
