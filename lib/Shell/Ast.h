//===- Ast.h - The syntax of a bash script --------------------------------===//

#ifndef MESHC_SHELL_AST_H
#define MESHC_SHELL_AST_H

#include "Shell/Text.h"

#include <memory>

namespace meshc::shell {

struct Part;
struct Statement;

/// A word before it is expanded.
using RawWord = std::vector<Part>;

struct Part {
  enum Kind {
    Literal,
    Parameter,
    Substitution,
    Arithmetic,
    /// `<path to data>`, left for the reader to fill in, or a form that we do
    /// not evaluate.
    Opaque
  };

  Kind Type = Literal;
  bool Quoted = false;
  Location Loc;
  /// The text of a literal.
  Text Chars = {};

  /// ${#Name[Index]Operator Operand/Replacement}, with Prefix '#' or '!'.
  std::string Name = {};
  char Prefix = 0;
  std::optional<RawWord> Index = std::nullopt;
  std::string Operator = {};
  /// The operand of an operator, or the expression of an arithmetic part.
  RawWord Operand = {};
  RawWord Replacement = {};

  /// The commands of a substitution, or of an opaque `<(...)`.
  std::shared_ptr<const Statement> Body = nullptr;
};

struct Assignment {
  std::string Name;
  std::optional<RawWord> Index;
  bool Appends = false;
  bool IsArray = false;
  /// One, unless it is an array.
  std::vector<RawWord> Values;
  /// The places of the name and of the whole assignment.
  Location Loc, Span;
};

/// The builtins whose operands are assignments.
constexpr StringLiteral Declarers = "export local declare typeset readonly";

struct Redirection {
  enum Kind { Read, Write, Append, Inline, Other };

  Kind Type;
  /// A file, or the text of a here-document, which is parsed after its line.
  std::shared_ptr<RawWord> Target;
  /// With its descriptor, as in `2>&`.
  std::string Operator;
};

struct Statement {
  enum Kind {
    /// Assignments, then Words. Those of `export` and its like are Declared.
    Simple,
    Sequence,
    Subshell,
    Pipeline,
    And,
    Or,
    Not,
    /// Children: the condition, then, else.
    If,
    /// Children: the condition, the body, and a `for ((;;))` loop's step.
    While,
    /// Name in Words, and one child.
    For,
    /// Words[0] in an Arm for each child.
    Case,
    /// Words are the patterns, and Name is the ending, such as `;;`.
    Arm,
    Function,
    /// [[ Words ]]
    Test,
    /// (( Words[0] ))
    Arithmetic
  };

  Kind Type = Sequence;
  Location Loc;
  std::vector<Statement> Children = {};
  std::vector<RawWord> Words = {};
  std::string Name = {};
  std::vector<Assignment> Assignments = {};
  std::vector<Assignment> Declared = {};
  std::vector<Redirection> Redirections = {};
  bool InBackground = false;
  /// A function's body, as it is written.
  Text Source = {};
  /// The place of a simple command's assignments and words, unless a
  /// redirection lies among them.
  Location Span = {};
};

} // namespace meshc::shell

#endif // MESHC_SHELL_AST_H
