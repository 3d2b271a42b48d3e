//===- WordParser.cpp - Parses bash words ---------------------------------===//

#include "Shell/Parser.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::shell;

static void appendLiteral(RawWord &Into, const Text &Chars,
                          Reparsing::Quotes Within) {
  bool Quoted = Within != Reparsing::None;
  if (Into.empty() || Into.back().Type != Part::Literal ||
      Into.back().Quoted != Quoted)
    Into.emplace_back().Quoted = Quoted;
  Into.back().Chars += Chars.reparsed(Within);
}

/// bash would take `<path to data>` for redirections, but no author means that.
size_t Parser::placeholderLength() const {
  if (peek() != '<')
    return 0;
  // `NAME=<<TODO>>` is one too, but `cat <<END>>log` is a here-document.
  if (StringRef Name = leadingName(Rest.substr(2));
      Rest.starts_with("<<") &&
      Rest.substr(2 + Name.size()).starts_with(">>") &&
      !llvm::isAlnum(peek(Name.size() + 4)) && offset() > 0 &&
      StringRef("=/_").contains(Source.str()[offset() - 1]))
    return Name.size() + 4;
  size_t End = Rest.find_first_of("<>\n;|&", 1);
  // A redirection would need a file after the `>`.
  StringRef After = Rest.substr(End).substr(1).ltrim(" \t");
  bool EndsLine = After.empty() || After.front() == '\n';
  bool Matches = End != StringRef::npos && Rest[End] == '>' && End > 1 &&
                 (llvm::isAlpha(Rest[1]) || (Rest[1] == '"' && EndsLine) ||
                  StringRef("/_#0123456789").contains(Rest[1])) &&
                 (EndsLine || (!Rest.take_front(End).ends_with(" ") &&
                               !Rest.take_front(End).ends_with(" 2")));
  return Matches ? End + 1 : 0;
}

bool Parser::atWord() const {
  return !Rest.empty() &&
         (!Metacharacters.contains(peek()) || placeholderLength() > 0 ||
          Rest.starts_with("<(") || Rest.starts_with(">("));
}

RawWord Parser::parseWord() {
  RawWord Word;
  while (atWord()) {
    size_t Begin = offset();
    if (size_t Length = placeholderLength()) {
      Word.push_back({Part::Opaque, false, take(Length).location()});
      // An aside is part of the placeholder, as in `<PATH> (e.g., /data)`.
      if (StringRef Aside =
              Rest.ltrim(" \\")
                  .drop_front(Rest.ltrim(" \\").starts_with("\n") &&
                              Rest.ltrim(' ').starts_with("\\"))
                  .ltrim(' ');
          Aside.starts_with("("))
        Rest = Aside.substr(Aside.find(')')).substr(1);
    } else if (Rest.consume_front("<(") || Rest.consume_front(">(")) {
      auto Body = std::make_shared<Statement>(parseSequence());
      expect(")", Begin);
      Word.push_back({.Type = Part::Opaque, .Loc = since(Begin), .Body = Body});
    } else if (peek(1) == '(' && StringRef("@!+*?").contains(peek())) {
      // An extended glob.
      take(2);
      parseUntil(")");
      expect(")", Begin);
      Word.push_back({Part::Opaque, false, since(Begin)});
    } else {
      parsePart(Word, Quoting::None, Metacharacters);
      continue;
    }
    countParts(1);
  }
  return Word;
}

/// In an operand of `let` or `eval`, bash reads `NAME=(...)` like an array, and
/// passes it on as text. That is why `let n=(m+7)/8` works.
RawWord Parser::parseWordWithGroup() {
  size_t Begin = offset();
  StringRef Name = leadingName(Rest), After = Rest.substr(Name.size());
  if (Name.empty() ||
      !(After.consume_front("=(") || After.consume_front("+=(")))
    return parseWord();
  RawWord Word;
  appendLiteral(Word, take(Rest.size() - After.size()), Reparsing::None);
  for (skipLineBreaks(); atWord(); skipLineBreaks()) {
    llvm::append_range(Word, parseWord());
    appendLiteral(Word, Text(" ", {}), Reparsing::Double);
  }
  Text Closer = Source.slice(Rest.take_front());
  expect(")", Begin);
  appendLiteral(Word, Closer, Reparsing::None);
  llvm::append_range(Word, parseWord());
  return Word;
}

RawWord Parser::parseUntil(StringRef Stops, Quoting Within) {
  Nesting Level(*this);
  RawWord Word;
  bool CountsBrackets = Within == Quoting::None && !Stops.contains('}');
  for (int Open = 0; !Rest.empty() && (Open > 0 || !Stops.contains(peek()));
       parsePart(Word, Within, Stops))
    if (CountsBrackets)
      Open += StringRef("([").contains(peek()) -
              (Open > 0 && StringRef(")]").contains(peek()));
  return Word;
}

void Parser::parseEscape(RawWord &Into, Quoting Within) {
  StringRef Special = Within == Quoting::Double ? "$`\\\"" : "$`\\";
  StringRef Blanks =
      Rest.substr(1).take_while([](char C) { return C == ' ' || C == '\t'; });
  if (Within == Quoting::None && !Blanks.empty() &&
      peek(1 + Blanks.size()) == '\n')
    Result.Interruptions.push_back(
        Source.slice(Rest.take_front(1 + Blanks.size())).location());

  if (Rest.consume_front("\\\n"))
    return;
  if (Within == Quoting::None || Special.contains(peek(1)))
    take(1);
  appendLiteral(Into, take(1), Reparsing::Double);
}

void Parser::parseSingleQuoted(RawWord &Into, bool HasEscapes) {
  size_t Begin = offset();
  take(HasEscapes ? 2 : 1);
  Text Contents;
  while (!Rest.empty() && peek() != '\'') {
    if (!HasEscapes || !Rest.consume_front("\\")) {
      Contents += take(1);
      continue;
    }
    if (std::string Byte; peek() == 'x' && Rest.size() > 2 &&
                          llvm::tryGetFromHex(Rest.substr(1, 2), Byte)) {
      Contents += Text(Byte[0] == Text::Hole ? "?" : Byte, take(3).location());
      continue;
    }
    size_t Named = StringRef("nt").find(peek());
    Text Letter = take(1);
    Contents +=
        Named == StringRef::npos
            ? Letter
            : Text(StringRef("\n\t").substr(Named, 1), Letter.location());
  }
  expect("'", Begin);
  appendLiteral(Into, Contents, Reparsing::Single);
}

void Parser::parsePart(RawWord &Into, Quoting Within, StringRef Stops) {
  size_t Begin = offset(), Before = Into.size();
  bool Quoted = Within != Quoting::None;
  if (!Quoted && Rest.starts_with("```") &&
      (Begin == 0 || Source.str()[Begin - 1] == '\n')) {
    fail(Begin, "this is a Markdown fence, as copied from a web page; bash "
                "takes it for the start of a command substitution");
  } else if (peek() == '\\') {
    parseEscape(Into, Within);
  } else if (!Quoted && (peek() == '\'' || Rest.starts_with("$'"))) {
    parseSingleQuoted(Into, peek() == '$');
  } else if (!Quoted && Rest.consume_front("\"")) {
    RawWord Inside = parseUntil("\"", Quoting::Double);
    expect("\"", Begin);
    if (Inside.empty())
      appendLiteral(Into, {}, Reparsing::Double);
    std::move(Inside.begin(), Inside.end(), std::back_inserter(Into));
  } else if (peek() == '`' ||
             (peek() == '$' && (llvm::isAlnum(peek(1)) ||
                                StringRef("_{([@*#?$!-").contains(peek(1))))) {
    Part Next = peek() == '`' ? parseBackticks() : parseDollar(Within);
    Next.Quoted = Quoted;
    Next.Loc = since(Begin);
    Into.push_back(std::move(Next));
  } else {
    // The rest of a plain run goes with it: nothing in there can end a word.
    auto IsPlain = [&](char C) {
      return llvm::isAlnum(C) || C == '-' || C == '_' ||
             (StringRef(" \n./=:,").contains(C) && !Stops.contains(C));
    };
    size_t Plain = llvm::find_if_not(Rest, IsPlain) - Rest.begin();
    appendLiteral(Into, take(std::max<size_t>(Plain, 1)),
                  Quoted ? Reparsing::Double : Reparsing::None);
  }
  countParts(Into.size() - Before);
}

std::optional<RawWord> Parser::parseDoubleParentheses() {
  if (!Rest.starts_with("(("))
    return std::nullopt;
  // `((a) | b)` is two subshells: the inner parenthesis closes by itself.
  int Open = 1;
  StringRef Inside = Rest.substr(2).take_while(
      [&](char C) { return (Open += (C == '(') - (C == ')')) > 0; });
  if (!Rest.substr(2 + Inside.size()).starts_with("))"))
    return std::nullopt;
  size_t Begin = offset();
  take(2);
  RawWord Expression = parseUntil(")");
  expect("))", Begin);
  return Expression;
}

/// What stands in square brackets, if they come next.
std::optional<RawWord> Parser::parseIndex(size_t Begin) {
  if (!Rest.consume_front("["))
    return std::nullopt;
  RawWord Index = parseUntil("]");
  expect("]", Begin);
  return Index;
}

Part Parser::parseDollar(Quoting Within) {
  size_t Begin = offset();
  take(1);
  if (std::optional<RawWord> Expression = parseDoubleParentheses())
    return {.Type = Part::Arithmetic, .Operand = std::move(*Expression)};
  // The old form of arithmetic, `$[...]`.
  if (std::optional<RawWord> Expression = parseIndex(Begin))
    return {.Type = Part::Arithmetic, .Operand = std::move(*Expression)};
  if (Rest.consume_front("(")) {
    Part Command{.Type = Part::Substitution,
                 .Body = std::make_shared<Statement>(parseSequence())};
    expect(")", Begin);
    return Command;
  }
  if (Rest.consume_front("{"))
    return parseBraced(Begin, Within);
  return {.Type = Part::Parameter,
          .Name =
              take(std::max<size_t>(leadingName(Rest).size(), 1)).str().str()};
}

Part Parser::parseBraced(size_t Begin, Quoting Within) {
  Part P{Part::Parameter};
  if ((peek() == '#' || peek() == '!') && peek(1) != '}')
    P.Prefix = take(1).str().front();
  size_t Length = llvm::isDigit(peek()) ? Rest.take_while(llvm::isDigit).size()
                                        : leadingName(Rest).size();
  P.Name =
      take(Length == 0 && StringRef("@*#?$!-").contains(peek()) ? 1 : Length)
          .str();
  P.Index = parseIndex(Begin);
  for (StringRef Operator :
       llvm::split(":- := :+ :? - = + ? ## # %% % // /# /% / ^^ ,, :", ' '))
    if (Rest.consume_front(Operator)) {
      P.Operator = Operator;
      break;
    }
  if (P.Name.empty() || (P.Operator.empty() && peek() != '}'))
    P.Type = Part::Opaque;
  StringRef Divider = P.Operator == ":"                        ? ":"
                      : StringRef(P.Operator).starts_with("/") ? "/"
                                                               : "";
  // Within quotes, a default keeps its single quotes, unlike a pattern.
  bool KeepsQuotes =
      Within != Quoting::None && isOneOf(P.Operator, ":- := :+ - = +");
  P.Operand = parseUntil((KeepsQuotes ? "}'" : "}") + Divider.str());
  while (KeepsQuotes && peek() == '\'') {
    appendLiteral(P.Operand, take(1), Reparsing::Double);
    llvm::append_range(P.Operand, parseUntil("}'"));
  }
  if (!Divider.empty() && Rest.consume_front(Divider))
    P.Replacement = parseUntil("}");
  expect("}", Begin);
  return P;
}

Part Parser::parseBackticks() {
  size_t Begin = offset();
  Text Inside;
  for (take(1); !Rest.empty() && peek() != '`'; Inside += take(1))
    if (peek() == '\\' && StringRef("$`\\").contains(peek(1)))
      take(1);
  expect("`", Begin);
  // bash parses this only when it runs it, and goes on after an error.
  ParseResult Inner;
  auto Body =
      std::make_shared<Statement>(Parser(Inside, Inner, Depth).parseProgram());
  return Inner.Error ? Part{Part::Opaque}
                     : Part{.Type = Part::Substitution, .Body = Body};
}
