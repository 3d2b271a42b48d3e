//===- Calculator.cpp - Integer expressions, as in $(( )) -----------------===//

#include "Shell/Calculator.h"

#include "Shell/Parser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace meshc;
using namespace meshc::shell;

namespace {
using Number = std::optional<int64_t>;

struct Operator {
  StringLiteral Spelling;
  int Precedence;
};

/// Longer spellings come before their prefixes.
constexpr Operator Operators[] = {{"**", 11}, {"||", 1}, {"&&", 2}, {"==", 6},
                                  {"!=", 6},  {"<=", 7}, {">=", 7}, {"<<", 8},
                                  {">>", 8},  {"|", 3},  {"^", 4},  {"&", 5},
                                  {"<", 7},   {">", 7},  {"+", 9},  {"-", 9},
                                  {"*", 10},  {"/", 10}, {"%", 10}};

struct Calculator {
  StringRef Rest;
  const Variables &Scope;
  unsigned Depth = 0;

  bool consume(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }
  Number conditional();
  Number binary(int MinPrecedence);
  Number operand();
  Number variable(StringRef Name);
};
} // namespace

static Number power(int64_t Base, int64_t Exponent) {
  Number Result = Exponent >= 0 && Exponent < 64 ? Number(1) : std::nullopt;
  for (int64_t I = 0; Result && I < Exponent; ++I)
    Result = llvm::checkedMul(*Result, Base);
  return Result;
}

static Number apply(StringRef Op, Number Left, Number Right) {
  if (!Left || !Right)
    return std::nullopt;
  int64_t A = *Left, B = *Right;
  if (Op == "/" || Op == "%")
    return B == 0 || A == INT64_MIN ? Number() : Op == "/" ? A / B : A % B;
  if (Op == "<<" || Op == ">>")
    return apply(Op == "<<" ? "*" : "/", A, power(2, B));
  return llvm::StringSwitch<Number>(Op)
      .Case("+", llvm::checkedAdd(A, B))
      .Case("-", llvm::checkedSub(A, B))
      .Case("*", llvm::checkedMul(A, B))
      .Case("**", power(A, B))
      .Case("||", A || B)
      .Case("&&", A && B)
      .Case("==", A == B)
      .Case("!=", A != B)
      .Case("<=", A <= B)
      .Case(">=", A >= B)
      .Case("<", A < B)
      .Case(">", A > B)
      .Case("|", A | B)
      .Case("&", A & B)
      .Default(A ^ B);
}

Number Calculator::variable(StringRef Name) {
  auto Assign = [&](Number Value) {
    Scope.Write(Name, Value);
    return Value;
  };
  for (StringRef Op : {"++", "--"})
    if (consume(Op)) {
      Number Before = Scope.Read(Name);
      Assign(apply(Op.take_front(), Before, 1));
      return Before;
    }
  for (StringRef Op :
       {"+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="})
    if (consume(Op))
      return Assign(apply(Op.drop_back(), Scope.Read(Name), conditional()));
  return !Rest.starts_with("==") && consume("=") ? Assign(conditional())
                                                 : Scope.Read(Name);
}

Number Calculator::operand() {
  for (StringRef Op : {"++", "--"})
    if (StringRef Name = leadingName(Rest.ltrim().substr(2));
        !Name.empty() && consume(Op)) {
      Rest = Rest.substr(Name.size());
      Scope.Write(Name, apply(Op.take_front(), Scope.Read(Name), 1));
      return Scope.Read(Name);
    }
  if (consume("(")) {
    Number Inside = conditional();
    return consume(")") ? Inside : std::nullopt;
  }
  for (StringRef Op : {"-", "+", "!"})
    if (consume(Op))
      return apply(Op == "!" ? "==" : Op, 0,
                   binary(Operators[0].Precedence + 1));

  StringRef Token = Rest.take_while([](char C) {
    return llvm::isAlnum(C) || C == '_' || C == '#' || C == Text::Hole;
  });
  Rest = Rest.substr(Token.size());
  if (isVariableName(Token))
    return variable(Token);
  int64_t Value = 0;
  unsigned Radix = Token.consume_front("10#") ? 10 : 0;
  return Token.getAsInteger(Radix, Value) ? Number() : Value;
}

Number Calculator::binary(int MinPrecedence) {
  if (++Depth > Parser::MaxDepth)
    Rest = "?";
  Number Left = Depth > Parser::MaxDepth ? Number() : operand();
  while (Depth <= Parser::MaxDepth) {
    const Operator *Op = llvm::find_if(Operators, [&](const Operator &O) {
      return Rest.ltrim().starts_with(O.Spelling);
    });
    if (Op == std::end(Operators) || Op->Precedence < MinPrecedence)
      break;
    consume(Op->Spelling);
    Left = apply(Op->Spelling, Left,
                 binary(Op->Precedence + (Op->Spelling != "**")));
  }
  // Past the limit the depth stays, so that every caller gives up too.
  Depth -= Depth <= Parser::MaxDepth;
  return Left;
}

Number Calculator::conditional() {
  Number Condition = binary(0);
  if (Depth > Parser::MaxDepth || !consume("?"))
    return Condition;
  ++Depth;
  Number Then = conditional(),
         Else = consume(":") ? conditional() : std::nullopt;
  Depth -= Depth <= Parser::MaxDepth;
  return !Condition ? Condition : *Condition ? Then : Else;
}

std::optional<int64_t> shell::calculate(StringRef Expression,
                                        const Variables &Scope) {
  Calculator C{Expression, Scope};
  Number Result = C.conditional();
  while (C.consume(","))
    Result = C.conditional();
  return C.Rest.empty() ? Result : std::nullopt;
}
