//===- Toml.cpp - Reads TOML with toml++ ----------------------------------===//
//
// toml++ asserts on some typos, such as a lone '['. Under NDEBUG it turns the
// same conditions into optimiser assumptions. So this file, the only one that
// includes it, keeps NDEBUG off and makes the assertions do nothing.
//
//===----------------------------------------------------------------------===//

#include "Syntax/Readers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#undef NDEBUG
#define TOML_ASSERT(Condition) static_cast<void>(0)
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

using namespace meshc;

namespace {
/// toml++ counts columns in code points. Walking a line for each value would be
/// quadratic.
class Locator {
public:
  explicit Locator(const Document &Doc) : Doc(Doc) {
    StringRef Text = Doc.file().text();
    for (size_t I = 0; I < Text.size();
         I += llvm::getNumBytesForUTF8(Text[I])) {
      Offsets.push_back(I);
      if (Text[I] == '\n')
        LineStarts.push_back(Offsets.size());
    }
    Offsets.push_back(Text.size());
  }

  Location operator()(const toml::source_region &Region) const {
    return Doc.range(offsetOf(Region.begin), offsetOf(Region.end));
  }

private:
  size_t offsetOf(toml::source_position At) const {
    if (!At || At.line > LineStarts.size())
      return Offsets.back();
    return Offsets[std::min<size_t>(LineStarts[At.line - 1] + At.column,
                                    Offsets.size()) -
                   1];
  }

  const Document &Doc;
  /// Of each code point, and of the end.
  std::vector<uint32_t> Offsets;
  /// Indices into those.
  std::vector<uint32_t> LineStarts{0};
};
} // namespace

static const Node *convert(Document &Doc, const Locator &Locate,
                           const toml::node &From) {
  Node *To = Doc.create(Node::String, Locate(From.source()));
  if (const toml::table *Table = From.as_table()) {
    To->Type = Node::Map;
    for (const auto &[Key, Value] : *Table)
      To->Entries.push_back({std::string(Key.str()), Locate(Key.source()),
                             convert(Doc, Locate, Value)});
    llvm::sort(To->Entries, [](const Entry &Left, const Entry &Right) {
      return Left.KeyLoc.Begin < Right.KeyLoc.Begin;
    });
    return To;
  }
  if (const toml::array *Array = From.as_array()) {
    To->Type = Node::List;
    for (const toml::node &Item : *Array)
      To->Items.push_back(convert(Doc, Locate, Item));
    return To;
  }

  To->Text = To->Loc.text();
  if (const auto *String = From.as_string()) {
    To->Text = String->get();
    To->Quoted = true;
  } else if (const auto *Integer = From.as_integer()) {
    To->setInteger(Integer->get());
  } else if (const auto *Float = From.as_floating_point()) {
    To->Type = Node::Float;
    To->Real = Float->get();
  } else if (const auto *Bool = From.as_boolean()) {
    To->Type = Node::Bool;
    To->Whole = Bool->get();
  }
  return To;
}

/// toml++ limits how deep values nest but not dotted keys, which can overflow
/// its stack. A key is never split over lines, nor by these characters.
static std::optional<size_t> findEndlessKey(StringRef Text) {
  unsigned Dots = 0;
  char Quote = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (C == '\n' || (!Quote && StringRef("=,").contains(C)))
      std::tie(Dots, Quote) = std::pair(0, '\0');
    else if (C == '#' && !Quote)
      I = std::min(Text.find('\n', I), Text.size()) - 1;
    else if (C == '\\' && Quote == '"' && !Text.substr(I + 1).starts_with("\n"))
      ++I;
    else if (C == Quote)
      Quote = 0;
    else if (!Quote && (C == '"' || C == '\''))
      Quote = C;
    else if (!Quote && C == '.' && ++Dots > Document::MaxDepth)
      return I;
  }
  return std::nullopt;
}

const Node *meshc::readToml(Document &Doc) {
  StringRef Text = Doc.file().text();
  if (std::optional<size_t> Dot = findEndlessKey(Text))
    return Doc.fail(
        Doc.range(*Dot, *Dot + 1),
        formatted("this key has more than {} parts", Document::MaxDepth));

  toml::parse_result Result = toml::parse(std::string_view(Text));
  if (Result)
    return convert(Doc, Locator(Doc), Result.table());

  // "Error while parsing value: expected..." says the same without its start.
  StringRef Message = Result.error().description();
  if (Message.starts_with("Error while parsing"))
    Message = Message.split(": ").second;
  return Doc.fail(Locator(Doc)(Result.error().source()), Message.str());
}
