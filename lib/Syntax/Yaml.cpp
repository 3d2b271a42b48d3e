//===- Yaml.cpp - Reads YAML with LLVM's parser, guarded ------------------===//
//
// llvm::yaml is lenient. It accepts half-edited files that the frameworks'
// PyYAML refuses, lets an empty value swallow its next sibling, and gives
// collections no range. So a cursor follows its nodes through the text and must
// find exactly the punctuation and indentation that each one implies. That
// catches the bad files, shows the swallowed siblings and yields exact ranges.
//
//===----------------------------------------------------------------------===//

#include "Support/Text.h"
#include "Syntax/Document.h"
#include "Syntax/YamlCursor.h"
#include "Syntax/YamlScalar.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace meshc;
namespace yaml = llvm::yaml;
using llvm::dyn_cast;
using llvm::isa;

/// LLVM 16's parser refuses the colon of `{H100:8}`, which is part of a word.
static std::string hideInnerColons(std::string Text) {
  for (size_t At = Text.find(':', 1); At != std::string::npos;
       At = Text.find(':', At + 1))
    if (llvm::isAlnum(Text[At - 1]) && llvm::isAlnum(Text[At + 1]))
      Text[At] = '_';
  return Text;
}

namespace {

/// Merge keys copy entries, so a small file could otherwise ask for billions.
constexpr size_t MaxMergedEntries = 100000;

/// An alias shares its node, but whoever walks the tree meets that each time.
constexpr size_t MaxAliasedBytes = SourceManager::MaxFileSize;

struct Anchored {
  const Node *Target = nullptr;
  /// The length of the node's text, with the aliases in it written out.
  size_t Bytes = 0;
};

/// The collection that a node is read into.
struct Parent {
  Node *Collection = nullptr;
  /// The column of the entries of the innermost block collection.
  int Indent = -1;
  bool InFlow = false;
  /// In `[a: 1, b]`, the mapping is in flow but the commas belong to the list.
  bool HasBrackets = false;
  unsigned Depth = 0;
  const Parent *Outer = nullptr;
};

struct Properties {
  StringRef Anchor;
  Location Tag;
};

/// Each read function returns what it has read, or null after Document::fail.
class YamlReader {
public:
  explicit YamlReader(Document &Doc)
      : Doc(Doc), At(Doc),
        Parsed(hideInnerColons(blankIndentedBlocks(Doc.part().text()))) {}

  const Node *read();

private:
  std::nullptr_t expected(StringRef What);
  bool valueIsAbsent(const Parent &In) const;

  Properties readProperties(const yaml::Node &From, const Parent &In);
  const Node *readNode(yaml::Node *From, const Parent &In, bool IsKey = false);
  const Node *readAlias();
  Node *readScalar(const yaml::ScalarNode &From, const Parent &In);
  Node *readBlockScalar(const Parent &In);
  Node *readCollection(yaml::Node &From, const Parent &In);
  const Node *readEntries(yaml::Node &From, const Parent &Into);
  const Node *readPair(yaml::KeyValueNode &Pair, const Parent &Into);
  const Node *readItem(yaml::Node &Item, const Parent &Into);
  const Node *readSwallowed(yaml::Node &From, const Parent &In);
  void applyTag(Node &N, Location Tag);
  void applyMergeKeys(Node &Map);

  Document &Doc;
  YamlCursor At;
  /// What LLVM reads. Its offsets are those of the document's text.
  std::string Parsed;
  llvm::StringMap<Anchored> Anchors;
  size_t AliasedBytes = 0;
  size_t MergedEntries = 0;
};

} // namespace

std::nullptr_t YamlReader::expected(StringRef What) {
  return Doc.fail(At.here(), formatted("expected {}", What));
}

bool YamlReader::valueIsAbsent(const Parent &In) const {
  if (At.atEnd())
    return true;
  if (In.InFlow)
    return StringRef(",]}").contains(At.rest().front());
  // A key's list may stand at the key's own column.
  bool ListsItems = At.column() == In.Indent && In.Collection->is(Node::Map) &&
                    At.atIndicator("-");
  return At.startsLine() && At.column() <= In.Indent && !ListsItems;
}

Properties YamlReader::readProperties(const yaml::Node &From,
                                      const Parent &In) {
  Properties Found;
  while (!valueIsAbsent(In) || !At.startsLine() || In.InFlow) {
    // An anchor or a tag on the line of a block mapping's first key belongs to
    // that key.
    StringRef Line = At.rest();
    if (!Line.starts_with("&") && !Line.starts_with("!"))
      break;
    while (Line.starts_with("&") || Line.starts_with("!"))
      Line = Line.drop_until(llvm::isSpace).ltrim(" \t\r");
    if (isa<yaml::MappingNode>(From) && !Line.empty() &&
        !StringRef("\n#{,]}").contains(Line.front()))
      break;

    if (At.rest().starts_with("&") && Found.Anchor.empty())
      Found.Anchor = At.takeName();
    else if (At.rest().starts_with("!") && !Found.Tag)
      Found.Tag = At.take(At.rest().find_first_of(" \t\r\n"));
    else
      break;
  }
  return Found;
}

const Node *YamlReader::readAlias() {
  size_t Begin = At.offset();
  StringRef Name = At.takeName();
  // An anchor is entered once its node is whole, so no cycle can form.
  auto [Target, Bytes] = Anchors.lookup(Name);
  Location Loc = At.since(Begin);
  if (!Target)
    return Doc.fail(Loc,
                    formatted("no value before this has the anchor &{}", Name));
  AliasedBytes += Bytes;
  if (AliasedBytes > MaxAliasedBytes)
    return Doc.fail(Loc, formatted("aliases stand for more than {} MiB",
                                   MaxAliasedBytes >> 20));
  return Target;
}

Node *YamlReader::readScalar(const yaml::ScalarNode &From, const Parent &In) {
  StringRef Written = From.getRawValue().rtrim(" \t\r\n");
  if (Written.empty() ||
      Written.data() != Parsed.data() + (At.offset() - Doc.part().Begin))
    return expected("a value");
  Written = At.rest().take_front(Written.size());
  bool Quoted = Written.front() == '"' || Written.front() == '\'';
  if (!Quoted) {
    if (StringRef("@`%,]}&!|>").contains(Written.front()) ||
        At.atIndicator("-") || At.atIndicator("?") || At.atIndicator(":") ||
        (In.InFlow && (Written.front() == ':' || Written.contains('?'))))
      return Doc.fail(At.here(), "this value needs quotes");
    if (Written.contains('\t')) {
      At.take(Written.find('\t'));
      return nullptr;
    }
  }

  Node *N = Doc.create(Node::String, At.take(Written.size()));
  std::optional<std::string> Contents = decodeFlowScalar(Written);
  if (!Contents)
    return Doc.fail(N->Loc, "this string has a bad escape");
  N->Text = std::move(*Contents);
  N->Quoted = Quoted;
  if (!Quoted)
    resolvePlainScalar(*N);
  return N;
}

Node *YamlReader::readBlockScalar(const Parent &In) {
  std::optional<BlockScalar> Block;
  if (At.rest().starts_with("|") || At.rest().starts_with(">"))
    Block = decodeBlockScalar(At.rest(), In.Indent);
  if (!Block)
    return expected("'|' or '>' alone at the end of the line");
  size_t Begin = At.offset();
  size_t Length = At.take(Block->Length).text().rtrim().size();
  Node *N = Doc.create(Node::String, Doc.range(Begin, Begin + Length));
  N->Text = std::move(Block->Contents);
  N->Quoted = true;
  return N;
}

const Node *YamlReader::readPair(yaml::KeyValueNode &Pair, const Parent &Into) {
  bool IsExplicit = At.atIndicator("?") && At.consume("?");
  size_t Begin = At.offset();
  const Node *Key = readNode(Pair.getKey(), Into, /*IsKey=*/true);
  if (!Key)
    return nullptr;
  Location KeyLoc = At.since(Begin);
  if (!Key->isScalar())
    return Doc.fail(KeyLoc, "a key cannot be a list or a mapping");

  bool HasColon =
      Into.InFlow ? At.rest().starts_with(":") : At.atIndicator(":");
  bool OnOneLine = !At.startsLine() && !KeyLoc.text().contains('\n');
  if (!IsExplicit && (HasColon ? !OnOneLine : !Into.InFlow)) {
    KeyLoc.End = Begin + KeyLoc.text().split('\n').first.rtrim().size();
    return Doc.fail(KeyLoc, Into.InFlow ? "expected ',' or ':' after this"
                                        : "expected ': ' after this key");
  }
  if (HasColon)
    At.take(1);

  // Reading the value may add swallowed entries, which belong after this one.
  size_t Index = Into.Collection->Entries.size();
  Into.Collection->Entries.push_back({Key->Text, KeyLoc});
  const Node *Value = HasColon ? readNode(Pair.getValue(), Into)
                               : Doc.create(Node::Null, KeyLoc);
  Into.Collection->Entries[Index].Value = Value;
  return Value;
}

const Node *YamlReader::readItem(yaml::Node &Item, const Parent &Into) {
  if (!Into.InFlow && !(At.atIndicator("-") && At.consume("-")))
    return expected("'- ' before this item");
  size_t Index = Into.Collection->Items.size();
  Into.Collection->Items.push_back(nullptr);
  const Node *Value = readNode(&Item, Into);
  Into.Collection->Items[Index] = Value;
  return Value;
}

const Node *YamlReader::readEntries(yaml::Node &From, const Parent &Into) {
  if (Into.Depth > Document::MaxDepth)
    return Doc.fail(At.here(), formatted("values nest more than {} deep",
                                         Document::MaxDepth));
  auto ReadEach = [&](auto &Collection, auto Read) -> const Node * {
    for (auto &Element : Collection) {
      if (!Into.InFlow && At.column() != Into.Indent)
        Doc.fail(At.here(),
                 At.startsLine()
                     ? "this does not line up with the entries above it"
                     : "the value has already ended before this; check its "
                       "quotes and brackets");
      else if (Into.InFlow && At.rest().starts_with(","))
        expected("a value before this comma");
      if (Doc.error() || !(this->*Read)(Element, Into))
        return nullptr;
      if (Into.HasBrackets && !At.consume(",") && !valueIsAbsent(Into))
        Doc.fail(Doc.range(At.previousEnd(), At.previousEnd()),
                 "a comma is missing");
    }
    return Doc.error() ? nullptr : Into.Collection;
  };
  if (auto *Mapping = dyn_cast<yaml::MappingNode>(&From))
    return ReadEach(*Mapping, &YamlReader::readPair);
  return ReadEach(llvm::cast<yaml::SequenceNode>(From), &YamlReader::readItem);
}

Node *YamlReader::readCollection(yaml::Node &From, const Parent &In) {
  bool IsMap = isa<yaml::MappingNode>(From);
  Node *N = Doc.create(IsMap ? Node::Map : Node::List, At.here());
  Parent Self{N, In.Indent, In.InFlow, false, In.Depth + 1, &In};

  bool AfterKey =
      !At.startsLine() && !(In.Collection && In.Collection->is(Node::List));
  Self.HasBrackets = At.consume(IsMap ? "{" : "[");
  if (Self.HasBrackets)
    Self.InFlow = true;
  else if (!In.InFlow && AfterKey)
    return Doc.fail(At.here(),
                    "nested entries must start on a line of their own");
  else if (!In.InFlow)
    Self.Indent = At.column();

  if (!readEntries(From, Self))
    return nullptr;
  if (Self.HasBrackets && !At.consume(IsMap ? "}" : "]"))
    return At.atEnd() ? Doc.fail(N->Loc, formatted("this '{}' is never closed",
                                                   N->Loc.text()))
                      : expected(IsMap ? "a key or '}'" : "a value or ']'");
  N->Loc = At.since(N->Loc.Begin);
  if (IsMap)
    applyMergeKeys(*N);
  return N;
}

/// After an empty `-`, or a value that is only an anchor or a tag, LLVM makes
/// the following siblings that value's children. Gives them to their parent.
const Node *YamlReader::readSwallowed(yaml::Node &From, const Parent &In) {
  Node::Kind Type = isa<yaml::MappingNode>(From) ? Node::Map : Node::List;
  const Parent *Owner = &In;
  while (Owner && !(Owner->Collection && Owner->Collection->is(Type)))
    Owner = Owner->Outer;
  if (!Owner)
    return expected("a value");
  Parent Into = *Owner;
  Into.Depth = In.Depth + 1;
  return readEntries(From, Into);
}

void YamlReader::applyTag(Node &N, Location Tag) {
  StringRef Name = Tag.text();
  if (Name == "!!str" && N.isScalar()) {
    N.Type = Node::String;
  } else if (N.isScalar() && isOneOf(Name, "!!int !!bool !!null")) {
    resolvePlainScalar(N);
  } else if (Name == "!!float" &&
             (N.is(Node::Integer) || llvm::to_float(N.Text, N.Real))) {
    N.Type = Node::Float;
  } else if (Name == "!!float" && N.Text.starts_with("$")) {
    N.Type = Node::Placeholder;
  } else if (Name != "!" && Name != (N.is(Node::Map) ? "!!map" : "!!seq")) {
    Doc.deviate(Deviation::CustomTag, Tag,
                formatted("the tag {} is not plain YAML", Name));
    // Only the program's own loader knows what such a scalar stands for.
    if (N.isScalar())
      N.Type = Node::Placeholder;
  }
}

void YamlReader::applyMergeKeys(Node &Map) {
  // Earlier sources win. Of two `<<` keys, PyYAML prefers the later.
  std::vector<const Node *> Sources;
  std::erase_if(Map.Entries, [&](const Entry &E) {
    if (E.KeyLoc.text() != "<<")
      return false;
    ArrayRef<const Node *> Named =
        E.Value->is(Node::List) ? ArrayRef(E.Value->Items) : ArrayRef(E.Value);
    for (const Node *Source : Named) {
      MergedEntries += Source->Entries.size() + 1;
      if (Source->is(Node::Placeholder))
        Doc.markIncomplete();
      else if (!Source->is(Node::Map))
        Doc.fail(E.KeyLoc, "'<<' takes a mapping or a list of mappings");
    }
    if (MergedEntries > MaxMergedEntries)
      Doc.fail(E.KeyLoc, formatted("merge keys copy more than {} entries",
                                   MaxMergedEntries));
    if (!Doc.error())
      Sources.insert(Sources.begin(), Named.begin(), Named.end());
    return true;
  });
  Doc.dropDuplicateKeys(Map);
  if (Sources.empty())
    return;

  llvm::StringSet<> Present;
  for (const Entry &E : Map.Entries)
    Present.insert(E.Key);
  for (const Node *Source : Sources)
    for (const Entry &E : Source->Entries)
      if (Present.insert(E.Key).second)
        Map.Entries.push_back(E);
}

const Node *YamlReader::readNode(yaml::Node *From, const Parent &In,
                                 bool IsKey) {
  if (!From || Doc.error())
    return expected("a value");
  // A key stands at its mapping's own column, which a value cannot.
  Parent Bounds = In;
  if (IsKey)
    Bounds.Indent = -1;

  Properties Props = readProperties(*From, Bounds);
  bool IsAbsent = valueIsAbsent(Bounds);
  if (!IsAbsent && isa<yaml::AliasNode>(From))
    return Props.Anchor.empty() && !Props.Tag && At.rest().starts_with("*")
               ? readAlias()
               : expected("an alias without an anchor or a tag");

  size_t Start = At.offset() + AliasedBytes;
  Node *N = nullptr;
  if (IsAbsent)
    N = Doc.create(Node::Null, Doc.range(At.previousEnd(), At.previousEnd()));
  else if (auto *Scalar = dyn_cast<yaml::ScalarNode>(From))
    N = readScalar(*Scalar, In);
  else if (isa<yaml::BlockScalarNode>(From))
    N = readBlockScalar(In);
  else if (isa<yaml::MappingNode, yaml::SequenceNode>(From))
    N = readCollection(*From, In);
  if (!N)
    return expected("a value");

  if (Props.Tag)
    applyTag(*N, Props.Tag);
  Anchored Whole{N, At.offset() + AliasedBytes - Start};
  if (!Props.Anchor.empty() &&
      !Anchors.try_emplace(Props.Anchor, Whole).second) {
    size_t Name = Props.Anchor.data() - Doc.file().text().data();
    return Doc.fail(
        Doc.range(Name - 1, Name + Props.Anchor.size()),
        formatted("the anchor &{} is already defined", Props.Anchor));
  }
  bool HasSwallowed =
      IsAbsent && isa<yaml::MappingNode, yaml::SequenceNode>(From);
  return HasSwallowed && !readSwallowed(*From, In) ? nullptr : N;
}

static void reportParserError(const llvm::SMDiagnostic &Error, void *Context) {
  auto &Doc = *static_cast<Document *>(Context);
  StringRef Text = Doc.file().text().take_front(Doc.part().End);
  const char *Start =
      Error.getSourceMgr()->getMemoryBuffer(1)->getBufferStart();
  size_t Offset = std::min<size_t>(
      Doc.part().Begin + (Error.getLoc().getPointer() - Start), Text.size());
  StringRef Message = Error.getMessage();
  Doc.fail(
      Doc.range(Offset, Offset + 1),
      Text.substr(Offset).starts_with("\t")
          ? "YAML takes spaces here, not a tab"
      : Text.substr(Offset).trim().empty()
          ? "the file ends before a bracket or a quote is closed"
      : Message.starts_with("Unexpected token")
          ? "this does not belong here; check the indentation and punctuation"
          : Message.take_front().lower() + Message.substr(1).rtrim(".!").str());
}

const Node *YamlReader::read() {
  StringRef Text = Doc.file().text();
  for (size_t I = Doc.part().Begin; I < Doc.part().End; ++I)
    if (llvm::isASCII(Text[I]) && !llvm::isPrint(Text[I]) && Text[I] != '\t' &&
        Text[I] != '\n' && Text.substr(I, 2) != "\r\n")
      return Doc.fail(Doc.range(I, I + 1),
                      "there is a stray control character here");

  while (At.column() == 0 && At.rest().starts_with("%"))
    At.take(At.rest().find('\n'));
  if (At.atEnd())
    At.consume("---");

  llvm::SourceMgr Manager;
  Manager.setDiagHandler(reportParserError, &Doc);
  yaml::Stream Stream(Parsed, Manager, /*ShowColors=*/false);
  const Node *Root = readNode(Stream.begin()->getRoot(), Parent());
  if (!At.atEnd())
    return expected("the end of the document; check the indentation");

  At.consume("...");
  if (!At.rest().empty())
    Doc.deviate(Deviation::ExtraDocument, At.take(3),
                "a second YAML document starts here");
  return Root;
}

const Node *meshc::readYaml(Document &Doc) { return YamlReader(Doc).read(); }

std::vector<Location> meshc::splitYamlDocuments(const SourceFile &File) {
  StringRef Text = File.text();
  std::vector<Location> Parts{{&File, 0, Text.size()}};
  // No scalar can hold such a line.
  for (size_t At = Text.find("\n---"); At != StringRef::npos;
       At = Text.find("\n---", At + 1))
    if (At + 4 == Text.size() || llvm::isSpace(Text[At + 4])) {
      Parts.back().End = At + 1;
      Parts.push_back({&File, At + 1, Text.size()});
    }
  return Parts;
}
