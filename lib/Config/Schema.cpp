//===- Schema.cpp - The keys that a config format has ---------------------===//

#include "Config/Schema.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace meshc;

std::string meshc::joinPath(StringRef Section, StringRef Name) {
  return Section.empty() ? Name.str() : llvm::join_items('.', Section, Name);
}

StringRef meshc::sectionOf(StringRef Path) {
  return Path.contains('.') ? Path.rsplit('.').first : "";
}

/// Python's int() and float() take an underscore between two digits.
static std::string withoutSeparators(StringRef Text) {
  std::string Result;
  for (size_t I = 0; I < Text.size(); ++I)
    if (Text[I] != '_' || I == 0 || I + 1 == Text.size() ||
        !llvm::isDigit(Text[I - 1]) || !llvm::isDigit(Text[I + 1]))
      Result += Text[I];
  return Result;
}

static bool convertNumber(const Type &T, Node &N) {
  bool ReadsString =
      T.Takes == Type::Coerced || (T.Takes == Type::Unquoted && !N.Quoted);
  if (N.is(Node::String) && ReadsString && !N.Text.empty() &&
      llvm::to_float(withoutSeparators(N.Text), N.Real))
    N.Type = Node::Float;
  if (N.is(Node::Bool) &&
      (T.Takes == Type::Coerced || (T.TakesFalse && !N.Whole)))
    N.setInteger(N.Whole);
  if (!N.is(Node::Integer) && !N.is(Node::Float))
    return false;
  if (!(T.Min <= N.Real && N.Real <= T.Max))
    return false;
  if (T.What == Type::Number || N.is(Node::Integer))
    return true;
  if (T.Takes < Type::WholeFloats || N.Real != std::floor(N.Real))
    return false;
  N.setInteger(static_cast<int64_t>(std::clamp(N.Real, -0x1p62, 0x1p62)));
  return true;
}

static bool convertBool(const Type &T, Node &N) {
  if (N.is(Node::Bool) || T.Takes != Type::Coerced)
    return N.is(Node::Bool);
  std::string Word = StringRef(N.Text).lower();
  N.Whole = isOneOf(Word, "1 1.0 true t yes y on");
  return N.Whole || isOneOf(Word, "0 0.0 false f no n off");
}

static bool convertChoice(const Type &T, Node &N) {
  for (StringRef Choice : words(T.Choices))
    if (T.IgnoresCase ? Choice.equals_insensitive(N.Text) : Choice == N.Text) {
      N.Text = Choice;
      return true;
    }
  return false;
}

std::optional<Node> Type::convert(const Node &N) const {
  if (What != Any && !N.isScalar())
    return std::nullopt;
  Node Converted = N;
  bool Fits = What == Any      ? true
              : What == Bool   ? convertBool(*this, Converted)
              : What == String ? N.is(Node::String)
              : What == Choice ? convertChoice(*this, Converted)
                               : convertNumber(*this, Converted);
  return Fits ? std::optional(std::move(Converted)) : std::nullopt;
}

std::string meshc::describe(const Type &T, const Node &Refused) {
  if (T.What == Type::Bool)
    return "true or false";
  if (T.What == Type::String)
    return "a string";
  if (T.What == Type::Choice)
    return listing(words(T.Choices), "or");

  StringRef Noun = T.What == Type::Integer ? "a whole number" : "a number";
  // A limit that only keeps meshc's arithmetic safe is mentioned only when the
  // refused value is beyond it.
  if (T.Max < MaxDomainSize || Refused.Real > T.Max)
    return formatted("{} from {} to {}", Noun, T.Min, T.Max);
  return T.Min > -MaxCount || Refused.Real < T.Min
             ? formatted("{} of at least {}", Noun, T.Min)
             : Noun.str();
}

StringRef Schema::keepPath(StringRef Section, StringRef Name) {
  return Section.empty()
             ? Name
             : StringRef(Paths.emplace_back(joinPath(Section, Name)));
}

Schema::Field &Schema::edit(StringRef Path) {
  unsigned &Place = Places.find(Path)->second;
  if (Place < Rows) {
    Fields.push_back(Field(Fields[Place]));
    Place = Fields.size() - 1;
  }
  return Fields[Place];
}

void Schema::widen(StringRef Path, const Key &From) {
  bool IsNew = Places.try_emplace(Path, Fields.size()).second;
  Field &F = IsNew ? Fields.emplace_back() : edit(Path);
  bool Grows = IsNew || From.Since < F.Since || From.Last > F.Last;
  F.Since = std::min(F.Since, From.Since);
  F.Last = std::max(F.Last, From.Last);
  // A section lasts as long as any of its keys.
  if (Grows && !Path.empty())
    widen(sectionOf(Path), From);
  if (IsNew && !Path.empty())
    edit(sectionOf(Path)).Children.push_back(lastPart(Path));
}

StringRef Schema::add(StringRef Section, StringRef Leaf, const Key &K,
                      unsigned Row) {
  StringRef Path = keepPath(Section, Leaf);
  if (Places.try_emplace(Path, Row).second) {
    widen(sectionOf(Path), K);
    edit(sectionOf(Path)).Children.push_back(lastPart(Path));
  } else {
    widen(Path, K);
    edit(Path).Holds = K.Holds;
    edit(Path).Successor = K.Successor;
  }
  if (K.Successor.ends_with("."))
    edit(Path).Successor = keepPath(K.Successor.drop_back(), Leaf);
  return Path;
}

Schema::Schema(SchemaTraits Traits, std::initializer_list<ArrayRef<Key>> Tables)
    : SchemaTraits(Traits) {
  size_t Expected = 1;
  for (ArrayRef<Key> Table : Tables)
    for (const Key &K : Table) {
      Expected += K.Names.count(' ') + 1 + !K.Section.empty();
      Fields.push_back({K.Holds, K.Since, K.Last, K.Successor});
    }
  Rows = Fields.size();
  Places.reserve(Expected);

  std::set<StringRef> Retired;
  unsigned Row = 0;
  for (ArrayRef<Key> Table : Tables)
    for (const Key &K : Table) {
      SmallVector<StringRef, 4> Sections;
      K.Section.split(Sections, ' ');
      for (StringRef Section : Sections)
        for (StringRef Leaf : words(K.Names))
          if (StringRef Path = add(Section, Leaf, K, Row); !K.Successor.empty())
            Retired.insert(Path);
      ++Row;
    }

  for (StringRef Path : Retired) {
    StringRef Successor = find(Path)->Successor;
    edit(Successor).Predecessors.push_back(Path);
    Type Holds = find(Successor)->Holds;
    edit(Path).Holds = Holds;
  }
}

const Schema::Field *Schema::find(StringRef Path) const {
  auto Found = Places.find(Path);
  return Found == Places.end() ? nullptr : &Fields[Found->second];
}

std::vector<std::string> Schema::pathsNamed(StringRef Name) const {
  std::vector<std::string> Named;
  for (auto [Path, Place] : Places)
    if (Path.ends_with(Name) && lastPart(Path) == Name &&
        Fields[Place].Last == StillCurrent)
      Named.push_back(Path.str());
  llvm::sort(Named);
  return Named;
}

std::optional<StringRef> Schema::nearestKey(StringRef Section,
                                            StringRef Name) const {
  const Field *Table = find(Section);
  std::lock_guard Guard(NearestLock);
  auto [Place, IsNew] = Nearest.try_emplace({Table, Name.str()});
  if (IsNew)
    Place->second = nearMiss(Name, Table->Children);
  return Place->second;
}

std::optional<Version> Schema::refusesFrom(StringRef Section) const {
  for (const Refusal &R : Refusals)
    if (R.Section == Section)
      return R.Since;
  return Section.empty() ? std::nullopt : refusesFrom(sectionOf(Section));
}

bool Schema::isDated() const { return newestVersion().Major >= 2000; }

Version Schema::newestVersion() const {
  return Releases.empty() ? Always : Releases.back().At;
}

Expected<Version> Schema::parseVersion(StringRef Text) const {
  if (IsClosed)
    return failure(formatted("{} has no versions to pin", Name));
  if (Text == "main")
    return newestVersion();

  std::string Dotted =
      Text.drop_front(Text.starts_with("v")).split('+').first.str();
  bool IsDate = isDated() && Text.size() == 10 && Text.count('-') == 2;
  if (IsDate)
    std::replace(Dotted.begin(), Dotted.end(), '-', '.');
  std::optional<Version> Given = Version::parse(Dotted);
  if (!Given)
    return failure(formatted(
        "'{}' is not a version of {}, such as {}{}", Text, Name,
        Releases.empty() ? StringLiteral("main") : Releases.front().Name,
        isDated() ? " or 2025-08-22" : ""));
  // No rule of such a framework depends on its version.
  if (Releases.empty())
    return Always;
  if (IsDate || !isDated())
    return *Given;

  std::vector<StringRef> Names;
  bool IsNewer = Given->Major < 2000;
  for (const NamedVersion &Release : Releases) {
    std::optional<Version> Number = Version::parse(Release.Name);
    if (Number == Given)
      return Release.At;
    IsNewer &= Number < Given;
    Names.push_back(Release.Name);
  }
  // The date of a release that meshc has not seen is only known to be later.
  if (Version Later = newestVersion(); IsNewer) {
    ++Later.Patch;
    return Later;
  }
  return failure(
      formatted("meshc knows {} {}, not {}; for another commit, give "
                "its date, as in 2025-08-22",
                Name, listing(Names), Text));
}

std::string Schema::versionName(Version V) const {
  for (const NamedVersion &Release : Releases)
    if (Release.At == V)
      return Release.Name.str();
  if (V.Patch == LastPatch)
    return formatted("{}.{}", V.Major, V.Minor);
  return isDated() ? formatted("{}-{:0>2}-{:0>2}", V.Major, V.Minor, V.Patch)
                   : toText(V);
}
