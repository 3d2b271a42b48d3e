//===- Interpolation.cpp - Hydra's ${...} ---------------------------------===//

#include "Config/Hydra/Hydra.h"

#include "Config/KeyUse.h"

#include "llvm/Support/MathExtras.h"

using namespace meshc;

namespace {
/// An entry with a null value stands for one that the document cannot give.
class Resolver {
public:
  explicit Resolver(Document &Doc) : Doc(Doc) {}

  /// The entry that gives \p Path its value, which may be another key's.
  Entry valueAt(StringRef Path);

private:
  /// \p At is the entry at \p Path that holds \p Text.
  Entry evaluate(StringRef Text, StringRef Path, const Entry &At);
  Entry concatenate(StringRef Text, StringRef Path, Entry At);
  Entry call(StringRef Name, StringRef Operands, StringRef Path, Entry At);
  std::string target(StringRef Reference, StringRef Path) const;

  Document &Doc;
  /// References may form a circle.
  unsigned Steps = 0;
};
} // namespace

/// \p Text up to the first \p Mark that is outside all braces.
static StringRef upTo(char Mark, StringRef Text) {
  int Depth = 0;
  return Text.take_until([&](char C) {
    bool IsIt = C == Mark && Depth == 0;
    Depth += (C == '{') - (C == '}');
    return IsIt;
  });
}

Entry Resolver::valueAt(StringRef Path) {
  const Entry *E = Doc.root()->findEntry(Path);
  return !E ? Entry()
         : StringRef(E->Value->Text).contains("${")
             ? evaluate(E->Value->Text, Path, *E)
             : *E;
}

std::string Resolver::target(StringRef Reference, StringRef Path) const {
  if (Reference.starts_with(".")) {
    for (; Reference.consume_front("."); Path = sectionOf(Path))
      continue;
    return joinPath(Path, Reference);
  }
  // A file of a config group, when it is read alone, lacks the group's name.
  auto [First, Rest] = Reference.split('.');
  return (Doc.root()->find(First) || !Rest.contains('.') ? Reference : Rest)
      .str();
}

Entry Resolver::evaluate(StringRef Text, StringRef Path, const Entry &At) {
  constexpr unsigned MaxSteps = 100;
  if (++Steps > MaxSteps)
    return {};
  Text = Text.trim();
  StringRef Inner = upTo('}', Text.substr(2));
  if (!Text.starts_with("${") || Inner.size() + 3 != Text.size())
    return concatenate(Text, Path, At);
  if (auto [Name, Operands] = Inner.split(':'); !Operands.empty())
    return call(Name, Operands, Path, At);
  return valueAt(target(Inner, Path));
}

Entry Resolver::concatenate(StringRef Text, StringRef Path, Entry At) {
  constexpr size_t MaxLength = 4096;
  Node *Result = Doc.create(Node::String, At.Value->Loc);
  Result->Doubt = At.Value->Doubt;
  for (size_t Start = 0; (Start = Text.find("${")) != StringRef::npos;) {
    size_t Size = upTo('}', Text.substr(Start + 2)).size() + 3;
    const Node *Part = evaluate(Text.substr(Start, Size), Path, At).Value;
    if (!Part || !Part->isScalar() || isPlaceholder(*Part) ||
        Result->Text.size() > MaxLength)
      return {};
    Result->Text += Text.take_front(Start).str() + Part->Text;
    Result->Doubt = Part->Doubt.empty() ? Result->Doubt : Part->Doubt;
    Text = Text.substr(Start + Size);
  }
  Result->Text += Text;
  if (int64_t Number = 0; !StringRef(Result->Text).getAsInteger(10, Number))
    Result->setInteger(Number);
  else if (Result->Text == "null")
    Result->Type = Node::Null;
  At.Value = Result;
  return At;
}

Entry Resolver::call(StringRef Name, StringRef Operands, StringRef Path,
                     Entry At) {
  StringRef First = upTo(',', Operands),
            Second = Operands.substr(First.size() + 1);
  if (Name == "oc.select") {
    std::string Target = target(First.trim(), Path);
    // Only the framework's own defaults are known to be complete.
    return Doc.root()->find(Target) || At.From != Entry::Default
               ? valueAt(Target)
               : evaluate(Second.empty() ? "null" : Second, Path, At);
  }

  const Node *Left = evaluate(First, Path, At).Value,
             *Right = evaluate(Second, Path, At).Value;
  auto IsCount = [](const Node *N) {
    return N && N->is(Node::Integer) && N->Whole >= 0 && N->Whole <= MaxCount;
  };
  if (!IsCount(Left) || !IsCount(Right))
    return {};
  int64_t A = Left->Whole, B = Right->Whole;
  Node *Result = Doc.create(Node::Integer, At.Value->Loc);
  if (Name == "multiply" || Name == "sum")
    Result->setInteger(Name == "sum" ? A + B : A * B);
  else if (B > 0 && (Name == "divide_floor" || Name == "divide_ceil"))
    Result->setInteger(Name == "divide_ceil" ? int64_t(llvm::divideCeil(A, B))
                                             : A / B);
  else
    return {};
  Result->Text = toText(Result->Whole);
  Result->Doubt = Left->Doubt.empty() ? Right->Doubt : Left->Doubt;
  At.Value = Result;
  return At;
}

/// \p Table, which is at \p Section of the schema and at \p Path of the
/// document, with its interpolations resolved.
static Node *resolveAll(Document &Doc, const Node &Table, const Schema &Keys,
                        StringRef Section, StringRef Path) {
  Node *Resolved = Doc.copy(Table);
  for (Entry &E : Resolved->Entries) {
    std::string Key = joinPath(Section, E.Key), At = joinPath(Path, E.Key);
    const Schema::Field *Field = Keys.find(Key);
    if (Field && Field->isSection() && E.Value->is(Node::Map))
      E.Value = resolveAll(Doc, *E.Value, Keys, Key, At);
    if (!Field || !StringRef(E.Value->Text).contains("${"))
      continue;
    Entry Source = Resolver(Doc).valueAt(At);
    if (!Source.Value) {
      Node *Unknown = Doc.copy(*E.Value);
      Unknown->Type = Node::Placeholder;
      E.Value = Unknown;
      continue;
    }
    E.Value = Source.Value;
    // A default that follows a key of the user's is set where that key is.
    if (E.From == Entry::Default && Source.From != Entry::Default) {
      E.From = Entry::Declared;
      E.KeyLoc = Source.KeyLoc;
    }
  }
  return Resolved;
}

void hydra::interpolate(Document &Doc, const Schema &Keys, StringRef Mount) {
  const Node *Table = Mount.empty() ? Doc.root() : Doc.root()->find(Mount);
  Doc.setRoot(resolveAll(Doc, *Table, Keys, "", Mount));
}
