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
    /// What a module or Python itself provides, by its dotted name.
    Global,
    /// Items[0].Text
    Attribute,
    /// Items[0][Items[1]]
    Index,
    /// Items[0](Items[1], ...)
    Call,
    /// Text=Items[0] in a call, where Text may also be `*` or `**`.
    Keyword,
    /// Also `:` for a slice, `=` for a store, and `f` for
    /// f"Items[0]{Items[1]}".
    Operator,
    /// A tuple or a list.
    Sequence,
    /// Items[1] if Items[0] else Items[2]
    Choice,
    /// [Items[0] for Items[1] in Items[2] if Items[3] ...]
    Comprehension,
    /// What a loop over Items[0] yields.
    Element,
    /// A function or a class of the script's own.
    Definition
  };

  Kind Type = Unknown;
  Location Loc;
  std::string Text;
  std::vector<const Expr *> Items;
  /// Larger for one that was made later.
  size_t Serial = 0;
  unsigned Depth = 1;

  const Expr &operator[](size_t I) const { return *Items[I]; }
  bool is(Kind Wanted) const { return Type == Wanted; }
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
  /// The first part of it, itself included, that passes \p Test.
  const Expr *find(function_ref<bool(const Expr &)> Test) const;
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

private:
  std::deque<Expr> All;
};

/// The parser spells the other statements with these: an import is an
/// assignment, `match` a chain of `if`, and `try` is its body.
struct Statement {
  enum Kind {
    /// An assignment of Value to each of Targets, if there are any.
    Assign,
    If,
    /// `for Targets in Value`, or `while Value` if there is no target.
    Loop,
    With,
    /// Value is the name. Targets are the parameters, as Keywords.
    Function,
    /// Value is the name. Targets are the bases.
    Class,
    Return,
    /// `break` or `continue`.
    Leave,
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
