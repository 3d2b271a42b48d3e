//===- Parser.h - Parses bash ---------------------------------------------===//

#ifndef MESHC_SHELL_PARSER_H
#define MESHC_SHELL_PARSER_H

#include "Shell/Ast.h"
#include "Support/Diagnostic.h"

namespace meshc::shell {

struct ParseResult {
  /// The commands before the error, if there is one. bash runs those too.
  Statement Program;
  std::optional<Note> Error;
  /// Whether that is only a limit of ours, which bash does not have.
  bool IsPastLimit = false;
  /// How many parts its words have.
  size_t Parts = 0;
  /// Where a command stops though its lines go on: at a backslash with blanks
  /// after it, or at a `#` in a string whose lines have been joined.
  std::vector<Location> Interruptions;
};

ParseResult parse(const Text &Source);

/// Recursive descent over characters: what a token is depends on where it is.
/// Parser.cpp has the statements, and WordParser.cpp the words.
class Parser {
public:
  static constexpr unsigned MaxDepth = 200;
  static constexpr size_t MaxParts = 200000;

  Parser(const Text &Source, ParseResult &Result, unsigned Depth = 0)
      : Source(Source), Rest(Source.str()), Result(Result), Depth(Depth) {}

  Statement parseProgram();

private:
  static constexpr StringLiteral Metacharacters = " \t\n;&|()<>";

  enum class Quoting { None, Double, HereDocument };
  struct PendingDocument {
    std::string Delimiter;
    bool StripsTabs;
    bool IsLiteral;
    std::shared_ptr<RawWord> Body;
  };
  /// Counts one level of nesting for as long as it lives.
  struct Nesting {
    explicit Nesting(Parser &P);
    ~Nesting() { --P.Depth; }
    Parser &P;
  };

  size_t offset() const { return Source.size() - Rest.size(); }
  char peek(size_t Ahead = 0) const {
    return Ahead < Rest.size() ? Rest[Ahead] : '\0';
  }
  Location since(size_t Begin) const {
    return Source.location(Begin, std::max(offset(), Begin + 1));
  }
  Text take(size_t Length);
  void fail(size_t At, std::string Message);
  void giveUp(std::string Limit);
  void countParts(size_t More);
  void skipBlanks();
  void skipLineBreaks();
  bool atKeyword(StringRef Keyword) const;
  bool consumeKeyword(StringRef Keyword);
  void expect(StringRef Token, size_t Opener);

  Statement parseSequence();
  Statement parseAndOr();
  Statement parsePipeline();
  Statement parseCommand();
  std::optional<Statement> parseCompound();
  Statement parseIf(size_t Begin);
  Statement parseLoopBody(size_t Begin);
  Statement parseFor(size_t Begin);
  Statement parseCase(size_t Begin);
  Statement parseTest(size_t Begin);
  std::optional<Statement> parseFunction();
  Statement parseSimple();
  std::optional<Assignment> parseAssignment();
  bool parseRedirection(Statement &Of);
  void readHereDocuments();

  size_t placeholderLength() const;
  bool atWord() const;
  RawWord parseWord();
  RawWord parseWordWithGroup();
  /// Up to the first of \p Stops that is neither quoted nor in brackets.
  RawWord parseUntil(StringRef Stops, Quoting Within = Quoting::None);
  void parsePart(RawWord &Into, Quoting Within, StringRef Stops);
  void parseEscape(RawWord &Into, Quoting Within);
  void parseSingleQuoted(RawWord &Into, bool HasEscapes);
  Part parseDollar(Quoting Within);
  Part parseBraced(size_t Begin, Quoting Within);
  Part parseBackticks();
  std::optional<RawWord> parseDoubleParentheses();
  std::optional<RawWord> parseIndex(size_t Begin);

  const Text &Source;
  StringRef Rest;
  ParseResult &Result;
  unsigned Depth;
  std::vector<PendingDocument> Pending;
};

} // namespace meshc::shell

#endif // MESHC_SHELL_PARSER_H
