//===- ExpressionParser.cpp - Parses Python's expressions -----------------===//

#include "Python/Parser.h"

using namespace meshc;
using namespace meshc::python;

bool Parser::seesExpression() const {
  if (sees(Token::Name))
    return !sees("in for if else as async from and or is");
  return sees(Token::Number) || sees(Token::String) ||
         sees("( [ { - + ~ * ** ...");
}

const Expr *Parser::name() {
  Location Loc = peek().Loc;
  expect(Token::Name);
  return make(Expr::Name, Loc, Loc.text());
}

/// Only a string without escapes is known, and only an f-string that ends in
/// its one field.
const Expr *Parser::strings() {
  Location Loc = take().Loc;
  bool IsJoined = false;
  while (accept(Token::String))
    IsJoined = true;
  StringRef Text = Loc.text();
  size_t Quote = Text.find_first_of("'\"");
  StringRef Inside = Text.slice(Quote + 1, Text.size() - 1);
  if (IsJoined || Inside.contains('\\') ||
      Inside.starts_with(Text.substr(Quote, 1)))
    return make(Expr::Unknown, Loc);
  size_t Open = Inside.find('{');
  if (!Text.take_front(Quote).contains_insensitive('f') ||
      Open == StringRef::npos)
    return make(Expr::String, Loc, Inside);

  std::optional<std::vector<Token>> Field = llvm::expectedToStdOptional(
      tokenize({Loc.File, Loc.Begin + Quote + Open + 2, Loc.End - 2}));
  if (!Field || !Inside.ends_with("}"))
    return make(Expr::Unknown, Loc);
  Parser Inner(std::move(*Field), Nodes, Nesting);
  const Expr *Value = Inner.expression();
  if (!Inner.sees(Token::Newline))
    return make(Expr::Unknown, Loc);
  return make(Expr::Operator, Loc, "f",
              {make(Expr::String, Loc, Inside.take_front(Open)), Value});
}

/// What stands between brackets. Sets and dictionaries are Unknown.
const Expr *Parser::display(StringRef Closer) {
  Location First = take().Loc;
  std::vector<const Expr *> Items;
  bool HasComma = false;
  while (seesExpression()) {
    const Expr *Item = expression();
    if (Closer == "}" && accept(":"))
      Item = make(Expr::Unknown, Item->Loc, "", {Item, expression()});
    Items.push_back(comprehension(Item));
    if (!accept(","))
      break;
    HasComma = true;
  }
  expect(Closer);
  if (Items.size() == 1 && !HasComma &&
      (Closer == ")" || Items[0]->is(Expr::Comprehension)))
    return Items[0];
  return make(Closer == "}" ? Expr::Unknown : Expr::Sequence, First, "",
              std::move(Items));
}

const Expr *Parser::atom() {
  Location First = peek().Loc;
  if (sees("( [ {"))
    return display(sees("(") ? ")" : sees("[") ? "]" : "}");
  if (sees(Token::String))
    return strings();
  if (accept(Token::Number))
    return make(Expr::Number, First, First.text());
  if (accept("True False"))
    return make(Expr::Number, First, First.text() == "True" ? "1" : "0");
  if (accept("None"))
    return make(Expr::None, First);
  return accept("...") ? make(Expr::Unknown, First) : name();
}

const Expr *Parser::subscript() {
  Location First = peek().Loc;
  std::vector<const Expr *> Bounds;
  if (!sees(":"))
    Bounds.push_back(expression());
  if (!sees(":"))
    return Bounds[0];
  while (accept(":"))
    if (seesExpression())
      Bounds.push_back(expression());
  return make(Expr::Operator, First, ":", std::move(Bounds));
}

const Expr *Parser::argument() {
  if (!sees(Token::Name) || !sees("=", 1))
    return comprehension(expression());
  Location Key = take().Loc;
  take();
  return make(Expr::Keyword, Key, Key.text(), {expression()});
}

/// The arguments that follow an opening parenthesis, and the closing one.
std::vector<const Expr *> Parser::arguments() {
  std::vector<const Expr *> All;
  while (seesExpression()) {
    All.push_back(argument());
    if (!accept(","))
      break;
  }
  expect(")");
  return All;
}

const Expr *Parser::primary() {
  Location First = peek().Loc;
  for (const Expr *Left = atom();;) {
    if (accept(".")) {
      Left = make(Expr::Attribute, First, name()->Text, {Left});
    } else if (accept("(")) {
      std::vector<const Expr *> Items = arguments();
      Items.insert(Items.begin(), Left);
      Left = make(Expr::Call, First, "", std::move(Items));
    } else if (accept("[")) {
      const Expr *Key = list([&] { return subscript(); });
      expect("]");
      Left = make(Expr::Index, First, "", {Left, Key});
    } else {
      return Left;
    }
  }
}

const Expr *Parser::unary() {
  Level Deeper(*this);
  Location First = peek().Loc;
  if (accept("- + ~ await"))
    return make(Expr::Operator, First, First.text(), {unary()});
  const Expr *Base = primary();
  return accept("**") ? make(Expr::Operator, First, "**", {Base, unary()})
                      : Base;
}

const Expr *Parser::binary(size_t Precedence) {
  static constexpr StringLiteral Operators[] = {"|",     "^",   "&",
                                                "<< >>", "+ -", "* / // % @"};
  if (Precedence == std::size(Operators))
    return unary();
  Location First = peek().Loc;
  const Expr *Left = binary(Precedence + 1);
  while (sees(Operators[Precedence])) {
    StringRef Operator = take().Loc.text();
    Left =
        make(Expr::Operator, First, Operator, {Left, binary(Precedence + 1)});
  }
  return Left;
}

/// `a is not b` is `not (a is b)`, and `a < b < c` is `a < b and b < c`.
const Expr *Parser::comparison() {
  Level Deeper(*this);
  Location First = peek().Loc;
  if (accept("not"))
    return make(Expr::Operator, First, "not", {comparison()});
  const Expr *Left = binary(0), *Whole = nullptr;
  while (sees("== != < <= > >= in is not")) {
    bool IsNegated = accept("not");
    StringRef Operator = take().Loc.text();
    IsNegated |= Operator == "is" && accept("not");
    const Expr *Right = binary(0);
    const Expr *Test = make(Expr::Operator, First, Operator, {Left, Right});
    if (IsNegated)
      Test = make(Expr::Operator, First, "not", {Test});
    Whole = Whole ? make(Expr::Operator, First, "and", {Whole, Test}) : Test;
    Left = Right;
  }
  return Whole ? Whole : Left;
}

const Expr *Parser::logical(StringRef Operator) {
  Location First = peek().Loc;
  auto Operand = [&] {
    return Operator == "or" ? logical("and") : comparison();
  };
  const Expr *Left = Operand();
  while (accept(Operator))
    Left = make(Expr::Operator, First, Operator, {Left, Operand()});
  return Left;
}

const Expr *Parser::expression() {
  Level Deeper(*this);
  Location First = peek().Loc;
  if (accept("* **"))
    return make(Expr::Keyword, First, First.text(), {expression()});
  if (accept("lambda")) {
    skipUntil(":");
    expect(":");
    expression();
    return make(Expr::Unknown, First);
  }
  if (accept("yield")) {
    accept("from");
    return seesExpression() ? make(Expr::Unknown, First, "", {expressions()})
                            : make(Expr::Unknown, First);
  }
  const Expr *Value = logical("or");
  if (accept(":="))
    return make(Expr::Operator, First, ":=", {Value, expression()});
  if (!accept("if"))
    return Value;
  const Expr *Test = logical("or");
  expect("else");
  return make(Expr::Choice, First, "", {Test, Value, expression()});
}

/// \p Element with the `for` clauses that follow it, if any do.
const Expr *Parser::comprehension(const Expr *Element) {
  Level Deeper(*this);
  accept("async");
  if (!accept("for"))
    return Element;
  std::vector<const Expr *> Items{nullptr, targets()};
  expect("in");
  do
    Items.push_back(logical("or"));
  while (accept("if"));
  Items[0] = comprehension(Element);
  return make(Expr::Comprehension, Element->Loc, "", std::move(Items));
}

/// One item, or a tuple of them without its parentheses.
const Expr *Parser::list(function_ref<const Expr *()> Item) {
  Location First = peek().Loc;
  std::vector<const Expr *> Items{Item()};
  if (!sees(","))
    return Items[0];
  while (accept(",") && (seesExpression() || sees(":")) &&
         !(sees(":") && peek(1).Type == Token::Newline))
    Items.push_back(Item());
  return make(Expr::Sequence, First, "", std::move(Items));
}

const Expr *Parser::expressions() {
  return list([&] { return expression(); });
}

const Expr *Parser::targets() {
  return list([&] {
    Location First = peek().Loc;
    return accept("*") ? make(Expr::Keyword, First, "*", {primary()})
                       : primary();
  });
}
