//===- Evaluator.h - Computes what an expression comes to -----------------===//

#ifndef MESHC_PYTHON_EVALUATOR_H
#define MESHC_PYTHON_EVALUATOR_H

#include "Python/Ast.h"
#include "llvm/ADT/DenseMap.h"
#include <variant>

namespace meshc::python {

/// None, a number, a string, or an object that is known only to be itself.
struct Scalar
    : std::variant<std::monostate, double, std::string, const Expr *> {
  using variant::variant;

  const double *number() const { return std::get_if<double>(this); }
  const std::string *string() const { return std::get_if<std::string>(this); }
  const Expr *object() const {
    const auto *Object = std::get_if<const Expr *>(this);
    return Object ? *Object : nullptr;
  }
};

std::string toText(const Scalar &S);

/// The truth of `and` or `or`, where an operand's may not be known.
std::optional<bool> truthOfPair(StringRef Operator, std::optional<bool> Left,
                                std::optional<bool> Right);

/// Computes the expressions of a trace for one process. It knows arithmetic,
/// tests, and the usual operations on strings and paths.
class Evaluator {
public:
  /// The value of each Expr::Symbol that is known.
  explicit Evaluator(llvm::StringMap<double> Symbols = {})
      : Symbols(std::move(Symbols)) {}

  std::optional<Scalar> valueOf(const Expr &E);
  /// This may be known where the value is not, as for `unknown or True`.
  std::optional<bool> truthOf(const Expr &E);

private:
  std::optional<Scalar> compute(const Expr &E);
  std::optional<Scalar> operate(const Expr &E);
  std::optional<Scalar> call(const Expr &E);
  std::optional<std::string> textOf(const Expr &E);
  std::optional<bool> test(const Expr &E);

  llvm::StringMap<double> Symbols;
  llvm::DenseMap<const Expr *, std::optional<Scalar>> Values;
  llvm::DenseMap<const Expr *, std::optional<bool>> Truths;
};

} // namespace meshc::python

#endif // MESHC_PYTHON_EVALUATOR_H
