//===- ExpressionParser.cpp - Parses Python's expressions -----------------===//

#include "Python/Parser.h"
#include "llvm/ADT/StringSwitch.h"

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

/// Only an f-string whose fields are bare expressions is known.
const Expr *Parser::formattedString(Location Whole, Location Inside) {
  std::vector<const Expr *> Parts;
  while (Inside.Begin < Inside.End) {
    StringRef Rest = Inside.text();
    size_t Open = std::min(Rest.find('{'), Rest.size()), Close = Rest.find('}');
    if (Open > 0)
      Parts.push_back(make(Expr::String, Whole, Rest.take_front(Open)));
    if (Open == Rest.size())
      break;
    if (Close == StringRef::npos || Close < Open)
      return make(Expr::Unknown, Whole);
    std::optional<std::vector<Token>> Field = llvm::expectedToStdOptional(
        tokenize({Whole.File, Inside.Begin + Open + 1, Inside.Begin + Close}));
    if (!Field)
      return make(Expr::Unknown, Whole);
    Parser Inner(std::move(*Field), Nodes, Nesting);
    Parts.push_back(Inner.expression());
    if (!Inner.sees(Token::Newline))
      return make(Expr::Unknown, Whole);
    Inside.Begin += Close + 1;
  }
  return make(Expr::Operator, Whole, "f", std::move(Parts));
}

/// Only a string without escapes is known. An f-string with a space is a
/// message, which is not worth parsing.
const Expr *Parser::strings() {
  Location Loc = take().Loc;
  bool IsJoined = false;
  while (accept(Token::String))
    IsJoined = true;
  StringRef Text = Loc.text();
  size_t Quote = Text.find_first_of("'\"");
  Location Inside{Loc.File, Loc.Begin + Quote + 1, Loc.End - 1};
  if (IsJoined || Inside.text().contains('\\') ||
      Inside.text().starts_with(Text.substr(Quote, 1)))
    return make(Expr::Unknown, Loc);
  if (!Text.take_front(Quote).contains_insensitive('f'))
    return make(Expr::String, Loc, Inside.text());
  return Text.contains(' ') ? make(Expr::Unknown, Loc)
                            : formattedString(Loc, Inside);
}

/// What stands between brackets.
const Expr *Parser::display(StringRef Closer) {
  Location First = take().Loc;
  std::vector<const Expr *> Items;
  bool HasComma = false, IsDict = Closer == "}" && sees("} **");
  while (seesExpression()) {
    const Expr *Item = expression();
    if (Closer == "}" && accept(":")) {
      Item = make(Expr::Operator, Item->Loc, ":", {Item, expression()});
      IsDict = true;
    }
    Items.push_back(comprehension(Item));
    if (!accept(","))
      break;
    HasComma = true;
  }
  expect(Closer);
  if (Items.size() == 1 && !HasComma &&
      (Closer == ")" || Items[0]->is(Expr::Comprehension)))
    return Items[0];
  return make(IsDict ? Expr::Dict : Expr::Sequence, First, "",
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

/// How tightly the operator \p Next binds, or 0 if it is no such operator.
static size_t precedenceOf(const Token &Next) {
  if (Next.Type != Token::Symbol)
    return 0;
  return llvm::StringSwitch<size_t>(Next.Loc.text())
      .Case("|", 1)
      .Case("^", 2)
      .Case("&", 3)
      .Cases("<<", ">>", 4)
      .Cases("+", "-", 5)
      .Cases("*", "/", "//", "%", "@", 6)
      .Default(0);
}

/// Takes the operators that bind more tightly than \p Precedence.
const Expr *Parser::binary(size_t Precedence) {
  Location First = peek().Loc;
  const Expr *Left = unary();
  for (size_t Own = 0; (Own = precedenceOf(peek())) > Precedence;) {
    StringRef Operator = take().Loc.text();
    Left = make(Expr::Operator, First, Operator, {Left, binary(Own)});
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

std::vector<const Expr *> Parser::parameters(StringRef Closer) {
  std::vector<const Expr *> All;
  while (!sees(Token::End) && !accept(Closer)) {
    Location First = peek().Loc;
    std::string Name = accept("* **") ? First.text().str() : "";
    if (sees(Token::Name))
      Name += take().Loc.text();
    if (Closer == ")")
      skipUntil("= , )");
    if (!Name.empty())
      All.push_back(accept("=")
                        ? make(Expr::Keyword, First, Name, {expression()})
                        : make(Expr::Keyword, First, Name));
    accept("/");
    if (!sees(Closer))
      expect(",");
  }
  return All;
}

const Expr *Parser::expression() {
  Level Deeper(*this);
  Location First = peek().Loc;
  if (accept("* **"))
    return make(Expr::Keyword, First, First.text(), {expression()});
  if (accept("lambda")) {
    std::vector<const Expr *> Items = parameters(":");
    Items.insert(Items.begin(), expression());
    return make(Expr::Lambda, First, "", std::move(Items));
  }
  if (accept("yield")) {
    bool Delegates = accept("from");
    const Expr *Value =
        seesExpression() ? expressions() : make(Expr::None, First);
    return make(Expr::Operator, First, "yield",
                {Delegates ? make(Expr::Element, First, "", {Value}) : Value});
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
