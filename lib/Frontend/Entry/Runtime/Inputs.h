//===- Inputs.h - A program's flags and configs, as Python values ---------===//

#ifndef MESHC_FRONTEND_ENTRY_RUNTIME_INPUTS_H
#define MESHC_FRONTEND_ENTRY_RUNTIME_INPUTS_H

#include "Frontend/Entry/Runtime/ProgramStart.h"

namespace meshc::entry {

/// Makes Python values of what the user gives a program, and remembers where
/// each came from.
class Inputs {
public:
  Inputs(Tracer &T, python::Arena &Nodes, const ProgramStart &Start,
         Diagnostics &Found)
      : T(T), Start(Start), Found(Found), Nodes(Nodes) {}

  const Expr *literal(Expr::Kind Type, StringRef Text, Provenance From);
  const Expr *text(const Argument &Given);
  /// \p Given as a number, a truth value or None, if it is spelled like one.
  const Expr *parsed(const Argument &Given);
  /// The value of a flag whose type is not declared. Without one it is True.
  const Expr *valueOf(const CommandLineFlag &Flag);
  /// \p Default, as far as no unknown word may be the flag for \p Name.
  const Expr *unlessHidden(const Expr *Default, StringRef Name);
  /// A table with what \p Flags set, where `a.b` is the member b of a.
  const Expr *tableOf(ArrayRef<CommandLineFlag> Flags, Location Loc);
  const Expr *tableOf(const Node &Root);
  /// The node of a file from which \p Table was made, or null.
  const Node *sourceOf(const Expr &Table) const {
    return Sources.lookup(&Table);
  }
  /// The table in the file at \p Path, or null.
  const Expr *load(const Expr &Path, Format Language);
  /// Writes the members of \p From over those of \p Into, at every level.
  void merge(const Expr *Into, const Expr *From);

  Provenance originOf(const Expr &Literal) const;
  /// Says that all that the program does from now on rests on \p Assumption.
  void assume(StringRef Assumption);
  /// What the expression made as number \p Serial rests on, or nothing.
  StringRef assumptionAt(size_t Serial) const {
    return Serial >= AssumedFrom ? StringRef(Assumed) : "";
  }

  Tracer &T;
  const ProgramStart &Start;
  /// What is wrong with them.
  Diagnostics &Found;

private:
  const Expr *convert(const Node &Value, StringRef Name, size_t &Budget);

  python::Arena &Nodes;
  llvm::DenseMap<const Expr *, Provenance> Origins;
  llvm::DenseMap<const Expr *, const Node *> Sources;
  std::string Assumed;
  size_t AssumedFrom = SIZE_MAX;
};

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_RUNTIME_INPUTS_H
