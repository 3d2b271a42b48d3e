//===- Json.cpp - Reads JSON, and the Hjson that people write -------------===//
//
// llvm::json keeps no locations and stops at the first comment, while DeepSpeed
// reads Hjson. So the structure is read here, each departure from JSON is
// recorded, and llvm::json decodes the strings.
//
//===----------------------------------------------------------------------===//

#include "Syntax/Document.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace meshc;

namespace {
class JsonReader {
public:
  explicit JsonReader(Document &Doc)
      : Doc(Doc), Text(Doc.file().text()), Rest(Text) {}

  const Node *read();

private:
  size_t offset() const { return Text.size() - Rest.size(); }
  Location here() const { return Doc.range(offset(), offset() + 1); }
  Location take(size_t Length);
  void skipBlanks();

  const Node *readValue(unsigned Depth);
  const Node *readCollection(Node::Kind Type, StringRef Closer, unsigned Depth);
  bool readEntry(Node &Map, unsigned Depth);
  const Node *readString();
  const Node *readBareWord();

  Document &Doc;
  StringRef Text;
  StringRef Rest;
};
} // namespace

static bool isBlank(char C) {
  return C == ' ' || C == '\n' || C == '\t' || C == '\r';
}

Location JsonReader::take(size_t Length) {
  size_t Begin = offset();
  Rest = Rest.substr(Length);
  return Doc.range(Begin, offset());
}

void JsonReader::skipBlanks() {
  while (true) {
    Rest = Rest.substr(llvm::find_if_not(Rest, isBlank) - Rest.begin());
    bool IsBlock = Rest.starts_with("/*");
    if (!IsBlock && !Rest.starts_with("//") && !Rest.starts_with("#"))
      return;
    size_t End = IsBlock ? Rest.find("*/", 2) : Rest.find('\n');
    if (IsBlock && End == StringRef::npos)
      Doc.fail(here(), "this comment is never closed");
    else if (IsBlock)
      End += 2;
    Doc.deviate(Deviation::Comment, take(End), "JSON has no comments");
  }
}

const Node *JsonReader::readString() {
  char Quote = Rest.front();
  size_t End = 1;
  while (End < Rest.size() && Rest[End] != Quote && Rest[End] != '\n')
    End += Rest[End] == '\\' ? 2 : 1;
  if (End >= Rest.size() || Rest[End] != Quote)
    return Doc.fail(here(), "this string is never closed");

  Node *N = Doc.create(Node::String, take(End + 1));
  N->Quoted = true;
  N->Text = N->Loc.text().drop_front().drop_back();
  if (Quote == '\'') {
    Doc.deviate(Deviation::LooseSyntax, N->Loc,
                "JSON strings take double quotes");
    return N;
  }
  if (llvm::all_of(N->Text,
                   [](char C) { return llvm::isPrint(C) && C != '\\'; }))
    return N;
  std::optional<llvm::json::Value> Decoded =
      llvm::expectedToStdOptional(llvm::json::parse(N->Loc.text()));
  if (!Decoded)
    return Doc.fail(N->Loc,
                    "this string has a bad escape or a control character");
  N->Text = Decoded->getAsString().value_or("");
  return N;
}

/// The length of the unquoted value at the start of \p Text.
static size_t bareWordLength(StringRef Text) {
  unsigned Open = 0;
  size_t Length = 0;
  for (; Length < Text.size(); ++Length) {
    char C = Text[Length];
    if (llvm::isAlnum(C))
      continue;
    if (C == '\n' || (Open == 0 && StringRef(",}]\"#").contains(C)) ||
        Text.substr(Length).starts_with("//") ||
        Text.substr(Length).starts_with("/*"))
      break;
    if (C == '{' || C == '(')
      ++Open;
    else if (Open > 0 && (C == '}' || C == ')'))
      --Open;
  }
  return Text.take_front(Length).rtrim().size();
}

/// Matches BATCH_SIZE, $batch, ${batch}, <batch> and {{ batch }}.
static bool isPlaceholder(StringRef Word) {
  return Word.contains('$') || StringRef("<{%@").contains(Word.front()) ||
         (llvm::isAlpha(Word.front()) && Word != Word.lower() &&
          !Word.equals_insensitive("true") &&
          !Word.equals_insensitive("false") && Word != "None");
}

const Node *JsonReader::readBareWord() {
  size_t Length = bareWordLength(Rest);
  if (Length == 0 || Rest.front() == ':')
    return Doc.fail(here(), "expected a value");
  Node *N = Doc.create(Node::Null, take(Length));
  StringRef Word = N->Loc.text();
  N->Text = Word;

  // strtod takes more than JSON does.
  StringRef Digits = Word.drop_front(Word.front() == '-');
  bool LooksLikeNumber =
      !Digits.empty() && llvm::isDigit(Digits.front()) &&
      llvm::isDigit(Digits.back()) && Digits.ltrim("0123456789.eE+-").empty() &&
      !Digits.contains_insensitive(".e") &&
      !(Digits.size() > 1 && Digits[0] == '0' && llvm::isDigit(Digits[1]));
  if (LooksLikeNumber && llvm::all_of(Digits, llvm::isDigit)) {
    int64_t Number = 0;
    N->setInteger(!Word.getAsInteger(10, Number) ? Number
                  : Word.front() == '-'          ? INT64_MIN
                                                 : INT64_MAX);
  } else if ((LooksLikeNumber || Digits == "Infinity" || Word == "NaN") &&
             llvm::to_float(Word, N->Real)) {
    N->Type = Node::Float;
  } else if (Word == "true" || Word == "false") {
    N->Type = Node::Bool;
    N->Whole = Word == "true";
  } else if (isPlaceholder(Word)) {
    N->Type = Node::Placeholder;
  } else if (Word != "null") {
    // Hjson would take the rest of the line, comma included, as a string.
    N->Type = Node::Placeholder;
    Doc.deviate(Deviation::LooseSyntax, N->Loc,
                formatted("{} is not a JSON value", *N));
  }
  return N;
}

bool JsonReader::readEntry(Node &Map, unsigned Depth) {
  Entry E;
  if (Rest.front() == '"' || Rest.front() == '\'') {
    const Node *Key = readString();
    if (!Key)
      return false;
    E = {Key->Text, Key->Loc};
  } else {
    E.KeyLoc = take(Rest.find_first_of(":,{}[] \t\r\n"));
    E.Key = E.KeyLoc.text();
    if (E.Key.empty())
      Doc.fail(here(), "expected a key");
    Doc.deviate(Deviation::LooseSyntax, E.KeyLoc, "JSON keys take quotes");
  }

  skipBlanks();
  if (!Rest.consume_front(":"))
    Doc.fail(E.KeyLoc, "expected ':' after this key");
  E.Value = Doc.error() ? nullptr : readValue(Depth);
  Map.Entries.push_back(E);
  return E.Value != nullptr;
}

const Node *JsonReader::readCollection(Node::Kind Type, StringRef Closer,
                                       unsigned Depth) {
  Node *N = Doc.create(Type, take(1));
  for (skipBlanks(); !Rest.consume_front(Closer);) {
    if (Rest.empty())
      return Doc.fail(N->Loc,
                      formatted("this '{}' is never closed", N->Loc.text()));
    if (Type == Node::Map ? !readEntry(*N, Depth)
                          : !N->Items.emplace_back(readValue(Depth)))
      return nullptr;

    Location After = Doc.range(offset(), offset());
    skipBlanks();
    Location Comma = here();
    bool HasComma = Rest.consume_front(",");
    skipBlanks();
    if (HasComma && Rest.starts_with(Closer))
      Doc.deviate(Deviation::TrailingComma, Comma,
                  "JSON has no trailing commas");
    else if (!HasComma && !Rest.starts_with(Closer))
      Doc.deviate(Deviation::LooseSyntax, After, "a comma is missing");
  }
  N->Loc.End = offset();
  Doc.dropDuplicateKeys(*N);
  return N;
}

const Node *JsonReader::readValue(unsigned Depth) {
  skipBlanks();
  if (Depth > Document::MaxDepth)
    return Doc.fail(
        here(), formatted("values nest more than {} deep", Document::MaxDepth));
  if (Rest.starts_with("{") && (Depth == 0 || !Rest.starts_with("{{")))
    return readCollection(Node::Map, "}", Depth + 1);
  if (Rest.starts_with("["))
    return readCollection(Node::List, "]", Depth + 1);
  if (Rest.starts_with("\"") || Rest.starts_with("'"))
    return readString();
  return readBareWord();
}

const Node *JsonReader::read() {
  const Node *Root = readValue(0);
  skipBlanks();
  if (Rest.empty())
    return Root;
  if (Root && Root->is(Node::Placeholder))
    return Doc.fail(Root->Loc, "this file is read as JSON, so expected '{'");
  return Doc.fail(here(), "expected the end of the file");
}

const Node *meshc::readJson(Document &Doc) { return JsonReader(Doc).read(); }
