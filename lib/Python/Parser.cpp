//===- Parser.cpp - Parses Python's statements ----------------------------===//

#include "Python/Parser.h"

#include "Support/PasteMarks.h"
#include "Support/Text.h"

using namespace meshc;
using namespace meshc::python;

Parser::Level::Level(Parser &P) : P(P) {
  constexpr unsigned MaxNesting = 400;
  if (++P.Nesting > MaxNesting)
    P.fail();
}

const Token &Parser::take() {
  const Token &Next = peek();
  At += Next.Type != Token::End;
  return Next;
}

bool Parser::sees(WordList Texts, size_t Ahead) const {
  return Texts.contains(peek(Ahead).Word);
}

void Parser::fail() {
  if (!FailedAt)
    FailedAt = peek().Loc;
  At = Tokens.size() - 1;
}

const Expr *Parser::make(Expr::Kind Type, Location First, StringRef Text,
                         std::vector<const Expr *> Items) {
  if (At > 0)
    First.End = std::max(First.End, Tokens[At - 1].Loc.End);
  return Nodes.make(Type, First, Text, std::move(Items));
}

/// Stops at the first of \p Texts that is in no bracket, or at the line's end.
void Parser::skipUntil(StringRef Texts) {
  for (int Open = 0;
       !sees(Token::End) && !sees(Token::Newline) && (Open > 0 || !sees(Texts));
       take())
    Open += sees("( [ {") - sees(") ] }");
}

std::string Parser::dottedName() {
  std::string Whole;
  while (sees(". ...") || (sees(Token::Name) && !sees("import as")))
    Whole += take().Loc.text();
  // Each name that is imported from it gets a copy.
  constexpr size_t MaxLength = 1000;
  if (Whole.size() > MaxLength)
    fail();
  return Whole;
}

void Parser::import(Block &Into) {
  std::string Package = accept("from") ? dottedName() : "";
  expect("import");
  if (Location Star = peek().Loc; accept("*"))
    return Into.push_back({Statement::Assign,
                           make(Expr::Import, Star, Package),
                           {make(Expr::Name, Star, "*")}});
  if (!Package.empty() && !Package.ends_with('.'))
    Package += '.';
  bool HasBracket = accept("(");
  while (sees(Token::Name)) {
    Location First = peek().Loc;
    std::string Path = dottedName();
    bool HasAlias = accept("as");
    if (!HasAlias)
      Path = First.text();
    const Expr *Alias = HasAlias ? name() : make(Expr::Name, First, Path);
    Into.push_back({Statement::Assign,
                    make(Expr::Import, First, Package + Path),
                    {Alias}});
    if (!accept(","))
      break;
  }
  if (HasBracket)
    expect(")");
}

void Parser::simpleStatement(Block &Into) {
  Location First = peek().Loc;
  if (sees("import from"))
    return import(Into);
  if (accept("assert")) {
    Into.push_back({Statement::Assert, expression()});
    return skipUntil(";");
  }
  // `del table[key]` is spelled as `table.pop(key)`.
  if (accept("del")) {
    const Expr *Targets = expressions();
    for (const Expr *Each :
         Targets->is(Expr::Sequence) ? Targets->Items : std::vector{Targets})
      if (Each->is(Expr::Index))
        Into.push_back({Statement::Assign, make(Expr::Call, First, "",
                                                {make(Expr::Attribute, First,
                                                      "pop", {Each->Items[0]}),
                                                 Each->Items[1]})});
    return;
  }
  if (sees("pass raise break continue") ||
      (sees("type") && peek(1).Type == Token::Name && sees("= [", 2))) {
    if (sees("raise break continue"))
      Into.push_back({sees("raise")   ? Statement::Raise
                      : sees("break") ? Statement::Break
                                      : Statement::Continue});
    return skipUntil(";");
  }
  if (accept("return")) {
    Into.push_back({Statement::Return, seesExpression()
                                           ? expressions()
                                           : make(Expr::None, First)});
    return;
  }
  if (accept("global nonlocal")) {
    Statement &Share = Into.emplace_back(Statement{Statement::Share});
    do
      Share.Targets.push_back(name());
    while (accept(","));
    return;
  }

  Statement S{Statement::Assign, expressions()};
  if (accept(":")) {
    Into.push_back({Statement::Declare, expression(), {S.Value}});
    if (!sees("="))
      return;
  }
  if (sees("+= -= *= /= //= %= **= &= |= ^= @= >>= <<=")) {
    StringRef Operator = take().Loc.text().drop_back();
    S.Targets = {S.Value};
    S.Value = make(Expr::Operator, First, Operator, {S.Value, expressions()});
  }
  while (accept("="))
    S.Targets.push_back(std::exchange(S.Value, expressions()));
  Into.push_back(std::move(S));
}

void Parser::simpleStatements(Block &Into) {
  do
    simpleStatement(Into);
  while (accept(";") && !sees(Token::Newline));
  expect(Token::Newline);
}

Block Parser::suite() {
  Level Deeper(*this);
  Block Body;
  expect(":");
  if (!accept(Token::Newline)) {
    simpleStatements(Body);
    return Body;
  }
  expect(Token::Indent);
  while (!sees(Token::End) && !accept(Token::Dedent))
    statement(Body);
  return Body;
}

Statement Parser::ifStatement() {
  Level Deeper(*this);
  Statement S{Statement::If, expression(), {}, suite()};
  if (accept("elif"))
    S.Else.push_back(ifStatement());
  else if (accept("else"))
    S.Else = suite();
  return S;
}

/// `with a, b:` becomes a With statement for each item, nested.
Statement Parser::withStatement() {
  Level Deeper(*this);
  size_t Start = At;
  bool IsBracketed = accept("(") && (skipUntil(")"), accept(")")) && sees(":");
  At = FailedAt ? At : Start + IsBracketed;

  Statement S{Statement::With, comprehension(expression())};
  if (accept("as"))
    S.Targets.push_back(primary());
  if (accept(",") && !sees(")")) {
    S.Body.push_back(withStatement());
    return S;
  }
  accept(")");
  S.Body = suite();
  return S;
}

Statement Parser::definition() {
  std::vector<const Expr *> Decorators;
  while (accept("@")) {
    Decorators.push_back(expression());
    expect(Token::Newline);
  }
  accept("async");
  bool IsClass = sees("class");
  expect("def class");
  Statement S{IsClass ? Statement::Class : Statement::Function, name()};
  S.Decorators = std::move(Decorators);
  skipUntil("( :");
  if (accept("("))
    S.Targets = IsClass ? arguments() : parameters(")");
  skipUntil(":");
  S.Body = suite();
  if (!IsClass)
    S.Body.push_back({Statement::Return, Nodes.make(Expr::None, S.Value->Loc)});
  return S;
}

/// The handlers are dropped. After a failed import they mostly set a flag, as
/// in `has_apex = False`, so such assignments are kept as something that may
/// happen. So are the options that they add to a parser.
Statement Parser::tryStatement() {
  Statement S{Statement::Try, nullptr, {}, suite()};
  bool Imports = llvm::any_of(S.Body, [](const Statement &Inner) {
    return Inner.Value && Inner.Value->is(Expr::Import);
  });
  Statement Fallback{Statement::If, make(Expr::Unknown, peek().Loc)};
  while (accept("except")) {
    skipUntil(":");
    for (Statement &Inner : suite())
      if (Inner.Type == Statement::Assign &&
          ((Imports && Inner.Value->isLiteral()) ||
           Inner.Value->receiverOf("add_argument")))
        Fallback.Body.push_back(std::move(Inner));
  }
  if (accept("else"))
    llvm::append_range(S.Body, suite());
  if (!Fallback.Body.empty())
    S.Body.push_back(std::move(Fallback));
  if (accept("finally"))
    S.Else = suite();
  return S;
}

/// Whether a `match` statement starts here. The word is also a common name.
bool Parser::seesMatch() const {
  if (!sees("match"))
    return false;
  size_t Ahead = 1;
  while (peek(Ahead).Type != Token::Newline && peek(Ahead).Type != Token::End)
    ++Ahead;
  return sees(":", Ahead - 1);
}

/// The test that a `case` makes. Only `_` and a single value are known.
const Expr *Parser::pattern(const Expr *Subject) {
  Location First = peek().Loc;
  size_t Length = 1;
  while (sees(".", Length))
    Length += 2;
  if (sees("_") && sees(":", 1))
    return take(), make(Expr::Number, First, "1");
  if (sees(":", Length) && (Length > 1 || !sees(Token::Name)))
    return make(Expr::Operator, First, "==", {Subject, primary()});
  skipUntil(":");
  return make(Expr::Unknown, First);
}

Block Parser::cases(const Expr *Subject) {
  Level Deeper(*this);
  Block Chain;
  if (accept("case"))
    Chain.push_back(
        {Statement::If, pattern(Subject), {}, suite(), cases(Subject)});
  return Chain;
}

void Parser::statement(Block &Into) {
  accept("async");
  if (sees("@ def class")) {
    Into.push_back(definition());
  } else if (accept("if")) {
    Into.push_back(ifStatement());
  } else if (accept("with")) {
    Into.push_back(withStatement());
  } else if (sees("for while")) {
    Statement S{Statement::Loop};
    if (take().Loc.text() == "for") {
      S.Targets.push_back(targets());
      expect("in");
    }
    S.Value = expressions();
    S.Body = suite();
    Location Else = peek().Loc;
    Into.push_back(std::move(S));
    if (accept("else"))
      Into.push_back({Statement::If, make(Expr::Unknown, Else), {}, suite()});
  } else if (accept("try")) {
    Into.push_back(tryStatement());
  } else if (seesMatch()) {
    take();
    const Expr *Subject = expressions();
    expect(":");
    expect(Token::Newline);
    expect(Token::Indent);
    llvm::append_range(Into, cases(Subject));
    expect(Token::Dedent);
  } else {
    simpleStatements(Into);
  }
}

Expected<Block> Parser::parse(const SourceFile &File, Arena &Nodes) {
  Expected<std::vector<Token>> Tokens =
      tokenize({&File, 0, File.text().size()});
  if (!Tokens)
    return Tokens.takeError();
  Parser P(std::move(*Tokens), Nodes);
  Block Module;
  while (!P.sees(Token::End))
    P.statement(Module);
  if (!P.FailedAt)
    return Module;
  unsigned Line = P.FailedAt.position().Line;
  if (std::optional<PasteMark> Mark = findPasteMarkNear(P.FailedAt))
    return failure(formatted("line {} has {}", Line, Mark->Name));
  return failure(formatted("line {} is not Python that meshc can parse", Line));
}
