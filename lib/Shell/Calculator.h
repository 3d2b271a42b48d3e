//===- Calculator.h - Integer expressions, as in $(( )) -------------------===//

#ifndef MESHC_SHELL_CALCULATOR_H
#define MESHC_SHELL_CALCULATOR_H

#include "Shell/Text.h"

namespace meshc::shell {

struct Variables {
  /// Nothing if the variable is not a known number.
  function_ref<std::optional<int64_t>(StringRef Name)> Read;
  function_ref<void(StringRef Name, std::optional<int64_t>)> Write;
};

/// Nothing if an operand is unknown, or if the expression is malformed, divides
/// by zero or overflows.
std::optional<int64_t> calculate(StringRef Expression, const Variables &Scope);

} // namespace meshc::shell

#endif // MESHC_SHELL_CALCULATOR_H
