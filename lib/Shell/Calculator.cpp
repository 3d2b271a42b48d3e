//===- Calculator.cpp - Integer expressions, as in $(( )) -----------------===//

#include "Shell/Evaluator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;

namespace {
/// Empty for a number that is not known.
using Number = std::optional<int64_t>;
using VariableReader = function_ref<Number(StringRef Name)>;
using VariableWriter = function_ref<void(StringRef Name, Number)>;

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
  VariableReader Reader;
  VariableWriter Writer;
  unsigned Depth = 0;
  /// Whether bash evaluates the part that is being read. Empty if not known.
  std::optional<bool> IsTaken = true;

  Number read(StringRef Name) const {
    return IsTaken == false ? 0 : Reader(Name);
  }
  void write(StringRef Name, Number Value) const {
    if (IsTaken != false)
      Writer(Name, IsTaken ? Value : std::nullopt);
  }
  /// Reads a side that is taken only if the truth of \p Test is \p Wanted.
  Number side(Number Test, bool Wanted, function_ref<Number()> Parse) {
    llvm::SaveAndRestore Outer(IsTaken);
    if (Test && (*Test != 0) != Wanted)
      IsTaken = false;
    else if (!Test && IsTaken == true)
      IsTaken.reset();
    return Parse();
  }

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
  if (Left && Op == (*Left ? "||" : "&&"))
    return *Left != 0;
  if (!Left || !Right)
    return std::nullopt;
  int64_t A = *Left, B = *Right;
  if (Op == "/" || Op == "%")
    return B == 0 || A == INT64_MIN ? Number() : Op == "/" ? A / B : A % B;
  if (Op == "<<")
    return apply("*", A, power(2, B));
  if (Op == ">>")
    return B < 0 || B > 63 ? Number() : A >> B;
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
    write(Name, Value);
    return Value;
  };
  for (StringRef Op : {"++", "--"})
    if (consume(Op)) {
      Number Before = read(Name);
      Assign(apply(Op.take_front(), Before, 1));
      return Before;
    }
  for (StringRef Op :
       {"+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="})
    if (consume(Op))
      return Assign(apply(Op.drop_back(), read(Name), conditional()));
  return !Rest.starts_with("==") && consume("=") ? Assign(conditional())
                                                 : read(Name);
}

Number Calculator::operand() {
  for (StringRef Op : {"++", "--"})
    if (StringRef Name = leadingName(Rest.ltrim().substr(2));
        !Name.empty() && consume(Op)) {
      Rest = Rest.substr(Name.size());
      write(Name, apply(Op.take_front(), read(Name), 1));
      return read(Name);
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
    auto Right = [&] {
      return binary(Op->Precedence + (Op->Spelling != "**"));
    };
    Left = apply(Op->Spelling, Left,
                 isOneOf(Op->Spelling, "&& ||")
                     ? side(Left, Op->Spelling == "&&", Right)
                     : Right());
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
  auto Parse = [&] { return conditional(); };
  Number Then = side(Condition, true, Parse),
         Else = consume(":") ? side(Condition, false, Parse) : std::nullopt;
  Depth -= Depth <= Parser::MaxDepth;
  return !Condition ? Condition : *Condition ? Then : Else;
}

/// Nothing if an operand is unknown, or if the expression is malformed, divides
/// by zero or overflows.
static Number calculate(StringRef Expression, VariableReader Read,
                        VariableWriter Write) {
  Calculator C{Expression, Read, Write};
  Number Result = C.conditional();
  while (C.consume(","))
    Result = C.conditional();
  return C.Rest.empty() ? Result : std::nullopt;
}

/// The lowest value of \p Expression, if it only adds something to an index.
Number Evaluator::shiftedIndex(const Text &Expression, Location Loc) {
  auto ValueAt = [&](int64_t Step) {
    auto NumberOf = [&](const Text &Value) -> Number {
      bool IsIndex = Value.size() == 1 && !Value.known() &&
                     Value.uncertainty()->CountsFrom;
      return IsIndex ? *Value.uncertainty()->CountsFrom + Step
                     : Value.integer();
    };
    std::string Chars;
    for (size_t I = 0; I < Expression.size(); ++I) {
      Text One = Expression.slice(I, I + 1);
      Chars += !One.known() && NumberOf(One) ? toText(*NumberOf(One))
                                             : One.str().str();
    }
    auto Read = [&](StringRef Name) {
      return NumberOf(join(lookUp(Name, Loc).value_or(std::vector<Text>())));
    };
    return calculate(Chars, Read, [](StringRef, Number) {});
  };
  constexpr int64_t Far = INT32_MAX;
  Number First = ValueAt(0);
  return First && *First < Far && ValueAt(Far) == *First + Far ? First
                                                               : std::nullopt;
}

Text Evaluator::compute(const Text &Expression, Location Loc) {
  const Uncertainty *Why = Expression.uncertainty();
  auto ToText = [&](Number Result) {
    if (Result)
      return Text(toText(*Result), Loc,
                  Why && Why->Level <= Uncertainty::Assumed ? Why : nullptr);
    // A sum with an inherited term is a number even if that term is missing.
    bool Explains = Why && Why->Level > Uncertainty::Assumed;
    return Text::hole(
        Loc,
        uncertainty(
            {Uncertainty::Unknown,
             Explains ? Why->Reason : "meshc cannot work out this expression",
             Explains ? Why->Tag : "", true, std::nullopt,
             Explains && Why->CountsFrom ? shiftedIndex(Expression, Loc)
                                         : std::nullopt}));
  };
  auto Read = [&](StringRef Name) -> Number {
    Text Value =
        join(lookUp(Name, Loc).value_or(std::vector{inherited(Name, Loc)}));
    Why = leastKnown(Why, Value.uncertainty());
    // A leading zero makes the number octal.
    if (int64_t Parsed = 0; Value.str().starts_with("0"))
      return Value.str().trim().getAsInteger(0, Parsed) ? Number() : Parsed;
    return Value.empty() ? 0 : Value.integer();
  };
  auto Write = [&](StringRef Name, Number Result) {
    assign(Name, ToText(Result), Loc);
  };
  return ToText(calculate(Expression.str(), Read, Write));
}
