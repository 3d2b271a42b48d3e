//===- Evaluator.cpp - Computes what an expression comes to ---------------===//

#include "Python/Evaluator.h"
#include "Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"
#include <cmath>

using namespace meshc;
using namespace meshc::python;
namespace path = llvm::sys::path;

/// Longer strings are not kept, since each `s + s` doubles one.
constexpr size_t MaxStringLength = 4096;

std::string python::toText(const Scalar &S) {
  return S.number()   ? meshc::toText(*S.number())
         : S.string() ? *S.string()
         : S.object() ? S.object()->Text
                      : "None";
}

/// By convention, a class has a capital and a function has none.
static bool isCapitalized(StringRef Name) {
  return !Name.empty() && Name[0] >= 'A' && Name[0] <= 'Z';
}

/// Whether \p E is like `ShardingStrategy.FULL_SHARD`.
static bool isEnumerator(const Expr &E) {
  auto [Owner, Member] = StringRef(E.Text).rsplit('.');
  return E.is(Expr::Global) && isCapitalized(lastPart(Owner)) &&
         Member.upper() == Member;
}

static std::optional<bool> isEqual(const Scalar &Left, const Scalar &Right) {
  const Expr *First = Left.object(), *Second = Right.object();
  if (!First && !Second)
    return Left == Right;
  if (Left == Scalar() || Right == Scalar() || First == Second)
    return First == Second;
  if (First && Second && isEnumerator(*First) && isEnumerator(*Second))
    return lastPart(First->Text) == lastPart(Second->Text);
  return std::nullopt;
}

static std::optional<double> arithmetic(StringRef Operator, double Left,
                                        double Right) {
  if (Right == 0 && (Operator.starts_with("/") || Operator == "%"))
    return std::nullopt;
  double Floor = Right == 0 ? 0 : std::floor(Left / Right);
  return llvm::StringSwitch<std::optional<double>>(Operator)
      .Case("+", Left + Right)
      .Case("-", Left - Right)
      .Case("*", Left * Right)
      .Case("/", Right == 0 ? 0 : Left / Right)
      .Case("//", Floor)
      .Case("%", Left - Floor * Right)
      .Case("<", Left < Right)
      .Case("<=", Left <= Right)
      .Case(">", Left > Right)
      .Case(">=", Left >= Right)
      .Default(std::nullopt);
}

static std::string joinedPath(StringRef Folder, StringRef Rest) {
  return Folder.empty() || Rest.starts_with("/") ? Rest.str()
                                                 : (Folder + "/" + Rest).str();
}

/// What `str` makes of \p E. A 0 or a 1 may have been False or True.
std::optional<std::string> Evaluator::textOf(const Expr &E) {
  std::optional<Scalar> V = valueOf(E);
  if (!V || V->object() ||
      ((V == Scalar(0.0) || V == Scalar(1.0)) && !E.has(Expr::HasSymbol)))
    return std::nullopt;
  return toText(*V);
}

std::optional<Scalar> Evaluator::operate(const Expr &E) {
  if (E.is(Expr::Operator, "not in")) {
    std::optional<bool> Holds = truthOf(E);
    return Holds ? std::optional<Scalar>(double(*Holds)) : std::nullopt;
  }
  if (E.is(Expr::Operator, "and or")) {
    std::optional<bool> Left = truthOf(E[0]);
    return Left ? valueOf(E[*Left == (E.Text == "or") ? 0 : 1]) : std::nullopt;
  }
  if (E.Text == "f") {
    std::string Whole;
    for (const Expr *Part : E.Items) {
      std::optional<std::string> Text = textOf(*Part);
      if (!Text || Whole.size() > MaxStringLength)
        return std::nullopt;
      Whole += *Text;
    }
    return Whole;
  }

  std::optional<Scalar> Left = E.Items.empty() ? std::nullopt : valueOf(E[0]);
  if (!Left || E.Items.size() == 1)
    return Left && Left->number() && E.Text == "-"
               ? std::optional<Scalar>(-*Left->number())
               : std::nullopt;
  std::optional<Scalar> Right = valueOf(E[1]);
  if (!Right)
    return std::nullopt;
  if (E.is(Expr::Operator, "== != is")) {
    std::optional<bool> Equal = isEqual(*Left, *Right);
    return Equal ? std::optional<Scalar>(double(*Equal == (E.Text != "!=")))
                 : std::nullopt;
  }
  if (Left->number() && Right->number())
    return arithmetic(E.Text, *Left->number(), *Right->number());
  if (!Left->string() || !Right->string() || !E.is(Expr::Operator, "+ /"))
    return std::nullopt;
  return E.Text == "+" ? *Left->string() + *Right->string()
                       : joinedPath(*Left->string(), *Right->string());
}

static std::optional<Scalar> callMethod(StringRef Name, StringRef Text,
                                        const std::string *Given) {
  if (Given && isOneOf(Name, "startswith endswith"))
    return double(Name == "startswith" ? Text.starts_with(*Given)
                                       : Text.ends_with(*Given));
  if (Given)
    return std::nullopt;
  if (isOneOf(Name, "lower upper"))
    return Name == "lower" ? Text.lower() : Text.upper();
  if (isOneOf(Name, "strip resolve absolute as_posix"))
    return Text.trim().str();
  return std::nullopt;
}

std::optional<Scalar> Evaluator::call(const Expr &E) {
  if (E.Items.size() == 2 && E.calls("", "str"))
    return textOf(E[1]);
  if (E.Items.size() == 2 && E.calls("", "bool")) {
    std::optional<bool> Holds = truthOf(E[1]);
    return Holds ? std::optional<Scalar>(double(*Holds)) : std::nullopt;
  }
  if (isCapitalized(E.callee()) && E.callee() != "Path")
    return &E;

  std::vector<Scalar> Given;
  for (const Expr *Item : E.Items) {
    if (Item == E.Items[0] && !Item->is(Expr::Attribute))
      continue;
    std::optional<Scalar> V = valueOf(Item == E.Items[0] ? (*Item)[0] : *Item);
    if (!V || V->object())
      return std::nullopt;
    Given.push_back(*V);
  }
  if (Given.empty() || Given[0] == Scalar())
    return std::nullopt;
  std::string First = toText(Given[0]);
  if (E[0].is(Expr::Attribute))
    return Given[0].string() && (Given.size() == 1 || Given[1].string())
               ? callMethod(E.callee(), First,
                            Given.size() > 1 ? Given[1].string() : nullptr)
               : std::nullopt;
  if (double Number = Given[0].number() ? *Given[0].number() : 0;
      E.calls("", "int float") && Given.size() == 1 &&
      (Given[0].number() || (!First.empty() && llvm::to_float(First, Number))))
    return E.callee() == "int" ? std::trunc(Number) : Number;
  if (E.calls("", "min max") && Given.size() == 2 && Given[0].number() &&
      Given[1].number())
    return (*Given[0].number() < *Given[1].number()) == (E.callee() == "min")
               ? Given[0]
               : Given[1];
  if (E.calls("os.path", "dirname"))
    return path::parent_path(First).str();
  if (!E.calls("os.path", "join abspath realpath normpath") &&
      !E.calls("pathlib", "Path"))
    return std::nullopt;
  for (const Scalar &Part : llvm::drop_begin(Given))
    First = joinedPath(First, toText(Part));
  return First;
}

std::optional<Scalar> Evaluator::compute(const Expr &E) {
  switch (E.Type) {
  case Expr::None:
    return Scalar();
  case Expr::String:
    return E.Text;
  case Expr::Number: {
    std::string Digits = E.Text;
    std::erase(Digits, '_');
    double Number = 0;
    return llvm::to_float(Digits, Number) ? std::optional<Scalar>(Number)
                                          : std::nullopt;
  }
  case Expr::Symbol:
    return Symbols.count(E.Text) ? std::optional<Scalar>(Symbols.lookup(E.Text))
                                 : std::nullopt;
  case Expr::Global:
    if (E.names("", "math.inf torch.inf numpy.inf"))
      return HUGE_VAL;
    return isEnumerator(E) ? std::optional<Scalar>(&E) : std::nullopt;
  case Expr::Choice: {
    if (std::optional<bool> Holds = truthOf(E[0]))
      return valueOf(E[*Holds ? 1 : 2]);
    std::optional<Scalar> First = valueOf(E[1]);
    return First == valueOf(E[2]) ? First : std::nullopt;
  }
  case Expr::Attribute:
  case Expr::Index: {
    // A path's `.parent`, or `.parents[n]`.
    bool IsNth = E.is(Expr::Index) && E[0].is(Expr::Attribute, "parents");
    if (!IsNth && !E.is(Expr::Attribute, "parent"))
      return std::nullopt;
    std::optional<Scalar> Path = valueOf(IsNth ? E[0][0] : E[0]),
                          Nth = IsNth ? valueOf(E[1]) : Scalar(0.0);
    if (!Path || !Path->string() || !Nth || !Nth->number())
      return std::nullopt;
    StringRef Folder = *Path->string();
    for (int Up = 0; Up <= *Nth->number() && !Folder.empty(); ++Up)
      Folder = path::parent_path(Folder);
    return Folder.str();
  }
  case Expr::Operator:
    return operate(E);
  case Expr::Call:
    return E[0].is(Expr::Definition) && !isCapitalized(E.callee())
               ? std::nullopt
               : call(E);
  case Expr::Sequence:
  case Expr::Dict:
  case Expr::Comprehension:
  case Expr::Definition:
  case Expr::Partial:
  case Expr::Module:
    return &E;
  default:
    return std::nullopt;
  }
}

std::optional<Scalar> Evaluator::valueOf(const Expr &E) {
  if (auto Known = Values.find(&E); Known != Values.end())
    return Known->second;
  std::optional<Scalar> Result = compute(E);
  if (Result && Result->string() && Result->string()->size() > MaxStringLength)
    Result.reset();
  return Values[&E] = Result;
}

std::optional<bool> python::truthOfPair(StringRef Operator,
                                        std::optional<bool> Left,
                                        std::optional<bool> Right) {
  bool Settles = Operator == "or";
  if (Left == Settles || Right == Settles)
    return Settles;
  return Left && Right ? Left : std::nullopt;
}

std::optional<bool> Evaluator::test(const Expr &E) {
  if (E.is(Expr::Operator, "not")) {
    std::optional<bool> Inner = truthOf(E[0]);
    return Inner ? std::optional(!*Inner) : std::nullopt;
  }
  if (E.is(Expr::Operator, "and or"))
    return truthOfPair(E.Text, truthOf(E[0]), truthOf(E[1]));
  if (E.is(Expr::Choice)) {
    std::optional<bool> Holds = truthOf(E[0]), First = truthOf(E[1]),
                        Second = truthOf(E[2]);
    return Holds ? (*Holds ? First : Second)
                 : (First == Second ? First : std::nullopt);
  }
  if (E.is(Expr::Operator, "in")) {
    std::optional<Scalar> Part = valueOf(E[0]), Whole = valueOf(E[1]);
    if (Part && Part->string() && Whole && Whole->string())
      return StringRef(*Whole->string()).contains(*Part->string());
    if (!Part || !E[1].is(Expr::Sequence))
      return std::nullopt;
    for (const Expr *Item : E[1].Items) {
      std::optional<Scalar> Member = valueOf(*Item);
      if (std::optional<bool> Equal =
              Member ? isEqual(*Part, *Member) : std::nullopt;
          Equal != false)
        return Equal;
    }
    return false;
  }

  std::optional<Scalar> V = valueOf(E);
  if (!V)
    return std::nullopt;
  const Expr *Object = V->object();
  if (!Object)
    return V->number() ? *V->number() != 0
                       : V->string() && !V->string()->empty();
  // A container may have been filled or emptied since it was made.
  bool IsContainer = Object->is(Expr::Dict) ||
                     Object->is(Expr::Comprehension) ||
                     (!Object->Items.empty() && (*Object)[0].is(Expr::Keyword));
  return IsContainer ? std::nullopt
                     : std::optional(!Object->is(Expr::Sequence) ||
                                     !Object->Items.empty());
}

std::optional<bool> Evaluator::truthOf(const Expr &E) {
  if (auto Known = Truths.find(&E); Known != Truths.end())
    return Known->second;
  std::optional<bool> Result = test(E);
  return Truths[&E] = Result;
}
