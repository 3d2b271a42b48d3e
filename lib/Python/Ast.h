//===- Ast.h - Python's expressions and statements ------------------------===//

#ifndef MESHC_PYTHON_AST_H
#define MESHC_PYTHON_AST_H

#include "Support/Source.h"

namespace meshc::python {

/// An expression as it is written or, in a trace, with each name replaced by
/// what it stands for. There, one object is always one Expr.
struct Expr {
  enum Kind {
    /// It may depend on its Items.
    Unknown,
    None,
    /// True and False are 1 and 0.
    Number,
    String,
    Name,
    /// What an import names, before it is looked for. Text is the dotted path.
    Import,
    /// What a library or Python itself provides, by its dotted name.
    Global,
    /// A number that is not the same in every process, such as its rank.
    Symbol,
    /// Items[0].Text
    Attribute,
    /// Items[0][Items[1]]
    Index,
    /// Items[0](Items[1], ...)
    Call,
    /// Text=Items[0] in a call, where Text may also be `*` or `**`.
    Keyword,
    /// Also `:` for a slice or a dictionary's entry, `=` for a store, `f` for
    /// the parts of an f-string, `yield`, and `super` with a class and an
    /// object.
    Operator,
    /// A tuple, a list or a set.
    Sequence,
    /// In a trace, also any object that only holds named values.
    Dict,
    /// lambda Items[1], ...: Items[0]
    Lambda,
    /// Items[1] if Items[0] else Items[2]
    Choice,
    /// [Items[0] for Items[1] in Items[2] if Items[3] ...]
    Comprehension,
    /// What a loop over Items[0] yields.
    Element,
    /// A function or a class of the program's own.
    Definition,
    /// The function Items[0] with its first arguments, as a bound method is.
    Partial,
    /// A module of the program's own. Text is its path without an extension.
    Module
  };

  /// What holds of an expression if it holds of any part.
  enum Trait : uint8_t { HasSymbol = 1, HasElement = 2, IsAssumed = 4 };

  Kind Type = Unknown;
  Location Loc;
  std::string Text;
  std::vector<const Expr *> Items;
  /// Larger for one that was made later.
  size_t Serial = 0;
  unsigned Depth = 1;
  uint8_t Traits = 0;

  const Expr &operator[](size_t I) const { return *Items[I]; }
  bool is(Kind Wanted) const { return Type == Wanted; }
  bool has(Trait Wanted) const { return Traits & Wanted; }
  bool isLiteral() const { return is(None) || is(Number) || is(String); }
  /// Whether \p Other is the same computation on the same objects.
  bool isSame(const Expr &Other) const;
  /// \p Texts has spaces between the alternatives, as all such lists here do.
  bool is(Kind Wanted, StringRef Texts) const;
  /// Whether it is one of \p Names from anywhere in \p Package, since a library
  /// exports a function under several paths. Builtins have no package.
  bool names(StringRef Package, StringRef Names) const;
  bool calls(StringRef Package, StringRef Names) const {
    return is(Call) && Items[0]->names(Package, Names);
  }
  /// The last part of the name of what it calls.
  StringRef callee() const;
  /// The object, if this calls one of its \p Methods.
  const Expr *receiverOf(StringRef Methods) const;
  /// The argument of a call, or null. It is Unknown if `*` or `**` may hide it.
  const Expr *argument(size_t Position, StringRef Key) const;
  /// The first part of it, itself included, that passes \p Test. A part that
  /// passes \p Skips is left out, with all that it holds.
  const Expr *find(function_ref<bool(const Expr &)> Test,
                   function_ref<bool(const Expr &)> Skips = nullptr) const;
  /// What a Choice may be, or else this alone. One with very many stays whole.
  SmallVector<const Expr *, 2> alternatives() const;
  bool contains(const Expr &Part) const {
    return find([&](const Expr &E) { return &E == &Part; });
  }
};

/// The position of an argument that only its keyword can give.
constexpr size_t ByKeyword = SIZE_MAX;

class Arena {
public:
  /// What is nested so deeply that a walk could overflow the stack is Unknown.
  const Expr *make(Expr::Kind Type, Location Loc, StringRef Text = "",
                   std::vector<const Expr *> Items = {});
  /// A copy of \p E that is only likely to be right.
  const Expr *assume(const Expr &E);
  /// The Serial of the next expression.
  size_t size() const { return All.size(); }

private:
  std::deque<Expr> All;
};

/// The parser spells the other statements with these: an import is an
/// assignment, to `*` if it takes every name, and `match` is a chain of `if`.
struct Statement {
  enum Kind {
    /// An assignment of Value to each of Targets, if there are any.
    Assign,
    /// The annotation of Targets[0] as Value.
    Declare,
    If,
    /// Body without the handlers. Else is the `finally` block.
    Try,
    /// `for Targets in Value`, or `while Value` if there is no target.
    Loop,
    With,
    /// Value is the name. Targets are the parameters, as Keywords whose Text
    /// keeps any stars. Body ends in a Return.
    Function,
    /// Value is the name. Targets are the bases.
    Class,
    Return,
    Break,
    Continue,
    Raise,
    /// Value is the condition.
    Assert,
    /// `global` or `nonlocal`.
    Share
  };

  Kind Type;
  const Expr *Value = nullptr;
  std::vector<const Expr *> Targets = {};
  std::vector<Statement> Body = {};
  std::vector<Statement> Else = {};
  std::vector<const Expr *> Decorators = {};
};

using Block = std::vector<Statement>;

} // namespace meshc::python

#endif // MESHC_PYTHON_AST_H
