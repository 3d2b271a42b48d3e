//===- Trace.h - The calls that a script makes ----------------------------===//

#ifndef MESHC_PYTHON_TRACE_H
#define MESHC_PYTHON_TRACE_H

#include "Python/Ast.h"

#include <functional>

namespace meshc::python {

/// A statement around a call, or an earlier one that may skip it.
struct Guard {
  enum Kind { Branch, Loop, With };

  Kind Type;
  /// The test, what the loop runs over, or the context manager.
  const Expr *Subject;
  /// Where that is written. The subject may have been computed elsewhere.
  Location Loc;
  const Guard *Outer;
  /// Whether the test is true in this branch.
  bool Holds = true;
};

/// A call of something that the script does not define, or a store into an
/// object.
struct Event {
  const Expr *What;
  const Guard *Within;

  /// The innermost guard that passes \p Test.
  const Guard *findGuard(function_ref<bool(const Guard &)> Test) const {
    const Guard *Next = Within;
    while (Next && !Test(*Next))
      Next = Next->Outer;
    return Next;
  }
};

/// What a script does, in order. Its own functions are followed and each loop
/// is passed once. Nothing is computed, and no import is opened.
struct Trace {
  /// The truth of a test, if the events so far settle it.
  using Decider = std::function<std::optional<bool>(const Expr &)>;

  /// Fails if the file does not parse, or is too much to follow.
  llvm::Error read(const SourceFile &File, const Decider &Decide);

  Arena Nodes;
  std::deque<Guard> Guards;
  std::vector<Event> Events;
};

} // namespace meshc::python

#endif // MESHC_PYTHON_TRACE_H
