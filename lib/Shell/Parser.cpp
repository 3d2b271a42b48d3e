//===- Parser.cpp - Parses bash statements --------------------------------===//

#include "Shell/Parser.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::shell;

ParseResult shell::parse(const Text &Source) {
  ParseResult Result;
  Result.Program = Parser(Source, Result).parseProgram();
  return Result;
}

/// A statement that takes over \p Children. A braced list would copy each
/// child, and so all that is below it.
template <typename... Ts>
static Statement parentOf(Statement::Kind Type, Location Loc, Ts... Children) {
  Statement Parent{Type, Loc};
  (Parent.Children.push_back(std::move(Children)), ...);
  return Parent;
}

Parser::Nesting::Nesting(Parser &P) : P(P) {
  if (++P.Depth > MaxDepth)
    P.giveUp(formatted("commands nest more than {} deep", MaxDepth));
}

Text Parser::take(size_t Length) {
  Text Taken = Source.slice(Rest.take_front(Length));
  Rest = Rest.substr(Length);
  return Taken;
}

/// Skips to the end, so that every loop above stops by itself.
void Parser::fail(size_t At, std::string Message) {
  At = std::min(At, Source.size() - 1);
  if (!Result.Error)
    Result.Error = Note{Source.location(At, At + 1), std::move(Message)};
  Rest = Rest.substr(Rest.size());
}

void Parser::giveUp(std::string Limit) {
  Result.IsPastLimit |= !Result.Error;
  fail(offset(), std::move(Limit));
}

void Parser::countParts(size_t More) {
  Result.Parts += More;
  if (Result.Parts > MaxParts)
    giveUp(formatted("the script has more than {} words", MaxParts));
}

/// Whether \p Comment runs on into a flag of a later line that is not meant as
/// a comment. That happens in a string, which has lost its line breaks by the
/// time that it is evaluated.
static bool swallowsFlag(const Text &Comment) {
  Location Mark = Comment.location(0, 1);
  if (!Mark || !Mark.File->lineAt(Mark.Begin).ends_with("\\"))
    return false;
  StringRef Chars = Comment.str();
  for (size_t At = Chars.find(" --"); At != StringRef::npos;
       At = Chars.find(" --", At + 1))
    if (Location Flag = Comment.location(At + 1, At + 2);
        Flag && Flag.File == Mark.File &&
        Flag.File->lineOf(Flag.Begin) > Flag.File->lineOf(Mark.Begin) &&
        Flag.File->lineAt(Flag.Begin).ltrim().starts_with("--"))
      return true;
  return false;
}

void Parser::skipBlanks() {
  do
    Rest = Rest.ltrim(" \t");
  while (Rest.consume_front("\\\n"));
  if (peek() != '#' && Rest != "\\")
    return;
  StringRef Skipped = Rest.take_front(Rest.find('\n'));
  Rest = Rest.substr(Skipped.size());
  if (!Skipped.contains(" --"))
    return;
  if (Text Comment = Source.slice(Skipped); swallowsFlag(Comment))
    Result.Interruptions.push_back(Comment.location(0, 1));
}

void Parser::skipLineBreaks() {
  for (skipBlanks(); Rest.consume_front("\n"); skipBlanks())
    readHereDocuments();
}

bool Parser::atKeyword(StringRef Keyword) const {
  return Rest.starts_with(Keyword) &&
         Metacharacters.contains(Rest.substr(Keyword.size(), 1));
}

bool Parser::consumeKeyword(StringRef Keyword) {
  return atKeyword(Keyword) && Rest.consume_front(Keyword);
}

void Parser::expect(StringRef Token, size_t Opener) {
  if (!Rest.consume_front(Token))
    fail(Rest.empty() ? Opener : offset(),
         formatted("{} '{}'",
                   Rest.empty() ? "this is never closed by" : "expected",
                   Token));
}

Statement Parser::parseProgram() {
  Statement Program = parseSequence();
  if (!Rest.empty())
    fail(offset(), formatted("unexpected '{}'",
                             Rest.take_until(llvm::isSpace).take_front(20)));
  return Program;
}

Statement Parser::parseSequence() {
  Nesting Level(*this);
  static constexpr StringLiteral Closers[] = {"then", "elif", "else", "fi",
                                              "do",   "done", "esac", "}"};
  Statement All;
  for (skipLineBreaks(); !Rest.empty() && peek() != ')' && peek() != ';';
       skipLineBreaks()) {
    if (llvm::any_of(Closers,
                     [&](StringRef Closer) { return atKeyword(Closer); }))
      break;
    Statement Next = parseAndOr();
    if (Result.Error)
      break;
    Next.InBackground = Rest.consume_front("&");
    if (!Next.InBackground && peek(1) != ';' && peek(1) != '&')
      Rest.consume_front(";");
    All.Children.push_back(std::move(Next));
  }
  return All;
}

Statement Parser::parseAndOr() {
  Statement Left = parsePipeline();
  for (unsigned Links = 0; Rest.starts_with("&&") || Rest.starts_with("||");
       ++Links) {
    Statement::Kind Type = peek() == '&' ? Statement::And : Statement::Or;
    Location Loc = take(2).location();
    skipLineBreaks();
    if (Links > MaxDepth)
      giveUp(formatted("commands chain more than {} deep", MaxDepth));
    Left = parentOf(Type, Loc, std::move(Left), parsePipeline());
  }
  return Left;
}

Statement Parser::parsePipeline() {
  if (consumeKeyword("time"))
    skipBlanks();
  bool IsNegated = consumeKeyword("!");
  Statement All{Statement::Pipeline};
  All.Children.push_back(parseCommand());
  while (!Rest.starts_with("||") &&
         (Rest.consume_front("|&") || Rest.consume_front("|"))) {
    skipLineBreaks();
    All.Children.push_back(parseCommand());
  }
  Statement Whole = All.Children.size() == 1 ? std::move(All.Children.front())
                                             : std::move(All);
  Location Loc = Whole.Loc;
  if (IsNegated)
    return parentOf(Statement::Not, Loc, std::move(Whole));
  return Whole;
}

Statement Parser::parseCommand() {
  Nesting Level(*this);
  countParts(1);
  skipBlanks();
  size_t Begin = offset();
  std::optional<Statement> Compound = parseCompound();
  if (!Compound)
    return parseSimple();
  Compound->Loc = Source.location(Begin, Begin + 1);
  do
    skipBlanks();
  while (parseRedirection(*Compound));
  return std::move(*Compound);
}

std::optional<Statement> Parser::parseCompound() {
  size_t Begin = offset();
  if (consumeKeyword("coproc")) {
    skipBlanks();
    // Only a compound command can have a name before it.
    if (StringRef Named = Rest.substr(leadingName(Rest).size()).ltrim(" \t");
        Named.starts_with("{") || Named.starts_with("("))
      Rest = Named;
    return parentOf(Statement::Subshell, {}, parseCommand());
  }
  if (consumeKeyword("if"))
    return parseIf(Begin);
  if (consumeKeyword("for") || consumeKeyword("select"))
    return parseFor(Begin);
  if (consumeKeyword("case"))
    return parseCase(Begin);
  if (consumeKeyword("[["))
    return parseTest(Begin);
  if (bool IsUntil = consumeKeyword("until");
      IsUntil || consumeKeyword("while")) {
    Statement Condition = parseSequence();
    if (IsUntil)
      Condition = parentOf(Statement::Not, {}, std::move(Condition));
    return parentOf(Statement::While, {}, std::move(Condition),
                    parseLoopBody(Begin));
  }
  if (std::optional<RawWord> Expression = parseDoubleParentheses())
    return Statement{Statement::Arithmetic, {}, {}, {*Expression}};
  if (bool IsSubshell = Rest.consume_front("(");
      IsSubshell || consumeKeyword("{")) {
    Statement Group{IsSubshell ? Statement::Subshell : Statement::Sequence};
    Group.Children.push_back(parseSequence());
    expect(IsSubshell ? ")" : "}", Begin);
    return Group;
  }
  return parseFunction();
}

Statement Parser::parseIf(size_t Begin) {
  Nesting Level(*this);
  Statement If{Statement::If, since(Begin)};
  If.Children.push_back(parseSequence());
  expect("then", Begin);
  If.Children.push_back(parseSequence());
  if (size_t Next = offset(); consumeKeyword("elif")) {
    If.Children.push_back(parseIf(Next));
    return If;
  }
  If.Children.push_back(consumeKeyword("else") ? parseSequence() : Statement());
  expect("fi", Begin);
  return If;
}

Statement Parser::parseLoopBody(size_t Begin) {
  skipBlanks();
  Rest.consume_front(";");
  skipLineBreaks();
  if (atKeyword("{"))
    return parseCommand();
  expect("do", Begin);
  Statement Body = parseSequence();
  expect("done", Begin);
  return Body;
}

Statement Parser::parseFor(size_t Begin) {
  skipBlanks();
  if (Rest.consume_front("((")) {
    std::vector<Statement> Clauses;
    for (StringRef End : {";", ";", "))"}) {
      Clauses.push_back({Statement::Arithmetic,
                         since(Begin),
                         {},
                         {parseUntil(End.take_front())}});
      expect(End, Begin);
    }
    Location Head = since(Begin);
    return parentOf(Statement::Sequence, {}, Clauses[0],
                    parentOf(Statement::While, Head, Clauses[1],
                             parseLoopBody(Begin), Clauses[2]));
  }

  Statement For{.Type = Statement::For,
                .Name = take(leadingName(Rest).size()).str().str()};
  skipLineBreaks();
  if (!consumeKeyword("in"))
    For.Words = {{{.Type = Part::Parameter,
                   .Quoted = true,
                   .Loc = since(Begin),
                   .Name = "@"}}};
  else
    for (skipBlanks(); atWord(); skipBlanks())
      For.Words.push_back(parseWord());
  For.Children.push_back(parseLoopBody(Begin));
  return For;
}

Statement Parser::parseCase(size_t Begin) {
  skipBlanks();
  Statement Case{.Type = Statement::Case, .Words = {parseWord()}};
  skipLineBreaks();
  expect("in", Begin);
  for (skipLineBreaks(); !Rest.empty() && !atKeyword("esac");
       skipLineBreaks()) {
    Statement &Arm = Case.Children.emplace_back(Statement{Statement::Arm});
    Rest.consume_front("(");
    do {
      skipBlanks();
      Arm.Words.push_back(parseWord());
      skipBlanks();
    } while (Rest.consume_front("|"));
    expect(")", Begin);
    Arm.Children.push_back(parseSequence());
    for (StringRef Ending : {";;&", ";&", ";;"})
      if (Arm.Name.empty() && Rest.consume_front(Ending))
        Arm.Name = Ending;
    if (Arm.Name.empty())
      break;
  }
  expect("esac", Begin);
  return Case;
}

Statement Parser::parseTest(size_t Begin) {
  Statement Test{Statement::Test};
  for (skipLineBreaks(); !Rest.empty() && !atKeyword("]]"); skipLineBreaks()) {
    bool IsRegex = !Test.Words.empty() && !Test.Words.back().empty() &&
                   Test.Words.back()[0].Chars.str() == "=~";
    size_t Length = Rest.starts_with("&&") || Rest.starts_with("||") ? 2 : 1;
    Test.Words.push_back(IsRegex    ? parseUntil(" \t\n")
                         : atWord() ? parseWord()
                                    : RawWord{{.Chars = take(Length)}});
  }
  expect("]]", Begin);
  return Test;
}

std::optional<Statement> Parser::parseFunction() {
  StringRef Before = Rest;
  bool HasKeyword = consumeKeyword("function");
  skipBlanks();
  StringRef Name = Rest.take_while(
      [](char C) { return llvm::isAlnum(C) || StringRef("_-:.").contains(C); });
  Rest = Rest.substr(Name.size()).ltrim(" \t");
  bool HasParentheses =
      Rest.starts_with("(") && Rest.substr(1).ltrim(" \t").starts_with(")");
  if (Name.empty() || !(HasKeyword || HasParentheses)) {
    Rest = Before;
    return std::nullopt;
  }
  if (HasParentheses)
    Rest = Rest.substr(Rest.find(')') + 1);
  skipLineBreaks();
  size_t Begin = offset();
  Statement Body = parseCommand();
  Body.Source = Source.slice(Begin, offset());
  Statement Function = parentOf(Statement::Function, {}, std::move(Body));
  Function.Name = Name;
  return Function;
}

std::optional<Assignment> Parser::parseAssignment() {
  size_t Begin = offset();
  StringRef Name = leadingName(Rest), After = Rest.substr(Name.size());
  if (After.starts_with("["))
    After =
        After.take_until([](char C) { return C == '\n'; }).split(']').second;
  if (Name.empty() || !(After.starts_with("=") || After.starts_with("+=")))
    return std::nullopt;

  Assignment A{.Name = Name.str(), .Loc = take(Name.size()).location()};
  A.Index = parseIndex(Begin);
  A.Appends = Rest.consume_front("+");
  expect("=", Begin);
  A.IsArray = Rest.consume_front("(");
  if (A.IsArray) {
    for (skipLineBreaks(); atWord(); skipLineBreaks())
      A.Values.push_back(parseWord());
    expect(")", Begin);
  } else {
    A.Values.push_back(parseWord());
    // An aside leaves the choice to the reader, as in `SIZE=7b (or 13b)`.
    StringRef Line =
        Rest.starts_with(" (") ? Rest.split('\n').first.rtrim() : "";
    if ((Line.starts_with(" (or ") || Line.starts_with(" (e.g.")) &&
        Line.ends_with(")")) {
      take(Line.size());
      A.Values[0] = {{Part::Opaque, false, since(Begin)}};
    }
  }
  A.Span = since(Begin);
  return A;
}

bool Parser::parseRedirection(Statement &Of) {
  size_t Begin = offset();
  StringRef Descriptor = Rest.take_while(llvm::isDigit),
            After = Rest.substr(Descriptor.size());
  if (After.empty() || !StringRef("<>&").contains(After.front()))
    return false;
  static constexpr StringLiteral Operators[] = {
      "<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", "<>", ">|", ">", "<"};
  const auto *Found = llvm::find_if(
      Operators, [&](StringRef Op) { return After.starts_with(Op); });
  if (Found == std::end(Operators) || (Descriptor.empty() && atWord()))
    return false;
  StringRef Op = *Found;
  Rest = After.substr(Op.size());
  skipBlanks();
  if (!atWord())
    fail(Begin, formatted("expected a word after '{}'", Op));

  size_t WordBegin = offset();
  auto Target = std::make_shared<RawWord>(parseWord());
  if (Op == "<<" || Op == "<<-") {
    std::string Delimiter = Source.str().slice(WordBegin, offset()).str();
    bool IsLiteral = std::erase_if(
        Delimiter, [](char C) { return StringRef("'\"\\").contains(C); });
    Target->clear();
    Pending.push_back({Delimiter, Op == "<<-", IsLiteral, Target});
  }
  Redirection::Kind Type = Op.starts_with("<<")  ? Redirection::Inline
                           : Descriptor > "1"    ? Redirection::Other
                           : Op == "<"           ? Redirection::Read
                           : Op.ends_with(">>")  ? Redirection::Append
                           : Op.starts_with("<") ? Redirection::Other
                                                 : Redirection::Write;
  Of.Redirections.push_back({Type, Target, (Descriptor + Op).str()});
  return true;
}

void Parser::readHereDocuments() {
  for (const PendingDocument &Document : std::exchange(Pending, {})) {
    Text Body;
    while (!Rest.empty()) {
      if (Document.StripsTabs)
        Rest = Rest.ltrim('\t');
      StringRef Line = Rest.split('\n').first;
      Text Whole = take(Line.size() + 1);
      if (Line == Document.Delimiter)
        break;
      Body += Whole;
    }
    *Document.Body =
        Document.IsLiteral
            ? RawWord{{.Quoted = true, .Chars = Body}}
            : Parser(Body, Result, Depth).parseUntil("", Quoting::HereDocument);
  }
}

Statement Parser::parseSimple() {
  size_t Begin = offset();
  Statement Command{Statement::Simple,
                    Source.slice(Rest.take_until(llvm::isSpace)).location()};
  bool Declares = false, TakesGroups = false;
  size_t End = Begin;
  bool IsInterrupted = false;
  for (;; skipBlanks()) {
    if (parseRedirection(Command))
      continue;
    if (!atWord())
      break;
    IsInterrupted = !Command.Redirections.empty();
    if (std::optional<Assignment> A = Command.Words.empty() || Declares
                                          ? parseAssignment()
                                          : std::nullopt) {
      (Declares ? Command.Declared : Command.Assignments)
          .push_back(std::move(*A));
      End = offset();
      continue;
    }
    if (Command.Words.empty()) {
      Declares = llvm::any_of(llvm::split(Declarers, ' '),
                              [&](StringRef Name) { return atKeyword(Name); });
      TakesGroups = atKeyword("let") || atKeyword("eval");
    }
    Command.Words.push_back(TakesGroups ? parseWordWithGroup() : parseWord());
    End = offset();
  }
  if (!IsInterrupted)
    Command.Span = Source.location(Begin, End);
  if (offset() == Begin || peek() == '(')
    fail(offset(), Rest.empty()
                       ? "expected a command"
                       : formatted("unexpected '{}'", Rest.take_front()));
  return Command;
}
