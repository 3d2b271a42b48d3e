//===- Interpolation.cpp - Hydra's ${...} ---------------------------------===//

#include "Config/Hydra/Hydra.h"

#include "llvm/Support/MathExtras.h"

using namespace meshc;

namespace {
class Resolver {
public:
  explicit Resolver(Document &Doc) : Doc(Doc) {}

  /// The value at \p Path. Null if there is none, or if it rests on something
  /// outside the file.
  const Node *valueAt(StringRef Path);

private:
  const Node *evaluate(StringRef Text, StringRef Path, Location Loc);
  const Node *call(StringRef Name, StringRef Operands, StringRef Path,
                   Location Loc);

  Document &Doc;
  /// References may form a circle.
  unsigned Steps = 0;
};
} // namespace

const Node *Resolver::valueAt(StringRef Path) {
  const Node *N = Doc.root()->find(Path);
  return N && StringRef(N->Text).contains("${")
             ? evaluate(N->Text, Path, N->Loc)
             : N;
}

const Node *Resolver::evaluate(StringRef Text, StringRef Path, Location Loc) {
  constexpr unsigned MaxSteps = 100;
  if (++Steps > MaxSteps)
    return nullptr;
  Text = Text.trim();
  if (int64_t Number = 0; !Text.getAsInteger(10, Number)) {
    Node *Literal = Doc.create(Node::Integer, Loc);
    Literal->setInteger(Number);
    return Literal;
  }
  if (!Text.consume_front("${") || !Text.consume_back("}"))
    return nullptr;
  if (auto [Name, Operands] = Text.split(':'); !Operands.empty())
    return call(Name, Operands, Path, Loc);
  if (!Text.starts_with("."))
    // The launcher mounts the file under the name of its stage.
    return valueAt(Doc.root()->find(Text.split('.').first)
                       ? Text
                       : Text.split('.').second);
  for (; Text.consume_front("."); Path = sectionOf(Path))
    continue;
  return valueAt(joinPath(Path, Text));
}

const Node *Resolver::call(StringRef Name, StringRef Operands, StringRef Path,
                           Location Loc) {
  int Depth = 0;
  StringRef First = Operands.take_until([&](char C) {
    Depth += (C == '{') - (C == '}');
    return C == ',' && Depth == 0;
  });
  const Node *Left = evaluate(First, Path, Loc);
  const Node *Right = evaluate(Operands.substr(First.size() + 1), Path, Loc);
  auto IsCount = [](const Node *N) {
    return N && N->is(Node::Integer) && N->Whole >= 0 && N->Whole <= MaxCount;
  };
  if (!IsCount(Left) || !IsCount(Right))
    return nullptr;
  int64_t A = Left->Whole, B = Right->Whole;
  Node *Result = Doc.create(Node::Integer, Loc);
  if (Name == "multiply" || Name == "sum")
    Result->setInteger(Name == "sum" ? A + B : A * B);
  else if (B > 0 && (Name == "divide_floor" || Name == "divide_ceil"))
    Result->setInteger(Name == "divide_ceil" ? int64_t(llvm::divideCeil(A, B))
                                             : A / B);
  else
    return nullptr;
  Result->Text = toText(Result->Whole);
  return Result;
}

void hydra::interpolate(Document &Doc, const Schema &Keys, StringRef Section) {
  for (StringRef Name : Keys.find(Section)->Children) {
    std::string Path = joinPath(Section, Name);
    const Entry *E = Doc.root()->findEntry(Path);
    if (E && StringRef(E->Value->Text).contains("${"))
      if (const Node *Value = Resolver(Doc).valueAt(Path))
        Doc.set(Path, E->KeyLoc, Value);
    interpolate(Doc, Keys, Path);
  }
}
