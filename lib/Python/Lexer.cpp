//===- Lexer.cpp - Python's tokens ----------------------------------------===//

#include "Python/Lexer.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::python;

constexpr size_t MaxTokens = 200000;

static bool isWordCharacter(char C) {
  return llvm::isAlnum(C) || C == '_' || !llvm::isASCII(C);
}

static bool isQuote(char C) { return C == '"' || C == '\''; }

static bool isStringPrefix(StringRef Word) {
  return Word.size() <= 2 &&
         Word.find_first_not_of("rRbBuUfFtT") == StringRef::npos;
}

namespace {
class Lexer {
public:
  explicit Lexer(Location Span)
      : File(Span.File), Text(File->text().take_front(Span.End)),
        At(Span.Begin) {}

  Expected<std::vector<Token>> run();

  /// Set if that is what run() has failed at.
  std::optional<PasteMark> Pasted;

private:
  char peek(size_t Ahead = 0) const {
    return At + Ahead < Text.size() ? Text[At + Ahead] : '\0';
  }
  bool consume(StringRef Wanted) {
    bool IsThere = Text.substr(At).starts_with(Wanted);
    At += IsThere ? Wanted.size() : 0;
    return IsThere;
  }
  void add(Token::Kind Type, size_t Begin) {
    Tokens.push_back({Type, {File, Begin, At}});
  }
  bool isInLine() const {
    return !Tokens.empty() && Tokens.back().Type != Token::Newline;
  }

  bool indent(size_t Column);
  bool skipString(StringRef Prefix);
  bool skipField();
  void skipNumber();
  void skipSymbol();
  bool readToken();

  const SourceFile *File;
  StringRef Text;
  size_t At;
  int Brackets = 0;
  std::vector<size_t> Columns{0};
  std::vector<Token> Tokens;
};
} // namespace

bool Lexer::indent(size_t Column) {
  if (Column > Columns.back()) {
    Columns.push_back(Column);
    add(Token::Indent, At);
  }
  for (; Column < Columns.back(); Columns.pop_back())
    add(Token::Dedent, At);
  return Column == Columns.back();
}

/// Since Python 3.12, a field of an f-string may hold the same quotes.
bool Lexer::skipField() {
  for (int Open = 1; Open > 0;) {
    char C = peek();
    if (C == '\0' || (isQuote(C) && !skipString("")))
      return false;
    Open += (C == '{') - (C == '}');
    At += !isQuote(C);
  }
  return true;
}

bool Lexer::skipString(StringRef Prefix) {
  bool HasFields = Prefix.find_first_of("fFtT") != StringRef::npos;
  StringRef Quote =
      Text.substr(At, peek(1) == peek() && peek(2) == peek() ? 3 : 1);
  for (At += Quote.size(); !consume(Quote);) {
    char C = peek();
    if (C == '\0' || (C == '\n' && Quote.size() == 1))
      return false;
    // Help texts and docstrings are mostly words.
    if (llvm::isAlpha(C) || C == ' ') {
      while (llvm::isAlpha(peek()) || peek() == ' ')
        ++At;
      continue;
    }
    if (consume("\\\r\n") || (HasFields && consume("{{")))
      continue;
    At += C == '\\' && peek(1) != '{' ? 2 : 1;
    if (HasFields && C == '{' && !skipField())
      return false;
  }
  return true;
}

void Lexer::skipNumber() {
  bool IsHex = Text.substr(At).starts_with_insensitive("0x");
  for (char Last = '\0';; Last = Text[At++]) {
    bool IsSign = !IsHex && llvm::toLower(Last) == 'e' &&
                  (peek() == '-' || peek() == '+');
    if (!IsSign && !isWordCharacter(peek()) && peek() != '.')
      return;
  }
}

void Lexer::skipSymbol() {
  static const SmallVector<StringRef> Long =
      words("**= //= >>= <<= ... ** // >> << <= >= == != -> := += -= *= /= %= "
            "&= |= ^= @=");
  if (StringRef("*/<>=.").contains(peek(1)) &&
      llvm::any_of(Long, [&](StringRef Symbol) { return consume(Symbol); }))
    return;
  char C = Text[At++];
  Brackets += StringRef("([{").contains(C) - StringRef(")]}").contains(C);
}

bool Lexer::readToken() {
  size_t Begin = At;
  if (llvm::isDigit(peek()) || (peek() == '.' && llvm::isDigit(peek(1)))) {
    skipNumber();
    add(Token::Number, Begin);
    return true;
  }
  StringRef Word = Text.substr(At).take_while(isWordCharacter);
  At += Word.size();
  if (isQuote(peek()) && isStringPrefix(Word)) {
    if (!skipString(Word))
      return false;
    add(Token::String, Begin);
    return true;
  }
  if (Word.empty())
    skipSymbol();
  add(Word.empty() ? Token::Symbol : Token::Name, Begin);
  Tokens.back().Word = Text.slice(Begin, At);
  return true;
}

Expected<std::vector<Token>> Lexer::run() {
  size_t Column = 0;
  while (At < Text.size()) {
    size_t Begin = At;
    if (Tokens.size() > MaxTokens)
      return llvm::make_error<PastLimit>(
          formatted("it has more than {} tokens", MaxTokens));
    if (consume("\n")) {
      if (Brackets == 0 && isInLine())
        add(Token::Newline, Begin);
      Column = 0;
    } else if (peek() == '#') {
      At = std::min(Text.find('\n', At), Text.size());
    } else if (llvm::isSpace(peek())) {
      Column = Text[At++] == '\t' ? Column / 8 * 8 + 8 : Column + 1;
    } else if (consume("\\\n") || consume("\\\r\n")) {
      continue;
    } else if (!isInLine() && !indent(Column)) {
      return failure(formatted("line {} is indented like no block around it",
                               File->lineOf(Begin)));
    } else if (!readToken()) {
      return failure(
          formatted("the string on line {} does not end", File->lineOf(Begin)));
    } else if (Tokens.back().Type != Token::String &&
               !llvm::isASCII(Text.slice(Begin, At))) {
      if (auto Marks = findPasteMarks({File, Begin, At}); !Marks.empty()) {
        Pasted = Marks[0];
        return failure(
            formatted("line {} has {}", File->lineOf(Begin), Pasted->Name));
      }
    }
  }
  At = Text.size();
  if (isInLine())
    add(Token::Newline, At);
  indent(0);
  add(Token::End, At);
  return std::move(Tokens);
}

Expected<std::vector<Token>> python::tokenize(Location Span) {
  return Lexer(Span).run();
}

std::optional<PasteMark> python::findPasteMarkInCode(const SourceFile &File) {
  Location Whole{&File, 0, File.text().size()};
  std::vector<PasteMark> Suspects = findPasteMarks(Whole);
  if (Suspects.empty())
    return std::nullopt;
  if (Suspects.front().What == PasteMark::Fence)
    return Suspects.front();
  // Only the tokens show whether the others are in a docstring.
  Lexer Tokens(Whole);
  llvm::consumeError(Tokens.run().takeError());
  return Tokens.Pasted;
}
