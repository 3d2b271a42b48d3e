//===- PrintTree.cpp - Prints a document, for tests -----------------------===//

#include "PrintTree.h"

#include "llvm/Support/JSON.h"

using namespace meshc;
namespace json = llvm::json;

static std::string placeOf(const Location &Loc) {
  return formatted("{}:{}", Loc.position().Line, Loc.position().Column);
}

static json::Value toJson(const Node &N) {
  static constexpr StringLiteral Kinds[] = {
      "null", "bool", "int", "float", "str", "placeholder", "list", "map"};
  json::Array Children;
  for (const Node *Item : N.Items)
    Children.push_back(toJson(*Item));
  for (const Entry &E : N.Entries)
    Children.push_back(json::Array{E.Key, toJson(*E.Value)});

  json::Value Contents = !N.isScalar()       ? json::Value(std::move(Children))
                         : N.is(Node::Float) ? toText(N.Real)
                         : N.is(Node::Integer) || N.is(Node::Bool)
                             ? json::Value(N.Whole)
                             : json::Value(N.Text);
  return json::Array{Kinds[N.Type], placeOf(N.Loc), N.Loc.text(),
                     std::move(Contents)};
}

void meshc::printTree(const Document &Doc, raw_ostream &OS) {
  json::Object Result;
  if (const std::optional<Diagnostic> &Error = Doc.error()) {
    Result["error"] =
        formatted("{}: {}", placeOf(Error->Loc), printable(Error->Message));
  } else {
    json::Array Deviations;
    for (const Deviation &D : Doc.deviations())
      Deviations.push_back(
          formatted("{}: {}", placeOf(D.Loc), printable(D.Message)));
    Result = json::Object{{"deviations", std::move(Deviations)},
                          {"root", toJson(*Doc.root())}};
  }
  OS << json::Value(std::move(Result)) << '\n';
}
